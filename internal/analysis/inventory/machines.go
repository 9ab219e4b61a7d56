package inventory

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// packageMachines lists the machines whose installer accepts the artifact.
func (a *Artifact) packageMachines(s *system.PackageSystem) []machine {
	var machines []machine
	for _, arch := range a.claimedArchs() {
		machines = append(machines, machine{s.OS.Name, arch, true})
	}
	if len(machines) > 0 {
		return machines
	}
	if s.DefaultArch == "" {
		return []machine{{s.OS.Name, artifact.All, true}}
	}
	machines = []machine{{s.OS.Name, s.DefaultArch, true}}
	for _, other := range a.codeMachines() {
		if other.os == s.OS.Name && other.arch != s.DefaultArch && slices.Contains(s.OS.Archs, other.arch) {
			machines = append(machines, other)
		}
	}
	return machines
}

func (a *Artifact) claimedArchs() []artifact.Arch {
	switch {
	case a.Product != nil:
		return a.Product.HostArchitectures
	case len(a.Packages) > 0 && a.Packages[0].Arch != "":
		return []artifact.Arch{a.Packages[0].Arch}
	}
	return nil
}

// componentsFor leaves out a pkg's component that is another architecture's
// version of a sibling: the Distribution's script picks one of the two.
func (a *Artifact) componentsFor(arch artifact.Arch, machines []machine) []*Package {
	if len(a.packages) == 1 {
		return a.packages
	}
	has := func(file *artifact.File, arch artifact.Arch) bool {
		code := a.Content(file).Object
		return code != nil && code.Image(arch) != nil
	}
	return slices.DeleteFunc(slices.Clone(a.packages), func(pkg *Package) bool {
		replaced := false
		for _, file := range pkg.Sorted {
			if has(file, arch) {
				return false
			}
			servesAnother := slices.ContainsFunc(machines, func(other machine) bool { return has(file, other.arch) })
			replaced = replaced || servesAnother && slices.ContainsFunc(a.packages, func(sibling *Package) bool {
				return has(sibling.Files.Get(file.Path), arch)
			})
		}
		return replaced
	})
}

// treeMachines infers from the code where a payload with no metadata runs.
// Promised architectures bind the system that most of the code is for.
func (a *Artifact) treeMachines(promised []artifact.Arch) []machine {
	found := a.codeMachines()
	if len(found) == 0 {
		return []machine{{arch: artifact.All}}
	}
	if len(promised) == 0 {
		return found
	}
	var machines []machine
	for _, arch := range promised {
		if wanted := (machine{found[0].os, arch, true}); !slices.Contains(machines, wanted) {
			machines = append(machines, wanted)
		}
	}
	return machines
}

// codeMachines lists what the artifact's programs run on or, if it has none,
// what its libraries do. The machine with the most such files is first.
func (a *Artifact) codeMachines() []machine {
	programs, libraries := map[machine]int{}, map[machine]int{}
	for _, content := range a.contents {
		if content.Object == nil {
			continue
		}
		archs := content.Object.Archs()
		if content.Object.Format == objfile.FormatMachO {
			archs = currentMacs(archs)
		}
		counts := libraries
		if content.IsProgram() {
			counts = programs
		}
		for _, arch := range archs {
			counts[machine{os: content.Object.Format.OS(), arch: arch}]++
		}
	}
	if len(programs) == 0 {
		programs = libraries
	}
	machines := slices.SortedFunc(maps.Keys(programs), func(a, b machine) int {
		return cmp.Or(cmp.Compare(programs[b], programs[a]), cmp.Compare(a.os, b.os), cmp.Compare(a.arch, b.arch))
	})
	return machines[:min(len(machines), maxMachines)]
}

// currentMacs drops a fat file's legacy and special slices, if it has ordinary ones.
func currentMacs(archs []artifact.Arch) []artifact.Arch {
	current := slices.DeleteFunc(slices.Clone(archs), func(arch artifact.Arch) bool {
		return arch != artifact.AMD64 && arch != artifact.ARM64
	})
	if len(current) == 0 {
		return archs
	}
	return current
}
