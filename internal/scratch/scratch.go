// Package scratch makes temporary files that cannot be left behind.
package scratch

import (
	"fmt"
	"os"
)

// File is a temporary file that disappears when it is closed or the process ends.
type File struct {
	*os.File
	unlinked bool
}

// New makes a file on dir's file system. An empty dir means the system's default.
func New(dir string) (*File, error) {
	file, err := os.CreateTemp(dir, ".pkgtool-*")
	if err != nil {
		return nil, fmt.Errorf("making a temporary file: %w", err)
	}
	// Windows cannot remove an open file, so there Close does it.
	return &File{File: file, unlinked: os.Remove(file.Name()) == nil}, nil
}

// Close discards the file.
func (f *File) Close() error {
	err := f.File.Close()
	if !f.unlinked {
		return os.Remove(f.Name())
	}
	return err
}
