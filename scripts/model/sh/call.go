package sh

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
	"mvdan.cc/sh/v3/syntax"
)

type assignment struct {
	name  slot
	value text
}

// call is a simple command. Where its name is written out, that is looked up once.
type call struct {
	assignments  []assignment
	words        []fields
	redirections []redirection
	name         string
	slot         slot
	builtin      builtin
}

func compileCall(node *syntax.CallExpr, redirections []redirection) command {
	c := &call{redirections: redirections, words: each(node.Args, compileFields)}
	c.assignments = each(node.Assigns, func(a *syntax.Assign) assignment {
		return assignment{slotOf(a.Name.Value), compileText(a.Value, bare)}
	})
	if len(node.Args) > 0 {
		c.name = node.Args[0].Lit()
		c.slot, c.builtin = slotOf(c.name), builtinNamed(c.name)
	}
	return c.run
}

func (c *call) run(s *shell) {
	top := s.top
	s.substituted = 0
	args := s.expand(c.words)
	switch {
	case s.flow != onward:
	case len(c.redirections) == 0:
		c.invoke(s, args)
	case len(args) == 1 && args[0] == "exec":
		if s.status = 0; !s.redirect(c.redirections) {
			s.flow = exiting
		}
	case !s.redirected(c.redirections, func(s *shell) { c.invoke(s, args) }) && (c.name == ":" || c.name == "exec"):
		s.flow = exiting
	}
	s.top = top
	s.checkExit()
}

func (c *call) invoke(s *shell, args []string) {
	locals := len(s.locals)
	for _, a := range c.assignments {
		value := a.value(s)
		if len(args) > 0 {
			s.localize(a.name)
			if c.name != "read" {
				s.export(a.name)
			}
		}
		s.assign(a.name, value)
	}
	switch {
	case s.flow != onward:
	case len(args) == 0:
		s.status = s.substituted
	case args[0] == c.name:
		s.dispatch(s.get(c.slot).function, c.builtin, args)
	default:
		s.dispatch(s.get(slotOf(args[0])).function, builtinNamed(args[0]), args)
	}
	if len(c.assignments) > 0 {
		s.dropLocals(locals)
	}
}

func (s *shell) dispatch(function command, builtin builtin, args []string) {
	switch {
	case function != nil:
		outer, locals := s.args, len(s.locals)
		s.args = args[1:]
		if function(s); s.flow == returning {
			s.flow = onward
		}
		s.args = outer
		s.dropLocals(locals)
	case builtin != nil:
		s.status = builtin(s, args[1:])
	default:
		child := s.p.Fork()
		child.Env = s.environment()
		s.status = child.Exec(args...)
		child.Exit()
	}
}

// redirection changes a descriptor, and reports whether it could.
type redirection struct {
	fd   int
	open func(*shell) (*kernel.File, bool)
}

func compileRedirection(node *syntax.Redirect) redirection {
	r := redirection{fd: 1}
	if strings.HasPrefix(node.Op.String(), "<") {
		r.fd = 0
	}
	if node.N != nil {
		r.fd, _ = strconv.Atoi(node.N.Value) // The parser has seen digits.
	}
	target := compileText(node.Word, bare)
	access, opens := map[syntax.RedirOperator]kernel.Access{
		syntax.RdrIn: kernel.Read, syntax.RdrOut: kernel.Truncate, syntax.AppOut: kernel.Append,
	}[node.Op]
	switch {
	case opens:
		r.open = func(s *shell) (*kernel.File, bool) {
			path := target(s)
			file, err := s.p.Open(path, access)
			if err != nil {
				s.complain("cannot open %s: %v", path, err)
			}
			return file, err == nil
		}
	case node.Op == syntax.DplIn || node.Op == syntax.DplOut:
		r.open = func(s *shell) (*kernel.File, bool) { return s.duplicate(target(s)) }
	case node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc:
		body := compileDocument(node)
		r.open = func(s *shell) (*kernel.File, bool) { return kernel.Pipe(body(s)), true }
	default:
		refuse(node.Word)
	}
	return r
}

func (s *shell) duplicate(word string) (*kernel.File, bool) {
	if word == "-" {
		return nil, true
	}
	if fd, err := strconv.Atoi(word); err == nil && s.p.Files[fd] != nil {
		return s.p.Files[fd], true
	}
	s.complain("%s: Bad file descriptor", word)
	return nil, false
}

func compileDocument(node *syntax.Redirect) text {
	if node.Hdoc == nil {
		return constant("")
	}
	for i, part := range node.Hdoc.Parts {
		if literal, ok := part.(*syntax.Lit); ok && node.Op == syntax.DashHdoc {
			for strings.Contains(literal.Value, "\n\t") {
				literal.Value = strings.ReplaceAll(literal.Value, "\n\t", "\n")
			}
			if i == 0 {
				literal.Value = strings.TrimLeft(literal.Value, "\t")
			}
		}
	}
	if node.Word.Lit() == "" {
		return constant(node.Hdoc.Lit())
	}
	return compileText(node.Hdoc, document)
}

func (s *shell) redirect(redirections []redirection) bool {
	for _, r := range redirections {
		file, ok := r.open(s)
		if !ok || s.flow != onward {
			return false
		}
		s.p.Files[r.fd] = file
	}
	return true
}

// redirected runs a command under redirections, and reports whether they could be made.
func (s *shell) redirected(redirections []redirection, run command) bool {
	p, from := s.p, len(s.p.Saved)
	saved := p.Saved
	for _, r := range redirections {
		saved = append(saved, p.Files[r.fd])
	}
	p.Saved = saved
	ok := s.redirect(redirections)
	if ok {
		run(s)
	}
	for i, r := range slices.Backward(redirections) {
		p.Files[r.fd] = saved[from+i]
	}
	p.Saved = saved[:from]
	return ok
}
