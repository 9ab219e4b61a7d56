package macpkg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/cpio"
	"github.com/pkgtool/pkgtool/internal/format/macpkg/bom"
	"github.com/pkgtool/pkgtool/internal/format/payload"
)

const (
	// maxField is the most that six octal digits of a cpio header hold.
	maxField = 1<<18 - 1
	// maxPath is macOS's PATH_MAX, less the NUL.
	maxPath = 1023
	// directoryEntrySize is what APFS reports for each name in a directory.
	directoryEntrySize = 32
)

// listing is the one description of a payload from which both its cpio headers
// and its Bom are written, so that they cannot disagree.
type listing struct {
	files   []*artifact.File
	entries []bom.Entry
}

// newListing describes files that are sorted depth first, beneath a root.
// Hard links become separate files.
func newListing(files []*artifact.File, built time.Time) (*listing, error) {
	l := &listing{files: append([]*artifact.File{artifact.NewDirectory("", 0o755)}, files...)}
	l.entries = make([]bom.Entry, len(l.files))
	var parents []int
	for i, file := range l.files {
		err := payload.Check(file)
		if err != nil {
			return nil, err
		}
		if l.entries[i], err = describe(file, built); err != nil {
			return nil, fmt.Errorf("%q: %w", file.Path, err)
		}
		parents = parents[:strings.Count(file.Path, "/")]
		if i > 0 {
			l.entries[parents[len(parents)-1]].Size += directoryEntrySize
		}
		parents = append(parents, i)
	}
	return l, nil
}

func describe(file *artifact.File, built time.Time) (bom.Entry, error) {
	if err := checkFile(file); err != nil {
		return bom.Entry{}, err
	}
	file = withSystemMode(file)
	uid, gid, err := ownerIDs(file)
	if err != nil {
		return bom.Entry{}, err
	}
	entry := bom.Entry{
		Path: "." + file.Path, Mode: uint16(cpio.ModeOf(file)), UID: uid, GID: gid,
		ModTime: uint32(payload.Seconds(file, built)),
	}
	switch file.Kind {
	case artifact.Directory:
		entry.Size = 2 * directoryEntrySize
	case artifact.Symlink:
		// macOS does apply a symlink's mode, and gives its own links this one.
		entry.Mode, entry.LinkTarget, entry.Size = bom.TypeSymlink|0o755, file.LinkTarget, uint32(len(file.LinkTarget))
	default:
		entry.Size = uint32(file.Size)
	}
	return entry, nil
}

func checkFile(file *artifact.File) error {
	switch {
	case file.Size > math.MaxUint32:
		return fmt.Errorf("it is %d bytes long, and a pkg cannot hold a file of 4 GiB or more; split the file", file.Size)
	case !utf8.ValidString(file.Path):
		return errors.New("macOS takes only file names in UTF-8")
	case len(file.Path) > maxPath || len(file.LinkTarget) > maxPath:
		return fmt.Errorf("macOS takes no path or link longer than %d bytes", maxPath)
	case isAppleDouble(file.Path):
		return errors.New(`macOS takes a name that starts with "._" for another file's attributes`)
	}
	return nil
}

func isAppleDouble(name string) bool {
	return strings.HasPrefix(path.Base(name), "._")
}

// pack writes the compressed archive, and fills in the entries' checksums.
func (l *listing) pack(ctx context.Context, out io.Writer, progress func(int64)) error {
	stream, err := payload.NewWriter(ctx, out, payload.Options{Progress: progress})
	if err != nil {
		return err
	}
	sums := make([]payload.Cksum, len(l.files))
	err = l.writeEntries(stream, sums)
	if err := cmp.Or(err, stream.Close()); err != nil {
		return err
	}
	for i, file := range l.files {
		if file.Kind != artifact.Directory {
			l.entries[i].Checksum = sums[i].Sum32()
		}
	}
	return nil
}

func (l *listing) writeEntries(stream *payload.Writer, sums []payload.Cksum) error {
	archive := cpio.NewWriter(stream, cpio.ODC)
	for i, file := range l.files {
		entry := l.entries[i]
		header := cpio.Header{
			Name: entry.Path, Mode: uint32(entry.Mode), UID: int64(entry.UID), GID: int64(entry.GID),
			ModTime: int64(entry.ModTime), Inode: int64(i & maxField), Links: 1, Size: int64(entry.Size),
		}
		if file.Kind == artifact.Directory {
			header.Links, header.Size = min(int64(entry.Size/directoryEntrySize), maxField), 0
		}
		err := archive.WriteHeader(header)
		if err == nil && file.Kind == artifact.Regular {
			err = stream.Copy(file, &sums[i])
		} else if err == nil {
			_, err = io.WriteString(io.MultiWriter(stream, &sums[i]), entry.LinkTarget)
		}
		if err != nil {
			return err
		}
	}
	return archive.Close()
}
