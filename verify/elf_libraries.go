package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/supply"
)

// unmetLink is a library that ld.so does not find in the payload, and that
// neither the base system nor a dependency supplies.
type unmetLink struct {
	use
	*dynlink.Link
}

var unmetLinks = shared(func(p *pass) (unmet []unmetLink) {
	type request struct {
		from *inventory.Entry
		name string
		sure bool
	}
	supplied := map[request]bool{}
	for u, link := range p.links() {
		if !link.Missing() || link.Reused || system.BaseLibrary(link.Name) {
			continue
		}
		key := request{u.entry, link.Name, u.run.EntryPoint}
		if _, judged := supplied[key]; !judged {
			supplied[key] = isSupplied(p, u.entry.Package, link.Name, key.sure)
		}
		// elf-interpreter, arch-missing and unreadable report these.
		damaged := link.Attempt(dynlink.NotLibrary)
		explained := system.IsMusl(link.Name) && u.run.Main != nil && system.IsMusl(u.run.Main.Code.ELF.Interpreter) ||
			link.Attempt(dynlink.WrongArch) != nil || damaged != nil && nativeCode(p).Entry(damaged.File).Err != nil
		if !explained && (!supplied[key] || damaged != nil) {
			unmet = append(unmet, unmetLink{u, link})
		}
	}
	return unmet
})

func isSupplied(p *pass, pkg *inventory.Package, name string, sureToRun bool) bool {
	needs, shipped := needsFor(p, pkg, sureToRun), nativeCode(p).Named(name)
	if system.IsMusl(name) {
		return needs.declares("musl")
	}
	// A package that ships a library means its own copy, unless it asks for the system's.
	if answer := needs.library(path.Base(name)); answer.there() && p.System.Installs() &&
		(len(shipped) == 0 || answer.Package == "" || needs.declares(answer.Package)) {
		return true
	}
	return slices.ContainsFunc(shipped, func(library *inventory.Entry) bool {
		// ldconfig makes a missing SONAME link, and update-alternatives the link to a dependency that claims the library.
		return isSystemLibraryDir(p, path.Dir(library.Path)) && runsLdconfig(p, library.Package) ||
			isAddedToSearch(p, library) ||
			library.Package != pkg && suppliersOf(p, pkg).given[library.Package] &&
				(claims(library.Package, name) || supply.IsNamedFor(library.Package.Name, name))
	})
}

// isAddedToSearch reports whether an install script puts a library's directory
// in ld.so's configuration, or writes unknown text there, and then runs ldconfig.
func isAddedToSearch(p *pass, library *inventory.Entry) bool {
	made := p.Made(library.Package)
	return runsLdconfig(p, library.Package) && slices.ContainsFunc(made.Changes, func(change scriptlet.Change) bool {
		text, known := made.Written[string(change.Path)]
		return strings.HasPrefix(string(change.Path), "/etc/ld.so.conf") &&
			(!known || slices.ContainsFunc(strings.Fields(string(text)), func(dir string) bool {
				return p.Resolve(dir).Path == path.Dir(library.Path)
			}))
	})
}

// isSystemLibraryDir reports whether every program searches an installed directory.
func isSystemLibraryDir(p *pass, dir string) bool {
	return p.System.Installs() &&
		slices.ContainsFunc(slices.Concat(p.System.Base.LibraryDirs(p.Arch), nativeCode(p).Cached()),
			func(searched string) bool { return p.Resolve(searched).Path == dir })
}

// runsLdconfig reports whether installing a package refreshes ld.so.cache.
func runsLdconfig(p *pass, pkg *inventory.Package) bool {
	return !p.System.Installs() || p.System.Unpacking.RunsLdconfig || p.Made(pkg).Ldconfig ||
		slices.ContainsFunc(pkg.Deb.Triggers, func(trigger artifact.Trigger) bool { return trigger.Name == "ldconfig" })
}

func (l unmetLink) refused() *dynlink.Attempt {
	if attempt := l.Attempt(dynlink.Refused); attempt != nil && attempt.File != nil {
		return attempt
	}
	return nil
}

