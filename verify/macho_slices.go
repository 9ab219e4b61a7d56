package verify

import (
	"fmt"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/loadgraph"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// dyld holds code to a check only if it was built with this SDK or a later one
// (mach_o/Policy.cpp). Each is the earliest that any dyld release uses.
var (
	sdkRejectsLibraryWithoutUUID = system.V(12, 0)
	sdkRejectsDuplicateDylibs    = system.V(15, 0)
	sdkRejectsNoDylibs           = system.V(15, 4)
	sdkRejectsProgramWithoutUUID = system.V(26, 0)
)

var loadDuplicate = Rule{ID: "load-duplicate", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	for entry, image := range p.loadedCode() {
		for _, dir := range repeated(image.MachO.RPaths) {
			p.reportCode(entry, Finding{
				Message:  "The same LC_RPATH appears twice, which dyld refuses from macOS 15.4.",
				Evidence: []string{fmt.Sprintf("%s repeats the rpath %q", entry.Shipped, dir)},
				Fix:      "Remove the second one; `bundle.relocate: true` does.",
			})
		}
		finding := Finding{
			Message: "The same library is linked twice, which dyld refuses in code built with the macOS 15 SDK or later.",
		}
		names := repeated(loadgraph.Needs(image))
		if image.MachO.SDK < sdkRejectsDuplicateDylibs {
			// Older linkers name a library once to load it and again to re-export it.
			finding.Severity, names = Warning, nil
			for _, dylib := range repeated(image.MachO.Dylibs) {
				names = append(names, dylib.Name)
			}
		}
		for _, name := range names {
			finding.Evidence = []string{fmt.Sprintf("%s, built with SDK %s, repeats %s", entry.Shipped, image.MachO.SDK, name)}
			finding.Fix = "Name the library once when linking, and check any step that rewrites load commands."
			p.reportCode(entry, finding)
		}
	}
}}

// repeated lists the items that occur more than once.
func repeated[T comparable](items []T) (twice []T) {
	counts := map[T]int{}
	for _, item := range items {
		if counts[item]++; counts[item] == 2 {
			twice = append(twice, item)
		}
	}
	return twice
}

var machoRejected = Rule{ID: "macho-rejected", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	for entry, image := range p.loadedCode() {
		if fault := entry.Object.LayoutFault; fault != "" {
			p.reportFile(entry, Finding{
				Message:  "dyld refuses this universal file because of how its slices are laid out.",
				Evidence: []string{entry.Shipped + ": " + fault},
				Fix:      "Join the thin files again with lipo, or let a `darwin/universal` target do it.",
			})
		}
		slice, uuidFrom := image.MachO, sdkRejectsLibraryWithoutUUID
		if image.Kind == objfile.Executable {
			uuidFrom = sdkRejectsProgramWithoutUUID
		}
		evidence := []string{fmt.Sprintf("%s was built with SDK %s", entry.Shipped, slice.SDK)}
		if slice.Dynamic && slice.UUID == [16]byte{} && slice.SDK >= uuidFrom {
			p.reportCode(entry, Finding{
				Message:  "This has no LC_UUID, which current macOS demands of code built with so recent an SDK.",
				Evidence: evidence,
				Fix:      "Link without -no_uuid. For Go code, use Go 1.24 or later.",
			})
		}
		if slice.Dynamic && len(slice.Dylibs) == 0 && slice.SDK >= sdkRejectsNoDylibs {
			p.reportCode(entry, Finding{
				Message: "This links no library at all, which dyld refuses from macOS 15.4.", Evidence: evidence,
				Fix: "Link with -lSystem.",
			})
		}
	}
}}

func isOtherApplePlatform(p *pass, foreign loadgraph.ForeignCode) bool {
	return p.OS == artifact.Darwin && foreign.System != "" && foreign.Object.Format == objfile.FormatMachO &&
		foreign.Need != loadgraph.Spare
}

var machoPlatform = Rule{ID: "macho-platform", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	linked := map[*inventory.Entry]bool{}
	for _, link := range p.links() {
		for _, attempt := range link.Tried {
			if attempt.File != nil && diagnoseDylib(p, link) == dylibOtherPlatform {
				linked[nativeCode(p).Entry(attempt.File)] = true
			}
		}
	}
	for _, foreign := range nativeCode(p).Foreign {
		if foreign.System == "" || !linked[foreign.Entry] && !isOtherApplePlatform(p, foreign) {
			continue
		}
		finding := Finding{
			Message: fmt.Sprintf(
				"This is built for %s, and macOS will not load it although the processor is the same.", foreign.System),
			Evidence: []string{foreign.Shipped + " names that platform in its load commands"},
			Fix:      "Ship the macOS build in its place.",
		}
		if !linked[foreign.Entry] && foreign.Need != loadgraph.Needed {
			finding.Severity = Warning
		}
		p.reportCode(foreign.Entry, finding)
	}
}}

// firstAppleSilicon is the oldest macOS that runs on arm64.
var firstAppleSilicon = system.V(11, 0)

// installerFloor is the oldest macOS that a pkg installs on, or zero.
func installerFloor(a *inventory.Artifact) system.Version {
	if a.Product == nil {
		return 0
	}
	floor, _ := system.ParseVersion(a.Product.MinimumOS)
	return floor
}

// promisedMacOS is the oldest macOS that the policy names, or zero.
func promisedMacOS(p *pass) (oldest system.Version) {
	for _, release := range p.promisedSystems() {
		if oldest == 0 || release.MacOS < oldest {
			oldest = release.MacOS
		}
	}
	return oldest
}

// onThisMachine raises a macOS version to the first that the view's Macs can run.
func onThisMachine(p *pass, version system.Version) system.Version {
	if p.Arch == artifact.ARM64 {
		return max(version, firstAppleSilicon)
	}
	return version
}

var macOSTooOld = Rule{ID: "macos-too-old", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	promised := promisedMacOS(p)
	for _, a := range p.Artifacts {
		if floor := installerFloor(a); promised != 0 && floor > onThisMachine(p, promised) {
			p.report(a, Finding{
				Message:  fmt.Sprintf("The installer refuses macOS %s, which is promised.", promised),
				Evidence: []string{"the Distribution allows macOS " + floor.String() + " and later"},
				Fix:      "Lower the installer's floor, or raise `supports`.",
			})
		}
	}
	for entry, image := range p.loadedCode() {
		floors := slices.DeleteFunc([]system.Version{promised, installerFloor(entry.Package.Artifact)},
			func(v system.Version) bool { return v == 0 })
		if len(floors) == 0 || !image.MachO.ForMacOS() {
			continue
		}
		if floor := onThisMachine(p, slices.Min(floors)); image.MachO.MinOS > floor {
			p.reportCode(entry, Finding{
				Message: fmt.Sprintf("This is built for a newer macOS than %s, which the package admits. "+
					"There it is refused, or lacks system symbols.", floor),
				Evidence: []string{fmt.Sprintf("%s needs macOS %s", entry.Shipped, image.MachO.MinOS)},
				Fix:      fmt.Sprintf("Build it with MACOSX_DEPLOYMENT_TARGET=%s, or raise the oldest macOS in `supports`.", floor),
			})
		}
	}
}}
