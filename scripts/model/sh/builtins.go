package sh

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
	"mvdan.cc/sh/v3/syntax"
)

type builtin func(s *shell, args []string) int

func builtinNamed(name string) builtin {
	switch name {
	case ":", "true", "umask":
		return func(*shell, []string) int { return 0 }
	case "false":
		return func(*shell, []string) int { return 1 }
	case "[":
		return bracket
	case "test":
		return test
	case "return":
		return leave(returning)
	case "exit":
		return leave(exiting)
	case "break":
		return leave(breaking)
	case "continue":
		return leave(continuing)
	case "local":
		return declare((*shell).localize)
	case "export":
		return export
	case "unset":
		return unset
	case "set":
		return set
	case "shift":
		return shift
	case "read":
		return read
	case "echo":
		return echo
	case "printf":
		return printf
	case "cd":
		return cd
	case "pwd":
		return func(s *shell, _ []string) int { return echo(s, []string{s.get(pwdSlot).value}) }
	case "eval":
		return eval
	case "exec":
		return exec
	case "command":
		return commandBuiltin
	case "trap":
		return trap
	case "kill":
		return kill
	case "wait":
		return wait
	}
	return nil
}

func (s *shell) count(args []string, otherwise int) int {
	if len(args) == 0 {
		return otherwise
	}
	number, err := strconv.Atoi(args[0])
	if err != nil {
		s.fatal("Illegal number: %s", args[0])
		return 2
	}
	return number
}

func leave(how flow) builtin {
	return func(s *shell, args []string) int {
		if s.flow = how; how == returning || how == exiting {
			return s.count(args, s.status)
		}
		s.loops = s.count(args, 1)
		return 0
	}
}

func declare(mark func(*shell, slot)) builtin {
	return func(s *shell, args []string) int {
		for _, arg := range args {
			name, value, given := strings.Cut(arg, "=")
			n := recentSlot(name)
			if mark(s, n); given {
				s.assign(n, value)
			}
		}
		return 0
	}
}

func export(s *shell, args []string) int {
	if len(args) > 0 && args[0] != "-p" {
		return declare((*shell).export)(s, args)
	}
	for _, entry := range s.environment() {
		name, value, _ := strings.Cut(entry, "=")
		s.p.Write(1, "export "+name+"='"+strings.ReplaceAll(value, "'", `'"'"'`)+"'\n")
	}
	return 0
}

func unset(s *shell, args []string) int {
	for _, name := range args {
		if syntax.ValidName(name) {
			s.put(slotOf(name), variable{function: s.get(slotOf(name)).function})
		} else if name != "-v" {
			kernel.Refuse("the shell lacks unset %s", name)
		}
	}
	return 0
}

func set(s *shell, args []string) int {
	for i, arg := range args {
		if arg == "--" {
			s.args = slices.Clone(args[i+1:])
			break
		} else if arg == "" || arg[0] != '-' && arg[0] != '+' {
			s.args = slices.Clone(args[i:])
			break
		}
		for _, letter := range arg[1:] {
			option := map[rune]*bool{'e': &s.errexit, 'u': &s.nounset, 'f': &s.noglob}[letter]
			if option != nil {
				*option = arg[0] == '-'
			} else if arg[0] == '-' {
				kernel.Refuse("the shell lacks set %s", arg)
			}
		}
	}
	return 0
}

func shift(s *shell, args []string) int {
	count := s.count(args, 1)
	if count > len(s.args) {
		s.fatal("shift: can't shift that many")
		return 2
	}
	s.args = s.args[count:]
	return 0
}

func cd(s *shell, args []string) int {
	path := args[len(args)-1]
	dir := s.p.Stat(path)
	if dir == nil || dir.Kind != kernel.Directory {
		s.complain("cd: can't cd to %s", path)
		return 2
	}
	if s.p.Dir = dir; args[0] == "-P" || path[0] != '/' {
		path = dir.Path()
	}
	s.assign(pwdSlot, path)
	return 0
}

func eval(s *shell, args []string) int {
	compile(strings.Join(args, " "))(s)
	return s.status
}

func exec(s *shell, args []string) int {
	s.p.Env = s.environment()
	s.flow, s.onExit = exiting, ""
	return s.p.Exec(args...)
}

func commandBuiltin(s *shell, args []string) int {
	if args[0] != "-v" {
		s.dispatch(nil, builtinNamed(args[0]), args)
		return s.status
	} else if builtinNamed(args[1]) != nil || s.get(slotOf(args[1])).function != nil {
		return echo(s, args[1:2])
	} else if path, node := s.p.Which(args[1]); node != nil {
		return echo(s, []string{path})
	}
	return 127
}

// trap knows only EXIT, since no signal can be caught here.
func trap(s *shell, args []string) int {
	if slices.Contains(args[1:], "EXIT") {
		s.onExit = strings.TrimPrefix(args[0], "-")
	}
	return 0
}

// kill ends a background command, with the children that it waits for.
func kill(s *shell, args []string) int {
	signal := 15
	if args[0] == "-KILL" {
		signal, args = 9, args[1:]
	}
	if len(args) != 1 {
		kernel.Refuse("the shell lacks kill %q", args)
	}
	pid := s.count([]string{strings.TrimPrefix(args[0], "-")}, 0)
	for _, p := range s.p.Processes {
		if p.PID == pid {
			s.p.Kill(p.Task, signal)
			return 0
		}
	}
	s.complain("kill: No such process")
	return 1
}

func wait(s *shell, args []string) int {
	status := 0
	for _, task := range s.background {
		if named := slices.Contains(args, strconv.Itoa(task.Leader.PID)); named || len(args) == 0 {
			if s.p.Await(kernel.Forever, func() bool { return task.Done }); named {
				status = task.Status
			}
		}
	}
	return status
}
