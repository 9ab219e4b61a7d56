package kernel

import "strings"

// File is an open file. A pipe has no Dir, and holds all that was written to it.
type File struct {
	Place
	offset int
}

// Pipe makes a file without a name.
func Pipe(data string) *File {
	pipe := &struct {
		file File
		node Node
	}{}
	pipe.file.Node, pipe.node.Data = &pipe.node, data
	return &pipe.file
}

// Access is how a file is opened. Writing always goes to the end.
type Access uint8

// The kinds of Access.
const (
	Read Access = iota
	Truncate
	Append
)

// Open opens a file.
func (p *Process) Open(path string, access Access) (*File, error) {
	at := p.Find(path, true)
	switch {
	case at.Dir == nil || at.Node == nil && access == Read:
		return nil, ErrMissing
	case access == Read || at.Node != nil && at.Node.Kind == Device:
	case at.Node == nil:
		p.Step()
		at.Node = p.New(Regular, 0o644, "")
		p.Put(at, at.Node)
	case at.Node.Kind == Directory:
		return nil, ErrKind
	case access == Truncate:
		p.Step()
		p.SetData(at.Node, "")
	}
	return &File{Place: at}, nil
}

// Write writes to a descriptor, and reports whether that was open.
func (p *Process) Write(fd int, text string) bool {
	switch file := p.Files[fd]; {
	case file == nil:
		return false
	case file.Dir == nil:
		file.Node.Data += text
	case file.Node.Kind == Regular:
		p.SetData(file.Node, file.Node.Data+text)
	}
	return true
}

// ReadLine reads a line, and reports whether it had its end.
func (f *File) ReadLine() (string, bool) {
	line, _, whole := strings.Cut(f.Node.Data[min(f.offset, len(f.Node.Data)):], "\n")
	f.offset += len(line)
	if whole {
		f.offset++
	}
	return line, whole
}

// ReadAll reads what is left.
func (f *File) ReadAll() string {
	rest := f.Node.Data[min(f.offset, len(f.Node.Data)):]
	f.offset += len(rest)
	return rest
}

// ReadFile returns a file's content, or nothing.
func (p *Process) ReadFile(path string) string {
	if node := p.Stat(path); node != nil {
		return node.Data
	}
	return ""
}
