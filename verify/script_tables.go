package verify

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/index"
)

// stock is what a release's table says that some packages, with all that they depend on, put on a machine.
type stock struct {
	table index.Release
	// places holds Yes for what is sure to be there, and Unknown for what one of several alternatives brings.
	places map[index.Place]shelleval.Truth
	seen   map[string]shelleval.Truth
	// open means that the table lacks one of the packages.
	open bool
	// bootstrapping is set while the base system is added, which takes the first of each set of alternatives.
	bootstrapping bool
}

func (k *stock) add(choices []string, sure shelleval.Truth) {
	if len(choices) > 1 {
		sure = shelleval.Unknown
	}
	for _, name := range choices {
		if before, seen := k.seen[name]; seen && (before == shelleval.Yes || sure != shelleval.Yes) {
			continue
		}
		k.seen[name] = sure
		pkg := k.table.Package(name)
		// Debian's policy keeps programs out of a library's package.
		k.open = k.open || pkg != nil && pkg.Is(index.Unlisted) && !strings.HasPrefix(name, "lib")
		if pkg == nil {
			continue
		}
		for _, place := range pkg.Places() {
			if k.places[place] != shelleval.Yes {
				k.places[place] = sure
			}
		}
		if pkg.Is(index.Virtual) {
			k.add(pkg.Providers(), sure)
		}
		for _, group := range pkg.Depends() {
			if k.bootstrapping {
				group = group[:1]
			}
			// What the machine has already is not installed again in another form.
			if !slices.ContainsFunc(group, func(choice string) bool { return k.seen[choice] == shelleval.Yes }) {
				k.add(group, sure)
			}
		}
	}
}

// has says whether a machine has any of the places.
func (k *stock) has(places ...index.Place) shelleval.Truth {
	found := shelleval.No
	for _, place := range places {
		if sure, listed := k.places[place]; sure == shelleval.Yes {
			return sure
		} else if listed || k.open {
			found = shelleval.Unknown
		}
	}
	return found
}

// dropped reports whether a package of the machine had a program in the oldest release, and no package has it now.
func (k *stock) dropped(places []index.Place) bool {
	former := index.Suites[0].Release.Owner(places...)
	return former != nil && k.seen[former.Name] == shelleval.Yes && k.table.Owner(places...) == nil &&
		k.table.Package(former.Name) != nil && !k.table.Package(former.Name).Is(index.Unlisted)
}

// stocks gives the release's own table or, where it has none, every table. Those then
// include what a standard system has, since its smallest may be larger than Debian's.
func (m *newMachine) stocks(with system.Dependencies) []*stock {
	if stocks, known := m.stocked[with]; known || m.view.System != system.Dpkg {
		return stocks
	}
	own := index.Named(m.release.Name)
	for _, suite := range index.Suites {
		if own != 0 && own != suite.Release {
			continue
		}
		k := &stock{table: suite.Release, places: map[index.Place]shelleval.Truth{}, seen: map[string]shelleval.Truth{}}
		k.bootstrapping = true
		k.add([]string{index.Minimal}, shelleval.Yes)
		if k.add([]string{index.Booted}, shelleval.Yes); own == 0 {
			k.add([]string{index.Standard}, shelleval.Unknown)
		}
		k.open, k.bootstrapping = false, false
		for _, pkg := range m.view.Packages {
			if m.suppliers.given[pkg] {
				m.addRelations(k, pkg, with)
			}
		}
		m.stocked[with] = append(m.stocked[with], k)
	}
	return m.stocked[with]
}

func (m *newMachine) addRelations(k *stock, pkg *inventory.Package, with system.Dependencies) {
	for _, relation := range pkg.Relations {
		early := relation.Kind == artifact.PreDepends || pkg != m.Package
		if !slices.Contains(hardRelations, relation.Kind) || with == system.NoDependencies ||
			with == system.PreDependencies && !early {
			continue
		}
		var choices []string
		for _, choice := range relation.AnyOf {
			name := unqualified(choice.Name)
			if !slices.ContainsFunc(m.peers, func(peer *installed) bool { return peer.Name == name }) {
				choices = append(choices, name)
			}
		}
		k.open = k.open || slices.ContainsFunc(choices, func(name string) bool { return k.table.Package(name) == nil })
		k.add(choices, shelleval.Yes)
	}
}

// inTables gives the answer on which the tables agree.
func (m *newMachine) inTables(with system.Dependencies, ask func(*stock) shelleval.Truth) shelleval.Truth {
	answer := shelleval.Unknown
	for i, k := range m.stocks(with) {
		next := ask(k)
		if i > 0 && next != answer {
			return shelleval.Unknown
		}
		answer = next
	}
	return answer
}

func programPlaces(name string) []index.Place {
	return []index.Place{index.Place(index.UsrBin + name), index.Place(index.UsrSbin + name)}
}

// tabledProgram looks for a program. One that no package of Debian has may be a link
// that a dependency's script makes, or a shell function, and is left unknown.
func (m *newMachine) tabledProgram(name string, with system.Dependencies) shelleval.Truth {
	places := programPlaces(name)
	found := m.inTables(with, func(k *stock) shelleval.Truth {
		found := k.has(places...)
		switch {
		case found == shelleval.Unknown && k.dropped(places):
			return shelleval.No
		case found == shelleval.No && k.has(index.Place(index.PrivateBin+name)) != shelleval.No:
			return shelleval.Unknown
		}
		return found
	})
	isKnown := func(suite index.Suite) bool { return suite.Release.Owner(places...) != nil }
	if found == shelleval.No && !slices.ContainsFunc(index.Suites, isKnown) {
		return shelleval.Unknown
	}
	return found
}

// ownerOf names the package that holds a program.
func (s *installed) ownerOf(name string, release system.OSRelease) string {
	table := index.Named(release.Name)
	if table == 0 {
		table = index.Suites[len(index.Suites)-1].Release
	}
	if owner := table.Owner(programPlaces(name)...); owner != nil && s.view.System == system.Dpkg {
		return owner.Name
	}
	return "the package that holds it"
}

// tabledAbsent reports whether the tables rule out a path. They list files that are shipped and not those that
// scripts make, so under /etc and /var/lib they count only where no dependency brings programs.
func (m *newMachine) tabledAbsent(name string, untouched bool) bool {
	place, _ := index.PlaceOf(name)
	if place == "" || withinAny(name, "/usr/bin", "/usr/sbin", "/usr/local", "/usr/share/doc") ||
		isState(name) && !withinAny(name, "/etc/init.d") && (!untouched || productPart(name) == name) {
		return false
	}
	return m.inTables(system.AllDependencies, func(k *stock) shelleval.Truth { return k.has(place) }) == shelleval.No
}

// isTabled reports whether every promised system has a table.
func (s *installed) isTabled() bool {
	return !slices.ContainsFunc(s.life(), func(in *passage) bool { return index.Named(in.release.Name) == 0 })
}
