package verify

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/facts"
	"github.com/pkgtool/pkgtool/internal/linkage"
	"github.com/pkgtool/pkgtool/internal/platform"
)

// suppliers is what a package's relations bring onto the machine.
type suppliers struct {
	// given holds the package itself and its dependencies within the view.
	given map[*facts.Package]bool
	// unseen are the dependencies beyond the view, whose content is not known.
	unseen []supplier
	// linked lists the libraries that the package's code names.
	linked []string
}

type supplier struct {
	artifact.Requirement
	// sibling means that it is tied to its dependent's version, as the packages
	// of one source are. Those share private libraries.
	sibling bool
	// optional is only recommended or suggested. Add-ons are, so it counts only
	// where it is named for a library.
	optional bool
	// direct is clear for a dependency's dependency.
	direct bool
}

// providerIndex finds the view's packages by the names that they answer to.
var providerIndex = shared(func(p *pass) map[string][]*facts.Package {
	index := map[string][]*facts.Package{}
	for _, pkg := range p.Packages {
		index[pkg.Name] = append(index[pkg.Name], pkg)
		for _, provided := range related(pkg, artifact.Provides) {
			index[provided.Name] = append(index[provided.Name], pkg)
		}
	}
	return index
})

func related(pkg *facts.Package, kinds ...artifact.RelationKind) (requirements []artifact.Requirement) {
	for _, relation := range pkg.Relations {
		if slices.Contains(kinds, relation.Kind) {
			requirements = append(requirements, relation.AnyOf...)
		}
	}
	return requirements
}

var (
	hardRelations  = []artifact.RelationKind{artifact.Depends, artifact.PreDepends, artifact.PostDepends}
	knownSuppliers = shared(func(*pass) map[*facts.Package]*suppliers { return map[*facts.Package]*suppliers{} })
)

// suppliersOf follows a package's dependencies through the view. Its own
// recommendations count too: that is where the needs of optional parts go.
func suppliersOf(p *pass, pkg *facts.Package) *suppliers {
	if known := knownSuppliers(p)[pkg]; known != nil {
		return known
	}
	s := &suppliers{given: map[*facts.Package]bool{pkg: true}}
	for _, entry := range nativeCode(p).Native {
		if entry.Package == pkg {
			s.linked = append(s.linked, linkage.Needs(entry.Object.Image(p.Arch))...)
		}
	}
	s.linked = slices.Compact(slices.Sorted(slices.Values(s.linked)))
	for queue := []*facts.Package{pkg}; len(queue) > 0; queue = queue[1:] {
		requirements := related(queue[0], hardRelations...)
		required := len(requirements)
		if queue[0] == pkg {
			requirements = append(requirements, related(pkg, artifact.Recommends, artifact.Suggests)...)
		}
		for i, requirement := range requirements {
			name, _, _ := strings.Cut(requirement.Name, ":")
			providers := providerIndex(p)[name]
			if len(providers) == 0 {
				sibling := queue[0].Version == pkg.Version && isTiedTo(requirement, pkg.Version)
				s.unseen = append(s.unseen, supplier{requirement, sibling, i >= required, queue[0] == pkg})
			}
			for _, provider := range providers {
				if !s.given[provider] {
					s.given[provider], queue = true, append(queue, provider)
				}
			}
		}
	}
	knownSuppliers(p)[pkg] = s
	return s
}

func isTiedTo(requirement artifact.Requirement, version artifact.Version) bool {
	rest, found := strings.CutPrefix(withoutEpoch(requirement.Version), version.Upstream)
	return requirement.Operator == "=" || found && version.Upstream != "" && (rest == "" || strings.ContainsAny(rest[:1], "-~+"))
}

// mayBePrivateHost reports whether a dependency could hold its dependent's private libraries.
func (s supplier) mayBePrivateHost() bool {
	return !s.optional && !holdsNoLibrary.MatchString(s.Name) && !strings.HasSuffix(s.Name, "-common")
}

