package system

import "strings"

// The glibc and libstdc++ figures follow the pep600_compliance project's
// measurements of each system's container image, with openSUSE Leap standing
// in for SLES. Where updates raise a figure, the one at release is given.
var releases = []OSRelease{
	linux("debian-10", "Debian 10", Dpkg, "2.28", 8),
	linux("debian-11", "Debian 11", Dpkg, "2.31", 10),
	linux("debian-12", "Debian 12", Dpkg, "2.36", 12).withZstd(),
	linux("debian-13", "Debian 13", Dpkg, "2.41", 14).withZstd(),

	linux("ubuntu-18.04", "Ubuntu 18.04", Dpkg, "2.27", 8).withZstd(),
	linux("ubuntu-20.04", "Ubuntu 20.04", Dpkg, "2.31", 10).withZstd(),
	linux("ubuntu-22.04", "Ubuntu 22.04", Dpkg, "2.35", 12).withZstd(),
	linux("ubuntu-24.04", "Ubuntu 24.04", Dpkg, "2.39", 14).withZstd(),
	linux("ubuntu-26.04", "Ubuntu 26.04", Dpkg, "2.43", 16).withZstd(),

	linux("el-7", "EL 7", RPM, "2.17", 4).withLargePages(),
	linux("el-8", "EL 8", RPM, "2.28", 8).withZstd().withLargePages(),
	// EL 9.7 adds GLIBC_2.35 symbols, which 9.6 and earlier lack.
	linux("el-9", "EL 9", RPM, "2.34", 11).withZstd().withISALevel(2),
	linux("el-10", "EL 10", RPM, "2.39", 14).withZstd().withISALevel(3),

	linux("amazonlinux-2", "Amazon Linux 2", RPM, "2.26", 7),
	linux("amazonlinux-2023", "Amazon Linux 2023", RPM, "2.34", 11).withZstd().withISALevel(2),

	linux("sles-15", "SLES 15", RPM, "2.26", 0),
	linux("sles-15.3", "SLES 15 SP3", RPM, "2.31", 0),
	linux("sles-15.4", "SLES 15 SP4", RPM, "2.31", 0).withZstd(),
	linux("sles-15.5", "SLES 15 SP5", RPM, "2.31", 13).withZstd(),
	linux("sles-15.6", "SLES 15 SP6", RPM, "2.38", 14).withZstd(),
	linux("sles-15.7", "SLES 15 SP7", RPM, "2.38", 14).withZstd(),

	macOS("10.9"), macOS("10.10"), macOS("10.11"), macOS("10.12"), macOS("10.13"), macOS("10.14"), macOS("10.15"),
	macOS("11"), macOS("12"), macOS("13"), macOS("14"), macOS("15"), macOS("26"), macOS("27"),
}

// libstdcxx gives the last part of GLIBCXX_3.4.x and CXXABI_1.3.x for each GCC.
var libstdcxx = map[uint32]struct{ glibcxx, cxxabi Version }{
	4: {19, 7}, 7: {24, 11}, 8: {25, 11}, 10: {28, 12}, 11: {29, 13}, 12: {30, 13}, 13: {32, 14},
	14: {33, 15}, 16: {35, 17},
}

func linux(name, title string, system *PackageSystem, glibc string, gcc uint32) OSRelease {
	release := OSRelease{Name: name, Title: title, System: system, ISALevel: 1, ARM64PageSize: 4 << 10}
	release.Family, _, _ = strings.Cut(name, "-")
	release.Glibc, _ = ParseVersion(glibc)
	if newest, known := libstdcxx[gcc]; known {
		// Any minor release of that compiler may have built the libraries.
		release.GLIBCXX, release.CXXABI, release.GCC = V(3, 4)+newest.glibcxx, V(1, 3)+newest.cxxabi, V(gcc, 9)
	}
	return release
}

func (r OSRelease) withZstd() OSRelease {
	r.Zstd = true
	return r
}

func (r OSRelease) withLargePages() OSRelease {
	r.ARM64PageSize = 64 << 10
	return r
}

func (r OSRelease) withISALevel(level int) OSRelease {
	r.ISALevel = level
	return r
}

func macOS(number string) OSRelease {
	version, _ := ParseVersion(number)
	return OSRelease{Name: "macos-" + number, Family: "macos", Title: "macOS " + number, System: Installer, MacOS: version}
}
