package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const (
	// pollInterval leaves the processor to the services.
	pollInterval = 250 * time.Millisecond
	// recovery limits the wait, after a failure, to see where the services end up.
	recovery = 15 * time.Second
	// A wait is mentioned once it has lasted firstProgress, and again at each progressInterval.
	firstProgress, progressInterval = 3 * time.Second, 10 * time.Second
)

// wait is the time from the package manager's return until the step can be judged.
type wait struct {
	*transition
	step           *Step
	allowUnhealthy bool
	limits         healthLimits

	// judging is set once ctl has begun to judge a service. Its time for that comes on top of --timeout.
	judging bool
	// rejected is set once ctl has turned the version down. It gives the cause a moment later.
	rejected bool
	cause    string
	// failing holds what ctl has said of services that failed without causing that, by unit.
	failing map[string]Failure

	// statuses and excused are from the latest look.
	statuses []ctlStatus
	excused  []string
}

// awaitVersion waits until the transition has succeeded or failed, and records where each service ended.
func (r *rehearsal) awaitVersion(ctx context.Context, step *Step, change *transition) (err error) {
	w := &wait{transition: change, step: step, allowUnhealthy: r.options.AllowUnhealthy, failing: map[string]Failure{}}
	if w.limits, err = r.healthLimits(change.to); err != nil {
		return err
	}
	began := time.Now()
	nextProgress := began.Add(firstProgress)
	var failedAt, calmSince time.Time
	for {
		// Taken before the look, so that a slow look cannot run out the time for what it missed.
		now := time.Now()
		if err := r.look(ctx, w); err != nil {
			return err
		}
		awaited, deadline := w.awaited(), began.Add(r.options.Settle+staysUp+w.allowance())
		if w.failed() {
			failedAt = cmp.Or(failedAt, now)
			awaited, deadline = w.awaitedRecovery(), failedAt.Add(recovery)
		}
		if awaited != "" {
			calmSince = time.Time{}
		} else {
			calmSince = cmp.Or(calmSince, time.Now())
		}
		// ctl notes a service's failure a moment before it acts on it.
		certain := !w.failed() && len(w.excused) == 0 || now.Sub(calmSince) >= staysUp
		if awaited == "" && certain || awaited != "" && now.After(deadline) {
			return r.judge(ctx, w, now.Sub(began))
		}
		if awaited != "" && now.After(nextProgress) {
			r.options.Progress("  waiting for " + awaited)
			nextProgress = now.Add(progressInterval)
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pollInterval):
		return nil
	}
}

// look asks ctl first, so that the services are never seen as they were before what it reports.
func (r *rehearsal) look(ctx context.Context, w *wait) error {
	w.statuses, w.excused = nil, nil
	for _, p := range w.to.products {
		status, err := r.status(ctx, p)
		if err != nil {
			return err
		}
		w.note(status, w.earlierFailures[p.prefix])
	}
	return r.observeServices(ctx, w.transition)
}

func (w *wait) note(status ctlStatus, earlierFailure string) {
	w.statuses = append(w.statuses, status)
	w.judging = w.judging || status.awaitsFirstVerdict() || len(status.withTrial("up", "unhealthy")) > 0
	if status.rejected(earlierFailure) {
		w.rejected = true
		if status.Failure != earlierFailure {
			w.cause = cmp.Or(status.Failure, w.cause)
		}
	}
	for _, unit := range status.withTrial("crashed") {
		w.failing[unit] = Failure{ServiceDown, unit + " crashed"}
	}
	for _, unit := range status.withTrial("refused") {
		w.failing[unit] = Failure{ServiceDown, unit + " did not start"}
	}
	for _, unit := range status.unhealthy(earlierFailure) {
		if w.allowUnhealthy {
			w.excused = append(w.excused, unit)
		} else {
			w.failing[unit] = Failure{Unhealthy,
				unit + " failed its health check. If it needs a server that the container lacks, use --allow-unhealthy"}
		}
	}
}

func (w *wait) failed() bool {
	return w.rejected || len(w.failing) > 0 || w.step.has(ManagerFailed)
}

// allowance is the longest that ctl can take: for the first health check, the trial, and a check that fails at its end.
func (w *wait) allowance() time.Duration {
	switch {
	case !w.judging:
		return 0
	case w.trial:
		return 2*w.limits.timeout + w.limits.stableFor
	}
	return w.limits.timeout
}

// awaited says what must still happen for the step to pass, or nothing.
func (w *wait) awaited() string {
	for _, status := range w.statuses {
		if len(status.Pending) > 0 {
			return status.Pending[0]
		}
	}
	for _, service := range w.sortedWatches() {
		switch {
		case w.drops(service.Unit):
			if service.state.runs() {
				return service.Unit + " to stop"
			}
		case !service.Running || service.Version != w.to.version():
			return service.Unit + " to run " + w.to.version()
		}
	}
	return w.awaitedTrial()
}

