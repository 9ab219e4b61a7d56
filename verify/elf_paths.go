package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// usesSystemLoader reports whether a program names the distribution's ld.so.
func usesSystemLoader(p *pass, program *objfile.Image) bool {
	return slices.Contains(system.Interpreters(p.Arch), strings.TrimPrefix(path.Clean(program.ELF.Interpreter), "/usr"))
}

var elfInterpreter = Rule{ID: "elf-interpreter", Severity: Error, OS: artifact.Linux, check: func(p *pass) {
	for entry, image := range p.loadedCode() {
		name := image.ELF.Interpreter
		if image.Kind != objfile.Executable || name == "" || usesSystemLoader(p, image) ||
			path.IsAbs(name) && p.Find(name) != nil {
			continue
		}
		finding := Finding{
			Message: fmt.Sprintf("The program names the loader %s, which the target does not have, "+
				"so starting it says \"No such file or directory\".", name),
			Evidence: []string{entry.Shipped + " has that path in PT_INTERP"},
			Fix:      "Link it against the target's glibc or statically, or ship that loader.",
		}
		if needs := suppliersOf(p, entry.Package); system.IsMusl(name) && needs.declares("musl") ||
			!system.IsMusl(name) && p.System.Installs() && path.IsAbs(name) && needs.path(name).there() &&
				needs.path(name).Package != "" {
			continue
		} else if _, inBundle := p.Bundle(name); !inBundle && len(needs.unseenPackages()) > 0 &&
			sharesPrefix(name, entry.Path) {
			finding.Severity = Warning
			finding.Evidence = append(finding.Evidence, needs.path(name).evidence(name))
		}
		// With no promise, a tree may well be meant for a musl system.
		if system.IsMusl(name) && !p.System.Installs() && len(p.promisedSystems()) == 0 {
			finding.Severity = Warning
			finding.Message = "The program is linked against musl, so it does not start on a glibc system."
		}
		p.reportFile(entry, finding)
	}
}}

var writableDirs = []string{"/tmp", "/var/tmp", "/dev/shm", "/home", "/Users", "/run/user"}

var rpathUnsafe = Rule{ID: "rpath-unsafe", Severity: Error, OS: artifact.Linux, check: func(p *pass) {
	for entry, image := range p.loadedCode() {
		for _, dir := range dynlink.SearchPath(image) {
			if finding, faulty := judgeSearchDir(p, entry, dir); faulty {
				finding.Evidence = []string{fmt.Sprintf("%s searches %q", entry.Shipped, dir)}
				finding.Fix = "Link without that entry, or remove it with patchelf. " +
					"Reach the package's own libraries through $ORIGIN."
				p.reportFile(entry, finding)
			}
		}
	}
}}

func judgeSearchDir(p *pass, entry *inventory.Entry, dir string) (Finding, bool) {
	within := func(parent string) bool { return artifact.Within(parent, path.Clean(dir)) }
	switch {
	case strings.HasPrefix(dir, "$ORIGIN"), strings.HasPrefix(dir, "${ORIGIN}"), strings.HasPrefix(dir, "/$"):
		return Finding{}, false
	case !path.IsAbs(dir):
		return Finding{
			Message: "The library search path has an empty or relative entry, " +
				"so whoever controls the working directory can have their code loaded.",
		}, true
	case p.System.Installs() && shipsLibrariesIn(p, dir):
		return Finding{}, false
	case slices.ContainsFunc(writableDirs, within):
		return Finding{
			Message: "The library search path has a temporary or home directory, " +
				"so a user who can create it can have their code loaded.",
		}, true
	case slices.ContainsFunc([]string{"/usr", "/lib", "/lib64", "/lib32"}, within), sharesPrefix(dir, entry.Path),
		p.Find(dir) != nil:
		return Finding{}, false
	}
	return Finding{
		Severity: Warning,
		Message: "The library search path has a directory outside the package and the system, " +
			"so a machine that has it loads other libraries than the rest do.",
	}, true
}

