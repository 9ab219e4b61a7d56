package plan

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/recipes"
)

// listingKey is all that decides what a source lists.
type listingKey struct {
	recipes.Location
	// exclude holds a pattern on each line.
	exclude string
	// follow reads through a link that is named directly. One to a directory always is.
	follow bool
	// unpack takes a file for a tar archive, and drops strip directories from its names.
	unpack bool
	strip  int
}

func (k listingKey) excludes(name string) bool {
	for pattern := range strings.SplitSeq(k.exclude, "\n") {
		if pattern != "" && (pattern == name || doublestar.MatchUnvalidated(pattern, name)) {
			return true
		}
	}
	return false
}

// list gives a source's items, each directory before what it holds. It reports
// false after a mistake or an error.
func (p *planner) list(position recipes.Position, key listingKey) ([]item, bool, error) {
	if items, known := p.listings[key]; known {
		return items, true, nil
	}
	items, err := p.read(key)
	if p.ctx.Err() != nil {
		return nil, false, p.ctx.Err()
	}
	if err != nil {
		p.fail(position, err.Error(), "")
		return nil, false, nil
	}
	slices.SortFunc(items, func(a, b item) int { return artifact.ComparePaths(a.name, b.name) })
	p.listings[key] = items
	return items, true, nil
}

func (p *planner) read(key listingKey) ([]item, error) {
	info, err := os.Stat(key.Path)
	if (err != nil || !info.IsDir()) && !key.follow && !key.unpack {
		info, err = os.Lstat(key.Path)
	}
	switch {
	case err != nil:
		return nil, err
	case key.unpack && !info.IsDir():
		return p.unpack(key)
	case key.strip > 0:
		return nil, fmt.Errorf("strip_components is for an archive, but %q is a directory", key.Path)
	}
	w := &walker{planner: p, key: key, root: &key.Path}
	w.output, _ = os.Stat(p.options.OutputDir) // Until it exists it is in no tree.
	w.group.SetLimit(runtime.GOMAXPROCS(0))
	if key.Pattern == "" {
		err = w.visit("", 0, info)
	} else {
		err = w.visitMatches()
	}
	if err := errors.Join(err, w.group.Wait()); err != nil {
		return nil, err
	}
	if len(w.found) == 0 {
		return nil, fmt.Errorf("%q matches only the build's own output", filepath.Join(key.Path, key.Pattern))
	}
	return slices.Concat(w.found...), nil
}

// walker lists directories concurrently.
type walker struct {
	*planner
	key    listingKey
	root   *string
	output fs.FileInfo
	group  errgroup.Group

	mu    sync.Mutex
	found [][]item
}

func (w *walker) visitMatches() error {
	matches, err := doublestar.Glob(os.DirFS(w.key.Path), w.key.Pattern, doublestar.WithNoFollow(),
		doublestar.WithFailOnIOErrors())
	if err != nil {
		return fmt.Errorf("in %s: %w", w.key.Path, err)
	}
	if slices.Contains(matches, ".") {
		matches = []string{""}
	}
	slices.SortFunc(matches, artifact.ComparePaths)
	last := "/"
	for _, name := range matches {
		if artifact.Within(last, name) {
			continue
		}
		last = name
		full := filepath.Join(w.key.Path, name)
		if isOurs(path.Base(name)) && w.isOutput(filepath.Dir(full)) {
			continue
		}
		stat := os.Lstat
		if name == "" {
			stat = os.Stat
		}
		info, err := stat(full)
		if err == nil {
			err = w.visit(name, strings.LastIndexByte(name, '/')+1, info)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) isOutput(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && os.SameFile(info, w.output)
}

// isOurs reports whether a build may have put a name in the output directory.
func isOurs(name string) bool {
	return name == "SHA256SUMS" || name == "manifest.json" || strings.HasPrefix(name, ".pkgtool") ||
		system.OfFile(name).Installs()
}

// visit lists one entry and all beneath it.
func (w *walker) visit(name string, lead int, info fs.FileInfo) error {
	self, err := newItem(w.root, name, lead, info)
	if err != nil {
		return err
	}
	items := []item{self}
	if info.IsDir() {
		if items, err = w.readDir(self, os.SameFile(info, w.output)); err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.found = append(w.found, items)
	return nil
}

// readDir returns a directory and its files, and lists its subdirectories too.
func (w *walker) readDir(self item, isOutput bool) ([]item, error) {
	if err := w.ctx.Err(); err != nil {
		return nil, err
	}
	dir, err := os.Open(self.path())
	if err != nil {
		return nil, err
	}
	infos, err := dir.Readdir(-1)
	_ = dir.Close() // It was only read.
	if err != nil {
		return nil, err
	}
	if isOutput {
		infos = slices.DeleteFunc(infos, func(info fs.FileInfo) bool { return isOurs(info.Name()) })
		if len(infos) == 0 && self.name != "" {
			return nil, nil
		}
	}
	items := append(make([]item, 0, len(infos)+1), self)
	for _, info := range infos {
		name := path.Join(self.name, info.Name())
		switch {
		case w.key.excludes(name):
		case info.IsDir():
			if descend := func() error { return w.visit(name, int(self.lead), info) }; !w.group.TryGo(descend) {
				err = descend()
			}
		default:
			var child item
			child, err = newItem(w.root, name, int(self.lead), info)
			items = append(items, child)
		}
		if err != nil {
			return nil, err
		}
	}
	return items, nil
}
