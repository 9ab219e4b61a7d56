// Package supply answers what a clean machine of some release has, once a package's
// dependencies are installed. It asks the tables of package index. Where a release
// has none, it goes by the nearest table and by naming rules, and says so.
package supply

import (
	"maps"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/index"
)

// Machine is a release with some dependencies installed. It is for one goroutine.
type Machine struct {
	Release system.OSRelease
	booted  bool

	// table is the release's own if exact is set, and otherwise the nearest.
	table index.Release
	exact bool
	// packages holds all that may be installed, and sure those that are whichever alternatives are taken.
	packages map[string]*index.Package
	sure     map[string]bool
	// places gives the packages that have files at each place.
	places map[index.Place][]*index.Package
	// capabilities are the sonames and paths that are required by name.
	capabilities    []string
	unseen, lacking []string
	// named holds the names that the relations give themselves.
	named    map[string]bool
	standard *Machine
}

// Minimal is the smallest container of a release, with the packages that the relations name. Their kind is ignored.
func Minimal(release system.OSRelease, relations []artifact.Relation) *Machine {
	return install(release, relations, false)
}

// Booted is Minimal for a whole machine, which runs its service manager.
func Booted(release system.OSRelease, relations []artifact.Relation) *Machine {
	return install(release, relations, true)
}

// Table finds a release's own table. If it has none, exact is clear and the table is the nearest in age.
func Table(release system.OSRelease) (table index.Release, exact bool) {
	if own := index.Named(release.Name); own != 0 {
		return own, true
	}
	for _, suite := range index.Suites {
		table = suite.Release
		if debian, _ := system.Lookup(suite.Name); debian.Glibc >= release.Glibc {
			break
		}
	}
	return table, false
}

func install(release system.OSRelease, relations []artifact.Relation, booted bool) *Machine {
	m := &Machine{
		Release: release, booted: booted, named: map[string]bool{},
		packages: map[string]*index.Package{}, sure: map[string]bool{}, places: map[index.Place][]*index.Package{},
	}
	if !release.System.Relations.Supported {
		return m
	}
	m.table, m.exact = Table(release)
	var groups [][]string
	if release.System.Base.Indexed {
		groups = [][]string{{index.Minimal}}
		if booted {
			groups = append(groups, []string{index.Booted})
		}
	}
	for _, relation := range relations {
		groups = append(groups, m.choices(relation)...)
	}
	m.add(m.add(groups, true), false)
	for _, name := range slices.Sorted(maps.Keys(m.packages)) {
		pkg := m.packages[name]
		for _, place := range pkg.Places() {
			m.places[place] = append(m.places[place], pkg)
		}
		if pkg.Is(index.Unlisted) {
			m.unseen = append(m.unseen, name)
		}
	}
	m.unseen = slices.Compact(slices.Sorted(slices.Values(m.unseen)))
	return m
}

// choices translates a relation into groups of the table's names. An alternative
// that the release lacks is dropped, because one that it has will be taken.
func (m *Machine) choices(relation artifact.Relation) [][]string {
	var known, lacking []string
	for _, choice := range relation.AnyOf {
		name := m.Release.System.Relations.Unqualified(choice.Name)
		m.named[name] = true
		counterparts, translated := m.Release.System.Base.Counterparts[name]
		switch {
		case translated && isCapability(counterparts[0]):
			m.capabilities = append(m.capabilities, counterparts...)
		case translated && len(relation.AnyOf) == 1:
			return slices.Collect(slices.Chunk(counterparts, 1))
		case translated:
			known = append(known, counterparts...)
		case isCapability(name):
			m.capabilities = append(m.capabilities, name)
		case m.Release.System.Base.Indexed && m.table.Package(name) != nil:
			known = append(known, name)
		default:
			lacking = append(lacking, name)
		}
	}
	if len(known) > 0 {
		if !m.exact {
			m.unseen = append(m.unseen, lacking...)
		}
		return [][]string{known}
	}
	m.lacking = append(m.lacking, lacking...)
	for _, name := range lacking {
		// A library package has the same libraries in any release, as its name is made from their sonames.
		if elsewhere := inAnyTable(name); elsewhere != nil && m.Release.System.Base.Indexed && isLibraryPackage(name) {
			m.packages[name] = elsewhere
		} else {
			m.unseen = append(m.unseen, name)
		}
	}
	return nil
}

// isCapability reports whether an rpm's requirement is a path, a soname or a feature of rpm, and not a package.
func isCapability(name string) bool {
	before, _, bracketed := strings.Cut(name, "(")
	return strings.HasPrefix(name, "/") || bracketed && strings.Contains(before, ".so") ||
		bracketed && slices.Contains([]string{"rpmlib", "rtld", "config", "user", "group"}, before)
}

