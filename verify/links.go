package verify

import (
	"path"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/index"
)

var symlinkBroken = Rule{ID: "symlink-broken", Severity: Error, check: func(p *pass) {
	for _, entry := range p.Entries {
		if entry.Kind != artifact.Symlink || entry.Role == artifact.Ghost {
			continue
		}
		evidence := []string{entry.Shipped + " -> " + entry.LinkTarget}
		switch resolved := p.Resolve(entry.Path); {
		case resolved.Loop:
			p.reportFile(entry, Finding{
				Message: "The link leads back to itself, so opening it always fails.", Evidence: evidence,
				Fix: "Point the link at a real file.",
			})
		case resolved.File == nil && !leadsToShippedLink(p, entry):
			if finding, faulty := judgeDangling(p, entry, scriptlet.Public(resolved.Path)); faulty {
				finding.Evidence = evidence
				p.reportFile(entry, finding)
			}
		}
	}
}}

// leadsToShippedLink reports whether a link is only an earlier one in a chain, of which the last is judged.
func leadsToShippedLink(p *pass, link *inventory.Entry) bool {
	dir, name := path.Split(link.LinkTarget)
	if !path.IsAbs(dir) {
		dir = path.Dir(link.Path) + "/" + dir
	}
	next := p.Get(path.Join(p.Resolve(dir).Path, name))
	return next != nil && next.Kind == artifact.Symlink && next.Package != nil && !next.Scripted &&
		next.Role != artifact.Ghost
}

func judgeDangling(p *pass, link *inventory.Entry, target string) (finding Finding, faulty bool) {
	unpackaged := !p.System.Installs()
	// A tree's root is not the machine's, so only a relative link means a place within it.
	inTree := unpackaged && !path.IsAbs(link.LinkTarget) && fitsInTree(link)
	// A link into /tmp is usually to something made at run time.
	built := isBuildPath(target) && (!withinAny(target, "/tmp", "/var/tmp") || shippedTail(p, link, target) != nil)
	doubtful := isSample(link.Path) || mayYieldToDirectory(p, link)
	answer := needsFor(p, link.Package, false).path(target)
	_, intoBundle := p.Bundle(target)
	_, fromBundle := p.Bundle(link.Path)
	supplied := !unpackaged && !intoBundle && answer.there()
	switch {
	case isMade(p, target), system.OSNamed(p.OS).IgnoresCase && foldedPaths(p)[inventory.Fold(target)] != nil:
		return finding, false
	case inTree, intoBundle, !unpackaged && !supplied && isOwnPath(p, link.Package, target):
		finding.Message = "The link points into the product's own directories, but nothing ships or creates its target."
		finding.Fix = "Ship the target, or correct or drop the link."
		// The admin may supply what is in /etc, and a tree's unknown dependencies what is in /usr.
		doubtful = doubtful || p.Made(link.Package).Opaque || withinAny(target, "/etc") ||
			unpackaged && withinAny(target, "/usr", "/var") || !intoBundle && len(answer.Unseen) > 0
	case built:
		finding.Message = "The link points into the build machine's files, so it dangles on every other machine."
		finding.Fix = "Make the link relative, or ship the file in its place."
		doubtful = doubtful || unpackaged
	case supplied, targetMayExist(p, link, target):
		return finding, false
	default:
		finding.Message = "The link points at something that is neither shipped nor brought by a dependency, " +
			"so it dangles unless the machine happens to have it."
		finding.Fix = "Ship the target, or depend on the package that has it."
		// Distributions leave links to optional files dangling. A command, or part of a private tree, is not optional.
		needed := fromBundle || withinAny(link.Path, "/opt") || system.IsProgramDir(path.Dir(link.Path))
		doubtful = doubtful || unpackaged || !needed || !answer.absent() || p.Made(link.Package).Opaque
	}
	if doubtful {
		finding.Severity = Warning
	}
	return finding, true
}

// mayYieldToDirectory reports whether a dependency may have a directory where the link goes. dpkg then keeps
// the directory and drops the link. The tables show only that it has files in the link's parent.
func mayYieldToDirectory(p *pass, link *inventory.Entry) bool {
	parent := path.Dir(link.Path)
	if _, exact := index.PlaceOf(parent); p.Format != artifact.Deb || !exact || !withinAny(parent, "/usr/share") {
		return false
	}
	holder := suppliersOf(p, link.Package).path(parent)
	return holder.there() && holder.Package != "" && !needsOf(p, link.Package).path(parent).there()
}

// systemTargets are filled while a machine runs, or by the base system.
var systemTargets = []string{
	"/dev", "/proc", "/sys", "/run", "/tmp", "/var", "/etc/alternatives", "/etc/localtime", "/etc/mtab", "/etc/os-release",
	"/usr/share/common-licenses", "/usr/share/zoneinfo", "/System",
}

// targetMayExist reports whether the system, or a dependency that is not in the view, could supply a link's target.
func targetMayExist(p *pass, link *inventory.Entry, target string) bool {
	needs := needsFor(p, link.Package, false)
	// The tables say nothing of documentation, and little of a release that has none.
	unrecorded := !needs.path(target).absent() && len(needs.relations) > 0
	return withinAny(target, systemTargets...) || isSystemFile(p, target) ||
		(unrecorded || !p.System.Installs() && path.IsAbs(link.LinkTarget)) &&
			withinAny(target, "/usr", "/etc", "/lib", "/bin")
}

// fitsInTree reports whether a relative link stays beneath the tree's root.
func fitsInTree(link *inventory.Entry) bool {
	return !strings.HasPrefix(path.Join(path.Dir(link.Path)[1:], link.LinkTarget)+"/", "../")
}

// isOwnPath reports whether a path lies in a directory that the package fills
// and that is not one of the system's.
func isOwnPath(p *pass, pkg *inventory.Package, name string) bool {
	if withinAny(name, "/var", "/run") {
		return false
	}
	for _, dir := range ancestors(p, p.Resolve(name).Path) {
		if scriptlet.Shared(dir.Path) {
			return false
		}
		ours := dir.Package == pkg || pkg.Files.Get(dir.Shipped) != nil
		// Under /usr and /etc, many packages drop files into another's directory.
		if ours && !withinAny(dir.Path, "/usr", "/etc") {
			return true
		}
		if answer := needsFor(p, pkg, false).path(name); ours && !answer.there() {
			place, _ := index.PlaceOf(name)
			return place != "" && (answer.Package == "" || answer.Package == pkg.Name)
		}
	}
	return false
}

func isSystemFile(p *pass, name string) bool {
	if p.OS == artifact.Darwin {
		return withinAny(name, "/bin", "/sbin", "/usr", "/etc") && !withinAny(name, "/usr/local")
	}
	return system.BaseLibrary(path.Base(name)) || p.System.Base.HasProgram(name)
}
