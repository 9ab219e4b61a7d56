package relocate

import (
	"fmt"
	"slices"
	"strings"
)

// maxNamed is how many paths a note or an error spells out.
const maxNamed = 5

// changeLog gathers what a step did, as one note for each kind of action.
type changeLog struct {
	actions []string
	paths   map[string][]string
}

// add takes a phrase that "N files" can follow.
func (j *changeLog) add(action, path string) {
	if j.paths == nil {
		j.paths = map[string][]string{}
	}
	paths, known := j.paths[action]
	if !known {
		j.actions = append(j.actions, action)
	}
	if len(paths) == 0 || paths[len(paths)-1] != path {
		j.paths[action] = append(paths, path)
	}
}

// notes spells the paths relative to root, where they lie beneath it.
func (j *changeLog) notes(root string) []string {
	var notes []string
	for _, action := range j.actions {
		paths := slices.Clone(j.paths[action])
		for i, path := range paths {
			if root != "" {
				paths[i] = strings.TrimPrefix(path, root+"/")
			}
		}
		notes = append(notes, action+" "+listed(paths))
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
