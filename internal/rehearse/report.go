package rehearse

import (
	"fmt"
	"slices"
	"strings"
)

// Report is the outcome of a rehearsal.
type Report struct {
	OK      bool   `json:"ok"`
	Manager string `json:"manager"`
	// From is empty where no upgrade was rehearsed.
	From  string `json:"from"`
	To    string `json:"to"`
	Steps []Step `json:"steps"`
}

// Step is the outcome of an install, upgrade, downgrade or removal.
type Step struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Job and Reader belong to the upgrade alone.
	Job      *Job      `json:"job,omitempty"`
	Reader   *Opens    `json:"opens,omitempty"`
	Services []Service `json:"services"`
	Failures []Failure `json:"failures"`
	// Notes are worth knowing, but fail nothing.
	Notes []string `json:"notes,omitempty"`
	// Log is what the package manager printed.
	Log string `json:"log"`
	// Journal is the end of what the services logged during a step that failed.
	Journal string `json:"journal,omitempty"`
}

// Job is the process that ran the upgrade.
type Job struct {
	// Service is the unit that it ran in, or empty if none was running.
	Service  string `json:"service"`
	Returned bool   `json:"returned"`
}

// Opens counts the attempts to open the old version's files while it ran.
type Opens struct {
	Total   int    `json:"total"`
	Failed  int    `json:"failed"`
	Example string `json:"example,omitempty"`
}

// Service is where a service stood when a step ended.
type Service struct {
	Unit             string `json:"unit"`
	Running          bool   `json:"running"`
	Version          string `json:"version,omitempty"`
	DownMilliseconds int64  `json:"down_ms"`
}

// Failure is one thing that a user would have suffered.
type Failure struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

// Reason is a Failure's kind, for scripts to match.
type Reason string

// The reasons.
const (
	ManagerFailed   Reason = "manager-failed"
	JobKilled       Reason = "job-killed"
	FailedOpens     Reason = "failed-opens"
	DatabaseUnsound Reason = "database-unsound"
	ServiceDown     Reason = "service-down"
	WrongVersion    Reason = "wrong-version"
	StillRunning    Reason = "still-running"
	Unhealthy       Reason = "unhealthy"
	Rejected        Reason = "rejected"
	Unfinished      Reason = "unfinished"
)

func (s *Step) fail(reason Reason, format string, args ...any) {
	s.Failures = append(s.Failures, Failure{reason, fmt.Sprintf(format, args...)})
}

func (s *Step) has(reasons ...Reason) bool {
	return slices.ContainsFunc(s.Failures, func(failure Failure) bool { return slices.Contains(reasons, failure.Reason) })
}

func (s *Step) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (r *Report) add(step Step) {
	step.OK = len(step.Failures) == 0
	r.OK = r.OK && step.OK
	r.Steps = append(r.Steps, step)
}

// logTail is how many of the last lines of the package manager, and of the journal, a failed step shows.
const logTail = 12

// Lines renders the report for people. They hold the packages' own words.
func (r *Report) Lines() []string {
	lines := []string{fmt.Sprintf("%s, with %s", r.To, r.Manager)}
	if r.From != "" {
		lines[0] = r.From + " to " + lines[0]
	}
	for _, step := range r.Steps {
		verdict := "ok"
		if !step.OK {
			verdict = "FAILED"
		}
		lines = append(lines, fmt.Sprintf("%-9s  %s", step.Name, verdict))
		for _, detail := range step.details() {
			lines = append(lines, "  "+detail)
		}
	}
	return lines
}

func (s Step) details() []string {
	var lines []string
	if s.Job != nil {
		lines = append(lines, s.Job.String(), fmt.Sprintf("%d of %d opens failed", s.Reader.Failed, s.Reader.Total))
	}
	for _, service := range s.Services {
		lines = append(lines, service.String())
	}
	for _, failure := range s.Failures {
		lines = append(lines, strings.Split(fmt.Sprintf("%s: %s", failure.Reason, failure.Message), "\n")...)
	}
	for _, note := range s.Notes {
		lines = append(lines, strings.Split("note: "+note, "\n")...)
	}
	if !s.OK {
		lines = slices.Concat(lines, tail("| ", s.Log), tail("journal| ", s.Journal))
	}
	return lines
}

func tail(margin, text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, margin+strings.TrimRight(line, "\r\n "))
	}
	return lines[max(len(lines)-logTail, 0):]
}

func (j Job) String() string {
	place, outcome := "in "+j.Service, "returned"
	if j.Service == "" {
		place = "in a plain shell (no service was running)"
	}
	if !j.Returned {
		outcome = "did not return"
	}
	return "the job " + place + " " + outcome
}

func (s Service) String() string {
	switch {
	case !s.Running:
		return s.Unit + " is not running"
	case s.DownMilliseconds > 0:
		return fmt.Sprintf("%s runs %s, after %d ms down", s.Unit, s.Version, s.DownMilliseconds)
	}
	return s.Unit + " runs " + s.Version
}
