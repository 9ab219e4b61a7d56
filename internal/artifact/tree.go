package artifact

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
)

// Tree is a set of files in which every file's parents are directories.
// The root is not a member. Reads are safe from several goroutines.
type Tree struct {
	files map[string]*File
}

// NewTree makes an empty tree.
func NewTree() *Tree {
	return &Tree{files: map[string]*File{}}
}

// ConflictError reports that a path cannot join a tree.
type ConflictError struct {
	Path string
	// Existing is at the same path, or is a parent that is no directory.
	Existing *File
}

func (e *ConflictError) Error() string {
	if e.Existing.Path == e.Path {
		return fmt.Sprintf("%q is already there, as a %s", e.Path, e.Existing.Kind)
	}
	return fmt.Sprintf("%q lies beneath the %s %q", e.Path, e.Existing.Kind, e.Existing.Path)
}

// Add inserts a file, and implicit directories for its missing parents. A
// directory may replace an implicit one. Any other clash is a *ConflictError.
func (t *Tree) Add(file *File) error {
	if existing, taken := t.files[file.Path]; taken && (!existing.Implicit || file.Kind != Directory) {
		return &ConflictError{Path: file.Path, Existing: existing}
	}
	var missing []string
	for dir := parent(file.Path); dir != ""; dir = parent(dir) {
		existing, found := t.files[dir]
		if found && existing.Kind != Directory {
			return &ConflictError{Path: file.Path, Existing: existing}
		}
		if found {
			break
		}
		missing = append(missing, dir)
	}
	for _, dir := range missing {
		implied := NewDirectory(dir, 0o755)
		implied.Implicit = true
		t.files[dir] = implied
	}
	t.files[file.Path] = file
	return nil
}

func parent(name string) string {
	return name[:max(strings.LastIndexByte(name, '/'), 0)]
}

// Remove takes out one entry, which must have no children.
func (t *Tree) Remove(name string) {
	delete(t.files, name)
}

// Get returns the entry at exactly this path, or nil. It follows no link.
func (t *Tree) Get(name string) *File {
	return t.files[name]
}

// Len counts the entries, implicit directories included.
func (t *Tree) Len() int {
	return len(t.files)
}

// All yields the entries in no particular order.
func (t *Tree) All() iter.Seq[*File] {
	return maps.Values(t.files)
}

// Sorted lists the entries depth first: each directory is followed at once by
// all that it holds, which dpkg and Installer rely on. It sorts on each call.
func (t *Tree) Sorted() []*File {
	// Sorting each directory alone takes far fewer comparisons than sorting the whole.
	children := map[string][]*File{}
	for name, file := range t.files {
		children[parent(name)] = append(children[parent(name)], file)
	}
	sorted := make([]*File, 0, len(t.files))
	var list func(dir string)
	list = func(dir string) {
		slices.SortFunc(children[dir], func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
		for _, file := range children[dir] {
			if sorted = append(sorted, file); file.Kind == Directory {
				list(file.Path)
			}
		}
	}
	list("")
	return sorted
}

// ComparePaths orders paths bytewise, but with "/" before every other byte.
func ComparePaths(a, b string) int {
	// Paths in one tree share long prefixes, which are quicker to skip a word at a time.
	for len(a) >= 8 && len(b) >= 8 && a[:8] == b[:8] {
		a, b = a[8:], b[8:]
	}
	for i := range min(len(a), len(b)) {
		switch {
		case a[i] == b[i]:
		case a[i] == '/':
			return -1
		case b[i] == '/':
			return 1
		default:
			return cmp.Compare(a[i], b[i])
		}
	}
	return cmp.Compare(len(a), len(b))
}

// Within reports whether name is dir or lies beneath it.
func Within(dir, name string) bool {
	rest, found := strings.CutPrefix(name, dir)
	return found && (rest == "" || rest[0] == '/' || dir == "/")
}

// maxLinkHops is Linux's MAXSYMLINKS.
const maxLinkHops = 40

// Resolution is where a path leads once its symlinks are followed.
type Resolution struct {
	// Path is the real path. Beyond the tree's edge it is only cleaned.
	Path string
	// File is nil if the tree has nothing there.
	File *File
	// Loop is set when the links never end.
	Loop bool
}

// Resolve follows symlinks as the kernel does: one component at a time, and
// before applying "..".
func (t *Tree) Resolve(name string) Resolution {
	return Resolve(t.Get, name)
}

// Resolve is Tree.Resolve over any exact lookup, such as a union of trees. The
// lookup may answer with a file at another path, which is then followed.
func Resolve(get func(path string) *File, name string) Resolution {
	reached, rest, hops := "", name, 0
	for rest != "" {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		switch step {
		case "", ".":
			continue
		case "..":
			reached = parent(reached)
			continue
		}
		file := get(reached + "/" + step)
		switch {
		case file == nil:
			reached += "/" + step
		case file.Kind == Symlink:
			if hops++; hops > maxLinkHops {
				return Resolution{Path: file.Path, Loop: true}
			}
			if path.IsAbs(file.LinkTarget) {
				reached = ""
			}
			rest = file.LinkTarget + "/" + rest
		case file.Kind != Directory && strings.Trim(rest, "/") != "":
			return Resolution{Path: path.Join(file.Path, rest)}
		default:
			reached = file.Path
		}
	}
	if reached == "" {
		return Resolution{Path: "/", File: NewDirectory("/", 0o755)}
	}
	return Resolution{Path: reached, File: get(reached)}
}