var libcBundled = Rule{ID: "libc-bundled", Severity: Error, OS: artifact.Linux, check: func(p *pass) {
	for u, link := range p.links() {
		switch {
		case !system.InGlibc(link.Name):
		case link.To == nil && usesGlibcInternals(p, u, link):
			p.reportFile(u.entry, Finding{
				Severity: Warning,
				Message: "This uses glibc's private symbols, which change without notice, " +
					"so it may stop loading after any glibc update.",
				Evidence: []string{u.entry.Shipped + " needs GLIBC_PRIVATE from " + link.Name},
				Fix:      "Use glibc's public interface, or depend on the exact glibc that it was built against.",
			})
		case link.To != nil && link.Name == "libc.so.6" && u.run.Main != nil && usesSystemLoader(p, u.run.Main.Code):
			libc := nativeCode(p).Entry(link.To.File)
			if isSystemLibraryDir(p, path.Dir(libc.Path)) ||
				p.Find(u.run.Main.Code.ELF.Interpreter) != nil && !p.System.Installs() {
				continue
			}
			p.reportFile(libc, Finding{
				Message: "This private libc is loaded by the system's ld.so. The two work only as a matched pair, " +
					"so programs crash wherever the system's glibc differs.",
				Evidence: []string{fmt.Sprintf("%s loads it, through %s", u.run.Main.File.Path, u.run.Main.Code.ELF.Interpreter)},
				Fix: "Leave glibc out and build against the oldest one that you support, " +
					"or ship its ld.so too and name that in PT_INTERP.",
			})
		}
	}
}}

func usesGlibcInternals(p *pass, u use, link *dynlink.Link) bool {
	needsPrivate := slices.Contains(u.image.Code.ELF.VersionNeeds,
		objfile.VersionNeed{Library: link.Name, Version: "GLIBC_PRIVATE"})
	return needsPrivate && len(nativeCode(p).Named("libc.so.6")) == 0 &&
		!slices.ContainsFunc(related(u.entry.Package, hardRelations...), func(need artifact.Requirement) bool {
			return isGlibcPackage(need.Name) && (need.Operator == "=" || strings.HasPrefix(need.Operator, "<"))
		})
}

func isGlibcPackage(name string) bool {
	return name == "libc6" || name == "glibc" || strings.HasPrefix(name, "glibc(") || strings.HasPrefix(name, "libc6:")
}

var providesLeak = Rule{ID: "provides-leak", Severity: Warning, OS: artifact.Linux, check: func(p *pass) {
	if !p.System.Relations.ProvidesSonames {
		return
	}
	for _, pkg := range p.Packages {
		for _, provided := range related(pkg, artifact.Provides) {
			soname, _, _ := strings.Cut(provided.Name, "(")
			libraries := slices.DeleteFunc(slices.Clone(nativeCode(p).Named(soname)),
				func(library *inventory.Entry) bool { return library.Package != pkg })
			if !strings.Contains(soname, ".so") || len(libraries) == 0 || isPublished(p, soname, libraries) {
				continue
			}
			p.reportFile(libraries[0], Finding{
				Message: "The rpm advertises libraries that only its own programs can find, " +
					"so dnf may install it for another package, which then fails to start.",
				Evidence: []string{"it provides " + soname},
				Fix:      "Leave private libraries out of Provides; in a spec file, set %__provides_exclude_from.",
			})
		}
	}
}}

// isPublished reports whether any program would find one of the libraries.
func isPublished(p *pass, soname string, libraries []*inventory.Entry) bool {
	inSystemDir := func(library *inventory.Entry) bool { return isSystemLibraryDir(p, path.Dir(library.Path)) }
	return slices.ContainsFunc(libraries, inSystemDir) ||
		slices.ContainsFunc(p.System.Base.LibraryDirs(p.Arch), func(dir string) bool { return p.Find(dir+"/"+soname) != nil })
}
