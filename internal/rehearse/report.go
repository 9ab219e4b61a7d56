package rehearse

import (
	"fmt"
	"strings"
)

// Report is the outcome of a rehearsal.
type Report struct {
	OK      bool   `json:"ok"`
	Manager string `json:"manager"`
	From    string `json:"from"`
	To      string `json:"to"`
	Steps   []Step `json:"steps"`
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
	// Log is what the package manager printed.
	Log string `json:"log"`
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
)

func (s *Step) fail(reason Reason, format string, args ...any) {
	s.Failures = append(s.Failures, Failure{reason, fmt.Sprintf(format, args...)})
}

func (r *Report) add(step Step) {
	step.OK = len(step.Failures) == 0
	r.OK = r.OK && step.OK
	r.Steps = append(r.Steps, step)
}

// logTail is how many of the package manager's last lines a failed step shows.
const logTail = 12

// Lines renders the report for people. They hold the packages' own words.
func (r *Report) Lines() []string {
	lines := []string{fmt.Sprintf("%s to %s, with %s", r.From, r.To, r.Manager)}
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
	if !s.OK {
		log := strings.Split(s.Log, "\n")
		for _, line := range log[max(len(log)-logTail, 0):] {
			lines = append(lines, "| "+strings.TrimRight(line, "\r "))
		}
	}
	return lines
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
