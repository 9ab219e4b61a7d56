package interpreted

import (
	"encoding/binary"
	"errors"
)

// The first magic number of each CPython release that changed a layout read here.
const (
	python30  = 3000
	python33  = 3210
	python37  = 3392
	python38  = 3410
	python311 = 3450
	// Python 2's numbers lie above every Python 3's.
	python2 = 20000
)

// Stamp is what a .pyc records of its source, for Python to compare before using it.
type Stamp struct {
	// Time is the source's modification time, in seconds, cut to 32 bits.
	Time uint32
	// Size is negative if the format has none.
	Size int64
}

// release is a bytecode magic number, which grows with each version of Python 3.
type release uint16

func (r release) atLeast(first release) bool { return r >= first && r < python2 }

// headerOf reads a .pyc's magic number, and says where its code starts.
func headerOf(data []byte) (version release, length int, valid bool) {
	if len(data) < 4 || data[2] != '\r' || data[3] != '\n' {
		return 0, 0, false
	}
	version, length = release(binary.LittleEndian.Uint16(data)), 8
	if version.atLeast(python37) {
		length = 16
	} else if version.atLeast(python33) {
		length = 12
	}
	return version, length, version >= python30 && len(data) >= length
}

// ReadStamp returns nil unless head starts a CPython .pyc that goes by its source's time.
func ReadStamp(head []byte) *Stamp {
	_, length, valid := headerOf(head)
	word := func(at int) uint32 { return binary.LittleEndian.Uint32(head[at:]) }
	switch {
	// The first flag marks one that goes by a hash instead.
	case !valid, length == 16 && word(4)&1 != 0:
		return nil
	case length == 8:
		return &Stamp{Time: word(4), Size: -1}
	}
	return &Stamp{Time: word(length - 8), Size: int64(word(length - 4))}
}

// walkBytecode passes on every string in a .pyc, or in the bare code that PyInstaller stores.
func walkBytecode(data []byte, text func([]byte)) error {
	if version, length, valid := headerOf(data); valid {
		return (&unmarshaller{data: data[length:], version: version, text: text}).value(0)
	}
	// Bare code does not say which layout it has, but only the right one uses up the data.
	for _, version := range []release{python311, python38, python30, python2} {
		trial := unmarshaller{data: data, version: version}
		if trial.value(0) == nil && len(trial.data) == 0 {
			return (&unmarshaller{data: data, version: version, text: text}).value(0)
		}
	}
	return errors.New("it fits no version of CPython")
}
