package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
)

// searchEvidence says who asked for a library, and where the loader looked
// other than in the system's directories.
func searchEvidence(u use, link *dynlink.Link) []string {
	const maxShown = 6
	request := u.entry.Shipped + " needs it"
	if u.run.Main != nil && u.run.Main != u.image {
		request += ", in " + u.run.Main.File.Path
	}
	evidence := []string{request}
	for _, attempt := range link.Tried {
		if path.IsAbs(attempt.Path) {
			attempt.Path = path.Clean(attempt.Path)
		}
		routine := u.run.Format == objfile.FormatELF && attempt.Owner == nil && attempt.Entry != "" && attempt.File == nil
		if !routine && len(evidence) <= maxShown {
			evidence = append(evidence, "tried "+attempt.String())
		}
	}
	return evidence
}

// loadedEarlier reports whether something else in the payload links one of the
// libraries, and so may have brought it into a plugin's process.
func loadedEarlier(p *pass, libraries []*inventory.Entry) bool {
	return slices.ContainsFunc(libraries, func(library *inventory.Entry) bool {
		run := nativeCode(p).LoadedBy(library)
		return run != nil && run.Plugin && run.Root != library
	})
}

// looksBeyondInput reports whether a search leads to the surroundings of a tree
// or of a binary, which were not given.
func looksBeyondInput(p *pass, link *dynlink.Link) bool {
	anchored := strings.HasPrefix(link.Name, "@") ||
		slices.ContainsFunc(link.Tried, func(a dynlink.Attempt) bool { return dynlink.Anchored(a.Entry) })
	return p.Format == artifact.Binary && anchored ||
		link.Attempt(dynlink.Outside) != nil && link.From.Code.Kind != objfile.Executable
}

func beyondInput(p *pass, u use, link *dynlink.Link) Finding {
	finding := Finding{
		Severity: Warning,
		Message:  "This needs libraries from around its own location, beyond what was given, so they were not checked.",
		Evidence: []string{u.entry.Shipped + " needs " + link.Name},
		Fix:      "Verify a directory that holds them too.",
	}
	if p.Format == artifact.Binary {
		finding.Severity = Note
	}
	return finding
}

// assumedPrefix finds where a tree would have to be installed for an absolute
// path that a loader tried to lead to one of the shipped libraries.
func assumedPrefix(p *pass, link *dynlink.Link, shipped []*inventory.Entry) string {
	for _, attempt := range link.Tried {
		if p.System.Installs() || attempt.Outcome != dynlink.Absent || dynlink.Anchored(attempt.Entry) ||
			!path.IsAbs(cmp.Or(attempt.Entry, link.Name)) {
			continue
		}
		for name := path.Clean(attempt.Path); strings.Count(name, "/") > 1; {
			name = name[1+strings.IndexByte(name[1:], '/'):]
			if (attempt.Owner != nil || attempt.Entry == "") && slices.Contains(shipped, p.Find(name)) {
				return strings.TrimSuffix(path.Clean(attempt.Path), name)
			}
		}
	}
	return ""
}

func onlyAtPrefix(prefix string, u use, link *dynlink.Link) Finding {
	return Finding{
		Severity: Warning,
		Message:  fmt.Sprintf("This finds its libraries only if the tree is installed at %s.", prefix),
		Evidence: []string{u.entry.Shipped + " needs " + link.Name},
		Fix:      "Install it there, or name the libraries relative to the file that loads them.",
	}
}
