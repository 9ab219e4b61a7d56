package artifact

import (
	"path"
	"strings"
)

// Wrappers counts the nested directories that hold everything else, as
// "app-1.0" does in most archives. What macOS leaves beside them is ignored.
func (t *Tree) Wrappers() int {
	entries, files := map[int]int{}, map[int]bool{}
	for file := range t.All() {
		if name := path.Base(file.Path); name != ".DS_Store" && !strings.HasPrefix(name, "._") {
			depth := strings.Count(file.Path, "/") - 1
			entries[depth]++
			files[depth] = files[depth] || file.Kind != Directory
		}
	}
	count := 0
	for entries[count] == 1 && !files[count] {
		count++
	}
	return count
}
