// Package model holds an installed product to the promises of docs/upgrades.md.
// It makes random sequences of events, plays them on a Machine, and after each
// event compares what the product did and says with what really happened.
// Nothing here knows an operating system, or reads ctl's state.
package model

import (
	"regexp"
	"time"
)

// Machine is a computer on which the product is installed.
type Machine interface {
	// Do makes an event happen. It returns when an administrator would have the prompt back.
	Do(Event) Outcome
	// Status asks ctl.
	Status() Status
	// Truth says what is so, and what has happened.
	Truth() Truth
	// Read returns a file of the active version, or with ConfigPath the config.
	Read(path string) string
	// Holds reports whether any file on the disk has this content.
	Holds(content string) bool
}

// ConfigPath stands for the product's config|keep file.
const ConfigPath = "<config>"

// Outcome is how an event ended.
type Outcome struct {
	// Failed is for a command or script that did not exit 0.
	Failed bool
	// Cut is for one that was killed, or lost its power, before its end.
	Cut bool
}

// Status is what ctl status says.
type Status struct {
	OK bool
	// Running has the version of each service that it calls running.
	Running map[string]int
	Text    string
}

var runningLine = regexp.MustCompile(`(?m)^service: +(\w+) is running (\d)\.`)

// ReadStatus reads what ctl status printed. Ok is for an exit status of 0.
func ReadStatus(text string, ok bool) Status {
	status := Status{OK: ok, Running: map[string]int{}, Text: text}
	for _, found := range runningLine.FindAllStringSubmatch(text, -1) {
		status.Running[found[1]] = int(found[2][0] - '0')
	}
	return status
}

// Truth is what a machine knows without asking the product. Version 0 is none.
type Truth struct {
	Now time.Duration
	// Swaps and Runs are in order of time.
	Swaps []Swap
	Runs  []Run
	// FailedHooks has the times at which an after_upgrade hook failed.
	FailedHooks []time.Duration
	// Kept lists the versions that are whole on the disk.
	Kept []int
	// Services has those that the service manager has a definition of.
	Services map[string]Service
	// Errors has what shells and tools have printed about being misused.
	Errors []string
}

// Service is a service as its manager sees it.
type Service struct {
	Enabled bool
	// Changing is for one that is on its way up or down.
	Changing bool
}

// Swap is a change of the active version, or to another copy of it.
type Swap struct {
	At      time.Duration
	Version int
	// Foreground is for one that the event's own command made.
	Foreground bool
}

// Run is one life of a service's program.
type Run struct {
	Service string
	Version int
	// Flag and Key say whether it was given them.
	Flag, Key bool
	// Ended is Never while it runs.
	Began, Ended time.Duration
	End          End
	// InJob is for one that ended while its job ran.
	InJob bool
	// Gutted is for one whose files were deleted while it ran.
	Gutted bool
}

// Never is later than any time.
const Never = 1000000 * time.Hour

// End is why a run ended.
type End string

// The kinds of End. A shutdown is the administrator's doing.
const (
	Crashed   End = "crashed"
	ByAdmin   End = "stopped by the administrator"
	ByProduct End = "stopped by the product"
)

// Active is the active version.
func (t Truth) Active() int {
	if len(t.Swaps) == 0 {
		return 0
	}
	return t.Swaps[len(t.Swaps)-1].Version
}

// Live returns a service's run, if it is running.
func (t Truth) Live(service string) (Run, bool) {
	for _, run := range t.Runs {
		if run.Service == service && run.Ended == Never {
			return run, true
		}
	}
	return Run{}, false
}
