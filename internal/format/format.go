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

// archive is a format that packs files into one. Those that are only read have
// no write or fileName.
type archive struct {
	read     func(context.Context, io.ReaderAt, int64, artifact.ReadOptions) (*artifact.Artifact, error)
	write    func(context.Context, *os.File, *artifact.Artifact, artifact.WriteOptions) error
	fileName func(*artifact.Artifact) string
}

var archives = map[artifact.Format]archive{
	artifact.Deb: {deb.Read, deb.Write, deb.FileName},
	artifact.RPM: {rpm.Read, rpm.Write, rpm.FileName},
	artifact.Pkg: {read: macpkg.Read, write: macpkg.Write, fileName: macpkg.FileName},
	artifact.Tar: {read: tarball.Read},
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
func ReadFile(ctx context.Context, file *os.File, path string, options artifact.ReadOptions) (*artifact.Artifact, error) {
	format, err := detectOpen(file, path)
	if err != nil {
		return nil, err
	}
	read := archives[format].read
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
	write := archives[planned.Format].write
	if write == nil {
		return fmt.Errorf("a %s cannot be written", planned.Format)
	}
	return write(ctx, out, planned, options)
}

// FileName is the conventional name of an artifact that Write accepts.
func FileName(planned *artifact.Artifact) string {
	return archives[planned.Format].fileName(planned)
}
