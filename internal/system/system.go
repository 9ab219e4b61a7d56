// Package system describes, as data, the machines that packages are installed
// on: each package system, each operating system, and each of their releases.
// Other code asks a description, and does not compare the names of formats.
package system

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// PackageSystem describes a package manager and the machines that use it.
type PackageSystem struct {
	// Format is that of the files which it installs, and their extension too.
	Format artifact.Format
	// Manager is the name of the program that installs them.
	Manager string
	OS      OS

	// HasComponents means that one file holds all of a product's packages, and
	// names the architectures for them. Otherwise each package is a file.
	HasComponents bool
	// Names, if set, narrows the names that a package may have.
	Names *regexp.Regexp
	// ArchNames holds its names for the architectures that Go names otherwise.
	// ArchVariants holds further names that are read, but never built for.
	ArchNames, ArchVariants map[string]artifact.Arch
	// DefaultArch, if set, is what a package that names none is taken to be for.
	DefaultArch artifact.Arch
	Versions    version.Scheme
	// OmitsFirstRelease means that it records version 1.0-1 as 1.0.
	OmitsFirstRelease bool

	Relations RelationSyntax
	Scripts   ScriptProtocol
	Unpacking Unpacking
	Base      Base
}

// RelationSyntax says what a package's relations can express.
type RelationSyntax struct {
	// Supported is clear if the manager knows no relations between packages.
	Supported bool
	// Names, if set, limits a relation to the names of packages. Otherwise it may name a file or soname.
	Names *regexp.Regexp
	// RefusedSuffixes are another manager's qualifiers, which this one would take for part of the name.
	RefusedSuffixes []string
	// NoBooleans rules out expressions such as "(a if b)".
	NoBooleans bool
	// NoAlternatives lists the kinds that take no "a | b", beyond those for which no manager does.
	NoAlternatives []artifact.RelationKind
	// ExactProvides means that a Provides takes no operator but "=".
	ExactProvides bool
	// ProvidesSonames means that dependencies on libraries are met by a Provides of the soname.
	ProvidesSonames bool
	// BracketsVersions means that a bound is written "a (>= 1)", and a strict one with "<<" or ">>".
	BracketsVersions bool
	// ReleaseOptional means that what a version leaves out matches anything: "= 1.0" is met by 1.0-1.
	ReleaseOptional bool
}

// Spell writes a requirement as the manager's own files have it.
func (r RelationSyntax) Spell(need artifact.Requirement) string {
	if !r.BracketsVersions || need.Operator == "" {
		return need.String()
	}
	if need.Operator == "<" || need.Operator == ">" {
		need.Operator += need.Operator
	}
	return need.Name + " (" + need.Operator + " " + need.Version + ")"
}

// Unqualified drops the architecture from a name such as "python3:any" or "glibc(x86-64)".
func (r RelationSyntax) Unqualified(name string) string {
	if r.Names != nil {
		name, _, _ = strings.Cut(name, ":")
		return name
	}
	return isaSuffix.ReplaceAllString(name, "")
}

var isaSuffix = regexp.MustCompile(`\((x86|aarch|ppc|s390|riscv|armv7hl)-(32|64)\)$`)

// Unpacking says how the manager treats a payload.
type Unpacking struct {
	// RefusedCodecs are read by no release of it, and RefusedControlCodecs not in a control archive.
	RefusedCodecs, RefusedControlCodecs []artifact.Codec
	// FirstStreamOnly lists the codecs of whose concatenated streams it reads only the first.
	FirstStreamOnly []artifact.Codec

	Directories DirectoryPolicy
	Conffiles   ConffilePolicy
	TypeChange  TypeChange

	// ConffilesOutliveRemoval means that even an unedited one stays until a purge.
	ConffilesOutliveRemoval bool
	// SharesEqualFiles means that two packages may own one path if they describe it alike.
	// Otherwise only directories are shared, and paths are compared as they are spelled.
	SharesEqualFiles bool
	// Ghosts means that a package can own a file that it does not ship.
	Ghosts bool
	// NumericOwners means that it goes by the numbers of users and groups, and not their names.
	NumericOwners bool
	// AppleDouble means that it takes "._x" for the extended attributes of x.
	AppleDouble bool
	// RunsLdconfig means that it refreshes ld.so.cache without being asked.
	RunsLdconfig bool
}

// DirectoryPolicy is what a manager does with a listed directory that is there already.
type DirectoryPolicy int

// The policies.
const (
	// KeepsDirectory leaves its owner and mode alone.
	KeepsDirectory DirectoryPolicy = iota + 1
	// RefusesMismatch makes it a conflict if its owner's package describes it otherwise.
	RefusesMismatch
	// OverwritesIfAsked applies the package's owner and mode if the package says so.
	OverwritesIfAsked
)

// ConffilePolicy is what an upgrade does with an edited file that is marked only as configuration.
type ConffilePolicy int

// The policies.
const (
	// NoConffiles has no such mark, and overwrites the file.
	NoConffiles ConffilePolicy = iota
	// KeepsEdits keeps the file, or asks.
	KeepsEdits
	// MovesEditsAside installs the new default, and saves the edited file beside it.
	MovesEditsAside
)

// TypeChange is what happens when an upgrade turns a directory into a link, or the reverse.
type TypeChange struct {
	// Outcome and Remedy are sentences for a finding.
	Outcome, Remedy string
	// Certain is set if the outcome is known for sure.
	Certain bool
	// ToFile means that a directory cannot become a regular file either.
	ToFile bool
	// OnlyScript, if set, is the one script that runs early enough to prevent it.
	OnlyScript artifact.ScriptKind
}

// All lists the package systems, in the order that their packages are built and reported.
var All = []*PackageSystem{Dpkg, RPM, Installer}

// Unpackaged stands in where nothing installs the files: for a tree, a tar
// archive or a binary. They may be meant for any system, so it has what any has.
var Unpackaged = &PackageSystem{
	Versions: version.Dpkg,
	Base: Base{
		Shell:     "bash",
		Multiarch: true, Lib64: true,
		Programs: slices.Concat(Dpkg.Base.Programs, RPM.Base.Programs, Installer.Base.Programs),
	},
}

// Of finds the package system that installs a format, or else returns Unpackaged.
func Of(format artifact.Format) *PackageSystem {
	for _, s := range All {
		if s.Format == format {
			return s
		}
	}
	return Unpackaged
}

// OfFile is Of for the format that a file's extension names.
func OfFile(name string) *PackageSystem {
	return Of(artifact.Format(strings.TrimPrefix(path.Ext(name), ".")))
}

// Installs reports whether a manager installs the files, which gives their paths a fixed place on the target.
func (s *PackageSystem) Installs() bool { return s != Unpackaged }

// Formats lists the format of every package system.
func Formats() []artifact.Format {
	formats := make([]artifact.Format, len(All))
	for i, s := range All {
		formats[i] = s.Format
	}
	return formats
}

// FormatsFor lists the formats that serve an operating system.
func FormatsFor(os artifact.OS) []artifact.Format {
	return slices.DeleteFunc(Formats(), func(format artifact.Format) bool { return Of(format).OS.Name != os })
}
