package verify

import (
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// foldedPaths finds the first entry of each folded path.
var foldedPaths = shared(func(p *pass) map[string]*inventory.Entry {
	folded := make(map[string]*inventory.Entry, len(p.Entries))
	for _, entry := range p.Entries {
		if key := inventory.Fold(entry.Path); folded[key] == nil {
			folded[key] = entry
		}
	}
	return folded
})

var caseCollision = Rule{ID: "case-collision", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	folded := foldedPaths(p)
	if len(folded) == len(p.Entries) {
		return
	}
	for _, entry := range p.Entries {
		// Two directories merge, which loses nothing.
		first := folded[inventory.Fold(entry.Path)]
		if first == entry || first.Kind == artifact.Directory && entry.Kind == artifact.Directory {
			continue
		}
		p.reportFile(entry, Finding{
			Paths: []string{first.Shipped},
			Message: "These paths differ only in case or in how an accent is encoded. " +
				"A Mac's default file system takes them for one, so one overwrites the other.",
			Evidence: []string{first.Shipped + " and " + entry.Shipped},
			Fix:      "Rename one of each pair, or leave it out.",
		})
	}
}}
