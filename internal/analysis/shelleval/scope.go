package shelleval

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

type scopeKind int

const (
	branchScope scopeKind = iota
	loopScope
	functionScope
	subshellScope
	programScope
)

// scope is a construct that control can enter by chance or leave early.
type scope struct {
	kind scopeKind
	// openCondition is set while only some of the runs that entered are still inside.
	openCondition Place
	// left collects what has broken out, returned or exited; resumed, what has continued.
	left    outcome
	resumed *state
	locals  []int
	// body is the first statement of a function or script, by which recursion is noticed.
	body *syntax.Stmt
	// sure marks a script that runs whatever the scopes around it say.
	sure bool
}

// openCondition is the nearest test that lets some runs pass this point by, if there is one.
func (m *machine) openCondition() Place {
	for _, s := range slices.Backward(m.scopes) {
		if s.openCondition != (Place{}) || s.sure {
			return s.openCondition
		}
	}
	return Place{}
}

// within runs body inside a scope, and restores the context afterwards.
func (m *machine) within(s *scope, body func() outcome) outcome {
	saved := m.context
	m.scopes = append(m.scopes, s)
	result := body()
	m.scopes = m.scopes[:len(m.scopes)-1]
	m.context = saved
	return result
}

// branch runs body in st, which is doubtful if the runs in other pass it by.
func (m *machine) branch(st, other *state, condition Place, body func(*state) outcome) outcome {
	switch {
	case st == nil:
		return outcome{}
	case !other.likely():
		return body(st)
	}
	return m.within(&scope{openCondition: condition}, func() outcome { return body(st) })
}

// enclosing finds the innermost scope of a kind, or else the shell's own.
func (m *machine) enclosing(kind scopeKind) *scope {
	for _, s := range slices.Backward(m.scopes) {
		if s.kind == kind || s.kind >= subshellScope {
			return s
		}
	}
	return &scope{}
}

// leave takes some runs out of a scope, so that only the others do the rest of it.
func (m *machine) leave(s *scope, result outcome) {
	if result.ok.likely() || result.failed.likely() && s.kind != programScope {
		m.markConditional(s)
	}
	s.left = s.left.or(result)
}

func (m *machine) markConditional(s *scope) {
	s.openCondition = m.here()
	for _, inner := range slices.Backward(m.scopes) {
		if inner.kind == branchScope {
			s.openCondition = inner.openCondition
			return
		}
	}
}
