// Package report writes a verifier's report for people and for CI systems.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pkgtool/pkgtool/verify"
)

// Format is a value of --output.
type Format string

// The formats.
const (
	Text   Format = "text"
	JSON   Format = "json"
	SARIF  Format = "sarif"
	JUnit  Format = "junit"
	GitHub Format = "github"
)

// Formats lists every Format.
var Formats = []Format{Text, JSON, SARIF, JUnit, GitHub}

// ParseFormat checks a format's name.
func ParseFormat(name string) (Format, error) {
	if !slices.Contains(Formats, Format(name)) {
		return "", fmt.Errorf("%q is not an output format; use text, json, sarif, junit or github", name)
	}
	return Format(name), nil
}

// Options are what a writer needs to know besides the report.
type Options struct {
	// Color allows terminal colours in Text.
	Color bool
	// Version is pkgtool's own, for SARIF.
	Version string
}

// Write writes the report.
func Write(w io.Writer, format Format, report *verify.Report, options Options) error {
	var out bytes.Buffer
	var err error
	switch format {
	case Text:
		writeText(&out, report, options.Color)
	case JSON:
		err = writeJSON(&out, report)
	case SARIF:
		err = writeJSON(&out, sarifOf(report, options.Version))
	case JUnit:
		err = writeJUnit(&out, report)
	case GitHub:
		writeGitHub(&out, report)
	default:
		_, err = ParseFormat(string(format))
	}
	if err != nil {
		return err
	}
	_, err = out.WriteTo(w)
	return err
}

func writeJSON[T any](out *bytes.Buffer, document T) error {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(document); err != nil {
		return err
	}
	// The encoder lets through C1 controls and runners' commands. They occur only
	// inside strings, where an escape means the same.
	for _, r := range escapeCommands(`\u005b`).Replace(plain.String()) {
		if r < unicode.MaxASCII || unicode.IsGraphic(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(out, `\u%04x`, unit)
		}
	}
	return nil
}

// escapeCommands spells otherwise the bracket of what a GitHub or Azure runner
// takes for a command anywhere in a line.
func escapeCommands(bracket string) *strings.Replacer {
	return strings.NewReplacer("##[", "##"+bracket, "##vso[", "##vso"+bracket)
}

var escapeInText = escapeCommands(`\x5b`)

// Safe makes text from a package fit to print on one line. It spells out what a
// terminal or a CI runner would act on, and changes nothing else.
func Safe(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsGraphic(r) && (r != utf8.RuneError || size > 1) {
			out.WriteString(text[:size])
		} else {
			quoted := strconv.QuoteToASCII(text[:size])
			out.WriteString(quoted[1 : len(quoted)-1])
		}
		text = text[size:]
	}
	safe := escapeInText.Replace(out.String())
	// A runner ignores leading space before a "::" command.
	if strings.HasPrefix(strings.TrimSpace(safe), "::") {
		safe = strings.Replace(safe, ":", `\x3a`, 1)
	}
	return safe
}

// details gives a finding's paths, evidence and fix, a line each, with at most
// limit paths and as many lines of evidence. A limit of 0 cuts nothing.
func details(finding verify.Finding, limit int) []string {
	var lines []string
	list := func(prefix string, items []string, what string) {
		shown := len(items)
		// "and 1 more" would take the room of the item itself.
		if limit > 0 && shown > limit+1 {
			shown = limit
		}
		for _, item := range items[:shown] {
			lines = append(lines, prefix+Safe(item))
		}
		if shown < len(items) {
			lines = append(lines, fmt.Sprintf("%s... and %d more %s", prefix, len(items)-shown, what))
		}
	}
	list("  ", finding.Paths, "files")
	list("- ", finding.Evidence, "like these")
	if finding.Fix != "" {
		lines = append(lines, "fix: "+Safe(finding.Fix))
	}
	return lines
}

// message is a finding's Message, with its architecture.
func message(finding verify.Finding) string {
	if finding.Arch == "" {
		return Safe(finding.Message)
	}
	return Safe(fmt.Sprintf("(%s) %s", finding.Arch, finding.Message))
}

// whole is a finding as plain text, with nothing cut.
func whole(finding verify.Finding) string {
	return strings.Join(append([]string{message(finding)}, details(finding, 0)...), "\n")
}
