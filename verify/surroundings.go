package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/index"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// surroundings is all that a booted machine may have once a package's relations are met, by Debian's
// tables. It errs on the side of more: every alternative and recommendation is in it.
type surroundings struct {
	// owners gives the package that has each place.
	owners map[index.Place]string
	// names holds the packages' names, and the last part of each place.
	names map[string]bool
	// required holds the last part of each name that is depended on, which in an rpm may be a path.
	required map[string]bool
	// services is set if a dependency has a unit or an init script, and so may create accounts and aliases.
	services bool
	// addsAccounts is set if a dependency itself depends on a tool that creates accounts.
	addsAccounts bool
	// unknown is set if a dependency is in no table, sibling if one belongs to the same
	// product, and unknownSibling if both hold of one.
	unknown, sibling, unknownSibling bool
}

// tables lists the promised releases that have a table, or else all that do.
func (s *installed) tables() (releases []index.Release) {
	for _, promised := range s.promised {
		if release := index.Named(promised.Name); release != 0 {
			releases = append(releases, release)
		}
	}
	if releases == nil {
		for _, suite := range index.Suites {
			releases = append(releases, suite.Release)
		}
	}
	return releases
}

// reach visits a package and all that it may bring, each once.
func reach(release index.Release, name string, seen map[string]bool, visit func(*index.Package)) {
	if seen[name] {
		return
	}
	seen[name] = true
	if pkg := release.Package(name); pkg != nil {
		visit(pkg)
		next := slices.Concat(pkg.Depends()...)
		if pkg.Is(index.Virtual) {
			next = pkg.Providers()
		}
		for _, other := range next {
			reach(release, other, seen, visit)
		}
	}
}

// outside lists the dependencies of the package, and of its own in the view, that the view does not meet.
func (s *installed) outside() (needs []artifact.Requirement) {
	kinds := append([]artifact.RelationKind{artifact.Recommends, artifact.Suggests}, hardRelations...)
	for _, peer := range s.peers {
		if !s.suppliers.given[peer.Package] {
			continue
		}
		needs = append(needs, slices.DeleteFunc(related(peer.Package, kinds...), func(need artifact.Requirement) bool {
			return slices.ContainsFunc(s.peers, func(other *installed) bool { return other.Name == unqualified(need.Name) })
		})...)
	}
	return needs
}

// rpmBasics are the rpm systems' names for packages that bring nothing beyond a base system.
var rpmBasics = strings.Fields("glibc shadow-utils shadow systemd-units systemd-sysv chkconfig initscripts procps-ng")

func (s *installed) around() *surroundings {
	if s.surroundings != nil {
		return s.surroundings
	}
	found := &surroundings{owners: map[index.Place]string{}, names: map[string]bool{}, required: map[string]bool{}}
	s.surroundings = found
	if s.view.OS != artifact.Linux {
		return found
	}
	add := func(pkg *index.Package) {
		found.names[pkg.Name] = found.names[pkg.Name] || !pkg.Is(index.Unlisted)
		for _, place := range pkg.Places() {
			found.owners[place], found.names[string(place[1:])] = pkg.Name, true
		}
	}
	needs := s.outside()
	for _, release := range s.tables() {
		seen := map[string]bool{}
		reach(release, index.Minimal, seen, add)
		reach(release, index.Booted, seen, add)
		for _, need := range needs {
			reach(release, unqualified(need.Name), seen, func(pkg *index.Package) {
				add(pkg)
				found.addsAccounts = found.addsAccounts || dependsOnAccountTool(pkg.Name)
				found.services = found.services || slices.ContainsFunc(pkg.Places(), func(place index.Place) bool {
					return place[0] == 'y' || place[0] == 'i'
				})
			})
		}
	}
	for _, need := range needs {
		name := unqualified(need.Name)
		found.required[path.Base(name)] = true
		// An rpm names libraries and programs directly.
		basic := slices.Contains(rpmBasics, name) || strings.Contains(name, ".so") || strings.HasPrefix(name, "rtld(") ||
			strings.HasPrefix(name, "config(") || path.IsAbs(name) && s.view.System.Base.HasWhenBooted(path.Base(name))
		// The packages of one source are tied to each other's version, or are NAME and NAME-PART.
		ours, _, _ := strings.Cut(s.Name, "-")
		theirs, _, _ := strings.Cut(name, "-")
		tied := !basic && (ours == theirs || strings.HasPrefix(version.Split(need.Version).Upstream, s.Version.Upstream))
		unknown := !basic && !found.names[name]
		found.unknown, found.sibling = found.unknown || unknown, found.sibling || tied
		found.unknownSibling = found.unknownSibling || tied && unknown
	}
	return found
}

// accountTools are the packages through which Debian's scripts create users and groups.
var accountTools = strings.Fields("adduser passwd systemd-sysusers systemd-standalone-sysusers sysuser-helper")

// dependsOnAccountTool asks every release, since one whose base system has the tool may not name it.
func dependsOnAccountTool(name string) bool {
	isTool := func(name string) bool { return slices.Contains(accountTools, name) }
	for _, suite := range index.Suites {
		if pkg := suite.Release.Package(name); pkg != nil && slices.ContainsFunc(slices.Concat(pkg.Depends()...), isTool) {
			return !isTool(name)
		}
	}
	return false
}

// isNeededByOwner reports whether a place belongs to a package that depends on this one. A
// package of shared files may hold the unit, and the package that needs it the program.
func (s *installed) isNeededByOwner(place index.Place) (needed bool) {
	for _, release := range s.tables() {
		if owner := release.Owner(place); owner != nil && owner.Name != s.Name {
			reach(release, owner.Name, map[string]bool{}, func(pkg *index.Package) { needed = needed || pkg.Name == s.Name })
		}
	}
	return needed
}
