package dynlink

import (
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
)

// Link is one dependency of one image.
type Link struct {
	Name string
	From *Image
	Weak bool
	// To is nil unless the payload supplies the library.
	To *Image
	// System is set when macOS does. What a Linux system holds depends on the
	// packages installed, so ld.so leaves that to the caller.
	System bool
	// Reused means that an earlier request for the name settled it.
	Reused bool
	// Tried leaves out the misses in Linux's own directories, unless the link is
	// Missing and not part of glibc.
	Tried []Attempt
	// Overlooked is a library that the search did not use: for dyld, what it
	// would have found had the name not been loaded; for ld.so, one in an
	// ancestor's search path that the requester does not inherit.
	Overlooked *Attempt
}

// Attempt is one path that a loader considered.
type Attempt struct {
	Path    string
	Outcome Outcome
	// File is what the payload has at the path, if anything.
	File *artifact.File
	// Entry is the search path element that led here, as Owner spells it. Owner
	// is nil for the name itself, the environment and the system's directories.
	Entry string
	Owner *Image
	// Folded means that the path matches only if case is ignored.
	Folded bool

	code *objfile.Image
	// system marks a default directory of Linux.
	system bool
}

// Outcome is what became of an Attempt.
type Outcome string

// The outcomes. Only Found and InSystem satisfy a link.
const (
	Found         Outcome = "found"
	InSystem      Outcome = "part of the system"
	Absent        Outcome = "not in the payload"
	Outside       Outcome = "outside the tree"
	WrongArch     Outcome = "wrong architecture"
	WrongPlatform Outcome = "built for another platform"
	NotLibrary    Outcome = "not a loadable library"
	Relative      Outcome = "depends on the working directory"
	NeedsHost     Outcome = "depends on the program that loads it"
	Refused       Outcome = "ignored for a privileged program"
)

func (a Attempt) String() string { return a.Path + ": " + string(a.Outcome) }

// Missing reports that neither the payload nor macOS satisfies the link.
func (l *Link) Missing() bool { return l.To == nil && !l.System }

// Attempt returns the first attempt with an outcome, or nil.
func (l *Link) Attempt(outcome Outcome) *Attempt {
	if i := slices.IndexFunc(l.Tried, func(a Attempt) bool { return a.Outcome == outcome }); i >= 0 {
		return &l.Tried[i]
	}
	return nil
}
