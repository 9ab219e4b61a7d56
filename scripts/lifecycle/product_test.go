// Package lifecycle installs, upgrades and removes generated packages under a
// real systemd, with apt and with dnf.
package lifecycle

import (
	"bytes"
	"cmp"
	"embed"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/build"
	"github.com/pkgtool/pkgtool/internal/build/plan"
	"github.com/pkgtool/pkgtool/internal/cli/progress"
	"github.com/pkgtool/pkgtool/recipes"
	"github.com/pkgtool/pkgtool/verify"
)

// product describes one version of the test product, acme.
type product struct {
	// name is for a product that has been renamed.
	name string
	// version has three parts of one digit each.
	version string
	// bundle, service and more are further lines of those parts of the recipe.
	bundle, service, more string
	// recipe, if set, replaces all but the name and version.
	recipe string
	// files are written beside the recipe. Those in tree/ are the bundle's.
	files map[string]string
	// modes holds those that are not 0644, or 0755 for a script.
	modes map[string]os.FileMode
	// unverified is for a package that is meant to be faulty.
	unverified bool
	// foreign is for a tree made by others, whose warnings are not ours.
	foreign bool
}

const recipeHead = `version: ${VERSION}
maintainer: Acme <releases@example.com>
description: Fleet agent
macos: {identifier: com.example.acme}
`

const agentBundle = `bundle:
  src: tree
  env: {AGENT_SOCKET: /var/lib/acme/agent.sock}
  commands: {acme: bin/agent, acme-health: bin/health, acme-reader: bin/reader}
`

const agentService = `services:
  - name: acme
    command: [acme, serve]
`

// probe is quicker than the default check. It fails in a bundle that has the file "sick".
const probe = "health: {command: [acme-health], timeout: 60s}"

// sick is a version that starts, but never becomes healthy.
func sick(version string) product {
	return product{version: version, service: "health: {command: [acme-health], timeout: 2s}", files: map[string]string{"tree/sick": ""}}
}

func (p product) text() string {
	head := "name: " + cmp.Or(p.name, "acme") + "\n" + recipeHead
	if p.recipe != "" {
		return head + p.recipe
	}
	return head + agentBundle + indent(p.bundle, "  ") + agentService + indent(cmp.Or(p.service, probe), "    ") + p.more + "\n"
}

func indent(text, by string) string {
	return by + strings.ReplaceAll(text, "\n", "\n"+by) + "\n"
}

const versionPlaceholder = "@.@.@"

// agentProgram is linked once. Each version is a copy with the number changed.
var agentProgram = sync.OnceValues(func() ([]byte, error) {
	dir, err := os.MkdirTemp("", "agent")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-o", dir, "-ldflags", "-s -w -X main.version="+versionPlaceholder, "../../fixtures/agent")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, "agent"))
})

func (p product) write(t testing.TB) string {
	t.Helper()
	agent, err := agentProgram()
	check(t, err)
	files := map[string]string{
		"pkgtool.yaml":                      p.text(),
		"tree/bin/agent":                    string(bytes.ReplaceAll(agent, []byte(versionPlaceholder), []byte(p.version))),
		"tree/bin/health":                   testdata(t, "health.sh"),
		"tree/bin/reader":                   testdata(t, "reader.sh"),
		"tree/lib/version":                  p.version + "\n",
		"tree/lib/" + p.version + "/module": p.version + "\n",
	}
	maps.Copy(files, p.files)
	dir := t.TempDir()
	for name, content := range files {
		file := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(file), 0o755))
		if target, isLink := strings.CutPrefix(content, "-> "); isLink {
			check(t, os.Symlink(target, file))
			continue
		}
		mode := os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") || strings.HasPrefix(content, "\x7fELF") {
			mode = 0o755
		}
		check(t, os.WriteFile(file, []byte(content), 0o600))
		check(t, os.Chmod(file, cmp.Or(p.modes[name], mode)))
	}
	return dir
}

// build returns the packages' paths. Each must pass verification without a warning.
func (p product) build(t testing.TB, target artifact.Target, format artifact.Format) []string {
	t.Helper()
	document, err := recipes.Load(filepath.Join(p.write(t), "pkgtool.yaml"), recipes.Options{
		Set: map[string]string{"VERSION": p.version}, Targets: []artifact.Target{target}, Formats: []artifact.Format{format},
	})
	check(t, err)
	planned, err := plan.Release(t.Context(), document, plan.Options{})
	check(t, err)
	defer planned.Close()
	dist := t.TempDir()
	result, err := build.Build(t.Context(), planned.Artifacts, build.Options{
		OutputDir: dist, Progress: progress.New(io.Discard, false), SkipVerify: p.unverified, Verify: verify.Options{Policy: planned.Policy},
	})
	check(t, err)
	for _, finding := range result.Report.Findings {
		if finding.Severity == verify.Error || finding.Severity == verify.Warning && !p.foreign {
			t.Errorf("verifying %s: %+v", p.version, finding)
		}
	}
	if result.Manifest == nil {
		t.FailNow()
	}
	var paths []string
	for _, entry := range result.Manifest.Artifacts {
		paths = append(paths, filepath.Join(dist, entry.File))
	}
	return paths
}

var thisMachine = artifact.Target{OS: artifact.Linux, Arch: artifact.Arch(runtime.GOARCH)}

//go:embed testdata
var standIns embed.FS

func testdata(t testing.TB, name string) string {
	t.Helper()
	data, err := standIns.ReadFile("testdata/" + name)
	check(t, err)
	return string(data)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
