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

// systemNeed is a symbol version that the system's own copy of a library must define.
type systemNeed struct {
	entry *inventory.Entry
	objfile.VersionNeed
}

var systemNeeds = shared(func(p *pass) (needs []systemNeed) {
	type request struct {
		from *inventory.Entry
		name string
	}
	seen := map[request]bool{}
	for u, link := range p.links() {
		key := request{u.entry, link.Name}
		if u.image.Code.ELF == nil || link.To != nil || seen[key] {
			continue
		}
		seen[key] = true
		for _, need := range u.image.Code.ELF.VersionNeeds {
			if need.Library == link.Name && !need.Weak {
				needs = append(needs, systemNeed{u.entry, need})
			}
		}
	}
	return needs
})

// lackedVersions lists what a shipped library should define and does not. ld.so
// lets one without any versions pass.
func lackedVersions(link *dynlink.Link) (lacked []string) {
	if link.To == nil || len(link.To.Code.ELF.Versions) == 0 {
		return nil
	}
	for _, need := range link.From.Code.ELF.VersionNeeds {
		if need.Library == link.Name && !need.Weak && !slices.Contains(link.To.Code.ELF.Versions, need.Version) {
			lacked = append(lacked, need.Version)
		}
	}
	return lacked
}

var symbolVersion = Rule{ID: "symbol-version", Severity: Error, OS: artifact.Linux, check: func(p *pass) {
	for u, link := range p.links() {
		if lacked := lackedVersions(link); len(lacked) > 0 {
			p.reportFile(u.entry, Finding{
				Message: fmt.Sprintf("The shipped %s is older than the one that this was linked against, "+
					"so ld.so refuses to load it.", link.Name),
				Evidence: []string{
					fmt.Sprintf("%s needs %s, which %s does not define", u.entry.Shipped, listed(lacked), link.To.File.Path),
				},
				Fix: "Ship the build of the library that this was linked against.",
			})
		}
	}
	promised := p.promisedSystems()
	for _, need := range systemNeeds(p) {
		library := need.Library
		if system.InGlibc(library) {
			library = "glibc"
		}
		var lacking []string
		for _, release := range promised {
			if has, lacks := release.Lacks(need.Library, need.Version); lacks {
				lacking = append(lacking, release.Title+" has "+has)
			}
		}
		if len(lacking) > 0 {
			p.reportFile(need.entry, Finding{
				Message: fmt.Sprintf("This was built against a newer %s than a promised system has, "+
					"and ld.so there refuses to load it.", library),
				Evidence: []string{fmt.Sprintf("%s needs %s; %s", need.entry.Shipped, need.Version, listed(lacking))},
				Fix:      "Build on the oldest promised system or against its sysroot, or raise `supports`.",
			})
		}
	}
}}

// systemsWhere gives the titles of the promised systems that meet a test.
func systemsWhere(p *pass, test func(system.OSRelease) bool) (titles []string) {
	for _, release := range p.promisedSystems() {
		if test(release) {
			titles = append(titles, release.Title)
		}
	}
	return titles
}

func pagesTooSmall(image *objfile.Image, release system.OSRelease) bool {
	return image.Arch == artifact.ARM64 && image.ELF.MaxPageSize < release.ARM64PageSize
}

var pageSize = Rule{ID: "page-size", Severity: Error, OS: artifact.Linux, check: func(p *pass) {
	for entry, image := range p.loadedCode() {
		if systems := systemsWhere(p,
			func(release system.OSRelease) bool { return pagesTooSmall(image, release) }); len(systems) > 0 {
			p.reportFile(entry, Finding{
				Message: fmt.Sprintf("This cannot be mapped with the 64 KiB pages that %s uses on arm64, "+
					"so it fails to load there.", listed(systems)),
				Evidence: []string{fmt.Sprintf("%s is aligned for pages of %d bytes", entry.Shipped, image.ELF.MaxPageSize)},
				Fix:      "Link with -z max-page-size=65536, and give patchelf --page-size 65536.",
			})
		}
	}
}}

var isaLevel = Rule{ID: "isa-level", Severity: Error, OS: artifact.Linux, check: func(p *pass) {
	for entry, image := range p.loadedCode() {
		checkGoLevel(p, entry, image.ELF.GoLevel)
		level := image.ELF.ISALevel
		if systems := systemsWhere(p,
			func(release system.OSRelease) bool { return level > release.ISALevel }); len(systems) > 0 {
			p.reportFile(entry, Finding{
				Message: fmt.Sprintf("This needs an x86-64-v%d processor, but %s also runs on older ones, "+
					"where it is refused or crashes.", level, listed(systems)),
				Evidence: []string{entry.Shipped + " says so in its GNU property note"},
				Fix:      "Build it with -march=x86-64, on a system whose own libraries are built for that level.",
			})
		}
	}
}}

// glibcRefusingExecStack no longer makes the stack executable for dlopen.
var glibcRefusingExecStack = system.V(2, 41)

