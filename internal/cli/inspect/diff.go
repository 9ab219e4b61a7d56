package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Difference is what one release changes of another.
type Difference struct {
	Artifacts []ArtifactChange `json:"artifacts"`
}

// ArtifactChange compares two artifacts. Old or New is empty if only one release has it.
type ArtifactChange struct {
	Old      string          `json:"old"`
	New      string          `json:"new"`
	Fields   []FieldChange   `json:"fields,omitempty"`
	Packages []PackageChange `json:"packages,omitempty"`
}

// PackageChange compares two packages. One that a side lacks counts as empty.
type PackageChange struct {
	Name             string         `json:"name"`
	Fields           []FieldChange  `json:"fields,omitempty"`
	RelationsAdded   []string       `json:"relations_added,omitempty"`
	RelationsRemoved []string       `json:"relations_removed,omitempty"`
	Scripts          []ScriptChange `json:"scripts,omitempty"`
	Files            []FileChange   `json:"files,omitempty"`
}

// FieldChange is one value that differs.
type FieldChange struct {
	Name string `json:"name"`
	Old  string `json:"old"`
	New  string `json:"new"`
}

// Change says on which side something is.
type Change string

// The changes.
const (
	Added    Change = "added"
	Removed  Change = "removed"
	Modified Change = "modified"
)

// ScriptChange holds a unified diff.
type ScriptChange struct {
	Name   string `json:"name"`
	Change Change `json:"change"`
	Diff   string `json:"diff"`
}

// FileChange is one entry that differs in more than its time.
type FileChange struct {
	// Path has "<version>" where a bundle's version stands.
	Path   string `json:"path"`
	Change Change `json:"change"`
	// Type and Size are the new file's, or the removed one's.
	Type           string        `json:"type"`
	Size           int64         `json:"size"`
	ContentChanged bool          `json:"content_changed,omitempty"`
	Fields         []FieldChange `json:"fields,omitempty"`
}

// Diff compares two packages, trees or directories of packages.
func Diff(ctx context.Context, oldPath, newPath string) (*Difference, error) {
	oldSources := inventory.Paths([]string{oldPath})
	both := inventory.ReadAll(ctx, append(oldSources, inventory.Paths([]string{newPath})...),
		inventory.Options{Digests: true})
	difference := &Difference{}
	if both.Err() == nil {
		before, after := describeAll(both[:len(oldSources)]), describeAll(both[len(oldSources):])
		for _, p := range pairLoneOr(before, after, Artifact.identity) {
			difference.Artifacts = append(difference.Artifacts, diffArtifacts(p))
		}
	}
	return difference, errors.Join(both.Err(), both.Close())
}

func (a Artifact) identity() string {
	identity := string(a.Format) + " " + join(a.HostArchitectures, ",")
	if len(a.Packages) > 0 {
		identity += " " + string(a.Packages[0].Arch) + " " + a.Packages[0].Name
	}
	return identity
}

// pair holds the zero value on a side that lacks the item.
type pair[T any] struct {
	before, after T
	change        Change
}

// pairUp matches items by key, and repeats of a key in order. Removed items come first.
func pairUp[T any](before, after []T, key func(T) string) []pair[T] {
	waiting := make(map[string][]int, len(after))
	pairs := make([]pair[T], len(after))
	for i, item := range after {
		pairs[i] = pair[T]{after: item, change: Added}
		waiting[key(item)] = append(waiting[key(item)], i)
	}
	var removed []pair[T]
	for _, item := range before {
		matches := waiting[key(item)]
		if len(matches) == 0 {
			removed = append(removed, pair[T]{before: item, change: Removed})
			continue
		}
		pairs[matches[0]].before, pairs[matches[0]].change = item, Modified
		waiting[key(item)] = matches[1:]
	}
	return append(removed, pairs...)
}

// pairLoneOr compares two lone items whatever they are called, since they are what was asked for.
func pairLoneOr[T any](before, after []T, key func(T) string) []pair[T] {
	if len(before) == 1 && len(after) == 1 {
		return []pair[T]{{before[0], after[0], Modified}}
	}
	return pairUp(before, after, key)
}

func diffArtifacts(p pair[Artifact]) ArtifactChange {
	change := ArtifactChange{Old: p.before.Path, New: p.after.Path}
	if p.change != Modified {
		return change
	}
	change.Fields = diffFields(p.before.fields(), p.after.fields())
	for _, packages := range pairLoneOr(p.before.Packages, p.after.Packages,
		func(pkg Package) string { return pkg.Name }) {
		if c := diffPackages(packages.before, packages.after); len(c.Fields)+len(c.RelationsAdded)+
			len(c.RelationsRemoved)+len(c.Scripts)+len(c.Files) > 0 {
			change.Packages = append(change.Packages, c)
		}
	}
	return change
}

func diffFields(before, after []field) []FieldChange {
	var changes []FieldChange
	for i := range before {
		if before[i] != after[i] {
			changes = append(changes, FieldChange{before[i].name, before[i].value, after[i].value})
		}
	}
	return changes
}

func diffPackages(before, after Package) PackageChange {
	change := PackageChange{Name: cmp.Or(after.Name, before.Name), Fields: diffFields(before.fields(), after.fields())}
	for _, p := range pairUp(before.Relations, after.Relations, func(relation string) string { return relation }) {
		switch p.change {
		case Added:
			change.RelationsAdded = append(change.RelationsAdded, p.after)
		case Removed:
			change.RelationsRemoved = append(change.RelationsRemoved, p.before)
		}
	}
	for _, p := range pairUp(before.Scripts, after.Scripts, func(script Script) string { return script.Name }) {
		if p.before != p.after {
			// The first three lines only name the two sides.
			hunks := strings.SplitN(string(diff.Diff("old", p.before.whole(), "new", p.after.whole()))+"\n\n\n", "\n", 4)[3]
			change.Scripts = append(change.Scripts,
				ScriptChange{cmp.Or(p.after.Name, p.before.Name), p.change, strings.TrimRight(hunks, "\n")})
		}
	}
	for _, p := range pairUp(before.Files, after.Files, func(file File) string { return file.stablePath }) {
		if c := diffFiles(p); c.Change != Modified || c.ContentChanged || len(c.Fields) > 0 {
			change.Files = append(change.Files, c)
		}
	}
	slices.SortFunc(change.Files, func(a, b FileChange) int { return artifact.ComparePaths(a.Path, b.Path) })
	return change
}

// whole puts an rpm script's interpreter where a change to it shows.
func (s Script) whole() []byte {
	if s.Interpreter == "" {
		return []byte(s.Text)
	}
	return []byte("(run by " + s.Interpreter + ")\n" + s.Text)
}

func diffFiles(p pair[File]) FileChange {
	file := p.after
	if p.change == Removed {
		file = p.before
	}
	change := FileChange{Path: file.stablePath, Change: p.change, Type: file.Type, Size: file.Size}
	if p.change == Modified {
		change.ContentChanged = p.before.content.Digest != p.after.content.Digest
		change.Fields = diffFields(p.before.fields(), p.after.fields())
	}
	return change
}

func (f File) fields() []field {
	return []field{
		{"type", f.Type}, {"mode", f.Mode}, {"owner", f.Owner}, {"size", strconv.FormatInt(f.Size, 10)},
		{"target", f.Target}, {"role", f.Role}, {"capabilities", f.Capabilities}, {"code", join(f.Slices, "; ")},
	}
}
