// Package format is the table of the formats that can be read and written.
package format

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/loose"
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
	artifact.Tar: {read: tarball.Read},
}

// Read reads a package, archive, directory or binary in one pass. An error
// means that it cannot be read through; lesser damage is in its Defects.
func Read(ctx context.Context, path string, options artifact.ReadOptions) (*artifact.Artifact, error) {
	format, err := Detect(path)
	if err != nil {
		return nil, err
	}
	var result *artifact.Artifact
	switch format {
	case artifact.Dir:
		result, err = loose.ReadDir(ctx, path, options)
	case artifact.Binary:
		result, err = loose.ReadBinary(ctx, path, options)
	default:
		result, err = readArchive(ctx, format, path, options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	result.Path = path
	return result, nil
}

func readArchive(ctx context.Context, format artifact.Format, path string, options artifact.ReadOptions) (*artifact.Artifact, error) {
	read := archives[format].read
	if read == nil {
		return nil, fmt.Errorf("a %s cannot be read", format)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return read(ctx, file, info.Size(), options)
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
