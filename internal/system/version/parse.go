package version

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

var (
	dateLike     = regexp.MustCompile(`^\d{4}-\d\d(-\d\d?)?(-|$)`)
	gitDescribe  = regexp.MustCompile(`-(\d+)-(g[0-9a-f]{4,}(?:-dirty)?)(-\d+)?$`)
	finalNumber  = regexp.MustCompile(`-(\d+)$`)
	upstreamText = regexp.MustCompile(`^[0-9][0-9A-Za-z.+~_-]*$`)
	suffixText   = regexp.MustCompile(`^[0-9A-Za-z][0-9A-Za-z.+~_-]*$`)
	// A lone "a" or "b" is a patch letter, as in OpenSSL's 1.1.1a, so those two need a number.
	pythonStyle = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)*)` +
		`(?:[._]?((?:alpha|beta|preview|pre|rc)(?:[._]?\d+(?:\.\d+)*)?|[ab][._]?\d+))?` +
		`(?:[._]?(post\d*))?(?:[._]?(dev\d*))?$`)
	// Other text after a marker, as in 1.0rc1.git5, does not make it a release.
	markerThenText = regexp.MustCompile(
		`(?i)^(\d+(?:\.\d+)*)[._]?((?:(?:alpha|beta|preview|pre|rc|dev)\d*|[ab]\d+)[._].*)$`)
	separators = strings.NewReplacer("-", ".", "_", ".")
)

// Parts is a version taken apart, in characters that both dpkg and rpm accept.
type Parts struct {
	Epoch string
	Base  string
	// Prerelease sorts before Base, and Metadata after.
	Prerelease string
	Metadata   string
	Release    string
}

// Version joins the parts.
func (p Parts) Version() artifact.Version {
	upstream := p.Base
	if p.Prerelease != "" {
		upstream += "~" + p.Prerelease
	}
	if p.Metadata != "" {
		upstream += "+" + p.Metadata
	}
	return artifact.Version{Epoch: p.Epoch, Upstream: upstream, Release: p.Release}
}

// Parse reads a version as SemVer, Python, git and Debian write them, so that
// dpkg and rpm order it as its author meant. It rewrites no number.
func Parse(text string) (Parts, error) {
	var parts Parts
	parts.Epoch, text = cutEpoch(text)
	switch {
	case !upstreamText.MatchString(text):
		return parts, unusable(text)
	case dateLike.MatchString(text):
		return parts, fmt.Errorf("it could be a date or a version and release; write %s", separators.Replace(text))
	}
	// Starting with letters, "git5" sorts before any further number in rpm as well.
	text = gitDescribe.ReplaceAllString(text, "+git$1.$2$3")
	if match := finalNumber.FindStringSubmatch(text); match != nil {
		text, parts.Release = strings.TrimSuffix(text, match[0]), match[1]
	}
	if strings.ContainsAny(text[len(text)-1:], "-+._") {
		return parts, errors.New("it ends with a separator, so a part seems to be missing")
	}
	text, metadata, _ := strings.Cut(text, "+")
	base, suffix, _ := strings.Cut(text, "-")
	if number, _ := span(suffix, isDigit); suffix != "" && number == suffix && parts.Release != "" && metadata == "" {
		return parts, errors.New("it ends with two release numbers; join one of them with a dot")
	}
	parts.readBase(base)
	if suffix != "" && parts.Prerelease != "" {
		parts.Prerelease += "."
	}
	parts.Prerelease += separators.Replace(suffix)
	if metadata != "" && parts.Metadata != "" {
		parts.Metadata += "+"
	}
	parts.Metadata += separators.Replace(metadata)
	return parts, nil
}

func (p *Parts) readBase(text string) {
	match := pythonStyle.FindStringSubmatch(strings.ToLower(text))
	if match == nil {
		p.Base = separators.Replace(text)
		if match := markerThenText.FindStringSubmatch(p.Base); match != nil {
			p.Base, p.Prerelease = match[1], match[2]
		}
		return
	}
	// After a dot, dpkg would put 1.0.post1 above 1.0.1; after "+" it does not.
	p.Base, p.Prerelease, p.Metadata = match[1], separators.Replace(match[2]), match[3]
	// The second tilde puts a development build before alpha.
	switch dev := match[4]; {
	case dev == "":
	case p.Metadata != "":
		p.Metadata += "~~" + dev
	case p.Prerelease != "":
		p.Prerelease += "~~" + dev
	default:
		p.Prerelease = "~" + dev
	}
}

// Verbatim reads a version that is already spelled for a package manager.
// Unless the release is given elsewhere, it follows the last hyphen.
func Verbatim(text string, hasRelease bool) Parts {
	epoch, text := cutEpoch(text)
	if hasRelease {
		return Parts{Epoch: epoch, Base: text}
	}
	split := Split(text)
	return Parts{Epoch: epoch, Base: split.Upstream, Release: split.Release}
}

// cutEpoch also drops the "v" of a tag.
func cutEpoch(text string) (epoch, rest string) {
	if digits, after := span(text, isDigit); digits != "" && strings.HasPrefix(after, ":") {
		epoch, text = digits, after[1:]
	}
	if len(text) > 1 && text[0]|0x20 == 'v' && isDigit(text[1]) {
		text = text[1:]
	}
	return epoch, text
}

// Suffix respells a prerelease or metadata that is given on its own.
func Suffix(text string) (string, error) {
	if !suffixText.MatchString(text) {
		return "", errors.New("use letters, digits and dots, as in rc.1")
	}
	return separators.Replace(text), nil
}

// CheckEpoch reports whether both package managers can store the epoch.
func CheckEpoch(text string) error {
	if _, err := strconv.ParseUint(text, 10, 31); err != nil {
		return errors.New("write a whole number, such as 1")
	}
	return nil
}

// CheckUpstream reports whether the manager can store the text as a version.
func (s Scheme) CheckUpstream(text string) error {
	if text == "" || !isDigit(text[0]) {
		return unusable(text)
	}
	return checkCharacters(text, s.upstreamMarks)
}

// CheckRelease reports whether the manager can store the text as a release.
func (s Scheme) CheckRelease(text string) error { return checkCharacters(text, s.releaseMarks) }

func unusable(text string) error {
	if text == "" || !isDigit(text[0]) {
		return errors.New("it must start with a digit, as 1.2.3 does")
	}
	return checkCharacters(text, ".+~-_")
}

func checkCharacters(text, punctuation string) error {
	for _, r := range text {
		if r > 'z' && r != '~' || !isDigit(byte(r)) && !isLetter(byte(r)) && !strings.ContainsRune(punctuation, r) {
			return fmt.Errorf("it holds %q; use letters, digits and any of %s", r, punctuation)
		}
	}
	return nil
}
