package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// Made is what installing a package may add to its payload.
type Made struct {
	Links         []Link
	Users, Groups []Account
	// Ldconfig means that the scripts refresh the loader's cache.
	Ldconfig bool
	// Opaque means that some script could not be followed, and may have made anything.
	Opaque bool
	// Changes lists the effects on files, in order.
	Changes []Change
	// Written holds the known texts of files that the scripts write or copy, by path.
	Written map[string][]byte
	// vague counts the changes whose path has gaps, which are slow to compare with.
	vague int
}

// Link is a symlink that a script makes.
type Link struct{ Path, Target string }

// Account is a user or group.
type Account struct {
	Name shelleval.Word
	// Script makes it. For a sysusers.d file that is PostInstall in a deb, and PreInstall in an rpm.
	Script artifact.ScriptKind
}

// Made evaluates the install scripts, and reads the sysusers.d and tmpfiles.d files.
func (p *Simulator) Made() *Made {
	if p.made != nil {
		return p.made
	}
	made := &Made{Written: map[string][]byte{}}
	for _, run := range p.Simulate(Scenario{Event: system.Install}) {
		made.Ldconfig, made.Opaque = made.Ldconfig || run.isLdconfig(), made.Opaque || run.Unseen()
		seen := map[*shelleval.Command]bool{}
		for _, command := range run.Commands {
			if seen[command] {
				continue
			}
			seen[command] = true
			made.Ldconfig = made.Ldconfig || command.Name() == "ldconfig"
			made.addAccounts(p.Accounts(command), run.Kind)
			made.addCommand(command, p.files)
		}
	}
	p.addDeclared(made)
	p.made = made
	return made
}

func (m *Made) addAccounts(changes []AccountChange, script artifact.ScriptKind) {
	for _, change := range changes {
		if change.User != "" && !change.Deletes {
			m.Users = append(m.Users, Account{change.User, script})
		}
		if change.Group != "" && !change.Deletes {
			m.Groups = append(m.Groups, Account{change.Group, script})
		}
		if change.Home != "" {
			m.Changes = append(m.Changes, Change{Kind: MakesDir, Path: change.Home})
		}
	}
}

func (m *Made) addCommand(command *shelleval.Command, files shelleval.Files) {
	for _, change := range Changes(command, files) {
		name, source := string(change.Path), string(change.Source)
		moved := slices.IndexFunc(m.Links, func(link Link) bool { return link.Path == source })
		switch {
		case change.Kind == Removes:
			m.Links = slices.DeleteFunc(m.Links, func(link Link) bool { return link.Path == name && command.Certain })
		case change.Kind == Links && change.Source.Known():
			m.link(change.Path, source)
		case change.Kind != Fills:
		case moved >= 0 && command.Name() == "mv":
			change.Kind, change.Source = Links, shelleval.Word(m.Links[moved].Target)
			m.link(change.Path, string(change.Source))
		case command.Name() == shelleval.Writes || command.Name() == "tee":
			if command.Input != "" && command.Input.Known() {
				m.Written[name] = []byte(command.Input)
			}
		case files.Text != nil && change.Source.Known():
			if text, found := files.Text(files.Resolve(source).Path); found {
				m.Written[name] = text
			}
		}
		m.add(change)
	}
}

func (m *Made) add(change Change) {
	switch {
	case change.Path.Known():
	case change.isAnywhere() && !change.namesDirectory(), slices.Contains(m.Changes, change):
		return
	case m.vague == maxTouched:
		m.Opaque = true
		return
	default:
		m.vague++
	}
	m.Changes = append(m.Changes, change)
}

func (c Change) isAnywhere() bool { return !c.Path.Known() && len(c.Path.Prefix()) < 2 }

// namesDirectory holds for a mkdir of a known name, such as after a cd that could not be followed.
func (c Change) namesDirectory() bool {
	return c.Kind == MakesDir && shelleval.Word(path.Base(string(c.Path))).Known()
}

