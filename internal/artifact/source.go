package artifact

import (
	"bytes"
	"io"
)

// Source is where a planned file's bytes come from. It can be opened many
// times, and from several goroutines at once.
type Source interface {
	Open() (Content, error)
}

// Content is an open Source.
type Content interface {
	io.Reader
	io.ReaderAt
	io.Closer
}

// Bytes is content held in memory.
type Bytes []byte

// Open implements Source.
func (b Bytes) Open() (Content, error) {
	return Section{From: bytes.NewReader(b), Size: int64(len(b))}.Open()
}

// Section is a part of a file that stays open, such as a scratch file.
type Section struct {
	From         io.ReaderAt
	Offset, Size int64
}

// Open implements Source.
func (s Section) Open() (Content, error) {
	return openSection{io.NewSectionReader(s.From, s.Offset, s.Size)}, nil
}

type openSection struct{ *io.SectionReader }

func (openSection) Close() error { return nil }

// NewFile makes a regular file, owned by root, that holds data.
func NewFile(path string, mode Mode, data []byte) *File {
	return &File{Path: path, Mode: mode, Owner: "root", Group: "root", Size: int64(len(data)), Source: Bytes(data)}
}

// NewDirectory makes a directory that root owns.
func NewDirectory(path string, mode Mode) *File {
	return &File{Path: path, Kind: Directory, Mode: mode, Owner: "root", Group: "root"}
}

// NewSymlink makes a symlink that root owns.
func NewSymlink(path, target string) *File {
	return &File{Path: path, Kind: Symlink, Mode: 0o777, Owner: "root", Group: "root", LinkTarget: target}
}
