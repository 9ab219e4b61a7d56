package supply

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/index"
)

// ChoiceWithout finds an alternative that the package manager may take in place of
// the one that has a library, and that leaves the machine without it. It may return "".
func ChoiceWithout(release system.OSRelease, relations []artifact.Relation, soname string) string {
	for i, relation := range relations {
		isHolder := func(choice artifact.Requirement) bool { return holds(choice.Name, soname) }
		if len(relation.AnyOf) < 2 || !slices.ContainsFunc(relation.AnyOf, isHolder) {
			continue
		}
		for _, choice := range relation.AnyOf {
			if isHolder(choice) || !isOnOffer(release, choice) {
				continue
			}
			taken := slices.Clone(relations)
			taken[i].AnyOf = []artifact.Requirement{choice}
			if m := Minimal(release, taken); m.Library(soname).State == Absent && canMeet(release, taken) {
				return choice.Name
			}
		}
	}
	return ""
}

// holds reports whether a requirement, in any release, names a library or its package.
func holds(name, soname string) bool {
	return strings.HasPrefix(name, soname+"(") || IsNamedFor(name, soname) || HasFilesUnder(name, soname)
}

// isOnOffer reports whether the release's table, or the nearest, has what a requirement names.
func isOnOffer(release system.OSRelease, need artifact.Requirement) bool {
	if soname, _, bracketed := strings.Cut(need.Name, "("); bracketed {
		table, _ := Table(release)
		return table.Owner(index.Place(index.Libraries+soname)) != nil
	}
	state, _ := Offers(release, need)
	return state >= Likely
}

// canMeet reports whether nothing is known to keep the relations from being met.
func canMeet(release system.OSRelease, relations []artifact.Relation) bool {
	return !slices.ContainsFunc(relations, func(relation artifact.Relation) bool {
		return !slices.ContainsFunc(relation.AnyOf, func(choice artifact.Requirement) bool {
			state, _ := Offers(release, choice)
			return state != Absent
		})
	})
}
