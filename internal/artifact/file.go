package artifact

import (
	"fmt"
	"time"
)

// Kind is a file's type.
type Kind uint8

// The kinds of File. Only readers produce Special: a device, FIFO or socket.
const (
	Regular Kind = iota
	Directory
	Symlink
	Special
)

func (k Kind) String() string {
	return [...]string{"file", "directory", "symlink", "special file"}[k]
}

// Mode holds POSIX permission bits, 07777 at most.
type Mode uint16

// The bits above the permissions.
const (
	Setuid Mode = 0o4000
	Setgid Mode = 0o2000
	Sticky Mode = 0o1000
)

func (m Mode) String() string { return fmt.Sprintf("%04o", uint16(m)) }

// Executable reports whether anyone may execute the file.
func (m Mode) Executable() bool { return m&0o111 != 0 }

// Role is how the package manager treats a file.
type Role uint8

// The roles. A deb's conffile reads back as ConfigNoReplace, which it behaves like.
const (
	Plain Role = iota
	Config
	ConfigNoReplace
	ConfigMissingOK
	// ConfigKeep is only planned: generated scripts manage the file, so no writer sees it.
	ConfigKeep
	// Ghost is owned by an rpm but absent from its payload.
	Ghost
	Doc
	License
	Readme
)

func (r Role) String() string {
	return [...]string{
		"", "config", "config|noreplace", "config|missingok", "config|keep",
		"ghost", "doc", "license", "readme",
	}[r]
}

// IsConfig reports whether the file is meant to be edited on the target.
func (r Role) IsConfig() bool { return r >= Config && r <= ConfigKeep }

// File is one entry of a payload.
type File struct {
	// Path is absolute and clean. A tree, tar or binary is rooted at "/".
	Path string
	Kind Kind
	Role Role
	Mode Mode
	// Implicit marks a directory that is only a parent, which an rpm does not own.
	Implicit bool

	// Owner and Group are names. A format that stores only numbers leaves them empty.
	Owner, Group string
	UID, GID     int

	ModTime time.Time
	// Size is a regular file's length, for each of its hard links too.
	Size int64
	// LinkTarget is a symlink's text.
	LinkTarget string
	// LinkSet, when not zero, is shared by the regular files that are one inode.
	LinkSet int
	// Capabilities is in cap_from_text(3) form.
	Capabilities string
	// Lang is rpm's %lang.
	Lang string

	// Source holds a planned regular file's content.
	Source Source
}
