package objfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
)

// Caps on what a file may claim. Each is several times what the largest real
// programs need, and nothing is allocated that the file does not also hold.
const (
	// maxHeaderBytes bounds load commands, program headers, the dynamic section and notes.
	maxHeaderBytes = 4 << 20
	// maxTableBytes bounds a symbol table, its names, an export trie or a signature.
	maxTableBytes = 256 << 20
	// maxNameBytes bounds the sum of the names taken from one table. Entries may
	// overlap, so a small table could otherwise spell gigabytes.
	maxNameBytes = 256 << 20
	// maxListLen bounds an image's libraries, search paths and symbol versions.
	maxListLen = 1 << 14
	// maxPathLen bounds a library's name or a search list. Some build systems
	// write one directory per dependency into the latter.
	maxPathLen = 64 << 10
)

// CorruptError reports code that is damaged or past a cap, as opposed to a
// failure to fetch its bytes.
type CorruptError struct{ Reason string }

func (e *CorruptError) Error() string { return e.Reason }

func corrupt(format string, args ...any) error {
	return &CorruptError{Reason: fmt.Sprintf(format, args...)}
}

// region is a file or slice whose every read is checked against its end.
type region struct {
	from  io.ReaderAt
	size  int64
	order binary.ByteOrder
}

func (r region) holds(offset, length uint64) bool {
	return offset <= uint64(r.size) && length <= uint64(r.size)-offset
}

func (r region) check(what string, offset, length uint64) error {
	if !r.holds(offset, length) {
		return corrupt("the file ends at byte %d, before the end of %s (%d bytes at %d)", r.size, what, length, offset)
	}
	return nil
}

func (r region) read(what string, offset, length, limit uint64) ([]byte, error) {
	if err := r.check(what, offset, length); err != nil {
		return nil, err
	}
	if length > limit {
		return nil, corrupt("%d bytes are claimed for %s; the limit is %d", length, what, limit)
	}
	data := make([]byte, length)
	if n, err := r.from.ReadAt(data, int64(offset)); n < len(data) {
		return nil, fmt.Errorf("reading %s: %w", what, err)
	}
	return data, nil
}

// decode reads a fixed-size record, or a slice of them.
func decode[T any](r region, what string, offset uint64, into T) error {
	data, err := r.read(what, offset, uint64(binary.Size(into)), maxHeaderBytes)
	if err != nil {
		return err
	}
	_, err = binary.Decode(data, r.order, into)
	return err
}

// nameTable holds NUL-terminated names. Its first failure sticks, so that a
// caller can look up many names and check once.
type nameTable struct {
	data  []byte
	spent int
	err   error
}

func (t *nameTable) at(offset uint64) []byte {
	if t.err != nil {
		return nil
	}
	if offset >= uint64(len(t.data)) {
		t.err = corrupt("a name at offset %d lies outside its table of %d bytes", offset, len(t.data))
		return nil
	}
	name, _, _ := bytes.Cut(t.data[offset:], []byte{0})
	if t.spent += len(name); t.spent > min(maxNameBytes, maxHeaderBytes+16*len(t.data)) {
		t.err = corrupt("the names in a table of %d bytes overlap to spell more than %d", len(t.data), t.spent)
		return nil
	}
	return name
}

func (t *nameTable) path(offset uint64) string {
	name := t.at(offset)
	if len(name) > maxPathLen {
		t.err = corrupt("a path is %d bytes long; the limit is %d", len(name), maxPathLen)
		return ""
	}
	return string(name)
}
