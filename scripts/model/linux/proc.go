package linux

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// listing is a directory whose entries are made as they are asked for.
type listing struct {
	names func() []string
	entry func(name string) *kernel.Node
}

func (l listing) Names() []string                { return l.names() }
func (l listing) Entry(name string) *kernel.Node { return l.entry(name) }

func directory(names func() []string, entry func(string) *kernel.Node) *kernel.Node {
	return &kernel.Node{Kind: kernel.Directory, Mode: 0o555, Virtual: listing{names, entry}}
}

func file(data string) *kernel.Node { return &kernel.Node{Mode: 0o444, Data: data} }

func link(target string) *kernel.Node {
	return &kernel.Node{Kind: kernel.Symlink, Mode: 0o777, Data: target}
}

// proc is /proc.
func (m *Machine) proc() *kernel.Node {
	return directory(func() (names []string) {
		for _, p := range m.Processes {
			names = append(names, strconv.Itoa(p.PID))
		}
		slices.Sort(names)
		return names
	}, func(name string) *kernel.Node {
		switch name {
		case "self":
			return m.procOf(m.Current)
		case "locks":
			return file(m.locks())
		case "sys":
			return m.Root.Entry("run").Entry("sysctl")
		}
		pid, err := strconv.Atoi(name)
		if err != nil && name != "" && name[0] >= 'a' {
			kernel.Refuse("there is no /proc/%s", name)
		}
		if i := slices.IndexFunc(m.Processes, func(p *kernel.Process) bool { return p.PID == pid }); i >= 0 {
			return m.procOf(m.Processes[i])
		}
		return nil
	})
}

func (m *Machine) locks() string {
	text := ""
	for _, p := range m.Processes {
		if held := p.Files[3]; held != nil && held.Dir != nil && (held.Path() == dpkgLock || held.Path() == rpmLock) {
			text += "1: POSIX  ADVISORY  WRITE " + strconv.Itoa(p.PID) + " 08:01:7 0 EOF\n"
		}
	}
	return text
}

func (m *Machine) procOf(p *kernel.Process) *kernel.Node {
	return directory(func() []string { return nil }, func(name string) *kernel.Node {
		switch name {
		case "stat":
			return file(m.stat(p))
		case "cgroup":
			return file("0::" + p.Group + "\n")
		case "cmdline":
			return file(strings.Join(p.Args, "\x00") + "\x00")
		case "maps":
			return file("5600-5700 r-xp 00000000 08:01 9 " + p.Exe + "\n")
		case "exe":
			return link(p.Exe)
		case "cwd":
			return link(p.Dir.Path())
		case "root":
			return link("/")
		case "ns":
			return m.Root.Entry("run").Entry("namespaces")
		case "fd":
			return descriptors(p)
		}
		kernel.Refuse("there is no /proc/PID/%s", name)
		return nil
	})
}

func (m *Machine) stat(p *kernel.Process) string {
	parent := 1
	if p.Parent != nil && !p.Parent.Gone {
		parent = p.Parent.PID
	}
	ticks := strconv.Itoa(int((p.Started - m.booted) / (10 * time.Millisecond)))
	return strconv.Itoa(p.PID) + " (a name) S " + strconv.Itoa(parent) +
		" 1 1 0 -1 4194560 0 0 0 0 0 0 0 0 20 0 1 0 " + ticks + " 0 0\n"
}

func descriptors(p *kernel.Process) *kernel.Node {
	return directory(func() (names []string) {
		for fd, open := range p.Files {
			if open != nil {
				names = append(names, strconv.Itoa(fd))
			}
		}
		return names
	}, func(name string) *kernel.Node {
		fd, err := strconv.Atoi(name)
		if err != nil || fd >= len(p.Files) || p.Files[fd] == nil {
			return nil
		}
		switch open := p.Files[fd]; {
		case open.Dir == nil:
			return link("pipe:[7]")
		case open.Node.Kind == kernel.Directory:
			return link(open.Node.Path())
		default:
			return link(open.Path())
		}
	})
}
