package model

import (
	"slices"
	"time"
)

// span is a stretch of time.
type span struct{ from, to time.Duration }

func (s span) length() time.Duration         { return max(0, s.to-s.from) }
func (s span) within(other span) span        { return span{max(s.from, other.from), min(s.to, other.to)} }
func (s span) has(moment time.Duration) bool { return s.from <= moment && moment <= s.to }

func (o *oracle) life(run Run) span { return span{run.Began, min(run.Ended, o.Now)} }

// working is the part of a run after its start.
func (o *oracle) working(run Run) span {
	life := o.life(run)
	if o.Start == Forking {
		life.from += StartDelay
	}
	return life
}

// preparedAt is when the service manager began on a run, at the earliest.
func (o *oracle) preparedAt(run Run) time.Duration {
	if o.Start == Prepared {
		return run.Began - StartDelay - 50*time.Millisecond
	}
	return run.Began
}

// during says for how much of a span a condition held.
func (o *oracle) during(s span, condition Condition) (total time.Duration) {
	from := Never
	for _, a := range o.acts {
		if a.Condition == condition && a.Kind == Begin {
			from = a.from
		} else if a.Condition == condition {
			total, from = total+s.within(span{from, a.from}).length(), Never
		}
	}
	return total + s.within(span{from, Never}).length()
}

func (o *oracle) holds(condition Condition) bool {
	return o.during(span{o.Now, o.Now + 1}, condition) > 0
}

// unhealthy says for how much of a span a run's health probe would fail.
func (o *oracle) unhealthy(run Run, s span) time.Duration {
	switch s = s.within(o.life(run)); {
	case !o.Probe:
		return 0
	case run.Service == Second:
		return min(s.length(), o.during(s, Outage)+o.during(s, Tokenless))
	case o.releases[run.Version].Fault == Sick:
		return s.length()
	}
	return o.during(s, Outage)
}

// doomed reports whether a run will crash by itself.
func (o *oracle) doomed(run Run) bool {
	release := o.releases[run.Version]
	return run.Flag && !release.Flag || run.Key && !release.Key || run.Service != Second && release.crashes()
}

// happened reports whether an event of one of these kinds touches a span.
func (o *oracle) happened(s span, kinds ...Kind) bool {
	return slices.ContainsFunc(o.acts, func(a act) bool {
		return a.from <= s.to && a.to >= s.from && slices.Contains(kinds, a.Kind)
	})
}

// undisturbed reports whether nothing but time has touched the services in a span.
func (o *oracle) undisturbed(s span) bool {
	return !o.happened(s, Install, Remove, Purge, Rollback, Activate,
		StartUp, Stop, Restart, Reboot, PowerCut, Begin, Finish)
}

// cutShort reports whether, in a span, a command had been cut short and no install had finished since.
func (o *oracle) cutShort(s span) bool {
	cut := false
	for _, a := range o.acts {
		if a.from <= s.to && a.Cut {
			cut = true
		} else if a.to <= s.from && a.Kind == Install {
			cut = false
		}
	}
	return cut
}

// mayHaveGivenUp reports whether a restart may be pending because of busy.
func (o *oracle) mayHaveGivenUp() bool {
	if len(o.Swaps) == 0 {
		return false
	}
	since := span{o.Swaps[len(o.Swaps)-1].At, o.Now}
	for _, a := range o.acts {
		if a.Kind == Activate && !a.Failed {
			since.from = max(since.from, a.from)
		}
	}
	return o.holds(Busy) || o.during(since, Busy) > BusyTimeout-time.Second || o.during(since, Swamped) > 0
}

// runsIn lists the runs of a version that were alive in a span.
func (o *oracle) runsIn(s span, version int) []Run {
	return slices.DeleteFunc(slices.Clone(o.Runs), func(run Run) bool {
		return run.Version != version || run.Began > s.to || run.Ended < s.from
	})
}

// lastRun returns the last of the runs before a time that match.
func (o *oracle) lastRun(before time.Duration, match func(Run) bool) (Run, bool) {
	for _, run := range slices.Backward(o.Runs) {
		if run.Began < before && match(run) {
			return run, true
		}
	}
	return Run{}, false
}

// lastOf returns a service's last run.
func (o *oracle) lastOf(service string) (Run, bool) {
	return o.lastRun(Never, func(run Run) bool { return run.Service == service })
}
