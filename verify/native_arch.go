package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/loadgraph"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

var archMissing = Rule{ID: "arch-missing", Severity: Error, check: func(p *pass) {
	reportUncovered(p)
	reportNativeInNeutral(p)
	sought := soughtForeignCode(p)
	promised := p.Promised || slices.Contains(p.options.Arch, p.Arch)
	strict := promised || allProgramsFit(p)
	for _, foreign := range nativeCode(p).Foreign {
		switch {
		case foreign.Package.Arch == artifact.All, isOtherApplePlatform(p, foreign), isRequired(p, foreign.Entry):
			continue
		case sought[foreign.Entry] && p.Loader() == system.Dyld:
			continue // dylib-arch says who needs it.
		case sought[foreign.Entry]:
			foreign.Need = loadgraph.Needed
		case !strict, !promised && foreign.Need == loadgraph.Spare, foreign.System != "" && !p.System.Installs():
			continue
		}
		p.reportFile(foreign.Entry, foreignCodeFinding(p, foreign))
	}
}}

func foreignCodeFinding(p *pass, foreign loadgraph.ForeignCode) Finding {
	built := listed(foreign.Object.Archs())
	finding := Finding{
		Arch:     p.Arch,
		Evidence: []string{fmt.Sprintf("%s is %s code for %s", foreign.Shipped, foreign.Object.Format, built)},
		Fix:      fmt.Sprintf("Package the %s/%s build of these files, or stop claiming that target.", p.OS, p.Arch),
	}
	switch {
	case foreign.Need == loadgraph.Spare:
		finding.Severity, finding.Fix = Note, ""
		finding.Message = "This code is for other machines. It looks like test data, " +
			"firmware or one of several builds, so it is not checked further."
	case foreign.Need == loadgraph.Doubtful:
		finding.Severity = Warning
		finding.Message = fmt.Sprintf(
			"This code is for %s, and no build of it for %s ships. Whatever loads it will fail.", foreign.System, p.OS)
	case foreign.System != "":
		finding.Message = fmt.Sprintf("This code is for %s, so it cannot run on the %s machines that install it.",
			foreign.System, p.OS)
	case p.Arch == artifact.ARM64 && p.System.HasComponents && len(declaredHosts(foreign.Package.Artifact)) == 0:
		finding.Message = "This has no arm64 code, and the pkg declares no architecture, so it installs on Apple silicon " +
			"too. There it runs only under Rosetta, which is not preinstalled."
		finding.Fix = `Ship arm64 code as well, or add hostArchitectures="x86_64" to a Distribution's options.`
	case p.OS == artifact.Darwin && p.Arch == artifact.ARM64:
		finding.Message = "This has no arm64 code, yet it is meant for Apple silicon. There it runs only under Rosetta, " +
			"which is not preinstalled, and cannot share a process with any arm64 library."
	default:
		finding.Message = fmt.Sprintf("This has no %s code, so it cannot run on the %s machines that it is meant for.",
			p.Arch, p.Arch)
	}
	return finding
}

// soughtForeignCode holds the files that a loader found and had to pass over,
// with nothing to take their place.
func soughtForeignCode(p *pass) map[*inventory.Entry]bool {
	sought := map[*inventory.Entry]bool{}
	for u, link := range p.links() {
		attempt := link.Attempt(dynlink.WrongArch)
		if link.Missing() && attempt != nil && (p.Loader() == system.Dyld ||
			!system.BaseLibrary(link.Name) && !isSupplied(p, u.entry.Package, link.Name, false)) {
			sought[nativeCode(p).Entry(attempt.File)] = true
		}
	}
	return sought
}

// allProgramsFit reports that a payload which claims nothing is plainly meant
// for this machine: it has programs, and every one runs here.
func allProgramsFit(p *pass) bool {
	code := nativeCode(p)
	return slices.ContainsFunc(code.Runs, func(run *loadgraph.Run) bool { return !run.Plugin }) &&
		!slices.ContainsFunc(code.Foreign, func(m loadgraph.ForeignCode) bool {
			return m.Need != loadgraph.Spare && m.System == "" && m.Object.Image(m.Object.Archs()[0]).Kind == objfile.Executable
		})
}