func withoutEpoch(version string) string { return version[strings.IndexByte(version, ':')+1:] }

func (s *suppliers) any(test func(supplier) bool) bool { return slices.ContainsFunc(s.unseen, test) }

// declares reports whether an unseen dependency is named for a library.
func (s *suppliers) declares(soname string) bool {
	return s.any(func(dependency supplier) bool { return isNamedFor(dependency.Name, soname) })
}

// packageSuffix is what a library package adds to its library's stem.
var packageSuffix = regexp.MustCompile(`^(libs?|compat)?([0-9].*)?$`)

func isNamedFor(dependency, soname string) bool {
	if strings.Contains(dependency, ".so") {
		return dependency == soname || strings.HasPrefix(dependency, soname+"(")
	}
	if strings.HasSuffix(dependency, "-common") {
		return false
	}
	dependency, _, _ = strings.Cut(dependency, "(")
	common, _ := platform.CommonLibrary(soname)
	return slices.ContainsFunc(append([]string{platform.Stem(soname), platform.SeriesStem(soname)}, common.Packages...), func(stem string) bool {
		suffix, found := strings.CutPrefix(platform.Stem(dependency), stem)
		return found && stem != "" && packageSuffix.MatchString(suffix)
	})
}

var (
	// holdsNoLibrary matches glibc, whose libraries are known, rpm's
	// capabilities, and the packages that by convention hold no code.
	holdsNoLibrary = regexp.MustCompile(`^(libc6|glibc|libgcc.*|/.*|rtld\(.*|rpmlib\(.*|config\(.*|.*\.so.*|.*-(data|docs?|l10n|locales?|filesystem))$`)
	digitRuns      = regexp.MustCompile(`[0-9]+`)
)

// mayHoldLibraries reports whether any unseen dependency could hold a library.
func (s *suppliers) mayHoldLibraries() bool {
	return s.any(func(dependency supplier) bool { return !holdsNoLibrary.MatchString(dependency.Name) })
}

// hasSibling reports whether an unseen package of the same source could.
func (s *suppliers) hasSibling() bool {
	return s.any(func(dependency supplier) bool {
		return dependency.sibling && dependency.mayBePrivateHost()
	})
}

// hasFamilyFor looks for a package of several libraries, most of which it is not
// named for. Either it has their ABI number, or nothing else explains why it is
// needed. The numbers 0 and 1 are too common to say much.
func (s *suppliers) hasFamilyFor(soname string, trustAnyNumber bool) bool {
	_, version, _ := strings.Cut(soname, ".so.")
	number := digitRuns.FindString(version)
	telling := trustAnyNumber || number != "0" && number != "1"
	return s.any(func(dependency supplier) bool {
		numbers := digitRuns.FindAllString(dependency.Name, -1)
		if !strings.HasPrefix(dependency.Name, "lib") || numbers == nil || holdsNoLibrary.MatchString(dependency.Name) {
			return false
		}
		return telling && slices.Contains(numbers, number) || dependency.direct && !dependency.optional &&
			!slices.ContainsFunc(s.linked, func(name string) bool {
				return isNamedFor(dependency.Name, name) || areNamesakes(dependency.Name, name)
			})
	})
}

// hasNamesake reports whether an unseen dependency's name starts as one of the words does.
func (s *suppliers) hasNamesake(words ...string) bool {
	return s.any(func(dependency supplier) bool {
		return dependency.mayBePrivateHost() && slices.ContainsFunc(words, func(word string) bool { return areNamesakes(dependency.Name, word) })
	})
}

var leadingWord = regexp.MustCompile(`^(?:lib)?([a-z]*)`)

// areNamesakes reports whether the first word of one name begins the other's.
func areNamesakes(a, b string) bool {
	const shortest = 3
	a, b = leadingWord.FindStringSubmatch(strings.ToLower(a))[1], leadingWord.FindStringSubmatch(strings.ToLower(b))[1]
	return min(len(a), len(b)) >= shortest && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
