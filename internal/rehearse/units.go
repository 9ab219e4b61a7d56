package rehearse

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// unitState is what systemd says of a service. The zero value is one that it does not know.
type unitState struct {
	unit, kind, cgroup string
	// invocation names one run of the service.
	invocation       string
	loaded           bool
	active, starting bool
	pid              int
	// left and entered are the latest changes out of and into the active state, since boot.
	left, entered time.Duration
}

// isDaemon is false for a timer's job, and for the unit from which ctl prepares a start.
func (s unitState) isDaemon() bool { return s.kind != "oneshot" }

func (s unitState) runs() bool { return s.active || s.starting || s.pid != 0 }

func (s unitState) wasStarted() bool { return s.runs() || s.entered > 0 || s.invocation != "" }

func (s unitState) sameProcess(other unitState) bool {
	return s.invocation == other.invocation && s.pid == other.pid
}

// unitFiles lists the service files on disk, apart from aliases and transient units such as ctl's watcher.
func (r *rehearsal) unitFiles(ctx context.Context) ([]string, error) {
	listing, err := r.container.Output(ctx, "systemctl", "list-unit-files", "--type=service", "--no-legend", "--full")
	var files []string
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		if len(fields) > 1 && !slices.Contains([]string{"alias", "transient"}, fields[1]) {
			files = append(files, fields[0])
		}
	}
	return files, err
}

func isTemplate(unit string) bool { return strings.HasSuffix(unit, "@.service") }

// definedIn reports whether one of the files is the unit's own, or its template.
func definedIn(files []string, unit string) bool {
	stem, _, _ := strings.Cut(unit, "@")
	return slices.Contains(files, unit) || slices.Contains(files, stem+"@.service")
}

const unitProperties = "Id,Type,ControlGroup,InvocationID,LoadState,ActiveState,MainPID," +
	"ActiveExitTimestampMonotonic,ActiveEnterTimestampMonotonic"

// states asks about units, and returns the answers by their true names. A template stands for its loaded instances.
func (r *rehearsal) states(ctx context.Context, units ...string) (map[string]unitState, error) {
	states := map[string]unitState{}
	if len(units) == 0 {
		return states, nil
	}
	argv := []string{"systemctl", "show", "--property=" + unitProperties, "--"}
	for _, unit := range units {
		argv = append(argv, strings.Replace(unit, "@.service", "@*.service", 1))
	}
	shown, err := r.container.Output(ctx, argv...)
	for paragraph := range strings.SplitSeq(shown, "\n\n") {
		if state := parseUnitState(paragraph); state.unit != "" {
			states[state.unit] = state
		}
	}
	return states, err
}

func parseUnitState(shown string) unitState {
	var state unitState
	for line := range strings.Lines(shown) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		number, _ := strconv.ParseInt(value, 10, 64) // Only used for the keys that are numbers.
		switch key {
		case "Id":
			state.unit = value
		case "Type":
			state.kind = value
		case "ControlGroup":
			state.cgroup = value
		case "InvocationID":
			state.invocation = value
		case "LoadState":
			state.loaded = value == "loaded"
		case "ActiveState":
			state.active, state.starting = value == "active" || value == "reloading", value == "activating"
		case "MainPID":
			state.pid = int(number)
		case "ActiveExitTimestampMonotonic":
			state.left = time.Duration(number) * time.Microsecond
		case "ActiveEnterTimestampMonotonic":
			state.entered = time.Duration(number) * time.Microsecond
		}
	}
	return state
}
