package verify

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/facts"
	"github.com/pkgtool/pkgtool/internal/lazy"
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
	// optional is recommended, suggested, or an alternative to a given package.
	// Add-ons are, so it is not taken to hold private libraries.
	optional bool
	// direct is clear for a dependency's dependency.
	direct bool
	// ofLibrary means that its dependent is a library package.
	ofLibrary bool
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
					sibling := queue[0].Version == pkg.Version && isTiedTo(choice, pkg.Version)
					s.unseen = append(s.unseen, supplier{choice, sibling, optional || len(providers) > 0, queue[0] == pkg, isLibraryPackage(queue[0].Name)})
				}
			}
		}
	}
	knownSuppliers(p)[pkg] = s
	return s
}

func providersOf(p *pass, relation artifact.Relation) (providers []*facts.Package) {
	for _, choice := range relation.AnyOf {
		providers = append(providers, providerIndex(p)[unqualified(choice.Name)]...)
	}
	return providers
}

// unqualified drops the architecture from a name such as "python3:any".
func unqualified(name string) string {
	name, _, _ = strings.Cut(name, ":")
	return name
}

func isTiedTo(requirement artifact.Requirement, version artifact.Version) bool {
	rest, found := strings.CutPrefix(withoutEpoch(requirement.Version), version.Upstream)
	return requirement.Operator == "=" || found && version.Upstream != "" && (rest == "" || strings.ContainsAny(rest[:1], "-~+"))
}

// mayBePrivateHost reports whether a dependency could hold its dependent's private libraries.
// What programs have in common is often a library; what libraries have in common is data.
func (s supplier) mayBePrivateHost() bool {
	return !s.optional && !holdsNoLibrary().MatchString(s.Name) && (!s.ofLibrary || !strings.HasSuffix(s.Name, "-common"))
}

func isLibraryPackage(name string) bool {
	return strings.HasPrefix(name, "lib") || strings.HasSuffix(name, "-libs")
}

// claims reports whether a package's own metadata says that it holds a library.
func claims(pkg *facts.Package, soname string) bool {
	return slices.ContainsFunc(related(pkg, artifact.Provides), func(provided artifact.Requirement) bool {
		return strings.HasPrefix(provided.Name, soname+"(")
	}) || slices.ContainsFunc(pkg.Deb.Shlibs, func(line string) bool {
		name, version, _ := strings.Cut(line, " ")
		return soname == name+".so."+version || soname == name+"-"+version+".so"
	})
}

func withoutEpoch(version string) string { return version[strings.IndexByte(version, ':')+1:] }

func (s *suppliers) any(test func(supplier) bool) bool { return slices.ContainsFunc(s.unseen, test) }

// declares reports whether an unseen dependency is named for a library.
func (s *suppliers) declares(soname string) bool {
	return s.any(func(dependency supplier) bool { return isNamedFor(dependency.Name, soname) })
}

// packageSuffix is what a library package adds to its library's stem.
var packageSuffix = lazy.Regexp(`^(libs?|compat)?([0-9].*)?$`)

func isNamedFor(dependency, soname string) bool {
	if strings.Contains(dependency, ".so") {
		return dependency == soname || strings.HasPrefix(dependency, soname+"(")
	}
	if strings.HasSuffix(dependency, "-common") || isForOtherABI(dependency, soname) {
		return false
	}
	dependency, _, _ = strings.Cut(dependency, "(")
	common, _ := platform.CommonLibrary(soname)
	return slices.ContainsFunc(append([]string{platform.Stem(soname), platform.SeriesStem(soname)}, common.Packages...), func(stem string) bool {
		suffix, found := strings.CutPrefix(platform.Stem(dependency), stem)
		return found && stem != "" && packageSuffix().MatchString(suffix)
	})
}

// isForOtherABI reports whether a package is that of a well-known library, but
// numbered for another SONAME, as libssl1.1 is for libssl.so.3.
func isForOtherABI(dependency, soname string) bool {
	name, version, versioned := strings.Cut(soname, ".so.")
	number, named := strings.CutPrefix(strings.TrimSuffix(dependency, "t64"), name)
	if !versioned || !named || number == "" || strings.Trim(number, "0123456789.") != "" {
		return false
	}
	_, isCommon := platform.CommonLibrary(soname)
	return isCommon && digitRuns().FindString(number) != digitRuns().FindString(version)
}

var (
	// holdsNoLibrary matches glibc, whose libraries are known, rpm's
	// capabilities, and the packages that by convention hold no code.
	holdsNoLibrary = lazy.Regexp(`^(libc6|glibc|libgcc.*|/.*|rtld\(.*|rpmlib\(.*|config\(.*|.*\.so.*|.*-(data|docs?|l10n|locales?|filesystem))$`)
	digitRuns      = lazy.Regexp(`[0-9]+`)
)

// mayHoldLibraries reports whether any unseen dependency could hold a library.
func (s *suppliers) mayHoldLibraries() bool {
	return s.any(func(dependency supplier) bool { return !holdsNoLibrary().MatchString(dependency.Name) })
}

// required leaves out the optional dependencies.
func (s *suppliers) required() *suppliers {
	return &suppliers{given: s.given, linked: s.linked, unseen: slices.DeleteFunc(slices.Clone(s.unseen), func(d supplier) bool { return d.optional })}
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
	number := digitRuns().FindString(version)
	telling := trustAnyNumber || number != "0" && number != "1"
	return s.any(func(dependency supplier) bool {
		numbers := digitRuns().FindAllString(dependency.Name, -1)
		if !strings.HasPrefix(dependency.Name, "lib") || numbers == nil || holdsNoLibrary().MatchString(dependency.Name) {
			return false
		}
		return telling && slices.Contains(numbers, number) || dependency.direct && !dependency.optional && !platform.CommonPackage(dependency.Name) &&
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

var leadingWord = lazy.Regexp(`^(?:lib)?([a-z]*)`)

// areNamesakes reports whether the first word of one name begins the other's.
func areNamesakes(a, b string) bool {
	const shortest = 3
	a, b = leadingWord().FindStringSubmatch(strings.ToLower(a))[1], leadingWord().FindStringSubmatch(strings.ToLower(b))[1]
	return min(len(a), len(b)) >= shortest && (strings.HasPrefix(a, b) || strings.HasPrefix(b, a))
}
