package plan

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/hostfile"
	"github.com/pkgtool/pkgtool/internal/system/sysdirs"
	"github.com/pkgtool/pkgtool/recipes"
)

func (l *layer) onTarget(name string) string {
	return l.recipe.System().OS.PayloadPath(name)
}

func (l *layer) place(c *recipes.Content) (placement, error) {
	s := &sourceCopy{position: cmp.Or(c.Src.Position, c.Position), mtime: cmp.Or(c.FileInfo.MTime, l.recipe.MTime)}
	dst, location := path.Clean(c.Dst), c.Src.For(l.arch)
	var file *artifact.File
	switch {
	case c.Type.Shape == recipes.Symlink:
		file = artifact.NewSymlink(l.onTarget(dst), location.Path)
	case c.Type.Shape == recipes.Dir:
		file = artifact.NewDirectory(l.onTarget(dst), l.directoryMode(c, location.Path))
	case c.Type.Role == artifact.Ghost:
		file = &artifact.File{Path: dst, Mode: 0o644}
	default:
		// A link named as a config file or a document stands for what it leads to.
		items, ok, err := l.list(s.position, listingKey{Location: location, follow: c.Type != recipes.ContentType{}})
		if !ok {
			return placement{}, err
		}
		if location.Pattern != "" || items[0].kind == artifact.Directory {
			return l.placeMany(c, s, items), nil
		}
		if c.FileInfo.DirMode.Given || c.DisownSubtree != nil {
			l.note(fmt.Sprintf("%s: src is one file, so dir_mode and disown_subtree have no effect", c.Position))
		}
		if strings.HasSuffix(c.Dst, "/") || dst == "/" {
			dst = path.Join(dst, filepath.Base(location.Path))
		}
		if file = l.file(s, &items[0], l.onTarget(dst)); file == nil {
			return placement{}, nil
		}
		file.Mode = l.masked(file)
	}
	// The second test tells a system directory from a name that merely lies among them.
	if file.Kind != artifact.Directory && sysdirs.Shared(dst) && !sysdirs.Shared(path.Join(path.Dir(dst), "any name")) {
		fix := "end dst with / to put it there"
		if c.Type.Shape == recipes.Symlink || c.Type.Role == artifact.Ghost {
			fix = "add its own name to dst"
		}
		l.fail(c.Position, fmt.Sprintf("the %s would replace the directory %s", file.Kind, dst), fix)
	}
	if !s.mtime.IsZero() {
		file.ModTime = l.recorded(s.mtime, time.Time{})
	}
	describe(file, c)
	return placement{entry: c, files: []*artifact.File{file}, rank: rankNamed}, nil
}

func (l *layer) directoryMode(c *recipes.Content, src string) artifact.Mode {
	if c.FileInfo.Mode.Given {
		return c.FileInfo.Mode.Bits
	}
	if info, err := os.Stat(src); err == nil && info.IsDir() {
		return l.masked(&artifact.File{Kind: artifact.Directory, Mode: hostfile.ModeOf(info)})
	}
	return 0o755
}

