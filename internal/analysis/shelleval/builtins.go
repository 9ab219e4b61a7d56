package shelleval

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (m *machine) builtin(st *state, name string, args []Word) (result outcome, found bool) {
	if reason := refusedByDash(st, name, args); reason != "" && !m.tested {
		m.bashism(st, reason)
	}
	switch name {
	case ":", "true", "umask", "ulimit", "alias", "unalias", "shopt", "disown":
		result = succeed(st)
	case "false":
		result.failed = st.withStatus("1")
	case "wait", "jobs", "times":
		result = decide(st, Unknown)
	case "echo":
		result = succeed(m.print(st, echo(args)))
	case "printf":
		result = succeed(m.printf(st, args))
	case "pwd":
		result = succeed(m.print(st, m.physical(m.dir(st), Flags(args).Has('P'))+"\n"))
	case "cd", "pushd", "popd":
		result = m.changeDir(st, args)
	case "exit", "return":
		m.exit(st, name, args)
	case "break", "continue":
		m.endTurn(st, name, args)
	case "set":
		result = succeed(set(st, args))
	case "shift":
		result = m.refuseSpecial(shift(st, args))
	case "export", "local", "readonly":
		result = succeed(m.declare(st, name, args))
	case "unset":
		result = succeed(m.forget(st, args))
	case "read", "getopts", "mapfile", "readarray":
		result = m.read(st, name, args)
	case "trap":
		result = succeed(m.trap(st, args))
	case "eval":
		result = m.evaluate(st, joinWords(args, " "))
	case ".", "source":
		result = m.include(st, args)
	case "exec":
		result = m.replace(st, args)
	case "type", "hash":
		result = m.findProgram(st, args)
	case "command", "builtin":
		result = m.commandBuiltin(st, args)
	default:
		return outcome{}, false
	}
	return result, true
}

func (m *machine) commandBuiltin(st *state, args []Word) outcome {
	command := skipOptions(args, "", nil)
	switch flags := Flags(args[:len(args)-len(command)]); {
	case flags.Has('v') || flags.Has('V'):
		return m.findProgram(st, command)
	case len(command) == 0:
		return succeed(st)
	}
	return m.dispatch(st, command)
}

func (m *machine) exit(st *state, builtin string, args []Word) {
	status := st.status
	if len(args) > 0 {
		status = args[0]
	}
	result := decide(st, exitTruth(status))
	if status.Known() {
		result.failed = result.failed.withStatus(status)
	}
	kind := subshellScope
	if builtin == "return" {
		kind = functionScope
	}
	if len(args) > 0 {
		result = m.blame(st, result)
	}
	if result.failed == nil {
		st.causes.markHandled(0)
	}
	m.leave(m.enclosing(kind), result)
}

func (m *machine) endTurn(st *state, builtin string, args []Word) {
	levels := int64(1)
	if len(args) > 0 {
		levels = max(integer(args[0]).value, 1)
	}
	loop := &scope{}
	for _, s := range slices.Backward(m.scopes) {
		if s.kind > loopScope || levels == 0 {
			break
		}
		if s.kind == loopScope {
			loop, levels = s, levels-1
		}
	}
	if builtin == "break" {
		m.leave(loop, succeed(st))
		return
	}
	if st.likely() {
		m.markConditional(loop)
	}
	loop.resumed = join(loop.resumed, st.withStatus("0"))
}

func set(st *state, args []Word) *state {
	next, operands := setOptions(st, args)
	if len(operands) > 0 || slices.Contains(args, "--") {
		next.args = operands
	}
	return next
}

func shift(st *state, args []Word) outcome {
	by := number{1, true}
	if len(args) > 0 {
		by = integer(args[0])
	}
	next := st.copy()
	open := slices.Index(st.args, AnyWords)
	switch {
	case !by.known, open >= 0 && int64(open) < by.value:
		next.args = []Word{AnyWords}
	case by.value < 0 || by.value > int64(len(st.args)):
		return decide(st, No)
	default:
		next.args = st.args[by.value:]
	}
	return succeed(next)
}

func (m *machine) forget(st *state, args []Word) *state {
	for _, name := range Flags(args).Operands() {
		if Flags(args).Has('f') {
			delete(m.process.functions, string(name))
		} else {
			st = m.unset(st, string(name))
		}
	}
	return st
}

func (m *machine) read(st *state, builtin string, args []Word) outcome {
	command := m.record(st, append([]Word{Word(builtin)}, args...))
	for _, name := range append(skipOptions(args, "dinNptu", nil), "REPLY", "OPTARG") {
		if syntax.ValidName(string(name)) {
			st = m.assign(st, string(name), Anything)
		}
	}
	return m.finish(st, command, Unknown)
}

func (m *machine) trap(st *state, args []Word) *state {
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	switch {
	case slices.Contains(args, "ERR") && strings.Contains(string(args[0]), "exit 0"):
		// No failure that would end the script is then an error.
		next, _ := setOptions(st, []Word{"+e"})
		return next
	case !slices.Contains(args, "EXIT") && !slices.Contains(args, "0"):
		return st
	case len(args) == 1 || args[0] == "-":
		return m.unset(st, exitTrap)
	}
	return st.with(m.touch(exitTrap), variable{value: args[0], set: true})
}

func (m *machine) changeDir(st *state, args []Word) outcome {
	dir := Something
	if operands := Flags(args).Operands(); len(operands) > 0 && operands[0] != "-" && operands[0] != "" {
		dir = m.physical(absolute(m.dir(st), operands[0]), Flags(args).Has('P'))
	}
	if dir.empty() != No {
		dir = Something
	}
	if dir.Known() && m.Predict != nil && m.Test("-d", string(dir)) == No {
		command := m.record(st, []Word{ChangesDir, dir})
		m.Predict(command)
		return m.finish(st, command, No)
	}
	result := decide(st, Likely)
	result.ok = m.assign(m.assign(result.ok, "OLDPWD", m.dir(st)), "PWD", dir)
	return result
}

func (m *machine) physical(name Word, resolve bool) Word {
	if !resolve {
		return name
	}
	return m.Files.real(name)
}

func echo(args []Word) Word {
	end := Word("\n")
	for len(args) > 0 && (args[0] == "-n" || args[0] == "-e") {
		if args[0] == "-n" {
			end = ""
		}
		args = args[1:]
	}
	return joinWords(args, " ") + end
}

var printfEscapes = strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\\`, `\`)

func (m *machine) printf(st *state, args []Word) *state {
	switch {
	case len(args) > 1 && args[0] == "-v":
		return m.assign(st, string(args[1]), Anything)
	case len(args) == 0 || !m.captured:
		return st
	}
	texts := strings.Split(printfEscapes.Replace(string(args[0])), "%s")
	if strings.ContainsAny(strings.Join(texts, ""), `%\`) || !m.spend(len(texts)+len(args)) {
		return m.print(st, Anything)
	}
	var output []Word
	for args = args[1:]; output == nil || len(args) > 0 && len(texts) > 1; {
		output = append(output, Word(texts[0]))
		for _, text := range texts[1:] {
			if len(args) > 0 {
				output, args = append(output, args[0]), args[1:]
			}
			output = append(output, Word(text))
		}
	}
	return m.print(st, joinWords(output, ""))
}
