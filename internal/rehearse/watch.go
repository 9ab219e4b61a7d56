package rehearse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
)

// staysUp is how long one process must last before a service counts as running.
const staysUp = time.Second

// transition is a change of release under running services. An install has no from.
type transition struct {
	from, to *release
	before   []unitState
}

func (r *rehearsal) beginTransition(ctx context.Context, from, to *release) (*transition, error) {
	before, err := r.states(ctx, r.units)
	return &transition{from: from, to: to, before: before}, err
}

// watch follows one service through a transition.
type watch struct {
	Service
	pid   int
	since time.Time
	// counted is the end of the last outage that is in the downtime.
	counted time.Duration
}

func (w *watch) observe(state unitState) {
	w.Running = state.active
	if state.active && state.entered > w.counted {
		if state.left > w.counted {
			w.DownMilliseconds += (state.entered - state.left).Milliseconds()
		}
		w.counted = state.entered
	}
	if w.since.IsZero() || state.pid != w.pid || !state.active {
		w.pid, w.since = state.pid, time.Now()
	}
}

// awaitVersion waits until every service has settled on the transition's
// target, and records where each one ended.
func (r *rehearsal) awaitVersion(ctx context.Context, step *Step, change *transition) error {
	watches := make([]watch, len(r.units))
	for i, unit := range r.units {
		watches[i].Unit = unit
		if change.from != nil {
			watches[i].counted = change.before[i].entered
		}
	}
	want, deadline := change.to.version(), time.Now().Add(r.settle+staysUp)
	var disagreement string
	err := sandbox.Poll(ctx, func() (settled bool, err error) {
		if settled, err = r.observe(ctx, watches, change); err != nil {
			return false, err
		}
		late := time.Now().After(deadline)
		if settled || late {
			disagreement, err = r.bundleStatus(ctx, change.to)
		}
		return late || settled && disagreement == "", err
	})
	for _, w := range watches {
		switch {
		case !w.Running || time.Since(w.since) < staysUp:
			w.Running, w.Version = false, ""
			step.fail(ServiceDown, "%s does not stay up", w.Unit)
		case w.Version != want:
			step.fail(WrongVersion, "%s still runs %s after %s, not %s", w.Unit, w.Version, r.settle, want)
		}
		step.Services = append(step.Services, w.Service)
	}
	if disagreement != "" {
		step.fail(WrongVersion, "%s", disagreement)
	}
	r.lastSeen = step.Services
	return err
}

func (r *rehearsal) observe(ctx context.Context, watches []watch, change *transition) (settled bool, err error) {
	states, err := r.states(ctx, r.units)
	if err != nil {
		return false, err
	}
	settled = true
	for i, state := range states {
		w := &watches[i]
		w.observe(state)
		if w.Version, err = r.versionOf(ctx, change, i, state.pid); err != nil {
			return false, err
		}
		settled = settled && w.Running && w.Version == change.to.version() && time.Since(w.since) >= staysUp
	}
	return settled, nil
}

// versionOf tells which release the main process of the i-th service runs.
func (r *rehearsal) versionOf(ctx context.Context, change *transition, i, pid int) (string, error) {
	if change.from == nil {
		return change.to.version(), nil
	}
	if pid == change.before[i].pid {
		return r.lastSeen[i].Version, nil
	}
	inUse, err := r.container.Run(ctx, "sh", "-c", `cd "$0" && readlink exe cwd fd/*; cat maps`, fmt.Sprint("/proc/", pid))
	if change.from.isUsedIn(inUse.Output) {
		return change.from.version(), err
	}
	return change.to.version(), err
}

// isUsedIn looks through a process's open paths for a clone of the release, as
// after a rollback, or for a file of it that has since been replaced.
func (r *release) isUsedIn(paths string) bool {
	for _, bundle := range r.bundles {
		if strings.Contains(paths, bundle.Versions()+"/"+bundle.ID+".") {
			return true
		}
	}
	for line := range strings.Lines(paths) {
		path, deleted := strings.CutSuffix(line[max(strings.IndexByte(line, '/'), 0):], " (deleted)\n")
		if deleted && slices.ContainsFunc(r.packages, func(pkg *artifact.Package) bool { return pkg.Files.Get(path) != nil }) {
			return true
		}
	}
	return false
}

// bundleStatus returns what ctl says while a restart or health check is
// outstanding, or after a rollback.
func (r *rehearsal) bundleStatus(ctx context.Context, installed *release) (string, error) {
	for _, bundle := range installed.bundles {
		ctl := bundle.Control()
		if status, err := r.container.Run(ctx, ctl, "status"); err != nil || status.Status != 0 {
			return ctl + " status says:\n" + strings.TrimSpace(status.Output), err
		}
	}
	return "", nil
}

func (r *rehearsal) awaitStop(ctx context.Context, step *Step) error {
	deadline := time.Now().Add(r.settle)
	var states []unitState
	err := sandbox.Poll(ctx, func() (_ bool, err error) {
		states, err = r.states(ctx, r.units)
		return time.Now().After(deadline) || !slices.ContainsFunc(states, func(s unitState) bool { return s.pid != 0 }), err
	})
	for i, state := range states {
		service := Service{Unit: state.unit}
		if state.pid != 0 {
			service.Running, service.Version = true, r.lastSeen[i].Version
			step.fail(StillRunning, "%s runs on after its package was removed", state.unit)
		}
		step.Services = append(step.Services, service)
	}
	return err
}
