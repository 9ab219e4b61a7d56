package linux

import (
	"fmt"
	"path"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

var fileTools = programs{
	"mv":       tool("f n T", mv),
	"cp":       tool("a f l p P R r", cp),
	"ln":       tool("s f n", ln),
	"rm":       tool("f r", rm),
	"mkdir":    tool("p m=", mkdir),
	"rmdir":    tool("", rmdir),
	"chmod":    tool("", chmod),
	"chown":    tool("h", func(c *call) { c.each(c.operands[1:], c.Lstat, func(string, *kernel.Node) {}) }),
	"ls":       tool("l n", ls),
	"stat":     tool("c= L", stat),
	"readlink": tool("", readlink),
	"mktemp":   tool("d", mktemp),
	"sync":     tool("f", flush),
	"flock":    tool("n", flock),
	"find":     find,
}

// each visits the paths that exist, and complains of the others.
func (c *call) each(paths []string, find func(string) *kernel.Node, visit func(string, *kernel.Node)) {
	for _, name := range paths {
		if node := find(name); node != nil {
			visit(name, node)
		} else {
			c.check(name, kernel.ErrMissing)
		}
	}
}

// pairs gives each source its target, which is inside the last operand if that may be and is a directory.
func (c *call) pairs(inside bool, do func(from, to string)) {
	last := len(c.operands) - 1
	target := c.Stat(c.operands[last])
	inside = inside && target != nil && target.Kind == kernel.Directory
	if !inside && last > 1 {
		c.check(c.operands[last], kernel.ErrKind)
		return
	}
	for _, from := range c.operands[:last] {
		if inside {
			do(from, c.operands[last]+"/"+path.Base(from))
		} else {
			do(from, c.operands[last])
		}
	}
}

func mv(c *call) {
	c.pairs(!c.has("T"), func(from, to string) {
		source, target := c.Lstat(from), c.Lstat(to)
		switch {
		case c.has("n") && target != nil:
		case source != nil && source.Kind == kernel.Symlink && target != nil && c.Stat(from) == target:
			c.check(from, kernel.ErrExists)
		default:
			c.check(from, c.Rename(from, to))
		}
	})
}

func cp(c *call) {
	c.pairs(true, func(from, to string) {
		find := c.Stat
		if c.has("a", "P", "R", "r") {
			find = c.Lstat
		}
		c.each([]string{from}, find, func(_ string, top *kernel.Node) {
			kernel.Walk(to, top, c.copyOne)
		})
	})
}

func (c *call) copyOne(to string, node *kernel.Node) {
	switch old := c.Stat(to); {
	case node.Kind == kernel.Directory && !c.has("a", "R", "r"):
		c.check(to, kernel.ErrKind)
	case node.Kind == kernel.Directory && old != nil:
	case node.Kind != kernel.Directory && c.has("l"):
		c.check(to, c.Link(to, node))
	case old != nil && old.Kind == kernel.Regular:
		c.SetData(old, node.Data)
	default:
		c.check(to, c.Link(to, c.New(node.Kind, node.Mode, node.Data)))
	}
}

func ln(c *call) {
	if !c.has("s") {
		c.refuse()
	}
	last := c.Lstat(c.operands[len(c.operands)-1])
	c.pairs(!c.has("n") || last == nil || last.Kind != kernel.Symlink, func(target, name string) {
		if at := c.Find(name, false); c.has("f") && at.Node != nil {
			c.Put(at, nil)
		}
		c.check(name, c.Link(name, c.New(kernel.Symlink, 0o777, target)))
	})
}

func rm(c *call) {
	for _, name := range c.operands {
		switch at := c.Find(name, false); {
		case at.Node == nil && c.has("f"):
		case at.Node == nil:
			c.check(name, kernel.ErrMissing)
		case at.Node.Kind == kernel.Directory && !c.has("r"):
			c.check(name, kernel.ErrKind)
		default:
			c.removeAll(at)
		}
	}
}

func (c *call) removeAll(at kernel.Place) {
	for _, name := range at.Node.Names() {
		c.removeAll(kernel.Place{Dir: at.Node, Name: name, Node: at.Node.Entry(name)})
	}
	c.Put(at, nil)
}

func mkdir(c *call) {
	for _, name := range c.operands {
		if c.has("p") {
			c.check(name, c.MkdirAll(name))
		} else {
			c.check(name, c.Link(name, c.New(kernel.Directory, 0o755, "")))
		}
	}
}

func rmdir(c *call) {
	c.each(c.operands, c.Lstat, func(name string, node *kernel.Node) {
		if node.Kind != kernel.Directory || len(node.Names()) > 0 {
			c.check(name, kernel.ErrNotEmpty)
		} else {
			c.Put(c.Find(name, false), nil)
		}
	})
}

func chmod(c *call) {
	mode, err := strconv.ParseInt(c.operands[0], 8, 0)
	if err != nil {
		c.refuse()
	}
	c.each(c.operands[1:], c.Stat, func(_ string, node *kernel.Node) { node.Mode = int(mode) })
}

// ls lists in the long form only, and takes an operand that is a link as a link.
func ls(c *call) {
	show := func(name string, node *kernel.Node) {
		if node.Kind == kernel.Symlink {
			name += " -> " + node.Data
		}
		c.print("lrwx------ 1 0 0 64 Jan  1 00:00 " + name)
	}
	c.each(c.operands, c.Lstat, func(name string, node *kernel.Node) {
		if node.Kind != kernel.Directory {
			show(name, node)
		}
		for _, entry := range node.Names() {
			show(entry, node.Entry(entry))
		}
	})
}

func stat(c *call) {
	c.each(c.operands, c.Lstat, func(_ string, node *kernel.Node) {
		mode := fmt.Sprintf("%o", node.Mode)
		text := strings.NewReplacer("%a", mode, "%u", "0", "%g", "0", "%U", "root", "%G", "root").Replace(c.value("c"))
		if strings.Contains(text, "%") {
			c.refuse()
		}
		c.print(text)
	})
}

func readlink(c *call) {
	for _, name := range c.operands {
		if node := c.Lstat(name); node != nil && node.Kind == kernel.Symlink {
			c.print(node.Data)
		} else {
			c.status = 1
		}
	}
}

func mktemp(c *call) {
	name := strings.TrimRight(append(c.operands, "/tmp/tmp.")[0], "X") + strconv.FormatInt(c.Now.Microseconds(), 36)
	node := c.New(kernel.Regular, 0o600, "")
	if c.has("d") {
		node = c.New(kernel.Directory, 0o700, "")
	}
	if c.check(name, c.Link(name, node)) {
		c.print(name)
	}
}

func flush(c *call) {
	c.each(c.operands, c.Stat, func(_ string, node *kernel.Node) { c.Sync(node) })
	if c.has("f") || len(c.operands) == 0 {
		c.SyncAll()
	}
}

func flock(c *call) {
	fd, err := strconv.Atoi(c.operands[0])
	if err != nil || c.Files[fd] == nil {
		c.refuse()
	}
	file := c.Files[fd]
	free := func() bool { return file.Node.Lock == nil || file.Node.Lock == file || !c.Holds(file.Node.Lock) }
	for !free() {
		if c.has("n") {
			c.status = 1
			return
		}
		c.Await(kernel.Forever, free)
	}
	file.Node.Lock = file
}
