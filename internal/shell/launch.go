package shell

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Launch is a program, other than a shell or a wrapper, that a command line ends up running.
type Launch struct {
	// Program is an absolute path with no link followed, or a bare name that the files lack.
	Program string
	// Args follow the program. An unknown part is shown as "*".
	Args []string
	// Env holds the exported variables. Of a list such as LD_LIBRARY_PATH only the known entries remain.
	Env map[string]string
	// Script and Line say where it is run. Script is empty for the command line itself.
	Script string
	Line   int
	// Certain is false behind a condition that cannot be decided.
	Certain bool
	// Exec means that the program replaces the script.
	Exec bool
	// Optional means that the script checks for the program, or copes with its failure.
	Optional bool
}

// Launches follows a command line through wrappers and through the shell scripts
// among the files. A command with no arguments is taken to be given any.
func Launches(format artifact.Format, files Files, argv []string, env map[string]string) []Launch {
	var launches []Launch
	for _, command := range Follow(format, files, argv, env).Commands {
		program := command.Path
		if program == "" {
			program = command.Args[0]
		}
		if command.Followed || !command.IsProgram() || !program.Known() {
			continue
		}
		launch := Launch{
			Program: string(program), Env: map[string]string{}, Script: command.File, Line: command.Line,
			Certain: command.Certain, Exec: command.Exec, Optional: command.Handled || command.Checked(string(program)),
		}
		for _, arg := range command.Args[1:] {
			if arg != AnyWords {
				launch.Args = append(launch.Args, arg.String())
			}
		}
		for name, value := range command.Env() {
			entries := slices.DeleteFunc(strings.Split(string(value), ":"), func(entry string) bool { return !Word(entry).Known() })
			if len(entries) > 0 {
				launch.Env[name] = strings.Join(entries, ":")
			}
		}
		launches = append(launches, launch)
	}
	return launches
}

// Follow is Launches, but gives the whole trace.
func Follow(format artifact.Format, files Files, argv []string, env map[string]string) *Trace {
	m := newMachine(System{Dialect: SystemDialect(format), Files: files})
	inherited := map[string]Word{}
	for name, value := range env {
		inherited[name] = Word(clean(value))
	}
	args := Words(argv)
	if len(args) == 1 {
		args = append(args, AnyWords)
	}
	if len(args) > 0 {
		m.external(m.start(inherited), args)
	}
	return m.trace
}

// IsProgram is false for a builtin, and for a file that is opened or sourced.
func (c *Command) IsProgram() bool {
	return !slices.Contains([]Word{Reads, Writes, Appends, Sources, "read", "select", "getopts", "mapfile", "readarray"}, c.Args[0])
}
