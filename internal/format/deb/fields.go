package deb

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

const maxFields = 1000

// parseFields reads one deb822(5) paragraph. A value's further lines keep their
// line ends and lose the space that marks them.
func parseFields(text string) ([]artifact.ControlField, error) {
	var fields []artifact.ControlField
	seen := map[string]bool{}
	for text = strings.Trim(text, "\r\n"); text != ""; {
		end := fieldEnd(text)
		name, value, found := strings.Cut(text[:end], ":")
		name, text = strings.TrimRight(name, " \t"), text[end:]
		switch {
		case !found || name == "" || strings.ContainsAny(name, " \t\n"):
			return nil, fmt.Errorf("%.60q is not a field", name)
		case seen[strings.ToLower(name)]:
			return nil, fmt.Errorf("the field %s is given twice", name)
		case len(fields) == maxFields:
			return nil, fmt.Errorf("it has more than the limit of %d fields", maxFields)
		}
		seen[strings.ToLower(name)] = true
		fields = append(fields, artifact.ControlField{Name: name, Value: unfold(value)})
	}
	return fields, nil
}

// fieldEnd finds the first line that does not continue the one before.
func fieldEnd(text string) (end int) {
	for line := range strings.Lines(text) {
		if end > 0 && line[0] != ' ' && line[0] != '\t' {
			break
		}
		end += len(line)
	}
	return end
}

func unfold(value string) string {
	var text strings.Builder
	for line := range strings.Lines(strings.TrimLeft(value, " \t")) {
		if text.Len() > 0 {
			line = line[1:]
		}
		if line = strings.TrimRight(line, " \t\r\n"); line != "." || text.Len() == 0 {
			text.WriteString(line)
		}
		text.WriteByte('\n')
	}
	return strings.TrimRight(text.String(), "\n")
}

var relationFields = map[string]artifact.RelationKind{
	"depends": artifact.Depends, "pre-depends": artifact.PreDepends, "recommends": artifact.Recommends,
	"suggests": artifact.Suggests,
	"provides": artifact.Provides, "conflicts": artifact.Conflicts, "breaks": artifact.Breaks,
	"replaces": artifact.Replaces,
}

// applyControl fills the package from its control file.
func (r *reader) applyControl(text string) error {
	pkg := r.pkg
	fields, err := parseFields(text)
	if err != nil {
		return err
	}
	var spelled string
	plain := map[string]*string{
		"package": &pkg.Name, "version": &spelled, "architecture": &pkg.Deb.Arch,
		"architecture-variant": &pkg.Deb.ArchVariant,
		"maintainer":           &pkg.Maintainer, "description": &pkg.Description, "homepage": &pkg.Homepage,
		"section": &pkg.Section, "priority": &pkg.Priority,
	}
	for _, field := range fields {
		name := strings.ToLower(field.Name)
		r.checkField(field)
		if to := plain[name]; to != nil {
			*to = field.Value
		} else if kind := relationFields[name]; kind == "" {
			pkg.Deb.Fields = append(pkg.Deb.Fields, field)
		} else if err := r.addRelations(kind, field); err != nil {
			return fmt.Errorf("%s: %w", field.Name, err)
		}
	}
	if pkg.Name == "" || spelled == "" {
		return errors.New("it lacks a Package or Version field")
	}
	r.checkParagraph(text, fields)
	pkg.Version, pkg.Arch = version.Split(spelled), system.CodeArch(pkg.Deb.Arch)
	return nil
}

var requirementPattern = regexp.MustCompile(`^\s*([^\s()]+)\s*(?:\(\s*(<<|>>|<=|>=|[<=>])?\s*([^\s()<=>]+)\s*\)\s*)?$`)

// operators translates dpkg's. Its old "<" and ">" include equality.
var operators = map[string]string{"<<": "<", ">>": ">", "<": "<=", ">": ">=", "<=": "<=", ">=": ">=", "=": "=", "": "="}

func (r *reader) addRelations(kind artifact.RelationKind, field artifact.ControlField) error {
	if len(r.pkg.Relations)+strings.Count(field.Value, ",")+strings.Count(field.Value, "|") > unpack.MaxRelations {
		return fmt.Errorf("it has more than the limit of %d relations", unpack.MaxRelations)
	}
	if field.Value == "" {
		return nil
	}
	for entry := range strings.SplitSeq(field.Value, ",") {
		choices, err := parseRelation(kind, entry)
		if err != nil {
			r.in.Refused("control", fmt.Sprintf("%s has %.100q: %v", field.Name, strings.TrimSpace(entry), err),
				"Write each relation as `name` or `name (>= 1.2-3)`, with commas between them.")
			continue
		}
		r.pkg.Relations = append(r.pkg.Relations, artifact.Relation{Kind: kind, AnyOf: choices})
	}
	return nil
}

// singleKinds take no alternatives.
var singleKinds = []artifact.RelationKind{artifact.Provides, artifact.Conflicts, artifact.Breaks, artifact.Replaces}

func parseRelation(kind artifact.RelationKind, entry string) (choices []artifact.Requirement, err error) {
	if strings.Contains(entry, "|") && slices.Contains(singleKinds, kind) {
		return nil, errors.New("this field takes no alternatives")
	}
	for choice := range strings.SplitSeq(entry, "|") {
		match := requirementPattern.FindStringSubmatch(choice)
		switch {
		case strings.TrimSpace(choice) == "":
			return nil, errors.New("a name is missing before or after a separator")
		case match == nil:
			return nil, errors.New("dpkg cannot read the relation")
		case !system.Dpkg.Relations.Names.MatchString(match[1]):
			return nil, errors.New("that is not the name of a package")
		}
		requirement := artifact.Requirement{Name: match[1], Version: match[3]}
		if requirement.Version != "" {
			if err := checkVersion(requirement.Version); err != nil {
				return nil, fmt.Errorf("its version is not valid: %w", err)
			}
			requirement.Operator = operators[match[2]]
		}
		choices = append(choices, requirement)
	}
	return choices, nil
}
