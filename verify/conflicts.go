package verify

import (
	"fmt"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// overlap is one installed path that two packages have, as each of them lists it.
type overlap struct{ ours, theirs *artifact.File }

// overlaps lists the paths that the package cannot share with another.
func (s *installed) overlaps(other *installed) (found []overlap) {
	for _, file := range s.Sorted {
		for _, name := range system.Spellings(file.Path) {
			if theirs := other.Files.Get(name); theirs != nil && !s.canShare(file, other, theirs) {
				found = append(found, overlap{file, theirs})
			}
		}
	}
	return found
}

func (s *installed) canShare(ours *artifact.File, other *installed, theirs *artifact.File) bool {
	isDir := func(file *artifact.File, of *installed) bool {
		target := of.view.Find(file.Path)
		return file.Kind == artifact.Directory || file.Kind == artifact.Symlink && target != nil &&
			target.Kind == artifact.Directory
	}
	switch {
	case ours.Role == artifact.Ghost || theirs.Role == artifact.Ghost:
		return true
	case !s.view.System.Unpacking.SharesEqualFiles || ours.Implicit || theirs.Implicit:
		return isDir(ours, s) && isDir(theirs, other) || s.diverts(ours.Path) || other.diverts(theirs.Path)
	}
	return ours.Kind == theirs.Kind && ours.LinkTarget == theirs.LinkTarget && ours.Size == theirs.Size &&
		s.RPM.Digests[ours.Path] == other.RPM.Digests[theirs.Path] &&
		ours.Owner == theirs.Owner && ours.Group == theirs.Group &&
		(ours.Mode == theirs.Mode || ours.Kind == artifact.Symlink)
}

// diverts reports whether the scripts may move another package's file out of the way.
func (s *installed) diverts(name string) bool {
	return slices.ContainsFunc(s.commands(system.Install), func(at site) bool {
		return at.Name() == "dpkg-divert" && slices.ContainsFunc(at.Args[1:], func(arg shelleval.Word) bool {
			return slices.ContainsFunc(system.Spellings(name), arg.Could)
		})
	})
}

// admits reports whether a version is within a requirement's bound.
func (s *installed) admits(need artifact.Requirement, have artifact.Version) bool {
	bound := version.Split(need.Version)
	if s.view.System.Unpacking.SharesEqualFiles && bound.Release == "" {
		// rpm compares releases only if both sides have one.
		have.Release = ""
	}
	order := s.view.System.Versions.Compare(have, bound)
	return map[string]bool{
		"": true, "<": order < 0, "<=": order <= 0, "=": order == 0, ">=": order >= 0, ">": order > 0,
	}[need.Operator]
}

// declares reports whether a relation of the kind takes in another package.
func (s *installed) declares(kind artifact.RelationKind, other *installed) bool {
	return slices.ContainsFunc(related(s.Package, kind), func(need artifact.Requirement) bool {
		// Replaces and Obsoletes go by real names only.
		provided := kind != artifact.Replaces && slices.ContainsFunc(related(other.Package, artifact.Provides),
			func(given artifact.Requirement) bool {
				return given.Name == need.Name && given.Name != other.Name &&
					(need.Operator == "" || given.Version != "" && s.admits(need, version.Split(given.Version)))
			})
		return provided || unqualified(need.Name) == other.Name && s.admits(need, other.Version)
	})
}

// outgrows reports whether a dependency of the kinds forces another package beyond its version.
func (s *installed) outgrows(other *installed, kinds ...artifact.RelationKind) bool {
	return slices.ContainsFunc(related(s.Package, kinds...), func(need artifact.Requirement) bool {
		return unqualified(need.Name) == other.Name && !s.admits(need, other.Version)
	})
}

func (s *installed) excludes(other *installed) bool {
	return s.declares(artifact.Conflicts, other) || other.declares(artifact.Conflicts, s)
}

func (s *installed) takesOver(other *installed) bool {
	return s.declares(artifact.Replaces, other) || other.declares(artifact.Replaces, s)
}

func pathsOf(overlaps []overlap) (paths []string) {
	for _, both := range overlaps {
		paths = append(paths, both.ours.Path)
	}
	return paths
}

var fileConflict = Rule{ID: "file-conflict", Severity: Error, check: eachPackage(func(s *installed) {
	if !s.view.System.Relations.Supported {
		return
	}
	s.checkSystemFiles()
	s.checkBaseSettings()
	s.checkDirLinks()
	for _, peer := range s.peers {
		if peer.Name >= s.Name {
			continue
		}
		small, large := s, peer
		if len(small.Sorted) > len(large.Sorted) {
			small, large = large, small
		}
		shared := small.overlaps(large)
		if len(shared) == 0 || s.excludes(peer) || s.takesOver(peer) ||
			s.declares(artifact.Breaks, peer) || peer.declares(artifact.Breaks, s) {
			continue
		}
		s.flag(Finding{
			Severity: errorIf(s.suppliers.given[peer.Package] || peer.suppliers.given[s.Package] || s.Version == peer.Version),
			Paths:    pathsOf(shared),
			Message: fmt.Sprintf("%s and %s both have these, so %s refuses to install them together.",
				peer.Name, s.Name, s.view.System.Manager),
			Fix: "Ship each file in one package. If the two are alternatives, make them conflict.",
		})
	}
})}
