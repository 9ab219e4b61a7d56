package shelleval

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (m *machine) lookup(st *state, name string) variable {
	known := func(value Word) variable { return variable{value: value, set: true} }
	switch name {
	case "0", "BASH_SOURCE":
		if file := m.source.begins.File; name != "0" && strings.HasPrefix(file, "/") {
			return known(Word(file))
		}
		return known(m.process.name)
	case "#":
		return known(count(st.args))
	case "?":
		if last := len(m.trace.Commands) - 1; last >= 0 && m.trace.Commands[last].Status == No && st.status != "0" {
			m.trace.Commands[last].Tested = true
		}
		return known(st.status)
	case "$", "RANDOM":
		return known(guessable)
	}
	if position := positionOf(name); position > 0 {
		switch {
		case slices.Contains(st.args[:min(position, len(st.args))], AnyWords):
			return variable{value: Anything, set: true, doubtful: true}
		case position > len(st.args):
			return variable{}
		}
		return known(st.args[position-1])
	}
	v := st.at(m.touch(name))
	switch {
	case v.set:
		return v
	case slices.Contains(inheritedVariables, name):
		return known(Something)
	case st.opaque && name != exitTrap:
		return variable{value: Anything, set: true, doubtful: true}
	}
	return v
}

// positionOf is the number in $1, and zero for any other name.
func positionOf(name string) int {
	if name == "" || name[0] > '9' {
		return 0
	}
	position, _ := strconv.Atoi(name)
	return position
}

// inheritedVariables lists the variables that a shell or a login supplies.
var inheritedVariables = []string{
	"!", "-", "_", "PPID", "UID", "EUID", "USER", "LOGNAME", "HOME", "SHELL", "HOSTNAME", "OLDPWD",
	"OSTYPE", "MACHTYPE", "HOSTTYPE", "LINENO", "SECONDS", "OPTIND", "PIPESTATUS", "BASH_REMATCH", "FUNCNAME",
}

// bashVariables are those that bash sets beyond them.
var bashVariables = []string{
	"BASH", "BASH_VERSION", "BASH_VERSINFO", "BASHPID", "BASH_COMMAND", "BASH_LINENO", "BASH_SUBSHELL", "SHELLOPTS",
	"SHLVL", "GROUPS", "TERM", "EPOCHSECONDS", "EPOCHREALTIME",
}

func (m *machine) dir(st *state) Word { return m.lookup(st, "PWD").value }

func (m *machine) assign(st *state, name string, value Word) *state {
	slot := m.touch(name)
	m.spend(slot / bytesPerStep)
	return st.with(slot, variable{value: value, set: true, exported: st.at(slot).exported || st.allexport})
}

func (m *machine) export(st *state, name string, value Word) *state {
	slot := m.touch(name)
	m.spend(slot / bytesPerStep)
	return st.with(slot, variable{value: value, set: true, exported: true})
}

func (m *machine) unset(st *state, name string) *state {
	return st.with(m.touch(name), variable{})
}

// update records what a test has shown about a variable or an argument.
func (m *machine) update(st *state, name string, value Word) *state {
	if st == nil {
		return nil
	}
	if syntax.ValidName(name) {
		slot := m.touch(name)
		v := m.lookup(st, name)
		v.value, v.set, v.doubtful = value, true, value == "" && (v.doubtful || !v.set)
		return st.with(slot, v)
	}
	position := positionOf(name)
	if position < 1 || position > len(st.args) || slices.Contains(st.args[:position], AnyWords) {
		return st
	}
	next := st.copy()
	next.args = slices.Clone(st.args)
	next.args[position-1] = value
	return next
}

func (x *expander) assign(assignment *syntax.Assign, exported bool) {
	if x.state == nil {
		return
	}
	name := assignment.Name.Value
	old, between := x.lookup(x.state, name).value, ""
	value := x.text(assignment.Value)
	if assignment.Array != nil {
		var elements []Word
		for _, element := range assignment.Array.Elems {
			if element.Value != nil {
				elements = append(elements, x.fields([]*syntax.Word{element.Value})...)
			}
		}
		value, between = joinWords(elements, separator), separator
		if slices.ContainsFunc(assignment.Array.Elems, func(e *syntax.ArrayElem) bool { return e.Index != nil }) {
			value = Anything
		}
	}
	switch {
	case x.state == nil:
		return
	case assignment.Index != nil:
		value = Anything
	case assignment.Append && old != "":
		value = joinWords([]Word{old, value}, between)
	}
	if exported {
		x.state = x.export(x.state, name, value)
	} else {
		x.state = x.machine.assign(x.state, name, value)
	}
}

// declClause is bash's reading of export, local and the like.
func (m *machine) declClause(st *state, clause *syntax.DeclClause) outcome {
	x := m.expander(st)
	var args []Word
	for _, arg := range clause.Args {
		if arg.Name == nil {
			args = append(args, x.fields([]*syntax.Word{arg.Value})...)
			continue
		}
		if args = append(args, Word(arg.Name.Value)); !arg.Naked {
			x.assign(arg, false)
		} else if x.state != nil && clause.Variant.Value == "local" {
			x.state = m.unset(x.state, arg.Name.Value)
		}
	}
	if x.state == nil {
		return outcome{}
	}
	return succeed(m.declare(x.state, clause.Variant.Value, args))
}

func (m *machine) declare(st *state, builtin string, args []Word) *state {
	flags := Flags(args)
	for _, arg := range flags.Operands() {
		name, value, assigns := strings.Cut(string(arg), "=")
		if !syntax.ValidName(name) {
			st = st.afterUnseenCode()
			continue
		}
		if assigns {
			st = m.assign(st, name, Word(value))
		}
		slot := m.touch(name)
		if builtin == "export" || flags.Has('x') {
			v := st.at(slot)
			v.exported = !flags.Has('n')
			st = st.with(slot, v)
		}
		if builtin != "export" && builtin != "readonly" && !flags.Has('g') {
			frame := m.enclosing(functionScope)
			frame.locals = append(frame.locals, slot)
		}
	}
	return st
}

// setOptions applies the options that "set" and the shell's own command line share.
func setOptions(st *state, args []Word) (next *state, operands []Word) {
	next = st.copy()
	switches := map[string]*bool{
		"e": &next.errexit, "errexit": &next.errexit, "u": &next.nounset, "nounset": &next.nounset,
		"f": &next.noglob, "noglob": &next.noglob, "a": &next.allexport, "allexport": &next.allexport,
		"pipefail": &next.pipefail,
	}
	for len(args) > 0 && args[0] != "" && (args[0][0] == '-' || args[0][0] == '+') {
		option := string(args[0])
		if args = args[1:]; option == "--" || option == "-" {
			break
		}
		if strings.HasPrefix(option, "--") {
			continue
		}
		for name := range strings.SplitSeq(option[1:], "") {
			if name == "o" && len(args) > 0 {
				name, args = string(args[0]), args[1:]
			}
			if target, found := switches[name]; found {
				*target = option[0] == '-'
			}
		}
	}
	return next, args
}
