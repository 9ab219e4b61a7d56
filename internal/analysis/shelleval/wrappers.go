package shelleval

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// wrapper describes a program whose last arguments are a command to run.
type wrapper struct {
	// letters and long are its options that take an argument.
	letters string
	long    []string
	// operands come between the options and the command.
	operands int
}

var wrappers = map[string]wrapper{
	"arch":       {letters: "ed"},
	"busybox":    {},
	"caffeinate": {letters: "tw"},
	"chrt":       {operands: 1},
	"doas":       {letters: "uC"},
	"env":        {letters: "uC", long: []string{"unset", "chdir"}},
	"flock":      {letters: "wE", long: []string{"timeout", "wait", "conflict-exit-code"}, operands: 1},
	"ionice":     {letters: "cn", long: []string{"class", "classdata"}},
	"lockf":      {letters: "t", operands: 1},
	"nice":       {letters: "n", long: []string{"adjustment"}},
	"nohup":      {},
	"runuser":    {letters: "ugG", long: []string{"user", "group"}},
	"setpriv":    {long: []string{"reuid", "regid", "groups", "inh-caps", "bounding-set"}},
	"setsid":     {},
	"stdbuf":     {letters: "ioe"},
	"sudo":       {letters: "ugpCDT", long: []string{"user", "group"}},
	"systemd-run": {letters: "upEHM", long: []string{
		"unit", "property", "description", "slice", "setenv", "uid", "gid", "nice", "service-type",
		"working-directory", "on-active", "on-boot", "on-calendar", "timer-property",
	}},
	"taskset": {operands: 1},
	"time":    {letters: "fo"},
	"timeout": {letters: "sk", long: []string{"signal", "kill-after"}, operands: 1},
	"xargs":   {letters: "adEILnPs"},
}

// wrapped finds the command that a wrapper runs.
func wrapped(command *Command) []Word {
	name, args := command.Name(), command.Args[1:]
	text, hasText := Flags(args).Value("-c", "--command", "-lc")
	switch {
	case name == "su" || name == "runuser" && !Flags(args).Has('u', "user"):
		if hasText {
			return []Word{"sh", "-c", text}
		}
		return nil
	case name == "at" || name == "batch":
		return []Word{"sh"}
	case name == "launchctl" && len(args) > 2 && args[0] == "asuser":
		return args[2:]
	case name == "launchctl" && len(args) > 0 && args[0] == "submit":
		return skipOptions(args[1:], "lpoe", nil)
	case name == "chroot" && len(args) > 1 && args[0] == "/":
		return args[1:]
	}
	w, isWrapper := wrappers[name]
	if args = skipOptions(args, w.letters, w.long); !isWrapper || len(args) <= w.operands {
		return nil
	}
	switch args = args[w.operands:]; {
	case name == "flock" && args[0] == "-c":
		return []Word{"sh", "-c", text}
	case name == "xargs":
		if marker, replaces := Flags(command.Args).Value("-I"); replaces && marker != "" {
			args = slices.Clone(args)
			for i, arg := range args {
				args[i] = Word(strings.ReplaceAll(string(arg), string(marker), string(Something)))
			}
			return args
		}
		return append(slices.Clone(args), AnyWords)
	}
	return args
}

// detaches reports whether a wrapper returns without waiting for its command.
func detaches(command *Command, options Flags) bool {
	switch command.Name() {
	case "at", "batch":
		return true
	case "launchctl":
		return command.Args[1] == "submit"
	case "setsid":
		return options.Has('f', "fork")
	case "systemd-run":
		return !options.Long("scope", "wait") && !options.Has('P', "pipe") && !options.Has('t', "pty")
	}
	return false
}

// mayRunNothing reports whether xargs skips its command on empty input, and may be given that.
func mayRunNothing(command *Command) bool {
	args := command.Args[1:]
	options := Flags(args[:len(args)-len(skipOptions(args, wrappers["xargs"].letters, nil))])
	return command.Name() == "xargs" && (options.Has('r', "no-run-if-empty") || options.Has('I')) &&
		strings.TrimSpace(command.Input.Prefix()) == ""
}

func (m *machine) unwrap(st *state, command *Command) (outcome, bool) {
	args := wrapped(command)
	options := Flags(command.Args[1:max(len(command.Args)-len(args), 1)])
	inner := st
	if command.Name() == "env" && options.Has('i', "ignore-environment") {
		inner = m.start(nil).copy()
		inner.output, inner.checked, inner.unlikely = st.output, st.checked, st.unlikely
	}
	for ; len(args) > 0; args = args[1:] {
		name, value, assigns := strings.Cut(string(args[0]), "=")
		if !assigns || !syntax.ValidName(name) {
			break
		}
		inner = m.export(inner, name, Word(value))
	}
	if len(args) == 0 {
		return outcome{}, false
	}
	detached := detaches(command, options)
	run := &scope{kind: subshellScope}
	optional := mayRunNothing(command)
	if optional {
		run.openCondition = m.here()
	}
	result := m.child(run, st, inner, func(st *state) outcome {
		m.detached, m.fed = m.detached || detached, m.fed || detached
		if args[0] == "test" || args[0] == "[" {
			return decide(st, Unknown)
		}
		return m.external(st, args)
	})
	if detached {
		return decide(st, Likely), true
	}
	if optional {
		result = result.or(succeed(st))
	}
	return result, true
}
