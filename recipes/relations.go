package recipes

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

var (
	// An rpm capability may hold brackets, as perl(Foo::Bar) does, but no operator.
	capability       = `((?:[^\s()<>=|!]|\([^\s()<>=]*\))+)`
	bound            = `(<<|<=|==|>=|>>|<|=|>)\s*([^\s()<>=]+)`
	requirementText  = regexp.MustCompile(`^` + capability + `\s*(?:` + bound + `|\(\s*` + bound + `\s*\))?$`)
	relationName     = regexp.MustCompile(`^[A-Za-z0-9_/]`)
	rpmBooleanWord   = regexp.MustCompile(`\s(and|or|if|else|with|without|unless)\s`)
	operatorSynonyms = map[string]string{"<<": "<", ">>": ">", "==": "="}
)

func (r *Relations) decode(d *decoder, n *node, k key) {
	if !d.expect(n, k, list) {
		return
	}
	for _, item := range n.items {
		d.read(item, key{name: "an entry of " + k.name}, func(text string) string {
			// An empty entry lets a variable switch a relation off.
			for part := range strings.SplitSeq(text, ",") {
				if part = strings.TrimSpace(part); part == "" || item.isNull() {
					continue
				}
				anyOf, fix := readRelation(part, k.name, system.Of(d.format))
				if fix != "" {
					return fix
				}
				*r = append(*r, artifact.Relation{AnyOf: anyOf})
			}
			return ""
		})
	}
}

// readRelation takes dpkg's syntax or rpm's. With no package system it checks only that.
func readRelation(text, field string, s *system.PackageSystem) (anyOf []artifact.Requirement, fix string) {
	alternatives := strings.Split(text, "|")
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		alternatives = strings.Split(text[1:len(text)-1], " or ")
	}
	for _, alternative := range alternatives {
		match := requirementText.FindStringSubmatch(strings.TrimSpace(alternative))
		if match == nil {
			return readBoolean(text, field, s)
		}
		requirement := artifact.Requirement{Name: match[1], Operator: match[2] + match[4], Version: match[3] + match[5]}
		if usual, known := operatorSynonyms[requirement.Operator]; known {
			requirement.Operator = usual
		}
		if fix := checkRequirement(requirement, field, s); fix != "" {
			return nil, fix
		}
		anyOf = append(anyOf, requirement)
	}
	if len(anyOf) > 1 && !allowsAlternatives(field, s) {
		return nil, field + " takes no alternatives, so list each on its own"
	}
	return anyOf, ""
}

func readBoolean(text, field string, s *system.PackageSystem) ([]artifact.Requirement, string) {
	switch {
	case text[0] != '(' || !rpmBooleanWord.MatchString(text) || strings.Count(text, "(") != strings.Count(text, ")"):
		return nil, `write "name", "name >= 1.0" or "one | other"`
	case s.Relations.NoBooleans:
		return nil, "only rpm reads this, so move it to overrides.rpm"
	case !allowsAlternatives(field, s):
		return nil, field + " takes no boolean expression"
	}
	return []artifact.Requirement{{Name: text}}, ""
}

func allowsAlternatives(field string, s *system.PackageSystem) bool {
	return field != "provides" && field != "replaces" && field != "breaks" &&
		!slices.Contains(s.Relations.NoAlternatives, artifact.RelationKind(field))
}

func checkRequirement(r artifact.Requirement, field string, s *system.PackageSystem) string {
	switch {
	case !relationName.MatchString(r.Name) ||
		strings.ContainsFunc(r.Name, func(c rune) bool { return c > '~' || c == '$' }):
		return "a package's name is made of ASCII letters, digits and + . -"
	case s.Relations.Names != nil && !s.Relations.Names.MatchString(r.Name):
		return s.Manager + " knows only package names, so move it to overrides.rpm"
	case slices.ContainsFunc(s.Relations.RefusedSuffixes, func(end string) bool { return strings.HasSuffix(r.Name, end) }):
		return "only dpkg reads that qualifier, so move it to overrides.deb"
	case r.Operator == "" || !s.Installs():
		return ""
	case field == "provides" && r.Operator != "=" && s.Relations.ExactProvides:
		return s.Manager + ` allows only "=" in provides`
	}
	split := version.Split(r.Version)
	err := s.Versions.CheckUpstream(split.Upstream)
	if err == nil {
		err = s.Versions.CheckRelease(split.Release)
	}
	if err != nil || strings.HasSuffix(r.Version, "-") {
		return "write its version as the package manager shows it, as in 1.2~rc1 or 2:1.2-3"
	}
	return ""
}
