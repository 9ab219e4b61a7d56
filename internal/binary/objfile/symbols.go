package objfile

import (
	"hash/maphash"
	"slices"
)

// Import is a symbol that another image must define.
type Import struct {
	Name string
	// Library is the dependency that it was linked against, as the image names
	// it. It is empty for a flat Mach-O import and an unversioned ELF one.
	Library string
}

// SymbolSet answers whether a name is defined. It keeps 8 bytes per name, since
// a payload's names can run to hundreds of megabytes.
type SymbolSet struct{ hashes []uint64 }

var symbolSeed = maphash.MakeSeed()

// Has reports whether the set holds the name.
func (s SymbolSet) Has(name string) bool {
	_, found := slices.BinarySearch(s.hashes, maphash.String(symbolSeed, name))
	return found
}

// Len counts the distinct names.
func (s SymbolSet) Len() int { return len(s.hashes) }

func (s *SymbolSet) add(name []byte) {
	s.hashes = append(s.hashes, maphash.Bytes(symbolSeed, name))
}

func (s *SymbolSet) seal() {
	slices.Sort(s.hashes)
	s.hashes = slices.Clone(slices.Compact(s.hashes))
}
