package model

import (
	"fmt"
	"math/rand/v2"
	"time"
)

type generator struct {
	*rand.Rand
	releases []Release
	// begun lists the conditions that hold.
	begun  []Condition
	events []Event
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// Generate makes a seed's sequence, for a machine that installs these formats.
func Generate(seed uint64, formats ...string) Sequence {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	setup := Setup{
		Format: pick(g, formats...), Split: g.oneIn(4), Probe: !g.oneIn(3), Start: pick(g, "", "", Prepared, Forking),
	}
	// These are rare, and each makes more packages to build, so they come one at a time.
	switch g.IntN(14) {
	case 0:
		setup.Restart = "never"
	case 1:
		setup.Restart = "deferred"
	case 2:
		setup.NoRollback = true
	case 3:
		setup.Keep = 1
	case 4, 5:
		setup.NoRespawn = true
	}
	if g.oneIn(6) {
		g.add(g.condition())
	}
	g.add(Event{Kind: Install, Release: g.newRelease()})
	if !g.oneIn(4) {
		g.add(Event{Kind: Wait, For: 20 * time.Second})
	}
	for range 3 + g.IntN(8) {
		if g.add(g.event()); g.oneIn(2) {
			g.add(g.wait())
		}
	}
	return Sequence{setup, g.events}
}

func (g *generator) add(e Event) { g.events = append(g.events, e) }

func (g *generator) wait() Event {
	limit := pick(g, time.Second, 4*time.Second, StableFor, 3*StableFor, 3*StableFor)
	return Event{Kind: Wait, For: (limit/4 + time.Duration(g.Int64N(int64(limit)))).Round(10 * time.Millisecond)}
}

func (g *generator) event() Event {
	switch n := g.IntN(100); {
	case n < 40:
		return g.cut(g.install(), 160)
	case n < 43:
		return g.cut(Event{Kind: pick(g, Remove, Remove, Purge)}, 60)
	case n < 52:
		return g.cut(Event{Kind: pick(g, Rollback, Rollback, Activate, Activate, Collect)}, 40)
	case n < 66:
		kind := pick(g, Stop, Stop, Stop, StartUp, Restart, Restart, Disable)
		return Event{Kind: kind, Service: pick(g, Main, Main, Second)}
	case n < 73:
		return Event{Kind: pick(g, Reboot, PowerCut)}
	case n < 88:
		return g.condition()
	case n < 90:
		return Event{Kind: EditConfig, Content: g.content()}
	case n < 92:
		return Event{Kind: AddFile, Path: fmt.Sprint("spool.", len(g.events)), Content: g.content(), ByService: true}
	}
	path := pick(g, "data.db", PluginPath, "site/module/code")
	return Event{Kind: AddFile, Path: path, Content: g.content(), Replace: g.oneIn(3)}
}

func (g *generator) content() string { return fmt.Sprintf("written by event %d\n", len(g.events)+1) }

func (g *generator) cut(e Event, steps int) Event {
	if g.oneIn(7) {
		e.CutAt, e.Power = 1+g.IntN(steps), g.oneIn(3)
	}
	return e
}

func (g *generator) install() Event {
	e := Event{Kind: Install, ByService: g.oneIn(6), MembersFirst: g.oneIn(2), Strict: g.oneIn(12)}
	if len(g.releases) == 9 || g.oneIn(4) {
		e.Release = pick(g, pick(g, g.releases...), g.releases[len(g.releases)-1])
	} else {
		e.Release = g.newRelease()
	}
	return e
}

// newRelease is much like the one before it.
func (g *generator) newRelease() Release {
	r := Release{Second: g.oneIn(2)}
	if len(g.releases) > 0 {
		r = g.releases[len(g.releases)-1]
	}
	r.Version, r.Fault = r.Version+1, ""
	if r.Version > 1 && g.oneIn(2) || g.oneIn(12) {
		r.Fault = pick(g, Dead, Dead, Late, Later, Sick, BadHook)
	}
	for _, trait := range []*bool{&r.Flag, &r.Key, &r.Renamed, &r.Second, &r.Plugin} {
		*trait = *trait != g.oneIn(8)
	}
	g.releases = append(g.releases, r)
	return r
}

func (g *generator) condition() Event {
	if len(g.begun) > 0 && g.oneIn(2) {
		e := Event{Kind: Finish, Condition: g.begun[0]}
		g.begun = g.begun[1:]
		return e
	}
	e := Event{Kind: Begin, Condition: pick(g, Busy, Busy, Busy, Swamped, Outage, Outage, Tokenless, Broken, Broken)}
	g.begun = append(g.begun, e.Condition)
	return e
}
