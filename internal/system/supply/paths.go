package supply

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/index"
)

var (
	// unindexed are the files and trees that come from the installer, the kernel or the base system's scripts.
	unindexed = strings.Fields(`
		/etc/passwd /etc/group /etc/shadow /etc/gshadow /etc/subuid /etc/subgid /etc/hosts /etc/hostname /etc/resolv.conf
		/etc/fstab /etc/mtab /etc/localtime /etc/timezone /etc/machine-id /etc/profile /etc/nsswitch.conf /etc/shells
		/etc/environment /etc/motd /etc/networks /etc/alternatives /etc/ld.so.cache /etc/locale.conf /etc/default/locale
		/etc/pki /etc/ssl /etc/selinux /etc/sysconfig/network /etc/redhat-release /etc/system-release /etc/lsb-release
		/etc/rc.d/rc.local /etc/rc.d/init.d/functions /etc/init.d/functions /var/log/journal /var/log/wtmp /var/log/btmp
		/var/log/lastlog /var/mail /var/tmp /var/empty /var/root /run/utmp /usr/lib/modules /usr/libexec/platform-python
		/Library/Apple /Library/Developer /Applications/Safari.app /Applications/Utilities`)
	// emptyDirs are on every Linux system. An index lists only files, and so misses them.
	emptyDirs = strings.Fields(`
		/etc/profile.d /etc/opt /etc/rc0.d /etc/rc1.d /etc/rc2.d /etc/rc3.d /etc/rc4.d /etc/rc5.d /etc/rc6.d /etc/rcS.d
		/etc/systemd /etc/init.d /etc/tmpfiles.d /etc/sysusers.d /etc/binfmt.d /etc/modules-load.d /etc/modprobe.d
		/etc/sysctl.d /var/lib/dpkg /var/lib/apt /var/lib/misc /var/lib/systemd /var/lib/pam /usr/lib/locale
		/usr/share/misc /usr/share/dict /usr/src /usr/bin /usr/sbin /usr/lib /usr/libexec /usr/share /usr/games /usr/local`)
	usrLocalDirs = strings.Fields(`bin sbin lib lib64 libexec etc share man src include games`)
)

// IsUnindexed reports whether a system may have a path although no package holds it.
func IsUnindexed(name string) bool {
	return slices.ContainsFunc(unindexed, func(tree string) bool { return artifact.Within(tree, name) })
}

// Path looks for a file or directory by its clean, absolute path. The tables record only the
// first name beneath /etc, /opt, /usr/lib, /usr/share and so on, so a deeper one is at best
// Likely. They say nothing of /run, /var/log and the like, or of documentation.
func (m *Machine) Path(name string) Answer {
	place, exact := index.PlaceOf(name)
	switch {
	case slices.Contains(m.capabilities, name):
		return Answer{State: Present}
	case exact && place.IsProgram():
		answer := m.Program(name)
		// Debian keeps /usr/bin and /usr/sbin apart.
		if answer.State == Present && answer.Package != "" && !answer.ByRule && m.places[place] == nil {
			return m.notFound(m.table.Owner(place), m.unseenBeyondLibraries())
		}
		return answer
	case exact && strings.Contains(path.Base(name), ".so.") &&
		(place[:1] == index.Libraries || place[:1] == index.UsrLib):
		return m.Library(path.Base(name))
	case place == "", m.table == 0:
		return Answer{State: Unknown, Unseen: m.unseen}
	}
	if answer, found := m.find(place); found {
		if !exact {
			answer.State = Likely
		}
		return answer
	}
	if IsUnindexed(name) || slices.Contains(usrLocalDirs, strings.TrimPrefix(name, "/usr/local/")) ||
		slices.ContainsFunc(emptyDirs, func(dir string) bool {
			other, _ := index.PlaceOf(dir)
			return other == place
		}) {
		return Answer{State: Likely}
	}
	// No distribution installs here, so no table is needed.
	forVendors := place[:1] == index.Opt || place[:1] == index.UsrLocal
	answer := m.notFound(m.table.Owner(place), m.unseen)
	if !forVendors && (!m.exact || place.IsState() && answer.Package == "" && m.MayCreate()) {
		answer.State = Unknown
	}
	return answer
}

// MayHold reports whether a place that none of the machine's packages has could be there all the same.
// In Debian its package may depend on pkg, as when one of shared files holds the unit for another's
// program. Another distribution's base system is not Debian's, but what it has, Debian has somewhere.
func (m *Machine) MayHold(place index.Place, pkg string) bool {
	if m.table == 0 || place == "" || m.places[place] != nil {
		return false
	}
	if !m.Release.System.Base.Indexed {
		return slices.ContainsFunc(index.Suites, func(suite index.Suite) bool {
			return suite.Release.Owner(place, index.UsrBin+place[1:], index.UsrSbin+place[1:]) != nil
		})
	}
	owner := m.table.Owner(place)
	return owner != nil && owner.Name != pkg && m.closure(owner.Name).packages[pkg] != nil
}

// Partial reports whether the relations name a package, other than a library, whose files are not known.
func (m *Machine) Partial() bool {
	if slices.ContainsFunc(m.unseenBeyondLibraries(), func(name string) bool { return m.named[name] }) {
		return true
	}
	return slices.ContainsFunc(m.capabilities, func(required string) bool {
		return path.IsAbs(required) && !m.Release.System.Base.HasWhenBooted(path.Base(required))
	})
}

// Uses reports whether a package of the machine has exactly this name, or files under it.
// Its scripts may then make an account or a directory of the name, which no index shows.
func (m *Machine) Uses(name string) bool {
	for place := range m.places {
		if string(place[1:]) == name {
			return true
		}
	}
	return m.packages[name] != nil
}

// AddsServices reports whether a dependency has a unit or an init script, and so may create accounts and aliases.
func (m *Machine) AddsServices() bool {
	if m.table == 0 {
		return false
	}
	base := m.closure(index.Minimal, index.Booted)
	for place, owners := range m.places {
		if place.IsService() && base.packages[owners[0].Name] == nil {
			return true
		}
	}
	return false
}

// HasFilesUnder reports whether Debian's package has a file or directory of this name in one that many share.
func HasFilesUnder(pkg, name string) bool {
	found := inAnyTable(pkg)
	return found != nil &&
		slices.ContainsFunc(found.Places(), func(place index.Place) bool { return string(place[1:]) == name })
}
