package kernel

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
)

// Kind is a file's type.
type Kind uint8

// The kinds of Node. A device takes any writing, and is always empty.
const (
	Regular Kind = iota
	Directory
	Symlink
	Device
)

// Node is an inode.
type Node struct {
	Kind Kind
	Mode int
	// Data is a file's content, or a link's target.
	Data     string
	Modified time.Duration
	// Program makes the file a tool.
	Program func(*Process) int
	// Virtual gives a directory's entries, as in /proc.
	Virtual Virtual
	// Lock is the last open file through which it was locked.
	Lock *File

	entries map[string]*Node
	parent  *Node
	name    string
	// durable is what the disk holds while dirty.
	durable string
	dirty   bool
}

// Virtual is a directory that is made up as it is read.
type Virtual interface {
	Names() []string
	Entry(name string) *Node
}

// The errors of the file system.
var (
	ErrMissing  = errors.New("no such file or directory")
	ErrExists   = errors.New("file exists")
	ErrNotEmpty = errors.New("directory not empty")
	ErrKind     = errors.New("wrong kind of file")
)

// Entry returns what a directory has under a name, or nil.
func (n *Node) Entry(name string) *Node {
	switch {
	case name == "." || name == "" || name == ".." && n.parent == nil:
		return n
	case name == "..":
		return n.parent
	case n.Virtual != nil:
		return n.Virtual.Entry(name)
	}
	return n.entries[name]
}

// Names lists a directory in order.
func (n *Node) Names() []string {
	if n.Virtual != nil {
		return n.Virtual.Names()
	}
	return slices.Sorted(maps.Keys(n.entries))
}

// Path says where a directory is, or last was.
func (n *Node) Path() string {
	if n.parent == nil {
		return "/"
	}
	return Place{Dir: n.parent, Name: n.name}.Path()
}

// Place is a name in a directory. Dir is nil if the way there is missing, and Node if only the name is.
type Place struct {
	Dir  *Node
	Name string
	Node *Node
}

// Path spells the place without links.
func (at Place) Path() string { return strings.TrimSuffix(at.Dir.Path(), "/") + "/" + at.Name }

// Find resolves a path. It follows a final link only if asked to.
func (p *Process) Find(path string, follow bool) Place {
	if path == "" {
		return Place{}
	}
	return p.walk(p.Dir, path, follow, 0)
}

func (k *Kernel) walk(dir *Node, path string, follow bool, depth int) Place {
	if path[0] == '/' {
		dir = k.Root
	}
	for {
		name, rest, slash := strings.Cut(path, "/")
		at := Place{dir, name, dir.Entry(name)}
		if at.Node != nil && at.Node.Kind == Symlink && (follow || slash) {
			if depth > 40 || at.Node.Data == "" {
				return Place{}
			}
			at = k.walk(dir, at.Node.Data, true, depth+1)
		}
		switch {
		case slash && at.Node != nil && at.Node.Kind != Directory:
			return Place{}
		case rest == "":
			return at
		case at.Node == nil:
			return Place{}
		}
		dir, path = at.Node, rest
	}
}

// Stat returns what a path leads to, or nil.
func (p *Process) Stat(path string) *Node { return p.Find(path, true).Node }

// Lstat is Stat that does not follow a final link.
func (p *Process) Lstat(path string) *Node { return p.Find(path, false).Node }

// Put gives a place to a node, or with nil empties it.
func (k *Kernel) Put(at Place, node *Node) {
	k.journal = append(k.journal, change{Place{at.Dir, at.Name, at.Dir.entries[at.Name]}, k.Now})
	at.Node, at.Dir.Modified = node, k.Now
	if at.link(); k.OnPut != nil {
		k.OnPut(at)
	}
}

func (at Place) link() {
	if at.Node == nil {
		delete(at.Dir.entries, at.Name)
		return
	}
	if at.Dir.entries == nil {
		at.Dir.entries = map[string]*Node{}
	}
	at.Dir.entries[at.Name] = at.Node
	if at.Node.Kind == Directory {
		at.Node.parent, at.Node.name = at.Dir, at.Name
	}
}

// New makes a node that has no name yet.
func (k *Kernel) New(kind Kind, mode int, data string) *Node {
	node := &Node{Kind: kind, Mode: mode, Data: data, Modified: k.Now}
	if kind == Regular {
		node.Data = ""
		k.SetData(node, data)
	}
	return node
}

// Link gives a node a path that is free.
func (p *Process) Link(path string, node *Node) error {
	at := p.Find(path, false)
	switch {
	case at.Dir == nil:
		return ErrMissing
	case at.Node != nil:
		return ErrExists
	}
	p.Put(at, node)
	return nil
}

// MkdirAll makes a directory and those above it.
func (p *Process) MkdirAll(path string) error {
	if node := p.Stat(path); node != nil && node.Kind == Directory {
		return nil
	}
	if i := strings.LastIndexByte(strings.TrimRight(path, "/"), '/'); i > 0 {
		if err := p.MkdirAll(path[:i]); err != nil {
			return err
		}
	}
	return p.Link(path, p.New(Directory, 0o755, ""))
}

// Rename is the system call.
func (p *Process) Rename(from, to string) error {
	source, target := p.Find(from, false), p.Find(to, false)
	switch {
	case source.Node == nil || target.Dir == nil:
		return ErrMissing
	case source.Node == target.Node:
		return nil
	case target.Node != nil && (target.Node.Kind == Directory) != (source.Node.Kind == Directory):
		return ErrKind
	case target.Node != nil && len(target.Node.entries) > 0:
		return ErrNotEmpty
	}
	p.Put(source, nil)
	p.Put(target, source.Node)
	return nil
}

// Walk visits a node and all beneath it, parents first. It follows no link.
func Walk(path string, node *Node, visit func(path string, node *Node)) {
	visit(path, node)
	for _, name := range node.Names() {
		Walk(path+"/"+name, node.Entry(name), visit)
	}
}
