// Package sysdirs knows the directories that belong to the operating system, or
// that many packages put files into.
package sysdirs

import (
	_ "embed"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

//go:embed shared.txt
var sharedText string

// patterns are grouped by their first component, so that a path under /opt meets few.
var patterns = sync.OnceValue(func() map[string][]string {
	groups := map[string][]string{}
	for line := range strings.Lines(sharedText) {
		if line[0] == '/' {
			groups[top(line)] = append(groups[top(line)], strings.TrimSpace(line))
		}
	}
	return groups
})

func top(name string) string {
	first, _, _ := strings.Cut(name[1:], "/")
	return first
}

// synonyms lead to the spelling that shared.txt uses, each applied in turn.
var synonyms = [][2]string{
	{"/private", ""},
	{"/usr/local/etc", "/etc"},
	{"/usr/local/var", "/var"},
	{"/usr/local/man", "/usr/share/man"},
	{"/usr/local", "/usr"},
	{"/lib", "/usr/lib"},
	{"/lib64", "/usr/lib"},
	{"/usr/lib64", "/usr/lib"},
}

var topLevel = strings.Fields(
	`afs bin boot dev etc home lib32 libx32 media mnt opt proc root run sbin srv sys tmp usr var
	Applications Library System Users Volumes`)

// Shared reports whether a clean, absolute directory is one that no package of
// ours may own. rpm refuses two owners that disagree on a directory's mode.
func Shared(dir string) bool {
	for _, synonym := range synonyms {
		if artifact.Within(synonym[0], dir) {
			dir = synonym[1] + dir[len(synonym[0]):]
		}
	}
	if dir == "" || dir == "/" {
		return true
	}
	if path.Dir(dir) == "/" {
		return slices.Contains(topLevel, dir[1:])
	}
	return slices.ContainsFunc(patterns()[top(dir)], func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, dir)
	})
}
