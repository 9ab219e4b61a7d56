package plan

import (
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/hostfile"
	"github.com/pkgtool/pkgtool/recipes"
)

// layer lays out the tree of one package for one architecture.
type layer struct {
	*planner
	recipe *recipes.Recipe
	name   string
	arch   artifact.Arch
	tree   *artifact.Tree
	// written holds the times that Python sources have on the build machine, where another is recorded.
	written map[*artifact.File]time.Time
}

// sourceCopy is the state of copying one of the recipe's sources into a tree.
type sourceCopy struct {
	position recipes.Position
	// mtime, unless zero, is the recipe's choice.
	mtime time.Time
	// links numbers the hard links. Those of different sources stay apart,
	// because they may be installed on different file systems.
	links map[linkKey]int
}

type linkKey struct {
	onDisk    hostfile.Inode
	inArchive int
}

// file makes an item into a file that root owns, or returns nil if it cannot ship.
func (l *layer) file(s *sourceCopy, from *item, name string) *artifact.File {
	switch {
	case from.kind == artifact.Special:
		l.fail(s.position, fmt.Sprintf("%q is a FIFO, socket or device, which cannot be packaged", from.path()),
			"remove or exclude it")
		return nil
	case strings.Contains(name, "\n"):
		l.fail(s.position, fmt.Sprintf("%q has a newline in its name, which package managers cannot list",
			from.path()), "rename or exclude it")
		return nil
	case l.isKey(from):
		l.fail(s.position, fmt.Sprintf("%q is a signing key, and would be shipped", from.path()),
			"move it out of the packaged files")
		return nil
	}
	file := &artifact.File{Path: name, Kind: from.kind, Mode: from.mode, Owner: "root", Group: "root"}
	// Making any file changes its directory's time, so a directory takes the build's.
	if from.kind != artifact.Directory || !s.mtime.IsZero() {
		file.ModTime = l.recorded(s.mtime, time.Unix(0, from.modified))
	}
	switch from.kind {
	case artifact.Symlink:
		file.Mode, file.LinkTarget = 0o777, from.extra.linkTarget
	case artifact.Regular:
		file.Size, file.Source, file.LinkSet = from.size, from.source(), l.linkSet(s, from)
	}
	if strings.HasSuffix(name, ".py") && from.kind == artifact.Regular &&
		file.ModTime.Unix() != time.Unix(0, from.modified).Unix() {
		if l.written == nil {
			l.written = map[*artifact.File]time.Time{}
		}
		l.written[file] = time.Unix(0, from.modified)
	}
	return file
}

func (l *layer) linkSet(s *sourceCopy, from *item) int {
	if !from.linked {
		return 0
	}
	key := linkKey{onDisk: from.inode}
	if from.extra != nil {
		key.inArchive = from.extra.linkSet
	}
	if s.links == nil {
		s.links = map[linkKey]int{}
	}
	if s.links[key] == 0 {
		l.linkSets++
		s.links[key] = l.linkSets
	}
	return s.links[key]
}

// isFinderMetadata reports whether a pkg must leave out a file that Finder or tar made.
// Installer would take "._x" for the extended attributes of x.
func (l *layer) isFinderMetadata(name string) bool {
	if !l.recipe.System().Unpacking.AppleDouble {
		return false
	}
	return path.Base(name) == ".DS_Store" || strings.Contains("/"+name, "/._")
}
