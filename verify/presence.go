package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
)

// presence is what is known of whether something is on a machine that has installed the package.
type presence int

const (
	absent presence = iota
	unsure
	present
)

// locate looks for a path in the payloads, in what scripts make, and on the system.
func (s *installed) locate(name string) presence {
	if s.supplied(name) {
		return present
	}
	return s.onSystem(s.view.Resolve(name).Path)
}

// onSystem looks for a path in the base system and the dependencies that are not in the view.
func (s *installed) onSystem(name string) presence {
	if !scriptlet.Shared(name) && s.mustShip(name) {
		return absent
	}
	return unsure
}

// locateProgram is locate for a path, or for a bare name in some directories.
func (s *installed) locateProgram(program string, dirs []string) presence {
	if !isVendorPath(program) && s.view.System.Base.HasWhenBooted(path.Base(program)) {
		return present
	}
	if path.IsAbs(program) {
		dirs = []string{""}
	}
	found := absent
	for _, dir := range dirs {
		if !s.lacks(path.Join(dir, program)) {
			found = unsure
		}
	}
	return found
}

// locateAccount looks for a user or group in the base system and in what the scripts create.
func (s *installed) locateAccount(kind, name string) presence {
	if strings.Trim(name, "0123456789") == "" || s.view.System.Base.HasAccount(name) && (kind == "user" ||
		!slices.Contains(s.view.System.Base.Ungrouped, name)) {
		return present
	}
	for _, peer := range s.peers {
		if kind == "user" && peer.Made().HasUser(name) || kind == "group" && peer.Made().HasGroup(name) {
			return present
		}
	}
	if s.suppliers.mayOwn(name) || s.suppliers.mayBringPrograms() && !shareFirstWord(name, s.Name) {
		return unsure
	}
	return absent
}

func (s *installed) dependsOnUnits() bool { return s.suppliers.mayBringPrograms() }

func (s *installed) checkSystemFiles() {}
