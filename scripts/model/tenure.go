package model

import (
	"slices"
	"time"
)

// cause is why a version became active.
type cause string

const (
	// requested is an install, or ctl activate.
	requested  cause = "requested"
	byHand     cause = "ctl rollback"
	hookUndone cause = "a failed hook"
	rolledBack cause = "rolled back"
	// returned is to the installed version, after a rollback.
	returned cause = "returned"
	// unknown is a removal, or what follows from a command that was cut short.
	unknown cause = "unknown"
)

// tenure is the time for which a version was active.
type tenure struct {
	span
	version int
	cause   cause
	// asked is when the event began that made the swap, if one did.
	asked time.Duration
}

func (o *oracle) explainSwaps() {
	for _, swap := range o.Swaps[len(o.tenures):] {
		t := tenure{span{swap.At, Never}, swap.Version, "", swap.At}
		var last tenure
		if len(o.tenures) > 0 {
			o.tenures[len(o.tenures)-1].to = swap.At
			last = o.tenures[len(o.tenures)-1]
		}
		a := o.acts[len(o.acts)-1]
		first := swap.Foreground && !slices.ContainsFunc(o.tenures, func(t tenure) bool { return t.asked == a.from })
		// A script may roll back to the very version that it then installs.
		later := o.Swaps[len(o.tenures)+1:]
		twice := len(later) > 0 && later[0].Foreground && later[0].Version == swap.Version && last.version != swap.Version
		switch {
		case swap.Version == 0, twice:
			t.cause = unknown
		case slices.ContainsFunc(o.FailedHooks, span{max(last.from, a.from), swap.At}.has):
			t.cause = hookUndone
		case first && a.Kind == Install && swap.Version == a.Release.Version,
			first && a.Kind == Activate && swap.Version == o.installed:
			t.cause, t.asked = requested, a.from
		case first && a.Kind == Rollback:
			t.cause, t.asked = byHand, a.from
		case a.Kind == PowerCut && swap.Foreground || o.cutShort(span{swap.At, swap.At}):
			t.cause = unknown
		case last.cause == rolledBack && swap.Version == o.tenures[len(o.tenures)-2].version && o.askedFor(swap):
			t.cause = returned
		default:
			t.cause = rolledBack
		}
		o.tenures = append(o.tenures, t)
	}
}

// askedFor reports whether a swap is to the version that was last requested.
func (o *oracle) askedFor(swap Swap) bool {
	for _, t := range slices.Backward(o.tenures) {
		if t.cause == requested {
			return t.version == swap.Version
		}
	}
	return false
}

// sinceRequest is a tenure, together with the earlier ones in which its version may have begun the same trial.
func (o *oracle) sinceRequest(i int) span {
	s := o.tenures[i].span
	for _, t := range slices.Backward(o.tenures[:i+1]) {
		if t.version == o.tenures[i].version {
			if s.from = t.from; t.cause == requested {
				break
			}
		}
	}
	return s
}

// mayHavePassed reports whether some service had worked on a version, by a time, for about as long as a trial.
func (o *oracle) mayHavePassed(version int, s span) bool {
	total := map[string]time.Duration{}
	for _, run := range o.runsIn(s, version) {
		if o.doomed(run) || o.unhealthy(run, s) >= o.life(run).within(s).length() {
			continue
		}
		if total[run.Service] += o.life(run).within(s).length(); total[run.Service] > StableFor-time.Second {
			return true
		}
	}
	return false
}

// hasPassed reports whether a tenure surely had a whole trial: for a while, all that
// ran was of its version, and stayed up and healthy or was no better before.
func (o *oracle) hasPassed(t tenure) bool {
	runs := o.runsIn(t.span, t.version)
	if slices.ContainsFunc(runs, func(run Run) bool { return o.failed(run, t.span) && !o.excused(run, t) }) {
		return false
	}
	return slices.ContainsFunc(runs, func(run Run) bool {
		from := max(o.working(run).from, t.from)
		trial := span{from, from + StableFor + HealthTimeout + reaction}
		holdsOpen := func(other Run) bool {
			troubled := other.Began > from+time.Second || o.unhealthy(other, trial) > 0
			return o.life(other).within(span{from + time.Second, trial.to}).length() > 0 &&
				(other.Began < t.from || troubled && !o.excused(other, t))
		}
		return run.Began >= t.from && min(o.life(run).to, t.to) >= trial.to && o.unhealthy(run, trial) == 0 &&
			!o.cutShort(trial) && o.undisturbed(span{from + HealthTimeout, trial.to}) &&
			!slices.ContainsFunc(o.Runs, holdsOpen)
	})
}

// anyFailed reports whether any service failed on a tenure's version.
func (o *oracle) anyFailed(t tenure) bool {
	return slices.ContainsFunc(o.runsIn(t.span, t.version), func(run Run) bool { return o.failed(run, t.span) })
}

// wasWorking reports whether some service surely worked when a tenure was replaced.
func (o *oracle) wasWorking(t tenure, replaced time.Duration) bool {
	before := span{replaced - 3*time.Second, replaced}
	return !o.cutShort(before) && !o.anyFailed(t) &&
		slices.ContainsFunc(o.runsIn(t.span, t.version), func(run Run) bool {
			return run.Began >= t.from && o.working(run).within(before) == before && o.unhealthy(run, t.span) == 0
		})
}

// targets is what may be the rollback target.
type targets struct {
	versions []int
	// certain says that there is one, and passed that some version surely passed a trial.
	certain, passed bool
	// doubtful says that one may have.
	doubtful bool
	// unclear says that the past is too tangled to rule a version out.
	unclear bool
}

// targetsBefore works out the rollback target for tenure n, from those before it.
func (o *oracle) targetsBefore(n int) targets {
	var known targets
	for i, t := range o.tenures[:n] {
		next := o.tenures[i+1]
		if slices.Contains(known.versions, t.version) && !known.passed && o.anyFailed(t) {
			// It was only the best that there was, and has failed since.
			known.certain = false
		}
		switch {
		case t.version == 0:
			known = targets{unclear: true}
		case next.cause == unknown || next.cause == byHand || t.cause == returned && next.cause != requested ||
			o.happened(span{t.from + 1, t.to}, Rollback) && o.cutShort(t.span):
			known = targets{unclear: true}
		case next.cause == rolledBack:
			known.versions = []int{next.version}
		case next.cause == hookUndone:
		case o.hasPassed(t) && t.cause != unknown:
			known = targets{versions: []int{t.version}, certain: true, passed: true}
		case o.mayHavePassed(t.version, span{0, t.to}):
			known.versions, known.doubtful = append(known.versions, t.version), true
			known.certain = known.certain || o.wasWorking(t, next.asked)
		case known.passed:
		case o.wasWorking(t, next.asked) && !known.doubtful && !known.unclear:
			known.versions, known.certain = []int{t.version}, true
		case len(o.runsIn(t.span, t.version)) > 0:
			known.versions = append(known.versions, t.version)
		}
	}
	return known
}
