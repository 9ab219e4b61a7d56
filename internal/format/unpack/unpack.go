// Package unpack is how every reader turns an archive's entries into a tree. It
// cleans paths, records the unsafe ones and enforces the limits.
package unpack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Reader gathers one artifact. It is not safe for concurrent use.
type Reader struct {
	ctx      context.Context
	artifact *artifact.Artifact
	visit    artifact.Visitor
	buffer   []byte

	entries, names int
	// claimed adds up the files' sizes, so that a bomb is refused before it is
	// read. expanded counts the bytes that streams really gave.
	claimed, expanded, expandable int64
	linkSets                      map[linkSet]bool
}

type linkSet struct {
	pkg *artifact.Package
	set int
}

// New gathers into an artifact whose file is size bytes long. A directory,
// which expands nothing, has a negative size. visit may be nil.
func New(ctx context.Context, into *artifact.Artifact, size int64, visit artifact.Visitor) *Reader {
	in := &Reader{ctx: ctx, artifact: into, visit: visit, linkSets: map[linkSet]bool{}}
	in.expandable = ExpansionAllowance + MaxExpansion*size
	if size < 0 {
		in.expandable = 1 << 62
	}
	return in
}

// Clean gives the absolute path that an archive's name for an entry stands for.
func Clean(name string) string {
	// Without its usual "./", a name is mostly clean already, and is copied only once.
	return path.Clean("/" + strings.TrimPrefix(name, "./"))
}

// Climbs reports whether an archive's name for an entry has ".." in it.
func Climbs(name string) bool {
	return strings.Contains(name, "..") && slices.Contains(strings.Split(name, "/"), "..")
}

// Add sets file.Path from the archive's name for it, and puts the file in the
// package's tree. It reports false for the root, and for an unsafe entry, which
// becomes a Defect. An error means that a limit was passed.
func (in *Reader) Add(pkg *artifact.Package, name string, file *artifact.File) (bool, error) {
	if err := in.count(name, file); err != nil {
		return false, err
	}
	if err := in.claim(pkg, file); err != nil {
		return false, err
	}
	file.Path = Clean(name)
	switch {
	case Climbs(name):
		in.Unsafe(name, `the path climbs with ".."`)
		return false, nil
	case file.Path == "/" && file.Kind != artifact.Directory:
		in.Unsafe(name, fmt.Sprintf("the root is a %s", file.Kind))
		return false, nil
	case file.Path == "/":
		return false, nil
	}
	before := pkg.Files.Len()
	var conflict *artifact.ConflictError
	if err := pkg.Files.Add(file); errors.As(err, &conflict) {
		// Archives that were appended to often list a directory again, which does no harm.
		if file.Kind != artifact.Directory || conflict.Existing.Kind != artifact.Directory {
			in.Unsafe(name, conflict.Error())
		}
		return false, nil
	}
	in.entries += max(pkg.Files.Len()-before-1, 0)
	return true, nil
}

func (in *Reader) count(name string, file *artifact.File) error {
	in.entries++
	in.names += len(name) + len(file.LinkTarget) + len(file.Owner) + len(file.Group) + len(file.Capabilities)
	switch {
	case in.entries > MaxEntries:
		return fmt.Errorf("it has more than the limit of %d entries", MaxEntries)
	case len(name) > MaxPath:
		return fmt.Errorf("the path %.60q... is longer than the limit of %d bytes", name, MaxPath)
	case len(file.LinkTarget) > MaxPath:
		return fmt.Errorf("the target of %q is longer than the limit of %d bytes", name, MaxPath)
	case strings.Count(name, "/") > MaxDepth:
		return fmt.Errorf("the path %.60q... is nested deeper than the limit of %d", name, MaxDepth)
	case in.names > MaxNames:
		return fmt.Errorf("its paths add up to more than the limit of %d MiB", MaxNames>>20)
	}
	return in.ctx.Err()
}

func (in *Reader) claim(pkg *artifact.Package, file *artifact.File) error {
	if set := (linkSet{pkg, file.LinkSet}); in.linkSets[set] || file.Role == artifact.Ghost {
		return nil
	} else if file.LinkSet != 0 {
		in.linkSets[set] = true
	}
	if file.Size < 0 || file.Size > in.expandable-in.claimed {
		return in.errExpansion()
	}
	in.claimed += file.Size
	return nil
}

// Expect refuses, before it is read, data that would pass the limit on expansion.
// Add does so for the files that it is given.
func (in *Reader) Expect(size int64) error {
	if size > in.expandable-in.expanded {
		return in.errExpansion()
	}
	return nil
}

func (in *Reader) errExpansion() error {
	return fmt.Errorf("it expands to more than the limit of %d GiB plus %d times its size",
		ExpansionAllowance>>30, MaxExpansion)
}

// Visit shows a regular file's content to the Visitor, if there is one.
func (in *Reader) Visit(pkg *artifact.Package, file *artifact.File, content io.Reader) error {
	if in.visit == nil {
		return nil
	}
	return in.visit(pkg, file, content)
}

// Content reads a regular file's content to its end, through the Visitor and
// into digest, which may be nil.
func (in *Reader) Content(pkg *artifact.Package, file *artifact.File, content io.Reader, digest io.Writer) error {
	if digest != nil {
		content = io.TeeReader(content, digest)
	}
	err := in.Visit(pkg, file, content)
	if err == nil {
		err = in.discard(content)
	}
	if err != nil {
		return fmt.Errorf("%q: %w", file.Path, err)
	}
	return nil
}

func (in *Reader) discard(content io.Reader) error {
	if in.buffer == nil {
		in.buffer = make([]byte, 64<<10)
	}
	for {
		if _, err := content.Read(in.buffer); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Corrupt records content that disagrees with a digest, size or listing.
func (in *Reader) Corrupt(name, detail string) {
	in.record(artifact.Defect{Kind: artifact.Corrupt, Path: name, Detail: detail})
}

// Unsafe records an entry that an installer must not be given.
func (in *Reader) Unsafe(name, detail string) {
	in.record(artifact.Defect{Kind: artifact.UnsafePath, Path: name, Detail: detail})
}

// Refused records what the package manager does not accept in a member or entry.
func (in *Reader) Refused(name, detail, remedy string) {
	in.record(artifact.Defect{Kind: artifact.Refused, Path: name, Detail: detail, Remedy: remedy})
}

func (in *Reader) record(defect artifact.Defect) {
	if len(in.artifact.Defects) < maxDefects {
		in.artifact.Defects = append(in.artifact.Defects, defect)
	}
}
