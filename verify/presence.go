package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/index"
	"github.com/pkgtool/pkgtool/internal/system/supply"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// presence is what is known of whether something is on a machine that has installed the package.
type presence int

const (
	absent presence = iota
	unsure
	present
)

// packagedRoots are filled by packages alone. What lies elsewhere may be made by anything.
var packagedRoots = strings.Fields("/usr /lib /bin /sbin /etc /var /run /opt /srv /data /app /Applications /Library")

// around is a booted machine with all that the package requires, recommends or suggests.
func (s *installed) around() *needs { return s.suppliers.wanted.onBoot() }

// hasUnseenSibling reports whether the package is tied by its own version to one that was
// not given, as those of one source are. That one's scripts may prepare anything for it.
func (s *installed) hasUnseenSibling() bool {
	return slices.ContainsFunc(s.around().relations, func(relation artifact.Relation) bool {
		return slices.ContainsFunc(relation.AnyOf, func(need artifact.Requirement) bool {
			return version.Split(need.Version).Upstream == s.Version.Upstream && !strings.Contains(need.Name, "(")
		})
	})
}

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
	if !withinAny(name, packagedRoots...) || scriptlet.Shared(name) || supply.IsUnindexed(name) ||
		withinAny(name, runtimeDirs...) {
		return unsure
	}
	around, part := s.around(), productPart(name)
	place, exact := index.PlaceOf(name)
	answer, partial, entry := around.path(name), around.some((*supply.Machine).Partial), s.view.Find(part)
	switch own := entry != nil && entry.Package != nil && entry.Kind == artifact.Directory; {
	case answer.State == supply.Present, answer.there() && exact && answer.Package != "" && !place.IsProgram():
		return present
	case answer.there() && !isFragment(part), s.hasUnseenSibling() && (partial || isState(name)):
		return unsure
	case isVendorPath(name) && (own || !partial):
		return absent
	case s.view.OS != artifact.Linux && withinAny(name, "/usr", "/bin", "/sbin"), partial && !own,
		exact && place.IsProgram() && !answer.absent() && len(answer.Unseen) == 0:
		return unsure
	case around.some(func(m *supply.Machine) bool {
		return isState(name) && m.Uses(strings.TrimSuffix(path.Base(part), ".conf")) || m.MayHold(place, s.Name)
	}):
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
	if s.around().declares(kind+"("+name+")") || s.hasUnseenSibling() || s.around().some(func(m *supply.Machine) bool {
		return m.Uses(name) || name != s.Name && (m.Partial() || m.AddsServices() || m.AddsAccounts())
	}) {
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
