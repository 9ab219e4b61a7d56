package verify

import (
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// systemFits gathers, over an artifact's views, the systems that it does not fit.
type systemFits map[*inventory.Artifact]*fit

type fit struct {
	// unfit holds the releases that some view of the artifact fails on.
	unfit map[string]bool
	// mac is the oldest macOS that all of its code loads on, for each kind of Mac.
	mac map[artifact.Arch]system.Version
	// linux is set once it has a Linux view.
	linux bool
}

// add takes in one view, and updates its artifacts' summaries. A run with
// promised systems is judged by those, and gets no such report.
func (f systemFits) add(p *pass) {
	if len(p.promisedSystems()) > 0 {
		return
	}
	for _, a := range p.Artifacts {
		if f[a] == nil {
			f[a] = &fit{unfit: map[string]bool{}, mac: map[artifact.Arch]system.Version{}}
		}
	}
	switch p.OS {
	case artifact.Linux:
		f.addLinux(p)
	case artifact.Darwin:
		f.addMac(p)
	}
	for _, a := range p.Artifacts {
		p.summary(a).Fits = f[a].oldest(p.System)
	}
}

func (f systemFits) addLinux(p *pass) {
	releases := slices.DeleteFunc(system.OSReleases(), func(release system.OSRelease) bool {
		return release.System.OS.Name != artifact.Linux
	})
	exclude := func(a *inventory.Artifact, fails func(system.OSRelease) bool) {
		for _, release := range releases {
			if !f[a].unfit[release.Name] && fails(release) {
				f[a].unfit[release.Name] = true
			}
		}
	}
	for _, a := range p.Artifacts {
		f[a].linux = true
		for _, stream := range a.Streams {
			exclude(a, func(release system.OSRelease) bool { return p.System.Installs() && !release.Unpacks(stream.Codec) })
		}
	}
	for _, pkg := range p.Packages {
		declared := declaredGlibc(p, pkg)
		exclude(pkg.Artifact, func(release system.OSRelease) bool { return release.Glibc < declared })
	}
	for entry, image := range p.loadedCode() {
		exclude(entry.Package.Artifact, func(release system.OSRelease) bool {
			return pagesTooSmall(image, release) || image.ELF.ISALevel > release.ISALevel
		})
	}
	type demand struct {
		of               *inventory.Artifact
		library, version string
	}
	seen := map[demand]bool{}
	for _, need := range systemNeeds(p) {
		if key := (demand{need.entry.Package.Artifact, need.Library, need.Version}); !seen[key] {
			seen[key] = true
			exclude(key.of, func(release system.OSRelease) bool {
				_, lacks := release.Lacks(need.Library, need.Version)
				// Nothing is claimed of a release whose C++ runtime is not known.
				return lacks || release.GCC == 0 && need.Library == "libstdc++.so.6"
			})
		}
	}
}

func (f systemFits) addMac(p *pass) {
	for _, a := range p.Artifacts {
		f[a].mac[p.Arch] = onThisMachine(p, installerFloor(a))
	}
	for entry, image := range p.loadedCode() {
		if oldest := f[entry.Package.Artifact].mac; image.MachO.ForMacOS() {
			oldest[p.Arch] = max(oldest[p.Arch], image.MachO.MinOS)
		}
	}
}

// oldest names, in each family, the first release that fits.
func (f *fit) oldest(s *system.PackageSystem) (names []string) {
	macOS := f.mac[artifact.AMD64]
	// No Apple silicon runs anything before macOS 11, so that alone raises no floor.
	if arm := f.mac[artifact.ARM64]; arm > firstAppleSilicon || len(f.mac) == 1 {
		macOS = max(macOS, arm)
	}
	named := map[string]bool{}
	for _, release := range system.OSReleases() {
		fits := f.linux && !f.unfit[release.Name]
		if release.MacOS != 0 {
			fits = len(f.mac) > 0 && release.MacOS >= macOS.Release()
		}
		if !fits || named[release.Family] || s.Installs() && s != release.System {
			continue
		}
		named[release.Family] = true
		if release.MacOS != 0 && release.MacOS < macOS {
			release.Name = "macos-" + macOS.String()
		}
		names = append(names, release.Name)
	}
	return names
}
