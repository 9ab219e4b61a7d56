package relocate

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

const (
	loaderPath = "@loader_path"
	searchPath = "@rpath/"
)

// linker works out new load commands from what the bundle ships.
type linker struct {
	*relocator
	// byName lists the paths that lead to a library, links too, by their last part.
	byName map[string][]string
	// byInstallName lists the libraries that call themselves by each name.
	byInstallName map[string][]string
	libraryDirs   map[string]bool
}

func (r *relocator) newLinker(code []machO) *linker {
	l := &linker{
		relocator: r, byName: map[string][]string{}, byInstallName: map[string][]string{}, libraryDirs: map[string]bool{},
	}
	libraries := map[string]bool{}
	for _, file := range code {
		for _, image := range file.code.Images {
			if image.Kind == objfile.Library {
				libraries[file.Path] = true
				l.byInstallName[image.MachO.InstallName] = append(l.byInstallName[image.MachO.InstallName], file.Path)
			}
		}
	}
	for _, file := range r.members {
		if libraries[file.Path] || file.Kind == artifact.Symlink && libraries[r.files.Resolve(file.Path).Path] {
			l.byName[path.Base(file.Path)] = append(l.byName[path.Base(file.Path)], file.Path)
			l.libraryDirs[path.Dir(file.Path)] = true
			if outer, _, inFramework := strings.Cut(file.Path, ".framework/"); inFramework {
				l.libraryDirs[path.Dir(outer)] = true
			}
		}
	}
	return l
}

// repair is a file's new content and the actions that led to it.
type repair struct {
	file    *artifact.File
	actions []string
}

func (r *relocator) relocateCode(ctx context.Context) error {
	code, err := findCode(ctx, r.members)
	if err != nil {
		return err
	}
	repairs, err := each(ctx, cores(), code, r.newLinker(code).repair)
	if err != nil {
		return err
	}
	for _, done := range repairs {
		if done.file == nil {
			continue
		}
		for _, action := range done.actions {
			r.log.add(action, done.file.Path)
		}
		r.replace(done.file)
	}
	return nil
}

func (l *linker) repair(file machO) (repair, error) {
	var actions []string
	var developers bool
	edits := map[*objfile.Image]*sliceEdit{}
	for _, image := range file.code.Images {
		if image.MachO == nil {
			continue
		}
		plan := linkPlan{linker: l, file: file.Path, image: image}
		if err := plan.make(); err != nil {
			return repair{}, fmt.Errorf("%s: %w", file.Path, err)
		}
		old := image.MachO.Signature
		developers = developers || byTeam(old)
		switch {
		case plan.actions != nil:
			edits[image], actions = &sliceEdit{links: &plan.links}, append(actions, plan.actions...)
		case old != nil && !byTeam(old) && old.Fault != "":
			edits[image], actions = &sliceEdit{}, append(actions, "renewed the ad-hoc signature, which no longer matched, of")
		case old == nil && image.Arch == artifact.ARM64:
			edits[image], actions = &sliceEdit{}, append(actions, "added the ad-hoc signature that Apple silicon requires to")
		}
	}
	if len(edits) == 0 {
		return repair{}, nil
	}
	if developers {
		actions = append(actions, downgraded)
	}
	// The slices of one file must be signed alike, or codesign rejects the whole.
	edited, err := l.workspace.rewriteCode(file, func(image *objfile.Image) *sliceEdit {
		edit := cmp.Or(edits[image], &sliceEdit{})
		edit.signing.Identifier = path.Base(file.Path)
		return edit
	})
	return repair{edited.File, actions}, err
}

// library finds the shipped library that a name from the build machine stands
// for: the one whose path ends most like it. It is empty if there is none.
func (l *linker) library(name string) (string, error) {
	if staged, found := l.underRoot(name); found && hasContent(l.files.Resolve(staged).File) {
		return staged, nil
	}
	var best []string
	longest := -1
	for _, candidate := range slices.Concat(l.byName[path.Base(name)], l.byInstallName[name]) {
		switch shared := sharedEnding(name, candidate[len(l.dist):]); {
		case shared > longest:
			best, longest = []string{candidate}, shared
		case shared == longest && l.files.Resolve(candidate).Path != l.files.Resolve(best[0]).Path:
			best = append(best, candidate)
		}
	}
	switch len(best) {
	case 0:
		return "", nil
	case 1:
		return best[0], nil
	}
	return "", fmt.Errorf("it loads %s, which could be either %s or %s; link it against the one that it needs", name,
		best[0], best[1])
}

// sharedEnding counts the last parts that two paths have in common.
func sharedEnding(a, b string) int {
	count := 0
	for ; len(a) > 1 && len(b) > 1 && path.Base(a) == path.Base(b); count++ {
		a, b = path.Dir(a), path.Dir(b)
	}
	return count
}

// onTarget reports whether an absolute path will mean the same on every Mac.
func (l *linker) onTarget(name string) bool {
	return system.MacOSLibrary(name) != system.Foreign || l.shippedElsewhere(name)
}
