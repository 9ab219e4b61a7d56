package verify

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// suppliers is what a package's relations bring onto the machine.
type suppliers struct {
	of *inventory.Package
	// given holds the package itself and its dependencies within the view.
	given map[*inventory.Package]bool
	// needs is what the hard relations bring, and wanted adds what is recommended or suggested.
	*needs
	wanted *needs
}

// providerIndex finds the view's packages by the names that they answer to.
var providerIndex = shared(func(p *pass) map[string][]*inventory.Package {
	index := map[string][]*inventory.Package{}
	for _, pkg := range p.Packages {
		index[pkg.Name] = append(index[pkg.Name], pkg)
		for _, provided := range related(pkg, artifact.Provides) {
			index[provided.Name] = append(index[provided.Name], pkg)
		}
	}
	return index
})

func related(pkg *inventory.Package, kinds ...artifact.RelationKind) (requirements []artifact.Requirement) {
	for _, relation := range pkg.Relations {
		if slices.Contains(kinds, relation.Kind) {
			requirements = append(requirements, relation.AnyOf...)
		}
	}
	return requirements
}

var (
	hardRelations  = []artifact.RelationKind{artifact.Depends, artifact.PreDepends, artifact.PostDepends}
	weakRelations  = []artifact.RelationKind{artifact.Recommends, artifact.Suggests}
	knownSuppliers = shared(func(*pass) map[*inventory.Package]*suppliers { return map[*inventory.Package]*suppliers{} })
)

// suppliersOf follows a package's dependencies through the view. Its own
// recommendations count too: that is where the needs of optional parts go.
func suppliersOf(p *pass, pkg *inventory.Package) *suppliers {
	if known := knownSuppliers(p)[pkg]; known != nil {
		return known
	}
	s := &suppliers{of: pkg, given: map[*inventory.Package]bool{pkg: true}}
	for queue := []*inventory.Package{pkg}; len(queue) > 0; queue = queue[1:] {
		for _, relation := range queue[0].Relations {
			optional := slices.Contains(weakRelations, relation.Kind)
			if !slices.Contains(hardRelations, relation.Kind) && (!optional || queue[0] != pkg) {
				continue
			}
			for _, provider := range providersOf(p, relation) {
				if !s.given[provider] {
					s.given[provider], queue = true, append(queue, provider)
				}
			}
		}
	}
	s.needs = needsOf(p, pkg, hardRelations...)
	s.binding = true
	s.wanted = needsOf(p, pkg, slices.Concat(hardRelations, weakRelations)...)
	knownSuppliers(p)[pkg] = s
	return s
}

func providersOf(p *pass, relation artifact.Relation) (providers []*inventory.Package) {
	for _, choice := range relation.AnyOf {
		providers = append(providers, providerIndex(p)[p.System.Relations.Unqualified(choice.Name)]...)
	}
	return providers
}

// unqualified drops the architecture from a name such as "python3:any".
func unqualified(name string) string {
	name, _, _ = strings.Cut(name, ":")
	return name
}

func withoutEpoch(version string) string { return version[strings.IndexByte(version, ':')+1:] }

// brings reports whether a dependency, given or not, installs a package.
func (s *suppliers) brings(name string) bool {
	for pkg := range s.given {
		if pkg != s.of && pkg.Name == name {
			return true
		}
	}
	return s.installs(name).there()
}
