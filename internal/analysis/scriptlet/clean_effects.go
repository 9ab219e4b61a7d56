package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// inert lists the programs that change no file but those that Changes names.
var inert = strings.Fields(`
	< > >> awk basename cat chcon chgrp chmod chown cmp cp cut date df diff dirname dpkg-query du echo
	egrep expr fgrep getent grep head hostname id install ldconfig ln logger ls md5sum mkdir mv pgrep pidof printf ps
	readlink realpath restorecon rm setcap setfacl sha256sum sleep stat sync tail tee test touch tr uname unlink wc whoami
	kill killall pkill true false systemctl launchctl service invoke-rc.d deb-systemd-invoke useradd groupadd adduser
	addgroup usermod userdel groupdel deluser delgroup`)

// unbounded lists the programs that run code which the script gives them.
var unbounded = strings.Fields(`su sudo runuser make pip pip3 npm gem osascript installer open eval`)

// ran applies what a command has done to the machine.
func (c *clean) ran(command *shelleval.Command) {
	kind := c.faults[command].Kind
	if kind == NoProgram || kind == NoScript || kind == NotExecutable {
		return
	}
	sure := command.Certain && !command.Detached && kind == 0
	// Of several operands, the others are still dealt with.
	if changes := Changes(command, shelleval.Files{Get: c.disk.get}); kind == 0 || len(changes) > 1 {
		for _, change := range changes {
			c.apply(command, change, sure)
		}
	}
	if kind != 0 {
		return
	}
	c.changeAccounts(command, sure)
	c.changeServices(command, sure)
	name, args := command.Name(), shelleval.Flags(command.Args[1:])
	switch {
	case !command.IsProgram() || slices.Contains(inert, name):
	case name == "systemd-tmpfiles", name == "systemd-sysusers":
		c.applyDeclared()
	case name == "sed":
		for _, file := range editedBy(command) {
			c.disk.add(effect{kind: puts, path: c.disk.real(file), file: artifact.NewFile(string(file), 0, nil)})
			// It may keep a copy under a longer name.
			c.disk.add(effect{kind: mayMake, path: c.disk.real(file) + shelleval.Something})
		}
	case name == "dpkg-statoverride":
		if entry := overrideOf(shelleval.Flags(command.Args)); args.Long("add") && entry.Known() {
			c.disk.add(effect{kind: puts, path: entry, file: artifact.NewFile(string(entry), 0, nil), sure: sure})
		} else if !args.Long("list") {
			c.disk.add(effect{kind: removes, path: entry, sure: sure && args.Long("remove")})
		}
	case name == "rmdir":
		for _, dir := range args.Operands() {
			c.disk.add(effect{kind: removes, path: c.disk.real(command.Abs(dir))})
		}
	case c.mayDoAnything(command):
		c.anythingHappens()
		fallthrough
	default:
		c.handOver(command)
	}
}

// isLibraryFunction recognises the functions that scripts source from debconf and from LSB's init library.
func isLibraryFunction(command *shelleval.Command) bool {
	name := string(command.Args[0])
	return command.AfterUnseenCode() && (strings.HasPrefix(name, "db_") || strings.HasPrefix(name, "log_"))
}

func (c *clean) mayDoAnything(command *shelleval.Command) bool {
	name := command.Name()
	if isLibraryFunction(command) {
		return false
	}
	isSystems := c.machine.Program(name, system.AllDependencies) == shelleval.Yes
	mayBeFunction := !strings.Contains(string(command.Args[0]), "/") && command.AfterUnseenCode() && !isSystems
	ofProduct := c.files.Entry(string(command.Path)) != nil ||
		command.Path != "" && !slices.Contains(programDirs[2:], path.Dir(string(command.Path))) && !isSystems ||
		slices.ContainsFunc(programDirs, func(dir string) bool {
			return !isSystems && c.disk.changed(c.disk.real(shelleval.Word(dir+"/"+name)).Prefix(), puts)
		})
	runsWriter := name == "find" && slices.ContainsFunc(command.Args, func(arg shelleval.Word) bool {
		return slices.Contains([]shelleval.Word{"cp", "mv", "ln", "sh"}, arg)
	})
	return name == "" || mayBeFunction || ofProduct || runsWriter ||
		IsInterpreter(name) || slices.Contains(unbounded, name)
}

// handOver allows for a program's making or removing whatever it is told of.
func (c *clean) handOver(command *shelleval.Command) {
	if command.Dir != "/" && command.Dir != ScriptsDir {
		c.mayMake(command.Dir)
	}
	for _, arg := range command.Args[1:] {
		if start := strings.IndexByte(string(arg), '/'); start > 0 && strings.ContainsAny(string(arg[:start]), "-=:") {
			arg = arg[start:]
		}
		if !strings.Contains(string(arg), "/") && arg.Known() {
			continue
		}
		name := command.Abs(arg)
		c.mayMake(name)
		if name.Known() && c.disk.lookup(name, false).is(artifact.Regular) {
			// Many a program writes its result beside its input.
			c.mayMake(name + shelleval.Something)
		}
		if !Shared(string(name)) && c.payload(string(name)) == nil {
			c.disk.add(effect{kind: removes, path: c.disk.real(name)})
		}
	}
}

