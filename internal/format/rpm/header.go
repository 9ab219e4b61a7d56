package rpm

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/sassoftware/go-rpmutils"

	"github.com/pkgtool/pkgtool/internal/format/intake"
)

const (
	leadSize       = 96
	introSize      = 16
	indexEntrySize = 16
	headerMagic    = 0x8eade801

	// These two are rpm's own limits.
	maxHeaderSize = 256 << 20
	maxTags       = 0xffff
	// maxStrings bounds all tags together: an empty one takes 16 times its size in memory.
	maxStrings = 12 * intake.MaxEntries
)

// intro starts a header, and is followed by its index and then its data.
type intro struct{ Magic, Reserved, Entries, DataSize uint32 }

type indexEntry struct{ Tag, Type, Offset, Count int32 }

// headers is a package's signature header and main header. A tag that is absent
// reads as empty; one of the wrong type does too, and sets err.
type headers struct {
	parsed *rpmutils.RpmHeader
	// index lists the main header's tags, and start and end place it in the file.
	index      []indexEntry
	start, end int64
	err        error
}

func readHeaders(file io.ReaderAt, size int64) (*headers, error) {
	_, signatureEnd, err := readIndex(file, leadSize, size)
	if err != nil {
		return nil, fmt.Errorf("the signature header %w", err)
	}
	h := &headers{start: signatureEnd + -signatureEnd&7}
	if h.index, h.end, err = readIndex(file, h.start, size); err != nil {
		return nil, fmt.Errorf("the header %w", err)
	}
	if h.parsed, err = parseHeaders(io.NewSectionReader(file, 0, h.end)); err != nil {
		return nil, fmt.Errorf("the header is damaged: %w", err)
	}
	return h, nil
}

func parseHeaders(raw io.Reader) (parsed *rpmutils.RpmHeader, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return rpmutils.ReadHeader(bufio.NewReader(raw))
}

// readIndex applies our limits before go-rpmutils allocates what a header claims.
func readIndex(file io.ReaderAt, start, size int64) (index []indexEntry, end int64, err error) {
	in := io.NewSectionReader(file, start, max(size-start, 0))
	var first intro
	if binary.Read(in, binary.BigEndian, &first) != nil {
		return nil, 0, errors.New("is cut short")
	}
	end = start + introSize + indexEntrySize*int64(first.Entries) + int64(first.DataSize)
	switch {
	case first.Magic != headerMagic || first.Reserved != 0:
		return nil, 0, errors.New("is damaged: it does not start as one")
	case first.Entries > maxTags || end-start > intake.MaxMetadata:
		return nil, 0, fmt.Errorf("is larger than the limit of %d MiB and %d tags", intake.MaxMetadata>>20, maxTags)
	case end > size:
		return nil, 0, errors.New("is cut short")
	}
	index = make([]indexEntry, first.Entries)
	if err := binary.Read(in, binary.BigEndian, index); err != nil {
		return nil, 0, fmt.Errorf("cannot be read: %w", err)
	}
	return index, end, checkIndex(index)
}

func checkIndex(index []indexEntry) error {
	var texts int64
	for _, entry := range index {
		if entry.Type < rpmutils.RPM_CHAR_TYPE || entry.Type > rpmutils.RPM_I18NSTRING_TYPE || entry.Count < 0 {
			return fmt.Errorf("is damaged: tag %d has no known type or length", entry.Tag)
		}
		// A list of each file's dependencies can outnumber the files.
		if entry.Type == rpmutils.RPM_BIN_TYPE || entry.Tag == tagDependsDict {
			continue
		}
		if entry.Count > intake.MaxEntries {
			return fmt.Errorf("has more than the limit of %d entries in tag %d", intake.MaxEntries, entry.Tag)
		}
		if entry.Type >= rpmutils.RPM_STRING_TYPE {
			texts += int64(entry.Count)
		}
	}
	if texts > maxStrings {
		return fmt.Errorf("has more than the limit of %d strings", maxStrings)
	}
	return nil
}

func get[T any](h *headers, tag int, read func(int) ([]T, error)) []T {
	if !h.parsed.HasTag(tag) {
		return nil
	}
	values, err := read(tag)
	if err != nil && h.err == nil {
		h.err = fmt.Errorf("the header is damaged: %w", err)
	}
	return values
}

func (h *headers) strings(tag int) []string { return get(h, tag, h.parsed.GetStrings) }
func (h *headers) ints(tag int) []uint32    { return get(h, tag, h.parsed.GetUint32s) }
func (h *headers) longs(tag int) []uint64   { return get(h, tag, h.parsed.GetUint64s) }
func (h *headers) bytes(tag int) []byte     { return get(h, tag, h.parsed.GetBytes) }

// string is a tag's first value, which for translated text is the untranslated one.
func (h *headers) string(tag int) string { return at(h.strings(tag), 0) }

// number is the value of the first of the tags that is present.
func (h *headers) number(tags ...int) (uint64, bool) {
	for _, tag := range tags {
		if values := h.longs(tag); len(values) > 0 {
			return values[0], true
		}
	}
	return 0, false
}

// at reads a column that may be absent or short.
func at[T any](column []T, i int) (value T) {
	if i < len(column) {
		return column[i]
	}
	return value
}
