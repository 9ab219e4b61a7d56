package rehearse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"
)

// product is a part of a release that pkgtool built, and that a ctl looks after.
type product struct {
	// prefix holds ctl, with or without a bundle.
	prefix string
}

func (p product) ctl() string { return p.prefix + "/ctl" }

// ctlStatus is the output of ctl status --json.
type ctlStatus struct {
	OK          bool         `json:"ok"`
	Installed   string       `json:"installed"`
	Active      string       `json:"active"`
	State       string       `json:"state"`
	SecondsLeft int          `json:"trial_seconds_left"`
	Pending     []string     `json:"pending"`
	Failure     string       `json:"failure"`
	Services    []ctlService `json:"services"`

	// textOnly marks a ctl from before trials, which checks health once.
	textOnly bool
}

type ctlService struct {
	Unit  string `json:"unit"`
	Trial string `json:"trial"`
}

// statusWarnings keeps what ctl status warns of out of its JSON.
const statusWarnings = "/run/pkgtool-status-warnings"

// status asks a product's ctl. One that gives no answer, as after a failed install, counts as not yet done.
func (r *rehearsal) status(ctx context.Context, p product) (ctlStatus, error) {
	result, err := r.container.Run(ctx, "sh", "-c", `"$0" status --json 2>`+statusWarnings, p.ctl())
	if strings.HasPrefix(result.Output, "installed:") {
		return parseTextStatus(result.Output, result.Status == 0), err
	}
	var status ctlStatus
	if json.Unmarshal([]byte(result.Output), &status) != nil {
		warnings, _ := r.container.ReadFile(statusWarnings) // Only adds detail.
		said := strings.TrimSpace(result.Output + string(warnings))
		status = ctlStatus{Pending: []string{fmt.Sprintf("an answer from %s status, which said %q", p.ctl(), said)}}
	}
	return status, err
}

// isOnTrial reports whether a release's ctl judges the version by this unit.
func (r *rehearsal) isOnTrial(ctx context.Context, installed *release, unit string) bool {
	return slices.ContainsFunc(installed.products, func(p product) bool {
		status, _ := r.status(ctx, p) // The wait that follows asks again, and reports an error.
		return slices.ContainsFunc(status.Services, func(s ctlService) bool { return s.Unit == unit })
	})
}

func parseTextStatus(text string, ok bool) ctlStatus {
	status := ctlStatus{OK: ok, State: "good", textOnly: true}
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		switch key {
		case "installed":
			status.Installed = value
		case "active":
			var failed bool
			if status.Active, failed = strings.CutSuffix(value, " (failed)"); failed {
				status.State = "failed"
			}
		case "pending":
			status.Pending = append(status.Pending, value)
		case "failure":
			status.Failure = value
		}
	}
	return status
}

// rejected reports whether ctl has turned down the installed version. A failure may be left from an earlier step.
func (s ctlStatus) rejected(earlierFailure string) bool {
	fresh := s.Failure != earlierFailure
	switch {
	case s.State == "failed":
		return true
	case s.Active != s.Installed:
		return fresh || len(s.Pending) == 0
	}
	// A downgrade that follows a rollback can be undone in favour of an older clone of the same version.
	return fresh && strings.Contains(s.Failure, " "+s.Installed+" failed: ")
}

// withTrial lists the units whose trial has one of these results.
func (s ctlStatus) withTrial(results ...string) []string {
	var units []string
	for _, service := range s.Services {
		if slices.Contains(results, service.Trial) {
			units = append(units, service.Unit)
		}
	}
	return units
}

// unhealthy lists the units that failed their health check since earlierFailure, without causing a rollback.
func (s ctlStatus) unhealthy(earlierFailure string) []string {
	before, _, found := strings.Cut(s.Failure, " did not become healthy on its first start")
	if s.textOnly && found && s.Failure != earlierFailure {
		return []string{before[strings.LastIndex(before, " ")+1:] + ".service"}
	}
	return s.withTrial("unhealthy")
}

// awaitsFirstVerdict reports whether a service has yet to pass or fail its first health check.
func (s ctlStatus) awaitsFirstVerdict() bool {
	return slices.ContainsFunc(s.Pending, isHealthCheck) || s.State == "trial" && len(s.withTrial("starting")) > 0
}

func isHealthCheck(pending string) bool { return strings.HasPrefix(pending, "the health check") }

// healthLimits are the longest health.timeout and health.stable_for among a release's services.
type healthLimits struct{ timeout, stableFor time.Duration }

// The places of these settings in a description's line for a service. An older one ends before stable_for.
const (
	timeoutField   = 7
	stableForField = 10
)

func (r *rehearsal) healthLimits(installed *release) (healthLimits, error) {
	var limits healthLimits
	for _, description := range installed.descriptions {
		text, err := r.container.ReadFile(description)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A package that did not install is reported as such.
			return limits, err
		}
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); strings.HasPrefix(line, "service ") {
				limits.timeout = max(limits.timeout, secondsAt(fields, timeoutField))
				limits.stableFor = max(limits.stableFor, secondsAt(fields, stableForField))
			}
		}
	}
	return limits, nil
}

func secondsAt(fields []string, i int) time.Duration {
	if i >= len(fields) {
		return 0
	}
	seconds, _ := strconv.Atoi(fields[i]) // What is no number allows no time.
	return time.Duration(seconds) * time.Second
}
