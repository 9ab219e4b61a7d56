// Package scratch makes temporary files that cannot be left behind.
package scratch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// File is a temporary file that disappears when it is closed or the process ends.
type File struct {
	*os.File
	stillNamed bool
}

// New makes a file on dir's file system. An empty dir means the system's default.
func New(dir string) (*File, error) {
	if dir == "" {
		dir = os.TempDir()
	}
	if file, err := openNameless(dir); err == nil {
		return &File{File: file}, nil
	}
	file, err := os.OpenFile(filepath.Join(dir, ".pkgtool-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, fmt.Errorf("cannot write in %s: %w", dir, errors.Unwrap(err))
	}
	// Windows cannot remove an open file, so there Close does it.
	return &File{File: file, stillNamed: os.Remove(file.Name()) != nil}, nil
}

// Save keeps the content under a name that must be free. It makes no copy where
// the system can link a nameless file.
func (f *File) Save(name string) error {
	if linkNameless(f.File, name) == nil {
		return nil
	}
	if _, err := f.Seek(0, io.SeekStart); err != nil {
		return err
	}
	saved, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(saved, f.File)
	if err = errors.Join(err, saved.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

// Close discards the file.
func (f *File) Close() error {
	err := f.File.Close()
	if f.stillNamed {
		return os.Remove(f.Name())
	}
	return err
}
