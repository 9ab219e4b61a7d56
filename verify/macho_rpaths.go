package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/loadgraph"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

var rpathShadow = Rule{ID: "rpath-shadow", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	type rpath struct {
		owner *inventory.Entry
		entry string
	}
	reported := map[rpath]bool{}
	for u, link := range p.links() {
		if diagnoseDylib(p, link) == dylibOnHost && hostAttempt(link).Owner != nil {
			reported[rpath{nativeCode(p).Entry(hostAttempt(link).Owner.File), hostAttempt(link).Entry}] = true
		}
		if link.To == nil || validatesLibraries(u.run.Main) {
			continue
		}
		for _, attempt := range link.Tried {
			if attempt.Owner == nil || attempt.Outcome == dynlink.Found || !shadows(attempt, link) {
				continue
			}
			owner := nativeCode(p).Entry(attempt.Owner.File)
			reported[rpath{owner, attempt.Entry}] = true
			p.reportCode(owner, Finding{
				Message: fmt.Sprintf("The rpath %q is searched before the shipped libraries, "+
					"so a Mac that has one of the same name there loads that instead.", attempt.Entry),
				Evidence: []string{fmt.Sprintf("%s is tried before %s", attempt.Path, link.To.File.Path)},
				Fix:      "Remove that rpath; `bundle.relocate: true` does.",
			})
		}
	}
	for entry, image := range p.loadedCode() {
		for _, dir := range image.MachO.RPaths {
			if isForeignRPath(dir, entry.Path) && !reported[rpath{entry, dir}] && !shipsLibrariesIn(p, dir) {
				p.reportCode(entry, Finding{
					Severity: Warning,
					Message: "An rpath lies outside the package. It hides no shipped library today, " +
						"but dyld looks there for any that it has not found.",
					Evidence: []string{fmt.Sprintf("%s has the rpath %q", entry.Shipped, dir)},
					Fix:      "Remove that rpath; `bundle.relocate: true` does.",
				})
			}
		}
	}
}}

// shadows reports whether a Mac could plausibly hold a library at a failed attempt.
func shadows(attempt dynlink.Attempt, link *dynlink.Link) bool {
	leaf := path.Base(link.Name)
	if system.MacDirOwner(attempt.Entry) == system.Xcode {
		return strings.HasPrefix(leaf, "libswift") || strings.HasPrefix(leaf, "libclang")
	}
	return isForeignRPath(attempt.Entry, attempt.Owner.File.Path)
}

// isForeignRPath is false for an rpath that only the package or Apple fills.
func isForeignRPath(dir, owner string) bool {
	switch {
	case strings.HasPrefix(dir, "@"):
		return false
	case !path.IsAbs(dir):
		return true
	}
	return system.MacOSLibrary(dir) == system.Foreign && !sharesPrefix(dir, owner)
}

// sharesPrefix reports whether a directory lies under the same product
// directory as a file, such as /opt/acme or /usr/local/acme.
func sharesPrefix(dir, file string) bool {
	depth := 2
	if slices.ContainsFunc([]string{"/usr", "/Library", "/var", "/private"},
		func(shared string) bool { return artifact.Within(shared, file) }) {
		depth = 3
	}
	return loadgraph.SharedDepth(path.Clean(dir)+"/", file) >= depth
}

func shipsLibrariesIn(p *pass, dir string) bool {
	resolved := p.Resolve(dir)
	return path.IsAbs(dir) && resolved.File != nil &&
		slices.ContainsFunc(nativeCode(p).Native, func(entry *inventory.Entry) bool {
			return artifact.Within(resolved.Path, entry.Path)
		})
}

var installNameClash = Rule{ID: "install-name-clash", Severity: Warning, OS: artifact.Darwin, check: func(p *pass) {
	clash := func(name string, first, second *artifact.File) {
		a, b := nativeCode(p).Entry(first), nativeCode(p).Entry(second)
		if uuid := a.Object.Image(p.Arch).MachO.UUID; a.Object == b.Object ||
			uuid != [16]byte{} && uuid == b.Object.Image(p.Arch).MachO.UUID {
			return
		}
		p.reportCode(a, Finding{
			Paths: []string{b.Shipped},
			Message: fmt.Sprintf("These different libraries both answer to %s in one process, "+
				"so whichever loads first is used in place of the other.", name),
			Evidence: []string{a.Shipped + " can hide " + b.Shipped},
			Fix:      "Ship one copy, or give each its own install name.",
		})
	}
	type request struct {
		host *dynlink.Image
		name string
	}
	opened := map[request]*artifact.File{}
	for u, link := range p.links() {
		if link.Overlooked != nil {
			clash(link.Name, link.To.File, link.Overlooked.File)
		}
		// Each plugin is simulated alone, but one host may open them all.
		if key := (request{u.run.Main, link.Name}); u.run.HostKnown && link.To != nil &&
			link.To.Code.MachO.InstallName == link.Name && !dynlink.Anchored(link.Name) {
			if opened[key] == nil {
				opened[key] = link.To.File
			}
			clash(link.Name, opened[key], link.To.File)
		}
	}
}}
