package main

import (
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/internal/system/index"
)

// commonFrom is how many dependents put a package in the table that is unpacked first.
const commonFrom = 40

func writeTables(dir string, releases []release) error {
	lines, common := map[string][][]string{}, map[string]bool{}
	for i, packages := range releases {
		e := encoder{release: packages, closures: map[string]map[string]bool{}}
		for name := range packages {
			fields := append([]string{string(index.Suites[i].Release)}, e.fields(name)...)
			if last := len(lines[name]) - 1; last >= 0 && slices.Equal(lines[name][last][1:], fields[1:]) {
				lines[name][last][0] += fields[0]
			} else {
				lines[name] = append(lines[name], fields)
			}
		}
		maps.Copy(common, e.common())
	}
	texts := map[bool]*strings.Builder{true: {}, false: {}}
	for _, name := range slices.Sorted(maps.Keys(lines)) {
		text := texts[common[name]]
		text.WriteString(name)
		for i, fields := range lines[name] {
			for j, field := range fields {
				if i > 0 && field != "" && field == lines[name][i-1][j] {
					field = index.Ditto
				}
				text.WriteString("\t" + field)
			}
			text.WriteString("\n")
		}
	}
	for file, text := range map[string]string{"common.zst": texts[true].String(), "other.zst": texts[false].String()} {
		pack := exec.Command("zstd", "-19", "--quiet", "--force", "--stream-size="+strconv.Itoa(len(text)),
			"-o", filepath.Join(dir, file))
		pack.Stdin = strings.NewReader(text)
		if _, err := output(pack); err != nil {
			return err
		}
	}
	return nil
}

type encoder struct {
	release
	closures map[string]map[string]bool
}

func (e encoder) brings(name string) map[string]bool {
	if e.closures[name] == nil {
		e.closures[name] = e.closure(name)
	}
	return e.closures[name]
}

// common picks the standard system and the packages with many dependents, with all that those may bring.
func (e encoder) common() map[string]bool {
	dependents := map[string]int{index.Standard: commonFrom}
	for name, pkg := range e.release {
		for _, group := range pkg.depends {
			if !isBuildInput(name, pkg) {
				dependents[group[0]]++
			}
		}
	}
	common := map[string]bool{}
	for name, count := range dependents {
		if count >= commonFrom {
			maps.Copy(common, e.brings(name))
		}
	}
	for name := range e.brings(index.Booted) {
		for _, choice := range slices.Concat(e.release[name].depends...) {
			common[choice] = true
			if pkg := e.release[choice]; pkg != nil {
				for _, provider := range pkg.providers {
					maps.Copy(common, e.brings(provider))
				}
				maps.Copy(common, e.brings(choice))
			}
		}
	}
	return common
}

// fields gives a name's flags, series, depends, providers and places.
func (e encoder) fields(name string) []string {
	pkg, flags := e.release[name], ""
	providers := strings.Join(pkg.providers, " ")
	switch {
	case pkg.isVirtual():
		return []string{string(index.Virtual), "", "", providers, ""}
	case isBuildInput(name, pkg):
		return []string{string(index.Unlisted), "", "", providers, ""}
	case pkg.essential:
		flags = string(index.Essential)
	case pkg.inherited:
		flags = string(index.Inherited)
	case pkg.places == nil:
		flags = string(index.Unlisted)
	}
	return []string{flags, e.series(name), e.depends(name), providers, places(name, pkg)}
}

// depends leaves out what the minimal system or another dependency is sure to bring.
func (e encoder) depends(name string) string {
	groups := slices.Clone(e.release[name].depends)
	if base := e.brings(index.Minimal); !base[name] {
		groups = slices.DeleteFunc(groups, func(group []string) bool {
			return slices.ContainsFunc(group, func(choice string) bool { return base[choice] })
		})
	}
	for i := 0; i < len(groups); i++ {
		implied := slices.ContainsFunc(slices.Concat(groups[:i], groups[i+1:]), func(other []string) bool {
			// A dependency that leads back here may owe its reach to the very entry in question.
			return len(other) == 1 && e.brings(other[0])[groups[i][0]] && !e.brings(other[0])[name]
		})
		if implied {
			groups, i = slices.Delete(groups, i, i+1), i-1
		}
	}
	words := make([]string, len(groups))
	for i, group := range groups {
		words[i] = strings.Join(group, "|")
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

var (
	leadingNumbers = regexp.MustCompile(`^(\d+:)?(\d+(?:\.\d+)*)`)
	// newUpstream matches the revisions that Debian gives to a new upstream version in a stable release.
	newUpstream = regexp.MustCompile(`(~|-0\+)deb\d+u\d+`)
)

// series is the part of a version that no update is expected to change: at most two numbers.
func (e encoder) series(name string) string {
	version := e.release[name].version
	parts := leadingNumbers.FindStringSubmatch(version)
	if parts == nil {
		return ""
	}
	numbers := strings.Split(parts[2], ".")
	moves := newUpstream.MatchString(version)
	// Dates move with each update, and so do the three-digit versions of browsers.
	if digits := len(numbers[0]); digits > 3 || moves && digits == 3 && !e.brings(index.Booted)[name] {
		return ""
	}
	if moves && len(numbers) > 1 {
		numbers = numbers[:len(numbers)-1]
	}
	return parts[1] + strings.Join(numbers[:min(len(numbers), 2)], ".")
}

// places leaves out the file that a soname link leads to. It has a space at each end, for Owner's search.
func places(name string, pkg *record) string {
	sorted := slices.Sorted(maps.Keys(pkg.places))
	text := ""
	for i, place := range sorted {
		extends := func(longer, shorter index.Place) bool { return strings.HasPrefix(string(longer), string(shorter)+".") }
		if i > 0 && strings.Contains(string(sorted[i-1]), ".so.") && extends(place, sorted[i-1]) &&
			(i+1 == len(sorted) || !extends(sorted[i+1], place)) {
			continue
		}
		if rest, own := strings.CutPrefix(string(place[1:]), name); own {
			place = place[:1] + index.OwnName + index.Place(rest)
		}
		text += string(place) + " "
	}
	if text == "" {
		return ""
	}
	return " " + text
}
