// Package artifact is the model in which building and verifying meet: the
// planner fills it for a writer, and a reader fills it for the rules.
package artifact

import (
	"io"
	"time"
)

// Format names a kind of artifact.
type Format string

// The first three have a package system, and can be built. The rest can only be read.
const (
	Deb    Format = "deb"
	RPM    Format = "rpm"
	Pkg    Format = "pkg"
	Tar    Format = "tar"
	Dir    Format = "tree"
	Binary Format = "binary"
)

// IsBare reports whether the format holds only files, with no package around them.
func (f Format) IsBare() bool { return f == Tar || f == Dir || f == Binary }

// Artifact is one file on disk, or one directory read as a payload.
type Artifact struct {
	// Path is where it was read from. A planned artifact has none yet.
	Path   string
	Format Format
	// Packages has one element, except that a macOS product has one per component.
	Packages []*Package
	// Product is the Distribution of a macOS product archive.
	Product *Product

	// Keys sign the artifact as it is written.
	Keys Keys

	// Streams, Signature and Defects are what a reader found.
	Streams   []Stream
	Signature Signature
	Defects   []Defect
}

// Package is one installable unit.
type Package struct {
	Name    string
	Version Version
	// Arch is empty where the format claims none: a pkg component, a tree, a binary.
	Arch Arch

	Maintainer  string
	Description string
	Homepage    string
	License     string
	Vendor      string
	Section     string
	Priority    string

	Relations []Relation
	Files     *Tree
	Scripts   []Script
	Services  []Service

	// Changelog is the path of a changelog in nfpm's YAML form.
	Changelog   string
	BuildTime   time.Time
	Compression Compression

	Deb       DebFields
	RPM       RPMFields
	Component Component
}

// Visitor receives each regular file's content as a reader passes it, once per
// set of hard links. It may stop reading early. The file's metadata is complete,
// but the package's tree is not until the read returns.
type Visitor func(pkg *Package, file *File, content io.Reader) error

// Defect is damage that a reader could read past.
type Defect struct {
	Kind DefectKind
	// Path is the entry or member as the archive spells it.
	Path   string
	Detail string
	// Remedy is set for what is Refused.
	Remedy string
}

// DefectKind says which promise of the format a Defect breaks.
type DefectKind int

// The kinds of Defect.
const (
	// Corrupt content disagrees with a recorded digest, size or listing.
	Corrupt DefectKind = iota
	// UnsafePath climbs out with "..", occurs twice, or lies beneath a link or file.
	UnsafePath
	// Refused is what the package manager does not accept, although it can be read.
	Refused
)
