package model

import (
	"slices"
	"time"
)

// Shrink returns a sequence that still fails, from which no one event or trait can be taken.
func Shrink(s Sequence, fails func(Sequence) bool) Sequence {
	for changed := true; changed; {
		changed = false
		try := func(change func(*Sequence)) {
			simpler := Sequence{s.Setup, slices.Clone(s.Events)}
			change(&simpler)
			if (simpler.Setup != s.Setup || !slices.Equal(simpler.Events, s.Events)) && fails(simpler) {
				s, changed = simpler, true
			}
		}
		for i := len(s.Events) - 1; i >= 0; i-- {
			try(func(s *Sequence) { s.Events = slices.Delete(s.Events, i, i+1) })
		}
		for _, simplify := range simplerSetups {
			try(func(s *Sequence) { simplify(&s.Setup) })
		}
		for _, simplify := range simplerReleases {
			try(func(s *Sequence) { s.changeReleases(0, simplify) })
			for _, event := range s.Events {
				if event.Kind == Install {
					try(func(s *Sequence) { s.changeReleases(event.Release.Version, simplify) })
				}
			}
		}
		for i := range s.Events {
			for _, simplify := range simplerEvents {
				try(func(s *Sequence) { simplify(&s.Events[i]) })
			}
		}
	}
	return s
}

// changeReleases changes a version wherever it is installed, or with 0 every version.
func (s *Sequence) changeReleases(version int, change func(*Release)) {
	for i := range s.Events {
		if r := &s.Events[i].Release; version == 0 || r.Version == version {
			change(r)
		}
	}
}

var simplerSetups = []func(*Setup){
	func(s *Setup) { s.Split = false },
	func(s *Setup) { s.Probe = false },
	func(s *Setup) { s.Start = "" },
	func(s *Setup) { s.NoRespawn = false },
	func(s *Setup) { s.Restart, s.Keep, s.NoRollback = "", 0, false },
}

var simplerReleases = []func(*Release){
	func(r *Release) { r.Fault = "" },
	func(r *Release) {
		if r.crashes() {
			r.Fault = Dead
		}
	},
	func(r *Release) { r.Flag = false },
	func(r *Release) { r.Key = false },
	func(r *Release) { r.Renamed = false },
	func(r *Release) { r.Second = false },
	func(r *Release) { r.Plugin = false },
}

var simplerEvents = []func(*Event){
	func(e *Event) { e.CutAt, e.Power = 0, false },
	func(e *Event) { e.Power = false },
	func(e *Event) { e.ByService = false },
	func(e *Event) { e.MembersFirst, e.Replace = false, false },
	func(e *Event) { e.Strict = false },
	func(e *Event) { e.For = e.For.Round(time.Second) },
	func(e *Event) {
		if e.Kind == PowerCut {
			e.Kind = Reboot
		}
	},
}
