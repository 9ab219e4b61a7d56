package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// ChangeKind is what a command does to a path.
type ChangeKind int

// The kinds of Change.
const (
	// Fills writes a file or a whole tree, from Source if there is one.
	Fills ChangeKind = iota
	MakesDir
	// Links makes a symlink whose text is Source.
	Links
	Removes
	// Adjusts changes an owner, a mode or a capability. For chown, Source is the new owner.
	Adjusts
)

// Change is one effect of a command on the file system.
type Change struct {
	Kind   ChangeKind
	Path   shelleval.Word
	Source shelleval.Word
	// Operand is a removed path as the command was given it.
	Operand shelleval.Word
	// Mode is what chmod is given.
	Mode shelleval.Word
	// Recursive is set where a removal or adjustment takes all that lies below.
	Recursive bool
}

// Covers reports whether a path, as far as it is known, is name or a directory
// above it. One that is unknown from its first directory on covers nothing.
func Covers(dir shelleval.Word, name string) bool {
	known := dir.Prefix()
	if len(known) == len(dir) {
		return dir != "" && artifact.Within(known, name)
	}
	return len(known) > 1 && strings.HasPrefix(name, known) &&
		(dir.Could(name) || (dir + "/" + shelleval.Anything).Could(name))
}

// Changes lists what a well-known command does to files.
func Changes(command *shelleval.Command, files shelleval.Files) []Change {
	args := shelleval.Flags(command.Args[1:])
	each := func(kind ChangeKind, recursive bool, operands []shelleval.Word) (changes []Change) {
		for _, operand := range operands {
			changes = append(changes, Change{Kind: kind, Path: command.Abs(operand), Operand: operand, Recursive: recursive})
		}
		return changes
	}
	valueOf := func(spellings ...string) []shelleval.Word {
		if value, found := args.Value(spellings...); found && value != "-" {
			return []shelleval.Word{value}
		}
		return nil
	}
	switch name := command.Name(); name {
	case shelleval.Writes, shelleval.Appends, "touch", "tee":
		return each(Fills, false, args.Operands("-r", "-d", "-t"))
	case "mkdir":
		return each(MakesDir, false, args.Operands("-m", "--mode"))
	case "rm", "unlink":
		return each(Removes, args.Has('r', "recursive") || args.Has('R'), args.Operands())
	case "find":
		return each(Removes, true, emptiedBy(args))
	case "chown", "chmod":
		operands := args.Operands()
		// With --reference, or a mode such as -x, every operand is a file.
		if len(operands) < 2 || args.Long("reference") || strings.Contains(string(operands[0]), "/") {
			return each(Adjusts, args.Has('R', "recursive"), operands)
		}
		changes := each(Adjusts, args.Has('R', "recursive"), operands[1:])
		for i := range changes {
			if name == "chown" {
				changes[i].Source = operands[0]
			} else {
				changes[i].Mode = operands[0]
			}
		}
		return changes
	case "chgrp", "setcap", "setfacl":
		return each(Adjusts, args.Has('R', "recursive"), args.Operands())
	case "dpkg-statoverride":
		return each(Adjusts, false, args.Operands())
	case "ln", "cp", "mv", "install", "rsync", "ditto", "pax":
		if operands := args.Operands(ownerOptions...); name == "install" && args.Has('d', "directory") {
			return append(each(MakesDir, false, operands), each(Adjusts, false, operands)...)
		}
		return transfers(command, files)
	case "update-alternatives", "alternatives":
		return alternatives(args)
	case "systemctl":
		return linkedUnits(args)
	case "tar", "unzip", "cpio":
		if into := valueOf("-C", "--directory", "-d"); into != nil {
			return each(Fills, false, into)
		}
		if command.Dir != "/" {
			return each(Fills, false, []shelleval.Word{command.Dir})
		}
	case "gunzip", "unxz", "bunzip2", "unzstd", "gzip", "xz", "bzip2", "zstd":
		var unpacked []shelleval.Word
		for _, operand := range args.Operands() {
			unpacked = append(unpacked, operand[:len(operand)-len(path.Ext(string(operand)))])
		}
		return each(Fills, false, unpacked)
	case "curl":
		return each(Fills, false, valueOf("-o", "--output", "-Lo", "-fsSLo", "-sSLo"))
	case "wget":
		return each(Fills, false, valueOf("-O", "--output-document", "-qO", "-P"))
	}
	return nil
}