func (w *wait) awaitedTrial() string {
	for _, status := range w.statuses {
		switch {
		case status.awaitsFirstVerdict():
			return "the first health check"
		case w.trial && status.State == "trial" && len(status.withTrial("up")) > 0:
			if status.SecondsLeft == 0 {
				return "the verdict of the trial"
			}
			return fmt.Sprintf("the trial to end: %d s left", status.SecondsLeft)
		case !status.OK && (status.textOnly || len(w.excused) == 0):
			return "ctl status to pass"
		}
	}
	// ctl never ends the trial of an unhealthy service, so it is timed here.
	for _, unit := range w.excused {
		if service := w.watches[unit]; w.trial && service != nil && time.Since(service.since) < w.limits.stableFor {
			left := w.limits.stableFor - time.Since(service.since)
			return fmt.Sprintf("%s to stay up: %.0f s left", unit, left.Seconds())
		}
	}
	return ""
}

// awaitedRecovery says what is still under way after a failure, or nothing.
func (w *wait) awaitedRecovery() string {
	if !w.rejected && len(w.failing) > 0 {
		return ""
	}
	for _, status := range w.statuses {
		for _, pending := range status.Pending {
			if w.rejected && !isHealthCheck(pending) {
				return pending
			}
		}
		if status.State == "failed" && w.cause == "" {
			return "the rollback"
		}
	}
	for _, service := range w.sortedWatches() {
		if service.state.runs() && !service.Running {
			return service.Unit + " to start"
		}
	}
	return ""
}

// judge writes the outcome of the wait into its step.
func (r *rehearsal) judge(ctx context.Context, w *wait, waited time.Duration) error {
	if w.rejected {
		w.step.fail(Rejected, "%s", cmp.Or(w.cause, "ctl did not keep "+w.to.version()+" active"))
		clear(w.failing)
	}
	for _, unit := range slices.Sorted(maps.Keys(w.failing)) {
		w.step.Failures = append(w.step.Failures, w.failing[unit])
	}
	for _, unit := range w.excused {
		w.step.note("%s fails its health check, which --allow-unhealthy excuses", unit)
	}
	r.files, r.lastSeen = w.files, map[string]Service{}
	for _, service := range w.sortedWatches() {
		if !service.Running {
			service.Version = ""
		}
		w.judgeService(service)
		w.step.Services = append(w.step.Services, service.Service)
		if !w.drops(service.Unit) || service.state.runs() {
			r.lastSeen[service.Unit] = service.Service
		}
	}
	awaited := w.awaited()
	if w.failed() || awaited == "" {
		return nil
	}
	if !w.step.has(ServiceDown, WrongVersion, StillRunning) {
		w.step.fail(Unfinished, "after %s it was still waiting for %s", waited.Round(time.Second), awaited)
	}
	for _, p := range w.to.products {
		status, err := r.container.Run(ctx, p.ctl(), "status")
		if err != nil {
			return err
		}
		w.step.note("%s status says:\n%s", p.ctl(), strings.TrimSpace(status.Output))
	}
	return nil
}

func (w *wait) judgeService(service *watch) {
	_, reported := w.failing[service.Unit]
	switch {
	case w.drops(service.Unit):
		if service.state.runs() && !w.failed() {
			w.step.fail(StillRunning, "%s runs on, though %s has no such service", service.Unit, w.to.version())
		}
	case !service.Running:
		// A rollback stops the services that the new version added.
		if !reported && (!w.rejected || w.before[service.Unit].runs()) {
			w.step.fail(ServiceDown, "%s does not stay up", service.Unit)
		}
	case service.Version != w.to.version():
		w.step.fail(WrongVersion, "%s runs %s, not %s", service.Unit, service.Version, w.to.version())
	}
}

// awaitStop waits until the services of a release that was removed have stopped.
func (r *rehearsal) awaitStop(ctx context.Context, step *Step) error {
	units, deadline := slices.Sorted(maps.Keys(r.lastSeen)), time.Now().Add(r.options.Settle)
	for {
		late := time.Now().After(deadline)
		states, err := r.states(ctx, units...)
		if err != nil {
			return err
		}
		if late || !slices.ContainsFunc(units, func(unit string) bool { return states[unit].pid != 0 }) {
			for _, unit := range units {
				service := Service{Unit: unit}
				if states[unit].pid != 0 {
					service.Running, service.Version = true, r.lastSeen[unit].Version
					step.fail(StillRunning, "%s runs on after its package was removed", unit)
				}
				step.Services = append(step.Services, service)
			}
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}
