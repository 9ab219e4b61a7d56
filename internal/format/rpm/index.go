package rpm

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/sassoftware/go-rpmutils"

	"github.com/pkgtool/pkgtool/internal/format/unpack"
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
	maxStrings = 12 * unpack.MaxEntries
)

// intro starts a header, and is followed by its index and then its data.
type intro struct{ Magic, Reserved, Entries, DataSize uint32 }

type indexEntry struct{ Tag, Type, Offset, Count int32 }

// numberSizes is the width, and so the alignment, of each type of number.
var numberSizes = map[int32]int{rpmutils.RPM_INT16_TYPE: 2, rpmutils.RPM_INT32_TYPE: 4, rpmutils.RPM_INT64_TYPE: 8}

// readIndex applies our limits before go-rpmutils allocates what a header claims.
func readIndex(file io.ReaderAt, start, size int64, regionTag int32) (index []indexEntry, end int64, err error) {
	in := io.NewSectionReader(file, start, max(size-start, 0))
	var first intro
	if binary.Read(in, binary.BigEndian, &first) != nil {
		return nil, 0, errors.New("is cut short")
	}
	end = start + introSize + indexEntrySize*int64(first.Entries) + int64(first.DataSize)
	switch {
	case first.Magic != headerMagic || first.Reserved != 0:
		return nil, 0, errors.New("is damaged: it does not start as one")
	case first.Entries > maxTags || end-start > unpack.MaxMetadata:
		return nil, 0, fmt.Errorf("is larger than the limit of %d MiB and %d tags", unpack.MaxMetadata>>20, maxTags)
	case end > size:
		return nil, 0, errors.New("is cut short")
	}
	index = make([]indexEntry, first.Entries)
	if err := binary.Read(in, binary.BigEndian, index); err != nil {
		return nil, 0, fmt.Errorf("cannot be read: %w", err)
	}
	if len(index) > 0 && index[0].Tag <= rpmutils.RPMTAG_HEADERIMMUTABLE {
		trailer, at := indexEntry{}, end-int64(first.DataSize)+int64(index[0].Offset)
		err := binary.Read(io.NewSectionReader(file, at, end-at), binary.BigEndian, &trailer)
		if err != nil || index[0] != regionEntry(regionTag, index[0].Offset) ||
			trailer != regionTrailer(regionTag, len(index)) {
			return nil, 0, errors.New("is damaged: its region does not cover it")
		}
	}
	return index, end, checkIndex(index)
}

// regionEntry comes first in the index, and points at the regionTrailer.
func regionEntry(tag, offset int32) indexEntry {
	return indexEntry{tag, rpmutils.RPM_BIN_TYPE, offset, indexEntrySize}
}

// regionTrailer says how many of the index's entries the region covers.
func regionTrailer(tag int32, entries int) indexEntry {
	return regionEntry(tag, int32(-indexEntrySize*entries))
}

func checkIndex(index []indexEntry) error {
	var texts int64
	for _, entry := range index {
		if entry.Type < rpmutils.RPM_CHAR_TYPE || entry.Type > rpmutils.RPM_I18NSTRING_TYPE || entry.Count < 0 {
			return fmt.Errorf("is damaged: tag %d has no known type or length", entry.Tag)
		}
		if size := int32(numberSizes[entry.Type]); size > 0 && entry.Offset%size != 0 {
			return fmt.Errorf("is damaged: tag %d is not aligned", entry.Tag)
		}
		// A list of each file's dependencies can outnumber the files.
		if entry.Type == rpmutils.RPM_BIN_TYPE || entry.Tag == tagDependsDict {
			continue
		}
		if entry.Count > unpack.MaxEntries {
			return fmt.Errorf("has more than the limit of %d entries in tag %d", unpack.MaxEntries, entry.Tag)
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
