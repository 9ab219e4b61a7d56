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
		s.RPM.Digests[ours.Path] == other.RPM.Digests[theirs.Path] && ours.Owner == theirs.Owner && ours.Group == theirs.Group &&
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

// checkMovedFiles compares a package with the previous release's packages of other names.
func checkMovedFiles(s *installed) {
	if !s.view.System.Relations.Supported {
		return
	}
	for _, old := range s.earlier {
		if old.Name == s.Name || s.excludes(old) || s.outgrows(old, artifact.PreDepends) {
			continue
		}
		var same, respelled []overlap
		var successor *installed
		if i := slices.IndexFunc(s.peers, func(peer *installed) bool { return peer.Name == old.Name }); i >= 0 {
			successor = s.peers[i]
		}
		for _, both := range s.overlaps(old) {
			switch {
			case successor != nil && successor.Files.Get(both.theirs.Path) != nil: // file-conflict judges it.
			case both.ours.Path == both.theirs.Path || s.view.System.Unpacking.SharesEqualFiles:
				same = append(same, both)
			default:
				respelled = append(respelled, both)
			}
		}
		if len(respelled) > 0 {
			s.flag(Finding{
				Paths: pathsOf(respelled),
				Message: fmt.Sprintf("%s %s has these under another spelling of the same directory, as /lib is of /usr/lib. "+
					"If it is upgraded or removed after %s is unpacked, %s deletes them.",
					old.Name, old.Version, s.Name, s.view.System.Manager),
				Fix: fmt.Sprintf("Keep the old spelling, or give %s `Conflicts: %s (<< %s)`.", s.Name, old.Name, s.Version),
			})
		}
		if len(same) > 0 && !s.takesOver(old) {
			s.flagMoved(old, successor, pathsOf(same))
		}
	}
}

func (s *installed) flagMoved(old, successor *installed, paths []string) {
	finding := Finding{
		Paths: paths,
		Message: fmt.Sprintf("%s %s has these too, and %s does not replace it, so %s refuses to overwrite them.",
			old.Name, old.Version, s.Name, s.view.System.Manager),
		Fix: fmt.Sprintf("Give %s `Replaces: %s (<< %s)` and `Breaks: %[2]s (<< %[3]s)`; "+
			"in a recipe, `replaces` and `deb.breaks`.", s.Name, old.Name, s.Version),
	}
	switch {
	case !s.view.System.Unpacking.SharesEqualFiles:
	case successor == nil:
		finding.Fix = fmt.Sprintf("Give %s `Obsoletes: %s < %s`; in a recipe, `replaces`.", s.Name, old.Name, s.Version)
	case s.outgrows(old, hardRelations...) || old.outgrows(s, hardRelations...) ||
		s.previous == nil && successor.suppliers.given[s.Package]:
		// rpm looks for conflicts only in the outcome of a transaction.
		return
	default:
		finding.Severity = Warning
		finding.Message = fmt.Sprintf("%s %s has these too, so %s refuses %s unless both are upgraded at once.",
			old.Name, old.Version, s.view.System.Manager, s.Name)
		finding.Fix = fmt.Sprintf("Give %s `Conflicts: %s < %s`.", s.Name, old.Name, s.Version)
	}
	s.flag(finding)
}

// checkRenamed finds an earlier package that nothing upgrades, beside one that is new.
func checkRenamed(s *installed) {
	if s.previous != nil || !s.view.System.Relations.Supported {
		return
	}
	for _, old := range s.earlier {
		if !slices.ContainsFunc(s.peers, func(peer *installed) bool {
			return peer.Name == old.Name || peer.takesOver(old) || peer.excludes(old) || len(peer.overlaps(old)) > 0
		}) {
			s.flag(Finding{
				Severity: Warning,
				Message: fmt.Sprintf("%s is new, and nothing here upgrades or replaces %s. "+
					"If that is its old name, machines keep %[2]s %s for ever.", s.Name, old.Name, old.Version),
				Fix: fmt.Sprintf("Make %s replace and conflict with %s, or verify the new %[2]s together with it.",
					s.Name, old.Name),
			})
		}
	}
}
