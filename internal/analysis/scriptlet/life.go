package scriptlet

import (
	"maps"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/text/shquote"
)

// Machine is a newly installed system, with a package's dependencies and nothing else.
// Each answer is Yes or No only where there is evidence.
type Machine struct {
	// Release is zero for a machine that may be any of the package system's.
	Release system.OSRelease
	// File says what is at a real path, apart from the package itself.
	File func(name string) Presence
	// Program says whether a program is on PATH, given which dependencies are installed.
	Program func(name string, with system.Dependencies) shelleval.Truth
	Account func(name string) shelleval.Truth
	// Never reports whether a path is in a bundle's tree and not of it. Nothing unseen adds a program there.
	Never func(name string) bool
}

// Release is one version of a package, with the files that it unpacks by their real paths.
type Release struct {
	*Simulator
	Payload func(name string) *artifact.File
}

// Passage is one event in a package's life on a Machine.
type Passage struct {
	// After tells the events before it. It is empty for a first install.
	After []system.Event
	// Stopped means that the administrator has stopped the services.
	Stopped bool
	Runs    []Run
	// Faults lists the commands of each run that are sure to fail.
	Faults map[*shelleval.Command]Fault
	// Failed is the run that made the manager give up, if one did.
	Failed *Run
	end    *clean
}

// Dangles reports whether the event leaves a link at a path that leads to nothing, before any service has run.
func (p Passage) Dangles(link string) (target string, dangles bool) {
	idle := &disk{initial: p.end.disk.initial, log: slices.DeleteFunc(slices.Clone(p.end.disk.log), func(e effect) bool {
		return e.kind == serves
	})}
	target, found := idle.find(link, true)
	return target, found.Exists == shelleval.No && idle.test("-L", link) == shelleval.Yes
}

// Live takes a package through every order of events that users meet: an
// install, and then an upgrade, or a removal and another install. With an
// earlier release, it adds the upgrade from that. No event follows one that fails.
func (r Release) Live(machine *Machine, earlier *Release) []Passage {
	var passages []Passage
	then := func(before *Passage, scenario Scenario, old Release) *Passage {
		if before == nil || before.Failed != nil || r.system.Scripts.Calls[scenario.Event] == nil {
			return nil
		}
		next := before.next(scenario, old, r)
		passages = append(passages, next)
		return &next
	}
	fresh, same := &Passage{end: newClean(machine)}, r.pkg.Version.String()
	installed := then(fresh, Scenario{Event: system.Install}, r)
	then(installed, Scenario{Event: system.Upgrade, Other: same}, r)
	removed := then(installed, Scenario{Event: system.Remove}, r)
	idle := removed
	if installed != nil && installed.end.running != shelleval.No {
		then(installed, Scenario{Event: system.Upgrade, Other: same, Stopped: true}, r)
		idle = then(installed, Scenario{Event: system.Remove, Stopped: true}, r)
	}
	// Most purges come before anything has removed the dependencies.
	then(idle, Scenario{Event: system.Purge, KeepsDependencies: true}, r)
	if r.system.Scripts.Calls[system.Reinstall] != nil {
		then(removed, Scenario{Event: system.Reinstall}, r)
	}
	if purged := then(removed, Scenario{Event: system.Purge}, r); purged != nil {
		removed = purged
	}
	if !r.system.Scripts.NoRemoval {
		then(removed, Scenario{Event: system.Install}, r)
	}
	then(installed, Scenario{Event: system.Abort, Other: same}, r)
	if slices.ContainsFunc(r.pkg.Deb.Triggers, artifact.Trigger.IsInterest) {
		then(installed, Scenario{Event: system.Triggered}, r)
	}
	if earlier != nil {
		old := fresh.next(Scenario{Event: system.Install}, *earlier, *earlier)
		then(&old, Scenario{Event: system.Upgrade, Other: earlier.pkg.Version.String()}, *earlier)
	}
	return passages
}

