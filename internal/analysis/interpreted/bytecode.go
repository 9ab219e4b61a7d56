package interpreted

import (
	"errors"

	"github.com/pkgtool/pkgtool/internal/binary/pyc"
)

// walkBytecode passes on every string in a .pyc, or in the bare code that PyInstaller stores.
func walkBytecode(data []byte, text func([]byte)) error {
	if header, valid := pyc.ReadHeader(data); valid {
		return (&unmarshaller{data: data[header.Length:], version: header.Magic, text: text}).value(0)
	}
	// Bare code does not say which layout it has, but only the right one uses up the data.
	for _, version := range []pyc.Magic{pyc.Python311, pyc.Python38, pyc.Python30, pyc.Python2} {
		trial := unmarshaller{data: data, version: version}
		if trial.value(0) == nil && len(trial.data) == 0 {
			return (&unmarshaller{data: data, version: version, text: text}).value(0)
		}
	}
	return errors.New("it fits no version of CPython")
}
