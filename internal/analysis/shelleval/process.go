package shelleval

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// exitTrap is the slot that holds the EXIT trap. No variable can have this name.
const exitTrap = "trap EXIT"

// invocation is a shell about to run a text.
type invocation struct {
	source  *source
	options []Word
	name    Word
	args    []Word
	sure    bool
}

// child runs body as a process of its own, whose variables the parent never sees.
func (m *machine) child(s *scope, parent, st *state, body func(*state) outcome) outcome {
	result := m.within(s, func() outcome {
		result := body(m.unset(st, exitTrap))
		result, s.openCondition = result.or(s.left), Place{}
		m.runExitTrap(result.ok, nil)
		s.left = outcome{}
		m.runExitTrap(result.failed, result.ok)
		// The trap may turn a failure into success.
		return result.or(outcome{ok: s.left.ok})
	})
	return result.each(func(end *state) *state {
		next := parent.copy()
		next.status, next.output, next.causes = end.status, end.output, end.causes
		next.unlikely, next.failure = parent.unlikely || end.unlikely, end.failure
		return next
	})
}

func (m *machine) runExitTrap(st, other *state) {
	if st == nil {
		return
	}
	if action := m.lookup(st, exitTrap).value; action != "" && action.Known() {
		m.branch(st, other, m.here(), func(st *state) outcome { return m.evaluate(st, action) })
	}
}

func (m *machine) subshell(st *state, body func(*state) outcome) outcome {
	return m.child(&scope{kind: subshellScope}, st, st, body)
}

// capture runs body in a subshell and returns what it prints.
func (m *machine) capture(st *state, body func(*state) outcome) (Word, outcome) {
	silent := st.copy()
	silent.output = ""
	result := m.subshell(silent, func(st *state) outcome {
		m.captured = true
		return body(st)
	})
	output := Anything
	if end := result.any(); end != nil {
		output = end.output
	}
	return output, result.each(func(end *state) *state {
		end.output = st.output
		return end
	})
}

// program starts a new shell, which inherits only the exported variables.
func (m *machine) program(parent *state, run invocation) outcome {
	s := &scope{kind: programScope, sure: run.sure}
	if len(run.source.stmts) > 0 {
		if s.body = run.source.stmts[0]; m.recurs(s.body) {
			return decide(m.print(parent, Anything), Unknown)
		}
	}
	st := &state{args: run.args, status: "0", output: parent.output, checked: parent.checked}
	if run.sure {
		st.checked = nil
	}
	for slot, v := range parent.vars.all() {
		if name := m.names.list[slot]; v.exported || name == "PWD" {
			st.vars = st.vars.with(m.touch(name), v)
			m.spend(1 + slot/bytesPerStep)
		}
	}
	st, _ = setOptions(m.assign(st, "IFS", " \t\n"), run.options)
	if run.source.dialect == Bash {
		for _, name := range bashVariables {
			st = m.assign(st, name, Something)
		}
	}
	return m.child(s, parent, st, func(st *state) outcome {
		m.process = &process{name: run.name, begins: run.source.begins, functions: map[string]function{}}
		m.tested, m.unlikely = false, (m.unlikely || parent.unlikely) && !run.sure
		return m.runSource(st, run.source)
	})
}

// runSource runs a text in the current shell, as far as it parses.
func (m *machine) runSource(st *state, text *source) outcome {
	outer, statement := m.source, m.statement
	m.source, m.statement = text, nil
	result := m.list(st, text.stmts)
	m.source, m.statement = outer, statement

	// Many a script hands over to another interpreter before the text that is not shell.
	var refused *SyntaxError
	if end := result.any(); end != nil && errors.As(text.err, &refused) && !strings.Contains(text.text, gapInSource) {
		m.trace.Unparsed = true
		if statement != nil {
			refusal := Refusal{m.reach(end), refused}
			refusal.Place = Place{text.begins.File, text.begins.Line + refused.Line - 1}
			m.trace.Refusals = append(m.trace.Refusals, refusal)
		}
	}
	return result
}

// gapInSource stands for a gap while a text built at run time is parsed.
const gapInSource = "\uf8ff"

func (m *machine) loadWord(begins Place, text Word, dialect Dialect) *source {
	return m.load(begins, text.fill(func(Word) string { return gapInSource }), dialect)
}

func (m *machine) evaluate(st *state, text Word) outcome {
	if !text.Known() {
		st = st.afterUnseenCode()
	}
	return m.runSource(st, m.loadWord(m.here(), text, m.source.dialect))
}

