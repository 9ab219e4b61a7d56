package model

import (
	"fmt"
	"io"
	"slices"
	"time"
)

// Violation is a broken promise.
type Violation struct {
	// Rule is the same for each case of one kind. It starts with the promise's number.
	Rule   string
	Detail string
}

func (b *Violation) String() string { return b.Rule + ": " + b.Detail }

func violation(rule, format string, args ...any) *Violation {
	return &Violation{rule, fmt.Sprintf(format, args...)}
}

// oracle knows what was done to a machine and what came of it, and from that what was promised.
type oracle struct {
	Setup
	Truth
	machine Machine
	log     io.Writer

	acts     []act
	releases map[int]Release
	// tenures is Swaps, with why each was made.
	tenures []tenure
	// installed is the version that the package manager last finished with, or 0.
	installed int
	// unfinished is the last command that was cut short, until another makes up for it.
	unfinished *Event
	wishes     map[string]*wish
	added      map[string]Event
	edited     string
}

// act is an event that has happened.
type act struct {
	Event
	Outcome
	span
	// wasUp says that its Service was running, or on its way to that.
	wasUp bool
}

// Play plays a sequence, checks every promise after each event, and returns the
// first violation, if any. It tells log what it does.
func Play(s Sequence, machine Machine, log io.Writer) *Violation {
	o := newOracle(s.Setup, machine, log)
	if found := o.play(s.Events...); found != nil {
		return found
	} else if found := o.awaitQuiet(); found != nil {
		return found
	}
	// Whatever excused the product is now taken away.
	var mends []Event
	for _, condition := range []Condition{Busy, Swamped, Outage, Tokenless, Broken} {
		mends = append(mends, Event{Kind: Finish, Condition: condition})
	}
	if o.unfinished != nil {
		mends = append(mends, Event{Kind: o.unfinished.Kind, Release: o.unfinished.Release})
	} else if o.mayHaveGivenUp() && o.Active() == o.installed {
		mends = append(mends, Event{Kind: Activate})
	}
	if found := o.play(mends...); found != nil {
		return found
	}
	return o.awaitQuiet()
}

func newOracle(setup Setup, machine Machine, log io.Writer) *oracle {
	return &oracle{
		Setup: setup, Truth: machine.Truth(), machine: machine, log: log,
		releases: map[int]Release{}, added: map[string]Event{},
		wishes: map[string]*wish{Main: {}, Renamed: {}, Second: {}},
	}
}

func (o *oracle) awaitQuiet() *Violation {
	for range 10 {
		if o.quiet() {
			return nil
		} else if found := o.play(Event{Kind: Wait, For: quietAfter}); found != nil {
			return found
		}
	}
	return violation("2 the version keeps changing", "%d swaps", len(o.Swaps))
}

func (o *oracle) play(events ...Event) *Violation {
	for _, event := range events {
		if !o.fit(&event) {
			continue
		}
		fmt.Fprintf(o.log, "%9.3f %s\n", o.Now.Seconds(), event)
		_, live := o.Live(event.Service)
		began, wasUp := o.Now, live || o.Services[event.Service].Changing
		outcome := o.machine.Do(event)
		o.Truth = o.machine.Truth()
		o.record(act{event, outcome, span{began, o.Now}, wasUp})
		for _, check := range promises {
			if found := check(o); found != nil {
				return found
			}
		}
	}
	return nil
}

var promises = []func(*oracle) *Violation{
	(*oracle).noMisuse,
	(*oracle).nothingInterrupted, (*oracle).nothingLost,
	(*oracle).rollbacksJustified, (*oracle).outageForgiven, (*oracle).wishesKept,
	(*oracle).failuresRolledBack, (*oracle).hookFailuresUndone, (*oracle).targetKept,
	(*oracle).servicesRun, (*oracle).statusTrue,
}

// fit suits an event to the state of the machine, and reports whether it makes any sense there.
func (o *oracle) fit(e *Event) bool {
	active := o.releases[o.Active()]
	main := active.Services()[0]
	if _, live := o.Live(main); !live || o.Services[main].Changing {
		e.ByService = false
	}
	if e.ByService || e.Service == Main {
		e.Service = main
	}
	switch e.Kind {
	case Remove, Purge:
		return len(o.releases) > 0
	case Rollback, Activate, Collect, EditConfig:
		return o.installed != 0
	case StartUp, Stop, Restart, Disable:
		_, defined := o.Services[e.Service]
		return o.installed != 0 && defined && slices.Contains(active.Services(), e.Service)
	case Begin, Finish:
		return o.holds(e.Condition) == (e.Kind == Finish)
	case AddFile:
		return o.Active() != 0 && !ships(active, e.Path) && o.unfinished == nil
	}
	return true
}

func (o *oracle) record(a act) {
	o.acts = append(o.acts, a)
	before := o.installed
	switch a.Kind {
	case Install:
		if o.releases[a.Release.Version] = a.Release; !a.Cut {
			o.installed, o.unfinished = a.Release.Version, nil
		}
	case Remove, Purge:
		o.installed, o.unfinished = 0, nil
	case Activate:
		if o.unfinished != nil && o.unfinished.Kind == Activate && !a.Failed {
			o.unfinished = nil
		}
	case AddFile:
		o.added[a.Path] = a.Event
	case EditConfig:
		o.edited = a.Content
	}
	// rpm has no purge, and keeps an edited file.
	if a.Kind == Purge && o.machine.Read(ConfigPath) != o.edited {
		o.edited = ""
	}
	switch {
	case a.Cut && (a.Kind == Install || a.Kind == Remove || a.Kind == Purge):
		o.unfinished = &a.Event
	case a.Cut && a.Kind != Collect && o.unfinished == nil:
		o.unfinished = &Event{Kind: Activate}
	}
	o.explainSwaps()
	o.noteWishes(a, before)
}

// quietAfter is time enough for what an event or a swap has set off, but for another swap.
const quietAfter = StableFor + HealthTimeout + 10*time.Second

// quiet reports whether the product has had time to finish its work.
func (o *oracle) quiet() bool {
	since := o.Now - quietAfter
	return o.undisturbed(span{since, o.Now}) && (len(o.Swaps) == 0 || o.Swaps[len(o.Swaps)-1].At <= since)
}
