package scriptlet

import (
	"path"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// processFault finds a search for the package's own processes while none runs.
func (c *clean) processFault(tool string, args shelleval.Flags) Fault {
	if c.running != shelleval.No || slices.Contains(args, shelleval.AnyWords) || args.Has('v', "inverse") {
		return Fault{}
	}
	user, _ := args.Value("-u", "-U", "--user", "--uid", "--euid")
	var program shelleval.Word
	switch operands := args.Operands("-u", "-U", "--user", "--uid", "--euid"); {
	case tool == "start-stop-daemon":
		if !args.Has('K', "stop") || args.Has('o', "oknodo") {
			return Fault{}
		}
		program, _ = args.Value("-x", "--exec", "-n", "--name")
	case len(operands) == 0:
	case !args.Has('f', "full"), path.IsAbs(string(operands[len(operands)-1])):
		// A bare name in a whole command line may match the package manager, or the script itself.
		program = operands[len(operands)-1]
	}
	switch {
	case user.Known() && c.Made().Names(string(user)) && c.machine.Account(string(user)) == shelleval.No:
		return Fault{Gone, string(user), "no process of the user " + string(user) + " is running"}
	case program != "" && c.shipsProgram(path.Base(string(program))):
		return Fault{Gone, string(program), "no " + string(program) + " process is running"}
	}
	return Fault{}
}

func (c *clean) shipsProgram(name string) bool {
	for file := range c.pkg.Files.All() {
		if path.Base(file.Path) == name && file.Kind == artifact.Regular {
			return file.Mode.Executable() && !IsInterpreter(name)
		}
	}
	return false
}
