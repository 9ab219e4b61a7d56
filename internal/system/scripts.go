package system

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Event is something that happens to a package.
type Event string

// Not every manager has the last two.
const (
	Install Event = "install"
	Upgrade Event = "upgrade"
	Remove  Event = "removal"
	Purge   Event = "purge"
	Abort   Event = "failed upgrade"
)

// These vary the others. Reinstall follows a removal that left the settings.
const (
	Reinstall Event = "reinstall"
	Triggered Event = "trigger"
)

// Events lists the main events.
func Events() []Event { return []Event{Install, Upgrade, Remove, Purge, Abort} }

// Phase says whose files are on disk while a script runs.
type Phase int

// The phases. In an upgrade the old version's files are there until Unpacked.
const (
	BeforeUnpack Phase = iota
	Unpacked
	Removed
)

// Call is one call of a maintainer script.
type Call struct {
	Kind  artifact.ScriptKind
	Phase Phase
	Args  []string
}

func call(kind artifact.ScriptKind, phase Phase, args ...string) Call { return Call{kind, phase, args} }

// These stand for what varies in a script's arguments and environment.
const (
	OwnVersion = "{version}"
	// OtherVersion is the one on the far side of an upgrade.
	OtherVersion    = "{other version}"
	PackageName     = "{package}"
	ScriptName      = "{script}"
	InstallLocation = "{install location}"
	// ScriptsDir is where the manager unpacks the scripts and their helpers.
	ScriptsDir = "{scripts}"
	// Something is unknown text that is not empty, and Anything may be empty too.
	Something = "{something}"
	Anything  = "{anything}"
)

// FirstArgument is what a manager tells a script in $1.
type FirstArgument int

// The kinds of FirstArgument.
const (
	// ActionWord is a word such as "configure".
	ActionWord FirstArgument = iota + 1
	// InstallCount is how many versions will be installed afterwards.
	InstallCount
	// PackagePath is the package file's, which says nothing of the event.
	PackagePath
)

// Launch is how a manager starts a script.
type Launch int

// The kinds of Launch.
const (
	// ExecOrShell runs it as a program whatever its mode, or with /bin/sh if it has no "#!" line.
	ExecOrShell Launch = iota
	// NamedInterpreter gives it to the interpreter that the package records, and ignores a "#!" line.
	NamedInterpreter
	// ExecOnly runs it as a program, so it needs a "#!" line and permission to execute.
	ExecOnly
)

// ScriptProtocol says when and how a manager runs maintainer scripts.
type ScriptProtocol struct {
	// Names holds what it calls the scripts, where that is not their kind.
	Names map[artifact.ScriptKind]string
	// Calls lists each event's calls in order. An upgrade has both versions' scripts.
	Calls         map[Event][]Call
	FirstArgument FirstArgument
	// RareActions are patterns of the action words that Calls leaves out.
	RareActions []string
	Env         map[string]string
	Launch      Launch
	// Retry, if set, is the action with which the arriving version's script stands in for a leaving one that fails.
	Retry string
	// UnpacksEarly means that a package may be unpacked before its dependencies are installed,
	// and purged after they are gone.
	UnpacksEarly bool
	// OwnAdduser is clear where adduser is only another name for useradd.
	OwnAdduser bool
	// Changers maps the manager's programs to the requests with which they install or remove packages.
	Changers map[string]string

	// RootVariable holds the directory that stands for "/", where that is not the real one.
	RootVariable string
	// Debconf is set if scripts ask their questions through debconf.
	Debconf bool
	// HasHelpers means that the scripts are unpacked into ScriptsDir, with any other files beside them.
	HasHelpers bool
	// NoRemoval means that the manager removes nothing. Its removal calls are
	// then those of "ctl uninstall", to scripts that pkgtool ships in the payload.
	NoRemoval bool
	// Sysusers is the script by which the accounts in a package's sysusers.d exist.
	Sysusers artifact.ScriptKind
}

// Dependencies says which of a package's dependencies a script can count on.
type Dependencies int

// Each includes those before it.
const (
	NoDependencies Dependencies = iota
	PreDependencies
	AllDependencies
)

// Installed says which dependencies are sure to be there when a script runs.
func (p ScriptProtocol) Installed(event Event, kind artifact.ScriptKind) Dependencies {
	switch {
	case event == Upgrade || event == Abort:
	case kind == artifact.RPMPreTrans, p.UnpacksEarly && event == Purge:
		return NoDependencies
	case p.UnpacksEarly && kind == artifact.PreInstall:
		return PreDependencies
	}
	return AllDependencies
}

// Name is what the manager calls a script, which a planned one does not say.
func (p ScriptProtocol) Name(script artifact.Script) string {
	return cmp.Or(script.Name, p.Names[script.Kind], string(script.Kind))
}

// Runs reports whether the manager itself ever runs a script of this kind.
func (p ScriptProtocol) Runs(kind artifact.ScriptKind) bool {
	events := Events()
	if p.NoRemoval {
		events = []Event{Install, Upgrade}
	}
	return slices.ContainsFunc(events, func(event Event) bool {
		return slices.ContainsFunc(p.Calls[event], func(c Call) bool { return c.Kind == kind })
	})
}

// Passes reports whether a word or pattern that a script compares $1 with is one of this manager's.
func (p ScriptProtocol) Passes(word string) bool {
	return p.passesAt(word, Events()...) || slices.ContainsFunc(p.RareActions, func(pattern string) bool {
		matched, _ := path.Match(pattern, word)
		return matched
	})
}

// PassesRoutinely is Passes for the events that every manager has.
func (p ScriptProtocol) PassesRoutinely(word string) bool {
	return p.passesAt(word, Install, Upgrade, Remove)
}

func (p ScriptProtocol) passesAt(word string, events ...Event) bool {
	switch p.FirstArgument {
	case InstallCount:
		return strings.Trim(word, "0123456789[]-*!") == "" && strings.ContainsAny(word, "012")
	case ActionWord:
		return slices.ContainsFunc(events, func(event Event) bool {
			return slices.ContainsFunc(p.Calls[event], func(c Call) bool { return c.Args[0] == word })
		})
	}
	return false
}

// CleansUpLast reports whether an upgrade runs the old version's removal
// scripts only after the new version's install scripts.
func (p ScriptProtocol) CleansUpLast() bool {
	place := func(kind artifact.ScriptKind) int {
		return slices.IndexFunc(p.Calls[Upgrade], func(c Call) bool { return c.Kind == kind })
	}
	return place(artifact.PreRemove) > place(artifact.PostInstall)
}