func (m *Made) link(name shelleval.Word, target string) {
	// A temporary name counts until the link is moved into place.
	if len(m.Links) < maxTouched {
		m.Links = slices.DeleteFunc(m.Links, func(link Link) bool { return link.Path == string(name) })
		m.Links = append(m.Links, Link{string(name), target})
	}
}

// addDeclared reads the files through which a package asks systemd for users and paths.
func (p *Simulator) addDeclared(made *Made) {
	made.Links = slices.DeleteFunc(made.Links, func(link Link) bool { return !shelleval.Word(link.Path).Known() })
	var dirs []string
	for _, root := range []string{"/usr/lib", "/lib", "/etc"} {
		for _, dir := range []string{root + "/sysusers.d", root + "/tmpfiles.d"} {
			if p.pkg.Files.Get(dir) != nil && p.files.Text != nil {
				dirs = append(dirs, dir)
			}
		}
	}
	if len(dirs) == 0 {
		return
	}
	for _, file := range p.pkg.Files.Sorted() {
		if dir := path.Dir(file.Path); slices.Contains(dirs, dir) {
			text, _ := p.files.Text(p.files.Resolve(file.Path).Path)
			if path.Base(dir) == "sysusers.d" {
				made.addAccounts(sysusers(string(text)), p.system.Scripts.Sysusers)
			} else {
				made.addTmpfiles(string(text))
			}
		}
	}
}

// addTmpfiles reads tmpfiles.d(5).
func (m *Made) addTmpfiles(text string) {
	kinds := map[byte]ChangeKind{
		'f': Fills, 'F': Fills, 'C': Fills, 'L': Fills, 'd': MakesDir, 'D': MakesDir, 'z': Adjusts, 'Z': Adjusts,
	}
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		if kind, found := kinds[fields[0][0]]; found {
			name := shelleval.Words(fields[1:2])[0]
			m.Changes = append(m.Changes, Change{Kind: kind, Path: name},
				Change{Kind: Adjusts, Path: name, Recursive: fields[0][0] == 'Z'})
		}
	}
}

// Creates reports whether the scripts may put something at a path.
func (m Made) Creates(name string) bool {
	return slices.ContainsFunc(m.Changes, func(change Change) bool {
		switch change.Kind {
		case Fills:
			return Covers(change.Path, name) && !Shared(string(change.Path))
		case Links:
			// What lies behind a link to a known place is for the caller to look up.
			return Covers(change.Path, name) && (change.Path.Could(name) || !change.Source.Known())
		case MakesDir:
			if change.isAnywhere() {
				return path.Base(string(change.Path)) == path.Base(name)
			}
			return artifact.Within(name, change.Path.Prefix())
		}
		return false
	})
}

// Leaves reports whether an install leaves something at a path that passes a file test.
func (m Made) Leaves(operator, name string) bool {
	for _, change := range slices.Backward(m.Changes) {
		if string(change.Path) == name && change.Kind != Adjusts {
			passes := map[ChangeKind]string{MakesDir: "-d -e", Links: "-L -h -e", Fills: "-e"}
			return strings.Contains(passes[change.Kind], operator)
		}
	}
	return false
}

// Adjusts reports whether the scripts may change the owner or mode at a path.
func (m Made) Adjusts(name string) bool {
	return slices.ContainsFunc(m.Changes, func(change Change) bool {
		return change.Kind == Adjusts && Covers(change.Path, name) && (change.Recursive || change.Path.Could(name))
	})
}

// HasUser reports whether installing may create the user.
func (m Made) HasUser(name string) bool { return m.Opaque || includes(m.Users, name) }

// HasGroup reports whether installing may create the group.
func (m Made) HasGroup(name string) bool { return m.Opaque || includes(m.Groups, name) }

// Names reports whether the scripts create a user or group of just this name.
func (m Made) Names(name string) bool {
	return slices.ContainsFunc(slices.Concat(m.Users, m.Groups), func(account Account) bool {
		return string(account.Name) == name
	})
}

func includes(accounts []Account, name string) bool {
	return slices.ContainsFunc(accounts, func(account Account) bool { return account.Name.Could(name) })
}
