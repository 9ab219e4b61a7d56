package nfpmmeta

import (
	"fmt"
	"os"
)

// scriptFile gives a script the path that nfpm wants. Where the system has
// /dev/fd, the file has no other name, so that not even a kill leaves it behind.
type scriptFile struct {
	file *os.File
	path string
}

func newScriptFile(dir string, body []byte) (scriptFile, error) {
	file, err := os.CreateTemp(dir, ".pkgtool-*")
	if err != nil {
		return scriptFile{}, fmt.Errorf("making a temporary file: %w", err)
	}
	script := scriptFile{file, fmt.Sprintf("/dev/fd/%d", file.Fd())}
	if _, err := os.Stat(script.path); err != nil || os.Remove(file.Name()) != nil {
		script.path = file.Name()
	}
	// WriteAt leaves the offset at zero: on macOS, opening /dev/fd shares it.
	if _, err := file.WriteAt(body, 0); err != nil {
		script.discard()
		return scriptFile{}, err
	}
	return script, nil
}

func (s scriptFile) discard() {
	s.file.Close()
	if s.path == s.file.Name() {
		os.Remove(s.path)
	}
}
