package plan

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/recipes"
)

// payload is the files of each package of a recipe, before any are generated.
type payload struct {
	recipe *recipes.Recipe
	trees  []*artifact.Tree
}

// payload lays out a tree for each package. A deb and an rpm usually get the same ones.
func (p *planner) payload(r *recipes.Recipe) ([]*artifact.Tree, error) {
	if p.last.recipe != nil && sameFiles(p.last.recipe, r) {
		return p.last.trees, nil
	}
	var trees []*artifact.Tree
	for _, described := range r.All() {
		tree, err := p.packageTree(r, described)
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree)
	}
	p.last = payload{r, trees}
	return trees, nil
}

func sameFiles(a, b *recipes.Recipe) bool {
	return a.Target == b.Target && a.Version == b.Version && a.Name == b.Name && a.Umask == b.Umask &&
		a.MTime.Equal(b.MTime) &&
		reflect.DeepEqual(a.Bundle, b.Bundle) &&
		slices.EqualFunc(a.All(), b.All(), func(x, y *recipes.Package) bool {
			return x.Name == y.Name && reflect.DeepEqual(x.Contents, y.Contents) && reflect.DeepEqual(x.Commands, y.Commands)
		})
}

func (p *planner) packageTree(r *recipes.Recipe, described *recipes.Package) (*artifact.Tree, error) {
	var bundle *layout.Bundle
	split := slices.ContainsFunc(described.Contents, func(c recipes.Content) bool { return c.Src.Sides != nil })
	if r.Bundle != nil && described == &r.Package {
		bundle, split = new(layout.New(r.Bundle.Prefix, r.Version)), split || r.Bundle.Src.Sides != nil
	}
	if !split {
		return p.thinTree(r, described, bundle, r.Target.Arch)
	}
	amd64, amd64Err := p.thinTree(r, described, bundle, artifact.AMD64)
	arm64, arm64Err := p.thinTree(r, described, bundle, artifact.ARM64)
	if err := cmp.Or(amd64Err, arm64Err); err != nil || len(p.mistakes) > 0 {
		return amd64, err
	}
	merged, notes, err := p.workspace.Merge(p.ctx, amd64, arm64, bundle)
	p.noteFor(r.Target, notes)
	return merged, err
}

// thinTree lays out one package from the sources of one architecture.
func (p *planner) thinTree(
	r *recipes.Recipe, described *recipes.Package, bundle *layout.Bundle, arch artifact.Arch,
) (*artifact.Tree, error) {
	l := &layer{planner: p, recipe: r, name: described.Name, arch: arch, tree: artifact.NewTree()}
	if bundle != nil {
		if err := l.addBundle(*bundle); err != nil {
			return nil, err
		}
	}
	if err := l.addContents(described.Contents); err != nil {
		return nil, err
	}
	l.restampBytecode()
	if bundle != nil && r.Bundle.Relocate && len(p.mistakes) == 0 {
		if err := l.relocate(*bundle); err != nil {
			return nil, err
		}
	}
	return l.tree, p.ctx.Err()
}
