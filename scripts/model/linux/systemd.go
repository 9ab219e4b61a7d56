package linux

import (
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/scripts/model"
	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// systemd is process 1, as of version 252. It has the jobs of units; unit.go has their states.
type systemd struct {
	*Machine
	self  *kernel.Process
	units []*unit
	// changed wakes it.
	changed          bool
	jobs, invocation int
}

// job is what a unit has been asked to do. A restart becomes a start once the unit is down.
type job struct {
	id           int
	verb         string
	cause        model.End
	done, failed bool
}

func (s *systemd) main(p *kernel.Process) int {
	s.self = p
	p.Env, p.Group = []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}, "/init.scope"
	p.Files[0], _ = p.Open("/dev/null", kernel.Read) // It is made at boot.
	p.Files[1], p.Files[2] = s.journal, s.journal
	p.Await(time.Second, nil)
	for _, name := range p.Stat(wantsDirectory).Names() {
		if u := s.unit(name); u.definition != nil {
			s.enqueue(u, "start", model.ByAdmin)
		}
	}
	for {
		s.changed = false
		wake := p.Now + kernel.Forever
		for _, u := range slices.Clone(s.units) {
			s.advance(u)
			s.runJob(u)
			if u.timer != 0 {
				wake = min(wake, u.timer)
			}
		}
		s.units = slices.DeleteFunc(slices.Clone(s.units), s.forgettable)
		p.Await(wake-p.Now, s.hasNews)
	}
}

func (s *systemd) hasNews() bool {
	for _, u := range s.units {
		if u.task != nil && u.task.Done {
			return true
		}
	}
	return s.changed
}

// forgettable reports whether systemd would unload a unit, and so forget how it last ran.
func (s *systemd) forgettable(u *unit) bool {
	return u.state == dead && u.job == nil && s.self.Lstat(wantsDirectory+u.name) == nil &&
		!slices.ContainsFunc(s.units, func(other *unit) bool { return slices.Contains(other.wants, u.name) })
}

// unit loads a unit, unless it is loaded.
func (s *systemd) unit(name string) *unit {
	if !strings.HasSuffix(name, ".service") {
		name += ".service"
	}
	for _, u := range s.units {
		if u.name == name {
			return u
		}
	}
	u := &unit{name: name, state: dead, result: "success"}
	u.load(s.self)
	s.units, s.changed = append(s.units, u), true
	return u
}

func (s *systemd) reload() {
	s.changed = true
	for _, u := range s.units {
		if !u.transient {
			u.load(s.self)
		}
	}
}

func (s *systemd) enqueue(u *unit, verb string, cause model.End) *job {
	s.changed = true
	switch {
	case u.job != nil && (u.job.verb == "stop") != (verb == "stop"):
		s.finish(u, false)
	case u.job != nil && verb == "restart":
		u.job.verb, u.job.cause = verb, cause
	}
	if u.job == nil {
		s.jobs++
		u.job = &job{id: s.jobs, verb: verb, cause: cause}
	}
	for _, name := range u.wants {
		if wanted := s.unit(name); verb != "stop" && wanted.definition != nil {
			s.enqueue(wanted, "start", cause)
		}
	}
	return u.job
}

func (s *systemd) finish(u *unit, passed bool) {
	u.job.done, u.job.failed = true, !passed
	u.job, s.changed = nil, true
}

func (s *systemd) runJob(u *unit) {
	switch {
	case u.job == nil || u.state == stopping:
	case u.job.verb != "start" && !u.state.down():
		s.stop(u, u.job.cause)
	case u.job.verb == "stop":
		s.finish(u, true)
	case u.job.verb == "restart":
		u.job.verb, s.changed = "start", true
	case u.state == running:
		s.finish(u, true)
	case u.state.down() && !s.waits(u):
		s.start(u)
	}
}

// waits reports whether a start is held up. Of two ordered units, a stop goes first whichever is After the other.
func (s *systemd) waits(u *unit) bool {
	return slices.ContainsFunc(s.units, func(other *unit) bool {
		return other.job != nil &&
			(slices.Contains(u.after, other.name) || other.job.verb != "start" && slices.Contains(other.after, u.name))
	})
}
