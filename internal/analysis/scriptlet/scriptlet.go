// Package scriptlet simulates a package's maintainer scripts at the events of
// its life, as dpkg, rpm and Installer call them, and says what the commands
// that they reach mean for files, users and services.
package scriptlet

import (
	"path"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// Init is how much of systemd a Linux machine has.
type Init int

// Idle is a container or an image being built, where systemd is installed but not running.
const (
	Running Init = iota
	Idle
	Absent
)

// Scenario is an event and the machine that it happens on. By default that is
// an ordinary one, on which an installed package's services are running.
type Scenario struct {
	Event system.Event
	Init  Init
	// Stopped means that the administrator has stopped and disabled the services.
	Stopped bool
	// KeepsDependencies means that they are still installed at an event for which none is promised.
	KeepsDependencies bool
	// Other is the version on the far side of an upgrade. Empty means unknown.
	Other string
}

// Run is one script's part in a scenario.
type Run struct {
	Step
	Script artifact.Script
	// Opaque means that the script is not in shell, so that its trace is empty.
	Opaque bool
	// Earlier marks a script of the release that an upgrade replaces, where that is another.
	Earlier bool
	// AskedOfState means that it found no file at a path where programs or administrators make them.
	AskedOfState bool
	*shelleval.Trace
}

// Simulator evaluates one package's scripts, each scenario once. It is for one goroutine.
type Simulator struct {
	system *system.PackageSystem
	pkg    *artifact.Package
	files  shelleval.Files

	cache     shelleval.Cache
	simulated map[Scenario][]Run
	made      *Made
	// children holds the directories that have been listed.
	children map[string][]string
}

// NewSimulator takes the files as they are once the package is installed.
func NewSimulator(s *system.PackageSystem, pkg *artifact.Package, files shelleval.Files) *Simulator {
	return &Simulator{system: s, pkg: pkg, files: files, simulated: map[Scenario][]Run{}, children: map[string][]string{}}
}

// Simulate gives the runs of a scenario in order. In an upgrade the package is on
// both sides: the version that leaves and the one that arrives.
func (p *Simulator) Simulate(scenario Scenario) []Run {
	runs, done := p.simulated[scenario]
	if done {
		return runs
	}
	machine := &host{Simulator: p, Scenario: scenario}
	for _, step := range p.steps(scenario) {
		if script, found := p.script(step.Kind); found {
			runs = append(runs, p.evaluate(machine.answers(step), scenario, step, script))
		}
	}
	p.simulated[scenario] = runs
	return runs
}

func (p *Simulator) evaluate(answers shelleval.System, scenario Scenario, step Step, script artifact.Script) Run {
	run, name := Run{Step: step, Script: script}, p.system.Scripts.Name(script)
	interpreter, body := shelleval.Interpreter(script), script.Body
	// zsh reads most scripts as bash does, except that it splits no variable into words.
	isZsh := path.Base(interpreter[0]) == "zsh"
	if isZsh {
		interpreter, body = append([]string{"bash"}, interpreter[1:]...), append([]byte("IFS=; "), body...)
	}
	run.Trace = shelleval.Run(answers, shelleval.Script{
		Name: name, Path: p.scriptDir() + "/" + shelleval.Word(name),
		Interpreter: interpreter, Body: body,
	}, step.Args, p.environment(scenario, name))
	if run.Trace == nil || isZsh && run.Unparsed {
		run.Trace, run.Opaque = &shelleval.Trace{}, true
	}
	limitActions(run.Trace)
	return run
}

// maxActions bounds one run's commands to the service manager, each of which the rules compare with all that follow.
const maxActions = 500

func limitActions(trace *shelleval.Trace) {
	count := 0
	for i, command := range trace.Commands {
		if count += len(Actions(command)); count > maxActions {
			trace.Commands, trace.Truncated = trace.Commands[:i], true
			return
		}
	}
}

// script finds a maintainer script. Installer removes nothing, so pkgtool ships
// a pkg's removal scripts in the payload, where "ctl uninstall" runs them.
func (p *Simulator) script(kind artifact.ScriptKind) (artifact.Script, bool) {
	if !p.system.Scripts.NoRemoval || kind != artifact.PreRemove && kind != artifact.PostRemove {
		return p.pkg.Script(kind)
	}
	for file := range p.pkg.Files.All() {
		if path.Base(file.Path) == string(kind) && path.Base(path.Dir(path.Dir(file.Path))) == ".packages" {
			body, found := p.files.Text(file.Path)
			return artifact.Script{Kind: kind, Name: file.Path, Mode: file.Mode, Body: body}, found
		}
	}
	return artifact.Script{}, false
}

func (p *Simulator) scriptDir() shelleval.Word {
	if p.system.Scripts.HasHelpers {
		return ScriptsDir
	}
	return "/" + shelleval.Something
}

// Unseen reports whether the script may do more than its trace shows.
func (r Run) Unseen() bool { return r.Truncated || r.Unparsed || r.Opaque && !r.isLdconfig() }

// isLdconfig recognises rpm's "%post -p /sbin/ldconfig".
func (r Run) isLdconfig() bool { return path.Base(shelleval.Interpreter(r.Script)[0]) == "ldconfig" }
