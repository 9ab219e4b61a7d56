package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// launchFault finds why a program cannot even be started.
func (c *clean) launchFault(command *shelleval.Command) Fault {
	word, name := command.Args[0], command.Name()
	if word == shelleval.Sources {
		return c.missing(NoScript, command.Path)
	}
	if !command.IsProgram() || !word.Known() || word == "kill" || word == "" || isLibraryFunction(command) {
		return Fault{}
	}
	notFound := Fault{NoProgram, name, name + " is not installed"}
	if !strings.Contains(string(word), "/") {
		// What unseen code defines is a function, unless it is known as a program.
		mayBeFunction := command.AfterUnseenCode() && c.machine.Program(name, system.NoDependencies) == shelleval.Unknown
		if mayBeFunction || c.onPath(name, strings.Split(string(command.Env()["PATH"]), ":")) != shelleval.No {
			return c.missing(NoScript, command.Abs(ScriptOperand(name, command.Args[1:])))
		}
		for _, dir := range programDirs {
			if file := path.Join(dir, name); c.payload(file) != nil && c.test("-e", file) == shelleval.No {
				return c.missing(NoScript, shelleval.Word(file))
			}
		}
		return notFound
	}
	file := string(command.Path)
	switch {
	case !command.Path.Known() || artifact.Within(ScriptsDir, file):
	case c.cannotRun(file), c.test("-e", file) == shelleval.No:
		if slices.Contains(programDirs[2:], path.Dir(file)) && c.files.Entry(file) == nil {
			return notFound
		}
		return c.missing(NoScript, command.Path)
	case c.test("-x", file) == shelleval.No:
		return Fault{NotExecutable, file, file + " has no execute bit"}
	}
	return c.missing(NoScript, command.Abs(ScriptOperand(name, command.Args[1:])))
}

// cannotRun reports whether a file is one that no unseen code is taken to provide: a
// part of a bundle that is not shipped, or a part of the payload before a first unpacking.
func (c *clean) cannotRun(name string) bool {
	if name == "" || c.disk.lookup(shelleval.Word(name), true).Exists == shelleval.Yes {
		return false
	}
	actual := c.files.Resolve(name).Path
	early := c.payload(actual) != nil && c.machine.File(actual).Exists == shelleval.No &&
		!slices.ContainsFunc(c.disk.log, func(e effect) bool { return e.kind == unpacks || string(e.path) == name })
	return early || c.machine.Never(name)
}

// missing is a fault if a path leads to nothing.
func (c *clean) missing(kind FaultKind, name shelleval.Word) Fault {
	gone := c.disk.lookup(name, true).Exists == shelleval.No ||
		kind == NoScript && name.Known() && c.cannotRun(string(name))
	if name == "" || artifact.Within(ScriptsDir, name.Prefix()) || !gone {
		return Fault{}
	}
	actual, _ := c.disk.find(name.Prefix(), true)
	why := "no package ships it and no script has made it"
	switch shipped := c.payload(actual) != nil; {
	case shipped && c.step.Phase == system.BeforeUnpack && c.Event != system.Upgrade:
		why = "the package is not unpacked yet"
	case shipped && c.step.Phase == system.Removed:
		why = "the package's files have been removed"
	case c.disk.changed(actual, removes):
		why = "a script has removed it"
	}
	return Fault{kind, name.String(), name.String() + " is not there: " + why}
}
