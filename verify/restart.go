package verify

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

func checkRestartMissing(s *installed) {
	if product := s.Artifact.Product; product != nil && product.RestartsMachine ||
		slices.ContainsFunc(s.peers, func(peer *installed) bool { return peer.Component.RestartsMachine }) {
		return
	}
	for _, d := range s.daemons {
		if d.Resident && !d.PerUser && len(d.Defects) == 0 && s.keepsRunning(d) && !s.restarts(d) {
			s.flag(Finding{
				Severity: Warning, Paths: []string{d.shipped},
				Message: "No script restarts this service on an upgrade, so the old code, with its faults, " +
					"runs on until someone does.",
				Fix: "Restart it after the upgrade if it is running (`" + d.restartCommand() + "`), " +
					"or, in a pkgtool recipe, declare it under `services`.",
			})
		}
	}
}

// keepsRunning reports whether the service is meant to stay up, and runs the product's own code.
func (s *installed) keepsRunning(d *daemon) bool {
	started := slices.ContainsFunc(s.commands(system.Install), func(at site) bool {
		return d.namedBy(at, scriptlet.Start, scriptlet.Restart)
	})
	own := len(d.start.Commands) == 0 || slices.ContainsFunc(d.start.Commands, func(command *shelleval.Command) bool {
		return command.IsProgram() && !s.view.System.Base.HasWhenBooted(command.Name())
	})
	return own && (started || d.Enableable && !strings.Contains(d.Name, "@"))
}

func (s *installed) restarts(d *daemon) bool {
	for _, peer := range s.peers {
		if peer.Version != s.Version {
			continue
		}
		runs, upgrade := peer.Simulate(scriptlet.Scenario{Event: system.Upgrade}), peer.commands(system.Upgrade)
		// A stop that no start follows is another rule's.
		_, acts := d.first(upgrade, scriptlet.Restart, scriptlet.TryRestart, scriptlet.Reload, scriptlet.Stop)
		if acts || mayRestart(upgrade) || slices.ContainsFunc(runs, scriptlet.Run.Unseen) {
			return true
		}
	}
	return false
}

func checkRestartUnsafe(s *installed) {
	upgrade := s.commands(system.Upgrade)
	for _, d := range s.allDaemons() {
		if !d.Resident || d.PerUser {
			continue
		}
		var faults []restartFault
		for i, at := range upgrade {
			if d.namedBy(at, scriptlet.Restart, scriptlet.TryRestart, scriptlet.Stop) && !at.Unlikely &&
				len(faults) < maxEvidence {
				faults = append(faults, s.killsCaller(d, at, upgrade[:i])...)
				faults = append(faults, s.comesTooEarly(d, upgrade, i)...)
			}
		}
		if faults = append(faults, s.unconditionalStarts(d)...); len(faults) > 0 {
			s.flag(restartFinding(d, faults))
		}
	}
}

// restartFault is one way in which an upgrade's restart goes wrong.
type restartFault struct {
	what, fix string
	evidence  []string
}

// restartFinding tells all that is wrong with a service's restart at once, since one edit mends it.
func restartFinding(d *daemon, faults []restartFault) Finding {
	finding := Finding{Severity: Warning, Paths: []string{d.shipped}}
	var whats, fixes []string
	for _, fault := range faults {
		if !slices.Contains(whats, fault.what) {
			whats, fixes = append(whats, fault.what), append(fixes, fault.fix)
		}
		finding.Evidence = append(finding.Evidence, fault.evidence...)
	}
	finding.Message = fmt.Sprintf("An upgrade restarts %s unsafely. %s", d.Name, strings.Join(whats, " "))
	finding.Fix = strings.Join(fixes, " ")
	return finding
}

func (s *installed) killsCaller(d *daemon, at site, earlier []site) []restartFault {
	if !s.mayRunUpgrade(d) || !interrupts(at, earlier) {
		return nil
	}
	later := "`systemd-run --on-active`"
	if d.Manager == unitfile.Launchd {
		later = "a one-time launchd job of its own"
	}
	return []restartFault{{
		what: "When the service itself runs the upgrade, stopping it kills the package manager halfway, " +
			"and the job's result is lost.",
		fix: "Hand the restart to a job that waits for the upgrade to end (" + later + "), " +
			"or, in a pkgtool recipe, declare the service under `services`.",
		evidence: []string{at.cite()},
	}}
}

// interrupts reports whether a stop or restart happens at once, whoever is running the upgrade.
func interrupts(at site, earlier []site) bool {
	queued := slices.ContainsFunc(at.actions, func(action scriptlet.Action) bool { return action.Queued })
	askedWho := slices.ContainsFunc(earlier, func(other site) bool {
		return other.Program == at.Program && slices.ContainsFunc(other.Args, func(arg shelleval.Word) bool {
			return strings.HasPrefix(string(arg), "/proc/") && path.Base(string(arg)) == "cgroup"
		})
	})
	postponed := at.Detached && slices.ContainsFunc(earlier, mayDelay)
	return !postponed && !queued && (at.Certain || !askedWho)
}

