package index

import (
	"bytes"
	"hash/maphash"
	"slices"
	"sync"
)

// Owner finds a package that has one of the places, preferring one that many others need, or returns nil.
func (r Release) Owner(places ...Place) *Package {
	for i, table := range tables {
		for _, place := range places {
			if owner := r.owner(table(), placeIndexes[i], place); owner != nil {
				return owner
			}
		}
	}
	return nil
}

func (r Release) owner(text []byte, index func() *placeIndex, place Place) *Package {
	has := func(start int) *Package {
		if pkg := r.parse(text, start); pkg != nil && slices.Contains(pkg.Places(), place) {
			return pkg
		}
		return nil
	}
	// A place that starts with its package's name is not spelled out.
	for end := len(place); end > 1; end-- {
		name := string(place[1:end])
		if start := search(text, name); start < len(text) && string(nameAt(text, start)) == name {
			if pkg := has(start); pkg != nil {
				return pkg
			}
		}
	}
	for _, at := range index().candidates(place) {
		if bytes.HasPrefix(text[at:], []byte(place+" ")) {
			if pkg := has(lineStart(text, at)); pkg != nil {
				return pkg
			}
		}
	}
	return nil
}

var placeIndexes = []func() *placeIndex{indexOnce(tables[0]), indexOnce(tables[1])}

// placeIndex is a hash table of where a table spells out each place. A map of
// strings would take several times as long to fill.
type placeIndex struct {
	seed maphash.Seed
	// buckets holds the last entry for each hash. Entries count from 1.
	buckets [1 << 16]int32
	entries []placeEntry
}

type placeEntry struct{ offset, previous int32 }

func indexOnce(table func() []byte) func() *placeIndex {
	return sync.OnceValue(func() *placeIndex {
		index, end := &placeIndex{seed: maphash.MakeSeed()}, 0
		for line := range bytes.Lines(table()) {
			places := line[bytes.LastIndexByte(line, '\t')+1:]
			end += len(line)
			at := end - len(places)
			for word := range bytes.SplitSeq(places, []byte(" ")) {
				if len(word) > 1 {
					bucket := &index.buckets[uint16(maphash.Bytes(index.seed, word))]
					index.entries = append(index.entries, placeEntry{int32(at), *bucket})
					*bucket = int32(len(index.entries))
				}
				at += len(word) + 1
			}
		}
		return index
	})
}

// candidates lists the offsets at which a place may be, in the table's order.
func (x *placeIndex) candidates(place Place) (offsets []int) {
	for n := x.buckets[uint16(maphash.String(x.seed, string(place)))]; n != 0; n = x.entries[n-1].previous {
		offsets = append(offsets, int(x.entries[n-1].offset))
	}
	slices.Reverse(offsets)
	return offsets
}
