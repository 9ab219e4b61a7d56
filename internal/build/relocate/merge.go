package relocate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
)

// sides are the architectures of a universal tree, in the order of a pair.
var sides = [2]artifact.Arch{artifact.AMD64, artifact.ARM64}

// Merge makes one universal tree. Mach-O files become fat and equal files are
// shared. Any other file ships for each side if it lies in the bundle, which
// may be nil, and is an error if not.
func (w *Workspace) Merge(
	ctx context.Context, amd64, arm64 *artifact.Tree, bundle *layout.Bundle,
) (*artifact.Tree, []string, error) {
	m := &merger{workspace: w, trees: [2]*artifact.Tree{amd64, arm64}, bundle: bundle}
	sorted := [2][]*artifact.File{amd64.Sorted(), arm64.Sorted()}
	all := slices.Concat(sorted[0], slices.DeleteFunc(slices.Clone(sorted[1]), func(file *artifact.File) bool {
		return amd64.Get(file.Path) != nil
	}))
	slices.SortFunc(all, func(a, b *artifact.File) int { return artifact.ComparePaths(a.Path, b.Path) })
	pairs, err := each(ctx, cores(), all, func(file *artifact.File) (*pair, error) { return m.compare(file.Path) })
	if err != nil {
		return nil, nil, err
	}
	unsealed := m.settleBundles(pairs, findBundles(all))
	merged, err := m.assemble(pairs)
	if err != nil {
		return nil, nil, err
	}
	var log changeLog
	if err := w.reseal(ctx, merged, unsealed, &log); err != nil {
		return nil, nil, err
	}
	return merged, append([]string{summary(pairs)}, log.notes("")...), nil
}

type merger struct {
	workspace *Workspace
	trees     [2]*artifact.Tree
	bundle    *layout.Bundle
}

// canSplit reports whether activation can choose a side for a path.
func (m *merger) canSplit(name string) bool {
	return m.bundle != nil && strings.HasPrefix(name, m.bundle.Dist()+"/")
}

// settleBundles deals with apps and frameworks, which one seal must cover. It
// returns the seals that must be made again.
func (m *merger) settleBundles(pairs []*pair, bundles []codeBundle) (unsealed []string) {
	isSignature := func(p *pair) bool {
		return slices.ContainsFunc(bundles, func(bundle codeBundle) bool { return bundle.isSignature(p.path) })
	}
	for _, bundle := range slices.Backward(bundles) {
		members := slices.DeleteFunc(slices.Clone(pairs), func(p *pair) bool { return !artifact.Within(bundle.dir, p.path) })
		differs := slices.ContainsFunc(members, func(p *pair) bool { return p.shared == nil && !isSignature(p) })
		for _, p := range members {
			switch {
			case differs && m.canSplit(bundle.dir):
				// No one seal fits both sides, so each ships whole.
				p.shared, p.fat = nil, false
			case !differs && p.shared == nil:
				// This is only a placeholder: the seal is about to be replaced.
				p.shared, unsealed = p.either(), append(unsealed, p.path)
			}
		}
	}
	return unsealed
}

func (m *merger) assemble(pairs []*pair) (*artifact.Tree, error) {
	merged := artifact.NewTree()
	var conflicts []string
	for _, p := range pairs {
		var err error
		switch {
		case p.shared != nil:
			err = merged.Add(p.shared)
		case !m.canSplit(p.path) || p.bothDirectories() && p.fault != "":
			conflicts = append(conflicts, p.path+" "+p.fault)
		default:
			err = errors.Join(m.addSide(merged, p.files[0], sides[0]), m.addSide(merged, p.files[1], sides[1]))
		}
		if err != nil {
			return nil, err
		}
	}
	if len(conflicts) > 0 {
		more := ""
		if len(conflicts) > maxNamed {
			conflicts, more = conflicts[:maxNamed], fmt.Sprintf("; and %d more", len(conflicts)-maxNamed)
		}
		return nil, fmt.Errorf("the amd64 and arm64 trees cannot become one universal package: %s%s. "+
			"Make them the same, ship the files in a bundle, or build darwin/amd64 and darwin/arm64 apart",
			strings.Join(conflicts, "; "), more)
	}
	return merged, nil
}

func (m *merger) addSide(merged *artifact.Tree, file *artifact.File, arch artifact.Arch) error {
	if file == nil {
		return nil
	}
	moved := *file
	moved.Path = m.bundle.Side(arch) + file.Path[len(m.bundle.Dist()):]
	return merged.Add(&moved)
}

func summary(pairs []*pair) string {
	var fat, shared, split int
	for _, p := range pairs {
		switch {
		case p.either().Kind == artifact.Directory:
		case p.fat:
			fat++
		case p.shared != nil:
			shared++
		default:
			split++
		}
	}
	return fmt.Sprintf("merged the amd64 and arm64 files: %d made fat, %d shared, %d kept for each side", fat,
		shared, split)
}
