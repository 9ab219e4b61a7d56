package bom

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// pageFill is a little under the 510 pairs that fit in a page.
const pageFill = 500

// virtualIndexPageSize is the page size of the tree behind VIndex.
const virtualIndexPageSize = 128

// Marshal encodes entries, which start with "." and name each directory before
// what it holds.
func Marshal(entries []Entry) ([]byte, error) {
	store := &storeWriter{data: make([]byte, headerSize), slots: []extent{{}}}
	paths, err := store.addPaths(entries)
	if err != nil {
		return nil, err
	}
	virtualIndex := append(words(1, store.addTree(nil, virtualIndexPageSize), 0), 0)
	return store.finish([]variable{
		{"BomInfo", store.add(summary(entries))},
		{"Paths", store.addTree(paths, pageSize)},
		{"HLIndex", store.addTree(nil, pageSize)},
		{"VIndex", store.add(virtualIndex)},
		{"Size64", store.addTree(nil, pageSize)},
	}), nil
}

// summary is the BomInfo block, with one total that serves every processor.
func summary(entries []Entry) []byte {
	var total uint32
	for _, entry := range entries {
		if entry.Mode&TypeMask != TypeDirectory {
			total += entry.Size
		}
	}
	return words(1, uint32(len(entries))+1, 1, 0, 0, total, 0)
}

type extent struct{ offset, length uint32 }

type variable struct {
	name string
	slot uint32
}

// pair is one entry of a page. In a branch, value is a child page and key is
// the last key beneath it.
type pair struct{ value, key uint32 }

type storeWriter struct {
	data  []byte
	slots []extent
}

func (s *storeWriter) add(block []byte) uint32 {
	s.slots = append(s.slots, extent{uint32(len(s.data)), uint32(len(block))})
	s.data = append(s.data, block...)
	return uint32(len(s.slots) - 1)
}

// addPaths stores the entries and returns them in the order of the Paths tree.
func (s *storeWriter) addPaths(entries []Entry) ([]pair, error) {
	type keyed struct {
		pair
		parent uint32
		name   string
	}
	directories := map[string]uint32{}
	keys := make([]keyed, len(entries))
	for i, entry := range entries {
		id, parent, name := uint32(i+1), uint32(0), entry.Path
		if i > 0 {
			slash := max(strings.LastIndexByte(entry.Path, '/'), 0)
			if parent = directories[entry.Path[:slash]]; parent == 0 {
				return nil, fmt.Errorf("%q comes before its directory", entry.Path)
			}
			name = entry.Path[slash+1:]
		}
		if entry.Mode&TypeMask == TypeDirectory {
			directories[entry.Path] = id
		}
		value := s.add(words(id, s.add(record(entry))))
		key := s.add(append(append(words(parent), name...), 0))
		// Apple's tools compare decomposed names, and stop at a key out of order.
		keys[i] = keyed{pair{value, key}, parent, norm.NFD.String(name)}
	}
	slices.SortFunc(keys, func(a, b keyed) int {
		if a.parent != b.parent {
			return cmp.Compare(a.parent, b.parent)
		}
		return strings.Compare(a.name, b.name)
	})
	pairs := make([]pair, len(keys))
	for i, key := range keys {
		pairs[i] = key.pair
	}
	return pairs, nil
}

func record(entry Entry) []byte {
	block := append(make([]byte, 0, 64), recordFile, 1)
	block = order.AppendUint16(block, fieldsAll)
	block = order.AppendUint16(block, entry.Mode)
	block = appendWords(block, entry.UID, entry.GID, entry.ModTime, entry.Size)
	block = appendWords(append(block, 1), entry.Checksum)
	switch entry.Mode & TypeMask {
	case TypeDirectory:
		block[0] = recordDirectory
		return appendWords(block, 0)
	case TypeSymlink:
		block[0] = recordSymlink
		block = appendWords(block, uint32(len(entry.LinkTarget)+1))
		block = append(append(block, entry.LinkTarget...), 0)
	}
	return appendWords(block, 0, 0)
}

// addTree stores sorted pairs as a B-tree and returns its slot.
func (s *storeWriter) addTree(pairs []pair, size uint32) uint32 {
	level := s.addLeaves(pairs, size)
	for len(level) > 1 {
		var branches []pair
		for _, children := range spread(level) {
			// The last child has no key of its own: it follows the pairs.
			last := children[len(children)-1]
			page := appendWords(pageStart(false, children[:len(children)-1], 0, 0), last.value)
			branches = append(branches, pair{s.addPage(page, size), last.key})
		}
		level = branches
	}
	tree := appendWords([]byte(treeMagic), 1, level[0].value, size, uint32(len(pairs)))
	return s.add(append(tree, 0))
}

func (s *storeWriter) addLeaves(pairs []pair, size uint32) []pair {
	if len(pairs) == 0 {
		return []pair{{value: s.addPage(pageStart(true, nil, 0, 0), size)}}
	}
	groups := spread(pairs)
	leaves := make([]pair, len(groups))
	for i, group := range groups {
		// Leaves take consecutive slots, so each knows its neighbours'.
		var next, previous uint32
		if i > 0 {
			previous = uint32(len(s.slots)) - 1
		}
		if i < len(groups)-1 {
			next = uint32(len(s.slots)) + 1
		}
		leaves[i] = pair{s.addPage(pageStart(true, group, next, previous), size), group[len(group)-1].key}
	}
	return leaves
}

// spread divides pairs evenly, so that no branch is left with a single child.
func spread(pairs []pair) [][]pair {
	groups := make([][]pair, (len(pairs)+pageFill-1)/pageFill)
	for i := range groups {
		groups[i] = pairs[i*len(pairs)/len(groups) : (i+1)*len(pairs)/len(groups)]
	}
	return groups
}

func pageStart(leaf bool, pairs []pair, next, previous uint32) []byte {
	page := make([]byte, 2, pageSize)
	if leaf {
		page[1] = 1
	}
	page = appendWords(order.AppendUint16(page, uint16(len(pairs))), next, previous)
	for _, p := range pairs {
		page = appendWords(page, p.value, p.key)
	}
	return page
}

func (s *storeWriter) addPage(page []byte, size uint32) uint32 {
	return s.add(append(page, make([]byte, int(size)-len(page))...))
}

func (s *storeWriter) finish(variables []variable) []byte {
	variablesStart := uint32(len(s.data))
	data := appendWords(s.data, uint32(len(variables)))
	for _, v := range variables {
		data = append(append(appendWords(data, v.slot), byte(len(v.name))), v.name...)
	}
	indexStart := uint32(len(data))
	data = appendWords(data, uint32(len(s.slots)))
	for _, slot := range s.slots {
		data = appendWords(data, slot.offset, slot.length)
	}
	// Apple's reader needs the free list even when it is empty: a count and two spare pairs.
	data = appendWords(data, 0, 0, 0, 0, 0)
	copy(data, appendWords([]byte(storeMagic), 1, uint32(len(s.slots)-1),
		indexStart, uint32(len(data))-indexStart, variablesStart, indexStart-variablesStart))
	return data
}

func words(values ...uint32) []byte {
	return appendWords(make([]byte, 0, 32), values...)
}

func appendWords(block []byte, values ...uint32) []byte {
	for _, value := range values {
		block = order.AppendUint32(block, value)
	}
	return block
}
