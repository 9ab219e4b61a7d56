// Package lifecycle installs, upgrades and removes generated packages under a
// real systemd, with apt and with dnf.
package lifecycle

import (
	"bytes"
	"cmp"
	"embed"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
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
	// sibling is a second entry of services.
	sibling string
	// daemon, if set, is shell text that the service runs in place of "acme serve". It has $bundle and $agent.
	daemon string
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
	// released has the last release of pkgtool build it.
	released bool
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

const (
	// probe is quicker than the default check. It fails in a bundle that has the file "sick".
	probe = "health: {command: [acme-health], timeout: 60s, stable_for: 1s}"
	// noProbe only shortens the trial.
	noProbe = "health: {stable_for: 1s}"
	// longTrial outlasts the test, so that what happens next happens on trial on any machine.
	longTrial = "health: {command: [acme-health], timeout: 60s, stable_for: 1h}"
	// busyFile makes the service busy while /var/busy exists, which survives a reboot.
	busyFile = "\nbusy: {command: [/usr/bin/test, -e, /var/busy]}"
	// serve is the daemon of a sound version.
	serve = `exec "$agent" serve`
)

// sibling is a service that answers on /run/NAME.sock. It crashes in a bundle that has the file NAME-broken, and on a
// machine that has /tmp/NAME-broken.
func sibling(name string, keys ...string) string {
	command := `[ ! -e "$0/` + name + `-broken" ] && [ ! -e /tmp/` + name + `-broken ] && exec "$0/bin/agent" serve`
	keys = append(keys, "name: "+name, "env: {AGENT_SOCKET: /run/"+name+".sock}",
		"command: [/bin/sh, -c, '"+command+"', '${BUNDLE}']")
	return "{" + strings.Join(keys, ", ") + "}"
}

// sick is a version that starts, but never becomes healthy.
func sick(version string) product {
	return product{
		version: version, service: "health: {command: [acme-health], timeout: 2s, stable_for: 1s}",
		files: map[string]string{"tree/sick": ""},
	}
}

// crashing is a version that exits at once.
func crashing(version string) product {
	return product{version: version, daemon: "exit 1"}
}

// body is the recipe after its head.
func (p product) body() string {
	if p.recipe != "" {
		return p.recipe
	}
	command := "[acme, serve]"
	if p.daemon != "" {
		command = "['${BUNDLE}/bin/daemon']"
	}
	services := "services:\n  - name: acme\n    command: " + command + "\n" + indent(cmp.Or(p.service, probe), "    ")
	if p.sibling != "" {
		services += "  - " + p.sibling + "\n"
	}
	return agentBundle + indent(p.bundle, "  ") + services + p.more + "\n"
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
		"pkgtool.yaml":                      "name: " + cmp.Or(p.name, "acme") + "\n" + recipeHead + p.body(),
		"tree/bin/agent":                    string(bytes.ReplaceAll(agent, []byte(versionPlaceholder), []byte(p.version))),
		"tree/bin/health":                   testdata(t, "health.sh"),
		"tree/bin/reader":                   testdata(t, "reader.sh"),
		"tree/lib/version":                  p.version + "\n",
		"tree/lib/" + p.version + "/module": p.version + "\n",
	}
	if p.daemon != "" {
		files["tree/bin/daemon"] = "#!/bin/sh\nbundle=${0%/bin/*}\nagent=$bundle/bin/agent\n" + p.daemon + "\n"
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
	if p.released {
		return p.buildWithRelease(t, target, format)
	}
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

func (p product) buildWithRelease(t testing.TB, target artifact.Target, format artifact.Format) []string {
	t.Helper()
	// The release has no trial.
	p.recipe = regexp.MustCompile(`, stable_for: \w+`).ReplaceAllString(p.body(), "")
	dist := t.TempDir()
	fixtures.Output(t, fixtures.Released(t), "build", p.write(t), "--output-dir", dist, "--set", "VERSION="+p.version,
		"--target", fmt.Sprintf("%s/%s", target.OS, target.Arch), "--format", string(format))
	return fixtures.Must(filepath.Glob(filepath.Join(dist, "*."+string(format))))(t)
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
