// Package dropin describes, as data, the files that a package leaves for the system's
// own tools: what each tool asks of such a file, and which paths and accounts one names.
package dropin

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Dir is a directory that a tool reads.
type Dir struct {
	// Paths are patterns, with /lib spelled /usr/lib.
	Paths []string
	Tool  string
	// Only, if set, is the one format on whose systems the tool behaves so.
	Only artifact.Format

	// Suffixes, if set, are the endings of the names that it reads.
	Suffixes []string
	// PlainNames means that it reads only names of letters, digits, "_" and "-". NoDots is a milder form.
	PlainNames, NoDots bool
	// Forbidden and Required are permission bits.
	Forbidden, Required artifact.Mode
	RootOwned           bool
	FinalNewline        bool
	// Refuses, if set, matches a text that it cannot read, and Because says why.
	Refuses *regexp.Regexp
	Because string

	// Mentions find what a file in the directory names.
	Mentions []Mention
}

// Kind is what a Mention finds.
type Kind int

// The kinds.
const (
	// Program is a command line that is run without a shell.
	Program Kind = iota
	// Shell is a command line for /bin/sh.
	Shell
	File
	User
	Group
	Unit
)

// Mention is a setting that names something. The pattern's first group is its value.
type Mention struct {
	Kind    Kind
	Pattern *regexp.Regexp
	// Unless, if set, matches a file in which the setting is optional or not used.
	Unless *regexp.Regexp
	// SearchPath is where a bare name is looked up. If nil, it is the usual PATH.
	SearchPath []string
}

// For lists the descriptions of the directory that holds an installed path.
func For(name string) (found []*Dir) {
	dir := path.Dir(name)
	if strings.HasPrefix(dir, "/lib/") {
		dir = "/usr" + dir
	}
	// Most files lie deep in a product's own tree.
	if strings.Count(dir, "/") > 5 || !strings.HasPrefix(dir, "/etc/") && !strings.HasPrefix(dir, "/usr/") &&
		!strings.HasPrefix(dir, "/Library/") {
		return nil
	}
	for _, described := range dirs() {
		if slices.ContainsFunc(described.Paths, func(pattern string) bool {
			matched := pattern == dir
			if !matched && strings.Contains(pattern, "*") {
				matched, _ = path.Match(pattern, dir)
			}
			return matched
		}) {
			found = append(found, described)
		}
	}
	return found
}

// ReadsName reports whether the tool looks at a file of this name.
func (d *Dir) ReadsName(base string) bool {
	isOdd := func(r rune) bool {
		return r != '_' && r != '-' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
	}
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(base, suffix) }
	return (d.Suffixes == nil || slices.ContainsFunc(d.Suffixes, hasSuffix)) &&
		(!d.PlainNames || !strings.ContainsFunc(base, isOdd)) && (!d.NoDots || !strings.Contains(base, "."))
}

// Values lists what the setting names in a text, outside comments, each with its line.
func (m Mention) Values(text []byte) (values, lines []string) {
	if m.Unless != nil && m.Unless.Match(text) {
		return nil, nil
	}
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		if match := m.Pattern.FindStringSubmatch(line); match != nil && line[0] != '#' {
			values, lines = append(values, match[1]), append(lines, line)
		}
	}
	return values, lines
}