// next runs one event, in which old's removal scripts and arriving's install scripts take part.
func (p Passage) next(scenario Scenario, old, arriving Release) Passage {
	c := p.end.clone()
	next := Passage{Stopped: scenario.Stopped, Faults: c.faults, end: c}
	if p.end.Event != "" {
		next.After = append(slices.Clone(p.After), p.end.Event)
	}
	if scenario.Stopped {
		c.running = shelleval.No
	}
	c.host = &host{Simulator: arriving.Simulator, Scenario: scenario}
	steps := arriving.steps(scenario)
	for i, step := range steps {
		c.moveFiles(steps[:i+1], old, arriving)
		of, seen := arriving, scenario
		if step.Outgoing() && scenario.Event == system.Upgrade {
			of, seen.Other = old, arriving.pkg.Version.String()
			step = old.steps(seen)[i]
		}
		run, found := c.run(of, seen, step)
		if retry := arriving.system.Scripts.Retry; found && run.Failure != nil && retry != "" && step.Outgoing() &&
			scenario.Event == system.Upgrade {
			step.Args = []shelleval.Word{shelleval.Word(retry), shelleval.Word(scenario.Other), step.Args[1]}
			if again, retried := c.run(arriving, scenario, step); retried && again.Failure == nil {
				run = again
			}
		}
		if found {
			run.Earlier = of.Simulator != arriving.Simulator
			if next.Runs = append(next.Runs, run); run.Failure != nil {
				next.Failed = &next.Runs[len(next.Runs)-1]
				return next
			}
		}
	}
	if scenario.Event == system.Install {
		c.applyDeclared()
	}
	return next
}

// moveFiles does what the manager does to the payload just before the last of the steps.
func (c *clean) moveFiles(steps []Step, old, arriving Release) {
	step, protocol := steps[len(steps)-1], arriving.system.Scripts
	entering := len(steps) > 1 && steps[len(steps)-2].Phase != step.Phase
	erase := func(goes func(*artifact.File) bool) {
		c.disk.add(effect{kind: erases, sure: true, payload: func(name string) *artifact.File {
			if file := old.Payload(name); file != nil && goes(file) {
				return file
			}
			return nil
		}})
	}
	keepsSettings := arriving.system.Unpacking.ConffilesOutliveRemoval || protocol.NoRemoval
	switch {
	case step.Event == system.Abort:
	case entering && step.Phase == system.Unpacked:
		c.disk.add(effect{kind: unpacks, sure: true, payload: arriving.Payload})
	case step.Event == system.Purge:
		erase(func(file *artifact.File) bool { return file.Role.IsConfig() })
	case entering && step.Phase == system.Removed:
		for file := range old.pkg.Files.All() {
			if file.Role.IsConfig() && keepsSettings {
				c.disk.add(effect{kind: puts, path: shelleval.Word(file.Path), file: file})
			}
		}
		erase(func(file *artifact.File) bool { return !keepsSettings || !file.Role.IsConfig() })
	}
	lastOfOld := artifact.PostInstall
	if protocol.CleansUpLast() {
		lastOfOld = artifact.PostRemove
	}
	if step.Event == system.Upgrade && step.Kind == lastOfOld && old.Simulator != arriving.Simulator {
		erase(func(file *artifact.File) bool {
			return file.Kind != artifact.Directory && !file.Role.IsConfig() && arriving.Payload(file.Path) == nil
		})
	}
}

// run evaluates one script on the machine.
func (c *clean) run(of Release, scenario Scenario, step Step) (Run, bool) {
	c.host, c.payload = &host{Simulator: of.Simulator, Scenario: scenario}, of.Payload
	if step.Kind == of.system.Scripts.Sysusers && step.Kind == artifact.PreInstall {
		c.applySysusers()
	}
	script, found := of.script(step.Kind)
	if !found {
		return Run{}, false
	}
	// The interpreter has to start before it can read a line.
	if interpreter := shelleval.Interpreter(script)[0]; interpreter != "/bin/sh" && interpreter != "<lua>" {
		trial, start := c.clone(), script
		trial.faults = c.faults
		start.Interpreter, start.Body = []string{"/bin/sh"}, []byte(shquote.Word(interpreter))
		if run := of.evaluate(trial.answers(step), scenario, step, start); run.Failure != nil {
			return run, true
		}
	}
	c.askedOfState = false
	run := of.evaluate(c.answers(step), scenario, step, script)
	run.AskedOfState = c.askedOfState
	if run.Unseen() || len(run.Refusals) > 0 {
		c.anythingHappens()
	}
	return run, true
}

func (c *clean) clone() *clean {
	next := *c
	next.disk = &disk{initial: c.disk.initial, log: slices.Clip(c.disk.log)}
	next.accounts, next.faults = maps.Clone(c.accounts), map[*shelleval.Command]Fault{}
	return &next
}
