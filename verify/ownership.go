package verify

import (
	"path"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/supply"
)

// vendorRoots are where a product installs all of itself, with nothing from a distribution.
var vendorRoots = []string{"/opt", "/srv", "/usr/local", "/Applications", "/Library"}

func isVendorPath(name string) bool { return withinAny(name, vendorRoots...) }

// productPart is the first part of a path that is not a shared directory.
func productPart(name string) string {
	part := name
	for dir := name; len(dir) > 1; dir = path.Dir(dir) {
		if !scriptlet.Shared(dir) {
			part = dir
		}
	}
	return part
}

// goesBy reports whether a name is the package's, one that it provides, or one under which Debian's build has files.
func (s *installed) goesBy(name string) bool {
	return name == s.Name || slices.ContainsFunc(related(s.Package, artifact.Provides),
		func(provided artifact.Requirement) bool { return provided.Name == name }) || supply.HasFilesUnder(s.Name, name)
}

// mustShip reports whether no other package supplies a path, so that its absence is a fault.
func (s *installed) mustShip(name string) bool {
	return s.beyondView(s.view.Resolve(name).Path) == absent
}

// supplied reports whether a payload holds a path or an install script may make it.
func (s *installed) supplied(name string) bool {
	resolved := s.view.Resolve(name)
	// A bundle's scripts only ever copy what was staged.
	if _, staged := s.view.Bundle(resolved.Path); staged {
		name = resolved.Path
	}
	return resolved.File != nil && resolved.File.Role != artifact.Ghost || slices.ContainsFunc(s.peers, func(peer *installed) bool {
		return peer.Made().Creates(name) || peer.Made().Creates(resolved.Path)
	})
}

// lacks reports whether a path leads to nothing, although the product should provide it.
func (s *installed) lacks(name string) bool {
	link := s.view.Get(path.Join(s.view.Resolve(path.Dir(name)).Path, path.Base(name)))
	if link != nil && link.Kind == artifact.Symlink {
		// A broken link in the payload has a rule of its own.
		if !link.Scripted {
			return false
		}
		name = s.view.Resolve(name).Path
	}
	return !s.supplied(name) && s.mustShip(name)
}
