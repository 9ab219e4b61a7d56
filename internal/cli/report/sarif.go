package report

import (
	"crypto/sha256"
	"encoding/hex"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/verify"
)

// The parts of SARIF 2.1.0 that code-scanning services read.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		Invocations []sarifInvocation `json:"invocations"`
		// Results is absent, as against empty, when nothing was checked.
		Results []sarifResult `json:"results,omitzero"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifInvocation struct {
		Successful bool `json:"executionSuccessful"`
		ExitCode   int  `json:"exitCode"`
	}
	sarifRule struct {
		ID            string    `json:"id"`
		Short         sarifText `json:"shortDescription"`
		Help          sarifText `json:"help"`
		Configuration struct {
			Level verify.Severity `json:"level"`
		} `json:"defaultConfiguration"`
	}
	sarifText struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitempty"`
	}
	sarifResult struct {
		RuleID       string             `json:"ruleId"`
		RuleIndex    int                `json:"ruleIndex"`
		Level        verify.Severity    `json:"level"`
		Message      sarifText          `json:"message"`
		Locations    []sarifLocation    `json:"locations,omitempty"`
		Fingerprints sarifFingerprints  `json:"partialFingerprints"`
		Suppressions []sarifSuppression `json:"suppressions,omitempty"`
	}
	sarifFingerprints struct {
		Cause string `json:"cause/v1"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
		Logical []sarifName `json:"logicalLocations,omitempty"`
	}
	sarifName struct {
		Name string `json:"fullyQualifiedName"`
		Kind string `json:"kind"`
	}
	sarifSuppression struct {
		Kind          string `json:"kind"`
		Justification string `json:"justification"`
	}
)

// escapeLinks keeps a package's text from becoming a link in a SARIF message.
var escapeLinks = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)

func sarifOf(report *verify.Report, version string) sarifLog {
	run := sarifRun{Invocations: []sarifInvocation{{Successful: report.ExitStatus() != 2, ExitCode: report.ExitStatus()}}}
	run.Tool.Driver = sarifDriver{Name: "pkgtool", Version: version, Rules: []sarifRule{}}
	if !report.Unverified {
		run.Results = []sarifResult{}
	}
	for _, finding := range report.Findings {
		run.add(finding, nil)
	}
	for _, waived := range report.Waived {
		run.add(waived.Finding, []sarifSuppression{{Kind: "external", Justification: waived.Reason}})
	}
	return sarifLog{Schema: "https://json.schemastore.org/sarif-2.1.0.json", Version: "2.1.0", Runs: []sarifRun{run}}
}

func (r *sarifRun) add(finding verify.Finding, suppressions []sarifSuppression) {
	cause := sha256.Sum256([]byte(finding.Rule + "\x00" + message(finding)))
	result := sarifResult{
		RuleID: finding.Rule, RuleIndex: r.ruleIndex(finding.Rule), Level: finding.Severity,
		Message:      sarifText{Text: escapeLinks.Replace(whole(finding))},
		Fingerprints: sarifFingerprints{Cause: hex.EncodeToString(cause[:16])},
		Suppressions: suppressions,
	}
	// GitHub wants a file and a line for every result, although a package has no lines.
	var location sarifLocation
	location.Physical.Artifact.URI = uriOf(finding.Artifact)
	location.Physical.Region.StartLine = 1
	for _, name := range finding.Paths {
		location.Logical = append(location.Logical, sarifName{Name: name, Kind: "resource"})
	}
	result.Locations = []sarifLocation{location}
	r.Results = append(r.Results, result)
}

func (r *sarifRun) ruleIndex(id string) int {
	rules := &r.Tool.Driver.Rules
	if i := slices.IndexFunc(*rules, func(rule sarifRule) bool { return rule.ID == id }); i >= 0 {
		return i
	}
	rule, _ := verify.Lookup(id)
	described := sarifRule{
		ID: id, Short: sarifText{Text: rule.Summary()}, Help: sarifText{Text: rule.Page(), Markdown: rule.Page()},
	}
	described.Configuration.Level = rule.Severity
	*rules = append(*rules, described)
	return len(*rules) - 1
}

func uriOf(name string) string {
	uri := url.URL{Path: filepath.ToSlash(filepath.Clean(name))}
	if filepath.IsAbs(name) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(uri.Path, "/")
	}
	return uri.String()
}
