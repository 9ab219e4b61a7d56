package verify

import (
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/facts"
)

var unreadable = Rule{ID: "unreadable", Severity: Error, check: func(p *pass) {
	for _, a := range p.Artifacts {
		for _, defect := range a.Defects {
			if defect.Kind == artifact.Corrupt {
				p.report(a, Finding{
					Paths:    []string{defect.Path},
					Message:  "The content disagrees with what the package records about it, so it was damaged or changed after the build.",
					Evidence: []string{defect.Path + ": " + defect.Detail},
					Fix:      "Build the package again, and check whatever copied or edited it.",
				})
			}
		}
	}
	for _, entry := range p.Entries {
		if entry.Err != nil {
			p.reportFile(entry, Finding{
				Message:  "This starts as code does but cannot be parsed, so it will not load, and no other rule could check it.",
				Evidence: []string{entry.Shipped + ": " + entry.Err.Error()},
				Fix:      "Replace the damaged file. If it is test data that is broken on purpose, leave it out or waive it.",
			})
		}
	}
}}

// unreadArtifact is the finding for an artifact that no rule saw. No waiver covers it.
func unreadArtifact(input facts.Input) Finding {
	return Finding{
		Rule:     unreadable.ID,
		Severity: Error,
		Artifact: input.Path,
		Message:  "This could not be read through, so nothing in it was checked.",
		Evidence: []string{input.Err.Error()},
		Fix:      "Check the path, and that the file is complete; if it is damaged, build it again.",
	}
}
