package shelleval

import (
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Follow traces a command line through wrappers and through the shell scripts
// among the files. A command with no arguments is taken to be given any.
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
		if result := m.external(m.start(inherited), args); result.failed != nil {
			result.failed.causes.markFatal()
		}
	}
	return m.trace
}

// IsProgram is false for a builtin, and for a file that is opened or sourced.
func (c *Command) IsProgram() bool {
	return !slices.Contains([]Word{
		Reads, Writes, Appends, Sources, ChangesDir, "read", "select", "getopts", "mapfile", "readarray",
	}, c.Args[0])
}
