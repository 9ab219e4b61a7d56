package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// FaultKind is why a command fails.
type FaultKind int

// The kinds of Fault.
const (
	// NoProgram is a name that is not on PATH, and NoScript a file to run or source that is not there.
	NoProgram FaultKind = iota + 1
	NoScript
	NotExecutable
	// NoFile is a file to copy, or a directory to write in.
	NoFile
	// NoOperand is a file to read, adjust or remove.
	NoOperand
	NoAccount
	NoUnit
	// Exists means that what the command would make is there already.
	Exists
	// Gone means that what it would stop or delete, or what it asks about, is not there.
	Gone
	// Refused covers wrong usage and what the system forbids.
	Refused
)

// Fault is why a command is sure to fail.
type Fault struct {
	Kind FaultKind
	// Subject is the path, program, account or unit.
	Subject string
	// Reason completes "It fails because ...".
	Reason string
}

// clean answers a script's questions about a Machine, and keeps track of what the scripts do to it.
type clean struct {
	*host
	machine  *Machine
	payload  func(name string) *artifact.File
	disk     *disk
	accounts map[accountKey]accountState
	// anyAccount is set once code has run that may have made any account.
	anyAccount bool
	// running says whether the package's programs run.
	running shelleval.Truth
	// mayBeEnabled is set while a link may keep one of its units loaded.
	mayBeEnabled bool
	askedOfState bool
	faults       map[*shelleval.Command]Fault
}

func newClean(machine *Machine) *clean {
	return &clean{
		host: &host{}, machine: machine, running: shelleval.No,
		disk: &disk{initial: func(name string) Presence {
			if artifact.Within(overrides, name) {
				return absent
			}
			return machine.File(name)
		}},
		accounts: map[accountKey]accountState{},
	}
}

func (c *clean) answers(step Step) shelleval.System {
	answers := c.host.answers(step)
	answers.Test, answers.Has, answers.Predict, answers.Ran = c.test, c.has, c.predict, c.ran
	answers.Files = shelleval.Files{Get: c.get, Text: c.text}
	answers.Glob, answers.Settings, answers.WholeEnv = c.glob, c.settings, true
	if ids := c.machine.Release.IDs(); ids != nil {
		answers.Distributions = ids
	}
	return answers
}

// get hides what the package has not brought yet.
func (c *clean) get(name string) *artifact.File {
	file := c.host.get(name)
	if file != nil && !artifact.Within(ScriptsDir, name) && c.disk.at(name).Exists == shelleval.No {
		return nil
	}
	return file
}

func (c *clean) settings(file string) map[string]shelleval.Word {
	settings := c.host.settings(file)
	if number, exact := c.machine.Release.VersionID(); settings != nil && exact {
		settings["VERSION_ID"] = shelleval.Word(number)
	}
	return settings
}

func (c *clean) text(name string) ([]byte, bool) {
	if !artifact.Within(ScriptsDir, name) && c.disk.changed(name, puts) {
		return nil, false
	}
	text, found := c.host.text(name)
	if found && string(text) == controlOutline {
		c.anythingHappens()
	}
	return text, found
}

func (c *clean) glob(dir string) []string {
	if slices.ContainsFunc(c.disk.log, func(e effect) bool { return e.touches(dir) || e.kind == removes }) {
		return nil
	}
	return c.host.glob(dir)
}

var programDirs = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

func (c *clean) test(operator, name string) shelleval.Truth {
	if artifact.Within(ScriptsDir, name) {
		return c.host.test(operator, name)
	}
	found := c.disk.test(operator, name)
	if found == shelleval.No && IsState(name) && c.disk.test("-e", name) == shelleval.No && !system.IsForeignMarker(name) {
		c.askedOfState = true
	}
	if found == shelleval.Yes || !strings.Contains("-d -e -f -r -x", operator) {
		return found
	}
	// pkgtool's ctl, which is not followed, makes this link.
	if path.Base(name) == "current" && found == shelleval.Unknown && c.files.Get(path.Dir(name)+"/.packages") != nil {
		return c.host.test(operator, name)
	}
	if exists, isMarker := c.machine.Release.Marker(name); isMarker {
		return shelleval.TruthOf(exists)
	}
	if dir, base := path.Split(name); slices.Contains(programDirs[2:], path.Clean(dir)) && c.payload(name) == nil {
		return c.onPath(base, []string{dir})
	}
	if exists := c.systemHas(name); exists != shelleval.Unknown {
		return exists
	}
	return found
}

func (c *clean) has(program string) shelleval.Truth { return c.onPath(program, programDirs) }

// onPath says whether one of the directories holds a program.
func (c *clean) onPath(program string, dirs []string) shelleval.Truth {
	with := c.system.Scripts.Installed(c.Event, c.step.Kind)
	if c.KeepsDependencies {
		with = system.AllDependencies
	}
	known := c.machine.Program(program, with)
	if withInit := c.host.has(program); known != shelleval.Yes && withInit == shelleval.Yes {
		return withInit
	}
	result := shelleval.No
	for _, dir := range dirs {
		if !path.IsAbs(dir) || !shelleval.Word(dir).Known() {
			result = shelleval.Unknown
			continue
		}
		actual, found := c.disk.find(path.Join(dir, program), false)
		if known == shelleval.No && found.Exists == shelleval.Unknown &&
			!slices.ContainsFunc(c.disk.log, func(e effect) bool { return e.path != "" && e.touches(actual) }) &&
			slices.Contains(programDirs, path.Clean(dir)) {
			continue
		}
		if found.Exists == shelleval.Yes {
			return shelleval.Yes
		}
		if found.Exists != shelleval.No {
			result = shelleval.Unknown
		}
	}
	if known == shelleval.Yes {
		return known
	}
	return result
}

func (c *clean) predict(command *shelleval.Command) (shelleval.Truth, shelleval.Word) {
	for _, check := range []func(*shelleval.Command) Fault{
		c.launchFault, c.usageFault, c.accountFault, c.fileFault, c.serviceFault,
	} {
		if fault := check(command); fault.Kind != 0 {
			c.faults[command] = fault
			if fault.Kind == Gone && command.Name() == "systemctl" {
				return shelleval.No, shelleval.Anything
			}
			return shelleval.No, ""
		}
	}
	if args := shelleval.Flags(command.Args); command.Name() == "dpkg-statoverride" && args.Long("list") {
		return c.disk.lookup(overrideOf(args), false).Exists, shelleval.Anything
	}
	if user, group := askedAbout(command); c.hasAccount(user, false) == shelleval.Yes ||
		c.hasAccount(group, true) == shelleval.Yes {
		return shelleval.Yes, shelleval.Something
	} else if user+group != "" {
		return shelleval.Unknown, shelleval.Anything
	}
	return c.host.predict(command)
}

// anythingHappens accounts for code of the package's own that cannot be read.
func (c *clean) anythingHappens() {
	c.disk.add(effect{kind: mayMake})
	c.anyAccount, c.mayBeEnabled = true, true
	if c.running == shelleval.No {
		c.running = shelleval.Unknown
	}
}
