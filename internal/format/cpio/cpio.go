// Package cpio reads and writes the cpio archives inside rpm and pkg files.
package cpio

import "github.com/pkgtool/pkgtool/internal/artifact"

// Format is a dialect of cpio, by its magic number.
type Format string

// The dialects.
const (
	// ODC is Apple's: octal fields and no alignment.
	ODC Format = "070707"
	// Newc is rpm's: hexadecimal fields, aligned to four bytes.
	Newc Format = "070701"
	// newcCRC is Newc with a checksum that rpm ignores.
	newcCRC Format = "070702"
	// Stripped is rpm's for large files: an entry gives only its index in the
	// package's header. The trailer is Newc's.
	Stripped Format = "07070X"
)

const (
	magicSize   = 6
	trailerName = "TRAILER!!!"
)

// Header describes one entry.
type Header struct {
	Name string
	// Mode holds the type and the permissions, as st_mode does.
	Mode                           uint32
	Device, Inode, UID, GID, Links int64
	// ModTime is in Unix seconds.
	ModTime int64
	// Size is the length of the data that follows: a file's content, or a symlink's target.
	Size int64
	// Index is all that a Stripped entry stores. In other formats it reads as -1.
	Index int
}

// The type bits of st_mode.
const (
	typeMask      = 0o170000
	typeRegular   = 0o100000
	typeDirectory = 0o040000
	typeSymlink   = 0o120000
)

// ModeOf gives a file's st_mode.
func ModeOf(file *artifact.File) uint32 {
	switch file.Kind {
	case artifact.Directory:
		return typeDirectory | uint32(file.Mode)
	case artifact.Symlink:
		return typeSymlink | uint32(file.Mode)
	default:
		return typeRegular | uint32(file.Mode)
	}
}

// SplitMode takes an st_mode apart.
func SplitMode(mode uint32) (artifact.Kind, artifact.Mode) {
	permissions := artifact.Mode(mode & 0o7777)
	switch mode & typeMask {
	case typeRegular:
		return artifact.Regular, permissions
	case typeDirectory:
		return artifact.Directory, permissions
	case typeSymlink:
		return artifact.Symlink, permissions
	default:
		return artifact.Special, permissions
	}
}

// field is one number of a header. A nil value is written as zero and not read.
type field struct {
	name   string
	digits int
	value  *int64
}

// numbers holds a header's fields in one type.
type numbers struct {
	Header
	mode, nameSize, index int64
}

// layout lists the fields that follow the magic number, and gives their base.
func (f Format) layout(n *numbers, fields []field) ([]field, int) {
	switch f {
	case ODC:
		return append(fields,
			field{"device", 6, &n.Device}, field{"inode", 6, &n.Inode}, field{"mode", 6, &n.mode},
			field{"user ID", 6, &n.UID}, field{"group ID", 6, &n.GID}, field{"link count", 6, &n.Links}, field{"rdev", 6, nil},
			field{"time", 11, &n.ModTime}, field{"name length", 6, &n.nameSize}, field{"size", 11, &n.Size}), 8
	case Stripped:
		return append(fields, field{"index", 8, &n.index}), 16
	default:
		return append(fields,
			field{"inode", 8, &n.Inode}, field{"mode", 8, &n.mode}, field{"user ID", 8, &n.UID}, field{"group ID", 8, &n.GID},
			field{"link count", 8, &n.Links}, field{"time", 8, &n.ModTime}, field{"size", 8, &n.Size},
			field{"device", 8, nil}, field{"device", 8, &n.Device}, field{"rdev", 8, nil}, field{"rdev", 8, nil},
			field{"name length", 8, &n.nameSize}, field{"checksum", 8, nil}), 16
	}
}

// padding is how many zeros bring an offset to the format's alignment.
func (f Format) padding(offset int64) int64 {
	if f == ODC {
		return 0
	}
	return -offset & 3
}
