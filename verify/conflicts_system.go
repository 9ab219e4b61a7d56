package verify

import (
	"fmt"
	"path"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/index"
)

// checkSystemFiles finds a file that the minimal system or a dependency already has.
func (s *installed) checkSystemFiles() {
	shipped := map[index.Place]string{}
	for _, file := range s.Sorted {
		place, exact := index.PlaceOf(file.Path)
		isCommand := exact && (place[:1] == index.UsrBin || place[:1] == index.UsrSbin)
		switch {
		// A link elsewhere may lead to a directory, which packages share.
		case !exact, file.Role == artifact.Ghost,
			file.Kind != artifact.Regular && (file.Kind != artifact.Symlink || !isCommand):
		case s.view.Format == artifact.Deb:
			shipped[place] = file.Path
		// There are no tables for rpm, only the list of its base programs.
		case place[:1] == index.UsrBin && s.view.System.Base.HasProgram(path.Base(file.Path)) && len(s.promised) > 0:
			s.flagSystemFile("A package of the base system", file.Path)
		}
	}
	if len(shipped) == 0 {
		return
	}
	displaced := related(s.Package, artifact.Replaces, artifact.Conflicts, artifact.Breaks)
	for _, release := range s.tables() {
		for _, owner := range s.surelyInstalled(release) {
			if slices.ContainsFunc(s.peers, func(peer *installed) bool { return peer.Name == owner.Name }) ||
				slices.ContainsFunc(displaced, func(need artifact.Requirement) bool { return need.Name == owner.Name }) {
				continue
			}
			for _, place := range owner.Places() {
				// Files move between Debian's own packages from one release to the next.
				if name := shipped[place]; name != "" && !s.diverts(name) &&
					(len(s.promised) > 0 && index.Named(s.promised[0].Name) != 0 || release.Package(s.Name) == nil) {
					s.flagSystemFile("Debian's "+owner.Name, name)
				}
			}
		}
	}
}

func (s *installed) flagSystemFile(owner, name string) {
	s.flag(Finding{
		Paths: []string{name}, Fix: "Leave the file out, or give it another path.",
		Message: fmt.Sprintf("%s has this file, and is installed wherever this package is. "+
			"%s refuses to overwrite it.", owner, s.view.System.Manager),
	})
}

// surelyInstalled lists the minimal system, and the dependencies that have no alternative.
func (s *installed) surelyInstalled(release index.Release) (packages []*index.Package) {
	names := []string{index.Minimal}
	for _, relation := range s.Relations {
		if slices.Contains(hardRelations, relation.Kind) && len(relation.AnyOf) == 1 {
			names = append(names, unqualified(relation.AnyOf[0].Name))
		}
	}
	for seen := map[string]bool{}; len(names) > 0; names = names[1:] {
		if seen[names[0]] {
			continue
		}
		seen[names[0]] = true
		if pkg := release.Package(names[0]); pkg != nil {
			packages = append(packages, pkg)
			for _, group := range pkg.Depends() {
				if len(group) == 1 {
					names = append(names, group[0])
				}
			}
		}
	}
	return packages
}
