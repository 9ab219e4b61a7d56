package verify

import (
	"cmp"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/system"
)

// pass is what a rule sees of one view.
type pass struct {
	*inventory.View
	options Options
	// previous is the earlier release on the same kind of machine, or nil.
	previous *inventory.View
	// release holds every view of the run, this one included.
	release []*inventory.View

	rule      Rule
	collector *collector
	analyses  map[any]any
}

// report records a finding of the running rule. Findings that differ only in
// their paths and evidence become one, within a view and across views, so a
// Message names the cause and leaves the affected files to Paths.
func (p *pass) report(in *inventory.Artifact, finding Finding) {
	if p.Err() != nil {
		return
	}
	finding.Rule = p.rule.ID
	finding.Severity = cmp.Or(finding.Severity, p.rule.Severity)
	if in != nil {
		finding.Artifact = in.Path
	}
	p.collector.add(p.View, finding)
}

// reportFile is report for a finding about one file that a package installs.
func (p *pass) reportFile(entry *inventory.Entry, finding Finding) {
	finding.Paths = append(finding.Paths, entry.Shipped)
	p.report(entry.Package.Artifact, finding)
}

// summary is the report's entry for an artifact of the view.
func (p *pass) summary(of *inventory.Artifact) *Summary { return p.collector.summaries[of] }

// promisedSystems lists the policy's `supports` that bind the view: those of its
// format or, for a tree or binary, of its operating system.
func (p *pass) promisedSystems() []system.OSRelease {
	var systems []system.OSRelease
	for _, name := range p.options.Policy.Supports {
		// Run has validated the policy.
		release, _ := system.Lookup(name)
		if release.System == p.System || !p.System.Installs() && release.System.OS.Name == p.OS {
			systems = append(systems, release)
		}
	}
	return systems
}

// shared wraps an analysis that several rules read, so that it runs once a view.
func shared[T any](analyse func(*pass) T) func(*pass) T {
	key := new(byte)
	return func(p *pass) T {
		result, done := p.analyses[key].(T)
		if !done {
			result = analyse(p)
			p.analyses[key] = result
		}
		return result
	}
}