var originPrivileged = Rule{ID: "origin-privileged", Severity: Error, OS: artifact.Linux, check: func(p *pass) {
	for _, link := range unmetLinks(p) {
		if attempt := link.refused(); attempt != nil {
			p.reportFile(nativeCode(p).Entry(link.run.Main.File), Finding{
				Message: "ld.so ignores $ORIGIN for a setuid, setgid or capability program, " +
					"so this starts for root and fails for everyone else.",
				Evidence: []string{fmt.Sprintf("%s is found only through %q", link.Name, attempt.Entry)},
				Fix:      "Give the program an absolute RUNPATH, or link it statically.",
			})
		}
	}
}}

func (l unmetLink) isUninherited(p *pass) bool {
	return l.Overlooked != nil && l.refused() == nil && !l.hostMayHaveLoaded(p)
}

var runpathNotInherited = Rule{ID: "runpath-not-inherited", Severity: Error, OS: artifact.Linux, check: func(p *pass) {
	for _, link := range unmetLinks(p) {
		if !link.isUninherited(p) {
			continue
		}
		p.reportFile(link.entry, Finding{
			Message: fmt.Sprintf("ld.so cannot find %s for this library, "+
				"so it fails to load or takes the system's copy. The directory is only in the search path of "+
				"a file that loads this one: a RUNPATH is never inherited, "+
				"and a library that has one inherits no RPATH.", link.Name),
			Evidence: []string{fmt.Sprintf("%s needs it; %s has the entry %q, which leads to %s",
				link.entry.Shipped, link.Overlooked.Owner.File.Path, link.Overlooked.Entry, link.Overlooked.File.Path)},
			Fix: "Give this library its own RUNPATH to that directory, such as $ORIGIN.",
		})
	}
}}

// hostMayHaveLoaded reports whether the link is a plugin's, and a program that
// might open the plugin has the library from its start.
func (l unmetLink) hostMayHaveLoaded(p *pass) bool {
	return l.run.Plugin && (system.RoleOf(l.Name) == system.Runtime ||
		!l.run.HostKnown && slices.ContainsFunc(nativeCode(p).Named(l.Name), func(library *inventory.Entry) bool {
			run := nativeCode(p).LoadedBy(library)
			return run != nil && !run.Plugin && !isSystemLibraryDir(p, path.Dir(l.run.Root.Path))
		}))
}

var soMissing = Rule{ID: "so-missing", Severity: Error, OS: artifact.Linux, check: func(p *pass) {
	firstNeeder := map[string]string{}
	for _, link := range unmetLinks(p) {
		if link.refused() != nil || link.isUninherited(p) || link.hostMayHaveLoaded(p) {
			continue
		}
		if shipped := nativeCode(p).Named(path.Base(link.Name)); len(shipped) > 0 {
			p.reportFile(link.entry, unreachableLibrary(p, link, shipped))
		} else if finding, faulty := absentLibrary(p, link, firstNeeder); faulty {
			p.reportFile(link.entry, finding)
		}
	}
	for u, link := range p.links() {
		if found := link.Attempt(dynlink.Found); found != nil {
			checkFoundLibrary(p, u, link, found)
		}
	}
}}

// unreachableLibrary is the finding for a library that ships where ld.so does not look.
func unreachableLibrary(p *pass, link unmetLink, shipped []*inventory.Entry) Finding {
	if prefix := assumedPrefix(p, link.Link, shipped); prefix != "" {
		return onlyAtPrefix(prefix, link.use, link.Link)
	}
	finding := Finding{
		Message: fmt.Sprintf(
			"%s ships, but not where ld.so looks for it, so this fails to load or takes the system's copy.", link.Name),
		Evidence: append(searchEvidence(link.use, link.Link), "it ships as "+shipped[0].Shipped),
		Fix:      "Link with a RUNPATH that leads there, such as $ORIGIN/../lib, and ship the library under its SONAME.",
	}
	if dir := path.Dir(shipped[0].Path); slices.ContainsFunc(link.Tried, func(attempt dynlink.Attempt) bool {
		return p.Resolve(path.Dir(attempt.Path)).Path == dir
	}) {
		finding.Fix = fmt.Sprintf("Ship a link named %s beside it, to %s.",
			path.Base(link.Name), path.Base(shipped[0].Path))
	}
	if link.run.PathInDoubt || link.run.Plugin && (!link.run.HostKnown || loadedEarlier(p, shipped)) {
		finding.Severity = Warning
		finding.Message = fmt.Sprintf("%s ships, but not where ld.so looks for it. "+
			"This loads only if whatever starts or opens it supplies the path or the library.", link.Name)
	}
	return finding
}

