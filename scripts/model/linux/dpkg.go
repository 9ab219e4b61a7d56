package linux

import (
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// dpkg runs scripts in the order of Debian Policy, chapter 6, as apt drives it.
type dpkg struct {
	*database
	// configured has the packages whose postinst has at least begun.
	configured map[string]bool
	// removed has those of which only the config is left.
	removed map[string]*pack
}

const dpkgLock = "/var/lib/dpkg/lock"

func (d *dpkg) install(p *kernel.Process, packs []*pack, membersFirst bool) bool {
	lock(p, dpkgLock)
	for _, name := range d.leaving(packs) {
		if !d.removeOne(p, name) {
			return false
		}
	}
	order := slices.Clone(packs)
	if membersFirst {
		slices.Reverse(order)
	}
	for _, pkg := range order {
		if !d.unpackOne(p, pkg) {
			return false
		}
	}
	passed := true
	for i, pkg := range packs {
		d.configured[pkg.name] = true
		// The members depend on the top package, but not on each other.
		if passed = script(p, pkg, artifact.PostInstall, "configure", "") && passed; !passed && i == 0 {
			break
		}
	}
	return passed
}

func (d *dpkg) unpackOne(p *kernel.Process, pkg *pack) bool {
	old, action := d.installed[pkg.name], []string{"install"}
	if old != nil {
		action = []string{"upgrade", old[0].version, pkg.version}
		if d.configured[pkg.name] && !script(p, old[0], artifact.PreRemove, "upgrade", pkg.version) {
			return false
		}
	}
	d.configured[pkg.name] = false
	if !script(p, pkg, artifact.PreInstall, action...) {
		return false
	}
	if old == nil {
		// It is half installed, and has no scripts yet.
		d.installed[pkg.name] = []*pack{{name: pkg.name, version: pkg.version}}
	}
	d.unpack(p, pkg)
	if old != nil && !script(p, old[0], artifact.PostRemove, "upgrade", pkg.version) {
		return false
	}
	d.erase(p, pkg.name, pkg)
	d.installed[pkg.name] = []*pack{pkg}
	delete(d.removed, pkg.name)
	return true
}

func (d *dpkg) remove(p *kernel.Process, purge bool) bool {
	lock(p, dpkgLock)
	for _, name := range d.leaving(nil) {
		if !d.removeOne(p, name) {
			return false
		}
	}
	for _, name := range []string{"acme-second", "acme-main", "acme"} {
		if pkg := d.removed[name]; purge && pkg != nil {
			if !script(p, pkg, artifact.PostRemove, "purge") {
				return false
			}
			delete(d.removed, name)
		}
	}
	return true
}

func (d *dpkg) removeOne(p *kernel.Process, name string) bool {
	pkg := d.installed[name][0]
	if d.configured[name] && !script(p, pkg, artifact.PreRemove, "remove") {
		return false
	}
	d.configured[name] = false
	d.erase(p, name, nil)
	if !script(p, pkg, artifact.PostRemove, "remove") {
		return false
	}
	d.removed[name] = pkg
	delete(d.installed, name)
	return true
}
