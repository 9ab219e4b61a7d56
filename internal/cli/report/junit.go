package report

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"slices"

	"github.com/pkgtool/pkgtool/verify"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) count(test junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

// writeJUnit makes a suite of each artifact, and a case of each finding. Only
// those that fail the run fail as cases.
func writeJUnit(out *bytes.Buffer, report *verify.Report) error {
	document := junitSuites{Name: "pkgtool verify"}
	// The last suite takes the findings that belong to no artifact.
	for _, summary := range append(slices.Clone(report.Artifacts), verify.Summary{}) {
		suite := junitSuite{Name: Safe(summary.Path), Cases: junitCases(report, summary)}
		if summary.Path == "" {
			suite.Name = "release"
		}
		seen := map[string]int{}
		for i := range suite.Cases {
			test := &suite.Cases[i]
			// CI systems keep only one case of a name.
			if seen[test.Name]++; seen[test.Name] > 1 {
				test.Name = fmt.Sprintf("%s (%d)", test.Name, seen[test.Name])
			}
			test.Class = suite.Name
			suite.count(*test)
			document.count(*test)
		}
		if len(suite.Cases) > 0 {
			document.Suites = append(document.Suites, suite)
		}
	}
	text, err := xml.MarshalIndent(document, "", "  ")
	fmt.Fprintf(out, "%s%s\n", xml.Header, text)
	return err
}

func junitCases(report *verify.Report, summary verify.Summary) []junitCase {
	var cases []junitCase
	for _, finding := range report.Findings {
		if finding.Artifact != summary.Path {
			continue
		}
		test := junitCase{Name: finding.Rule}
		problem := &junitProblem{Message: message(finding), Type: string(finding.Severity), Text: whole(finding)}
		switch {
		case summary.Unread:
			test.Error = problem
		case report.Fails(finding.Severity):
			test.Failure = problem
		default:
			test.Output = problem.Type + ": " + problem.Text
		}
		cases = append(cases, test)
	}
	for _, waived := range report.Waived {
		if waived.Artifact == summary.Path {
			skipped := &junitProblem{Message: "waived: " + Safe(waived.Reason), Text: whole(waived.Finding)}
			cases = append(cases, junitCase{Name: waived.Rule, Skipped: skipped})
		}
	}
	switch {
	case cases != nil, summary.Path == "":
		return cases
	case report.Unverified:
		return []junitCase{{Name: "verify", Skipped: &junitProblem{Message: verdict(report)}}}
	}
	return []junitCase{{Name: "verify"}}
}
