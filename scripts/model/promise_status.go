package model

import (
	"fmt"
	"slices"
	"time"
)

// Promise 1: status is observed, never assumed.

func (o *oracle) statusTrue() *Violation {
	if o.installed == 0 {
		return nil
	}
	status := o.machine.Status()
	fmt.Fprintf(o.log, "%sexit 0: %t\n", status.Text, status.OK)
	before := o.Truth
	o.Truth = o.machine.Truth()
	if o.explainSwaps(); !slices.Equal(before.Runs, o.Runs) || len(before.Swaps) != len(o.Swaps) {
		// It was true of neither moment for the whole time.
		return nil
	}
	for _, name := range []string{Main, Renamed, Second} {
		if run, live := o.Live(name); live && status.Running[name] != 0 && status.Running[name] != run.Version {
			return violation("1 status names the wrong version", "%s runs v%d\n%s", name, run.Version, status.Text)
		} else if fault := o.faultOf(name); status.OK && fault != "" {
			return violation("1 status passes "+fault, "%s\n%s", name, status.Text)
		}
	}
	if status.OK && o.Active() != o.installed && o.unfinished == nil {
		return violation("1 status passes a version that is not active", "\n%s", status.Text)
	} else if !status.OK && o.allIsWell() {
		return violation("1 status fails although all is well", "\n%s", status.Text)
	}
	return nil
}

// faultOf says what is plainly wrong with a service, if anything.
func (o *oracle) faultOf(name string) string {
	run, found := o.lastOf(name)
	if !found {
		return ""
	}
	previous, _ := o.lastRun(run.Began, func(other Run) bool { return other.Service == name })
	switch {
	case run.Ended == Never && run.Version != o.Active():
		return "an old process"
	case run.End == Crashed && run.Began > o.tenures[len(o.tenures)-1].from && o.NoRespawn &&
		o.undisturbed(span{run.Ended, o.Now}):
		return "a crashed service"
	case run.Version != o.Active() || !o.undisturbed(span{previous.Began, o.Now}) ||
		previous.Began < o.tenures[len(o.tenures)-1].from:
	case previous.End == Crashed && (run.End == Crashed || run.Ended == Never && o.doomed(run)):
		return "a crash loop"
	}
	return ""
}

// allIsWell reports whether the installed version is active, and nothing has gone wrong with it or is on its way.
func (o *oracle) allIsWell() bool {
	if o.Active() != o.installed || o.unfinished != nil || o.releases[o.installed].Fault != "" {
		return false
	}
	t := o.tenures[len(o.tenures)-1]
	for name, service := range o.Services {
		if last, _ := o.lastOf(name); service.Changing || last.End == Crashed {
			return false
		}
	}
	lately := span{o.Now - reaction, o.Now}
	return t.cause == requested && t.from < lately.from && !o.happened(span{t.from, o.Now}, Rollback) &&
		o.during(span{t.asked - time.Minute, o.Now}, Broken) == 0 && !o.mayHaveGivenUp() &&
		!slices.ContainsFunc(o.Runs, func(run Run) bool {
			ailed := run.End == Crashed || o.unhealthy(run, t.span) > 0
			unsettled := run.Began < t.from || run.Ended != Never || o.working(run).from > lately.from
			return run.Ended > t.from && ailed || run.Ended > lately.from && unsettled
		})
}
