package rpm

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/sassoftware/go-rpmutils"
)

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
	const versionAt, signatureTypeAt, headerStyle = 4, 78, "\x00\x05"
	lead := make([]byte, leadSize)
	if _, err := file.ReadAt(lead, 0); err != nil {
		return nil, fmt.Errorf("it is cut short: %w", err)
	}
	if lead[versionAt] != 3 && lead[versionAt] != 4 || string(lead[signatureTypeAt:][:2]) != headerStyle {
		return nil, errors.New("its lead is damaged, or of a format that rpm no longer reads")
	}
	_, signatureEnd, err := readIndex(file, leadSize, size, rpmutils.RPMTAG_HEADERSIGNATURES)
	if err != nil {
		return nil, fmt.Errorf("the signature header %w", err)
	}
	h := &headers{start: signatureEnd + -signatureEnd&7}
	if h.index, h.end, err = readIndex(file, h.start, size, rpmutils.RPMTAG_HEADERIMMUTABLE); err != nil {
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
