package report

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/pkgtool/pkgtool/verify"
)

func sample() *verify.Report {
	var paths []string
	for i := range 8 {
		paths = append(paths, fmt.Sprint("/opt/acme/link", i))
	}
	stale := verify.Finding{
		Rule: "pyc-stale", Severity: verify.Warning, Artifact: "dist/a.deb", Paths: []string{"/a.pyc"},
		Message: "Stale.", Fix: "Compile.",
	}
	links := verify.Finding{
		Rule: "symlink-broken", Severity: verify.Error, Artifact: "dist/a.deb", Arch: "arm64", Paths: paths,
		Message: "It dangles, 100%.", Evidence: []string{"link0 -> gone"}, Fix: "Ship it.",
	}
	inRPM := links
	inRPM.Artifact = "dist/a b,c.rpm"
	return &verify.Report{
		Artifacts: []verify.Summary{
			{Path: "dist/a.deb", Format: "deb", Files: 9, Binaries: 1, Fits: []string{"debian-11"}},
			{Path: "dist/a b,c.rpm", Format: "rpm", Files: 9}, {Path: "dist/a.pkg", Format: "pkg", Files: 1},
		},
		Findings: []verify.Finding{stale, links, inRPM},
		Waived:   []verify.Waived{{Finding: stale, Reason: "known"}},
	}
}

func render(t testing.TB, format Format, report *verify.Report, options Options) string {
	t.Helper()
	var out strings.Builder
	if err := Write(&out, format, report, options); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestText(t *testing.T) {
	const want = `error  symlink-broken  dist/a.deb, dist/a b,c.rpm
  (arm64) It dangles, 100%.
    /opt/acme/link0
    /opt/acme/link1
    /opt/acme/link2
    /opt/acme/link3
    /opt/acme/link4
    ... and 3 more files
  - link0 -> gone
  fix: Ship it.

warning  pyc-stale  dist/a.deb
  Stale.
    /a.pyc
  fix: Compile.

FAILED  dist/a.deb  (deb, 9 files, 1 binary; fits debian-11)
FAILED  dist/a b,c.rpm  (rpm, 9 files, 0 binaries)
ok      dist/a.pkg  (pkg, 1 file, 0 binaries)
Failed: 2 errors, 1 warning, 1 waived.
To read about a rule: pkgtool explain symlink-broken
`
	if got := render(t, Text, sample(), Options{}); got != want {
		t.Errorf("got:\n%s", got)
	}
	if got := render(t, Text, sample(), Options{Color: true}); !strings.HasPrefix(got, "\x1b[1;31merror\x1b[0m") {
		t.Errorf("no colour in %q", got)
	}
}

func TestOnlyTextCutsListsShort(t *testing.T) {
	for _, format := range Formats {
		if whole := strings.Contains(render(t, format, sample(), Options{}), "link7"); whole == (format == Text) {
			t.Errorf("%s: lists every path: %v", format, whole)
		}
	}
}

func TestGitHub(t *testing.T) {
	lines := strings.Split(render(t, GitHub, sample(), Options{}), "\n")
	for i, want := range []string{
		"::error file=dist/a.deb,title=symlink-broken in dist/a.deb::(arm64) It dangles, 100%25.%0A  /opt/acme/link0%0A",
		"::error file=dist/a b%2Cc.rpm,", "::warning file=dist/a.deb,", "Failed: ",
	} {
		if !strings.HasPrefix(lines[i], want) {
			t.Errorf("line %d is %q", i, lines[i])
		}
	}
}

func TestJUnitFailsWhatFailsTheRun(t *testing.T) {
	counts := func(report *verify.Report) junitCounts {
		var document junitSuites
		if err := xml.Unmarshal([]byte(render(t, JUnit, report, Options{})), &document); err != nil {
			t.Fatal(err)
		}
		return document.junitCounts
	}
	report := sample()
	if got := counts(report); got != (junitCounts{Tests: 5, Failures: 2, Skipped: 1}) {
		t.Errorf("got %+v", got)
	}
	report.Strict, report.Artifacts[1].Unread = true, true
	if got := counts(report); got != (junitCounts{Tests: 5, Failures: 2, Errors: 1, Skipped: 1}) {
		t.Errorf("strict, with an unread artifact: got %+v", got)
	}
}

func TestSARIF(t *testing.T) {
	var log sarifLog
	if err := json.Unmarshal([]byte(render(t, SARIF, sample(), Options{Version: "1.2"})), &log); err != nil {
		t.Fatal(err)
	}
	run := log.Runs[0]
	var got []string
	for _, result := range run.Results {
		rule := run.Tool.Driver.Rules[result.RuleIndex]
		if rule.ID != result.RuleID || rule.Short.Text == "" {
			t.Errorf("%s is described by %+v", result.RuleID, rule)
		}
		got = append(got, fmt.Sprint(result.Level, " ", result.Locations[0].Physical.Artifact.URI, " ",
			len(result.Suppressions)))
	}
	if want := []string{
		"warning dist/a.deb 0", "error dist/a.deb 0", "error dist/a%20b,c.rpm 0", "warning dist/a.deb 1",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSkippedVerificationIsNotCalledClean(t *testing.T) {
	report := verify.Unverified([]verify.Summary{{Path: "a.deb", Format: "deb"}})
	for format, want := range map[Format]string{
		Text: "not verified  a.deb", JSON: `"unverified": true`, JUnit: "<skipped", GitHub: "skipped",
	} {
		if got := render(t, format, report, Options{}); !strings.Contains(got, want) {
			t.Errorf("%s: %s", format, got)
		}
	}
	if got := render(t, SARIF, report, Options{}); strings.Contains(got, `"results"`) {
		t.Error(got)
	}
}

// FuzzPackageText puts one text wherever a package can have its say.
func FuzzPackageText(f *testing.F) {
	for _, seed := range []string{
		"plain é", "\x1b[2J\x07", "a\n::error::x", "::stop-commands::x", " \u00a0::add-mask::x", "x ##[error]y",
		"##vso[task.complete]",
		"\u009b31m\u202e\x7f", "\xff\x00]]>", strings.Repeat("word ", 19) + "wor ::warning::x", "\\##[", "\U000e0041",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		finding := verify.Finding{
			Rule: "unreadable", Severity: verify.Error, Artifact: text, Paths: []string{text}, Message: text,
			Evidence: []string{text}, Fix: text,
		}
		report := &verify.Report{Artifacts: []verify.Summary{{Path: text}}, Findings: []verify.Finding{finding}}
		for _, format := range Formats {
			out := render(t, format, report, Options{})
			commands := 0
			for line := range strings.Lines(out) {
				if strings.HasPrefix(strings.TrimSpace(line), "::") {
					commands++
				}
			}
			acts := strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) })
			if acts || !utf8.ValidString(out) || strings.Contains(out, "##[") || strings.Contains(out, "##vso[") ||
				commands > 0 && (format != GitHub || commands > 1) {
				t.Errorf("%s: %q", format, out)
			}
		}
		var back verify.Report
		if err := json.Unmarshal([]byte(render(t, JSON, report, Options{})), &back); err != nil ||
			utf8.ValidString(text) && back.Findings[0].Message != text {
			t.Errorf("JSON does not give the text back: %v", err)
		}
		if err := xml.Unmarshal([]byte(render(t, JUnit, report, Options{})), new(junitSuites)); err != nil {
			t.Error(err)
		}
	})
}
