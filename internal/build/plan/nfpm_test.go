package plan

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goreleaser/nfpm/v2"
	_ "github.com/goreleaser/nfpm/v2/deb"
	_ "github.com/goreleaser/nfpm/v2/rpm"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/recipes"
)

var nfpmVariables = map[string]string{"BUILD_ARCH": "amd64", "SEMVER": "v1.0.0-0.1.b1+git.abcdefgh"}

// nfpmRefusals are the configs that give no package, each with its cause.
var nfpmRefusals = map[string]string{
	"contents.yaml":     "not a valid package name",
	"env-fields.yaml":   "write ${GOROOT}",
	"msix.install.yaml": `testapp.exe" does not exist`,
}

// nfpmDifferences match the lines that only nfpm's package ("-") or only ours
// ("+") shows. docs/nfpm.md gives the reasons.
var nfpmDifferences = map[string]string{
	"contents_directory.yaml":   ownedDirectory,
	"contents_glob.yaml":        ownedDirectory,
	"core.no-glob.yaml":         ownedDirectory,
	"core.overrides.yaml":       ownedDirectory,
	"core.complex.yaml":         ownedDirectory + "|" + ownInterpreter,
	"deb.triggers.yaml":         ownInterpreter,
	"core.symlink.yaml":         symlinkMode,
	"core.env-var-version.yaml": `/whatever/folder/`,
	"core.withchangelog.yaml":   `^.deb -rw-r--r-- (0/0|root/root) .*changelog`,
	"srpm.rebuild.yaml":         symlinkMode + "|" + ownInterpreter + `|^\+deb .*usr/share/`,
}

const (
	ownedDirectory = `^\+rpm \S+ drwxr-xr-x root:root`
	ownInterpreter = `^-rpm .*using /bin/sh|^\+rpm .*using /bin/bash`
	symlinkMode    = `^-.*l---------|^\+.*lrwxrwxrwx`
)

func TestNFPMsOwnConfigsBuildAlike(t *testing.T) {
	fixtures.Need(t, "dpkg-deb", "rpm")
	t.Chdir(strings.TrimSpace(fixtures.Output(t, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/goreleaser/nfpm/v2")))
	units, _ := filepath.Glob("testdata/*.yaml")
	acceptance, _ := filepath.Glob("testdata/acceptance/*.yaml")
	configs := slices.DeleteFunc(append(units, acceptance...), func(name string) bool {
		return filepath.Dir(name) == "testdata" && strings.HasSuffix(name, "changelog.yaml")
	})
	if len(configs) < 40 {
		t.Fatalf("found only %q", configs)
	}
	for _, config := range configs {
		t.Run(filepath.Base(config), func(t *testing.T) { compareWithNFPM(t, config) })
	}
}

func compareWithNFPM(t *testing.T, config string) {
	document, err := recipes.Load(config, recipes.Options{Base: ".", Set: nfpmVariables})
	if cause, refused := nfpmRefusals[filepath.Base(config)]; refused {
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
		return
	}
	fixtures.Check(t, err)
	result, err := Release(t.Context(), document, Options{})
	fixtures.Check(t, err)
	defer result.Close()
	var differences []string
	for _, built := range result.Artifacts {
		theirs, ours := shown(t, built.Format, builtByNFPM(t, config, built.Format)),
			shown(t, built.Format, written(t, built))
		for sign, lines := range map[string][2][]string{"-": {theirs, ours}, "+": {ours, theirs}} {
			for _, line := range lines[0] {
				if !slices.Contains(lines[1], line) {
					differences = append(differences, sign+string(built.Format)+" "+line)
				}
			}
		}
	}
	listed, differs := nfpmDifferences[filepath.Base(config)]
	if differs && len(differences) == 0 {
		t.Errorf("the listed difference is gone: %s", listed)
	}
	for _, line := range differences {
		if !differs || !regexp.MustCompile(listed).MatchString(line) {
			t.Error(line)
		}
	}
}

func builtByNFPM(t *testing.T, name string, format artifact.Format) string {
	config, err := nfpm.ParseFileWithEnvMapping(name, func(name string) string { return nfpmVariables[name] })
	fixtures.Check(t, err)
	info, err := config.Get(string(format))
	fixtures.Check(t, err)
	// Our default release holds for a deb too.
	info.Release = cmp.Or(info.Release, "1")
	packager, err := nfpm.Get(string(format))
	fixtures.Check(t, err)
	out, err := os.Create(filepath.Join(t.TempDir(), "nfpm."+string(format)))
	fixtures.Check(t, err)
	defer out.Close()
	fixtures.Check(t, packager.Package(nfpm.WithDefaults(info), out))
	return out.Name()
}

// These print what the package managers' own tools say, without times, build host and total size.
const (
	showDeb = `dpkg-deb -e "$1" "$2" && cd "$2" && sed -i '/^Installed-Size/d; /^Section: $/d' control && grep -H '' * && stat -c '%n %a' * &&
dpkg-deb -c "$1" | awk '{ $4 = $5 = ""; print }' && ar t "$1"`
	showRPM = `rpm -qp --nosignature "$1" --qf '
%{NEVRA} %{OS} %{PAYLOADCOMPRESSOR} %|RSAHEADER?{signed}:{}|
summary %{SUMMARY}\ndescription %{DESCRIPTION}\n%{LICENSE}|%{URL}|%{VENDOR}|%{GROUP}|%{PACKAGER}\n[prefix %{PREFIXES}\n]
[requires %{REQUIRENEVRS} %{REQUIREFLAGS:deptype}\n][provides %{PROVIDENEVRS}\n][conflicts %{CONFLICTNEVRS}\n]
[obsoletes %{OBSOLETENEVRS}\n][recommends %{RECOMMENDNEVRS}\n][suggests %{SUGGESTNEVRS}\n]
[%{FILENAMES} %{FILEMODES:perms} %{FILEUSERNAME}:%{FILEGROUPNAME} %{FILEFLAGS:fflags} %{FILEDIGESTS} %{FILELINKTOS} %{FILELANGS}\n]
[colour %{FILENAMES} %{FILECOLORS}\n]' | grep -v 'rpmlib(\|^colour .* (none)$' && rpm -qp --nosignature --scripts --changelog "$1"`
)

func shown(t *testing.T, format artifact.Format, name string) []string {
	script := map[artifact.Format]string{artifact.Deb: showDeb, artifact.RPM: showRPM}[format]
	return strings.Split(fixtures.Output(t, "sh", "-c", script, "sh", name, t.TempDir()), "\n")
}
