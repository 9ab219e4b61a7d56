package artifact

import (
	"iter"
	"maps"
)

// Clone makes a tree of the same File values, to which others can be added.
func (t *Tree) Clone() *Tree {
	return &Tree{files: maps.Clone(t.files)}
}

// All yields the entries in no fixed order.
func (t *Tree) All() iter.Seq[*File] {
	return maps.Values(t.files)
}

// Replace puts a file in place of the entry at its path. If that is a directory
// with children, the file must be one too.
func (t *Tree) Replace(file *File) {
	t.files[file.Path] = file
}
