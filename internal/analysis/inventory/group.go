package inventory

import (
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// machine is one kind of computer that an artifact is meant for.
type machine struct {
	os       artifact.OS
	arch     artifact.Arch
	promised bool
}

// Views groups a release by format and architecture, and installs each group.
// A tree, tar archive or binary stands alone, and is held to the given architectures.
// An artifact of any other format that has no package system is in no view.
func Views(release []*Artifact, promised []artifact.Arch) []*View {
	var views []*View
	for _, s := range system.All {
		group := slices.DeleteFunc(slices.Clone(release), func(a *Artifact) bool { return a.Format != s.Format })
		views = append(views, packageViews(s, group)...)
	}
	for _, a := range release {
		if !a.Format.IsBare() {
			continue
		}
		for _, machine := range a.treeMachines(promised) {
			views = append(views, installAll(a.Format, machine, a.packages)...)
		}
	}
	return views
}

func packageViews(s *system.PackageSystem, group []*Artifact) []*View {
	var machines []machine
	members := map[machine][]*Package{}
	var neutral []*Package
	for _, a := range group {
		all := a.packageMachines(s)
		for _, machine := range all {
			if machine.arch == artifact.All {
				neutral = append(neutral, a.packages...)
				continue
			}
			if members[machine] == nil {
				machines = append(machines, machine)
			}
			members[machine] = append(members[machine], a.componentsFor(machine.arch, all)...)
		}
	}
	if len(machines) == 0 && len(neutral) > 0 {
		machines = []machine{{os: s.OS.Name, arch: artifact.All, promised: true}}
	}
	var views []*View
	for _, machine := range machines {
		views = append(views, installAll(s.Format, machine, slices.Concat(members[machine], neutral))...)
	}
	return views
}

// installAll makes one view, and more if the packages cannot all be installed
// together (two versions of one, say), so that every file is in some view.
func installAll(format artifact.Format, on machine, packages []*Package) []*View {
	var views []*View
	for waiting := packages; len(waiting) > 0; {
		view := &View{Format: format, System: system.Of(format), OS: on.os, Arch: on.arch, Promised: on.promised}
		holder := map[string]*Artifact{}
		for _, pkg := range slices.Concat(waiting, packages) {
			name := pkg.Name + "\x00" + pkg.Component.Identifier
			if first, taken := holder[name]; !taken || first == pkg.Artifact && !slices.Contains(view.Packages, pkg) {
				holder[name] = pkg.Artifact
				view.Packages = append(view.Packages, pkg)
			}
		}
		shadowed := view.install()
		waiting = slices.DeleteFunc(slices.Clone(waiting), func(pkg *Package) bool {
			return slices.Contains(view.Packages, pkg) && !slices.Contains(shadowed, pkg)
		})
		views = append(views, view)
	}
	return views
}