func inAnyTable(name string) *index.Package {
	for _, suite := range slices.Backward(index.Suites) {
		if pkg := suite.Release.Package(name); pkg != nil && !pkg.Is(index.Unlisted) && !pkg.Is(index.Virtual) {
			return pkg
		}
	}
	return nil
}

// add installs groups of alternatives, and their dependencies. If sure is set, it
// returns the groups that leave a choice. Otherwise it takes every choice.
func (m *Machine) add(groups [][]string, sure bool) (open [][]string) {
	for ; len(groups) > 0; groups = groups[1:] {
		candidates, met := m.candidates(groups[0])
		switch {
		case met:
		case sure && len(candidates) > 1:
			open = append(open, groups[0])
		default:
			for _, pkg := range candidates {
				if m.packages[pkg.Name] == nil {
					m.packages[pkg.Name], m.sure[pkg.Name] = pkg, sure
					groups = append(groups, pkg.Depends()...)
				}
			}
		}
	}
	return open
}

// candidates lists the real packages that could be installed for a group, unless one is sure to be there already.
func (m *Machine) candidates(group []string) (packages []*index.Package, met bool) {
	if slices.ContainsFunc(group, m.isSure) {
		return nil, true
	}
	for _, name := range group {
		switch pkg := m.table.Package(name); {
		case pkg == nil:
		case !pkg.Is(index.Virtual):
			packages = append(packages, pkg)
		case slices.ContainsFunc(pkg.Providers(), m.isSure):
			return nil, true
		default:
			for _, provider := range pkg.Providers() {
				packages = append(packages, m.table.Package(provider))
			}
		}
	}
	return packages, false
}

func (m *Machine) isSure(name string) bool { return m.sure[name] }

// Exact reports whether the release has a table of its own.
func (m *Machine) Exact() bool { return m.exact }

// Unseen lists the dependencies whose files are not known. They could hold anything.
func (m *Machine) Unseen() []string { return m.unseen }

// Lacking lists the dependencies that the table does not have, and that have no alternative in it.
func (m *Machine) Lacking() []string { return m.lacking }

// Package says whether a package is installed, by Debian's name for it.
func (m *Machine) Package(name string) State {
	switch {
	case m.sure[name] && m.exact:
		return Present
	case m.packages[name] != nil, slices.Contains(m.unseen, name):
		return Likely
	case len(m.unseen) > 0:
		return Unknown
	}
	return Absent
}

// MayCreate reports whether a dependency's install scripts may make accounts, or files
// that no index lists. Those of a standard system are taken to make only the usual ones,
// and a package with no unit and nothing in /etc or /var to make none.
func (m *Machine) MayCreate() bool {
	if len(m.unseenBeyondLibraries()) > 0 {
		return true
	}
	for place, owners := range m.places {
		if place.IsState() && slices.ContainsFunc(owners, func(pkg *index.Package) bool {
			return !m.isStandard(pkg.Name) && !strings.HasPrefix(pkg.Name, "lib")
		}) {
			return true
		}
	}
	return false
}

// isStandard reports whether a package is part of the table's standard system.
func (m *Machine) isStandard(name string) bool {
	if m.standard == nil {
		m.standard = m.closure(index.Minimal, index.Standard)
	}
	return m.standard.packages[name] != nil
}

// closure has only some packages of the same table, and all that they may bring.
func (m *Machine) closure(names ...string) *Machine {
	other := &Machine{table: m.table, packages: map[string]*index.Package{}, sure: map[string]bool{}}
	other.add(other.add(slices.Collect(slices.Chunk(names, 1)), true), false)
	return other
}

// accountTools are the packages through which Debian's scripts create users and groups.
var accountTools = strings.Fields("adduser passwd systemd-sysusers systemd-standalone-sysusers sysuser-helper")

// AddsAccounts reports whether a dependency itself depends on a tool that creates accounts.
func (m *Machine) AddsAccounts() bool {
	if m.table == 0 {
		return false
	}
	base := m.closure(index.Minimal, index.Booted)
	isTool := func(name string) bool { return slices.Contains(accountTools, name) }
	for name := range m.packages {
		if base.packages[name] != nil || isTool(name) {
			continue
		}
		// A release whose base system has the tool may not name it.
		for _, suite := range index.Suites {
			if pkg := suite.Release.Package(name); pkg != nil && slices.ContainsFunc(slices.Concat(pkg.Depends()...), isTool) {
				return true
			}
		}
	}
	return false
}
