package format

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goreleaser/nfpm/v2"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const referenceRecipe = `
name: acme
arch: arm64
epoch: 2
version: 1.2
version_schema: none
release: 3
section: admin
priority: extra
maintainer: Acme <releases@example.com>
description: "Fleet agent\nIt does more.\n\nAnd more."
vendor: Acme
homepage: https://example.com
license: MIT
mtime: 2023-11-14T22:13:20Z
changelog: DIR/changelog
recommends: [b]
suggests: [c]
provides: [d]
conflicts: [e]
replaces: [f]
scripts: {preinstall: DIR/script, postinstall: DIR/script, preremove: DIR/script, postremove: DIR/script}
contents:
  - {dst: /opt/acme, type: dir, file_info: {mode: 0o750, owner: acme, group: adm}}
  - {src: DIR/script, dst: /opt/acme/run, file_info: {mode: 0o4755}}
  - {src: run, dst: /opt/acme/link, type: symlink, file_info: {mode: 0o777}}
  - {src: DIR/script, dst: /etc/acme/a.conf, type: config, file_info: {mode: 0o644}}
  - {src: DIR/script, dst: /etc/acme/b.conf, type: config|noreplace, file_info: {mode: 0o644}}
  - {dst: /opt/acme/log, type: ghost, file_info: {mode: 0o644}}
overrides:
  deb: {depends: ["a (>= 1.0)"]}
  rpm: {depends: ["a >= 1.0"]}
deb:
  fields: {Bugs: https://example.com/bugs}
  triggers: {interest: [g], activate_noawait: [h]}
  scripts: {config: DIR/script, templates: DIR/script}
rpm:
  buildhost: builder
  group: Tools
  prefixes: [/opt]
  scripts: {pretrans: DIR/script, posttrans: DIR/script, verify: DIR/script}
`

const referenceChangelog = `
- semver: 1.2.0
  date: 2023-11-01T10:00:00Z
  packager: Acme <releases@example.com>
  deb: {urgency: low, distributions: [stable]}
  changes: [{note: First release}]
`

const referenceScript = "#!/bin/sh\necho 100% $1\n"

func writeWithNFPM(t *testing.T, format artifact.Format, dir string) string {
	t.Helper()
	config, err := nfpm.Parse(strings.NewReader(strings.ReplaceAll(referenceRecipe, "DIR", dir)))
	if err != nil {
		t.Fatal(err)
	}
	info, errInfo := config.Get(string(format))
	packager, errPackager := nfpm.Get(string(format))
	if errInfo != nil || errPackager != nil {
		t.Fatal(errInfo, errPackager)
	}
	var out bytes.Buffer
	if err := packager.Package(nfpm.WithDefaults(info), &out); err != nil {
		t.Fatal(err)
	}
	return save(t, "reference."+string(format), out.Bytes())
}

func referencePackage(t *testing.T, format artifact.Format, dir string) *artifact.Package {
	untimed := func(f *artifact.File) { f.ModTime = sampleTime }
	pkg := packageOf(t,
		&artifact.File{Path: "/opt/acme", Kind: artifact.Directory, Mode: 0o750, Owner: "acme", Group: "adm"},
		file("/opt/acme/run", referenceScript, mode(0o4755), untimed), artifact.NewSymlink("/opt/acme/link", "run"),
		file("/etc/acme/a.conf", referenceScript, role(artifact.Config), untimed),
		file("/etc/acme/b.conf", referenceScript, role(artifact.ConfigNoReplace), untimed),
		&artifact.File{Path: "/opt/acme/log", Mode: 0o644, Role: artifact.Ghost})
	pkg.Arch, pkg.Version.Epoch, pkg.Section, pkg.Priority = artifact.ARM64, "2", "admin", "extra"
	pkg.Description, pkg.Vendor, pkg.Homepage, pkg.License = "Fleet agent\nIt does more.\n\nAnd more.", "Acme",
		"https://example.com", "MIT"
	pkg.Changelog = dir + "/changelog"
	pkg.Relations = []artifact.Relation{
		requires(artifact.Depends, artifact.Requirement{Name: "a", Operator: ">=", Version: "1.0"}),
	}
	for i, kind := range []artifact.RelationKind{
		artifact.Recommends, artifact.Suggests, artifact.Provides, artifact.Conflicts, artifact.Replaces,
	} {
		pkg.Relations = append(pkg.Relations, requires(kind, artifact.Requirement{Name: "bcdef"[i : i+1]}))
	}
	pkg.Deb.Fields = []artifact.ControlField{{Name: "Bugs", Value: "https://example.com/bugs"}}
	pkg.Deb.Triggers = []artifact.Trigger{{Directive: "interest", Name: "g"}, {Directive: "activate-noawait", Name: "h"}}
	pkg.RPM = artifact.RPMFields{BuildHost: "builder", Group: "Tools", Prefixes: []string{"/opt"}}
	kinds := map[artifact.Format][]artifact.ScriptKind{
		artifact.Deb: {artifact.DebConfig, artifact.DebTemplates},
		artifact.RPM: {artifact.RPMPreTrans, artifact.RPMPostTrans, artifact.RPMVerify},
	}
	for _, kind := range append(kinds[format], artifact.PreInstall, artifact.PostInstall, artifact.PreRemove,
		artifact.PostRemove) {
		pkg.Scripts = append(pkg.Scripts, artifact.Script{Kind: kind, Body: []byte(referenceScript)})
	}
	return pkg
}

// describe is what the format's own tools say of a package, less the places
// where we differ on purpose. nfpm's Installed-Size is too small, and it names
// no owner for the changelog. In an rpm it gives files a device number, and
// symlinks no permissions.
func describe(t *testing.T, format artifact.Format, path string) []string {
	t.Helper()
	var text string
	if format == artifact.Deb {
		control := t.TempDir()
		fixtures.Output(t, "dpkg-deb", "--control", path, control)
		text = fixtures.Output(t, "dpkg-deb", "--contents", path) +
			fixtures.Output(t, "sh", "-c", `cd "$0" && stat -c '%n %a' * && grep '' *`, control)
	} else {
		for _, query := range []string{"--info", "--dump", "--scripts", "--changelog", "--configfiles",
			"--requires", "--recommends", "--suggests", "--provides", "--conflicts", "--obsoletes"} {
			text += regexp.MustCompile("(?m)^").ReplaceAllString(fixtures.Output(t, "rpm", "-qp", query, path), query+" ")
		}
	}
	text = regexp.MustCompile(`Installed-Size: \d+|(?m) [01] (X|run)$`).ReplaceAllString(text, " $1")
	return slices.Sorted(strings.Lines(strings.NewReplacer(" 0/0      ", " root/root", " 0120000 ", " 0120777 ").
		Replace(text)))
}

func TestToolsSeeWhatPlainNFPMWrites(t *testing.T) {
	dir := filepath.Dir(save(t, "script", []byte(referenceScript)))
	if err := os.WriteFile(dir+"/changelog", []byte(referenceChangelog), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, format := range linuxFormats {
		reference := writeWithNFPM(t, format, dir)
		readSound(t, reference)
		want := describe(t, format, reference)
		got := describe(t, format, write(t, planned(format, referencePackage(t, format, dir))))
		if len(want) < 40 || !slices.Equal(got, want) {
			t.Errorf("%s: only ours has\n%s\nonly nfpm's has\n%s", format, without(got, want), without(want, got))
		}
	}
}

func without(lines, others []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(lines),
		func(line string) bool { return slices.Contains(others, line) }), "")
}
