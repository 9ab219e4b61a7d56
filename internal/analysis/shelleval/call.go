package shelleval

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (m *machine) simple(st *state, call *syntax.CallExpr) outcome {
	x := m.expander(st)
	operands := x.operands(call.Args)
	before := x.state
	m.unsetVars = x.unsetVars
	for _, assignment := range call.Assigns {
		x.assign(assignment, len(operands) > 0)
	}
	switch {
	case x.state == nil:
		return outcome{}
	case len(operands) == 0:
		return x.status()
	case operands[0].value == "[" && !operands[len(operands)-1].value.Could("]"):
		return decide(x.state, No)
	case operands[0].value == "[" && len(operands) > 1:
		return m.test(x.state, operands[1:len(operands)-1])
	case operands[0].value == "test":
		return m.test(x.state, operands[1:])
	}
	args := make([]Word, len(operands))
	for i, operand := range operands {
		args[i] = operand.value
		m.spend(len(operand.value) / bytesPerStep)
	}
	var result outcome
	if f, defined := m.process.functions[string(args[0])]; defined {
		result = m.call(x.state, f, args[1:])
	} else {
		result = m.dispatch(x.state, args)
	}
	// Assignments before a command last only as long as it does.
	return result.each(func(end *state) *state {
		for _, assignment := range call.Assigns {
			slot := m.touch(assignment.Name.Value)
			end = end.with(slot, before.at(slot))
		}
		return end
	})
}

var bashBuiltins = []Word{"[[", "source", "declare", "typeset", "let", "pushd", "popd", "shopt", "mapfile", "readarray"}

// bashism notes bash's syntax that dash parses, and fails on only when it gets there.
func (m *machine) bashism(st *state, reason string) {
	if m.source.dialect == POSIX && st != nil {
		reach := m.reach(st)
		m.trace.Refusals = append(m.trace.Refusals,
			Refusal{reach, &SyntaxError{Line: reach.Line, Reason: reason, Bashism: true}})
	}
}

func (m *machine) dispatch(st *state, args []Word) outcome {
	if m.source.dialect == POSIX && slices.Contains(bashBuiltins, args[0]) {
		m.bashism(st, "it has no "+string(args[0])+" command")
		return decide(st.afterUnseenCode(), Unknown)
	}
	if result, found := m.builtin(st, string(args[0]), args[1:]); found {
		return result
	}
	return m.external(st, args)
}

func (m *machine) record(st *state, args []Word) *Command {
	command := &Command{
		Reach: m.reach(st), Args: args, Dir: m.dir(st), Input: m.input, Fed: m.fed, Detached: m.detached,
		Tested: m.tested, Quiet: m.quiet, Unset: m.unsetVars, index: len(m.trace.Commands), state: st, names: m.names,
	}
	m.trace.Commands = append(m.trace.Commands, command)
	if m.recorded++; m.recorded > maxCommands {
		m.spend(maxSteps)
	}
	return command
}

// finish gives a command's outcome, and names it as the cause of its failure.
func (m *machine) finish(st *state, command *Command, status Truth) outcome {
	command.Status = status
	result := decide(st, status)
	result.failed = result.failed.withCauses(&cause{command: command, newest: command.index})
	return result
}

func (m *machine) external(st *state, args []Word) outcome {
	m.depth++
	defer func() { m.depth-- }()
	if !m.spend(1) {
		return outcome{}
	}
	command := m.record(st, args)
	command.Path = m.locate(st, args[0])
	status, output := Unknown, Anything
	if m.Predict != nil && (!m.isBuiltin(args[0]) || args[0] == "kill") {
		status, output = m.Predict(command)
	}
	if status == Unknown {
		if result, followed := m.follow(st, command); followed {
			command.Followed = true
			if result.failed != nil {
				result.failed = result.failed.withCauses(&cause{
					command: command, inner: result.failed.causes, newest: command.index,
				})
			}
			return result
		}
		if command.Name() == "which" {
			return m.findProgram(st, args[1:])
		}
		status, output = m.utility(command, output)
	}
	if command.Status = status; m.Ran != nil {
		m.Ran(command)
	}
	return m.finish(m.print(st, output), command, status)
}

// follow goes into a command that only runs other commands.
func (m *machine) follow(st *state, command *Command) (outcome, bool) {
	if result, followed := m.shippedScript(st, command); followed {
		return result, true
	}
	if dialect := dialectOf(command.Name(), m.Dialect); dialect != Foreign {
		return m.shellCommand(st, command, dialect)
	}
	return m.unwrap(st, command)
}

// locate finds the file that a command names.
func (m *machine) locate(st *state, name Word) Word {
	if strings.Contains(string(name), "/") {
		return absolute(m.dir(st), name)
	}
	if !name.Known() || name == "" {
		return ""
	}
	search := [2]Word{m.lookup(st, "PATH").value, name}
	found, searched := m.located[search]
	if searched {
		return found
	}
	for dir := range strings.SplitSeq(string(search[0]), ":") {
		if candidate := path.Join(dir, string(name)); m.spend(1) && found == "" && m.Files.Test("-f", candidate) == Yes {
			found = Word(candidate)
		}
	}
	m.located[search] = found
	return found
}

// findProgram is "command -v", "type", "hash" and "which".
func (m *machine) findProgram(st *state, args []Word) outcome {
	names := Flags(args).Operands()
	if len(names) == 0 {
		return succeed(st)
	}
	name := names[0]
	if _, defined := m.process.functions[string(name)]; defined || m.isBuiltin(name) {
		return succeed(m.print(st, name+"\n"))
	}
	found, where := Unknown, m.locate(st, name)
	switch {
	case where != "" && where.Known():
		found = m.Test("-x", string(where))
	case where == "" && name.Known() && m.Has != nil:
		found = m.Has(string(name))
	}
	if where == "" {
		where = Something + "/" + name
	}
	result := decide(st, found)
	if result.ok != nil {
		result.ok = m.print(result.ok, where+"\n").withChecked(name)
	}
	return result
}

// replace is "exec": the shell ends as the program does.
func (m *machine) replace(st *state, args []Word) outcome {
	args = skipOptions(args, "a", nil)
	if len(args) == 0 {
		return succeed(st)
	}
	m.leave(m.enclosing(subshellScope), m.external(m.unset(st, exitTrap), args))
	return outcome{}
}
