package model

import (
	"slices"
	"time"
)

// Promises 1, 3 and 4, where they say what runs.

// choice is yes or no, where the promises decide.
type choice int

const (
	either choice = iota
	yes
	no
)

// wish is how the administrator, or else the package, has left a service.
type wish struct {
	running, enabled choice
	since            time.Duration
}

// noteWishes follows an event. Before is the version that was installed until then.
func (o *oracle) noteWishes(a act, before int) {
	w := o.wishes[a.Service]
	switch a.Kind {
	case StartUp, Restart:
		w.running = yes
	case Stop:
		// To stop what is not running leaves no trace, so a start that was due may still come.
		if a.wasUp {
			w.running, w.since = no, a.to
		} else if w.running == yes {
			w.running = either
		}
	case Disable:
		w.enabled = no
	}
	for name, w := range o.wishes {
		switch has := slices.Contains(a.Release.Services(), name); {
		case (a.Kind == Remove || a.Kind == Purge) && !a.Cut:
			*w = wish{running: no, enabled: no, since: a.to}
		case a.Kind == Remove || a.Kind == Purge:
			*w = wish{}
		case a.Kind == Install && o.Split && name == Second && !has:
			// Its package is removed, so no rollback brings it back.
			*w = wish{}
		case a.Kind == Install && has && !o.has(before, name) && !o.activeHad(name, a.from):
			if *w = (wish{}); !a.Cut && o.Active() == a.Release.Version && !o.cutShort(span{a.from, a.from}) {
				*w = wish{running: yes, enabled: yes}
			}
		case o.reintroduced(name, a) && (w.running != yes || w.enabled != yes):
			*w = wish{}
		}
		if a.Kind == Reboot || a.Kind == PowerCut || a.Cut && a.Power {
			// A rollback brings back a dropped service as it was left, whatever a boot would have made of it.
			if w.since = a.to; o.has(o.Active(), name) {
				w.running = w.enabled
			} else if w.running != w.enabled {
				w.running = either
			}
		}
		if w.running == yes && o.mayStayDown(name, a) {
			w.running = either
		}
	}
}

// mayStayDown reports whether an event may have left a service down with nobody bound to start it.
func (o *oracle) mayStayDown(name string, a act) bool {
	enabled := o.wishes[name].enabled == yes
	if o.unfinished != nil && !enabled {
		return true
	}
	// Only a change of version revives a crashed service, and only one that is enabled.
	run, found := o.lastOf(name)
	return o.NoRespawn && (name == Second && o.during(span{a.from, a.to + 1}, Broken) > 0 ||
		found && run.End == Crashed && (!enabled || o.Restart == "never" || !o.releases[run.Version].crashes()))
}

func (o *oracle) has(version int, service string) bool {
	return version != 0 && slices.Contains(o.releases[version].Services(), service)
}

// activeHad reports whether the version that was active at a moment has a service.
func (o *oracle) activeHad(service string, moment time.Duration) bool {
	return slices.ContainsFunc(o.tenures, func(t tenure) bool { return t.has(moment) && o.has(t.version, service) })
}

// reintroduced reports whether an event brought back a service other than by a rollback, which makes it a new one.
func (o *oracle) reintroduced(service string, a act) bool {
	for i, t := range o.tenures {
		if i > 0 && a.has(t.from) && t.cause != rolledBack && t.cause != byHand && t.cause != hookUndone &&
			o.has(t.version, service) && !o.has(o.tenures[i-1].version, service) {
			return true
		}
	}
	return false
}

// lastLook is the time from ctl's last look at a service to its start. A stop within that goes unseen.
const lastLook = 300 * time.Millisecond

func (o *oracle) wishesKept() *Violation {
	for _, name := range []string{Main, Renamed, Second} {
		w := o.wishes[name]
		if run, found := o.lastOf(name); found && w.running == no && run.Began > w.since {
			if o.preparedAt(run) > w.since+lastLook || !o.happened(span{w.since, w.since}, Stop) {
				return violation("3 a stopped service is started", "%s, at %s", name, run.Began)
			}
			w.running = either
		}
		if o.quiet() && o.unfinished == nil && o.has(o.Active(), name) &&
			w.enabled != either && o.Services[name].Enabled != (w.enabled == yes) {
			return violation("7 a service's enablement changes", "%s has enabled = %t", name, o.Services[name].Enabled)
		}
	}
	return nil
}

// servicesRun checks, once all is quiet, that the active version's services run
// it as it was shipped, and that no others run.
func (o *oracle) servicesRun() *Violation {
	if !o.quiet() || o.unfinished != nil {
		return nil
	}
	active := o.releases[o.Active()]
	if o.installed != 0 && active.Version != o.installed && o.tenures[len(o.tenures)-1].cause == requested {
		return violation("1 the installed version is not activated", "v%d is active", active.Version)
	}
	for _, name := range []string{Main, Renamed, Second} {
		run, live := o.Live(name)
		last, ran := o.lastOf(name)
		sound := !active.crashes()
		if name == Second {
			sound = o.during(span{o.Now - quietAfter, o.Now}, Broken) == 0
		}
		switch recent := ran && last.Ended > o.Now-HealthTimeout; {
		case o.mayHaveGivenUp():
		case !o.has(active.Version, name) && recent:
			return violation("4 a service outlives its version", "%s runs, with v%d active", name, active.Version)
		case !o.has(active.Version, name):
		case live && run.Version != active.Version && o.Restart != "never":
			return violation("1 a service is left on an old version",
				"%s runs v%d, not v%d", name, run.Version, active.Version)
		case recent && last.Version == active.Version && last.Flag != active.Flag:
			return violation("4 a version runs with another's command", "%s, on v%d", name, active.Version)
		case recent && last.Version == active.Version &&
			o.edited == "" && last.Key != active.Key && o.Restart != "never":
			return violation("4 a version runs with another's config", "%s, on v%d", name, active.Version)
		case !live && sound && o.wishes[name].running == yes:
			return violation("4 a service is left down", "%s, on v%d", name, active.Version)
		}
	}
	return nil
}
