// Package bom reads and writes Apple's bill of materials: the list of a
// payload's paths that Installer checks and keeps as the receipt.
//
// A Bom is a store of numbered blocks. Named variables point at B-trees whose
// pages, keys and values are all blocks. Every integer is big-endian.
package bom

import "encoding/binary"

// Entry describes one path.
type Entry struct {
	// Path is spelled as in the payload: "." or "./a/b".
	Path string
	// Mode includes the file type bits.
	Mode     uint16
	UID, GID uint32
	ModTime  uint32
	// Size and Checksum cover a file's content or a symlink's target. Size
	// holds only the low bits of a length of 4 GiB or more.
	Size       uint32
	Checksum   uint32
	LinkTarget string
	// Stub marks a record that holds only a mode. Apple writes them for
	// AppleDouble files and for the root of a package built from a bundle.
	Stub bool
}

// The file type bits of Entry.Mode.
const (
	TypeMask      = 0o170000
	TypeRegular   = 0o100000
	TypeDirectory = 0o040000
	TypeSymlink   = 0o120000
)

const (
	storeMagic = "BOMStore"
	treeMagic  = "tree"
	headerSize = 512

	pageSize       = 4096
	pageHeaderSize = 12
)

// The first byte of a path record.
const (
	recordFile = iota + 1
	recordDirectory
	recordSymlink
)

// The third and fourth bytes of a path record say which fields it has.
const (
	fieldsAll  = 0x000f
	fieldsStub = 0x0001
)

var order = binary.BigEndian
