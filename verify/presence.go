package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/index"
)

// presence is what is known of whether something is on a machine that has installed the package.
type presence int

const (
	absent presence = iota
	unsure
	present
)

var (
	// packagedRoots are filled by packages alone. What lies elsewhere may be made by anything.
	packagedRoots = strings.Fields("/usr /etc /var /run /opt /srv /data /app /Applications /Library")
	// unpackagedPaths lie among those, but come from the installer, the kernel or the base system's scripts.
	unpackagedPaths = strings.Fields(`/etc/environment /etc/hosts /etc/hostname /etc/fstab /etc/resolv.conf /etc/passwd
		/etc/group /etc/shadow /etc/gshadow /etc/machine-id /etc/localtime /etc/timezone /etc/locale.conf /etc/mtab
		/etc/profile /etc/shells /etc/nsswitch.conf /etc/ld.so.cache /etc/alternatives /etc/default/locale /etc/pki /etc/ssl
		/etc/selinux /etc/sysconfig/network /etc/redhat-release /etc/system-release /etc/lsb-release
		/etc/rc.d/rc.local /etc/rc.d/init.d/functions
		/etc/init.d/functions /var/log/journal /var/log/wtmp /var/log/btmp /var/log/lastlog /var/mail /var/tmp /var/empty
		/var/root /run/utmp /usr/lib/modules /usr/libexec/platform-python /Library/Apple /Library/Developer
		/Applications/Safari.app /Applications/Utilities`)
)

// locate looks for a path in the payloads, in what scripts make, and on the system.
func (s *installed) locate(name string) presence {
	if s.supplied(name) {
		return present
	}
	return s.beyondView(s.view.Resolve(name).Path)
}

// beyondView looks for a path in the base system and the dependencies that are not in the view.
func (s *installed) beyondView(name string) presence {
	name = scriptlet.Public(name)
	if _, staged := s.view.Bundle(name); staged {
		return absent
	}
	if !withinAny(name, packagedRoots...) && !withinAny(name, "/lib", "/bin", "/sbin") || scriptlet.Shared(name) ||
		withinAny(name, unpackagedPaths...) || withinAny(name, runtimeDirs...) {
		return unsure
	}
	around, part := s.around(), productPart(name)
	place, exact := index.PlaceOf(name)
	entry := s.view.Find(part)
	switch own := entry != nil && entry.Package != nil && entry.Kind == artifact.Directory; {
	case around.owners[place] != "" && exact:
		return present
	case around.owners[place] != "" && !isFragment(part), around.unknownSibling, around.sibling && isState(name),
		s.view.Format != artifact.Deb && around.required[path.Base(name)]:
		return unsure
	case isVendorPath(name) && (own || !around.unknown):
		return absent
	case s.view.OS != artifact.Linux && withinAny(name, "/usr", "/bin", "/sbin"), around.unknown && !own:
		return unsure
	// A dependency's scripts make directories and settings under its own names.
	case isState(name) && around.names[strings.TrimSuffix(path.Base(part), ".conf")]:
		return unsure
	case place != "" && s.mayHave(place):
		return unsure
	}
	return absent
}

// isFragment reports whether a path is one package's part of a directory in /etc or /var/lib that many
// fill. The tables record only that directory. Under /usr they may hide a dependency's file.
func isFragment(part string) bool {
	place, exact := index.PlaceOf(part)
	return place != "" && !exact && isState(part)
}

// mayHave reports whether a place that no dependency lists could be there all the same.
func (s *installed) mayHave(place index.Place) bool {
	around, name := s.around(), string(place[1:])
	if place[:1] == index.UsrBin || place[:1] == index.UsrSbin {
		// update-alternatives links php to php8.2, java to a JDK's, and editor to whatever provides that.
		for other := range around.owners {
			if rest, found := strings.CutPrefix(string(other), string(place)); found && rest != "" && rest[0] <= '9' ||
				string(other) == index.PrivateBin+name {
				return true
			}
		}
		if slices.ContainsFunc(s.tables(), func(release index.Release) bool {
			pkg := release.Package(name)
			return pkg != nil && pkg.Is(index.Virtual) && release.Owner(place) == nil
		}) {
			return true
		}
	}
	if s.view.Format == artifact.Deb {
		return around.owners[place] == "" && s.isNeededByOwner(place)
	}
	// Another distribution's base system is not Debian's, but what it has, Debian has somewhere.
	return around.owners[place] == "" && slices.ContainsFunc(s.tables(), func(release index.Release) bool {
		return release.Owner(place, index.Place(index.UsrBin+name), index.Place(index.UsrSbin+name)) != nil
	})
}

// locateProgram is locate for a path, or for a bare name in some directories.
func (s *installed) locateProgram(program string, dirs []string) presence {
	if !isVendorPath(program) && s.view.System.Base.HasWhenBooted(path.Base(program)) {
		return present
	}
	if path.IsAbs(program) {
		dirs = []string{""}
	}
	if slices.ContainsFunc(dirs, func(dir string) bool { return !s.lacks(path.Join(dir, program)) }) {
		return unsure
	}
	return absent
}

// locateAccount looks for a user or group in the base system and in what the scripts create.
func (s *installed) locateAccount(kind, name string) presence {
	base := s.view.System.Base
	if strings.Trim(name, "0123456789") == "" ||
		base.HasAccount(name) && (kind == "user" || !slices.Contains(base.Ungrouped, name)) {
		return present
	}
	for _, peer := range s.peers {
		if kind == "user" && peer.Made().HasUser(name) || kind == "group" && peer.Made().HasGroup(name) {
			return present
		}
	}
	// The tables do not say which accounts a package creates, but none creates the one that bears another's name.
	around := s.around()
	declared := around.required[kind+"("+name+")"]
	fromDependency := (around.unknown || around.services || around.addsAccounts) && name != s.Name
	if declared || around.sibling || around.names[name] || fromDependency {
		return unsure
	}
	return absent
}

// onSystem is beyondView for an install script. Which programs that finds depends on when it runs.
func (s *installed) onSystem(name string) presence {
	if slices.Contains(inventory.CommandDirs, path.Dir(name)) && path.Base(name) != s.Name {
		return unsure
	}
	return s.beyondView(name)
}
