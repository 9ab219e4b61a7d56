package recipes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// restriction is a key that serves only one format or system.
type restriction struct {
	position   Position
	name, only string
}

func (l *loader) note(text string) {
	if !slices.Contains(l.notes, text) {
		l.notes = append(l.notes, text)
	}
}

// noteAt makes a note about a field, given its address, if the recipe set it.
func (d *decoder) noteAt(field any, text string) {
	if d.given(field) {
		d.note(d.nodes[field].position.String() + ": " + text)
	}
}

func (l *loader) noteForeign(format string) {
	l.note(fmt.Sprintf("pkgtool does not build %s packages, so the recipe's %s settings are passed over", format, format))
}

func (d *decoder) noteUnused(n *node, name, only string) {
	if d.keysOnly && only != "" {
		d.restricted = append(d.restricted, restriction{n.position, name, only})
	}
}

// allNotes adds what serves none of the recipe's targets, and the unused --set variables.
func (l *loader) allNotes(targets []artifact.Target) []string {
	var formats []artifact.Format
	for _, target := range targets {
		formats = append(formats, system.FormatsFor(target.OS)...)
	}
	for _, r := range l.restricted {
		if !slices.ContainsFunc(formats, func(format artifact.Format) bool { return serves(r.only, format) }) {
			l.note(fmt.Sprintf("%s: %s is only for %s packages, and no target gives one", r.position, r.name, r.only))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.options.Set)) {
		if !l.used[name] {
			l.note(fmt.Sprintf("--set %s has no effect: the recipe has no ${%s}", name, name))
		}
	}
	return l.notes
}