// include is the "." builtin.
func (m *machine) include(st *state, args []Word) outcome {
	if len(args) == 0 {
		return decide(st, No)
	}
	name := absolute(m.dir(st), args[0])
	command := m.record(st, []Word{Sources, name})
	command.Path = name
	begins, text, found := m.script(st, name)
	if m.Predict != nil && strings.Contains(string(args[0]), "/") {
		if status, _ := m.Predict(command); status == No {
			return m.refuseSpecial(m.finish(st, command, No))
		}
	}
	if !found {
		return m.finish(m.settings(st, name), command, Likely)
	}
	command.Followed = true
	frame := &scope{kind: functionScope}
	return m.within(frame, func() outcome {
		return m.runSource(st, m.loadWord(begins, text, m.source.dialect))
	}).or(frame.left)
}

// settings accounts for sourcing a file whose text is not at hand.
func (m *machine) settings(st *state, file Word) *state {
	var settings map[string]Word
	if m.Settings != nil {
		settings = m.Settings(string(file))
	}
	if settings == nil {
		return st.afterUnseenCode()
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		st = m.assign(st, name, settings[name])
	}
	return st
}

// recurs reports whether a function or script has already called itself, so
// that following it further would show nothing new.
func (m *machine) recurs(body *syntax.Stmt) bool {
	active := 0
	for _, s := range m.scopes {
		if s.body == body {
			active++
		}
	}
	return active > 1
}

// enter runs a function's body in a frame.
func (m *machine) enter(st *state, f function, args []Word, frame *scope) outcome {
	if m.recurs(f.body) {
		return decide(m.print(st, Anything), Unknown)
	}
	inner := st.copy()
	inner.args = args
	frame.kind, frame.body = functionScope, f.body
	result := m.within(frame, func() outcome {
		m.source = f.source
		return m.stmt(inner, f.body)
	})
	return result.or(frame.left).each(func(end *state) *state {
		end = end.copy()
		end.args = st.args
		for _, slot := range frame.locals {
			end = end.with(slot, st.at(slot))
		}
		return end
	})
}

// shellCommand follows "sh -c TEXT", "sh FILE" and a shell that reads a here-document.
func (m *machine) shellCommand(st *state, command *Command, dialect Dialect) (outcome, bool) {
	_, operands := setOptions(st, command.Args[1:])
	run := invocation{options: command.Args[1 : len(command.Args)-len(operands)], name: command.Args[0]}
	switch flags := Flags(run.options); {
	case flags.Has('n'):
		return outcome{}, false
	case flags.Has('c') && len(operands) > 0:
		run.source = m.loadWord(m.quotedAt(), operands[0], dialect)
		if len(operands) > 1 {
			run.name, run.args = operands[1], operands[2:]
		}
	case len(operands) == 0 || flags.Has('s') || operands[0] == "/dev/stdin":
		if m.input.Prefix() == "" {
			return outcome{}, false
		}
		if len(operands) > 0 && operands[0] == "/dev/stdin" {
			operands = operands[1:]
		}
		run.source, run.args = m.loadWord(m.inputAt, m.input, dialect), operands
	default:
		begins, text, found := m.script(st, command.Abs(operands[0]))
		if !found {
			return outcome{}, false
		}
		run.source, run.name, run.args = m.loadWord(begins, text, dialect), operands[0], operands[1:]
		if _, written := m.writtenAt[writtenPrefix+string(command.Abs(run.name))]; written && m.Runs != nil {
			runs := m.Runs(command)
			if run.sure = runs == Yes; runs == No {
				return succeed(st), true
			}
		}
	}
	result := m.program(st, run)
	if failure := sureFailure(result); run.sure && failure != nil {
		m.failedHook, m.trace.Failure = command, failure
	}
	return result, true
}

// quotedAt guesses where the text of "sh -c" begins: at the first word that spans lines.
func (m *machine) quotedAt() Place {
	if m.statement != nil {
		if call, simple := m.statement.Cmd.(*syntax.CallExpr); simple {
			for _, word := range call.Args {
				if word.End().Line() > word.Pos().Line() {
					return m.placeOf(word)
				}
			}
		}
	}
	return m.here()
}

// shippedScript follows a program that is a shell script.
func (m *machine) shippedScript(st *state, command *Command) (outcome, bool) {
	begins, text, found := m.script(st, command.Path)
	if !found {
		return outcome{}, false
	}
	interpreter := Shebang([]byte(text))
	if len(interpreter) == 0 {
		interpreter = []string{"sh"}
	}
	dialect := dialectOf(interpreter[0], m.Dialect)
	if dialect == Foreign {
		return outcome{}, false
	}
	return m.program(st, invocation{
		source:  m.loadWord(begins, text, dialect),
		options: Words(interpreter[1:]), name: command.Path, args: command.Args[1:],
	}), true
}
