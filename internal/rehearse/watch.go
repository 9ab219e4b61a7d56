package rehearse

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// staysUp is how long one process must last before a service counts as running.
const staysUp = time.Second

// How long a transition is watched: the release under test gets its whole trial.
const firstCheck, wholeTrial = false, true

// transition is a change of release under running services. An install has no from.
type transition struct {
	from, to *release
	// trial says to wait out the new version's trial, and not just its first health check.
	trial bool
	// before and earlierFailures, by prefix, are how things stood when it began.
	before          map[string]unitState
	earlierFailures map[string]string
	// files are the release's unit files once the package manager has returned.
	files   []string
	watches map[string]*watch
}

func (r *rehearsal) beginTransition(ctx context.Context, from, to *release, trial bool) (*transition, error) {
	change := &transition{
		from: from, to: to, trial: trial, earlierFailures: map[string]string{}, watches: map[string]*watch{},
	}
	if from == nil {
		return change, nil
	}
	for _, p := range from.products {
		status, err := r.status(ctx, p)
		if err != nil {
			return nil, err
		}
		change.earlierFailures[p.prefix] = status.Failure
	}
	var err error
	change.before, err = r.states(ctx, slices.Concat(r.files, r.named, slices.Collect(maps.Keys(r.lastSeen)))...)
	for unit := range r.lastSeen {
		change.watch(unit)
	}
	return change, err
}

// watch follows one service through a transition.
type watch struct {
	Service
	state unitState
	// since is when its present process was first seen.
	since time.Time
	// counted is the end of the last outage that is in the downtime.
	counted time.Duration
}

func (t *transition) watch(unit string) {
	if t.watches[unit] == nil {
		t.watches[unit] = &watch{Service: Service{Unit: unit}, counted: t.before[unit].entered}
	}
}

func (t *transition) sortedWatches() []*watch {
	return slices.SortedFunc(maps.Values(t.watches), func(a, b *watch) int { return strings.Compare(a.Unit, b.Unit) })
}

// drops reports whether the release that was installed has no such service.
func (t *transition) drops(unit string) bool { return !definedIn(t.files, unit) }

func (w *watch) observe(state unitState) {
	if state.active && state.entered > w.counted {
		if state.left > w.counted && w.counted > 0 {
			w.DownMilliseconds += (state.entered - state.left).Milliseconds()
		}
		w.counted = state.entered
	}
	if !w.state.active || !state.active || !state.sameProcess(w.state) {
		w.since = time.Now()
	}
	w.state, w.Running = state, state.active && time.Since(w.since) >= staysUp
}

// observeServices updates the watches, and adds one for each of the release's services that has been started.
func (r *rehearsal) observeServices(ctx context.Context, change *transition) error {
	states, err := r.states(ctx, slices.Concat(change.files, slices.Collect(maps.Keys(change.watches)))...)
	if err != nil {
		return err
	}
	for unit, state := range states {
		started := state.runs() || state.wasStarted() && state.invocation != change.before[unit].invocation
		if !state.isDaemon() {
			delete(change.watches, unit)
		} else if started && !change.drops(unit) {
			change.watch(unit)
		}
	}
	for unit, w := range change.watches {
		w.observe(states[unit])
		if w.Version, err = r.versionOf(ctx, change, w.state); err != nil {
			return err
		}
	}
	return nil
}

// versionOf tells which release a service's main process runs.
func (r *rehearsal) versionOf(ctx context.Context, change *transition, state unitState) (string, error) {
	switch earlier := r.lastSeen[state.unit].Version; {
	case !state.runs():
		return "", nil
	case change.from == nil:
		return change.to.version(), nil
	case state.sameProcess(change.before[state.unit]) && earlier != "":
		return earlier, nil
	}
	inUse, err := r.container.Run(ctx, "sh", "-c", `cd "$0" && readlink exe cwd fd/*; cat maps cmdline`,
		fmt.Sprint("/proc/", state.pid))
	// The new version is looked for first, since it may have a file open that was added to the old one.
	paths := inUse.Output
	if !change.to.hasCloneIn(paths) && (change.from.hasCloneIn(paths) || change.from.hasDeletedFileIn(paths)) {
		return change.from.version(), err
	}
	return change.to.version(), err
}

// hasCloneIn looks through a process's paths for a clone of the release's bundle.
func (r *release) hasCloneIn(paths string) bool {
	for _, bundle := range r.bundles {
		clone := regexp.QuoteMeta(bundle.Versions()+"/"+bundle.ID) + `\.\d+([^\w.]|$)`
		if regexp.MustCompile(clone).MatchString(paths) {
			return true
		}
	}
	return false
}

// hasDeletedFileIn looks through a process's paths for a file of the release that has since been replaced.
func (r *release) hasDeletedFileIn(paths string) bool {
	for line := range strings.Lines(paths) {
		path, deleted := strings.CutSuffix(line[max(strings.IndexByte(line, '/'), 0):], " (deleted)\n")
		shipsIt := func(pkg *artifact.Package) bool { return pkg.Files.Get(path) != nil }
		if deleted && slices.ContainsFunc(r.packages, shipsIt) {
			return true
		}
	}
	return false
}
