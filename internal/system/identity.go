package system

import (
	"maps"
	"slices"
	"strings"
)

// identity is what os-release(5) says on the systems of one family.
type identity struct {
	ids []string
	// files are the other files by which scripts recognise it.
	files []string
}

var identities = map[string]identity{
	"debian": {[]string{"debian"}, []string{"/etc/debian_version"}},
	"ubuntu": {[]string{"ubuntu"}, []string{"/etc/debian_version", "/etc/lsb-release"}},
	"el": {
		[]string{"rhel", "centos", "rocky", "almalinux", "ol", "fedora"},
		[]string{"/etc/redhat-release", "/etc/system-release"},
	},
	"amazonlinux": {[]string{"amzn"}, []string{"/etc/system-release"}},
	"sles":        {[]string{"sles", "opensuse-leap"}, nil},
}

// foreignFiles are how scripts recognise the systems that no package system here serves.
var foreignFiles = []string{
	"/etc/alpine-release", "/etc/arch-release", "/etc/gentoo-release", "/etc/slackware-version", "/etc/openwrt_release",
	"/sbin/openrc", "/sbin/openrc-run", "/sbin/apk",
}

// IDs lists what ID may be in the release's /etc/os-release.
func (r OSRelease) IDs() []string { return identities[r.Family].ids }

// IDs lists what ID may be on any of the package system's releases.
func (s *PackageSystem) IDs() (ids []string) {
	for _, release := range releases {
		if release.System == s {
			ids = append(ids, release.IDs()...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// VersionID is VERSION_ID in the release's /etc/os-release, where no update changes that.
func (r OSRelease) VersionID() (number string, exact bool) {
	return strings.TrimPrefix(r.Name, r.Family+"-"), r.System == Dpkg || r.Family == "amazonlinux"
}

// GuardsPython reports whether the release marks its Python as externally managed (PEP 668).
func (r OSRelease) GuardsPython() bool {
	number, _ := r.VersionID()
	return r.Family == "debian" && number >= "12" || r.Family == "ubuntu" && number >= "23.04"
}

// IsForeignMarker reports whether only another kind of system has a file.
func IsForeignMarker(name string) bool { return slices.Contains(foreignFiles, name) }

// Marker says whether the release has a file by which scripts tell systems apart, if it is one.
func (r OSRelease) Marker(name string) (exists, isMarker bool) {
	for _, family := range identities {
		isMarker = isMarker || slices.Contains(family.files, name)
	}
	return slices.Contains(identities[r.Family].files, name), isMarker && r.Family != ""
}

// HasNoGroup reports whether one of the base system's users has no group of its name.
func (s *PackageSystem) HasNoGroup(user string) bool {
	return user == "root" && s.OS.RootGroup != user || slices.Contains(s.Base.Ungrouped, user)
}

// These programs belong to one kind of system.
var (
	debianPrograms = strings.Fields(`addgroup apt apt-cache apt-get apt-key apt-mark deb-systemd-helper deb-systemd-invoke
		delgroup deluser dpkg dpkg-divert dpkg-maintscript-helper dpkg-query dpkg-reconfigure dpkg-statoverride dpkg-trigger
		invoke-rc.d start-stop-daemon ucf ucfr update-rc.d update-initramfs`)
	rpmPrograms   = strings.Fields(`alternatives chkconfig update-ca-trust yum zypper`)
	linuxPrograms = strings.Fields(`adduser getent gpasswd groupadd groupdel journalctl ldconfig modprobe pidof rpm runuser
		service setcap setsid systemctl systemd-run systemd-sysusers systemd-tmpfiles timeout udevadm update-alternatives
		useradd userdel usermod`)
	macPrograms = strings.Fields(`dscl dseditgroup launchctl osascript pkgutil sw_vers sysadminctl`)
	// addedToMacs come only from another source, whose directory is not on an install script's PATH.
	addedToMacs  = strings.Fields(`brew node npm wget`)
	muslPrograms = strings.Fields(`apk rc-service rc-update`)
)

// IsForeignProgram reports whether a program belongs to another kind of system than a release of s.
// The release may be zero.
func (s *PackageSystem) IsForeignProgram(release OSRelease, name string) bool {
	foreign := [][]string{muslPrograms}
	switch s {
	case Dpkg:
		foreign = append(foreign, rpmPrograms, macPrograms)
	case RPM:
		foreign = append(foreign, debianPrograms, macPrograms)
	case Installer:
		foreign = append(foreign, debianPrograms, rpmPrograms, linuxPrograms, addedToMacs)
		if release.MacOS >= V(12, 0) {
			// macOS 12.3 dropped Python 2.
			foreign = append(foreign, []string{"python", "python2", "python2.7"})
		}
	}
	return slices.Contains(slices.Concat(foreign...), name)
}

// AddsToDebian reports whether the release's smallest system has a package that Debian's lacks.
func (r OSRelease) AddsToDebian(pkg string) bool {
	return r.Family == "ubuntu" && slices.Contains([]string{"procps", "e2fsprogs", "sensible-utils", "gpgv"}, pkg)
}

// Dropped reports whether a program of earlier releases' base systems is in none of this one's packages.
func (r OSRelease) Dropped(program string) bool {
	number, _ := r.VersionID()
	return program == "apt-key" && (r.Family == "debian" && number >= "13" || r.Family == "ubuntu" && number >= "25.04")
}

// PackageChangers lists the programs that install or remove packages, on any system.
func PackageChangers() (programs []string) {
	for _, s := range All {
		programs = slices.AppendSeq(programs, maps.Keys(s.Scripts.Changers))
	}
	return programs
}
