package verify

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// mayBePrivateHost reports whether a dependency could hold its dependent's private libraries.
func (s supplier) mayBePrivateHost() bool {
	return !s.optional && !holdsNoLibrary.MatchString(s.Name) && !s.isCommonData()
}

// isCommonData tells the -common packages apart. What a product's programs have in
// common is often a library; what libraries, or several products, have in common is data.
func (s supplier) isCommonData() bool {
	ofLibrary := strings.HasPrefix(s.dependent, "lib") || strings.HasSuffix(s.dependent, "-libs")
	return strings.HasSuffix(s.Name, "-common") && (ofLibrary || !s.sibling && !shareFirstWord(s.Name, s.dependent))
}

// claims reports whether a package's own metadata says that it holds a library.
func claims(pkg *inventory.Package, soname string) bool {
	return slices.ContainsFunc(related(pkg, artifact.Provides), func(provided artifact.Requirement) bool {
		return strings.HasPrefix(provided.Name, soname+"(")
	}) || slices.ContainsFunc(pkg.Deb.Shlibs, func(line string) bool {
		name, version, _ := strings.Cut(line, " ")
		return soname == name+".so."+version || soname == name+"-"+version+".so"
	})
}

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
	if strings.HasSuffix(dependency, "-common") || isForOtherABI(dependency, soname) {
		return false
	}
	dependency, _, _ = strings.Cut(dependency, "(")
	common, _ := system.CommonLibrary(soname)
	return slices.ContainsFunc(append([]string{system.Stem(soname), system.SeriesStem(soname)}, common.Packages...),
		func(stem string) bool {
			suffix, found := strings.CutPrefix(system.Stem(dependency), stem)
			return found && stem != "" && packageSuffix.MatchString(suffix)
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
	_, isCommon := system.CommonLibrary(soname)
	return isCommon && digitRuns.FindString(number) != digitRuns.FindString(version)
}

var (
	// holdsNoLibrary matches glibc, whose libraries are known, rpm's
	// capabilities, and the packages that by convention hold no code.
	holdsNoLibrary = regexp.MustCompile(
		`^(libc6|glibc|libgcc.*|/.*|rtld\(.*|rpmlib\(.*|config\(.*|.*\.so.*|.*-(data|docs?|l10n|locales?|filesystem))$`)
	digitRuns = regexp.MustCompile(`[0-9]+`)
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
		return telling && slices.Contains(numbers, number) ||
			dependency.direct && !dependency.optional && !system.CommonPackage(dependency.Name) &&
				!slices.ContainsFunc(s.linked, func(name string) bool {
					return isNamedFor(dependency.Name, name) || shareFirstWord(dependency.Name, name)
				})
	})
}

// hasSimilarName reports whether an unseen dependency's name starts as one of the words does.
func (s *suppliers) hasSimilarName(words ...string) bool {
	return s.any(func(dependency supplier) bool {
		return dependency.mayBePrivateHost() &&
			slices.ContainsFunc(words, func(word string) bool { return shareFirstWord(dependency.Name, word) })
	})
}
