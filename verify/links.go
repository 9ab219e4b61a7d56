package verify

import (
	"path"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/facts"
	"github.com/pkgtool/pkgtool/internal/platform"
	"github.com/pkgtool/pkgtool/internal/scriptlet"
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
		case resolved.File == nil:
			if finding, faulty := judgeDangling(p, entry, scriptlet.Public(resolved.Path)); faulty {
				finding.Evidence = evidence
				p.reportFile(entry, finding)
			}
		}
	}
}}

// systemTargets are filled while a machine runs, or by the base system.
var systemTargets = []string{
	"/dev", "/proc", "/sys", "/run", "/var", "/etc/alternatives", "/etc/localtime", "/etc/mtab", "/etc/os-release",
	"/usr/share/common-licenses", "/usr/share/zoneinfo", "/System",
}

func judgeDangling(p *pass, link *facts.Entry, target string) (finding Finding, faulty bool) {
	loose := !p.Format.Installable()
	// A tree's own root is not the machine's.
	absolute := path.IsAbs(link.LinkTarget)
	leaves := loose && (absolute || !fitsInTree(link) || isBuildPath(target))
	switch {
	case isMade(p, target), p.OS == artifact.Darwin && foldedPaths(p)[facts.Fold(target)] != nil:
		return finding, false
	case isBuildPath(target) && !withinAny(target, "/tmp", "/var/tmp") || isBuildPath(target) && shippedTail(p, link, target) != nil:
		finding.Message = "The link points into the build machine's files, so it dangles on every other machine."
		finding.Fix = "Make the link relative, or ship the file in its place."
		if loose {
			finding.Severity = Warning
		}
	case loose && !leaves, !loose && isOwnPath(p, link.Package, target) && !hasUnseenKin(p, link.Package):
		finding.Message = "The link points into the product's own directories, but nothing ships or creates its target."
		finding.Fix = "Ship the target, or correct or drop the link."
		if p.Made(link.Package).Opaque || withinAny(target, "/etc", "/var") && !loose {
			finding.Severity = Warning
		}
	case withinAny(target, systemTargets...), withinAny(target, "/tmp"), isSystemFile(p, target), hasUnseenKin(p, link.Package),
		withinAny(target, "/usr", "/etc", "/lib", "/bin") && (loose && absolute || hasUnseenDependency(p, link.Package)):
		return finding, false
	default:
		finding.Severity = Warning
		finding.Message = "The link points at something that is neither shipped nor brought by a dependency, so it dangles unless the machine happens to have it."
		finding.Fix = "Ship the target, or depend on the package that has it."
	}
	if isSample(link.Path) {
		finding.Severity = Warning
	}
	return finding, true
}

// fitsInTree reports whether a relative link stays beneath the tree's root.
func fitsInTree(link *facts.Entry) bool {
	return !strings.HasPrefix(path.Join(path.Dir(link.Path)[1:], link.LinkTarget)+"/", "../")
}

// isOwnPath reports whether a path lies in a directory that the package fills
// and that is not one of the system's.
func isOwnPath(p *pass, pkg *facts.Package, name string) bool {
	if withinAny(name, "/var", "/run") {
		return false
	}
	for _, dir := range ancestors(p, p.Resolve(name).Path) {
		if scriptlet.Shared(dir.Path) {
			return false
		}
		ours := dir.Package == pkg || pkg.Files.Get(dir.Shipped) != nil
		// Under /usr and /etc, many packages drop files into another's directory.
		if ours && (!withinAny(dir.Path, "/usr", "/etc") || areNamesakes(path.Base(dir.Path), pkg.Name)) {
			return true
		}
	}
	return false
}

func isSystemFile(p *pass, name string) bool {
	if p.OS == artifact.Darwin {
		return withinAny(name, "/bin", "/sbin", "/usr", "/etc") && !withinAny(name, "/usr/local")
	}
	return platform.BaseLibrary(path.Base(name)) || platform.BaseProgram(p.Format, name)
}
