package sh

import (
	"slices"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
	"mvdan.cc/sh/v3/syntax"
)

func each[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i := range from {
		to[i] = convert(from[i])
	}
	return to
}

func compileList(statements []*syntax.Stmt) command {
	list := each(statements, compileStatement)
	switch len(list) {
	case 0:
		return func(s *shell) { s.status = 0 }
	case 1:
		return list[0]
	}
	return func(s *shell) {
		for _, run := range list {
			if run(s); s.flow != onward {
				return
			}
		}
	}
}

func compileStatement(statement *syntax.Stmt) command {
	var run command
	redirections := each(statement.Redirs, compileRedirection)
	if call, simple := statement.Cmd.(*syntax.CallExpr); simple {
		run = compileCall(call, redirections)
	} else if run = compileCompound(statement.Cmd); len(redirections) > 0 {
		inner := run
		run = func(s *shell) {
			if !s.redirected(redirections, inner) {
				s.checkExit()
			}
		}
	}
	if inner := run; statement.Negated {
		run = func(s *shell) {
			if passed := s.test(inner); s.flow == onward {
				s.status = statusOf(!passed)
			}
		}
	}
	if statement.Background {
		return func(s *shell) { s.detach(run) }
	}
	return run
}

func statusOf(passed bool) int {
	if passed {
		return 0
	}
	return 1
}

func (s *shell) test(condition command) bool {
	s.tested++
	condition(s)
	s.tested--
	return s.status == 0
}

func (s *shell) checkExit() {
	if s.status != 0 && s.errexit && s.tested == 0 && s.flow == onward {
		s.flow = exiting
	}
}

func compileCompound(node syntax.Command) command {
	switch node := node.(type) {
	case nil:
		return compileList(nil)
	case *syntax.Block:
		return compileList(node.Stmts)
	case *syntax.Subshell:
		body := compileList(node.Stmts)
		return func(s *shell) {
			s.subshell(body, nil, nil)
			s.checkExit()
		}
	case *syntax.FuncDecl:
		name, body := slotOf(node.Name.Value), compileStatement(node.Body)
		return func(s *shell) {
			v := s.get(name)
			v.function, s.status = body, 0
			s.put(name, v)
		}
	case *syntax.BinaryCmd:
		return compileBinary(node)
	case *syntax.IfClause:
		return compileIf(node)
	case *syntax.WhileClause:
		return compileWhile(node)
	case *syntax.ForClause:
		return compileFor(node)
	case *syntax.CaseClause:
		return compileCase(node)
	}
	refuse(node)
	return nil
}

func compileBinary(node *syntax.BinaryCmd) command {
	left, right := compileStatement(node.X), compileStatement(node.Y)
	if node.Op == syntax.Pipe {
		// Each side runs to its end before the next begins.
		return func(s *shell) {
			pipe := kernel.Pipe("")
			s.subshell(left, nil, pipe)
			s.subshell(right, pipe, nil)
			s.checkExit()
		}
	}
	wanted := node.Op == syntax.AndStmt
	return func(s *shell) {
		if s.test(left) == wanted && s.flow == onward {
			right(s)
		}
	}
}

func compileIf(node *syntax.IfClause) command {
	if node == nil {
		return compileList(nil)
	} else if len(node.Cond) == 0 {
		return compileList(node.Then)
	}
	condition, then, otherwise := compileList(node.Cond), compileList(node.Then), compileIf(node.Else)
	return func(s *shell) {
		switch passed := s.test(condition); {
		case s.flow != onward:
		case passed:
			then(s)
		default:
			otherwise(s)
		}
	}
}

// leavesLoop takes up a break or continue, and reports whether the loop is over.
func (s *shell) leavesLoop() bool {
	if s.flow != breaking && s.flow != continuing {
		return s.flow != onward
	}
	if s.loops--; s.loops > 0 {
		return true
	}
	over := s.flow == breaking
	s.flow = onward
	return over
}

func compileWhile(node *syntax.WhileClause) command {
	condition, body := compileList(node.Cond), compileList(node.Do)
	return func(s *shell) {
		for status, turns := 0, 0; ; turns++ {
			if passed := s.test(condition); s.flow == onward && passed == node.Until {
				s.status = status
				return
			} else if s.flow == onward {
				body(s)
			}
			if status = s.status; s.leavesLoop() {
				return
			}
			if turns > 1e6 {
				kernel.Refuse("%s:%d loops without end", s.script, node.Pos().Line())
			}
		}
	}
}

func compileFor(node *syntax.ForClause) command {
	loop := node.Loop.(*syntax.WordIter)
	name, words, body := slotOf(loop.Name.Value), each(loop.Items, compileFields), compileList(node.Do)
	listed := loop.InPos.IsValid()
	return func(s *shell) {
		items := s.args
		if listed {
			defer func(top int) { s.top = top }(s.top)
			if items = s.expand(words); s.flow != onward {
				return
			}
		}
		s.status = 0
		for _, item := range items {
			s.assign(name, item)
			if body(s); s.leavesLoop() {
				return
			}
		}
	}
}

func compileCase(node *syntax.CaseClause) command {
	type arm struct {
		patterns []text
		body     command
	}
	subject := compileText(node.Word, bare)
	arms := each(node.Items, func(item *syntax.CaseItem) arm {
		return arm{each(item.Patterns, compilePattern), compileList(item.Stmts)}
	})
	return func(s *shell) {
		value := subject(s)
		if s.flow != onward {
			return
		}
		for _, arm := range arms {
			if slices.ContainsFunc(arm.patterns, func(pattern text) bool { return Match(pattern(s), value) }) {
				arm.body(s)
				return
			}
		}
		s.status = 0
	}
}
