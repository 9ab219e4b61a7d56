package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/compress"
)

// ErrUnknown is Detect's error for a readable file of no known format.
var ErrUnknown = errors.New("not a deb, rpm, pkg, tar archive, ELF file or Mach-O file")

var magics = []struct {
	offset int
	bytes  string
	format artifact.Format
}{
	{0, "!<arch>\ndebian-binary", artifact.Deb},
	{0, "\xed\xab\xee\xdb", artifact.RPM},
	{0, "xar!", artifact.Pkg},
	{0, "\x7fELF", artifact.Binary},
	{0, "\xcf\xfa\xed\xfe", artifact.Binary},
	{0, "\xce\xfa\xed\xfe", artifact.Binary},
	{0, "\xfe\xed\xfa\xce", artifact.Binary},
	{0, "\xfe\xed\xfa\xcf", artifact.Binary},
	// Fat files. A Java class starts alike, but has its version where they count slices.
	{0, "\xca\xfe\xba\xbe\x00\x00\x00", artifact.Binary},
	{0, "\xca\xfe\xba\xbf\x00\x00\x00", artifact.Binary},
	{257, "ustar", artifact.Tar},
}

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
	start, err := io.ReadAll(io.LimitReader(file, 512))
	if err != nil {
		return "", err
	}
	if format := sniff(start); format != "" {
		return format, nil
	}
	return "", fmt.Errorf("%s: %w", path, ErrUnknown)
}

func sniff(start []byte) artifact.Format {
	const oldestJavaVersion = 45
	for _, magic := range magics {
		if !bytes.HasPrefix(start[min(magic.offset, len(start)):], []byte(magic.bytes)) {
			continue
		}
		if magic.bytes[0] == 0xca && len(start) > 7 && start[7] >= oldestJavaVersion {
			return ""
		}
		return magic.format
	}
	if compress.Sniff(start) != artifact.Uncompressed {
		return artifact.Tar
	}
	return ""
}
