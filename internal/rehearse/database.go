package rehearse

import (
	"context"
	"slices"
	"strings"
)

// recorded gives what the package database holds for a name: "installed
// VERSION" when all is well, and nothing when the package is gone.
func (r *rehearsal) recorded(ctx context.Context, name string) (string, error) {
	result, err := r.container.Run(ctx, r.manager.Query(name)...)
	if state, _, _ := strings.Cut(result.Output, " "); result.Status != 0 ||
		state == "config-files" || state == "not-installed" {
		return "", err
	}
	return strings.ReplaceAll(strings.TrimSpace(result.Output), "\n", " and "), err
}

func (r *rehearsal) checkDatabase(ctx context.Context, step *Step, want *release) error {
	withoutZeroEpoch := strings.NewReplacer(" 0:", " ").Replace
	for _, pkg := range want.packages {
		state, err := r.recorded(ctx, pkg.Name)
		if err != nil {
			return err
		}
		if state == "" {
			state = "absent"
		}
		if sound := "installed " + pkg.Version.String(); withoutZeroEpoch(state) != withoutZeroEpoch(sound) {
			step.fail(DatabaseUnsound, "the package database has %s as %s, not %s", pkg.Name, state, sound)
		}
	}
	return nil
}

// finishInterrupted does what an admin would after a killed upgrade, so that
// the steps that follow are judged on their own.
func (r *rehearsal) finishInterrupted(ctx context.Context) error {
	if r.manager.Resume == nil {
		return nil
	}
	_, err := r.container.Run(ctx, r.manager.Resume...)
	return err
}

// eraseAdded takes away the packages that only the newer release has, unless the manager does that itself.
func (r *rehearsal) eraseAdded(ctx context.Context, newer, older *release) error {
	if !r.manager.LeavesDependents {
		return nil
	}
	names, err := r.installedNames(ctx, []*release{newer})
	for _, pkg := range older.packages {
		names = slices.DeleteFunc(names, func(name string) bool { return name == pkg.Name })
	}
	if err == nil && len(names) > 0 {
		// If rpm refuses, the downgrade shows whether that matters.
		_, err = r.container.Run(ctx, r.manager.Remove(names...)...)
	}
	return err
}

func (r *rehearsal) installedNames(ctx context.Context, releases []*release) ([]string, error) {
	var names []string
	for _, each := range releases {
		for _, pkg := range each.packages {
			state, err := r.recorded(ctx, pkg.Name)
			if err != nil {
				return nil, err
			}
			if state != "" && !slices.Contains(names, pkg.Name) {
				names = append(names, pkg.Name)
			}
		}
	}
	return names, nil
}

func (r *rehearsal) removeInstalled(ctx context.Context, step *Step, releases ...*release) error {
	names, err := r.installedNames(ctx, releases)
	if err != nil || len(names) == 0 {
		return err
	}
	if err := r.manage(ctx, step, r.manager.Remove(names...)); err != nil {
		return err
	}
	if names, err = r.installedNames(ctx, releases); len(names) > 0 {
		step.fail(DatabaseUnsound, "the package database still has %s", strings.Join(names, ", "))
	}
	return err
}
