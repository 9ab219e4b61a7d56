package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// fileFault finds the path that a command needs and lacks, or that is in its way.
func (c *clean) fileFault(command *shelleval.Command) Fault {
	name, args := command.Name(), shelleval.Flags(command.Args[1:])
	for _, operand := range readBy(command) {
		if fault := c.missing(NoOperand, command.Abs(operand)); fault.Kind != 0 {
			return fault
		}
	}
	if name == "rmdir" {
		return c.rmdirFault(command)
	}
	if !slices.Contains(inert, name) && !strings.HasSuffix(name, "alternatives") || name == "systemctl" {
		return Fault{}
	}
	for _, change := range Changes(command, shelleval.Files{Get: c.disk.get}) {
		var fault Fault
		switch there := c.disk.lookup(change.Path, false); {
		case change.Path == "" && (change.Kind != Removes || !args.Has('f', "force")):
			fault = Fault{Refused, "", "it is given an empty path"}
		case change.Kind == Removes && name != "mv":
			fault = c.removalFault(command, change, there)
		case change.Kind == Adjusts && (name == "chown" || name == "chmod" || name == "chgrp"):
			if !there.is(artifact.Symlink) || !args.Has('h') && !args.Has('R') {
				fault = c.missing(NoOperand, change.Path)
			}
		case change.Kind == Adjusts, change.Kind == Removes:
		case strings.HasSuffix(name, "alternatives"):
			if change.Source == args[min(slices.Index(args, "--install")+3, len(args)-1)] {
				fault = c.missing(NoFile, change.Source)
			}
		default:
			fault = c.writeFault(command, change, there)
		}
		if fault.Kind != 0 {
			return fault
		}
	}
	return Fault{}
}

func (c *clean) removalFault(command *shelleval.Command, change Change, there Presence) Fault {
	args, name := shelleval.Flags(command.Args[1:]), change.Path.String()
	switch {
	case there.Exists == shelleval.No && !args.Has('f', "force"):
		return Fault{Gone, name, c.missing(Gone, change.Path).Reason}
	case there.is(artifact.Directory) && !change.Recursive && !args.Has('d', "dir") && !Shared(name):
		return Fault{Refused, name, name + " is a directory"}
	}
	return Fault{}
}

func (c *clean) rmdirFault(command *shelleval.Command) Fault {
	args := shelleval.Flags(command.Args[1:])
	for _, operand := range args.Operands() {
		dir := command.Abs(operand)
		if fault := c.missing(Gone, dir); fault.Kind != 0 {
			return fault
		}
		if !dir.Known() || args.Long("ignore-fail-on-non-empty") {
			continue
		}
		holds := func(name string) bool {
			return strings.HasPrefix(name, string(dir)+"/") && c.disk.lookup(shelleval.Word(name), false).Exists == shelleval.Yes
		}
		full := slices.ContainsFunc(c.disk.log, func(e effect) bool { return holds(string(e.path)) })
		for file := range c.pkg.Files.All() {
			if full = full || c.step.Phase == system.Unpacked && holds(file.Path); full {
				return Fault{Gone, string(dir), string(dir) + " is not empty"}
			}
		}
	}
	return Fault{}
}

// writeFault is for the commands that make a file, a directory or a link.
func (c *clean) writeFault(command *shelleval.Command, change Change, there Presence) Fault {
	program, args, name := command.Name(), shelleval.Flags(command.Args[1:]), change.Path.String()
	makesParents := program == "mkdir" && args.Has('p', "parents") ||
		program == "install" && (args.Has('D') || args.Has('d', "directory")) || args.Long("parents")
	target := c.disk.lookup(change.Path, true)
	switch {
	case program == "touch" && args.Has('c', "no-create"):
		return Fault{}
	case c.isSealed(change.Path) && (there.Exists != shelleval.Yes || change.Kind != MakesDir):
		return Fault{Refused, name, name + " is on the system volume, which is read-only"}
	case there.Exists != shelleval.Yes:
	case change.Kind == MakesDir && (!makesParents || target.is(artifact.Regular)),
		program == "ln" && !args.Has('f', "force") && !args.Has('b', "backup") &&
			(replacesLink(args) || target.is(artifact.Regular) || target.Exists == shelleval.No):
		return Fault{Exists, name, name + " is there already"}
	case change.Source == "" && change.Kind == Fills && program != "touch" && target.is(artifact.Directory):
		return Fault{Refused, name, name + " is a directory"}
	}
	if change.Kind == Fills && change.Source != "" {
		if fault := c.sourceFault(command, &change, there); fault.Kind != 0 {
			return fault
		}
	}
	if makesParents {
		return Fault{}
	}
	dir := shelleval.Word(path.Dir(string(change.Path)))
	// One command may make a directory and then another inside it.
	if program == "mkdir" && slices.ContainsFunc(args, func(arg shelleval.Word) bool { return command.Abs(arg) == dir }) {
		return Fault{}
	}
	return c.missing(NoFile, dir)
}

