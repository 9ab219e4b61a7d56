package recipes

import (
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Content is one entry of contents.
type Content struct {
	// Src's Path is a symlink's text, unchanged, when Type is symlink.
	Src           Source      `key:"src" doc:"A file, directory or pattern; for a symlink, its target."`
	Dst           string      `key:"dst,required" doc:"The installed path. With a final slash, the directory that files go into."`
	Type          ContentType `key:"type" default:"file" doc:"What kind of entry this is."`
	Packager      string      `key:"packager" enum:"deb,rpm,pkg,apk,archlinux,ipk,msix,srpm" doc:"Keep the entry for this format only."`
	FileInfo      FileInfo    `key:"file_info" doc:"Owner, mode and the like."`
	Expand        bool        `key:"expand" doc:"Also expand a bare $NAME inside src and dst."`
	DisownSubtree []string    `key:"disown_subtree" doc:"Patterns of a tree's installed directories that an rpm does not own."`

	Position Position
}

// FileInfo overrides what a source says of itself.
type FileInfo struct {
	Owner        string    `key:"owner" doc:"The owner's name. The default is root."`
	Group        string    `key:"group" doc:"The group's name. The default is root."`
	Mode         Mode      `key:"mode" doc:"In octal. In a tree it applies to files."`
	DirMode      Mode      `key:"dir_mode" doc:"In octal, for the directories of a tree."`
	MTime        time.Time `key:"mtime" doc:"The modification time."`
	Lang         string    `key:"lang,only=rpm" doc:"rpm's %lang."`
	Capabilities string    `key:"capabilities,only=linux" doc:"Linux file capabilities, such as cap_net_raw=ep."`
}

// Mode is a file mode that a recipe may leave out.
type Mode struct {
	Bits  artifact.Mode
	Given bool
}

// Source names files on the build machine.
type Source struct {
	// Location is empty when Sides is not.
	Location
	// Sides holds the amd64 and the arm64 location, where darwin/universal merges two.
	Sides    map[artifact.Arch]Location
	Position Position
}

// Location is a file or directory, or the matches of a pattern beneath one.
type Location struct {
	Path    string
	Pattern string
}

// For gives the location that serves one side of a build.
func (s Source) For(arch artifact.Arch) Location {
	if side, split := s.Sides[arch]; split {
		return side
	}
	return s.Location
}

// Shape is what a content entry makes of its src.
type Shape int

// The shapes of entry.
const (
	// Files is a file, the files that a pattern matches, or all that a directory holds.
	Files Shape = iota
	Tree
	Dir
	Symlink
)

// ContentType is an entry's type, taken apart.
type ContentType struct {
	Shape Shape
	Role  artifact.Role
}
