package model

import (
	"slices"
	"time"
)

// Promise 2: a new version is on trial.

// reaction is how long a rollback may take to follow a plain failure.
const reaction = 4 * time.Second

// failuresRolledBack finds a version that stayed active after it broke a service that worked.
func (o *oracle) failuresRolledBack() *Violation {
	for i, t := range o.tenures {
		if t.cause != requested || o.NoRollback || o.releases[t.version].Fault == "" {
			continue
		}
		for _, run := range o.runsIn(t.span, t.version) {
			failure, how := run.Ended, "crashed"
			if run.End != Crashed {
				failure, how = o.working(run).from+HealthTimeout+2*time.Second, "was unhealthy"
			}
			deadline := max(failure, o.promptAfter(t.from)) + reaction
			if run.Service == Second || o.preparedAt(run) < t.from || deadline > min(t.to, o.Now) ||
				run.End != Crashed && (!o.Probe || o.releases[t.version].Fault != Sick || run.Ended < deadline) {
				continue
			}
			watched := span{max(run.Began, o.promptAfter(t.from)+1), deadline}
			if o.undisturbed(watched) && !o.cutShort(watched) && !o.mayHavePassed(t.version, span{0, run.Began}) &&
				o.workedBefore(t) && o.targetsBefore(i).certain {
				return violation("2 a bad version stays active",
					"%s %s on v%d at %s", run.Service, how, t.version, failure)
			}
		}
	}
	return nil
}

// promptAfter is the end of the event in which a moment lies, unless that is a wait.
func (o *oracle) promptAfter(moment time.Duration) time.Duration {
	for _, a := range o.acts {
		if a.has(moment) && a.Kind != Wait {
			moment = a.to
			break
		}
	}
	return moment
}

// workedBefore reports whether the main service surely worked when it last ran before a tenure.
// What a bad version did while it was on trial does not count.
func (o *oracle) workedBefore(t tenure) bool {
	run, found := o.lastRun(t.asked, func(run Run) bool {
		return run.Service != Second && (!o.doomed(run) || run.End == Crashed)
	})
	before := o.working(run).within(span{0, t.asked})
	return found && run.End != Crashed && before.length() > 3*time.Second && o.unhealthy(run, span{0, t.from}) == 0 &&
		!o.happened(span{run.Began, t.asked}, Remove, Purge) &&
		(run.Ended > t.asked || o.mayHavePassed(run.Version, before)) &&
		!o.crashedLately(run, t.asked)
}

// crashedLately reports whether the service manager began a run after a crash, less than a minute before a time.
func (o *oracle) crashedLately(run Run, before time.Duration) bool {
	previous, found := o.lastRun(run.Began, func(other Run) bool { return other.Service == run.Service })
	return found && previous.End == Crashed && previous.Version == run.Version && previous.Ended > before-time.Minute
}

func (o *oracle) hookFailuresUndone() *Violation {
	a := o.acts[len(o.acts)-1]
	if a.Cut || !slices.ContainsFunc(o.FailedHooks, a.has) || len(o.tenures) < 2 {
		return nil
	}
	last, before := o.tenures[len(o.tenures)-1], o.tenures[len(o.tenures)-2]
	if last.cause == requested && a.has(last.from) && before.version != 0 {
		return violation("2 a failed hook is not undone", "v%d is active", last.version)
	}
	for i, t := range o.tenures {
		// The version before may come back only if it could still become good.
		if t.cause == hookUndone && a.has(t.from) && i >= 2 && t.version != o.tenures[i-2].version {
			return o.checkTarget(i - 1)
		}
	}
	return nil
}

// checkTarget checks the version to which tenure i was rolled back.
func (o *oracle) checkTarget(i int) *Violation {
	known, from, to := o.targetsBefore(i), o.tenures[i].version, o.tenures[i+1].version
	if !known.unclear && !slices.Contains(known.versions, to) && !slices.Contains(known.versions, from) {
		return violation("2 a rollback goes to the wrong version",
			"from v%d to v%d, not one of %v", from, to, known.versions)
	}
	return nil
}

// targetKept finds a version that was deleted although a rollback could need it.
func (o *oracle) targetKept() *Violation {
	n := len(o.tenures) - 1
	if n < 1 || o.installed == 0 {
		return nil
	}
	now, a := o.tenures[n], o.acts[len(o.acts)-1]
	if a.Kind == Rollback && now.cause == byHand && now.version == o.tenures[n-1].version {
		return violation("2 ctl rollback stays on the version", "v%d", now.version)
	}
	known := o.targetsBefore(n)
	kept := func(version int) bool { return slices.Contains(o.Kept, version) }
	if known.certain && !known.unclear && !o.mayHavePassed(now.version, span{0, o.Now}) &&
		!slices.ContainsFunc(known.versions, kept) {
		return violation("2 the rollback target is deleted", "none of %v is among %v", known.versions, o.Kept)
	}
	// The default keep, 2, counts versions, however often the active one was installed.
	for ; n > 0 && o.tenures[n].cause == requested && o.Keep == 0; n-- {
		if before := o.tenures[n-1]; before.version != now.version {
			// A ctl rollback gives a version up, even if it is cut short.
			if before.cause == requested && o.hasPassed(before) && !o.happened(before.span, Rollback) &&
				!kept(before.version) {
				return violation("2 the version before is deleted", "v%d is not among %v", before.version, o.Kept)
			}
			break
		}
	}
	return nil
}
