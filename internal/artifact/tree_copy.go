package artifact

import "maps"

// Clone makes a tree of the same File values, to which others can be added.
func (t *Tree) Clone() *Tree {
	return &Tree{files: maps.Clone(t.files)}
}

// Replace puts a file in place of the entry at its path. If that is a directory
// with children, the file must be one too.
func (t *Tree) Replace(file *File) {
	t.files[file.Path] = file
}
