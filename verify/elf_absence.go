package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/supply"
)

// absence is the verdict on a library that the view does not hold at all.
type absence int

const (
	// surelyAbsent can come from nowhere.
	surelyAbsent absence = iota
	// perhapsInstalled is left to chance.
	perhapsInstalled
	// inDependency is taken to come from a package that was not given.
	inDependency
)

// distributed remembers supply.IsDistributed, which reads whole tables.
var distributed = shared(func(*pass) map[string]bool { return map[string]bool{} })

func judgeAbsence(p *pass, link unmetLink) (absence, verdict) {
	needs, ownDirs := needsFor(p, link.entry.Package, link.run.EntryPoint), ownSearchDirs(p, link)
	answer, private := needs.library(path.Base(link.Name)), len(ownDirs) > 0
	role := system.RoleOf(link.Name)
	_, inBundle := p.Bundle(link.entry.Path)
	public, known := distributed(p)[link.Name]
	if !known {
		public = supply.IsDistributed(link.Name)
		distributed(p)[link.Name] = public
	}
	switch {
	case claims(link.entry.Package, link.Name):
		return surelyAbsent, answer
	case !link.run.EntryPoint && (role == system.Optional || role == system.Driver):
		return perhapsInstalled, answer
	case inBundle && private && !public:
		return surelyAbsent, answer
	case slices.ContainsFunc(link.Tried, func(attempt dynlink.Attempt) bool {
		dir := p.Resolve(path.Dir(attempt.Path)).Path
		if !path.IsAbs(attempt.Path) || isSystemLibraryDir(p, dir) || !p.System.Installs() {
			return false
		}
		// An add-on has files in its host's directory too, so only a hard dependency counts.
		holder := suppliersOf(p, link.entry.Package).path(dir)
		return holder.there() && holder.Package != ""
	}):
		return inDependency, answer
	case public && len(answer.Unseen) > 0:
		return inDependency, answer
	case len(answer.Unseen) > 0:
		return perhapsInstalled, answer
	case isDangling(p, link):
		return surelyAbsent, answer
	// A tree has nowhere to declare the public libraries that its plugins use.
	case !p.System.Installs() && (public || !private || link.run.Plugin && strings.Contains(link.Name, ".so.")),
		p.System.Installs() && !answer.absent() && public,
		link.run.Plugin && !link.run.HostKnown && !private && !isSystemLibraryDir(p, path.Dir(link.run.Root.Path)):
		return perhapsInstalled, answer
	}
	return surelyAbsent, answer
}

// ownSearchDirs lists the package's own directories that the search passed through, where a private library would lie.
func ownSearchDirs(p *pass, link unmetLink) (dirs []string) {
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
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// isDangling reports whether the search met a link to a file that is gone.
func isDangling(p *pass, link unmetLink) bool {
	return slices.ContainsFunc(link.Tried, func(attempt dynlink.Attempt) bool {
		entry := p.Get(path.Join(p.Resolve(path.Dir(attempt.Path)).Path, path.Base(attempt.Path)))
		return attempt.Outcome == dynlink.Absent && entry != nil && entry.Kind == artifact.Symlink &&
			!path.IsAbs(entry.LinkTarget)
	})
}
