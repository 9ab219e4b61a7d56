package linux

import (
	"slices"
	"strconv"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// rpm installs all the new packages, erases all the old ones, and then runs each %posttrans.
// Only a failing %pre or %preun stops it.
type rpm struct{ *database }

const rpmLock = "/var/lib/rpm/.rpm.lock"

func (r rpm) install(p *kernel.Process, packs []*pack, _ bool) bool {
	lock(p, rpmLock)
	passed := true
	for _, pkg := range packs {
		count := strconv.Itoa(len(r.installed[pkg.name]) + 1)
		if !script(p, pkg, artifact.PreInstall, count) {
			return false
		}
		r.unpack(p, pkg)
		r.installed[pkg.name] = append(r.installed[pkg.name], pkg)
		passed = script(p, pkg, artifact.PostInstall, count) && passed
	}
	for _, name := range r.leaving(packs) {
		passed = r.eraseOld(p, name, nil) && passed
	}
	for _, pkg := range slices.Backward(packs) {
		passed = r.eraseOld(p, pkg.name, pkg) && passed
	}
	for _, pkg := range packs {
		passed = script(p, pkg, artifact.RPMPostTrans, "1") && passed
	}
	return passed
}

func (r rpm) remove(p *kernel.Process, _ bool) bool {
	lock(p, rpmLock)
	passed := true
	for _, name := range r.leaving(nil) {
		passed = r.eraseOld(p, name, nil) && passed
	}
	return passed
}

// eraseOld erases each version of a package but the one that stays, which may be nil.
func (r rpm) eraseOld(p *kernel.Process, name string, stays *pack) bool {
	passed := true
	for versions := r.installed[name]; len(versions) > 0 && versions[0] != stays; versions = versions[1:] {
		count := strconv.Itoa(len(versions) - 1)
		if !script(p, versions[0], artifact.PreRemove, count) {
			return false
		}
		if len(versions) == 1 {
			r.erase(p, name, nil)
		} else {
			r.erase(p, name, versions[len(versions)-1])
		}
		passed = script(p, versions[0], artifact.PostRemove, count) && passed
		r.installed[name] = versions[1:]
	}
	if stays == nil {
		delete(r.installed, name)
	}
	return passed
}
