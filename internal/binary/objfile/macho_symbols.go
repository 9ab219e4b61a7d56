package objfile

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/blacktop/go-macho/types"
)

// From <mach-o/nlist.h>.
const (
	nlistStab, nlistType, nlistExternal = 0xe0, 0x0e, 0x01
	nlistUndefined                      = 0x00
	nlistWeakReference                  = 0x40
)

// readSymbols takes exports from the trie, as dyld does: a stripped symbol
// table may lack them.
func (r *sliceReader) readSymbols(image *Image) error {
	defer image.Exports.seal()
	trie, err := r.read("the export trie", uint64(r.exportTrie[0]), uint64(r.exportTrie[1]), maxTableBytes)
	if err != nil {
		return err
	}
	if err := walkTrie(trie, &image.Exports); err != nil {
		return err
	}
	symtab, ranges := r.rawCommand(types.LC_SYMTAB, 4), r.rawCommand(types.LC_DYSYMTAB, 6)
	if symtab == nil || ranges == nil {
		return nil
	}
	names := nameTable{}
	if names.data, err = r.read("the symbol names", uint64(symtab[2]), uint64(symtab[3]), maxTableBytes); err != nil {
		return err
	}
	size := uint64(12)
	if r.header.Magic == types.Magic64 {
		size = 16
	}
	groups := [][]uint32{ranges[4:6]}
	if len(trie) == 0 {
		groups = append(groups, ranges[2:4])
	}
	for _, group := range groups {
		table, err := r.read("the symbol table", uint64(symtab[0])+size*uint64(group[0]), size*uint64(group[1]),
			maxTableBytes)
		if err != nil {
			return err
		}
		for record := range slices.Chunk(table, int(size)) {
			r.addSymbol(image, record, &names)
		}
	}
	return names.err
}

func (r *sliceReader) addSymbol(image *Image, record []byte, names *nameTable) {
	kind, description := record[4], r.order.Uint16(record[6:])
	if kind&nlistStab != 0 || kind&nlistExternal == 0 {
		return
	}
	name := names.at(uint64(r.order.Uint32(record)))
	if kind&nlistType != nlistUndefined {
		image.Exports.add(name)
		return
	}
	if description&nlistWeakReference != 0 {
		return
	}
	// The ordinals from 0xfe up mean the main program, or any image.
	symbol, ordinal := Import{Name: string(name)}, int(description>>8)
	if dylibs := image.MachO.Dylibs; r.header.Flags&types.TwoLevel != 0 && ordinal >= 1 &&
		ordinal <= min(len(dylibs), 0xfd) {
		symbol.Library = dylibs[ordinal-1].Name
	}
	image.Imports = append(image.Imports, symbol)
}

// trieEdge is a node to visit, whose name is the first depth bytes of the
// current name followed by label.
type trieEdge struct {
	node  uint64
	depth int
	label []byte
}

func walkTrie(trie []byte, exports *SymbolSet) error {
	if len(trie) == 0 {
		return nil
	}
	malformed := corrupt("the export trie is malformed")
	var name []byte
	// A tree's labels and offsets each take their own bytes, so edges that
	// add up to more than the trie mean a loop.
	edgeBytes, nameBytes := 0, 0
	for pending := []trieEdge{{}}; len(pending) > 0; {
		edge := pending[len(pending)-1]
		pending, name = pending[:len(pending)-1], append(name[:edge.depth], edge.label...)
		if edge.node >= uint64(len(trie)) {
			return malformed
		}
		node := trie[edge.node:]
		terminal, n := binary.Uvarint(node)
		if n <= 0 || terminal >= uint64(len(node)-n) {
			return malformed
		}
		if terminal > 0 {
			exports.add(name)
			nameBytes += len(name)
		}
		node = node[n+int(terminal):]
		children := node[1:]
		for range node[0] {
			label, rest, _ := bytes.Cut(children, []byte{0})
			child, n := binary.Uvarint(rest)
			if edgeBytes += len(label) + 2; n <= 0 || edgeBytes > len(trie) || nameBytes > maxNameBytes {
				return malformed
			}
			pending, children = append(pending, trieEdge{child, len(name), label}), rest[n:]
		}
	}
	return nil
}
