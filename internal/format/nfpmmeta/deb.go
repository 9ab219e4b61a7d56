package nfpmmeta

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

func debInfo(pkg *artifact.Package) *nfpm.Info {
	info := commonInfo(pkg)
	// This is nfpm's own default, which it would announce on stderr.
	info.Maintainer = cmp.Or(info.Maintainer, "Unset Maintainer <unset@localhost>")
	info.Deb = nfpm.Deb{Arch: pkg.Deb.Arch, ArchVariant: pkg.Deb.ArchVariant, Compression: "none"}
	return info
}

// DebFileName is name_version_arch.deb.
func DebFileName(pkg *artifact.Package) string {
	return deb.Default.ConventionalFileName(debInfo(pkg))
}

// Deb writes a deb whose uncompressed data.tar holds only the changelog, if there is one.
func Deb(pkg *artifact.Package, scratchDir string) ([]byte, error) {
	info := debInfo(pkg)
	err := cmp.Or(
		checkCommon(info, pkg.Deb.Arch),
		checkLines(text{"section", info.Section}, text{"priority", info.Priority},
			text{"architecture variant", pkg.Deb.ArchVariant}),
		checkParagraph("description", info.Description),
		setDebRelations(info, pkg.Relations), setFields(info, pkg.Deb.Fields), setTriggers(info, pkg.Deb.Triggers))
	if err != nil {
		return nil, err
	}
	scripts := &info.Deb.Scripts
	return write(deb.Default, info, pkg.Scripts, map[artifact.ScriptKind]*string{
		artifact.DebConfig: &scripts.Config, artifact.DebTemplates: &scripts.Templates, artifact.DebRules: &scripts.Rules,
	}, scratchDir)
}

func checkParagraph(what, paragraph string) error {
	for line := range strings.Lines(paragraph) {
		// nfpm would drop this line and all that follow.
		if len(line) >= bufio.MaxScanTokenSize {
			return fmt.Errorf("a line of the %s is longer than the limit of %d bytes", what, bufio.MaxScanTokenSize)
		}
		if strings.ContainsFunc(strings.TrimRight(line, "\r\n"), isControl) {
			return fmt.Errorf("the %s has a control character, in %q", what, line)
		}
	}
	return nil
}

func setDebRelations(info *nfpm.Info, relations []artifact.Relation) error {
	fields := map[artifact.RelationKind]struct {
		list         *[]string
		alternatives bool
	}{
		artifact.Depends: {&info.Depends, true}, artifact.PostDepends: {&info.Depends, true},
		artifact.PreDepends: {&info.Deb.Predepends, true},
		artifact.Recommends: {&info.Recommends, true}, artifact.Suggests: {&info.Suggests, true},
		artifact.Provides: {&info.Provides, false}, artifact.Replaces: {&info.Replaces, false},
		artifact.Conflicts: {&info.Conflicts, false}, artifact.Breaks: {&info.Deb.Breaks, false},
	}
	for _, relation := range relations {
		var choices []string
		for _, requirement := range relation.AnyOf {
			if err := checkRequirement(requirement, ",|()"); err != nil {
				return fmt.Errorf("%s: %w", relation.Kind, err)
			}
			choices = append(choices, debRequirement(requirement))
		}
		field, entry := fields[relation.Kind], strings.Join(choices, " | ")
		if field.list == nil || len(choices) == 0 || len(choices) > 1 && !field.alternatives {
			return fmt.Errorf("dpkg does not accept %q in %s", entry, relation.Kind)
		}
		*field.list = append(*field.list, entry)
	}
	return nil
}

func debRequirement(requirement artifact.Requirement) string {
	switch operator := requirement.Operator; operator {
	case "":
		return requirement.Name
	case "<", ">":
		// To dpkg, a single sign also means "or equal".
		return fmt.Sprintf("%s (%s%[2]s %s)", requirement.Name, operator, requirement.Version)
	default:
		return fmt.Sprintf("%s (%s %s)", requirement.Name, operator, requirement.Version)
	}
}

func setFields(info *nfpm.Info, fields []artifact.ControlField) error {
	info.Deb.Fields = map[string]string{}
	for _, field := range fields {
		if err := cmp.Or(checkWords(":", text{"control field name", field.Name}),
			checkParagraph(field.Name+" field", field.Value)); err != nil {
			return err
		}
		if field.Name == "" || field.Name[0] == '#' || field.Name[0] == '-' {
			return fmt.Errorf("%q cannot name a control field", field.Name)
		}
		if _, taken := info.Deb.Fields[field.Name]; taken {
			return fmt.Errorf("the control field %s is given twice", field.Name)
		}
		info.Deb.Fields[field.Name] = fold(field.Value)
	}
	return nil
}

// fold makes every line after the first a continuation of the same field.
func fold(value string) string {
	lines := strings.Split(strings.TrimRightFunc(value, unicode.IsSpace), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimRightFunc(line, unicode.IsSpace)
		switch {
		case i == 0:
		case lines[i] == "":
			lines[i] = " ."
		case line[0] != ' ' && line[0] != '\t':
			lines[i] = " " + lines[i]
		}
	}
	return strings.Join(lines, "\n")
}

func setTriggers(info *nfpm.Info, triggers []artifact.Trigger) error {
	to := &info.Deb.Triggers
	lists := map[string]*[]string{
		"interest": &to.Interest, "interest-await": &to.InterestAwait, "interest-noawait": &to.InterestNoAwait,
		"activate": &to.Activate, "activate-await": &to.ActivateAwait, "activate-noawait": &to.ActivateNoAwait,
	}
	for _, trigger := range triggers {
		list := lists[trigger.Directive]
		if list == nil || trigger.Name == "" {
			return fmt.Errorf("dpkg does not accept the trigger %q", trigger.Directive+" "+trigger.Name)
		}
		if err := checkWords("", text{"trigger", trigger.Name}); err != nil {
			return err
		}
		*list = append(*list, trigger.Name)
	}
	return nil
}