var execStack = Rule{ID: "exec-stack", Severity: Error, OS: artifact.Linux, check: func(p *pass) {
	refusing := systemsWhere(p, func(release system.OSRelease) bool { return release.Glibc >= glibcRefusingExecStack })
	for u := range p.uses() {
		if !u.run.Plugin || !u.image.Code.ELF.ExecStack ||
			u.run.Host != nil && slices.ContainsFunc(u.run.Host.Images,
				func(image *dynlink.Image) bool { return image.Code.ELF.ExecStack }) {
			continue
		}
		finding := Finding{
			Severity: Warning,
			Message:  "This library asks for an executable stack, so dlopen refuses it from glibc 2.41 on.",
			Evidence: []string{u.entry.Shipped + " has an executable PT_GNU_STACK, or none"},
			Fix:      "Link with -z noexecstack, or run patchelf --clear-execstack.",
		}
		// A public library may only ever be linked, which still works.
		if len(refusing) > 0 && !isSystemLibraryDir(p, path.Dir(u.run.Root.Path)) {
			finding.Severity = Error
			finding.Message = fmt.Sprintf("This library asks for an executable stack, so dlopen refuses it on %s.",
				listed(refusing))
		}
		p.reportFile(u.entry, finding)
	}
}}

var runtimeShadow = Rule{ID: "runtime-shadow", Severity: Warning, OS: artifact.Linux, check: func(p *pass) {
	systems := p.promisedSystems()
	if len(systems) == 0 {
		systems = system.OSReleases()
	}
	for u, link := range p.links() {
		if link.To != nil {
			continue
		}
		if system.RoleOf(link.Name) != system.Driver {
			continue
		}
		for _, image := range u.run.Loaded() {
			newer := slices.IndexFunc(systems, func(release system.OSRelease) bool {
				return release.IsNewerThan(image.Code.ELF.SOName, image.Code.ELF.Versions)
			})
			if newer >= 0 && !isSystemLibraryDir(p, path.Dir(image.File.Path)) {
				p.reportFile(nativeCode(p).Entry(image.File), Finding{
					Message: "This private compiler runtime hides the system's newer one from the graphics drivers " +
						"that load into the same process, so they fail.",
					Evidence: []string{
						fmt.Sprintf("%s loads the system's %s, and %s has a newer %s", u.entry.Shipped, link.Name,
							systems[newer].Title, image.Code.ELF.SOName),
					},
					Fix: "Leave the runtime out and build against the oldest system's, or link it statically.",
				})
			}
		}
	}
}}

var dependsTooWeak = Rule{ID: "depends-too-weak", Severity: Warning, OS: artifact.Linux, check: func(p *pass) {
	newest := map[*inventory.Package]systemNeed{}
	for _, need := range systemNeeds(p) {
		if pkg := need.entry.Package; system.InGlibc(need.Library) &&
			system.GlibcFor(need.Version) > system.GlibcFor(newest[pkg].Version) {
			newest[pkg] = need
		}
	}
	for _, pkg := range p.Packages {
		need := newest[pkg]
		needed, declared := system.GlibcFor(need.Version), declaredGlibc(p, pkg)
		admitted := slices.IndexFunc(system.OSReleases(), func(release system.OSRelease) bool {
			return release.System == p.System && release.Glibc >= declared && release.Glibc < needed
		})
		// On a promised system, symbol-version reports it.
		if admitted < 0 || len(systemsWhere(p, func(release system.OSRelease) bool { return release.Glibc < needed })) > 0 {
			continue
		}
		p.reportFile(need.entry, Finding{
			Message: fmt.Sprintf("The package needs glibc %s but does not say so. It installs on %s, "+
				"and then fails to start.", needed, system.OSReleases()[admitted].Title),
			Evidence: []string{need.entry.Shipped + " needs " + need.Version},
			Fix: fmt.Sprintf("Depend on `%s`.", p.System.Relations.Spell(
				artifact.Requirement{Name: p.System.Base.LibcPackage, Operator: ">=", Version: needed.String()})),
		})
	}
}}

// declaredGlibc is the oldest glibc that a package's dependencies accept.
func declaredGlibc(p *pass, pkg *inventory.Package) (floor system.Version) {
	for member := range suppliersOf(p, pkg).given {
		for _, requirement := range related(member, hardRelations...) {
			if library, rest, versioned := strings.Cut(requirement.Name, "("); versioned && system.InGlibc(library) {
				version, _, _ := strings.Cut(rest, ")")
				floor = max(floor, system.GlibcFor(version))
			}
			if isGlibcPackage(requirement.Name) && !strings.HasPrefix(requirement.Operator, "<") {
				number := withoutEpoch(requirement.Version)
				version, _ := system.ParseVersion(number[:len(number)-len(strings.TrimLeft(number, "0123456789."))])
				floor = max(floor, version)
			}
		}
	}
	return floor
}
