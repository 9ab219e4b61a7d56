package relocate

import (
	"fmt"
	"slices"
	"strings"
)

// maxNamed is how many paths a note or an error spells out.
const maxNamed = 5

// journal gathers what a step did, as one note for each kind of deed.
type journal struct {
	deeds []string
	paths map[string][]string
}

// add takes a phrase that "N files" can follow.
func (j *journal) add(deed, path string) {
	if j.paths == nil {
		j.paths = map[string][]string{}
	}
	paths, known := j.paths[deed]
	if !known {
		j.deeds = append(j.deeds, deed)
	}
	if len(paths) == 0 || paths[len(paths)-1] != path {
		j.paths[deed] = append(paths, path)
	}
}

// notes spells the paths relative to root, where they lie beneath it.
func (j *journal) notes(root string) []string {
	var notes []string
	for _, deed := range j.deeds {
		paths := slices.Clone(j.paths[deed])
		for i, path := range paths {
			if root != "" {
				paths[i] = strings.TrimPrefix(path, root+"/")
			}
		}
		notes = append(notes, deed+" "+listed(paths))
	}
	return notes
}

// listed gives "2 files: a, b".
func listed(paths []string) string {
	if len(paths) == 1 {
		return paths[0]
	}
	text := fmt.Sprintf("%d files: %s", len(paths), strings.Join(paths[:min(len(paths), maxNamed)], ", "))
	if len(paths) > maxNamed {
		text += ", ..."
	}
	return text
}
