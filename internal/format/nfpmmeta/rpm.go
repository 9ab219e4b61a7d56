package nfpmmeta

import (
	"bytes"
	"cmp"
	"fmt"
	"strings"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/rpm"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

func rpmInfo(pkg *artifact.Package) *nfpm.Info {
	info := commonInfo(pkg)
	info.RPM = nfpm.RPM{
		Arch: pkg.RPM.Arch, Group: pkg.RPM.Group, Summary: pkg.RPM.Summary, Packager: pkg.RPM.Packager,
		Prefixes: pkg.RPM.Prefixes,
		// Left empty, it would be this machine's name.
		BuildHost: cmp.Or(pkg.RPM.BuildHost, "localhost"),
		// The empty payload is thrown away, so this is the cheapest to set up.
		Compression: "gzip:0",
	}
	return info
}

// RPMFileName is name-version-release.arch.rpm.
func RPMFileName(pkg *artifact.Package) string {
	return rpm.DefaultRPM.ConventionalFileName(rpmInfo(pkg))
}

// RPM writes an rpm with no files. nfpm has no place for the PreDepends
// relations or the scripts' interpreters, so those are left to the caller.
func RPM(pkg *artifact.Package, scratchDir string) ([]byte, error) {
	info := rpmInfo(pkg)
	err := cmp.Or(
		checkCommon(info, pkg.RPM.Arch),
		checkWords("-", text{"version", info.Version}, text{"release", info.Release}),
		checkLines(text{"vendor", info.Vendor}, text{"group", info.RPM.Group}, text{"packager", info.RPM.Packager},
			text{"build host", info.RPM.BuildHost}, text{"summary", strings.TrimSpace(info.RPM.Summary)},
			text{"prefix", strings.Join(info.RPM.Prefixes, " ")}),
		checkNoNUL(pkg), setRPMRelations(info, pkg.Relations))
	if err != nil {
		return nil, err
	}
	scripts := &info.RPM.Scripts
	return write(rpm.DefaultRPM, info, pkg.Scripts, map[artifact.ScriptKind]*string{
		artifact.RPMPreTrans: &scripts.PreTrans, artifact.RPMPostTrans: &scripts.PostTrans,
		artifact.RPMVerify: &scripts.Verify,
	}, scratchDir)
}

func checkNoNUL(pkg *artifact.Package) error {
	if strings.ContainsRune(pkg.Description+pkg.License, 0) {
		return fmt.Errorf("the description or license of %s holds a NUL byte, which an rpm cannot", pkg.Name)
	}
	for _, script := range pkg.Scripts {
		if bytes.IndexByte(script.Body, 0) >= 0 {
			return fmt.Errorf("the %s script holds a NUL byte, and an rpm's scripts must be text", script.Kind)
		}
	}
	return nil
}

func setRPMRelations(info *nfpm.Info, relations []artifact.Relation) error {
	lists := map[artifact.RelationKind]*[]string{
		artifact.Depends: &info.Depends, artifact.PostDepends: &info.RPM.Requires.Post, artifact.PreDepends: new([]string),
		artifact.Recommends: &info.Recommends, artifact.Suggests: &info.Suggests, artifact.Provides: &info.Provides,
		artifact.Conflicts: &info.Conflicts, artifact.Breaks: &info.Conflicts, artifact.Replaces: &info.Replaces,
	}
	for _, relation := range relations {
		for _, requirement := range relation.AnyOf {
			err := checkLines(text{"relation", requirement.Name})
			if !strings.HasPrefix(requirement.Name, "(") {
				err = checkRequirement(requirement, "<=>")
			}
			if err != nil {
				return fmt.Errorf("%s: %w", relation.Kind, err)
			}
		}
		list, entry := lists[relation.Kind], RPMRequirement(relation).String()
		plainOnly := relation.Kind == artifact.Provides || relation.Kind == artifact.Replaces
		if list == nil || len(relation.AnyOf) == 0 || plainOnly && strings.HasPrefix(entry, "(") {
			return fmt.Errorf("rpm does not accept %q in %s", entry, relation.Kind)
		}
		*list = append(*list, entry)
	}
	return nil
}

// RPMRequirement spells a relation's alternatives as one boolean dependency.
func RPMRequirement(relation artifact.Relation) artifact.Requirement {
	if len(relation.AnyOf) == 1 {
		return relation.AnyOf[0]
	}
	var choices []string
	for _, requirement := range relation.AnyOf {
		choices = append(choices, requirement.String())
	}
	return artifact.Requirement{Name: "(" + strings.Join(choices, " or ") + ")"}
}
