package verify

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

var packageRefused = Rule{ID: "package-refused", Severity: Error, check: func(p *pass) {
	for _, a := range p.Artifacts {
		for _, defect := range a.Defects {
			if defect.Kind == artifact.Refused {
				p.report(a, Finding{
					Message:  fmt.Sprintf("%s refuses the package for a fault in its %s.", p.System.Manager, defect.Path),
					Evidence: []string{defect.Detail}, Fix: defect.Remedy,
				})
			}
		}
	}
	eachPackage(func(s *installed) {
		s.checkUnlistedDirs()
		s.checkRPMRelations()
		s.checkRPMFeatures(p)
		if absent := s.Deb.AbsentConffiles; len(absent) > 0 {
			s.flag(Finding{
				Severity: Warning, Paths: absent,
				Message: "These are listed as conffiles, but are not shipped. dpkg installs the package without them.",
				Fix:     "Ship the files, or correct their paths in conffiles.",
			})
		}
	})(p)
}}

// checkUnlistedDirs finds the directories that dpkg needs and does not make.
func (s *installed) checkUnlistedDirs() {
	if len(s.Deb.UnlistedDirs) == 0 {
		return
	}
	var early scriptlet.Made
	for _, at := range s.commands(system.Install) {
		if at.run.Phase == system.BeforeUnpack {
			early.Changes = append(early.Changes, at.changes...)
			early.Opaque = early.Opaque || at.run.Unseen()
		}
	}
	for _, dir := range s.Deb.UnlistedDirs[:min(len(s.Deb.UnlistedDirs), maxScriptFindings)] {
		listedByPeer := slices.ContainsFunc(s.peers, func(peer *installed) bool {
			file := peer.Files.Get(dir)
			return peer != s && s.suppliers.given[peer.Package] && file != nil && !file.Implicit
		})
		if listedByPeer || early.Creates(dir) || slices.Contains(s.view.System.OS.Dirs, dir) {
			continue
		}
		if found := s.beyondView(dir); found != present {
			s.flag(Finding{
				Severity: errorIf(found == absent && !early.Opaque), Paths: []string{dir},
				Message: "The payload puts something into this directory without listing the directory first. " +
					"dpkg makes none by itself, so unpacking fails on a machine that lacks it.",
				Fix: "List every directory in data.tar, before what it holds.",
			})
		}
	}
}

// qualifier matches the brackets in a capability such as "libc.so.6(GLIBC_2.34)(64bit)", which may hold anything.
var qualifier = regexp.MustCompile(`([^\s(])(\([^()]*\))+`)

// checkRPMRelations finds another syntax in a dependency, which rpm takes for one long name.
func (s *installed) checkRPMRelations() {
	if s.view.Format != artifact.RPM {
		return
	}
	for _, need := range related(s.Package, hardRelations...) {
		bare := qualifier.ReplaceAllString(need.Name, "$1")
		if !strings.HasPrefix(bare, "(") && !path.IsAbs(bare) && strings.ContainsAny(bare, " |,<>=") {
			s.flag(Finding{
				Message:  "rpm takes the whole of this dependency for one name, which nothing provides.",
				Evidence: []string{need.String() + ": not in rpm's syntax"},
				Fix:      "Write each dependency apart, as `name`, `name >= 1.2` or `(one or other)`.",
			})
		}
	}
}

// checkRPMFeatures finds what the package asks of rpm itself that a promised system's rpm lacks.
func (s *installed) checkRPMFeatures(p *pass) {
	uses := map[string][]string{}
	for _, feature := range s.RPM.Features {
		uses[feature] = []string{"it requires rpmlib(" + feature + ")"}
	}
	// nfpm writes rich dependencies without asking for the feature.
	for _, relation := range s.Relations {
		rich := len(relation.AnyOf) > 1 || strings.HasPrefix(relation.AnyOf[0].Name, "(")
		if rich && slices.Contains(hardRelations, relation.Kind) {
			uses[system.RichDependencies] = append(uses[system.RichDependencies],
				fmt.Sprintf("%s: %v", relation.Kind, relation.AnyOf))
		}
	}
	for feature, evidence := range uses {
		refusing := systemsWhere(p, func(release system.OSRelease) bool { return release.LacksFeature(feature) })
		if len(refusing) == 0 {
			continue
		}
		fix := "Do without it, or take those systems out of `supports`."
		if feature == system.RichDependencies {
			fix = "Depend on one name, or on a path that each alternative has; or take those systems out of `supports`."
		}
		s.flag(Finding{
			Message:  fmt.Sprintf("The package does not install on %s, whose rpm lacks %s.", listed(refusing), feature),
			Evidence: evidence, Fix: fix,
		})
	}
}
