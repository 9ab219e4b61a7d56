package model

import (
	"fmt"
	"strings"
	"time"
)

// Kind is what an Event does.
type Kind string

// The kinds of Event. Install also upgrades, downgrades and reinstalls.
const (
	Install    Kind = "install"
	Remove     Kind = "remove"
	Purge      Kind = "purge"
	Rollback   Kind = "rollback"
	Activate   Kind = "activate"
	Collect    Kind = "gc"
	StartUp    Kind = "start"
	Stop       Kind = "stop"
	Restart    Kind = "restart"
	Disable    Kind = "disable"
	Reboot     Kind = "reboot"
	PowerCut   Kind = "cut the power"
	Wait       Kind = "wait"
	Begin      Kind = "begin"
	Finish     Kind = "end"
	AddFile    Kind = "add"
	EditConfig Kind = "edit the config"
)

// Condition is a state of the world that is not the product's doing.
type Condition string

// The conditions.
const (
	// Busy is of the main service. When Swamped, it also takes 35 s to say so.
	Busy    Condition = "busy"
	Swamped Condition = "swamped"
	// Outage fails every health probe, and Tokenless those of the second service.
	Outage    Condition = "outage"
	Tokenless Condition = "tokenless"
	// Broken makes the second service crash, at once and at every start.
	Broken Condition = "broken"
)

// Event is one thing that happens to a machine.
type Event struct {
	Kind      Kind
	Release   Release
	Service   string
	Condition Condition
	For       time.Duration
	// Path is within the bundle. Content is unlike any other.
	Path, Content string
	// Replace writes the file by a rename.
	Replace bool
	// ByService has Service do it: a job of its runs the install, or it adds the file to its own version.
	ByService bool
	// MembersFirst unpacks split packages before the one that they depend on.
	MembersFirst bool
	// Strict puts POSIXLY_CORRECT in the command's environment.
	Strict bool
	// CutAt is the step at which the command is killed, or with Power the machine.
	CutAt int
	Power bool
}

// Sequence is one test.
type Sequence struct {
	Setup  Setup
	Events []Event
}

// words joins those whose condition holds.
type words []string

func (w *words) add(holds bool, format string, args ...any) {
	if holds {
		*w = append(*w, fmt.Sprintf(format, args...))
	}
}

func (r Release) String() string {
	w := words{fmt.Sprint("v", r.Version)}
	w.add(r.Fault != "", "%s", r.Fault)
	w.add(r.Flag, "+flag")
	w.add(r.Key, "+key")
	w.add(r.Renamed, "+renamed")
	w.add(r.Second, "+second")
	w.add(r.Plugin, "+plugin")
	return strings.Join(w, " ")
}

func (e Event) String() string {
	w := words{string(e.Kind)}
	w.add(e.Kind == Install, "%s", e.Release)
	w.add(e.Service != "" && !e.ByService, "%s", e.Service)
	w.add(e.Condition != "", "%s", e.Condition)
	w.add(e.For != 0, "%s", e.For)
	w.add(e.Path != "", "%s", e.Path)
	w.add(e.Replace, "by a rename")
	w.add(e.ByService, "from within the service")
	w.add(e.MembersFirst, "members first")
	w.add(e.Strict, "with POSIXLY_CORRECT")
	w.add(e.CutAt != 0 && !e.Power, "killed at step %d", e.CutAt)
	w.add(e.CutAt != 0 && e.Power, "losing power at step %d", e.CutAt)
	return strings.Join(w, " ")
}

func (s Sequence) String() string {
	w := words{s.Setup.Format}
	w.add(s.Setup.Split, "split")
	w.add(s.Setup.Probe, "probe")
	w.add(s.Setup.Start != "", "%s", s.Setup.Start)
	w.add(s.Setup.Restart != "", "restart: %s", s.Setup.Restart)
	w.add(s.Setup.Keep != 0, "keep: %d", s.Setup.Keep)
	w.add(s.Setup.NoRollback, "rollback: false")
	w.add(s.Setup.NoRespawn, "no respawn")
	text := strings.Join(w, ", ")
	for i, event := range s.Events {
		text += fmt.Sprintf("\n%3d. %s", i+1, event)
	}
	return text
}
