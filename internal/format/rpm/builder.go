package rpm

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/sassoftware/go-rpmutils"
)

// builder is a header being written, by tag. go-rpmutils can only read one.
type builder map[int]*column

// column is one tag's values, encoded.
type column struct {
	kind, count int32
	data        []byte
}

// set starts a tag afresh. One that is left with no values is not written.
func (b builder) set(tag int, kind int32) *column {
	b[tag] = &column{kind: kind}
	return b[tag]
}

func (b builder) setString(tag int, value string) {
	b.set(tag, rpmutils.RPM_STRING_TYPE).addString(value)
}

func (b builder) setBytes(tag int, value []byte) {
	b[tag] = &column{rpmutils.RPM_BIN_TYPE, int32(len(value)), value}
}

// setSize uses the 32-bit tag where it can, which is all that old rpm reads.
func (b builder) setSize(tag, longTag int, size int64) {
	delete(b, tag)
	if size < math.MaxUint32 {
		b.set(tag, rpmutils.RPM_INT32_TYPE).addNumber(size)
	} else {
		b.set(longTag, rpmutils.RPM_INT64_TYPE).addNumber(size)
	}
}

func (c *column) addString(values ...string) {
	for _, value := range values {
		c.data = append(append(c.data, value...), 0)
		c.count++
	}
}

func (c *column) addNumber(value int64) {
	switch c.kind {
	case rpmutils.RPM_INT16_TYPE:
		c.data = binary.BigEndian.AppendUint16(c.data, uint16(value))
	case rpmutils.RPM_INT32_TYPE:
		c.data = binary.BigEndian.AppendUint32(c.data, uint32(value))
	default:
		c.data = binary.BigEndian.AppendUint64(c.data, uint64(value))
	}
	c.count++
}

// encode writes the header as one region, which is how rpm tells the tags that
// were signed from those that it adds on installing.
func (b builder) encode(regionTag int32) []byte {
	tags := slices.DeleteFunc(slices.Sorted(maps.Keys(b)), func(tag int) bool { return b[tag].count == 0 })
	index, size := make([]indexEntry, 1, len(tags)+1), 0
	for _, tag := range tags {
		size += -size & (max(numberSizes[b[tag].kind], 1) - 1)
		index = append(index, indexEntry{int32(tag), b[tag].kind, int32(size), b[tag].count})
		size += len(b[tag].data)
	}
	index[0] = regionEntry(regionTag, int32(size))

	// Appending values of a fixed size cannot fail.
	out := make([]byte, 0, introSize+indexEntrySize*(len(index)+1)+size)
	out, _ = binary.Append(out, binary.BigEndian,
		intro{Magic: headerMagic, Entries: uint32(len(index)), DataSize: uint32(size + indexEntrySize)})
	out, _ = binary.Append(out, binary.BigEndian, index)
	dataStart := len(out)
	for _, entry := range index[1:] {
		out = append(out[:dataStart+int(entry.Offset)], b[int(entry.Tag)].data...)
	}
	out, _ = binary.Append(out, binary.BigEndian, regionTrailer(regionTag, len(index)))
	return out
}
