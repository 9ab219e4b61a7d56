package verify

import (
	"fmt"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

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

// checkObsoleted follows rpm as it replaces a package of another name. The old one's
// scripts then run as for a removal, after the new one has been installed.
func (s *installed) checkObsoleted(old *installed) {
	arriving := s.Simulate(scriptlet.Scenario{Event: system.Install})
	last := len(arriving)
	if last > 0 && arriving[last-1].Kind == artifact.RPMPostTrans {
		last--
	}
	runs := slices.Concat(arriving[:last], old.Simulate(scriptlet.Scenario{Event: system.Remove}), arriving[last:])
	for _, h := range s.removals(s.sitesOf(runs)) {
		if h.run.Outgoing() && !h.repaired {
			s.flag(Finding{
				Severity: errorIf(h.Certain && !h.mild), Paths: h.paths, Evidence: []string{h.cite()},
				Message: fmt.Sprintf("%s replaces %s, whose %s then runs as for a removal and %s.",
					s.Name, old.Name, h.File, h.does),
				Fix: "That script is already on your users' machines. Make up for it in %posttrans.",
			})
		}
	}
}

// checkRenamed looks at a package that is new, for the earlier one that it may stand in for.
func checkRenamed(s *installed) {
	if s.previous != nil || !s.view.System.Relations.Supported {
		return
	}
	for _, old := range s.earlier {
		if s.view.System.Scripts.CleansUpLast() && s.declares(artifact.Replaces, old) &&
			!slices.ContainsFunc(s.peers, func(peer *installed) bool { return peer.Name == old.Name }) {
			s.checkObsoleted(old)
		}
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