// mayDelay reports whether a command sets a job for later, or is a step at
// which a background job may wait. Being in the background alone delays nothing.
func mayDelay(at site) bool {
	switch at.Name() {
	case "at", "batch":
		return true
	case "systemd-run":
		return slices.ContainsFunc(at.Args, func(arg shelleval.Word) bool { return strings.HasPrefix(string(arg), "--on-") })
	}
	return at.Detached && at.IsProgram() && !at.Followed && len(at.actions) == 0
}

// mayRunUpgrade reports whether a package manager may be among the service's own processes. That takes
// root, and either an interpreter of its own, which runs whatever it is sent, or a script that calls a manager.
func (s *installed) mayRunUpgrade(d *daemon) bool {
	if !d.RunsAsRoot() || d.SparesChildren {
		return false
	}
	callsManager := func(trace *shelleval.Trace) bool {
		return slices.ContainsFunc(trace.Commands, scriptlet.ChangesPackages)
	}
	_, bundled := s.runtimeOf(d)
	return bundled || callsManager(d.start) || slices.ContainsFunc(s.view.Entries, func(entry *inventory.Entry) bool {
		// The service's program may run any script of the product that is not a command for people.
		return entry.Package == s.Package && shelleval.IsScript([]byte(entry.Shebang)) &&
			!slices.Contains(inventory.CommandDirs, path.Dir(entry.Path)) && managerCall.Match(entry.Text()) &&
			callsManager(shelleval.Follow(s.view.Format, s.files, []string{entry.Path}, nil))
	})
}

// managerCall picks the scripts that are worth following.
var managerCall = regexp.MustCompile(`(?m)^[^#\n]*\b(` + strings.Join(system.PackageChangers(), "|") + `) `)

// comesTooEarly finds what the restart at upgrade[i] should have waited for.
func (s *installed) comesTooEarly(d *daemon, upgrade []site, i int) []restartFault {
	at, later := upgrade[i], upgrade[i+1:]
	_, again := d.first(later, scriptlet.Start, scriptlet.Restart, scriptlet.TryRestart)
	if again || at.Detached || d.namedBy(at, scriptlet.Stop) {
		return nil
	}
	early := func(what string, other site) []restartFault {
		return []restartFault{{what, "Make the restart the last step.", []string{at.cite(), other.cite()}}}
	}
	if at.run.Phase == system.BeforeUnpack {
		return early("The restart comes before the new files do, so the old version runs on.", at)
	}
	reloaded := slices.ContainsFunc(upgrade[:i], func(other site) bool {
		return reloadsManager(other) && other.run.Phase == system.Unpacked
	})
	for _, next := range later {
		for _, change := range next.changes {
			if (change.Kind == scriptlet.Links || next.Name() == "mv") && change.Path.Known() &&
				d.runsThrough(string(change.Path)) {
				return early("The restart comes before the link is swapped, so the old version runs on.", next)
			}
		}
		if !reloaded && next.run == at.run && reloadsManager(next) {
			return early("The restart comes before daemon-reload, so it uses the old unit.", next)
		}
	}
	return nil
}

// reloadsManager is also true of enabling a unit, which reloads unless told not to.
func reloadsManager(at site) bool {
	return slices.ContainsFunc(at.actions, func(action scriptlet.Action) bool {
		return action.Verb == scriptlet.ReloadManager ||
			action.Verb == scriptlet.Enable && at.Name() == "systemctl" && !shelleval.Flags(at.Args).Long("no-reload")
	})
}

// unconditionalStarts finds a start that does not ask whether the administrator wants the service running.
func (s *installed) unconditionalStarts(d *daemon) []restartFault {
	starts := func(at site) bool {
		return at.Certain && slices.ContainsFunc(at.actions, func(action scriptlet.Action) bool {
			return (action.Verb == scriptlet.Start || action.Verb == scriptlet.Restart) && !action.ByPolicy &&
				action.Names(d.Service)
		})
	}
	// Installer's scripts cannot tell an upgrade from an install, and launchd keeps a disabled job down.
	if d.Manager == unitfile.Launchd || !slices.ContainsFunc(s.commands(system.Upgrade), starts) {
		return nil
	}
	stopped := s.sitesOf(s.Simulate(scriptlet.Scenario{Event: system.Upgrade, Stopped: true}))
	i := slices.IndexFunc(stopped, starts)
	if i < 0 {
		return nil
	}
	return []restartFault{{
		what:     "It starts the service even where the administrator has stopped and disabled it.",
		fix:      "Start it only on a first install, and use `try-restart` on an upgrade.",
		evidence: []string{stopped[i].cite()},
	}}
}