func (c *clean) mayMake(name shelleval.Word) {
	switch {
	case isTemporary(name):
	case len(name.Prefix()) < 2:
		c.disk.add(effect{kind: mayMake})
	case name.Known():
		actual, _ := c.disk.find(string(name), true)
		c.disk.add(effect{kind: mayMake, path: shelleval.Word(actual)})
	default:
		c.disk.add(effect{kind: mayMake, path: c.disk.real(name)})
	}
}

// isTemporary recognises what the evaluator takes mktemp to print.
func isTemporary(name shelleval.Word) bool {
	return strings.HasPrefix(string(name), "/"+string(shelleval.Something)+"/tmp.")
}

func (c *clean) apply(command *shelleval.Command, change Change, sure bool) {
	name := c.disk.real(change.Path)
	switch {
	case change.Kind == Adjusts:
		if name.Known() {
			actual, _ := c.disk.find(string(name), true)
			name = shelleval.Word(actual)
		}
		c.disk.add(effect{kind: adjusts, path: name})
	case change.Kind == Removes && len(name.Prefix()) < 2:
		if !isTemporary(name) {
			c.forgetMade()
		}
	case change.Kind == Removes:
		found := c.disk.lookup(name, false)
		whole := change.Recursive && command.Name() != "find" || command.Name() == "mv" ||
			found.File != nil && !found.is(artifact.Directory)
		c.disk.add(effect{kind: removes, path: name, sure: sure && whole})
	case !name.Known() || !path.IsAbs(string(name)):
		c.mayMake(name)
	case change.Kind == MakesDir:
		c.makeDirs(string(name), sure)
	default:
		c.fill(command, change, string(name), sure)
	}
}

// forgetMade allows for the removal of a path that is not known, which may be any that a script has made.
func (c *clean) forgetMade() {
	c.disk.log, c.disk.known = slices.Clone(c.disk.log), nil
	for i, e := range c.disk.log {
		c.disk.log[i].sure = e.sure && e.kind != puts
	}
}

func (c *clean) makeDirs(name string, sure bool) {
	for dir := name; len(dir) > 1; dir = path.Dir(dir) {
		actual, found := c.disk.find(dir, true)
		if found.Exists == shelleval.Yes || dir != name && found.Exists != shelleval.No {
			return
		}
		c.disk.add(effect{kind: puts, path: shelleval.Word(actual), file: artifact.NewDirectory(actual, 0o755), sure: sure})
	}
}

// fill applies a write, a copy or a link.
func (c *clean) fill(command *shelleval.Command, change Change, name string, sure bool) {
	args, program := shelleval.Flags(command.Args[1:]), command.Name()
	actual, there := c.disk.find(name, true)
	made := effect{kind: puts, path: shelleval.Word(name), sure: sure}
	source := c.disk.lookup(change.Source, program != "mv")
	switch {
	case slices.Contains([]string{shelleval.Writes, shelleval.Appends, "touch", "tee"}, program):
		made.path, made.file = shelleval.Word(actual), artifact.NewFile(actual, 0, nil)
	case change.Source == "":
		c.mayMake(change.Path)
		return
	case there.Exists != shelleval.No && !there.is(artifact.Regular) && !replacesLink(args) &&
		(there.File != nil || program != "ln"):
		// It goes into the directory that may be there.
		c.mayMake(change.Path)
		made.sure = sure && there.Exists != shelleval.Yes
		if there.Exists == shelleval.Yes {
			return
		}
	case change.Kind == Links && change.Source.Known():
		made.file = artifact.NewSymlink(name, string(change.Source))
	case change.Kind == Fills && source.is(artifact.Regular):
		made.file = artifact.NewFile(name, source.File.Mode, nil)
	case change.Kind == Fills && source.is(artifact.Symlink):
		made.file = artifact.NewSymlink(name, source.File.LinkTarget)
	}
	if program != "ln" && program != "mv" && (args.Has('D') || args.Long("parents") || program == "ditto") {
		c.makeDirs(path.Dir(name), sure)
	}
	c.disk.add(made)
}

func replacesLink(args shelleval.Flags) bool {
	return args.Has('n', "no-dereference") || args.Has('T', "no-target-directory") || args.Has('h')
}

// applyDeclared allows for what the package's tmpfiles.d and sysusers.d files ask for.
func (c *clean) applyDeclared() {
	declared := &Made{}
	c.addDeclared(declared)
	for _, change := range declared.Changes {
		if change.Kind != Adjusts {
			name, _, hasSpecifier := strings.Cut(string(change.Path), "%")
			if hasSpecifier {
				name += string(shelleval.Something)
			}
			c.mayMake(shelleval.Word(name))
		}
	}
	c.applySysusers()
}
