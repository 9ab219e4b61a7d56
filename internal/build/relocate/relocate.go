package relocate

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/internal/system"
)

// Relocation says where a bundle was built and where it is staged.
type Relocation struct {
	Bundle layout.Bundle
	OS     artifact.OS
	// BuildRoots are absolute paths at which the tree is known to have stood.
	// A path from any other place is recognised by how it ends.
	BuildRoots []string
}

// Relocate makes a bundle's scripts and Mach-O files refer to one another by
// relative paths, so that each version runs with its own files wherever it
// lands. It signs what it edits ad hoc, and returns notes of its repairs.
func (w *Workspace) Relocate(ctx context.Context, files *artifact.Tree, where Relocation) ([]string, error) {
	r := &relocator{Relocation: where, workspace: w, files: files, dist: where.Bundle.Dist()}
	r.members = beneath(files.Sorted(), r.dist)
	r.relocateSymlinks()
	if err := r.relocateScripts(ctx); err != nil {
		return nil, err
	}
	if system.OSNamed(where.OS).Loader == system.Dyld {
		if err := r.relocateCode(ctx); err != nil {
			return nil, err
		}
		if err := w.reseal(ctx, files, r.changed, &r.log); err != nil {
			return nil, err
		}
	}
	return r.log.notes(r.dist), nil
}

type relocator struct {
	Relocation
	workspace *Workspace
	files     *artifact.Tree
	dist      string
	// members are the bundle's entries before any repair, sorted.
	members []*artifact.File
	changed []string
	log     changeLog
}

func (r *relocator) replace(file *artifact.File) {
	r.changed = append(r.changed, file.Path)
	r.files.Replace(file)
}

func (r *relocator) relocateSymlinks() {
	for _, file := range r.members {
		if !path.IsAbs(file.LinkTarget) {
			continue
		}
		if staged, built := r.underRoot(file.LinkTarget); built && r.files.Get(staged) != nil && staged != file.Path {
			link := *file
			link.LinkTarget = path.Clean(relative(path.Dir(file.Path), staged))
			r.replace(&link)
			r.log.add("made links into the build tree relative in", file.Path)
		}
	}
}

// underRoot gives the staged path of one that lies in the build tree, or in the
// installed bundle, which activation moves.
func (r *relocator) underRoot(name string) (staged string, found bool) {
	name = path.Clean(name)
	for _, root := range append([]string{r.dist, r.Bundle.Current()}, r.BuildRoots...) {
		if root = path.Clean(root); root != "/" && artifact.Within(root, name) {
			return r.dist + name[len(root):], true
		}
	}
	return "", false
}

// byEnding finds the longest ending of a path that, within the bundle, names
// what fits accepts. The ending has at least so many parts.
func (r *relocator) byEnding(name string, parts int, fits func(artifact.Resolution) bool) (staged string, found bool) {
	steps := strings.Split(strings.TrimPrefix(path.Clean(name), "/"), "/")
	for ; len(steps) >= parts; steps = steps[1:] {
		staged := r.dist + "/" + strings.Join(steps, "/")
		if !slices.Contains(steps, "..") && fits(r.files.Resolve(staged)) {
			return staged, true
		}
	}
	return "", false
}

// shippedElsewhere reports whether a path is one that the package installs outside the bundle.
func (r *relocator) shippedElsewhere(name string) bool {
	found := r.files.Resolve(name)
	return path.IsAbs(name) && found.File != nil && !artifact.Within(r.dist, found.Path) &&
		!artifact.Within(found.Path, r.dist)
}

// relative is the way from a directory to a path. Both are absolute and clean.
func relative(from, to string) string {
	var up []string
	for ; !artifact.Within(from, to); from = path.Dir(from) {
		up = append(up, "..")
	}
	return path.Join(append(up, strings.TrimPrefix(to[len(from):], "/"))...)
}
