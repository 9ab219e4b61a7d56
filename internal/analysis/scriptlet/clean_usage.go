package scriptlet

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// ChangesPackages reports whether a command has a package manager install or remove something.
func ChangesPackages(command *shelleval.Command) bool {
	name, args := command.Name(), shelleval.Flags(command.Args[1:])
	trial := args.Long("root", "admindir", "dbpath", "installroot", "test", "dry-run", "simulate", "print-uris") ||
		slices.Contains(args, "-s") || name == "rpm" && args.Has('q', "query")
	return !trial && slices.ContainsFunc(system.All, func(s *system.PackageSystem) bool {
		return slices.ContainsFunc(strings.Fields(s.Scripts.Changers[name]), func(request string) bool {
			return slices.Contains(args, shelleval.Word(request))
		})
	})
}

// usageFault finds what a program refuses whatever the state of the files.
func (c *clean) usageFault(command *shelleval.Command) Fault {
	name, args := command.Name(), shelleval.Flags(command.Args[1:])
	refused := func(reason string) Fault { return Fault{Refused, name, reason} }
	isBSD := c.system.OS.Name == artifact.Darwin
	switch operands := args.Operands(); {
	case ChangesPackages(command) && !command.Detached && !isBSD:
		return refused(c.system.Manager + " holds its database's lock while the script runs")
	case slices.Contains(args, shelleval.AnyWords):
	case name == "dpkg-maintscript-helper" && len(args) > 0 && args[0] != "supports" && !slices.Contains(args, "--"):
		return refused("dpkg-maintscript-helper is not given the script's own arguments, as `-- \"$@\"`")
	case name == "dpkg-statoverride" && args.Long("add") && !args.Long("force", "force-all", "force-statoverride-add") &&
		c.disk.lookup(overrideOf(args), false).Exists == shelleval.Yes:
		return Fault{Exists, args[len(args)-1].String(), "dpkg has an override for that path already"}
	case c.machine.Release.GuardsPython() && usesSystemPip(command):
		return refused("pip refuses to install among the system's own modules")
	case slices.Contains([]string{"chown", "chgrp", "chmod", "cp", "mv"}, name) &&
		len(args) == len(operands) && len(args) < 2,
		slices.Contains([]string{"mkdir", "touch", "rmdir", "kill"}, name) && len(operands) == 0 && !args.Has('l'):
		return refused("an operand is missing")
	case isBSD && name == "sed" && len(args) == 3 && args[0] == "-i" && !isOption(args[1]):
		return refused("macOS's sed takes the word after -i for a suffix")
	case isBSD && slices.Contains([]string{"chown", "chmod", "cp", "ln", "mkdir", "mv", "rm", "sed"}, name) &&
		len(args) > 0 && (len(args[0]) > 2 && args[0][:2] == "--" || isOption(args[0]) && args[:1].Has('T')):
		return refused("macOS's " + name + " has no " + args[0].String() + " option")
	}
	return Fault{}
}

func isOption(arg shelleval.Word) bool { return strings.HasPrefix(string(arg), "-") }

// overrides stands for dpkg's list of owners and modes, as a directory with a file for each entry.
const overrides = "/var/lib/dpkg/statoverride"

func overrideOf(args shelleval.Flags) shelleval.Word {
	return overrides + "/" + shelleval.Word(strings.ReplaceAll(string(args[len(args)-1]), "/", ":"))
}

// usesSystemPip reports whether a command installs among the modules of the system's own Python.
func usesSystemPip(command *shelleval.Command) bool {
	name, args := command.Name(), shelleval.Flags(command.Args[1:])
	if module, _ := args.Value("-m"); name == "python3" {
		name = string(module)
	}
	told := command.AfterUnseenCode() || args.Has('t', "target", "prefix", "root", "break-system-packages", "python")
	for variable := range command.Env() {
		told = told || strings.HasPrefix(variable, "PIP_") || variable == "VIRTUAL_ENV"
	}
	return (name == "pip" || name == "pip3") && slices.Contains(args, "install") && !told &&
		(command.Path == "" && string(command.Env()["PATH"]) == strings.Join(programDirs, ":") ||
			strings.HasPrefix(string(command.Path), "/usr/bin/"))
}
