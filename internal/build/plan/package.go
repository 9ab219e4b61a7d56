package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/recipes"
)

func newPackage(
	r *recipes.Recipe, described *recipes.Package, files *artifact.Tree, built time.Time,
) *artifact.Package {
	pkg := &artifact.Package{
		Name: described.Name, Version: r.Version, Arch: r.Target.Arch,
		Maintainer: r.Maintainer, Description: cmp.Or(described.Description, "no description given"),
		Homepage: r.Homepage, License: r.License, Vendor: r.Vendor,
		Section: described.Section, Priority: described.Priority,
		Relations: relations(r, described), Files: files, Services: services(described),
		Changelog: r.Changelog.Path, BuildTime: built,
	}
	// A recipe is resolved for one format, so the sections of the others are empty.
	deb, rpm := described.Deb, described.RPM
	pkg.Compression = cmp.Or(artifact.Compression(deb.Compression), artifact.Compression(rpm.Compression))
	pkg.Deb = debFields(deb)
	pkg.RPM = artifact.RPMFields{
		Arch: rpm.Arch, BuildHost: rpm.BuildHost, Group: rpm.Group,
		Summary: rpm.Summary, Packager: rpm.Packager, Prefixes: rpm.Prefixes,
	}
	if r.System().HasComponents {
		pkg.Arch, pkg.Component.Identifier = "", r.MacOS.Identifier
		if described != &r.Package {
			pkg.Component.Identifier += "." + described.Name
		}
	}
	return pkg
}

func relations(r *recipes.Recipe, described *recipes.Package) []artifact.Relation {
	var all []artifact.Relation
	add := func(kind artifact.RelationKind, relations recipes.Relations) {
		for _, relation := range relations {
			all = append(all, artifact.Relation{Kind: kind, AnyOf: relation.AnyOf})
		}
	}
	if described != &r.Package && r.System().Relations.Supported {
		add(artifact.Depends, recipes.Relations{
			{AnyOf: []artifact.Requirement{{Name: r.Name, Operator: "=", Version: r.Version.String()}}},
		})
	}
	add(artifact.Depends, described.Depends)
	add(artifact.PreDepends, slices.Concat(described.Deb.Predepends, described.RPM.Requires.Pre))
	add(artifact.PostDepends, described.RPM.Requires.Post)
	add(artifact.Recommends, described.Recommends)
	add(artifact.Suggests, described.Suggests)
	add(artifact.Provides, described.Provides)
	add(artifact.Conflicts, described.Conflicts)
	add(artifact.Breaks, described.Deb.Breaks)
	add(artifact.Replaces, described.Replaces)
	return all
}

func debFields(deb recipes.Deb) artifact.DebFields {
	fields := artifact.DebFields{Arch: deb.Arch, ArchVariant: deb.ArchVariant}
	for _, field := range deb.Fields {
		fields.Fields = append(fields.Fields, artifact.ControlField(field))
	}
	add := func(directive string, names []string) {
		for _, name := range names {
			fields.Triggers = append(fields.Triggers, artifact.Trigger{Directive: directive, Name: name})
		}
	}
	add("interest", deb.Triggers.Interest)
	add("interest-await", deb.Triggers.InterestAwait)
	add("interest-noawait", deb.Triggers.InterestNoAwait)
	add("activate", deb.Triggers.Activate)
	add("activate-await", deb.Triggers.ActivateAwait)
	add("activate-noawait", deb.Triggers.ActivateNoAwait)
	return fields
}

// addOwnScripts adds the scripts that nothing generated is ever merged with.
func addOwnScripts(pkg *artifact.Package, described *recipes.Package) {
	add := func(kind artifact.ScriptKind, file recipes.File) {
		if file.Given() {
			pkg.Scripts = append(pkg.Scripts, artifact.Script{Kind: kind, Body: file.Data})
		}
	}
	add(artifact.DebConfig, described.Deb.Scripts.Config.File)
	add(artifact.DebRules, described.Deb.Scripts.Rules)
	add(artifact.DebTemplates, described.Deb.Scripts.Templates)
	add(artifact.RPMVerify, described.RPM.Scripts.Verify.File)
}

func openPGPKey(described *recipes.Package) *artifact.OpenPGPKey {
	deb, signature := described.Deb.Signature, described.RPM.Signature
	if len(deb.Secret) > 0 {
		signature = deb.Signature
	}
	if len(signature.Secret) == 0 {
		return nil
	}
	return &artifact.OpenPGPKey{
		Key: signature.Secret, Passphrase: signature.Password, KeyID: signature.KeyID,
		DebMethod: deb.Method, DebType: deb.Type, DebSigner: deb.Signer,
	}
}

// checkSiblings refuses a path that two packages ship, which neither package
// manager would install. They may share a directory that they agree on.
func (p *planner) checkSiblings(r *recipes.Recipe, packages []*artifact.Package) {
	for i, later := range packages[1:] {
		for _, file := range later.Files.Sorted() {
			for _, earlier := range packages[:i+1] {
				if other := earlier.Files.Get(file.Path); other != nil && !canShare(file, other) {
					cause := fmt.Sprintf("both %s and %s ship %s", earlier.Name, later.Name, file.Path)
					if file.Kind == artifact.Directory && other.Kind == artifact.Directory {
						cause += ", with different modes or owners"
					}
					p.fail(r.Packages[i].Position, cause, "keep it in one of them")
				}
			}
		}
	}
}

func canShare(a, b *artifact.File) bool {
	if a.Kind != artifact.Directory || b.Kind != artifact.Directory {
		return false
	}
	return a.Implicit || b.Implicit || a.Mode == b.Mode && a.Owner == b.Owner && a.Group == b.Group
}
