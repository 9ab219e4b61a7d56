package bom

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

// maxTreeDepth is far beyond the three levels that hold 100 million paths.
const maxTreeDepth = 16

var errShortBlock = errors.New("a block is cut short")

// Unmarshal decodes a Bom. Each directory comes before what it holds.
func Unmarshal(data []byte) ([]Entry, error) {
	store, err := openStore(data)
	if err != nil {
		return nil, err
	}
	slot, err := store.pathsTree()
	if err != nil {
		return nil, err
	}
	pairs, err := store.treePairs(slot)
	if err != nil {
		return nil, err
	}
	entries := make([]Entry, 0, len(pairs))
	paths := make(map[uint32]string, len(pairs))
	budget := unpack.MaxNames
	for _, p := range pairs {
		entry, err := store.entry(p, paths)
		if err != nil {
			return nil, err
		}
		if budget -= len(entry.Path) + len(entry.LinkTarget); budget < 0 {
			return nil, fmt.Errorf("its paths add up to more than the limit of %d MiB", unpack.MaxNames>>20)
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

type storeReader struct{ data, index, variables []byte }

func openStore(data []byte) (*storeReader, error) {
	if len(data) < 32 || !bytes.HasPrefix(data, []byte(storeMagic)) {
		return nil, errors.New("it does not start with " + storeMagic)
	}
	store := &storeReader{data: data}
	index, variables := store.extent(data[16:]), store.extent(data[24:])
	if len(index) < 4 || len(variables) < 4 || uint64(order.Uint32(index)) > uint64(len(index)-4)/8 {
		return nil, errors.New("its index lies outside the file")
	}
	store.index, store.variables = index[4:][:8*int(order.Uint32(index))], variables
	return store, nil
}

// extent returns the bytes that an offset and a length name, or nil.
func (s *storeReader) extent(field []byte) []byte {
	offset, length := uint64(order.Uint32(field)), uint64(order.Uint32(field[4:]))
	if offset+length > uint64(len(s.data)) {
		return nil
	}
	return s.data[offset : offset+length]
}

// block returns a slot's bytes, or nil if there is no such slot.
func (s *storeReader) block(slot uint32) []byte {
	if uint64(slot) >= uint64(len(s.index)/8) {
		return nil
	}
	return s.extent(s.index[8*int(slot):])
}

// pathsTree finds the slot of the one variable that a reader needs.
func (s *storeReader) pathsTree() (uint32, error) {
	rest := s.variables[4:]
	for len(rest) >= 5 && len(rest) >= 5+int(rest[4]) {
		end := 5 + int(rest[4])
		if string(rest[5:end]) == "Paths" {
			return order.Uint32(rest), nil
		}
		rest = rest[end:]
	}
	return 0, errors.New("it has no table of paths")
}

// treePairs descends to the first leaf and follows the links from there. That
// reads every writer's trees, though their branches differ in shape.
func (s *storeReader) treePairs(slot uint32) ([]pair, error) {
	tree := s.block(slot)
	if len(tree) < 20 || !bytes.HasPrefix(tree, []byte(treeMagic)) {
		return nil, errors.New("its table of paths is no tree")
	}
	page, declared := s.block(order.Uint32(tree[8:])), order.Uint32(tree[16:])
	for depth := 0; len(page) >= pageHeaderSize+4 && order.Uint16(page) == 0; depth++ {
		if depth == maxTreeDepth {
			return nil, errors.New("its tree is too deep")
		}
		page = s.block(order.Uint32(page[pageHeaderSize:]))
	}
	// Every page and every pair takes a slot, which bounds a chain that loops.
	var pairs []pair
	for slots := len(s.index) / 8; slots > 0; {
		if len(page) < pageHeaderSize || len(page) < pageHeaderSize+8*int(order.Uint16(page[2:])) {
			return nil, errShortBlock
		}
		count := int(order.Uint16(page[2:]))
		for i := range count {
			field := page[pageHeaderSize+8*i:]
			pairs = append(pairs, pair{order.Uint32(field), order.Uint32(field[4:])})
		}
		if len(pairs) > unpack.MaxEntries {
			return nil, fmt.Errorf("it has more than the limit of %d entries", unpack.MaxEntries)
		}
		next := order.Uint32(page[4:])
		if next == 0 && uint64(len(pairs)) != uint64(declared) {
			return nil, fmt.Errorf("it lists %d paths but declares %d", len(pairs), declared)
		}
		if next == 0 {
			return pairs, nil
		}
		page, slots = s.block(next), slots-1-count
	}
	return nil, errors.New("its pages form a loop")
}

// entry decodes one path, and notes it in paths under its id.
func (s *storeReader) entry(p pair, paths map[uint32]string) (Entry, error) {
	key, value := s.block(p.key), s.block(p.value)
	if len(key) < 5 || len(value) < 8 {
		return Entry{}, errShortBlock
	}
	name, _, _ := bytes.Cut(key[4:], []byte{0})
	path := string(name)
	if parent := order.Uint32(key); parent != 0 {
		directory, found := paths[parent]
		if !found {
			return Entry{}, fmt.Errorf("%.200q has no parent directory", name)
		}
		path = directory + "/" + path
	}
	paths[order.Uint32(value)] = path
	return parseRecord(path, s.block(order.Uint32(value[4:])))
}

func parseRecord(path string, block []byte) (Entry, error) {
	if len(block) < 22 {
		return Entry{}, errShortBlock
	}
	entry := Entry{
		Path:    path,
		Stub:    order.Uint16(block[2:])&fieldsAll == fieldsStub,
		Mode:    order.Uint16(block[4:]),
		UID:     order.Uint32(block[6:]),
		GID:     order.Uint32(block[10:]),
		ModTime: order.Uint32(block[14:]),
		Size:    order.Uint32(block[18:]),
	}
	if entry.Stub || (block[0] != recordFile && block[0] != recordSymlink) {
		return entry, nil
	}
	if len(block) < 27 {
		return Entry{}, errShortBlock
	}
	entry.Checksum = order.Uint32(block[23:])
	if block[0] == recordSymlink {
		if len(block) < 31 {
			return Entry{}, errShortBlock
		}
		target, _, _ := bytes.Cut(block[31:], []byte{0})
		entry.LinkTarget = string(target)
	}
	return entry, nil
}
