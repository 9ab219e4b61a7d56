package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// absence is the verdict on a library that the view does not hold at all.
type absence int

const (
	// surelyAbsent can come from nowhere.
	surelyAbsent absence = iota
	// perhapsInstalled is left to chance.
	perhapsInstalled
	// privateToDependency and inDependency are taken to come from an unseen package.
	privateToDependency
	inDependency
)

func judgeAbsence(p *pass, link unmetLink) absence {
	dependencies, ownDirs := suppliersOf(p, link.entry.Package), ownSearchDirs(p, link)
	if link.run.EntryPoint {
		dependencies = dependencies.required()
	}
	common, isCommon := system.CommonLibrary(link.Name)
	private := len(ownDirs) > 0
	ownName := slices.ContainsFunc(append(ownDirs, link.entry.Package.Name), func(name string) bool {
		return shareFirstWord(link.Name, name)
	})
	related := dependencies.hasSibling() || dependencies.hasSimilarName(append(ownDirs, link.Name)...)
	// A tree has nowhere to declare the public libraries that its plugins use.
	undeclarable := !p.System.Installs() && link.run.Plugin && strings.Contains(link.Name, ".so.")
	unseen := inDependency
	if private {
		unseen = privateToDependency
	}
	switch {
	case claims(link.entry.Package, link.Name),
		dependencies.any(func(d supplier) bool { return d.direct && isForOtherABI(d.Name, link.Name) }):
		return surelyAbsent
	case related:
		return unseen
	case isDangling(p, link):
		return surelyAbsent
	case !isCommon && !ownName && dependencies.hasFamilyFor(link.Name, !private):
		return unseen
	case common.Role == system.Ubiquitous,
		!link.run.EntryPoint && (common.Role == system.Optional || common.Role == system.Driver):
		return perhapsInstalled
	case !isCommon && (ownName || private && !undeclarable):
		return surelyAbsent
	case !p.System.Installs(), dependencies.mayHoldLibraries():
		return perhapsInstalled
	case link.run.Plugin && !link.run.HostKnown && !private && !isSystemLibraryDir(p, path.Dir(link.run.Root.Path)):
		return perhapsInstalled
	}
	return surelyAbsent
}

// ownSearchDirs is not empty if the search passed through a directory of the
// package's own, where a private library would lie. It holds those directories' names.
func ownSearchDirs(p *pass, link unmetLink) (names []string) {
	for _, attempt := range link.Tried {
		dir := p.Resolve(path.Dir(attempt.Path)).Path
		if !path.IsAbs(attempt.Path) || isSystemLibraryDir(p, dir) ||
			slices.Contains(p.System.Base.LibraryDirs(p.Arch), attempt.Entry) {
			continue
		}
		shipped := link.entry.Package.Files.Get(dir) != nil ||
			link.entry.Package.Files.Get(strings.TrimPrefix(dir, "/usr")) != nil
		if shipped || dynlink.Anchored(attempt.Entry) || dynlink.Anchored(link.Name) ||
			!artifact.Within("/usr/lib", dir) && sharesPrefix(dir, link.entry.Path) {
			names = append(names, strings.Split(dir, "/")[1:]...)
		}
	}
	return names
}

// isDangling reports whether the search met a link to a file that is gone.
func isDangling(p *pass, link unmetLink) bool {
	return slices.ContainsFunc(link.Tried, func(attempt dynlink.Attempt) bool {
		entry := p.Get(path.Join(p.Resolve(path.Dir(attempt.Path)).Path, path.Base(attempt.Path)))
		return attempt.Outcome == dynlink.Absent && entry != nil && entry.Kind == artifact.Symlink &&
			!path.IsAbs(entry.LinkTarget)
	})
}
