package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// maxEvidence bounds a finding that thousands of files share.
const maxEvidence = 20

var waiverUnused = Rule{ID: "waiver-unused", Severity: Warning}

// cause is what findings must share to be merged.
type cause struct {
	rule, artifact, message, fix string
	severity                     Severity
	arch                         artifact.Arch
	// reason is that of the waiver which covers the findings, if one does.
	reason string
}

// collector gathers findings, applies waivers and merges what has one cause.
type collector struct {
	waivers   []Waiver
	used      []bool
	findings  map[cause]*Finding
	summaries map[*inventory.Artifact]*Summary
}

func newCollector(waivers []Waiver) *collector {
	return &collector{
		waivers:   waivers,
		used:      make([]bool, len(waivers)),
		findings:  map[cause]*Finding{},
		summaries: map[*inventory.Artifact]*Summary{},
	}
}

func (l *collector) add(view *inventory.View, finding Finding) {
	if len(finding.Paths) == 0 {
		l.merge(finding, l.waive(view, finding.Rule, ""), nil)
	}
	for _, name := range finding.Paths {
		l.merge(finding, l.waive(view, finding.Rule, name), []string{name})
	}
}

// waive returns the reason for accepting a rule's finding at a path, or "".
func (l *collector) waive(view *inventory.View, rule, name string) (reason string) {
	for i, waiver := range l.waivers {
		if waiver.Rule == rule && (waiver.Path == "" || name != "" && waiver.covers(view, name)) {
			l.used[i] = true
			reason = cmp.Or(reason, waiver.Reason)
		}
	}
	return reason
}

func (l *collector) merge(finding Finding, reason string, paths []string) {
	key := cause{finding.Rule, finding.Artifact, finding.Message, finding.Fix, finding.Severity, finding.Arch, reason}
	merged := l.findings[key]
	if merged == nil {
		first := finding
		first.Paths, first.Evidence = []string{}, []string{}
		merged, l.findings[key] = &first, &first
	}
	merged.Paths = append(merged.Paths, paths...)
	for _, line := range finding.Evidence {
		if len(merged.Evidence) < maxEvidence && !slices.Contains(merged.Evidence, line) {
			merged.Evidence = append(merged.Evidence, line)
		}
	}
}

// reportUnused names the waivers that matched nothing although their rule ran.
func (l *collector) reportUnused(ran map[string]bool) {
	for i, waiver := range l.waivers {
		if l.used[i] || !ran[waiver.Rule] {
			continue
		}
		what := waiver.Rule
		if waiver.Path != "" {
			what += " for " + waiver.Path
		}
		l.merge(Finding{
			Rule:     waiverUnused.ID,
			Severity: waiverUnused.Severity,
			Message:  fmt.Sprintf("The waiver of %s matches no finding, so it can only hide a future fault.", what),
			Evidence: []string{"its reason: " + waiver.Reason},
			Fix:      "Delete the waiver, or correct its path.",
		}, "", nil)
	}
}

// close fills the report's findings, by artifact and then worst first.
func (l *collector) close(report *Report) {
	l.mergeSlices()
	order := map[string]int{"": len(report.Artifacts)}
	for i, summary := range report.Artifacts {
		order[summary.Path] = i
	}
	compare := func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(order[a.Artifact], order[b.Artifact]),
			cmp.Compare(slices.Index(Severities, a.Severity), slices.Index(Severities, b.Severity)),
			cmp.Compare(a.Rule, b.Rule), slices.Compare(a.Paths, b.Paths),
			cmp.Compare(a.Arch, b.Arch), cmp.Compare(a.Message, b.Message), cmp.Compare(a.Fix, b.Fix),
		)
	}
	for key, finding := range l.findings {
		slices.Sort(finding.Paths)
		finding.Paths = slices.Compact(finding.Paths)
		if key.reason == "" {
			report.Findings = append(report.Findings, *finding)
		} else {
			report.Waived = append(report.Waived, Waived{*finding, key.reason})
		}
	}
	slices.SortFunc(report.Findings, compare)
	slices.SortFunc(report.Waived, func(a, b Waived) int {
		return cmp.Or(compare(a.Finding, b.Finding), cmp.Compare(a.Reason, b.Reason))
	})
}
