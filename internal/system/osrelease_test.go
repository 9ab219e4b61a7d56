package system

import (
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

func TestLookup(t *testing.T) {
	for name, want := range map[string]string{
		"el-9": "el-9", "el9": "el-9", "RHEL-8": "el-8", "ubuntu-22.04": "ubuntu-22.04",
		"amazon-linux-2023": "amazonlinux-2023",
		"macos-12":          "macos-12", "macOS 12.3": "macos-12.3", "macos-10.15.7": "macos-10.15.7",
	} {
		if release, err := Lookup(name); err != nil || release.Name != want {
			t.Errorf("Lookup(%q) = %q, %v", name, release.Name, err)
		}
	}
	for name, hint := range map[string]string{
		"ubuntu-22.4": "ubuntu-22.04", "el": "el-8", "debain-12": "debian-N", "macos-16": "macos-26",
		"macos-10": "macos-10.15", "": "macos-N",
	} {
		if _, err := Lookup(name); err == nil || !strings.Contains(err.Error(), hint) {
			t.Errorf("Lookup(%q): %v, want a hint of %q", name, err, hint)
		}
	}
}

func TestEachFamilyOnlyGains(t *testing.T) {
	for i, release := range releases {
		if release.Glibc == 0 && release.MacOS == 0 {
			t.Errorf("%s has no version", release.Name)
		}
		if i == 0 || releases[i-1].Family != release.Family {
			continue
		}
		if older := releases[i-1]; release.Glibc < older.Glibc || release.GLIBCXX < older.GLIBCXX ||
			release.MacOS < older.MacOS || older.Zstd && !release.Zstd {
			t.Errorf("%s has less than %s", release.Name, older.Name)
		}
	}
}

func TestLacks(t *testing.T) {
	el9, _ := Lookup("el-9")
	for need, want := range map[string]bool{
		"libc.so.6 GLIBC_2.4": false, "libc.so.6 GLIBC_2.34": false, "libm.so.6 GLIBC_2.35": true,
		"libc.so.6 GLIBC_ABI_DT_RELR":  true,
		"libstdc++.so.6 GLIBCXX_3.4.9": false, "libstdc++.so.6 GLIBCXX_3.4.30": true, "libstdc++.so.6 CXXABI_1.3.14": true,
		"libstdc++.so.6 CXXABI_TM_1": false, "libgcc_s.so.1 GCC_7.0.0": false, "libgcc_s.so.1 GCC_12.0.0": true,
		"libcrypt.so.1 GLIBC_2.99": false,
	} {
		soname, version, _ := strings.Cut(need, " ")
		if _, lacks := el9.Lacks(soname, version); lacks != want {
			t.Errorf("%s: lacks = %v", need, lacks)
		}
	}
}

func TestRoleIgnoresVersionsAndPunctuation(t *testing.T) {
	roles := map[string]LibraryRole{"libgtk-3.so.0": Optional, "libGL.so.1": Driver, "libz.so.1": Ordinary}
	for soname, role := range roles {
		if got := RoleOf(soname); got != role {
			t.Errorf("%s has the role %d", soname, got)
		}
	}
}

func TestBaseProgram(t *testing.T) {
	if !Of(artifact.Deb).Base.HasProgram("/usr/bin/perl") || Of(artifact.RPM).Base.HasProgram("perl") ||
		Of(artifact.Deb).Base.HasProgram("/opt/bin/sh") || !Of(artifact.Dir).Base.HasProgram("zsh") {
		t.Error("a base program is misjudged")
	}
}

func TestEveryKnownGCCHasItsLibstdcxx(t *testing.T) {
	unknown := map[string]bool{"sles-15": true, "sles-15.3": true, "sles-15.4": true}
	for _, release := range releases {
		if release.Glibc != 0 && (release.GLIBCXX == 0) != unknown[release.Name] {
			t.Errorf("%s: its GCC is not in the libstdcxx table", release.Name)
		}
	}
}