// sourceFault is for what is copied or moved. It corrects the destination of a directory.
func (c *clean) sourceFault(command *shelleval.Command, change *Change, there Presence) Fault {
	program, args, name := command.Name(), shelleval.Flags(command.Args[1:]), change.Path.String()
	named := slices.ContainsFunc(args, func(arg shelleval.Word) bool { return command.Abs(arg) == change.Path })
	source := c.disk.lookup(change.Source, program != "mv" && !args.Has('a') && !args.Has('P') && !args.Has('d'))
	recursive := args.Has('r', "recursive") || args.Has('R') || args.Has('a', "archive")
	switch {
	case source.Exists == shelleval.No:
		return c.missing(NoFile, change.Source)
	case source.is(artifact.Directory) && (program == "cp" && !recursive || program == "install"):
		return Fault{Refused, change.Source.String(), change.Source.String() + " is a directory"}
	case source.is(artifact.Directory) && program == "mv" && there.Exists == shelleval.Yes &&
		(replacesLink(args) || !named) &&
		!args.Has('n', "no-clobber", "backup") && !there.is(artifact.Directory):
		return Fault{Exists, name, name + " is there already, and is not empty"}
	case source.is(artifact.Directory) && len(args.Operands()) == 2:
		// A directory may be copied to a new name that ends in a slash.
		change.Path = command.Abs(args.Operands()[1])
	case source.File == nil && len(args.Operands()) == 2 && change.Source.Known() && (recursive || program == "mv"):
		change.Path = command.Abs(args.Operands()[1])
	}
	return Fault{}
}

// isSealed reports whether the system lets nothing be written at a path.
func (c *clean) isSealed(name shelleval.Word) bool {
	actual, roots := c.disk.real(name).Prefix(), c.system.OS.WritableRoots
	within := func(root string) bool { return artifact.Within(root, actual) }
	return roots != nil && !slices.ContainsFunc(roots, within) && name.Known() &&
		slices.ContainsFunc([]string{"/usr", "/bin", "/sbin", "/System"}, within)
}

// readBy lists the files that a command reads or enters, for those that Changes does not describe.
func readBy(command *shelleval.Command) []shelleval.Word {
	args := shelleval.Flags(command.Args[1:])
	if slices.Contains(args, shelleval.AnyWords) {
		return nil
	}
	var files []shelleval.Word
	switch command.Name() {
	case shelleval.Reads, shelleval.ChangesDir:
		files = args
	case "cat", "gunzip", "md5sum", "sha256sum":
		files = args.Operands()
	case "ls":
		if !args.Has('l') && !args.Has('d') {
			files = args.Operands("-I")
		}
	case "head", "tail":
		files = args.Operands("-n", "-c")
	case "sed", "grep", "egrep", "fgrep":
		// With -q, a match in one file makes up for another's absence.
		if files = afterProgram(args); command.Name() != "sed" && len(files) > 1 {
			return nil
		}
	case "setcap":
		files = args[max(len(args)-1, 0):]
	case "find":
		if end := slices.IndexFunc(args, func(arg shelleval.Word) bool { return !path.IsAbs(string(arg)) }); end > 0 {
			files = args[:end]
		}
	case "tar":
		if len(args) > 1 && strings.Contains(string(args[0]), "x") && strings.HasSuffix(string(args[0]), "f") {
			into, _ := args.Value("-C", "--directory")
			files = []shelleval.Word{args[1], into}
		}
	}
	return slices.DeleteFunc(slices.Clone(files), func(file shelleval.Word) bool { return file == "-" || file == "" })
}

// afterProgram lists the operands of sed or grep that are files.
func afterProgram(args shelleval.Flags) []shelleval.Word {
	operands := slices.DeleteFunc(args.Operands("-e", "-f", "--expression", "--regexp", "--file", "-m", "-A", "-B", "-C"),
		func(operand shelleval.Word) bool { return operand == "" })
	operands = slices.DeleteFunc(operands, func(operand shelleval.Word) bool {
		return strings.HasPrefix(string(operand), ".") && slices.Contains(args, "-i") &&
			!strings.Contains(string(operand), "/")
	})
	given := slices.ContainsFunc(args, func(arg shelleval.Word) bool {
		return slices.Contains([]shelleval.Word{"--expression", "--regexp", "--file"}, arg) ||
			len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && strings.ContainsAny(string(arg[len(arg)-1:]), "ef")
	})
	if given || len(operands) == 0 {
		return operands
	}
	return operands[1:]
}

// editedBy lists the files that sed changes in place.
func editedBy(command *shelleval.Command) (files []shelleval.Word) {
	if args := shelleval.Flags(command.Args[1:]); args.Has('i', "in-place") {
		for _, operand := range afterProgram(args) {
			files = append(files, command.Abs(operand))
		}
	}
	return files
}
