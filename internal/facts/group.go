package facts

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/object"
)

// machine is one kind of computer that an artifact is meant for.
type machine struct {
	os       artifact.OS
	arch     artifact.Arch
	promised bool
}

// Views groups a release by format and architecture, and installs each group.
// A tree, tar archive or binary stands alone, and is held to the given architectures.
func Views(release []*Artifact, promised []artifact.Arch) []*View {
	var views []*View
	for _, format := range []artifact.Format{artifact.Deb, artifact.RPM, artifact.Pkg} {
		group := slices.DeleteFunc(slices.Clone(release), func(a *Artifact) bool { return a.Format != format })
		views = append(views, packageViews(format, group)...)
	}
	for _, a := range release {
		if a.Format.Installable() {
			continue
		}
		for _, machine := range a.treeMachines(promised) {
			views = append(views, installAll(a.Format, machine, a.packages)...)
		}
	}
	return views
}

func packageViews(format artifact.Format, group []*Artifact) []*View {
	var machines []machine
	members := map[machine][]*Package{}
	var neutral []*Package
	for _, a := range group {
		for _, machine := range a.packageMachines() {
			if machine.arch == artifact.All {
				neutral = append(neutral, a.packages...)
				continue
			}
			if members[machine] == nil {
				machines = append(machines, machine)
			}
			members[machine] = append(members[machine], a.packages...)
		}
	}
	if len(machines) == 0 && len(neutral) > 0 {
		machines = []machine{{os: artifact.Linux, arch: artifact.All, promised: true}}
	}
	var views []*View
	for _, machine := range machines {
		views = append(views, installAll(format, machine, slices.Concat(members[machine], neutral))...)
	}
	return views
}

// installAll makes one view, and more if the packages cannot all be installed
// together (two versions of one, say), so that every file is in some view.
func installAll(format artifact.Format, on machine, packages []*Package) []*View {
	var views []*View
	for waiting := packages; len(waiting) > 0; {
		view := &View{Format: format, OS: on.os, Arch: on.arch, Promised: on.promised}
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

// packageMachines lists the machines whose installer accepts the artifact.
func (a *Artifact) packageMachines() []machine {
	if a.Format != artifact.Pkg {
		arch := a.Packages[0].Arch
		if arch == "" {
			arch = artifact.All
		}
		return []machine{{artifact.Linux, arch, true}}
	}
	var machines []machine
	if a.Product != nil {
		for _, arch := range a.Product.HostArchitectures {
			machines = append(machines, machine{artifact.Darwin, arch, true})
		}
	}
	if len(machines) > 0 {
		return machines
	}
	// A pkg that claims nothing installs on Apple silicon.
	machines = []machine{{artifact.Darwin, artifact.ARM64, true}}
	if intel := (machine{os: artifact.Darwin, arch: artifact.AMD64}); slices.Contains(a.codeMachines(), intel) {
		machines = append(machines, intel)
	}
	return machines
}

// treeMachines infers from the code where a payload with no metadata runs.
func (a *Artifact) treeMachines(promised []artifact.Arch) []machine {
	found := a.codeMachines()
	if len(found) == 0 {
		return []machine{{arch: artifact.All}}
	}
	if len(promised) == 0 {
		return found
	}
	var machines []machine
	for _, code := range found {
		for _, arch := range promised {
			if wanted := (machine{code.os, arch, true}); !slices.Contains(machines, wanted) {
				machines = append(machines, wanted)
			}
		}
	}
	return machines
}

// codeMachines lists what the artifact's programs run on or, if it has none,
// what its libraries do.
func (a *Artifact) codeMachines() []machine {
	programs, libraries := map[machine]int{}, map[machine]int{}
	for _, content := range a.contents {
		if content.Object == nil {
			continue
		}
		system := artifact.Linux
		if content.Object.Format == object.FormatMachO {
			system = artifact.Darwin
		}
		for _, image := range content.Object.Images {
			switch on := (machine{os: system, arch: image.Arch}); image.Kind {
			case object.Executable:
				programs[on]++
			case object.Library, object.Plugin:
				libraries[on]++
			}
		}
	}
	if len(programs) == 0 {
		programs = libraries
	}
	return slices.SortedFunc(maps.Keys(programs), func(a, b machine) int {
		return cmp.Or(cmp.Compare(a.os, b.os), cmp.Compare(a.arch, b.arch))
	})
}
