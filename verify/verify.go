// Package verify finds the faults that make a package fail on a machine that it
// promises to serve. It reads each artifact once, starts no process and asks
// nothing of the host.
package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/facts"
)

// Options are the inputs of a run besides its artifacts.
type Options struct {
	Policy Policy
	// Arch lists the architectures that the release must cover.
	Arch []artifact.Arch
	// Previous holds the paths of the release that this one upgrades.
	Previous []string
	// Keyring, if not empty, holds the keys that must have signed every package.
	Keyring []byte
	// Strict makes warnings fail the run.
	Strict bool
	// ScratchDir takes what is too large for memory. Empty means the system's default.
	ScratchDir string
}

// Run checks the artifacts at paths as one release. An artifact that cannot be
// read is part of the report, and does not stop the others from being checked.
// An error means that there is no report: the policy is wrong, say.
func Run(ctx context.Context, paths []string, options Options) (*Report, error) {
	return RunFiles(ctx, facts.Paths(paths), options)
}

// Input is a path to read, or an open package and the path to show for it.
type Input = facts.Source

// RunFiles is Run for packages that may have no name on disk yet.
func RunFiles(ctx context.Context, inputs []Input, options Options) (*Report, error) {
	if err := options.Policy.Validate(); err != nil {
		return nil, err
	}
	reading := facts.Options{Keyring: options.Keyring, ScratchDir: options.ScratchDir}
	previous := facts.ReadAll(ctx, facts.Paths(options.Previous), facts.Options{ScratchDir: options.ScratchDir})
	release := facts.ReadAll(ctx, inputs, reading)
	report, err := check(ctx, release, previous, options)
	if err := errors.Join(err, release.Close(), previous.Close()); err != nil {
		return nil, err
	}
	return report, nil
}

func check(ctx context.Context, release, previous facts.Release, options Options) (*Report, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := previous.Err(); err != nil {
		return nil, err
	}
	report := &Report{Artifacts: make([]Summary, len(release)), Findings: []Finding{}, Strict: options.Strict}
	ledger := newLedger(options.Policy.Waive)
	for i, input := range release {
		report.Artifacts[i] = summarise(input)
		if input.Err != nil {
			ledger.merge(unreadArtifact(input), "", nil)
			continue
		}
		ledger.summaries[input.Artifact] = &report.Artifacts[i]
	}

	views := facts.Views(release.Artifacts(), options.Arch)
	earlier := facts.Views(previous.Artifacts(), options.Arch)
	ran, fits := map[string]bool{}, systemFits{}
	for _, view := range views {
		p := &pass{
			View: view, options: options, previous: predecessor(view, earlier), release: views,
			ledger: ledger, analyses: map[any]any{},
		}
		for _, rule := range Rules() {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if rule.applies(view, options.Policy) {
				p.rule, ran[rule.ID] = rule, true
				rule.check(p)
			}
		}
		fits.add(p)
	}
	if release.Err() == nil {
		ledger.reportUnused(ran)
	}
	ledger.close(report)
	report.OK = report.ExitStatus() == 0
	return report, nil
}

func (r Rule) applies(view *facts.View, policy Policy) bool {
	return r.check != nil && (r.OS == "" || r.OS == view.OS) && (!r.OptIn || slices.Contains(policy.Enable, r.ID))
}

// predecessor finds the view that the given one upgrades: the same format, and
// the same architecture if the earlier release had it.
func predecessor(view *facts.View, earlier []*facts.View) *facts.View {
	var neutral *facts.View
	for _, old := range earlier {
		switch {
		case old.Format != view.Format:
		case old.Arch == view.Arch:
			return old
		case old.Arch == artifact.All || view.Arch == artifact.All:
			neutral = old
		}
	}
	return neutral
}

func summarise(input facts.Input) Summary {
	if input.Err != nil {
		return Summary{Path: input.Path, Unread: true}
	}
	summary := Summary{Path: input.Path, Format: input.Artifact.Format}
	summary.Files, summary.Binaries = input.Artifact.Count()
	return summary
}
