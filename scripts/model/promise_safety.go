package model

import (
	"maps"
	"slices"
	"time"
)

func ships(release Release, path string) bool { return release.Plugin && path == PluginPath }

// nothingLost is promise 5: nothing that we did not ship is lost.
func (o *oracle) nothingLost() *Violation {
	if o.edited != "" && o.machine.Read(ConfigPath) != o.edited {
		return violation("4 edited config is touched", "it reads %q", o.machine.Read(ConfigPath))
	}
	for _, path := range slices.Sorted(maps.Keys(o.added)) {
		added := o.added[path]
		// What an old process adds is seen only when that has stopped.
		due := !added.ByService || o.quiet() && !o.mayHaveGivenUp() && o.Restart != "never"
		switch {
		case !o.machine.Holds(added.Content):
			return violation("5 an added file is destroyed", "%s", path)
		case o.Active() == 0 || o.unfinished != nil || !due:
		case ships(o.releases[o.Active()], path):
			if o.machine.Read(path) != "shipped\n" {
				return violation("5 an added file hides a shipped one", "%s", path)
			}
		case o.machine.Read(path) != added.Content && !o.arrives(added):
			return violation("5 an added file is missing", "%s reads %q in v%d", path, o.machine.Read(path), o.Active())
		}
	}
	return nil
}

// arrives reports whether an added file was only in the middle of its move,
// which is allowed while no service runs from the active version.
func (o *oracle) arrives(added Event) bool {
	if len(o.runsIn(span{o.Now, o.Now}, o.Active())) > 0 {
		return false
	}
	o.machine.Do(Event{Kind: Wait, For: 200 * time.Millisecond})
	o.Truth = o.machine.Truth()
	o.explainSwaps()
	return o.machine.Read(added.Path) == added.Content
}

// nothingInterrupted is promise 6: when in doubt, do not interrupt.
func (o *oracle) nothingInterrupted() *Violation {
	for _, run := range o.Runs {
		if run.Gutted {
			return violation("6 a version is deleted in use", "%s ran v%d", run.Service, run.Version)
		} else if run.End != ByProduct {
			continue
		}
		// A service may become busy between the last answer and the stop.
		before := span{run.Ended - time.Second, run.Ended}
		removed := o.happened(o.life(run), Remove, Purge) || o.unfinished != nil && o.unfinished.Kind != Install
		switch {
		case removed:
			// A removal is the administrator's own stop.
		case run.InJob && o.awaitsJob(run):
			return violation("6 a job is interrupted", "%s, at %s", run.Service, run.Ended)
		case o.Restart == "never" && o.neverDropped(run):
			return violation("6 restart: never is ignored", "%s, at %s", run.Service, run.Ended)
		case run.Service == Second || o.working(run).from > before.from:
		case o.during(before, Busy) == before.length():
			return violation("6 a busy service is interrupted", "%s, at %s", run.Service, run.Ended)
		case o.during(before, Swamped) == before.length() && o.unhealthy(run, o.life(run)) == 0:
			return violation("6 a service that is slow to answer is interrupted", "%s, at %s", run.Service, run.Ended)
		}
	}
	return nil
}

// awaitsJob reports whether the product had to wait for the job in which a run ended. It knows a job
// only as the caller of an install, and one that failed leaves nothing to wait with.
func (o *oracle) awaitsJob(run Run) bool {
	for _, a := range slices.Backward(o.acts) {
		if a.Kind == Install && a.ByService && a.from < run.Ended {
			if o.during(a.span, Busy) > 0 || a.from > run.Ended-time.Second {
				// The probe is trusted to know of the job, or that began after the last look.
				return false
			}
			return !a.Failed || !o.happened(span{a.to + 1, run.Ended}, Install, Rollback, Activate)
		}
	}
	return true
}

// neverDropped reports whether every version that came during a run has its service.
func (o *oracle) neverDropped(run Run) bool {
	lacks := func(version int, until time.Duration) bool { return until > run.Began && !o.has(version, run.Service) }
	return !slices.ContainsFunc(o.tenures, func(t tenure) bool { return lacks(t.version, t.to) }) &&
		!slices.ContainsFunc(o.acts, func(a act) bool { return a.Kind == Install && lacks(a.Release.Version, a.to) })
}

// noMisuse is as much of promise 7 as one machine can show: the scripts run without an error of their own.
func (o *oracle) noMisuse() *Violation {
	a := o.acts[len(o.acts)-1]
	sound := a.Release.Fault == "" && o.Active() == a.Release.Version &&
		!slices.ContainsFunc(o.Runs, func(run Run) bool { return o.failed(run, a.span) })
	switch {
	case len(o.Errors) > 0:
		return violation("7 a script has an error", "%s", o.Errors[0])
	case a.Failed && !a.Cut && (a.Kind == Remove || a.Kind == Purge || a.Kind == Collect || a.Kind == Install && sound):
		return violation("7 a sound command fails", "%s", a.Event)
	}
	return nil
}
