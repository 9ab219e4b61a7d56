package system

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// OSRelease is one name that `supports` accepts. Where the name covers several
// minor releases, the figures are the oldest one's.
type OSRelease struct {
	// Name is Family, a hyphen and the release's number.
	Name   string
	Family string
	Title  string
	// System is the only package system that a promise of this release binds.
	System *PackageSystem

	// MacOS is set for macOS releases, and the rest for Linux ones.
	MacOS Version

	Glibc Version
	// GLIBCXX and CXXABI are libstdc++'s newest symbol versions, and GCC is
	// the compiler that libstdc++ and libgcc come from. They are zero if unknown.
	GLIBCXX, CXXABI, GCC Version
	// Zstd is set if the package manager unpacks zstd.
	Zstd bool
	// ISALevel is the x86-64 level that every supported processor has.
	ISALevel int
	// ARM64PageSize is the page size of the default arm64 kernel.
	ARM64PageSize uint64
}

// Unpacks reports whether the release's installer reads a compression format.
func (r OSRelease) Unpacks(codec artifact.Codec) bool {
	return !slices.Contains(r.System.Unpacking.RefusedCodecs, codec) && (codec != artifact.Zstd || r.Zstd)
}

// OSReleases lists every known release, each family from its oldest.
func OSReleases() []OSRelease { return slices.Clone(releases) }

// Lookup finds a release by its name. The error lists the names that come near.
func Lookup(name string) (OSRelease, error) {
	spelled := strings.ToLower(name)
	number := strings.TrimLeft(spelled, "abcdefghijklmnopqrstuvwxyz-_ ")
	family := strings.TrimRight(strings.TrimSuffix(spelled, number), "-_ ")
	if usual, isAlias := familyAliases[family]; isAlias {
		family = usual
	}
	var sameFamily, families []string
	for _, release := range releases {
		if release.Name == family+"-"+number {
			return release, nil
		}
		if release.Family == family {
			sameFamily = append(sameFamily, release.Name)
		}
		families = append(families, release.Family+"-N")
	}
	if version, valid := ParseVersion(number); family == "macos" && valid && isMacOSRelease(version) {
		return macOS(number), nil
	}
	if sameFamily == nil {
		sameFamily = slices.Compact(families)
	}
	return OSRelease{}, fmt.Errorf("%q is not a known system; use one of %s", name, strings.Join(sameFamily, ", "))
}

// isMacOSRelease accepts any point release of a known macOS, such as 12.3.
func isMacOSRelease(version Version) bool {
	return slices.ContainsFunc(releases, func(r OSRelease) bool { return r.MacOS != 0 && r.MacOS == version.Release() })
}

var familyAliases = map[string]string{
	"rhel": "el", "rocky": "el", "almalinux": "el", "centos": "el", "amzn": "amazonlinux", "amazon-linux": "amazonlinux",
}
