package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/format/compress"
)

// ErrUnknown is Detect's error for a readable file of no known format.
var ErrUnknown = errors.New("not a deb, rpm, pkg, tar archive, ELF file or Mach-O file")

// Detect tells a format by the file's first bytes, never by its name. Any
// compressed file is taken for a tar archive.
func Detect(path string) (artifact.Format, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return artifact.Dir, nil
	case !info.Mode().IsRegular():
		// Opening a FIFO would wait for ever.
		return "", fmt.Errorf("%s: %w", path, ErrUnknown)
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return detectOpen(file, path)
}

func sniff(start []byte) artifact.Format {
	for _, archive := range Archives {
		if bytes.HasPrefix(start[min(archive.MagicOffset, len(start)):], []byte(archive.Magic)) {
			return archive.Format
		}
	}
	switch {
	case objfile.Sniff(start) != "":
		return artifact.Binary
	case compress.Sniff(start) != artifact.Uncompressed:
		return artifact.Tar
	}
	return ""
}

func detectOpen(file io.ReaderAt, name string) (artifact.Format, error) {
	start, err := io.ReadAll(io.NewSectionReader(file, 0, 512))
	if err != nil {
		return "", err
	}
	if format := sniff(start); format != "" {
		return format, nil
	}
	return "", fmt.Errorf("%s: %w", name, ErrUnknown)
}
