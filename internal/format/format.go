// Package format is the table of the formats that can be read and written.
package format

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/deb"
	"github.com/pkgtool/pkgtool/internal/format/directory"
	"github.com/pkgtool/pkgtool/internal/format/macpkg"
	"github.com/pkgtool/pkgtool/internal/format/rpm"
	"github.com/pkgtool/pkgtool/internal/format/tarball"
)

// Archive is a format that packs files into one.
type Archive struct {
	Format artifact.Format
	// Magic is what its files hold at MagicOffset.
	Magic       string
	MagicOffset int

	Read func(context.Context, io.ReaderAt, int64, artifact.ReadOptions) (*artifact.Artifact, error)
	// Write and FileName are nil for a format that is only read.
	Write    func(context.Context, *os.File, *artifact.Artifact, artifact.WriteOptions) error
	FileName func(*artifact.Artifact) string
}

// Archives is the table. A format of packages also needs its description in system.All.
var Archives = []Archive{
	{Format: artifact.Deb, Magic: "!<arch>\ndebian-binary", Read: deb.Read, Write: deb.Write, FileName: deb.FileName},
	{Format: artifact.RPM, Magic: "\xed\xab\xee\xdb", Read: rpm.Read, Write: rpm.Write, FileName: rpm.FileName},
	{Format: artifact.Pkg, Magic: "xar!", Read: macpkg.Read, Write: macpkg.Write, FileName: macpkg.FileName},
	{Format: artifact.Tar, Magic: "ustar", MagicOffset: 257, Read: tarball.Read},
}

// archiveOf is zero for a format that is no archive.
func archiveOf(format artifact.Format) Archive {
	for _, archive := range Archives {
		if archive.Format == format {
			return archive
		}
	}
	return Archive{}
}

// Read reads a package, archive, directory or binary in one pass. An error
// means that it cannot be read through; lesser damage is in its Defects.
func Read(ctx context.Context, path string, options artifact.ReadOptions) (*artifact.Artifact, error) {
	format, err := Detect(path)
	if err != nil {
		return nil, err
	}
	switch format {
	case artifact.Dir:
		return named(path)(directory.ReadDir(ctx, path, options))
	case artifact.Binary:
		return named(path)(directory.ReadBinary(ctx, path, options))
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadFile(ctx, file, path, options)
}

// ReadFile is Read for an open package or archive, which path only names. It
// does not use or move the file's offset.
func ReadFile(
	ctx context.Context, file *os.File, path string, options artifact.ReadOptions,
) (*artifact.Artifact, error) {
	format, err := detectOpen(file, path)
	if err != nil {
		return nil, err
	}
	read := archiveOf(format).Read
	if read == nil {
		return nil, fmt.Errorf("%s: a %s is not a package", path, format)
	}
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return named(path)(read(ctx, file, info.Size(), options))
}

// named puts a path on a reader's result, or on its error.
func named(path string) func(*artifact.Artifact, error) (*artifact.Artifact, error) {
	return func(result *artifact.Artifact, err error) (*artifact.Artifact, error) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		result.Path = path
		return result, nil
	}
}

// Write writes a planned artifact to an empty file, and signs it if it has
// Keys. It does not change the artifact.
func Write(ctx context.Context, out *os.File, planned *artifact.Artifact, options artifact.WriteOptions) error {
	write := archiveOf(planned.Format).Write
	if write == nil {
		return fmt.Errorf("a %s cannot be written", planned.Format)
	}
	return write(ctx, out, planned, options)
}

// FileName is the conventional name of an artifact that Write accepts.
func FileName(planned *artifact.Artifact) string {
	return archiveOf(planned.Format).FileName(planned)
}
