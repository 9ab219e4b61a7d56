package supply

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/index"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// Offers says whether a release's own repository meets a requirement. Absent
// needs positive evidence, and a name that a table merely lacks is Unknown.
// The reason is empty unless the state is one of those two, and if there is no table to ask.
func Offers(release system.OSRelease, need artifact.Requirement) (state State, reason string) {
	base, name := release.System.Base, release.System.Relations.Unqualified(need.Name)
	if soname, rest, isSoname := strings.Cut(name, "("); isSoname {
		symbols, _, _ := strings.Cut(rest, ")")
		if has, lacks := release.Lacks(soname, symbols); lacks {
			return Absent, release.Title + " has " + has
		}
		return Unknown, ""
	}
	if series := Series(release, name); series != "" {
		if holds, known := SeriesMeets(release.System.Versions, series, need); known && !holds {
			return Absent, fmt.Sprintf("%s has %s %s", release.Title, name, series)
		}
		return Likely, ""
	}
	table, exact := Table(release)
	switch {
	case base.Indexed && table.Package(name) != nil:
		return Likely, ""
	case slices.Contains(base.ForeignNames, name), !base.Indexed && isDebianLibrary(release, name):
		return Absent, fmt.Sprintf("%s does not use %s, which is the other family's name", release.Title, name)
	case !base.Indexed:
		return Unknown, ""
	}
	// The nearest table says how libraries are named, but not which numbers the release has.
	if own, numbered := successor(table, name); own != "" && (exact || !numbered) {
		if !exact {
			return Absent, fmt.Sprintf("%s puts a number in this library's name, as in %s", release.Title, own)
		}
		return Absent, fmt.Sprintf("%s has no %s: its package of that library is %s", release.Title, name, own)
	}
	if !exact {
		return Unknown, ""
	}
	for _, suite := range index.Suites {
		if suite.Release.Package(name) != nil && isLibraryPackage(name) {
			return Absent, fmt.Sprintf("%s is a library of %s, which %s does not have", name, suite.Name, release.Title)
		}
	}
	return Unknown, release.Title + " has no " + name
}

var numberedLibrary = regexp.MustCompile(`^(lib.*?)-?(\d+(?:\.\d+)*)(?:t64)?$`)

// successor finds a table's package of a library that is named without its number, or with an
// earlier one. A later number is no evidence: it may come from a backport or a vendor.
func successor(table index.Release, name string) (own string, numbered bool) {
	stem, number := name, ""
	if parts := numberedLibrary.FindStringSubmatch(name); parts != nil {
		stem, number = parts[1], parts[2]
	}
	if !strings.HasPrefix(stem, "lib") {
		return "", false
	}
	for _, pkg := range table.WithPrefix(stem) {
		switch parts := numberedLibrary.FindStringSubmatch(pkg.Name); {
		case parts == nil, pkg.Is(index.Virtual):
		case parts[1] == name && inAnyTable(name) == nil:
			return pkg.Name, false
		case parts[1] == stem && number != "" && system.Dpkg.Versions.Compare(
			artifact.Version{Upstream: number}, artifact.Version{Upstream: parts[2]}) < 0:
			own = pkg.Name
		}
	}
	return own, true
}

// Series is the start of a package's version that holds throughout a release, or "" if it is not known.
func Series(release system.OSRelease, name string) string {
	switch table, exact := Table(release); {
	case name == release.System.Base.LibcPackage:
		return release.Glibc.String()
	case name == release.System.Base.CXXPackage && release.GCC != 0:
		return strings.TrimSuffix(release.GCC.String(), ".9")
	case exact:
		// A provider may have another version.
		if pkg := table.Package(name); pkg != nil && len(pkg.Providers()) == 0 {
			return pkg.Series
		}
	}
	return ""
}

var leadingNumbers = regexp.MustCompile(`^\d+(\.\d+)*`)

// SeriesMeets says whether the versions that start with a series meet a requirement, if all agree.
func SeriesMeets(scheme version.Scheme, series string, need artifact.Requirement) (holds, known bool) {
	if need.Operator == "" {
		return true, true
	}
	have, want := version.Split(series), version.Split(need.Version)
	numbers, depth := strings.Split(leadingNumbers.FindString(want.Upstream), "."), strings.Count(have.Upstream, ".")+1
	cut := artifact.Version{Epoch: want.Epoch, Upstream: strings.Join(numbers[:min(len(numbers), depth)], ".")}
	switch order := scheme.Compare(have, cut); {
	case cut.Upstream == "":
		return false, false
	case order != 0:
		return admits(need.Operator, order), true
	// No version of a series is below the bare series.
	case need.Operator == "<" && strings.TrimSuffix(want.Upstream, "~") == cut.Upstream && want.Release == "":
		return false, true
	}
	return false, false
}

// Meets reports whether a version meets a requirement.
func Meets(s *system.PackageSystem, have artifact.Version, need artifact.Requirement) bool {
	want := version.Split(need.Version)
	if s.Relations.ReleaseOptional && (want.Release == "" || have.Release == "") {
		have.Release, want.Release = "", ""
	}
	return need.Operator == "" || admits(need.Operator, s.Versions.Compare(have, want))
}

func admits(operator string, order int) bool {
	return order < 0 && strings.Contains(operator, "<") || order > 0 && strings.Contains(operator, ">") ||
		order == 0 && strings.Contains(operator, "=")
}

// numberedInRPM are the packages of Enterprise Linux and its add-ons that happen to follow Debian's naming rule.
var numberedInRPM = regexp.MustCompile(`^lib(nsl2|pq5|(gfortran|[a-z]+san)\d+)$`)

// isDebianLibrary reports whether Debian names a package for its soname, which among the rpm systems only SUSE does.
func isDebianLibrary(release system.OSRelease, name string) bool {
	if release.Family == "sles" || !isLibraryPackage(name) || numberedInRPM.MatchString(name) {
		return false
	}
	pkg := inAnyTable(name)
	return pkg != nil && slices.ContainsFunc(pkg.Places(), func(place index.Place) bool {
		return strings.Contains(string(place), ".so.") && IsNamedFor(name, string(place[1:]))
	})
}

// IsEssential reports whether the package manager refuses to remove a package.
func IsEssential(release system.OSRelease, name string) bool {
	table, exact := Table(release)
	if name == release.System.Base.LibcPackage || !exact {
		return name == release.System.Base.LibcPackage
	}
	pkg := table.Package(name)
	return pkg != nil && pkg.Is(index.Essential)
}

// IsDistributed reports whether any table has a library, which is then not one product's own.
func IsDistributed(soname string) bool {
	return slices.ContainsFunc(index.Suites, func(suite index.Suite) bool {
		return suite.Release.Owner(index.Place(index.Libraries+soname), index.Place(index.UsrLib+soname)) != nil
	})
}
