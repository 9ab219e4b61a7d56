package verify

import (
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Severity says how sure and how harmful a finding is.
type Severity string

// An Error breaks a promised system. A Warning may. A Note never fails a run.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
	Note    Severity = "note"
)

// Severities lists them from worst to mildest.
var Severities = []Severity{Error, Warning, Note}

// Finding is one cause, with the files that it affects.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity Severity `json:"severity"`
	// Artifact is empty for a finding about the policy or the release as a whole.
	Artifact string   `json:"artifact"`
	Paths    []string `json:"paths"`
	// Arch is set where the fault belongs to one architecture's code.
	Arch artifact.Arch `json:"arch,omitempty"`
	// Message says what breaks for whom.
	Message  string   `json:"message"`
	Evidence []string `json:"evidence"`
	Fix      string   `json:"fix"`
}

// Summary describes one artifact of a run.
type Summary struct {
	Path   string          `json:"path"`
	Format artifact.Format `json:"format"`
	// Files counts the payload's entries other than directories.
	Files    int `json:"files"`
	Binaries int `json:"binaries"`
	// Fits names the oldest system of each family that the artifact runs on.
	Fits []string `json:"fits,omitempty"`
	// Unread is set when the artifact could not be read through, or the rules could not examine it.
	Unread bool `json:"unread,omitempty"`
}

// Report is the result of a run.
type Report struct {
	// OK is set when everything was read and no finding fails the run.
	OK        bool      `json:"ok"`
	Artifacts []Summary `json:"artifacts"`
	Findings  []Finding `json:"findings"`
	// Waived holds what waivers took out of Findings.
	Waived []Waived `json:"waived,omitempty"`
	// Strict is set when warnings fail the run too.
	Strict bool `json:"strict,omitempty"`
	// Unverified is set when a build was told not to check its artifacts.
	Unverified bool `json:"unverified,omitempty"`
}

// Unverified is the report of a build that skipped verification.
func Unverified(artifacts []Summary) *Report {
	return &Report{OK: true, Artifacts: artifacts, Findings: []Finding{}, Unverified: true}
}

// Waived is a finding that the policy accepts.
type Waived struct {
	Finding
	Reason string `json:"reason"`
}

// Count returns how many findings have a severity.
func (r *Report) Count(severity Severity) int {
	count := 0
	for _, finding := range r.Findings {
		if finding.Severity == severity {
			count++
		}
	}
	return count
}

// Fails reports whether a finding of this severity fails the run.
func (r *Report) Fails(severity Severity) bool {
	return severity == Error || severity == Warning && r.Strict
}

// ExitStatus is 2 if something could not be read, 1 if a finding fails the run, or else 0.
func (r *Report) ExitStatus() int {
	switch {
	case slices.ContainsFunc(r.Artifacts, func(a Summary) bool { return a.Unread }):
		return 2
	case slices.ContainsFunc(r.Findings, func(f Finding) bool { return r.Fails(f.Severity) }):
		return 1
	}
	return 0
}
