package verify

import (
	"fmt"
	"maps"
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

// checkBaseSettings is checkSystemFiles for the files in /etc that the tables do not record.
func (s *installed) checkBaseSettings() {
	displaced := related(s.Package, artifact.Replaces, artifact.Conflicts, artifact.Breaks)
	for _, release := range s.promised {
		owners := release.BaseSettings()
		for _, name := range slices.Sorted(maps.Keys(owners)) {
			file, owner := s.Files.Get(name), owners[name]
			if file != nil && file.Role != artifact.Ghost && owner != s.Name && !s.diverts(name) &&
				!slices.ContainsFunc(displaced, func(need artifact.Requirement) bool { return need.Name == owner }) {
				s.flagSystemFile("The system's "+owner, name)
			}
		}
	}
}

// checkDirLinks finds a directory where a promised system has, or will want, another package's link.
func (s *installed) checkDirLinks() {
	for _, release := range s.promised {
		for _, link := range release.DirLinks() {
			dir := s.Files.Get(link.Path)
			if dir == nil || dir.Kind != artifact.Directory {
				continue
			}
			finding := Finding{
				Paths: []string{link.Path}, Evidence: []string{release.Title + ": a link to " + link.Target},
				Fix: fmt.Sprintf("Ship the files under %s, and leave %s out.", link.Target, link.Path),
			}
			switch {
			case !dir.Implicit:
				finding.Message = fmt.Sprintf("The package owns this as a directory, and %s as a link, "+
					"so %s refuses to install them together.", link.Owner, s.view.System.Manager)
			case link.BroughtBy != nil && !slices.ContainsFunc(related(s.Package, hardRelations...),
				func(need artifact.Requirement) bool { return slices.Contains(link.BroughtBy, need.Name) }):
				finding.Message = fmt.Sprintf("On a minimal system the package makes a directory of this link of %s's. "+
					"After that, neither %[1]s nor what depends on it can be installed.", link.Owner)
			default:
				continue
			}
			s.flag(finding)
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

// tables lists the promised releases that have a table, or else all that do.
func (s *installed) tables() (releases []index.Release) {
	for _, promised := range s.promised {
		if release := index.Named(promised.Name); release != 0 {
			releases = append(releases, release)
		}
	}
	if releases == nil {
		for _, suite := range index.Suites {
			releases = append(releases, suite.Release)
		}
	}
	return releases
}