// absentLibrary is the finding, if any, for a library that does not ship.
// firstNeeder keeps a finding about many libraries to one line for each.
func absentLibrary(p *pass, link unmetLink, firstNeeder map[string]string) (finding Finding, faulty bool) {
	firstNeeder[link.Name] = cmp.Or(firstNeeder[link.Name], link.entry.Shipped)
	brief := []string{link.Name + ", for " + firstNeeder[link.Name]}
	finding = Finding{
		Message: fmt.Sprintf("%s is neither shipped, nor part of the base system, nor in a declared dependency, "+
			"so this fails to load.", link.Name),
		Evidence: searchEvidence(link.use, link.Link),
		Fix:      "Ship the library, or depend on the package that has it.",
	}
	verdict, answer := judgeAbsence(p, link)
	if p.System.Installs() && !answer.there() {
		finding.Evidence = append(finding.Evidence, answer.evidence(link.Name))
	}
	if answer.Package != "" && p.System.Installs() {
		finding.Fix = fmt.Sprintf("Ship the library, or depend on `%s`.", answer.Package)
	}
	if answer.Instead != "" {
		finding.Fix = fmt.Sprintf("Drop the alternative `%s`, and build a package for each version of the library.",
			answer.Instead)
	}
	switch {
	case link.Attempt(dynlink.NotLibrary) != nil:
		finding.Message = fmt.Sprintf(
			"The file that ld.so finds for %s is not a shared library, so this fails to load.", link.Name)
		finding.Fix = "Ship the library itself under that name."
	case system.IsMusl(link.Name) && p.System.Installs():
		finding.Message, finding.Fix = "This library was built for musl, so it fails to load on a glibc system.",
			"Ship the glibc build."
	case verdict == surelyAbsent && looksBeyondInput(p, link.Link):
		finding = beyondInput(p, link.use, link.Link)
	case verdict == perhapsInstalled:
		finding.Severity, finding.Evidence = Warning, brief
		finding.Message = "This needs libraries that are not shipped, " +
			"and that no declared dependency is known to have. It loads only where they happen to be installed."
		finding.Fix = "Ship them, or depend on the packages that have them. If a dependency does, verify it too."
	case verdict == inDependency:
		finding = Finding{
			Severity: Note, Evidence: brief,
			Message: "This needs libraries that are taken to come from its dependencies. " +
				"Verify the packages together to check that.",
		}
	}
	return finding, true
}

// checkFoundLibrary looks for what the view takes for granted: that the cache
// is current, and that all of its packages are installed.
func checkFoundLibrary(p *pass, u use, link *dynlink.Link, found *dynlink.Attempt) {
	library := nativeCode(p).Entry(found.File)
	viaCache := found.Owner == nil &&
		(slices.Contains(nativeCode(p).Cached(), found.Entry) || strings.HasPrefix(found.Entry, "/usr/local/lib"))
	if viaCache && !runsLdconfig(p, library.Package) && !runsLdconfig(p, u.entry.Package) {
		p.reportFile(u.entry, Finding{
			Message: fmt.Sprintf("%s is found only through ld.so.cache, which installing the package does not "+
				"refresh, so this fails to load until someone runs ldconfig.", link.Name),
			Evidence: []string{u.entry.Shipped + " needs " + library.Shipped},
			Fix:      "Activate the `ldconfig` trigger, or link with a RUNPATH.",
		})
	}
	if u.image != u.run.Main || library.Package == u.entry.Package || system.BaseLibrary(link.Name) {
		return
	}
	if dependencies := suppliersOf(p, u.entry.Package); !dependencies.given[library.Package] &&
		dependencies.library(link.Name).absent() {
		p.reportFile(u.entry, Finding{
			Message: fmt.Sprintf("%s is in the package %s, which this one does not depend on, "+
				"so this fails to start when installed alone.", link.Name, library.Package.Name),
			Evidence: []string{u.entry.Shipped + " needs " + library.Shipped},
			Fix:      "Depend on " + library.Package.Name + ".",
		})
	}
}
