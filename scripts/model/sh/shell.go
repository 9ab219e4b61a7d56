// Package sh runs POSIX shell scripts on the fake kernel, as dash would. Each
// script is compiled once into closures, since the model runs it thousands of
// times. Syntax that it lacks is refused, never passed over.
package sh

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
	"mvdan.cc/sh/v3/syntax"
)

// flow says why commands are being skipped.
type flow uint8

const (
	onward flow = iota
	breaking
	continuing
	returning
	exiting
)

// frame is what a subshell has a copy of, besides the variables.
type frame struct {
	p                        *kernel.Process
	args                     []string
	errexit, nounset, noglob bool
	onExit                   string
	// env is the exported variables, or nil if they have changed.
	env []string
}

type shell struct {
	frame
	script string
	pid    int
	status int
	flow   flow
	// loops is how many a break or continue has yet to leave.
	loops int
	// tested counts the conditions in progress, within which set -e does nothing.
	tested int
	// substituted is the status of the command's last substitution.
	substituted int
	background  []*kernel.Task
	// stack holds the words of the commands in progress, up to top.
	stack []string
	top   int

	variables []variable
	// undo takes back a subshell's assignments, and locals a function's.
	undo, locals []binding
	subshells    int
}

// command runs, and leaves its result in the shell's status.
type command func(*shell)

// spares are shells that have ended, whose memory the next can use.
var spares sync.Pool

// Main is the program /bin/sh.
func Main(p *kernel.Process) int {
	s := &shell{frame: frame{p: p}, pid: p.PID, script: "sh"}
	if spare, found := spares.Get().(*shell); found {
		s.variables, s.stack, s.undo, s.locals = spare.variables, spare.stack, spare.undo[:0], spare.locals[:0]
		clear(s.variables)
	}
	defer spares.Put(s)
	for _, entry := range p.Env {
		name, value, _ := strings.Cut(entry, "=")
		s.put(slotOf(name), variable{value: value, set: true, exported: true})
	}
	s.assign(ifsSlot, " \t\n")
	s.assign(pwdSlot, p.Dir.Path())
	s.assign(ppidSlot, strconv.Itoa(p.Parent.PID))
	if !s.get(pathSlot).set {
		s.assign(pathSlot, "/usr/sbin:/usr/bin:/sbin:/bin")
	}
	var text string
	switch args := p.Args[1:]; {
	case len(args) == 2 && args[0] == "-c":
		text = args[1]
	case len(args) > 2 && args[0] == "-c":
		text, s.script, s.args = args[1], args[2], args[3:]
	case len(args) == 0 || strings.HasPrefix(args[0], "-"):
		kernel.Refuse("sh %q", args)
	case p.Stat(args[0]) == nil:
		s.fatal("cannot open %s", args[0])
		return s.status
	default:
		text, s.script, s.args = p.ReadFile(args[0]), args[0], args[1:]
	}
	compile(text)(s)
	s.finish()
	return s.status
}

var compiled sync.Map

func compile(text string) command {
	if known, found := compiled.Load(text); found {
		return known.(command)
	}
	run := command(func(s *shell) { s.fatal("Syntax error in %.80q", text) })
	if file, err := syntax.NewParser(syntax.Variant(syntax.LangPOSIX)).Parse(strings.NewReader(text), ""); err == nil {
		run = compileList(file.Stmts)
	}
	compiled.Store(text, run)
	return run
}

// finish runs the EXIT trap.
func (s *shell) finish() {
	if status, trap := s.status, s.onExit; trap != "" {
		s.flow, s.onExit = onward, ""
		if compile(trap)(s); s.flow != exiting {
			s.status = status
		}
	}
}

// subshell runs a command in a child with the given input and output, either of which may be nil.
func (s *shell) subshell(run command, in, out *kernel.File) {
	outer, undo, locals := s.frame, len(s.undo), len(s.locals)
	s.p, s.onExit = s.p.Fork(), ""
	for fd, file := range [...]*kernel.File{in, out} {
		if file != nil {
			s.p.Files[fd] = file
		}
	}
	s.subshells++
	run(s)
	s.finish()
	s.p.Exit()
	s.subshells--
	for _, b := range slices.Backward(s.undo[undo:]) {
		s.variables[b.slot] = b.variable
	}
	s.frame, s.undo, s.locals, s.flow = outer, s.undo[:undo], s.locals[:locals], onward
}

// detach runs a command in the background.
func (s *shell) detach(run command) {
	child := &shell{frame: s.frame, script: s.script, pid: s.pid, variables: slices.Clone(s.variables)}
	child.args = slices.Clone(s.args)
	s.background = append(s.background, s.p.Start(s.p, func(p *kernel.Process) int {
		child.p, child.onExit, p.Files[0] = p, "", kernel.Pipe("")
		run(child)
		child.finish()
		return child.status
	}))
	s.status = 0
}

// complain prints one of the shell's own errors.
func (s *shell) complain(format string, args ...any) {
	s.p.Write(2, "sh: "+s.script+": "+fmt.Sprintf(format, args...)+"\n")
	s.status = 2
}

func (s *shell) fatal(format string, args ...any) {
	s.complain(format, args...)
	s.flow = exiting
}

func refuse(node syntax.Node) {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // The type is enough where it cannot be printed.
	kernel.Refuse("the shell lacks %T, as in %s", node, &text)
}
