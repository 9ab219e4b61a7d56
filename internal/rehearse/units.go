package rehearse

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// unitState is what systemd says of a service.
type unitState struct {
	unit, kind, cgroup string
	active             bool
	pid                int
	// left and entered are the latest changes out of and into the active state, since boot.
	left, entered time.Duration
}

// serviceUnits lists the service files, apart from templates and aliases.
func (r *rehearsal) serviceUnits(ctx context.Context) ([]string, error) {
	listing, err := r.container.Output(ctx, "sh", "-c",
		"systemctl daemon-reload && systemctl list-unit-files --type=service --no-legend --full")
	var units []string
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		if len(fields) > 1 && !strings.HasSuffix(fields[0], "@.service") && !slices.Contains([]string{"alias", "transient"}, fields[1]) {
			units = append(units, fields[0])
		}
	}
	return units, err
}

func (r *rehearsal) states(ctx context.Context, units []string) ([]unitState, error) {
	var states []unitState
	for _, unit := range units {
		shown, err := r.container.Output(ctx, "systemctl", "show",
			"--property=Type,ControlGroup,ActiveState,MainPID,ActiveExitTimestampMonotonic,ActiveEnterTimestampMonotonic", "--", unit)
		if err != nil {
			return nil, err
		}
		states = append(states, parseUnitState(unit, shown))
	}
	return states, nil
}

func parseUnitState(unit, shown string) unitState {
	state := unitState{unit: unit}
	for line := range strings.Lines(shown) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		number, _ := strconv.Atoi(value) // Only used for the keys that are numbers.
		switch key {
		case "Type":
			state.kind = value
		case "ControlGroup":
			state.cgroup = value
		case "ActiveState":
			state.active = value == "active"
		case "MainPID":
			state.pid = number
		case "ActiveExitTimestampMonotonic":
			state.left = time.Duration(number) * time.Microsecond
		case "ActiveEnterTimestampMonotonic":
			state.entered = time.Duration(number) * time.Microsecond
		}
	}
	return state
}

// startServices returns the units to watch: those that the install started or,
// where it leaves that to the admin, every long-running one, started now.
func (r *rehearsal) startServices(ctx context.Context, units []string) ([]string, error) {
	states, err := r.states(ctx, units)
	if err != nil {
		return nil, err
	}
	var daemons, started []string
	for _, state := range states {
		if state.kind == "oneshot" {
			continue
		}
		daemons = append(daemons, state.unit)
		if state.entered > 0 || state.pid != 0 {
			started = append(started, state.unit)
		}
	}
	if len(started) > 0 || len(daemons) == 0 {
		return started, nil
	}
	// One that fails to start is reported when its version is checked.
	_, err = r.container.Run(ctx, append([]string{"systemctl", "start", "--"}, daemons...)...)
	return daemons, err
}
