package kernel

import (
	"slices"
	"strings"
	"time"
)

// Process is one process. All are root's.
type Process struct {
	*Kernel
	Task    *Task
	PID     int
	Parent  *Process
	Started time.Duration
	Gone    bool
	// Group is its control group.
	Group string
	Exe   string
	Args  []string
	Env   []string
	Dir   *Node
	Files [10]*File
	// Saved holds what a shell has moved out of the way of a redirection.
	Saved []*File
}

func (k *Kernel) fork(parent *Process, t *Task) *Process {
	var p *Process
	if last := len(k.spare) - 1; last >= 0 {
		p, k.spare = k.spare[last], k.spare[:last]
	} else {
		p = new(Process)
	}
	saved := p.Saved[:0]
	if parent != nil {
		*p = *parent
	} else {
		*p = Process{Kernel: k, Dir: k.Root}
	}
	k.lastPID++
	p.Task, p.PID, p.Parent, p.Started, p.Saved = t, k.lastPID, parent, k.Now, saved
	k.Processes = append(k.Processes, p)
	return p
}

// Fork makes a child that runs in p's place until its Exit.
func (p *Process) Fork() *Process {
	p.Await(p.ForkCost, nil)
	p.Current = p.fork(p, p.Task)
	return p.Current
}

// Exit ends a child of Fork.
func (p *Process) Exit() {
	i := slices.Index(p.Processes, p)
	p.Gone, p.Processes, p.Current = true, slices.Delete(p.Processes, i, i+1), p.Parent
	for _, t := range p.tasks {
		if t.Leader.Parent == p {
			t.Leader.Parent = nil
		}
	}
	p.spare = append(p.spare, p)
}

// Call runs a program in a child, and returns its status.
func (p *Process) Call(args ...string) int {
	child := p.Fork()
	status := child.Exec(args...)
	child.Exit()
	return status
}

// Getenv returns a variable of the environment.
func (p *Process) Getenv(name string) string {
	for _, entry := range p.Env {
		if len(entry) > len(name) && entry[len(name)] == '=' && strings.HasPrefix(entry, name) {
			return entry[len(name)+1:]
		}
	}
	return ""
}

// Which finds a program. Every tool is in /usr/bin.
func (p *Process) Which(name string) (string, *Node) {
	if !strings.Contains(name, "/") {
		name = "/usr/bin/" + name
	}
	if node := p.Stat(name); node != nil && node.Kind == Regular && node.Mode&0o111 != 0 {
		return name, node
	}
	return name, nil
}

// Exec makes p another program, and returns the status with which that ends.
func (p *Process) Exec(args ...string) int {
	p.Step()
	path, node := p.Which(args[0])
	switch {
	case node == nil && path != args[0]:
		Refuse("there is no tool %q", args[0])
	case node == nil:
		p.Write(2, args[0]+": not found\n")
		return 127
	case node.Program == nil && node.Data != "" && !strings.HasPrefix(node.Data, "#!/bin/sh\n"):
		Refuse("%s is not a shell script", path)
	}
	p.Args, p.Exe, p.Saved = args, path, p.Saved[:0]
	program := node.Program
	if program == nil {
		p.Args, p.Exe = append([]string{"/bin/sh", path}, args[1:]...), "/usr/bin/sh"
		program = p.Stat(p.Exe).Program
	}
	if p.OnExec != nil {
		p.OnExec(p, node)
	}
	return program(p)
}

// Holds reports whether any process has the file open.
func (k *Kernel) Holds(file *File) bool {
	return slices.ContainsFunc(k.Processes, func(p *Process) bool {
		return slices.Contains(p.Files[:], file) || slices.Contains(p.Saved, file)
	})
}
