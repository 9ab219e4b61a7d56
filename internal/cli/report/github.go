package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/verify"
)

var (
	annotationLevels = map[verify.Severity]string{verify.Error: "error", verify.Warning: "warning", verify.Note: "notice"}

	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// writeGitHub writes one workflow command for each finding. GitHub shows only the
// first few of a step, so the worst come first.
func writeGitHub(out *bytes.Buffer, report *verify.Report) {
	for _, finding := range slices.SortedStableFunc(slices.Values(report.Findings), bySeverity) {
		properties := "title=" + escapeProperty.Replace(finding.Rule)
		if finding.Artifact != "" {
			name := escapeProperty.Replace(Safe(finding.Artifact))
			properties = "file=" + name + "," + properties + " in " + name
		}
		fmt.Fprintf(out, "::%s %s::%s\n", annotationLevels[finding.Severity], properties, escapeData.Replace(whole(finding)))
	}
	fmt.Fprintln(out, verdict(report))
}
