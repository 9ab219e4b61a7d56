// Package rehearse plays a release's life in a throwaway container: install,
// an upgrade that the service itself starts, downgrade and removal.
package rehearse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
)

// Options says what to rehearse.
type Options struct {
	Root string
	// From, To and With are package files. With is installed first and stays.
	From, To, With []string
	// Settle is how long services get to reach the new version after a change.
	Settle time.Duration
	// Begin is told of each step.
	Begin func(step string)
}

type rehearsal struct {
	container *sandbox.Container
	manager   sandbox.Manager
	settle    time.Duration
	// units are the long-running services that the old release brought.
	units []string
	// lastSeen is where each of them was when the last step ended.
	lastSeen []Service
}

// Run rehearses. An error means that it could not; what went wrong with the
// packages is in the report.
func Run(ctx context.Context, options Options) (_ *Report, err error) {
	if err := sandbox.Check(options.Root); err != nil {
		return nil, err
	}
	from, to, with, err := readReleases(ctx, options)
	if err != nil {
		return nil, err
	}
	container, err := sandbox.Start(ctx, sandbox.Options{Root: options.Root})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, container.Close()) }()

	r := &rehearsal{container: container, settle: options.Settle}
	if err := r.prepare(ctx, from, to, with); err != nil {
		return nil, err
	}
	report := &Report{OK: true, Manager: r.manager.Name, From: from.version(), To: to.version()}
	for _, stage := range []struct {
		name string
		play func(*Step) error
	}{
		{"install", func(step *Step) error { return r.install(ctx, step, from) }},
		{"upgrade", func(step *Step) error { return r.upgrade(ctx, step, from, to) }},
		{"downgrade", func(step *Step) error { return r.downgrade(ctx, step, to, from) }},
		{"remove", func(step *Step) error { return r.remove(ctx, step, from, to) }},
	} {
		options.Begin(stage.name)
		step := Step{Name: stage.name, Services: []Service{}, Failures: []Failure{}}
		if err := stage.play(&step); err != nil {
			return nil, fmt.Errorf("%s: %w", stage.name, err)
		}
		report.add(step)
		if !report.Steps[0].OK {
			break // There is nothing to upgrade.
		}
	}
	return report, nil
}

func (r *rehearsal) prepare(ctx context.Context, from, to, with *release) (err error) {
	if r.manager, err = r.container.Manager(ctx, from.format); err != nil {
		return err
	}
	for _, each := range []*release{from, to, with} {
		if err := each.copyInto(ctx, r.container); err != nil {
			return err
		}
	}
	if len(with.files) > 0 {
		if _, err := r.container.Output(ctx, r.manager.Install(with.copies...)...); err != nil {
			return fmt.Errorf("installing --with: %w", err)
		}
	}
	// On a machine that runs the product, the rehearsal must still start from a first install.
	var removal Step
	if err := r.removeInstalled(ctx, &removal, from, to); err != nil || len(removal.Failures) == 0 {
		return err
	}
	return fmt.Errorf("the root already has these packages, and removing them failed:\n%s", removal.Log)
}

func (r *rehearsal) install(ctx context.Context, step *Step, from *release) error {
	known, err := r.serviceUnits(ctx)
	if err != nil {
		return err
	}
	if err := r.manage(ctx, step, r.manager.Install(from.copies...)); err != nil {
		return err
	}
	if err := r.checkDatabase(ctx, step, from); err != nil || len(step.Failures) > 0 {
		return err
	}
	units, err := r.serviceUnits(ctx)
	if err != nil {
		return err
	}
	units = slices.DeleteFunc(units, func(unit string) bool { return slices.Contains(known, unit) })
	if r.units, err = r.startServices(ctx, units); err != nil {
		return err
	}
	return r.awaitVersion(ctx, step, &transition{to: from})
}

func (r *rehearsal) upgrade(ctx context.Context, step *Step, from, to *release) error {
	change, err := r.beginTransition(ctx, from, to)
	if err != nil {
		return err
	}
	reader, err := r.startReader(ctx, change)
	if err != nil {
		return err
	}
	defer reader.stop()
	if err := r.runJob(ctx, step, change, r.manager.Install(to.copies...)); err != nil {
		return err
	}
	if err := r.checkDatabase(ctx, step, to); err != nil {
		return err
	}
	if err := r.awaitVersion(ctx, step, change); err != nil {
		return err
	}
	step.Reader = reader.stop()
	if step.Reader.Failed > 0 {
		step.fail(FailedOpens, "%d opens of the running version's files failed, such as %s", step.Reader.Failed, step.Reader.Example)
	}
	return nil
}

func (r *rehearsal) downgrade(ctx context.Context, step *Step, from, to *release) error {
	if err := r.finishInterrupted(ctx, from); err != nil {
		return err
	}
	change, err := r.beginTransition(ctx, from, to)
	if err != nil {
		return err
	}
	if err := r.manage(ctx, step, r.manager.Install(to.copies...)); err != nil {
		return err
	}
	if err := r.checkDatabase(ctx, step, to); err != nil {
		return err
	}
	return r.awaitVersion(ctx, step, change)
}

func (r *rehearsal) remove(ctx context.Context, step *Step, releases ...*release) error {
	if err := r.removeInstalled(ctx, step, releases...); err != nil {
		return err
	}
	return r.awaitStop(ctx, step)
}

// manage runs the package manager from a shell that belongs to no service.
func (r *rehearsal) manage(ctx context.Context, step *Step, argv []string) error {
	result, err := r.container.Run(ctx, argv...)
	step.Log = strings.TrimSpace(result.Output)
	if result.Status != 0 {
		step.fail(ManagerFailed, "%s exited %d", r.manager.Name, result.Status)
	}
	return err
}
