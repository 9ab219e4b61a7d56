package shelleval

import (
	"path"
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxTurns bounds the turns of a loop that are followed one by one.
	maxTurns = 64
	// maxMergedTurns bounds those after that, which merge what the loop changes.
	maxMergedTurns = 4
)

// settle ends a construct that began in st when the trace had from commands:
// any of those that failed on a path that still succeeds was handled.
func settle(result outcome, st *state, from int) outcome {
	if result.ok != nil {
		result.ok.causes.markHandled(from)
		result.ok = result.ok.withCauses(st.causes)
	}
	return result
}

func (m *machine) andOr(st *state, list *syntax.BinaryCmd) outcome {
	from := len(m.trace.Commands)
	first := m.condition(st, list.X)
	second := func(st *state) outcome { return m.stmt(st, list.Y) }
	if list.Op == syntax.AndStmt {
		return m.branch(first.ok, first.failed, m.here(), second).or(outcome{failed: first.failed})
	}
	return settle(m.branch(first.failed, first.ok, m.here(), second).or(outcome{ok: first.ok}), st, from)
}

func (m *machine) ifClause(st *state, clause *syntax.IfClause) outcome {
	if len(clause.Cond) == 0 {
		return m.list(st, clause.Then)
	}
	from, place := len(m.trace.Commands), m.placeOf(clause)
	test := m.condition(st, clause.Cond...)
	then := m.branch(test.ok, test.failed, place, func(st *state) outcome { return m.list(st, clause.Then) })
	otherwise := m.branch(test.failed, test.ok, place, func(st *state) outcome {
		if clause.Else == nil {
			return succeed(st)
		}
		m.depth++
		defer func() { m.depth-- }()
		return m.ifClause(st, clause.Else)
	})
	return settle(then.or(otherwise), st, from)
}

func (m *machine) caseClause(st *state, clause *syntax.CaseClause) outcome {
	x := m.expander(st)
	subject := operand{x.text(clause.Word), soleVariable(clause.Word), clause.Word.Lit() != ""}
	for _, item := range clause.Items {
		for _, word := range item.Patterns {
			m.compared(st, subject, operand{value: Word(constant(word)), fixed: true})
		}
	}
	var (
		result          outcome
		fallen, matched *state
	)
	rest := x.state
	for _, item := range clause.Items {
		entering := fallen
		for _, word := range item.Patterns {
			if rest == nil || !m.spend(1) {
				break
			}
			subject.value = m.refreshed(rest, subject)
			match := m.matches(rest, subject, word)
			entering, rest = join(entering, match.ok), match.failed
		}
		arm := m.branch(entering, join(rest, matched), m.here(), func(st *state) outcome { return m.list(st, item.Stmts) })
		switch fallen = nil; item.Op {
		case syntax.Fallthrough:
			fallen = arm.any()
		case syntax.Resume:
			rest = join(rest, arm.any())
		default:
			result, matched = result.or(arm), join(matched, entering)
		}
	}
	return result.or(succeed(join(rest, fallen)))
}

// matches tests a word against a pattern, leaving $? alone.
func (m *machine) matches(st *state, subject operand, word *syntax.Word) outcome {
	glob := m.expander(st).pattern(word)
	m.spend(min(len(glob)*len(subject.value), maxMatchWork) / bytesPerStep)
	result := decide(st, m.onEachDistribution(subject.value, glob.match))
	if text := glob.wildcards(); text.Known() {
		result = m.learnEqual(result, subject, text)
	} else if glob.match("") == No {
		result.ok = m.learnFilled(result.ok, subject)
	}
	return result.each(func(next *state) *state { return next.withStatus(st.status) })
}

func (m *machine) whileClause(st *state, clause *syntax.WhileClause) outcome {
	return m.repeat(st, clause.Do, func(st *state) outcome {
		test := m.condition(st, clause.Cond...)
		if clause.Until {
			return test.negated()
		}
		return test
	})
}

