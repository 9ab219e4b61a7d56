// Package nfpmmeta has nfpm write a deb or an rpm with its metadata, relations,
// scripts and changelog, but none of its files. The writers add the payload,
// which nfpm would compress on one core and hold in memory.
package nfpmmeta

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/goreleaser/nfpm/v2"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// BuildTime is the package's, or else 1970: nfpm would read the clock.
func BuildTime(pkg *artifact.Package) time.Time {
	return time.Unix(max(pkg.BuildTime.Unix(), 0), 0).UTC()
}

// commonInfo is fully resolved, so that nfpm parses and expands nothing.
func commonInfo(pkg *artifact.Package) *nfpm.Info {
	arch := string(pkg.Arch)
	if arch == "arm" {
		arch = "arm7"
	}
	return &nfpm.Info{
		Name: pkg.Name, Arch: arch, Platform: "linux",
		Epoch: pkg.Version.Epoch, Version: pkg.Version.Upstream, Release: pkg.Version.Release, VersionSchema: "none",
		Maintainer: pkg.Maintainer, Description: cmp.Or(pkg.Description, pkg.Name), Homepage: pkg.Homepage,
		License: pkg.License, Vendor: pkg.Vendor, Section: pkg.Section, Priority: pkg.Priority,
		Changelog: pkg.Changelog, MTime: BuildTime(pkg), DisableGlobbing: true,
	}
}

// write hands the scripts to nfpm, each in the setting that slots names, and runs it.
func write(
	packager nfpm.Packager, info *nfpm.Info, scripts []artifact.Script, slots map[artifact.ScriptKind]*string,
	scratchDir string,
) ([]byte, error) {
	slots[artifact.PreInstall], slots[artifact.PostInstall] = &info.Scripts.PreInstall, &info.Scripts.PostInstall
	slots[artifact.PreRemove], slots[artifact.PostRemove] = &info.Scripts.PreRemove, &info.Scripts.PostRemove
	for _, script := range scripts {
		slot := slots[script.Kind]
		if slot == nil || *slot != "" {
			return nil, fmt.Errorf("the format has no place for this %s script", script.Kind)
		}
		file, err := newScriptFile(scratchDir, script.Body)
		if err != nil {
			return nil, err
		}
		defer file.discard()
		*slot = file.path
	}
	var out bytes.Buffer
	if err := packager.Package(info, &out); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

// text is a value that is bound for a header.
type text struct{ what, value string }

// checkLines refuses values that could end their field and start another.
func checkLines(lines ...text) error {
	for _, line := range lines {
		if strings.ContainsFunc(line.value, isControl) {
			return fmt.Errorf("the %s %q must be one line, with no control characters", line.what, line.value)
		}
	}
	return nil
}

// checkWords refuses values that are parsed further, and so must not hold a separator.
func checkWords(separators string, words ...text) error {
	for _, word := range words {
		if at := strings.IndexFunc(word.value, func(r rune) bool {
			return unicode.IsSpace(r) || isControl(r) || strings.ContainsRune(separators, r)
		}); at >= 0 {
			return fmt.Errorf("the %s %q must not contain %q", word.what, word.value, []rune(word.value[at:])[0])
		}
	}
	return nil
}

// isControl covers more than line ends: dpkg also ends a field at Ctrl-Z, and rpm a string at NUL.
func isControl(r rune) bool { return r < ' ' && r != '\t' }

func checkCommon(info *nfpm.Info, arch string) error {
	return cmp.Or(
		checkWords("/", text{"name", info.Name}, text{"architecture", cmp.Or(arch, info.Arch)},
			text{"epoch", info.Epoch}, text{"version", info.Version}, text{"release", info.Release}),
		checkLines(text{"maintainer", info.Maintainer}, text{"homepage", info.Homepage}), checkChangelog(info))
}

// checkChangelog refuses a date that would be written as some other one.
func checkChangelog(info *nfpm.Info) error {
	if info.Changelog == "" {
		return nil
	}
	changelog, err := info.GetChangeLog()
	if err != nil {
		return fmt.Errorf("reading the changelog: %w", err)
	}
	for i, entry := range changelog.Entries {
		if entry == nil || entry.Date.Unix() < 0 {
			return fmt.Errorf("%s: entry %d needs a date from 1970 on, such as 2024-01-05T12:00:00Z", info.Changelog, i+1)
		}
	}
	return nil
}

func checkRequirement(requirement artifact.Requirement, separators string) error {
	if requirement.Name == "" || (requirement.Operator == "") != (requirement.Version == "") {
		return fmt.Errorf("the relation %q is incomplete", requirement)
	}
	return checkWords(separators, text{"package name", requirement.Name}, text{"version", requirement.Version})
}
