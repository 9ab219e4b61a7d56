// Package verify finds the faults that make a package fail on a machine that it
// promises to serve. It reads each artifact once, starts no process and asks
// nothing of the host.
package verify

import (
	"context"
	"errors"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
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
	return RunFiles(ctx, inventory.Paths(paths), options)
}

// Input is a path to read, or an open package and the path to show for it.
type Input = inventory.Source

// RunFiles is Run for packages that may have no name on disk yet.
func RunFiles(ctx context.Context, inputs []Input, options Options) (*Report, error) {
	if err := options.Policy.Validate(); err != nil {
		return nil, err
	}
	reading := inventory.Options{Keyring: options.Keyring, ScratchDir: options.ScratchDir}
	previous := inventory.ReadAll(ctx, inventory.Paths(options.Previous),
		inventory.Options{ScratchDir: options.ScratchDir})
	release := inventory.ReadAll(ctx, inputs, reading)
	report, err := check(ctx, release, previous, options)
	if err := errors.Join(err, release.Close(), previous.Close()); err != nil {
		return nil, err
	}
	return report, nil
}

func check(ctx context.Context, release, previous inventory.Release, options Options) (*Report, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := previous.Err(); err != nil {
		return nil, err
	}
	report := &Report{Artifacts: make([]Summary, len(release)), Findings: []Finding{}, Strict: options.Strict}
	collector := newCollector(options.Policy.Waive)
	for i, input := range release {
		report.Artifacts[i] = summarise(input)
		if input.Err != nil {
			collector.merge(unreadArtifact(input.Path, input.Err), "", nil)
			continue
		}
		collector.summaries[input.Artifact] = &report.Artifacts[i]
	}

	views := inventory.Views(release.Artifacts(), options.Arch)
	earlier := inventory.Views(previous.Artifacts(), options.Arch)
	ran, fits := map[string]bool{}, systemFits{}
	examined := map[*inventory.Artifact]bool{}
	for _, view := range views {
		p := &pass{
			View: view, options: options, previous: predecessor(view, earlier), release: views,
			collector: collector, analyses: map[any]any{},
		}
		if err := p.runRules(ctx, ran); err != nil {
			return nil, err
		}
		for _, a := range view.Artifacts {
			examined[a] = examined[a] || hasRulesFor(view.OS)
		}
		if err := view.Err(); err != nil {
			for _, a := range view.Artifacts {
				p.summary(a).Unread = true
				collector.merge(unreadArtifact(a.Path, err), "", nil)
			}
			continue
		}
		fits.add(p)
	}
	for _, a := range release.Artifacts() {
		if !examined[a] {
			collector.summaries[a].Unread = true
			collector.merge(unexaminedArtifact(a), "", nil)
		}
	}
	if report.ExitStatus() != 2 {
		collector.reportUnused(ran)
	}
	collector.close(report)
	report.OK = report.ExitStatus() == 0
	return report, nil
}

// hasRulesFor reports whether any rule knows how a system loads code. Without one,
// the general rules alone would pass a package whose programs cannot start.
func hasRulesFor(os artifact.OS) bool {
	return slices.ContainsFunc(Rules(), func(rule Rule) bool { return rule.OS == os })
}

// runRules notes in ran the rules that apply to the view.
func (p *pass) runRules(ctx context.Context, ran map[string]bool) error {
	for _, rule := range Rules() {
		if ctx.Err() != nil || p.Err() != nil {
			break
		}
		enabled := !rule.OptIn || slices.Contains(p.options.Policy.Enable, rule.ID)
		if rule.check != nil && enabled && (rule.OS == "" || rule.OS == p.OS) {
			p.rule, ran[rule.ID] = rule, true
			rule.check(p)
		}
	}
	return ctx.Err()
}

// predecessor finds the view that the given one upgrades: one of the same format
// and architecture and, if the earlier release has several versions, the newest.
func predecessor(view *inventory.View, earlier []*inventory.View) *inventory.View {
	var best *inventory.View
	for _, old := range earlier {
		neutral := old.Arch == artifact.All || view.Arch == artifact.All
		switch {
		case old.Format != view.Format, old.Arch != view.Arch && !neutral:
		case best == nil, old.Arch == view.Arch && best.Arch != view.Arch, old.Arch == best.Arch && isNewer(old, best):
			best = old
		}
	}
	return best
}

// isNewer goes by the first package that two views hold in different versions.
func isNewer(a, b *inventory.View) bool {
	for _, ours := range a.Packages {
		for _, theirs := range b.Packages {
			if ours.Name == theirs.Name && ours.Version != theirs.Version {
				return a.System.Versions.Compare(ours.Version, theirs.Version) > 0
			}
		}
	}
	return false
}

func summarise(input inventory.Input) Summary {
	if input.Err != nil {
		return Summary{Path: input.Path, Unread: true}
	}
	summary := Summary{Path: input.Path, Format: input.Artifact.Format}
	summary.Files, summary.Binaries = input.Artifact.Count()
	return summary
}
