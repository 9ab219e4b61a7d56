package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/recipes"
)

// placement is what one entry of contents gives.
type placement struct {
	entry *recipes.Content
	files []*artifact.File
	// parents are the directories above the files that the package should own.
	parents []string
	// rank is higher for a more specific entry, whose files win.
	rank int
}

// An entry that names one path outranks any that sweeps up many. Among those, a
// role outranks none, and then a deeper destination a shallower one.
const (
	rankRole  = 1 << 16
	rankNamed = 1 << 17
)

func (l *layer) addContents(contents []recipes.Content) error {
	var placements []placement
	for i := range contents {
		placed, err := l.place(&contents[i])
		if err != nil {
			return err
		}
		placements = append(placements, placed)
	}
	slices.SortStableFunc(placements, func(a, b placement) int { return cmp.Compare(b.rank, a.rank) })
	from := map[*artifact.File]*placement{}
	for i := range placements {
		placed := &placements[i]
		for _, file := range placed.files {
			if existing := l.tree.Get(file.Path); from[existing] != nil {
				l.overlap(existing, from[existing], file, placed)
			} else if l.outsideBundle(placed.entry.Position, file) && l.add(placed.entry.Position, file) {
				from[file] = placed
			}
		}
	}
	for _, placed := range placements {
		for _, dir := range placed.parents {
			if existing := l.tree.Get(dir); existing != nil && existing.Implicit {
				l.tree.Replace(artifact.NewDirectory(dir, 0o755))
			}
		}
	}
	return nil
}

func (l *layer) add(position recipes.Position, file *artifact.File) bool {
	conflict, found := errors.AsType[*artifact.ConflictError](l.tree.Add(file))
	// A contents entry may describe a directory that the bundle only needs to exist.
	if found && file.Kind == artifact.Directory && conflict.Existing.Kind == artifact.Directory {
		l.tree.Replace(file)
		return true
	}
	switch {
	case !found:
		return true
	case conflict.Existing.Kind == artifact.Directory:
		l.fail(position, fmt.Sprintf("the %s %q is also a directory, with files beneath it", file.Kind, file.Path),
			"end dst with / to put a file into a directory")
	default:
		l.fail(position, conflict.Error(), "give one of them another dst")
	}
	return false
}

// overlap settles a path that a less specific entry gives again.
func (l *layer) overlap(kept *artifact.File, keeper *placement, file *artifact.File, placed *placement) {
	switch {
	case (kept.Kind == artifact.Directory) != (file.Kind == artifact.Directory):
	case placed.rank < rankNamed && (keeper.rank >= rankNamed || kept.Kind == artifact.Directory),
		keeper.rank > placed.rank && sameContent(kept, file):
		inherit(kept, keeper.entry, file, placed.entry.FileInfo)
		return
	case sameContent(kept, file) && kept.Mode == file.Mode && kept.Role == file.Role && kept.Owner == file.Owner &&
		kept.Group == file.Group:
		return
	}
	l.fail(placed.entry.Position, fmt.Sprintf("%q also comes from the entry on line %d", file.Path,
		keeper.entry.Position.Line), "give one of them another dst")
}

// inherit gives a file what its own entry leaves unsaid and a wider one says,
// so that marking one file of a private tree as config does not open it up.
func inherit(kept *artifact.File, own *recipes.Content, wide *artifact.File, said recipes.FileInfo) {
	if own.FileInfo.Owner == "" && said.Owner != "" {
		kept.Owner = wide.Owner
	}
	if own.FileInfo.Group == "" && said.Group != "" {
		kept.Group = wide.Group
	}
	hasMode, givesMode := own.FileInfo.Mode.Given, said.Mode.Given
	if kept.Kind == artifact.Directory {
		hasMode, givesMode = own.FileInfo.DirMode.Given || hasMode && own.Type.Shape == recipes.Dir, said.DirMode.Given
	}
	if kept.Kind == wide.Kind && givesMode && !hasMode {
		kept.Mode = wide.Mode
	}
	if kept.Kind == artifact.Regular && kept.Role == artifact.Plain {
		kept.Role = wide.Role
	}
}

func sameContent(a, b *artifact.File) bool {
	x, onDisk := a.Source.(*item)
	y, bothOnDisk := b.Source.(*item)
	if onDisk && bothOnDisk {
		return x.path() == y.path()
	}
	return a.Kind == b.Kind && a.Source == nil && b.Source == nil && a.LinkTarget == b.LinkTarget
}

// outsideBundle keeps contents out of what the generated scripts replace and delete.
func (l *layer) outsideBundle(position recipes.Position, file *artifact.File) bool {
	if l.recipe.Bundle == nil {
		return true
	}
	prefix := l.recipe.Bundle.Prefix
	if artifact.Within(file.Path, prefix) && (file.Owner != "root" || file.Mode&0o022 != 0) {
		l.fail(position, fmt.Sprintf("%q leads to the bundle, whose files root runs, so only root may write to it",
			file.Path), "keep the service's own files under /var/lib")
		return false
	}
	rest, inside := strings.CutPrefix(file.Path, prefix+"/")
	if first, _, _ := strings.Cut(rest, "/"); inside &&
		slices.Contains([]string{"dist", "versions", "current", "ctl"}, first) {
		l.fail(position, fmt.Sprintf("%q lies in %s/%s, which pkgtool manages", file.Path, prefix, first),
			"put the file in bundle.src instead")
		return false
	}
	return true
}