func reportNativeInNeutral(p *pass) {
	for entry, need := range nativeCode(p).InNeutralPackages() {
		finding := Finding{
			Message: "The package claims to suit every architecture, but this code runs on only one.",
			Evidence: []string{
				fmt.Sprintf("%s is %s code for %s", entry.Shipped, entry.Object.Format, listed(entry.Object.Archs())),
			},
			Fix: "Build one package for each architecture, or leave the native code out.",
		}
		if need != loadgraph.Needed {
			finding.Severity, finding.Fix = Note, ""
			finding.Message = "The package claims to suit every architecture. This code looks like test data, " +
				"firmware or one of several builds, so it is not checked further."
		}
		p.reportFile(entry, finding)
	}
}

// reportUncovered holds each format's packages, taken together, to --arch.
func reportUncovered(p *pass) {
	if !p.System.Installs() {
		return
	}
	views := slices.DeleteFunc(slices.Clone(p.release), func(view *inventory.View) bool { return view.Format != p.Format })
	var served []artifact.Arch
	for _, view := range views {
		if !slices.Contains(served, view.Arch) {
			served = append(served, view.Arch)
		}
	}
	// With neither a claim nor code, a pkg suits any Mac.
	neutral := slices.Contains(served, artifact.All) ||
		p.System.HasComponents && len(declaredHosts(p.Artifacts[0])) == 0 && !hasCode(p)
	for _, arch := range p.options.Arch {
		if p.View == views[0] && !neutral && !slices.ContainsFunc(served, func(has artifact.Arch) bool {
			return system.CodeArch(string(has)) == system.CodeArch(string(arch))
		}) {
			p.report(p.Artifacts[0], Finding{
				Arch:     arch,
				Message:  fmt.Sprintf("No %s of the release is for %s, so those machines have nothing to install.", p.Format, arch),
				Evidence: []string{fmt.Sprintf("the %s files are for %s", p.Format, listed(served))},
				Fix: fmt.Sprintf("Build the %s package and verify it together with the others, "+
					"or take %s out of --arch.", arch, arch),
			})
		}
	}
}

func hasCode(p *pass) bool { return len(nativeCode(p).Native)+len(nativeCode(p).Foreign) > 0 }

// requiredLibraries lists the policy's run-time libraries that bind the view.
func requiredLibraries(p *pass) []string {
	var paths []string
	for _, required := range p.options.Policy.Require {
		if required.OS == "" || required.OS == p.OS || p.OS == "" {
			paths = append(paths, p.Absolute(required.Path))
		}
	}
	return paths
}

func isRequired(p *pass, entry *inventory.Entry) bool {
	return slices.ContainsFunc(requiredLibraries(p), func(name string) bool { return p.Find(name) == entry })
}

var dlopenMissing = Rule{ID: "dlopen-missing", Severity: Error, check: func(p *pass) {
	for _, name := range requiredLibraries(p) {
		if fault := unloadable(p, name); fault != "" {
			finding := Finding{
				Paths: []string{name},
				Message: "The policy says that this library is loaded by name at run time, but " + fault +
					". The program will fail, or load some other copy from the host.",
				Evidence: []string{"verify.require names " + name},
				Fix:      "Ship a loadable library under exactly that name, for every architecture.",
			}
			in := p.Artifacts[0]
			if entry := p.Find(name); entry != nil && entry.Package != nil {
				in = entry.Package.Artifact
			}
			p.report(in, finding)
		}
	}
}}

// unloadable says why dlopen fails on a path, or returns "".
func unloadable(p *pass, name string) string {
	entry := p.Find(name)
	switch {
	case entry == nil && p.Resolve(name).Path != name:
		return "nothing ships at " + p.Resolve(name).Path + ", where its path leads"
	case entry == nil:
		return "it does not ship"
	case entry.Err != nil:
		return "" // unreadable reports it.
	case entry.Object == nil || len(entry.Object.Archs()) == 0:
		return "it is not a library"
	case entry.Object.Format.OS() != cmp.Or(p.OS, artifact.Linux):
		return "it is " + string(entry.Object.Format) + " code, for another system"
	case entry.Object.Image(p.Arch) == nil:
		return fmt.Sprintf("it has no %s code", p.Arch)
	case entry.Object.Image(p.Arch).Kind == objfile.Executable:
		return "it is a program, not a library"
	}
	return ""
}