// repeat follows a loop turn by turn while its course is known, and then until
// another turn teaches nothing new.
func (m *machine) repeat(st *state, body []*syntax.Stmt, test func(*state) outcome) outcome {
	loop, entry, from := &scope{kind: loopScope}, st, len(m.trace.Commands)
	m.within(loop, func() outcome {
		for turn, merged := 0, 0; st != nil && merged < maxMergedTurns && m.spend(1); turn++ {
			answer := test(st)
			if turn == 0 {
				m.leave(loop, succeed(answer.failed))
			} else {
				m.leave(loop, lastTurn(answer.failed.withStatus(st.status), entry))
			}
			next := m.turn(loop, answer.ok, body)
			if next != nil && (loop.left != (outcome{}) || turn >= maxTurns) {
				next = join(st, next)
				ended := next.status == "0" || turn > 0 && next.status == st.status
				if ended && next.vars.equal(st.vars) && slices.Equal(next.args, st.args) && next.output == st.output {
					break
				}
				merged++
			}
			st = next
		}
		return outcome{}
	})
	return settle(loop.left, entry, from)
}

// lastTurn is the outcome of a loop that began in entry: that of its last command.
func lastTurn(st, entry *state) outcome {
	if st == nil {
		return outcome{}
	}
	result := decide(st, exitTruth(st.status))
	result.ok = result.ok.withCauses(entry.causes)
	return result
}

func (m *machine) turn(loop *scope, st *state, body []*syntax.Stmt) *state {
	openCondition, left := loop.openCondition, loop.left
	end := join(m.list(st, body).any(), loop.resumed)
	if loop.resumed = nil; loop.left == left {
		loop.openCondition = openCondition
	}
	return end
}

func (m *machine) forClause(st *state, clause *syntax.ForClause) outcome {
	iteration, overWords := clause.Loop.(*syntax.WordIter)
	if !overWords {
		counter := clause.Loop.(*syntax.CStyleLoop)
		return m.repeat(m.arithmeticCommand(st, counter.Init).any(), clause.Do, func(st *state) outcome {
			return decide(m.arithmeticCommand(st, counter.Post).any(), Unknown)
		})
	}
	x, items := m.expander(st), st.args
	if iteration.InPos.IsValid() {
		items = m.globbed(x.fields(iteration.Items))
	}
	if st = x.state; st == nil {
		return outcome{}
	}
	if clause.Select {
		m.record(st, []Word{"select"})
		items = []Word{AnyWords}
	}
	if len(items) == 0 {
		return succeed(st)
	}
	loop, entry := &scope{kind: loopScope}, st
	return m.within(loop, func() outcome {
		for _, item := range items {
			if st == nil || !m.spend(1) {
				break
			}
			st = m.turnsFor(loop, st, iteration.Name.Value, item, clause.Do)
		}
		return lastTurn(st, entry)
	}).or(loop.left)
}

func (m *machine) globbed(items []Word) []Word {
	var expanded []Word
	for _, item := range items {
		matches := []Word{item}
		if dir, all := item.AllOf(); all && dir.Known() && m.Glob != nil && m.spend(10) {
			if names := m.Glob(path.Clean(string(dir))); len(names) > 0 {
				matches = Words(names)
			}
		}
		expanded = append(expanded, matches[:min(len(matches), maxTurns)]...)
	}
	return expanded
}

// turnsFor runs a loop's body for one item, which may stand for any number of them.
func (m *machine) turnsFor(loop *scope, st *state, name string, item Word, body []*syntax.Stmt) *state {
	if item == AnyWords {
		item = Something
	} else if item.Known() || !slices.Contains([]byte(item), wildcard[0]) {
		return m.turn(loop, m.assign(st, name, item), body)
	}
	st = m.assign(st, name, item).withStatus("0")
	for range maxMergedTurns {
		before := st
		st = join(st, m.branch(st, st, m.here(), func(st *state) outcome {
			return outcome{ok: m.turn(loop, m.assign(st, name, item), body)}
		}).ok)
		if st.vars.equal(before.vars) {
			break
		}
	}
	return st
}

func (m *machine) pipe(st *state, pipeline *syntax.BinaryCmd) outcome {
	input, writer := m.capture(st, func(st *state) outcome {
		m.tested = true
		return m.stmt(st, pipeline.X)
	})
	result := m.subshell(st, func(st *state) outcome {
		m.fed, m.input = true, input
		return m.stmt(st, pipeline.Y)
	})
	switch {
	case !st.pipefail:
		return result
	case writer.ok == nil:
		return outcome{failed: writer.failed}
	}
	return result.or(outcome{failed: writer.failed})
}
