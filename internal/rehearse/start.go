package rehearse

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/text/suggest"
)

// startServices does what is left to an administrator after an install. It starts the services that --service names,
// and every long-running one if the install started none.
func (r *rehearsal) startServices(ctx context.Context, step *Step, change *transition) error {
	if _, err := r.container.Output(ctx, "systemctl", "daemon-reload"); err != nil {
		return err
	}
	states, err := r.daemons(ctx, change.files)
	if err != nil {
		return err
	}
	daemons := slices.Sorted(maps.Keys(states))
	templates := slices.DeleteFunc(slices.Clone(change.files), func(file string) bool { return !isTemplate(file) })
	for _, name := range r.options.Services {
		unit, err := r.findService(ctx, name, slices.Concat(daemons, templates))
		if err != nil {
			return fmt.Errorf("--service %s: %w", name, err)
		}
		r.named = append(r.named, unit)
	}
	for _, template := range templates {
		isInstance := func(unit string) bool { return definedIn([]string{template}, unit) }
		if !slices.ContainsFunc(slices.Concat(daemons, r.named), isInstance) {
			stem := strings.TrimSuffix(template, ".service")
			advice := fmt.Sprintf("%s has no instance: start one with --service %sNAME", template, stem)
			if len(daemons)+len(r.named) == 0 && r.isOnTrial(ctx, change.to, template) {
				return fmt.Errorf("there would be no trial, since %s", advice)
			}
			step.note("%s", advice)
		}
	}

	start := slices.Clone(r.named)
	if !slices.ContainsFunc(daemons, func(unit string) bool { return states[unit].wasStarted() }) {
		start = append(start, daemons...)
	}
	return r.start(ctx, change, start)
}

func (r *rehearsal) daemons(ctx context.Context, files []string) (map[string]unitState, error) {
	states, err := r.states(ctx, files...)
	maps.DeleteFunc(states, func(_ string, state unitState) bool { return !state.isDaemon() })
	return states, err
}

func (r *rehearsal) start(ctx context.Context, change *transition, units []string) error {
	if len(units) == 0 {
		return nil
	}
	// One that fails to start is reported when it is watched.
	if _, err := r.container.Run(ctx, append([]string{"systemctl", "start", "--"}, units...)...); err != nil {
		return err
	}
	for _, unit := range units {
		if !change.drops(unit) {
			change.watch(unit)
		}
	}
	for _, p := range change.to.products {
		status, err := r.status(ctx, p)
		if err == nil && status.textOnly {
			// Such a ctl checks the health of a service that it did not start only when asked.
			_, err = r.container.Run(ctx, p.ctl(), "activate")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// checkSuccessors fails an upgrade that stops every service and starts none of the new ones, as a careless rename does.
func (r *rehearsal) checkSuccessors(ctx context.Context, step *Step, change *transition) error {
	if len(step.Services) == 0 || len(r.lastSeen) > 0 {
		return nil
	}
	states, err := r.daemons(ctx, change.files)
	for _, unit := range slices.Sorted(maps.Keys(states)) {
		if _, known := change.before[unit]; !known {
			step.fail(ServiceDown, "the old services have stopped, and nothing started the new %s", unit)
		}
	}
	return err
}

// findService gives the unit that a name means. It may be another package's, such as the agent that installs this one.
func (r *rehearsal) findService(ctx context.Context, name string, own []string) (string, error) {
	unit := strings.TrimSuffix(name, ".service") + ".service"
	if isTemplate(unit) && slices.Contains(own, unit) {
		return "", fmt.Errorf("it is a template: name an instance, such as %sa", strings.TrimSuffix(unit, ".service"))
	}
	if !isTemplate(unit) && !strings.ContainsAny(unit, "*?[ ") {
		states, err := r.states(ctx, unit)
		if err != nil {
			return "", err
		}
		for _, state := range states {
			if state.loaded && !state.isDaemon() {
				return "", fmt.Errorf("%s is a oneshot, not a service that stays up", state.unit)
			} else if state.loaded {
				return state.unit, nil
			}
		}
	}
	hint := "the release has none"
	if len(own) > 0 {
		hint = suggest.Choice(unit, own)
	}
	return "", fmt.Errorf("no such service after the install; %s", hint)
}
