package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/supply"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

var dependsUnmet = Rule{ID: "depends-unmet", Severity: Error, check: func(p *pass) {
	if !p.System.Relations.Supported {
		return
	}
	for _, pkg := range p.Packages {
		for _, relation := range pkg.Relations {
			switch {
			case len(relation.AnyOf) == 0:
			case relation.Kind == artifact.Conflicts, relation.Kind == artifact.Breaks:
				checkConflict(p, pkg, relation.AnyOf[0])
			case !slices.Contains(hardRelations, relation.Kind):
			case len(providersOf(p, relation)) > 0:
				checkWithinRelease(p, pkg, relation)
			default:
				checkOffered(p, pkg, relation)
			}
		}
	}
}}

func spell(p *pass, relation artifact.Relation) string {
	choices := make([]string, len(relation.AnyOf))
	for i, choice := range relation.AnyOf {
		choices[i] = p.System.Relations.Spell(choice)
	}
	return strings.Join(choices, " | ")
}

// satisfies reports whether a package meets a requirement, by its name or by what it provides.
func satisfies(p *pass, pkg *inventory.Package, need artifact.Requirement) bool {
	name := p.System.Relations.Unqualified(need.Name)
	return pkg.Name == name && supply.Meets(p.System, pkg.Version, need) ||
		slices.ContainsFunc(related(pkg, artifact.Provides), func(provided artifact.Requirement) bool {
			if provided.Name != name && provided.Name != need.Name {
				return false
			}
			if provided.Operator != "=" {
				return need.Operator == "" || p.System.Relations.ReleaseOptional
			}
			return supply.Meets(p.System, version.Split(provided.Version), need)
		})
}

// checkWithinRelease holds a dependency to the packages that were given, in all their versions.
func checkWithinRelease(p *pass, pkg *inventory.Package, relation artifact.Relation) {
	for _, choice := range relation.AnyOf {
		providers := providerIndex(p)[p.System.Relations.Unqualified(choice.Name)]
		meets := func(other *inventory.Package) bool { return satisfies(p, other, choice) }
		if len(providers) == 0 || slices.ContainsFunc(providers, meets) ||
			slices.ContainsFunc(p.release, func(view *inventory.View) bool {
				return view.Format == p.Format && view.Arch == p.Arch && slices.ContainsFunc(view.Packages, meets)
			}) {
			return
		}
	}
	other := providersOf(p, relation)[0]
	p.report(pkg.Artifact, Finding{
		Message: fmt.Sprintf("%s depends on `%s`, which the release's own %s does not meet, so it cannot be installed.",
			pkg.Name, spell(p, relation), other.Name),
		Evidence: []string{fmt.Sprintf("%s has the version %s", other.Name, other.Version)},
		Fix: fmt.Sprintf("Depend on `%s`.", p.System.Relations.Spell(
			artifact.Requirement{Name: other.Name, Operator: "=", Version: other.Version.String()})),
	})
}

// checkOffered holds a dependency to each promised system or, with no promise, to any.
func checkOffered(p *pass, pkg *inventory.Package, relation artifact.Relation) {
	if len(relation.AnyOf) == 1 && checkGenerated(p, pkg, relation.AnyOf[0]) {
		return
	}
	releases := p.promisedSystems()
	promised := len(releases) > 0
	if !promised {
		releases = systemsOfFormat(p)
	}
	reasons := map[supply.State][]string{}
	for _, release := range releases {
		best, why := supply.Absent, []string(nil)
		for _, choice := range relation.AnyOf {
			state, reason := supply.Offers(release, choice)
			if best = max(best, state); reason != "" {
				why = append(why, reason)
			}
		}
		if !promised && best != supply.Absent {
			return
		}
		reasons[best] = append(reasons[best], why...)
	}
	if why := reasons[supply.Absent]; len(why) > 0 {
		p.report(pkg.Artifact, Finding{
			Message: fmt.Sprintf("%s depends on `%s`, which a system that it is meant for cannot meet, "+
				"so it cannot be installed there.", pkg.Name, spell(p, relation)),
			Evidence: why,
			Fix:      "Name that system's own package, build on the oldest promised system, or change `supports`.",
		})
	} else if why := reasons[supply.Unknown]; len(why) > 0 {
		p.report(pkg.Artifact, Finding{
			Severity: Note, Evidence: why,
			Message: "Some dependencies are neither in the release nor in a promised system's main repository, " +
				"so users need another that has them. Verify those packages too, to check what they bring.",
		})
	}
}

// checkGenerated reports the requirements that rpmbuild derives from a payload, and that nothing can provide.
func checkGenerated(p *pass, pkg *inventory.Package, need artifact.Requirement) (handled bool) {
	finding := Finding{
		Message: fmt.Sprintf("%s requires %s, which nothing provides, so it cannot be installed.", pkg.Name, need.Name),
	}
	soname, _, bracketed := strings.Cut(need.Name, "(")
	switch {
	case path.IsAbs(need.Name) && p.Find(need.Name) != nil:
		return true
	case path.IsAbs(need.Name) && isBuildPath(need.Name):
		finding.Evidence = []string{need.Name + " is a path on the build machine"}
		finding.Fix = "Correct the \"#!\" line that names it; in a spec file, or set %__requires_exclude."
	case bracketed && len(nativeCode(p).Named(soname)) > 0 && !supply.IsDistributed(soname):
		finding.Evidence = []string{nativeCode(p).Named(soname)[0].Shipped + " ships, and is not in Provides"}
		finding.Fix = "Leave private libraries out of Requires too; in a spec file, set %__requires_exclude."
	default:
		return false
	}
	p.report(pkg.Artifact, finding)
	return true
}

// checkConflict looks for a conflict with something that must be installed beside the package.
func checkConflict(p *pass, pkg *inventory.Package, conflict artifact.Requirement) {
	name := p.System.Relations.Unqualified(conflict.Name)
	// A package never conflicts with itself, and may stand in for what it provides.
	if name != conflict.Name && p.System.Relations.Names != nil || slices.Contains(providerIndex(p)[name], pkg) {
		return
	}
	var evidence []string
	for _, relation := range pkg.Relations {
		if !slices.Contains(hardRelations, relation.Kind) || len(relation.AnyOf) != 1 || relation.AnyOf[0].Name != name {
			continue
		}
		providers := providersOf(p, relation)
		if conflict.Operator == "" || len(providers) == 1 && satisfies(p, providers[0], conflict) &&
			satisfies(p, providers[0], relation.AnyOf[0]) {
			evidence = append(evidence, "it also depends on "+spell(p, relation))
		}
	}
	if needs := suppliersOf(p, pkg); needs.promised {
		for _, m := range needs.machines() {
			series := supply.Series(m.Release, name)
			holds, known := supply.SeriesMeets(p.System.Versions, series, conflict)
			switch {
			case !holds || !known || series == "" && conflict.Operator != "":
			case supply.IsEssential(m.Release, name):
				evidence = append(evidence, fmt.Sprintf("%s is essential to %s", name, m.Release.Title))
			case m.Package(name) == supply.Present && supply.Minimal(m.Release, nil).Package(name) == supply.Absent:
				evidence = append(evidence, fmt.Sprintf("on %s its dependencies need %s", m.Release.Title, name))
			}
		}
	}
	if len(evidence) > 0 {
		p.report(pkg.Artifact, Finding{
			Message: fmt.Sprintf("%s conflicts with `%s`, which must be installed with it, so it cannot be installed.",
				pkg.Name, p.System.Relations.Spell(conflict)),
			Evidence: evidence, Fix: "Drop the conflict, or limit it to versions below the one that is needed.",
		})
	}
}