// placeMany places a directory, or the matches of a pattern.
func (l *layer) placeMany(c *recipes.Content, s *sourceCopy, items []item) placement {
	dst, pattern := path.Clean(c.Dst), c.Src.For(l.arch).Pattern
	placed := placement{entry: c, rank: len(dst), files: make([]*artifact.File, 0, len(items))}
	if c.Type.Role != artifact.Plain {
		placed.rank += rankRole
	}
	// As with cp, a final slash puts each match straight into dst. But a pattern
	// for all that lies beneath a directory stands for that directory.
	gather := strings.HasSuffix(c.Dst, "/") && !strings.HasSuffix(strings.TrimSuffix(pattern, "/*"), "**")
	directories, noted := map[string]bool{}, false
	for i := range items {
		from := &items[i]
		name := from.name
		if gather {
			name = name[from.lead:]
		}
		if l.isFinderMetadata(name) || name == "" && pattern != "" {
			continue
		}
		// A pattern's matches may lie in directories that it does not match.
		for dir := path.Dir(name); dir != "." && !directories[dir]; dir = path.Dir(dir) {
			directories[dir] = true
			l.keep(&placed, c, artifact.NewDirectory(l.onTarget(path.Join(dst, dir)), 0o755))
		}
		file := l.file(s, from, l.onTarget(path.Join(dst, name)))
		if file == nil {
			continue
		}
		if file.Mode = l.masked(file); file.Kind == artifact.Directory {
			directories[name] = true
		}
		if file.Kind == artifact.Directory && c.Type.Shape == recipes.Files {
			file.Mode = plainDirectoryMode(file.Mode, name == "")
		}
		if c.Type.Shape == recipes.Files && strings.HasSuffix(c.Dst, "/") && strings.Contains(name, "/") && !noted {
			noted = true
			l.note(fmt.Sprintf("%s: the files keep their subdirectories, which nfpm would drop; "+
				"write dst without its final / to say so", c.Position))
		}
		l.keep(&placed, c, file)
	}
	for dir := l.onTarget(dst); !sysdirs.Shared(dir); dir = path.Dir(dir) {
		if l.ownsParent(dir) && !disowned(c, dir) {
			placed.parents = append(placed.parents, dir)
		}
	}
	return placed
}

// plainDirectoryMode is for an entry that is no tree, and so asks only for the
// files. Its top is often a private staging directory.
func plainDirectoryMode(own artifact.Mode, top bool) artifact.Mode {
	if top {
		return 0o755
	}
	return own | 0o700
}

// keep adds a file to a placement, unless it is a directory that others own.
func (l *layer) keep(placed *placement, c *recipes.Content, file *artifact.File) {
	if file.Kind == artifact.Directory && sysdirs.Shared(file.Path) {
		return
	}
	describe(file, c)
	if mode := c.FileInfo.Mode; file.Kind == artifact.Directory {
		file.Implicit = disowned(c, file.Path)
		// Whoever may read the files must be able to reach them.
		if readers := mode.Bits & 0o444; !c.FileInfo.DirMode.Given {
			file.Mode |= readers | readers>>2
		}
	}
	placed.files = append(placed.files, file)
}

// ownsParent reports whether a directory above a tree is the product's own, so
// that removing an rpm leaves none behind. Any other might be another package's.
func (l *layer) ownsParent(dir string) bool {
	names := strings.Split(dir, "/")
	return artifact.Within("/opt", dir) || slices.Contains(names, l.name) || slices.Contains(names, l.recipe.Name)
}

func disowned(c *recipes.Content, dir string) bool {
	return slices.ContainsFunc(c.DisownSubtree, func(pattern string) bool {
		return pattern == dir || doublestar.MatchUnvalidated(pattern, dir)
	})
}

// masked applies the umask. A sticky directory is meant to be written by all.
func (l *layer) masked(file *artifact.File) artifact.Mode {
	if file.Kind == artifact.Symlink || file.Kind == artifact.Directory && file.Mode&artifact.Sticky != 0 {
		return file.Mode
	}
	return file.Mode &^ l.recipe.Umask.Bits
}

// describe applies an entry's type and file_info.
func describe(file *artifact.File, c *recipes.Content) {
	info := c.FileInfo
	file.Owner, file.Group, file.Lang = cmp.Or(info.Owner, "root"), cmp.Or(info.Group, "root"), info.Lang
	switch {
	case file.Kind == artifact.Directory && info.DirMode.Given:
		file.Mode = info.DirMode.Bits
	case file.Kind == artifact.Regular:
		file.Role, file.Capabilities = c.Type.Role, info.Capabilities
		if info.Mode.Given {
			file.Mode = info.Mode.Bits
		}
	}
}
