package model

import (
	"slices"
	"time"
)

// Promise 3: only a regression condemns.

// failed reports whether a run crashed in a span, or may have been unhealthy for the whole timeout.
func (o *oracle) failed(run Run, s span) bool {
	return run.End == Crashed && s.has(run.Ended) || o.unhealthy(run, s) > HealthTimeout-time.Second
}

// excused reports whether a run's service was surely no better before a tenure, for a local reason.
func (o *oracle) excused(run Run, t tenure) bool {
	last, found := o.lastRun(t.asked, func(other Run) bool { return other.Service == run.Service })
	lately := span{t.asked - HealthTimeout - 4*time.Second, t.asked}
	switch {
	case !found:
		// A renamed service has to be as good as it was under its other name.
		renames := slices.ContainsFunc(o.Runs, func(other Run) bool { return other.Service == Renamed })
		return run.Service == Second && !renames
	case o.cutShort(lately) || o.releases[last.Version].Fault != "":
		return false
	case run.Service == Second && o.during(lately, Broken) == lately.length():
		return last.Began > t.asked-2*StartDelay-time.Second
	}
	return run.End != Crashed && o.unhealthy(last, lately) == lately.length()
}

func (o *oracle) rollbacksJustified() *Violation {
	for i := 0; i+1 < len(o.tenures); i++ {
		t, next, trial := o.tenures[i], o.tenures[i+1], o.sinceRequest(i)
		if next.cause != rolledBack {
			continue
		}
		failures := slices.DeleteFunc(o.runsIn(trial, t.version), func(run Run) bool { return !o.failed(run, trial) })
		switch {
		case o.NoRollback:
			return violation("2 rollback: false is ignored", "v%d was rolled back", t.version)
		case len(failures) == 0 && o.during(trial, Broken) == 0:
			return violation("3 a sound version is rolled back", "nothing failed on v%d", t.version)
		case len(failures) == 0:
			// The second service was killed before its program began.
		case t.cause == requested && !slices.ContainsFunc(failures, func(run Run) bool { return !o.excused(run, t) }):
			return violation("3 an old fault condemns a version",
				"%s was no better before v%d", failures[0].Service, t.version)
		case !o.happened(span{t.from + 1, t.to}, Rollback) && o.hasPassed(o.untilFailure(t, failures)):
			return violation("2 a good version is rolled back", "v%d had passed its trial", t.version)
		}
		if found := o.checkTarget(i); found != nil {
			return found
		}
	}
	return nil
}

// untilFailure is the part of a tenure before the first sign of any of its failures.
func (o *oracle) untilFailure(t tenure, failures []Run) tenure {
	for _, run := range failures {
		if run.End == Crashed {
			t.to = min(t.to, run.Ended-1)
		}
	}
	for _, a := range o.acts {
		if a.Kind == Begin && t.has(a.from) && a.Condition != Busy && a.Condition != Swamped {
			t.to = a.from - 1
		}
	}
	return t
}

// outageForgiven finds a version that stays rolled back although the one before is just as unhealthy.
func (o *oracle) outageForgiven() *Violation {
	for i := 1; i < len(o.tenures); i++ {
		tried, t := o.tenures[i-1], o.tenures[i]
		if t.cause == returned && slices.ContainsFunc(o.tenures[:i], func(earlier tenure) bool {
			return earlier.cause == returned && earlier.from >= o.sinceRequest(i).from
		}) {
			return violation("3 a version is returned to twice", "v%d", t.version)
		}
		if tried.cause == returned && t.cause == rolledBack && o.onlyOutage(tried, o.tenures[i-2].from) {
			return violation("3 an outage condemns a version", "v%d, after the return to it", tried.version)
		}
		services := o.releases[t.version].Services()
		if t.cause != rolledBack || tried.cause != requested ||
			!slices.Equal(services, o.releases[tried.version].Services()) ||
			slices.ContainsFunc(o.runsIn(tried.span, tried.version), func(run Run) bool { return run.End == Crashed }) {
			continue
		}
		compared := span{tried.to - HealthTimeout, t.from + 3*HealthTimeout + 2*reaction}
		steady := slices.DeleteFunc(o.runsIn(t.span, t.version), func(run Run) bool {
			return !(span{t.from, t.from + HealthTimeout}).has(run.Began) || run.Ended < compared.to
		})
		if compared.to < min(t.to, o.Now) && len(steady) == len(services) &&
			o.during(compared, Outage) == compared.length() &&
			o.undisturbed(span{o.promptAfter(t.from) + 1, compared.to}) && !o.cutShort(compared) {
			return violation("3 an outage condemns a version", "v%d is as unhealthy as v%d was", t.version, tried.version)
		}
	}
	return nil
}

// onlyOutage reports whether all that ailed a tenure is an outage that has lasted since before it.
func (o *oracle) onlyOutage(t tenure, since time.Duration) bool {
	whole := span{since, t.to}
	return o.releases[t.version].Fault == "" && o.during(whole, Outage) == whole.length() &&
		o.during(whole, Broken) == 0 && o.undisturbed(span{o.promptAfter(t.from) + 1, t.to})
}
