package rpm

import (
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/cpio"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

// listing is the header's account of the files, which the payload is held to.
type listing struct {
	in      *unpack.Reader
	pkg     *artifact.Package
	entries []listed
	byPath  map[string]int
	digest  hash.Hash
}

type listed struct {
	file   *artifact.File
	digest string
	// holder is the position of the name that carries the content: the last of the links.
	holder int
	// added is false for the root and for unsafe entries.
	added, unpacked bool
}

func newListing(c *fileColumns, in *unpack.Reader, pkg *artifact.Package) (_ *listing, err error) {
	l := &listing{in, pkg, make([]listed, len(c.bases)), make(map[string]int, len(c.bases)), c.algorithm.New()}
	for i := range l.entries {
		l.entries[i] = listed{file: c.file(i), digest: c.digests[i], holder: i}
	}
	l.joinLinks(c)
	pkg.RPM.Digests = make(map[string]uint64, len(l.entries))
	for i := range l.entries {
		entry := &l.entries[i]
		if entry.added, err = in.Add(pkg, c.dirs[c.dirIndexes[i]]+c.bases[i], entry.file); err != nil {
			return nil, err
		}
		if start, bad := strconv.ParseUint(entry.digest[:min(len(entry.digest), 16)], 16, 64); bad == nil {
			pkg.RPM.Digests[entry.file.Path] = start
		}
		if _, taken := l.byPath[entry.file.Path]; entry.added || !taken {
			l.byPath[entry.file.Path] = i
		}
	}
	return l, nil
}

// joinLinks finds hard links as rpm does, by device and inode.
func (l *listing) joinLinks(c *fileColumns) {
	holders := make(map[[2]uint32]int, len(l.entries))
	for i := len(l.entries) - 1; i >= 0; i-- {
		entry, inode := &l.entries[i], [2]uint32{at(c.devices, i), at(c.inodes, i)}
		if entry.file.Kind != artifact.Regular || entry.file.Role == artifact.Ghost || inode[1] == 0 {
			continue
		}
		if holder, linked := holders[inode]; linked {
			entry.holder, entry.file.LinkSet, l.entries[holder].file.LinkSet = holder, holder, holder
		} else {
			holders[inode] = i
		}
	}
}

// storedSize is how many bytes follow an entry's header in the archive.
func (l *listing) storedSize(i int) (int64, error) {
	if i < 0 || i >= len(l.entries) {
		return 0, fmt.Errorf("it has an entry for file %d of %d", i, len(l.entries))
	}
	if l.entries[i].holder != i || l.entries[i].file.Role == artifact.Ghost {
		return 0, nil
	}
	return l.entries[i].file.Size + int64(len(l.entries[i].file.LinkTarget)), nil
}

func (l *listing) readArchive(plain io.Reader) error {
	archive := cpio.NewReader(plain)
	archive.SizeOf = l.storedSize
	for range unpack.MaxEntries + 1 {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			l.reportAbsent()
			return nil
		}
		if err == nil {
			err = l.readEntry(header, archive)
		}
		if err != nil {
			return err
		}
	}
	return fmt.Errorf("it has more than the limit of %d entries", unpack.MaxEntries)
}

func (l *listing) readEntry(header cpio.Header, content io.Reader) error {
	i, found := header.Index, true
	if i < 0 {
		i, found = l.byPath[unpack.Clean(header.Name)]
	}
	if !found {
		l.in.Corrupt(header.Name, "the payload has it, but the header does not list it")
		return l.in.Expect(header.Size)
	}
	entry := &l.entries[i]
	file, repeated := entry.file, entry.unpacked
	entry.unpacked = true
	switch want, _ := l.storedSize(i); {
	case !entry.added || file.Role == artifact.Ghost || file.Kind == artifact.Directory || file.Kind == artifact.Special:
	case repeated:
		l.in.Unsafe(file.Path, "the payload has it twice")
	case header.Size != want:
		l.in.Corrupt(file.Path, fmt.Sprintf("the payload has %d bytes of it, but the header says %d", header.Size, want))
	case file.Kind == artifact.Symlink:
		target, err := io.ReadAll(content)
		if err == nil && string(target) != file.LinkTarget {
			l.in.Corrupt(file.Path, fmt.Sprintf("the payload links it to %q, but the header to %q", target, file.LinkTarget))
		}
		return err
	case entry.holder == i:
		return l.readContent(entry, content)
	case entry.digest != l.entries[entry.holder].digest || file.Size != l.entries[entry.holder].file.Size:
		l.in.Corrupt(file.Path,
			"the header gives it another digest or size than its hard link "+l.entries[entry.holder].file.Path)
	}
	return l.in.Expect(header.Size)
}

func (l *listing) readContent(entry *listed, content io.Reader) error {
	l.digest.Reset()
	if err := l.in.Content(l.pkg, entry.file, content, l.digest); err != nil {
		return err
	}
	if got := hex.EncodeToString(l.digest.Sum(nil)); !strings.EqualFold(got, entry.digest) {
		l.in.Corrupt(entry.file.Path, fmt.Sprintf("its digest is %s, but the header has %.128q", got, entry.digest))
	}
	return nil
}

func (l *listing) reportAbsent() {
	for _, entry := range l.entries {
		if entry.added && !entry.unpacked && entry.file.Role != artifact.Ghost {
			l.in.Corrupt(entry.file.Path, "the header lists it, but the payload does not have it")
		}
	}
}