// emptiedBy lists the starting points of a find(1) that deletes without choosing.
func emptiedBy(args shelleval.Flags) []shelleval.Word {
	end := slices.IndexFunc(args, func(arg shelleval.Word) bool {
		return strings.HasPrefix(string(arg), "-") || arg == "(" || arg == "!"
	})
	if end < 0 {
		return nil
	}
	for rest := args[end:]; len(rest) > 0; rest = rest[1:] {
		switch {
		case rest[0] == "-delete", rest[0] == "-exec" && len(rest) > 1 && path.Base(string(rest[1])) == "rm":
			return args[:end]
		case len(rest) > 1 && (rest[0] == "-mindepth" || rest[0] == "-type" && rest[1] == "f"):
			rest = rest[1:]
		case rest[0] != "-depth" && rest[0] != "-xdev":
			return nil
		}
	}
	return nil
}

// ownerOptions are those of install(1) that take a value.
var ownerOptions = []string{"-m", "-o", "-g", "--mode", "--owner", "--group"}

// transfers reads the commands that take sources and a destination.
func transfers(command *shelleval.Command, files shelleval.Files) []Change {
	name, args := command.Name(), shelleval.Flags(command.Args[1:])
	sources := args.Operands(append([]string{"-t", "--target-directory", "-S"}, ownerOptions...)...)
	destination, intoDir := args.Value("-t", "--target-directory")
	switch {
	case intoDir:
	case len(sources) > 1:
		sources, destination = sources[:len(sources)-1], sources[len(sources)-1]
		intoDir = !args.Has('T', "no-target-directory") && name != "ditto" &&
			(len(sources) > 1 || strings.HasSuffix(string(destination), "/") || isDirectory(command.Abs(destination), files))
	case name == "ln" || name == "pax" && len(sources) == 1:
		if destination, intoDir = ".", true; name == "pax" {
			sources, destination = []shelleval.Word{"."}, sources[0]
		}
	default:
		return nil
	}
	var changes []Change
	for _, source := range sources {
		change := Change{Path: command.Abs(destination), Source: command.Abs(source)}
		if intoDir && (name != "rsync" || !strings.HasSuffix(string(source), "/")) {
			change.Path = command.Abs(destination + "/" + shelleval.Word(path.Base(string(source))))
		}
		if name == "ln" && args.Has('s', "symbolic") {
			if change.Kind = Links; !args.Has('r', "relative") {
				change.Source = source
			}
		}
		if changes = append(changes, change); name == "mv" {
			changes = append(changes, Change{Kind: Removes, Path: change.Source})
		}
	}
	return changes
}

func isDirectory(name shelleval.Word, files shelleval.Files) bool {
	if !name.Known() {
		return false
	}
	if file := files.Entry(string(name)); file != nil && file.Kind == artifact.Directory {
		return true
	}
	return Shared(string(name))
}

func alternatives(args shelleval.Flags) []Change {
	var changes []Change
	for i, arg := range args {
		if (arg == "--install" || arg == "--slave" || arg == "--follower") && i+3 < len(args) {
			changes = append(changes, Change{Kind: Links, Path: args[i+1], Source: args[i+3]})
		}
	}
	return changes
}

// linkedUnits lists the links that systemctl makes for units that are given by path.
func linkedUnits(args shelleval.Flags) []Change {
	var changes []Change
	verb, units := systemctlVerb(args)
	for _, unit := range units {
		outside := unit.Known() && path.IsAbs(string(unit)) && !unitfile.Installed(string(unit))
		if outside && (verb == "link" || verb == "enable") && !args.Long("user", "global") {
			changes = append(changes, Change{Kind: Links, Path: "/etc/systemd/system/" + unitName(unit), Source: unit})
		}
	}
	return changes
}
