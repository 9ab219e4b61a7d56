package shelleval

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// A large script calls the same helpers thousands of times on the same unknown
// values. So what a call did is kept, with the variables that it depended on,
// and used again. Only calls that are already in doubt are: a certain one must
// leave commands of its own in the trace.

// exactSteps is how far an evaluation goes before it starts to reuse calls.
const exactSteps = 1000

// callKey is all that a call depends on, apart from variables.
type callKey struct {
	body                       *syntax.Stmt
	process                    *process
	args, input                Word
	tested, captured, detached bool
	fed, unlikely              bool
	options
}

// summary is what one call did.
type summary struct {
	entry *state
	// slots are the variables that it read or wrote.
	slots    []int
	result   outcome
	commands []*Command
	// aborted is the state in which it ended the shell with a failure.
	aborted *state
}

// touch notes that the calls in progress depend on a variable.
func (m *machine) touch(name string) int {
	slot := m.names.slot(name)
	if m.summarising > 0 {
		m.touched = append(m.touched, slot)
	}
	return slot
}

func (m *machine) call(st *state, f function, args []Word) outcome {
	if m.trace.Steps < exactSteps || st.likely() && m.openCondition() == (Place{}) {
		return m.enter(st, f, args, &scope{})
	}
	key := callKey{
		body: f.body, process: m.process, args: joinWords(args, separator) + count(args), input: m.input,
		tested: m.tested && st.errexit, captured: m.captured, detached: m.detached, fed: m.fed, unlikely: st.unlikely,
		options: st.options,
	}
	for _, s := range m.summaries[key] {
		m.spend(len(s.slots) / 32)
		if !slices.ContainsFunc(s.slots, func(slot int) bool { return st.at(slot) != s.entry.at(slot) }) &&
			m.spend(len(s.commands)/8) {
			m.trace.Commands = append(m.trace.Commands, s.commands...)
			return m.apply(st, s)
		}
	}
	s, reusable := m.summarise(st, f, args)
	if reusable {
		m.summaries[key] = append(m.summaries[key], s)
	}
	return m.apply(st, s)
}

func (m *machine) summarise(st *state, f function, args []Word) (s *summary, reusable bool) {
	s = &summary{entry: st.copy()}
	s.entry.output, s.entry.status, s.entry.causes = "", Something, nil
	shell, frame := m.enclosing(subshellScope), &scope{}
	earlier, firstTouch, firstCommand := shell.left, len(m.touched), len(m.trace.Commands)

	shell.left = outcome{}
	m.summarising++
	s.result = m.enter(s.entry, f, args, frame)
	m.summarising--
	exits := shell.left
	shell.left = earlier.or(outcome{ok: exits.ok})

	s.aborted, s.commands = exits.failed, slices.Clip(m.trace.Commands[firstCommand:])
	s.slots = slices.Clone(m.touched[firstTouch:])
	slices.Sort(s.slots)
	s.slots = slices.DeleteFunc(slices.Compact(s.slots), func(slot int) bool {
		return slices.Contains(frame.locals, slot)
	})
	m.touched = m.touched[:firstTouch]
	// What failed for want of a file may work once the file is made.
	return s, exits.ok == nil && !(m.WholeEnv && slices.ContainsFunc(s.commands, func(c *Command) bool {
		return c.Status == No
	}))
}

// apply carries a call's effects over to another state.
func (m *machine) apply(st *state, s *summary) outcome {
	if m.summarising > 0 {
		m.touched = append(m.touched, s.slots...)
	}
	carry := func(end *state) *state {
		next := st.copy()
		next.status, next.unlikely, next.options = end.status, end.unlikely, end.options
		next.causes, next.failure = either(st.causes, end.causes), end.failure
		if end.output != "" {
			next.output = joinWords([]Word{st.output, end.output}, "")
		}
		for _, slot := range s.slots {
			next = next.with(slot, end.at(slot))
		}
		for found := end.checked; found.length() > s.entry.checked.length(); found = found.earlier {
			next = next.withChecked(Word(found.name))
		}
		return next
	}
	if s.aborted != nil {
		shell := m.enclosing(subshellScope)
		shell.left = shell.left.or(outcome{failed: carry(s.aborted)})
	}
	return s.result.each(carry)
}
