package system

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// linuxABI is what one architecture's glibc calls things.
type linuxABI struct {
	machine string
	// triplets name Debian's library directories.
	triplets     []string
	interpreters []string
	narrow       bool
}

var linuxABIs = map[artifact.Arch]linuxABI{
	artifact.AMD64: {"x86_64", []string{"x86_64-linux-gnu"}, []string{"/lib64/ld-linux-x86-64.so.2"}, false},
	artifact.ARM64: {"aarch64", []string{"aarch64-linux-gnu"}, []string{"/lib/ld-linux-aarch64.so.1"}, false},

	"386": {"i686", []string{"i386-linux-gnu"}, []string{"/lib/ld-linux.so.2"}, true},
	"x32": {"x86_64", []string{"x86_64-linux-gnux32"}, []string{"/libx32/ld-linux-x32.so.2"}, true},
	"arm": {
		"v7l", []string{"arm-linux-gnueabihf", "arm-linux-gnueabi"},
		[]string{"/lib/ld-linux-armhf.so.3", "/lib/ld-linux.so.3"}, true,
	},
	"ppc":     {"ppc", []string{"powerpc-linux-gnu"}, []string{"/lib/ld.so.1"}, true},
	"ppc64":   {"ppc64", []string{"powerpc64-linux-gnu"}, []string{"/lib64/ld64.so.1"}, false},
	"ppc64le": {"ppc64le", []string{"powerpc64le-linux-gnu"}, []string{"/lib64/ld64.so.2"}, false},
	"s390":    {"s390", []string{"s390-linux-gnu"}, []string{"/lib/ld.so.1"}, true},
	"s390x":   {"s390x", []string{"s390x-linux-gnu"}, []string{"/lib/ld64.so.1"}, false},
	"riscv64": {"riscv64", []string{"riscv64-linux-gnu"}, []string{"/lib/ld-linux-riscv64-lp64d.so.1"}, false},
	"loong64": {
		"loongarch64", []string{"loongarch64-linux-gnu"}, []string{"/lib64/ld-linux-loongarch-lp64d.so.1"}, false,
	},
	"mips":     {"mips", []string{"mips-linux-gnu"}, []string{"/lib/ld.so.1"}, true},
	"mipsle":   {"mips", []string{"mipsel-linux-gnu"}, []string{"/lib/ld.so.1"}, true},
	"mips64":   {"mips64", []string{"mips64-linux-gnuabi64"}, []string{"/lib64/ld.so.1"}, false},
	"mips64le": {"mips64", []string{"mips64el-linux-gnuabi64"}, []string{"/lib64/ld.so.1"}, false},
	"sparc64":  {"sparc64", []string{"sparc64-linux-gnu"}, []string{"/lib64/ld-linux.so.2"}, false},
}

// Machine is the value of ld.so's $PLATFORM on a baseline processor.
func Machine(arch artifact.Arch) string { return linuxABIs[arch].machine }

// Interpreters lists the paths of glibc's ld.so.
func Interpreters(arch artifact.Arch) []string { return linuxABIs[arch].interpreters }

// LibraryDirs lists where an unconfigured machine finds libraries. The first gives ld.so's $LIB.
func (b Base) LibraryDirs(arch artifact.Arch) []string {
	abi := linuxABIs[arch]
	var dirs []string
	if b.Multiarch {
		for _, triplet := range abi.triplets {
			dirs = append(dirs, "/lib/"+triplet, "/usr/lib/"+triplet, "/usr/local/lib/"+triplet)
		}
		dirs = append(dirs, "/usr/local/lib")
	}
	if b.Lib64 && !abi.narrow {
		dirs = append(dirs, "/lib64", "/usr/lib64")
	}
	// On the rpm systems ldconfig scans these too, whatever the word size.
	return append(dirs, "/lib", "/usr/lib")
}

// IsMusl reports whether an interpreter or a needed library is musl's libc.
func IsMusl(name string) bool {
	leaf := path.Base(name)
	return strings.HasPrefix(leaf, "ld-musl-") || strings.HasPrefix(leaf, "libc.musl-") || name == "libc.so"
}

// glibcLibraries leaves out libcrypt and libnsl, which newer systems package apart.
var glibcLibraries = strings.Fields(`
	libc.so.6 libm.so.6 libmvec.so.1 libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1 libresolv.so.2 libanl.so.1
	libBrokenLocale.so.1 libthread_db.so.1 libc_malloc_debug.so.0 libnss_files.so.2 libnss_dns.so.2 libnss_compat.so.2`)

// InGlibc reports whether glibc itself supplies a library.
func InGlibc(soname string) bool {
	return slices.Contains(glibcLibraries, soname) ||
		strings.HasPrefix(soname, "ld-linux") || strings.HasPrefix(soname, "ld64.so.") || soname == "ld.so.1"
}

// BaseLibrary reports whether every system has a library: glibc's own, and
// libgcc, which glibc needs to cancel a thread.
func BaseLibrary(soname string) bool { return InGlibc(soname) || soname == "libgcc_s.so.1" }

// glibcMarkers are the symbol versions that have no number, with the first
// glibc release to define each.
var glibcMarkers = map[string]Version{
	"GLIBC_ABI_DT_RELR": V(2, 36), "GLIBC_ABI_GNU2_TLS": V(2, 43), "GLIBC_ABI_DT_X86_64_PLT": V(2, 43),
	"GLIBC_ABI_GNU_TLS": V(2, 43),
}

// GlibcFor gives the first glibc that defines a symbol version, or zero.
func GlibcFor(version string) Version {
	if number, isGlibc := strings.CutPrefix(version, "GLIBC_"); isGlibc {
		if parsed, numbered := ParseVersion(number); numbered {
			return parsed
		}
	}
	return glibcMarkers[version]
}

// Lacks reports whether the release's copy of a library is known not to define
// a symbol version, and if so what the release has instead.
func (r OSRelease) Lacks(soname, version string) (has string, lacks bool) {
	series, number, _ := strings.Cut(version, "_")
	needed, _ := ParseVersion(number)
	switch {
	case InGlibc(soname):
		return "glibc " + r.Glibc.String(), GlibcFor(version) > r.Glibc
	case r.GCC == 0:
		return "", false
	case soname == "libstdc++.so.6" && series == "GLIBCXX":
		return "GLIBCXX_" + r.GLIBCXX.String(), needed > r.GLIBCXX
	case soname == "libstdc++.so.6" && series == "CXXABI":
		return "CXXABI_" + r.CXXABI.String(), needed > r.CXXABI
	case soname == "libgcc_s.so.1" && series == "GCC":
		return "the libgcc of GCC " + strings.TrimSuffix(r.GCC.String(), ".9"), needed > r.GCC
	}
	return "", false
}

// IsNewerThan reports whether the release's libstdc++ or libgcc defines symbol
// versions that another copy, which defines the given ones, lacks.
func (r OSRelease) IsNewerThan(soname string, versions []string) bool {
	switch {
	case r.GCC == 0:
		return false
	case soname == "libstdc++.so.6":
		return !slices.Contains(versions, "GLIBCXX_"+r.GLIBCXX.String())
	}
	// libgcc gains versions rarely, and this is the last that every architecture has.
	return soname == "libgcc_s.so.1" && r.GCC >= V(7, 0) && !slices.Contains(versions, "GCC_7.0.0")
}
