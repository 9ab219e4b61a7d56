package system

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// machineArchs are the architectures that some machine of each package system has, in that system's spelling.
var machineArchs = map[artifact.Format][]string{
	artifact.Deb: strings.Fields(`all amd64 arm64 armhf armel i386 ppc64el s390x riscv64 loong64 mips64el mipsel mips
		mips64 ppc64 powerpc sparc64 alpha arc hppa ia64 loongarch64 m68k s390 sh4 sparc sw64 x32`),
	artifact.RPM: strings.Fields(`noarch x86_64 aarch64 armv7hl i686 ppc64le s390x riscv64 loongarch64 mips64el mipsel
		mips mips64 ppc64 ppc sparc64 x86_64_v2 x86_64_v3 x86_64_v4 i386 i486 i586 athlon armv5tel armv5tejl armv6l
		armv6hl armv7l armv7hnl armv8l armv8hl ppc64p7 s390 sparcv9 alpha ia64 sw_64 src nosrc`),
}

// TakesArch reports whether some machine installs a package that names an architecture so.
func (s *PackageSystem) TakesArch(name string) bool {
	// dpkg writes another kernel or libc in front, as in hurd-i386, but never plain Linux.
	if i := strings.LastIndexByte(name, '-'); i > 0 && name[:i] != "linux" && s.Format == artifact.Deb {
		name = name[i+1:]
	}
	return slices.Contains(machineArchs[s.Format], name)
}

// ArchRemedy says how to spell an architecture that TakesArch refuses.
func (s *PackageSystem) ArchRemedy(name string) string {
	for _, known := range machineArchs[s.Format] {
		if CodeArch(known) == CodeArch(strings.ToLower(name)) {
			return fmt.Sprintf("Write the architecture as %s does, such as `%s`.", s.Manager, known)
		}
	}
	return fmt.Sprintf("Name one architecture as %s does, such as `%s`, or `%s` for a package with no native code.",
		s.Manager, machineArchs[s.Format][1], machineArchs[s.Format][0])
}

// RichDependencies is rpm's name for relations such as "(a or b)".
const RichDependencies = "RichDependencies"

// LacksFeature reports whether the release's rpm is known to be without an rpmlib() feature.
func (r OSRelease) LacksFeature(feature string) bool {
	hasRPM411 := r.Name == "el-7" || r.Name == "amazonlinux-2"
	return hasRPM411 && slices.Contains([]string{RichDependencies, "LargeFiles", "CaretInVersions"}, feature)
}

// mergedDirs lead into /usr.
var mergedDirs = []string{"/bin/", "/sbin/", "/lib/", "/lib64/", "/lib32/"}

// Spellings lists a Linux path and, if it has one, its other name under a merged /usr.
func Spellings(name string) []string {
	short, inUsr := strings.CutPrefix(name, "/usr")
	switch {
	case !slices.ContainsFunc(mergedDirs, func(dir string) bool { return strings.HasPrefix(short, dir) }):
		return []string{name}
	case inUsr:
		return []string{name, short}
	}
	return []string{name, "/usr" + name}
}
