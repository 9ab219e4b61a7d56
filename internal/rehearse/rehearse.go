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
	// Without From, To is installed, started and removed.
	From, To, With []string
	// Manager names the package manager. Empty means the first that the root has.
	Manager string
	// Services are started after the install. The upgrade's job runs in the first.
	Services []string
	// AllowUnhealthy excuses a service that stays up but never passes its health check.
	AllowUnhealthy bool
	// Settle is how long services get to reach the new version after a change, besides ctl's time to judge them.
	Settle time.Duration
	// Progress is told of each step, and of what a long wait is for. A line may hold a package's own words.
	Progress func(line string)
}

type rehearsal struct {
	options   Options
	container *sandbox.Container
	manager   sandbox.Manager
	// rootUnitFiles were there before the install.
	rootUnitFiles []string
	// named are the units of Options.Services.
	named []string
	// files and lastSeen are the release's unit files and services when the last step ended.
	files    []string
	lastSeen map[string]Service
}

type stage struct {
	name string
	play func(context.Context, *Step) error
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
	if options.Manager != "" {
		if _, err := sandbox.FindManager(to.format, options.Manager); err != nil {
			return nil, fmt.Errorf("--manager: %w", err)
		}
	}
	container, err := sandbox.Start(ctx, sandbox.Options{Root: options.Root})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, container.Close()) }()

	r := &rehearsal{options: options, container: container}
	if err := r.prepare(ctx, from, to, with); err != nil {
		return nil, err
	}
	report := &Report{OK: true, Manager: r.manager.Name, From: from.version(), To: to.version()}
	for _, stage := range r.stages(from, to) {
		options.Progress("rehearsing the " + stage.name)
		step, began := Step{Name: stage.name, Services: []Service{}, Failures: []Failure{}}, time.Now()
		err := stage.play(ctx, &step)
		if err == nil && len(step.Failures) > 0 {
			err = r.addJournal(ctx, &step, began)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", stage.name, err)
		}
		report.add(step)
		if !report.Steps[0].OK {
			break // There is nothing to upgrade.
		}
	}
	return report, nil
}

func (r *rehearsal) stages(from, to *release) []stage {
	remove := stage{"remove", func(ctx context.Context, step *Step) error { return r.remove(ctx, step, from, to) }}
	if len(from.packages) == 0 {
		return []stage{
			{"install", func(ctx context.Context, step *Step) error { return r.install(ctx, step, to, wholeTrial) }},
			remove,
		}
	}
	return []stage{
		{"install", func(ctx context.Context, step *Step) error { return r.install(ctx, step, from, firstCheck) }},
		{"upgrade", func(ctx context.Context, step *Step) error { return r.upgrade(ctx, step, from, to) }},
		{"downgrade", func(ctx context.Context, step *Step) error { return r.downgrade(ctx, step, to, from) }},
		remove,
	}
}

func (r *rehearsal) prepare(ctx context.Context, from, to, with *release) (err error) {
	if r.options.Manager == "" {
		r.manager, err = r.container.Manager(ctx, to.format)
	} else {
		r.manager, err = r.container.NamedManager(ctx, to.format, r.options.Manager)
	}
	if err != nil {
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
	if err := r.removeInstalled(ctx, &removal, from, to); err != nil {
		return err
	} else if len(removal.Failures) > 0 {
		return fmt.Errorf("the root already has these packages, and removing them failed:\n%s", removal.Log)
	}
	r.rootUnitFiles, err = r.unitFiles(ctx)
	return err
}

func (r *rehearsal) install(ctx context.Context, step *Step, first *release, trial bool) error {
	change, err := r.beginTransition(ctx, nil, first, trial)
	if err != nil {
		return err
	}
	if err := r.manage(ctx, step, r.manager.Install(first.copies...)); err != nil {
		return err
	}
	if err := r.checkInstalled(ctx, step, change); err != nil || len(step.Failures) > 0 {
		return err
	}
	if err := r.startServices(ctx, step, change); err != nil {
		return err
	}
	return r.awaitVersion(ctx, step, change)
}

// checkInstalled looks at what the package manager has left: its database, and the unit files.
func (r *rehearsal) checkInstalled(ctx context.Context, step *Step, change *transition) error {
	files, err := r.unitFiles(ctx)
	if err != nil {
		return err
	}
	change.files = slices.DeleteFunc(files, func(file string) bool { return slices.Contains(r.rootUnitFiles, file) })
	return r.checkDatabase(ctx, step, change.to)
}

func (r *rehearsal) upgrade(ctx context.Context, step *Step, from, to *release) error {
	change, err := r.beginTransition(ctx, from, to, wholeTrial)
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
	if err := r.checkInstalled(ctx, step, change); err != nil {
		return err
	}
	if err := r.awaitVersion(ctx, step, change); err != nil {
		return err
	}
	step.Reader = reader.stop()
	if step.Reader.Failed > 0 {
		step.fail(FailedOpens, "%d opens of the running version's files failed, such as %s",
			step.Reader.Failed, step.Reader.Example)
	}
	return r.checkSuccessors(ctx, step, change)
}

func (r *rehearsal) downgrade(ctx context.Context, step *Step, from, to *release) error {
	if err := r.finishInterrupted(ctx); err != nil {
		return err
	}
	change, err := r.beginTransition(ctx, from, to, firstCheck)
	if err != nil {
		return err
	}
	if err := r.eraseAdded(ctx, from, to); err != nil {
		return err
	}
	if err := r.manage(ctx, step, r.manager.Install(to.copies...)); err != nil {
		return err
	}
	if err := r.checkInstalled(ctx, step, change); err != nil {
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

// addJournal keeps what the step's services have logged, which usually says why one failed.
func (r *rehearsal) addJournal(ctx context.Context, step *Step, since time.Time) error {
	if len(step.Services) == 0 {
		return nil
	}
	argv := []string{"journalctl", "--quiet", "--output=cat", "--lines=100", fmt.Sprintf("--since=@%d", since.Unix())}
	for _, service := range step.Services {
		argv = append(argv, "--unit="+service.Unit)
	}
	result, err := r.container.Run(ctx, argv...)
	step.Journal = strings.TrimSpace(result.Output)
	return err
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
