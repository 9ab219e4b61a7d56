package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/text/human"
	"github.com/pkgtool/pkgtool/verify"
)

const (
	// listLimit is how many paths or lines of evidence a finding shows as text.
	listLimit = 5
	// width is where a message wraps.
	width = 100
)

// The terminal's graphic renditions.
const (
	bold   = "1"
	faint  = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
	cyan   = "36"
)

var severityStyles = map[verify.Severity]string{verify.Error: red, verify.Warning: yellow, verify.Note: cyan}

type painter bool

func (colored painter) paint(style, text string) string {
	if !colored {
		return text
	}
	return "\x1b[" + style + "m" + text + "\x1b[0m"
}

func writeText(out *bytes.Buffer, report *verify.Report, color bool) {
	p := painter(color)
	for _, group := range groupAcrossArtifacts(report.Findings) {
		finding := group.finding
		heading := p.paint(severityStyles[finding.Severity], string(finding.Severity)) + "  " + p.paint(bold, finding.Rule)
		fmt.Fprintln(out, strings.TrimSpace(heading+"  "+Safe(strings.Join(group.artifacts, ", "))))
		if evidenceNamesEveryPath(finding) {
			finding.Paths = nil
		}
		for _, line := range append(wrap(message(finding)), details(finding, listLimit)...) {
			if strings.HasPrefix(line, "- ") {
				line = p.paint(faint, line)
			}
			fmt.Fprintln(out, "  "+line)
		}
		fmt.Fprintln(out)
	}
	for _, summary := range report.Artifacts {
		fmt.Fprintln(out, artifactLine(p, report, summary))
	}
	style := green
	if !report.OK {
		style = red
	}
	fmt.Fprintln(out, p.paint(style, verdict(report)))
	if len(report.Findings) > 0 {
		fmt.Fprintln(out, p.paint(faint, "To read about a rule: pkgtool explain "+worst(report).Rule))
	}
}

// evidenceNamesEveryPath reports whether the list of paths would only repeat the lines below it.
func evidenceNamesEveryPath(finding verify.Finding) bool {
	shown := finding.Evidence[:min(len(finding.Evidence), listLimit)]
	return !slices.ContainsFunc(finding.Paths, func(name string) bool {
		return !slices.ContainsFunc(shown, func(line string) bool {
			return strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+":")
		})
	})
}

// group is a finding that several artifacts share, such as a release's deb and rpm.
type group struct {
	finding   verify.Finding
	artifacts []string
}

// groupAcrossArtifacts puts the worst findings first.
func groupAcrossArtifacts(findings []verify.Finding) []*group {
	var groups []*group
	byText := map[string]*group{}
	for _, finding := range findings {
		key := string(finding.Severity) + finding.Rule + whole(finding)
		if byText[key] == nil {
			byText[key] = &group{finding: finding}
			groups = append(groups, byText[key])
		}
		byText[key].artifacts = append(byText[key].artifacts, finding.Artifact)
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return bySeverity(a.finding, b.finding) })
	return groups
}

func bySeverity(a, b verify.Finding) int {
	return cmp.Compare(slices.Index(verify.Severities, a.Severity), slices.Index(verify.Severities, b.Severity))
}

func worst(report *verify.Report) verify.Finding { return slices.MinFunc(report.Findings, bySeverity) }

// wrap breaks at spaces, but never so that a line starts as a runner's command does.
func wrap(text string) []string {
	var lines []string
	start, lastBreak := 0, 0
	for i := range len(text) + 1 {
		if i < len(text) && (text[i] != ' ' || strings.HasPrefix(strings.TrimSpace(text[i:]), "::")) {
			continue
		}
		if i-start > width && lastBreak > start {
			lines = append(lines, text[start:lastBreak])
			start = lastBreak + 1
		}
		lastBreak = i
	}
	return append(lines, text[start:])
}

func artifactLine(p painter, report *verify.Report, summary verify.Summary) string {
	name := Safe(summary.Path)
	switch {
	case report.Unverified:
		return p.paint(yellow, "not verified") + "  " + name
	case summary.Unread:
		return p.paint(red, "unread") + "  " + name
	}
	status := p.paint(green, "ok    ")
	if slices.ContainsFunc(report.Findings,
		func(f verify.Finding) bool { return f.Artifact == summary.Path && report.Fails(f.Severity) }) {
		status = p.paint(red, "FAILED")
	}
	facts := fmt.Sprintf("%s, %s, %s", summary.Format, human.Count(summary.Files, "file", "files"),
		human.Count(summary.Binaries, "binary", "binaries"))
	if len(summary.Fits) > 0 {
		facts += "; fits " + Safe(strings.Join(summary.Fits, ", "))
	}
	return status + "  " + name + "  " + p.paint(faint, "("+facts+")")
}

// verdict is the report in one line.
func verdict(report *verify.Report) string {
	if report.Unverified {
		return "Verification was skipped."
	}
	var counts []string
	for _, severity := range verify.Severities {
		if count := report.Count(severity); count > 0 {
			counts = append(counts, human.Count(count, string(severity), string(severity)+"s"))
		}
	}
	if counts == nil {
		counts = []string{"no findings"}
	}
	if len(report.Waived) > 0 {
		counts = append(counts, fmt.Sprintf("%d waived", len(report.Waived)))
	}
	return [...]string{"Passed", "Failed", "Incomplete"}[report.ExitStatus()] + ": " + strings.Join(counts, ", ") + "."
}
