package main

import (
	"bufio"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/system/index"
)

// record is what the indexes say of one name.
type record struct {
	version, priority, section string
	essential, inherited       bool
	depends                    [][]string
	provides, providers        []string
	// places is nil if the files are not known.
	places map[index.Place]bool
}

func (r *record) isVirtual() bool { return r.version == "" }

// release holds the records by name.
type release map[string]*record

func eachLine(input io.Reader, visit func(string)) error {
	lines := bufio.NewScanner(input)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		visit(lines.Text())
	}
	return lines.Err()
}

func (r release) readPackages(input io.Reader) error {
	var current *record
	return eachLine(input, func(line string) {
		switch field, value, _ := strings.Cut(line, ": "); field {
		case "Package":
			current = &record{places: map[index.Place]bool{}}
			r[value] = current
		case "Version":
			current.version = value
		case "Priority":
			current.priority = value
		case "Section":
			current.section = value
		case "Essential":
			current.essential = value == "yes"
		case "Depends", "Pre-Depends":
			current.depends = append(current.depends, relationNames(value)...)
		case "Provides":
			current.provides = slices.Concat(relationNames(value)...)
		}
	})
}

func relationNames(field string) (groups [][]string) {
	for group := range strings.SplitSeq(field, ",") {
		var names []string
		for choice := range strings.SplitSeq(group, "|") {
			name, _, _ := strings.Cut(strings.Fields(choice)[0], ":")
			names = append(names, name)
		}
		groups = append(groups, slices.Compact(names))
	}
	return groups
}

func (r release) readContents(input io.Reader) error {
	return eachLine(input, func(line string) {
		split := strings.LastIndexAny(line, " \t")
		for owner := range strings.SplitSeq(line[split+1:], ",") {
			r.addFile(path.Base(owner), "/"+strings.TrimSpace(line[:max(split, 0)]))
		}
	})
}

func (r release) addFile(pkg, file string) {
	owner := r[pkg]
	place, exact := index.PlaceOf(file)
	if owner == nil || owner.places == nil || place == "" {
		return
	}
	owner.places[place] = true
	// The JDKs are what keeps programs in a bin directory of its own, for update-alternatives.
	if dir, name := path.Split(file); !exact && strings.HasPrefix(dir, "/usr/lib/jvm/") && path.Base(dir) == "bin" {
		owner.places[index.Place(index.PrivateBin+name)] = true
	}
}

func (r release) addVirtual() {
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if isBuildInput(name, r[name]) {
			continue
		}
		for _, provided := range r[name].provides {
			if r[provided] == nil {
				r[provided] = &record{}
			}
			r[provided].providers = append(r[provided].providers, name)
		}
	}
}

// isBuildInput picks out documentation, debug symbols, and libraries in source form. They
// are a third of the indexes and no product runs on them, so the tables keep only their names.
func isBuildInput(name string, pkg *record) bool {
	return pkg.section == "doc" && strings.Contains(name, "-doc") || pkg.section == "debug" ||
		strings.HasPrefix(name, "librust-") || strings.HasPrefix(name, "libghc-") ||
		strings.HasSuffix(name, "-dev") && (strings.HasPrefix(name, "golang-") || pkg.section == "ocaml") ||
		strings.HasSuffix(name, "-cross")
}

func (r release) addSystems() {
	minimal := &record{version: "0", depends: [][]string{{"apt"}}, places: map[index.Place]bool{}}
	standard := &record{version: "0", depends: [][]string{{index.Booted}}, places: minimal.places}
	for _, name := range slices.Sorted(maps.Keys(r)) {
		switch pkg := r[name]; {
		case pkg.essential, pkg.priority == "required":
			minimal.depends = append(minimal.depends, []string{name})
		case pkg.priority == "important", pkg.priority == "standard":
			standard.depends = append(standard.depends, []string{name})
		}
	}
	r[index.Minimal], r[index.Standard] = minimal, standard
	r[index.Booted] = &record{
		version: "0", depends: [][]string{{index.Minimal}, {"systemd-sysv"}, {"udev"}, {"kmod"}}, places: minimal.places,
	}
}

// closure is what installing a name is sure to install.
func (r release) closure(name string) map[string]bool {
	reached := map[string]bool{}
	var visit func(string)
	visit = func(name string) {
		if reached[name] || r[name] == nil {
			return
		}
		reached[name] = true
		for _, group := range r[name].depends {
			switch only := r[group[0]]; {
			case len(group) > 1, only == nil:
			case !only.isVirtual():
				visit(group[0])
			case len(only.providers) == 1:
				visit(only.providers[0])
			}
		}
	}
	visit(name)
	return reached
}

func (r release) realNames(set map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(name string) bool {
		return r[name].isVirtual() || strings.HasPrefix(name, "+")
	})
}

// inherit takes each package's files from the release before, under its name
// there. Debian 13 added "t64" to the names of many libraries, and kept their sonames.
func (r release) inherit(previous release, except []string) {
	for name, pkg := range r {
		if pkg.isVirtual() || strings.HasPrefix(name, "+") || slices.Contains(except, name) {
			continue
		}
		pkg.places = nil
		for _, old := range []string{name, strings.Replace(name, "t64", "", 1)} {
			if before := previous[old]; pkg.places == nil && before != nil && !before.isVirtual() {
				pkg.places, pkg.inherited = before.places, true
			}
		}
	}
}
