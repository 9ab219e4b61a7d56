package verify

import (
	"path"
	"regexp"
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
	// unseen are the dependencies beyond the view, whose content is not known.
	unseen []supplier
	// needs is what the hard relations bring, and wanted adds what is recommended or suggested.
	*needs
	wanted *needs
}

type supplier struct {
	artifact.Requirement
	// sibling means that it is tied to its dependent's version, as the packages
	// of one source are. Those share private libraries.
	sibling bool
	// optional is recommended, suggested, or an alternative to a given package.
	// Add-ons are, so it is not taken to hold private libraries.
	optional bool
	// direct is clear for a dependency's dependency.
	direct bool
	// dependent names the package that asks for it.
	dependent string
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
			optional := relation.Kind == artifact.Recommends || relation.Kind == artifact.Suggests
			if !slices.Contains(hardRelations, relation.Kind) && (!optional || queue[0] != pkg) {
				continue
			}
			providers := providersOf(p, relation)
			for _, provider := range providers {
				if !s.given[provider] {
					s.given[provider], queue = true, append(queue, provider)
				}
			}
			for _, choice := range relation.AnyOf {
				if len(providerIndex(p)[unqualified(choice.Name)]) == 0 {
					sibling := queue[0].Version == pkg.Version && isPinnedTo(choice, pkg.Version)
					s.unseen = append(s.unseen,
						supplier{choice, sibling, optional || len(providers) > 0, queue[0] == pkg, queue[0].Name})
				}
			}
		}
	}
	s.needs = needsOf(p, pkg, hardRelations...)
	s.wanted = needsOf(p, pkg, append([]artifact.RelationKind{artifact.Recommends, artifact.Suggests}, hardRelations...)...)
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

func isPinnedTo(requirement artifact.Requirement, version artifact.Version) bool {
	rest, found := strings.CutPrefix(withoutEpoch(requirement.Version), version.Upstream)
	return requirement.Operator == "=" ||
		found && version.Upstream != "" && (rest == "" || strings.ContainsAny(rest[:1], "-~+"))
}

func withoutEpoch(version string) string { return version[strings.IndexByte(version, ':')+1:] }

func (s *suppliers) any(test func(supplier) bool) bool { return slices.ContainsFunc(s.unseen, test) }

// required leaves out the optional dependencies.
func (s *suppliers) required() *suppliers {
	return &suppliers{
		of: s.of, given: s.given, needs: s.needs, wanted: s.wanted,
		unseen: slices.DeleteFunc(slices.Clone(s.unseen), func(d supplier) bool { return d.optional }),
	}
}

// hasSiblingPackage reports whether an unseen dependency looks like another part of the same product.
func (s *suppliers) hasSiblingPackage() bool {
	return s.any(func(dependency supplier) bool {
		return dependency.sibling || shareFirstWord(dependency.Name, s.of.Name)
	})
}

// mayOwn reports whether an unseen dependency could be the one to make a file or account of that name.
func (s *suppliers) mayOwn(name string) bool {
	return s.hasSiblingPackage() || s.any(func(dependency supplier) bool { return shareFirstWord(dependency.Name, name) })
}

// mayBringFiles reports whether an unseen dependency could bring more than shared libraries.
func (s *suppliers) mayBringFiles() bool {
	return s.any(func(dependency supplier) bool {
		name := dependency.Name
		return !slices.Contains([]string{"libc6", "glibc", "/bin/sh"}, name) && !strings.Contains(name, ".so") &&
			!strings.HasPrefix(name, "rtld(")
	})
}

// basicDependencies lists dependencies that bring no program or user that a product would call its own.
var basicDependencies = []string{
	"adduser", "bash", "ca-certificates", "coreutils", "debconf", "debconf-2.0", "glibc",
	"init-system-helpers", "lsb-base",
	"openssl", "passwd", "procps", "shadow-utils", "systemd", "sysvinit-utils", "util-linux", "zlib1g",
}

// mayBringPrograms reports whether an unseen dependency could bring programs or users.
func (s *suppliers) mayBringPrograms() bool {
	return s.any(func(need supplier) bool {
		isLibrary := strings.HasPrefix(need.Name, "lib") && !strings.Contains(need.Name, "-") ||
			strings.Contains(need.Name, "(")
		return !isLibrary && !path.IsAbs(need.Name) && !slices.Contains(basicDependencies, need.Name)
	})
}

// mentions reports whether the name of some dependency, seen or not, holds one of the words.
func (s *suppliers) mentions(words ...string) bool {
	holdsOne := func(name string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	for pkg := range s.given {
		if pkg != s.of && holdsOne(pkg.Name) {
			return true
		}
	}
	return s.any(func(dependency supplier) bool { return holdsOne(dependency.Name) })
}

var leadingWord = regexp.MustCompile(`^(?:lib)?([a-z]*)`)

// shareFirstWord reports whether the first word of one name begins the other's.
func shareFirstWord(a, b string) bool {
	const shortest = 3
	a, b = leadingWord.FindStringSubmatch(strings.ToLower(a))[1], leadingWord.FindStringSubmatch(strings.ToLower(b))[1]
	return min(len(a), len(b)) >= shortest && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
