//go:build linux

package main

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox/sandboxtest"
)

func inContainer(t *testing.T, container *sandbox.Container, script string) string {
	t.Helper()
	output, err := container.Output(t.Context(), "sh", "-exc", asRoot+script)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func copyIn(t *testing.T, container *sandbox.Container, source, name string) {
	t.Helper()
	if err := container.CopyIn(t.Context(), source, name); err != nil {
		t.Fatal(err)
	}
}

// buildsElsewhere has the pkgtool on a container's PATH do real work, far from any checkout.
func buildsElsewhere(t *testing.T, container *sandbox.Container) {
	t.Helper()
	output := inContainer(t, container, `cd "$(mktemp -d)"; mkdir hello
		printf '#!/bin/sh\necho hello\n' >hello/hello; chmod +x hello/hello
		pkgtool init hello; pkgtool build; pkgtool verify --strict dist; pkgtool explain so-missing`)
	if strings.Count(output, "Passed: no findings") != 2 {
		t.Errorf("got:\n%s", output)
	}
}

func TestPkgtoolsOwnDebWorks(t *testing.T) {
	container := sandboxtest.Start(t, "")
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "LICENSE"), []byte(readText(t, checkout+"/LICENSE")))
	writeFile(t, filepath.Join(dir, "recipes/pkgtool.yaml"), []byte(readText(t, checkout+"/recipes/pkgtool.yaml")))
	fixtures.Output(t, "env", "CGO_ENABLED=0", "go", "build", "-trimpath", "-o",
		filepath.Join(dir, "build/linux-"+runtime.GOARCH, "pkgtool"), ".")
	expect(t, 0, pkgtool(t, dir, "man", "build/man"))
	for _, shell := range []string{"bash", "zsh"} {
		writeFile(t, filepath.Join(dir, "build/completions/pkgtool."+shell),
			[]byte(expect(t, 0, pkgtool(t, dir, "completion", shell))))
	}
	expect(t, 0, pkgtool(t, dir, "build", "recipes/pkgtool.yaml", "--strict", "--set", "VERSION=1.0", "--target",
		"linux/"+runtime.GOARCH, "--format", "deb"))

	copyIn(t, container, filepath.Join(dir, "dist/pkgtool_1.0-1_"+runtime.GOARCH+".deb"), "/tmp/pkgtool.deb")
	inContainer(t, container, `dpkg --install /tmp/pkgtool.deb; [ "$(command -v pkgtool)" = /usr/bin/pkgtool ]`)
	buildsElsewhere(t, container)
}

func TestABinaryInstalledFromACloneWorks(t *testing.T) {
	container := sandboxtest.Start(t, "")
	repository, _ := filepath.Abs(checkout)
	if _, err := os.Stat(filepath.Join(repository, ".git")); err != nil {
		fixtures.Missing(t, "a git checkout")
	}
	dir := t.TempDir()
	fixtures.Output(t, "sh", "-ec", `git clone --quiet "file://$0" "$1/clone"; cd "$1/clone"
		GOBIN=$1 CGO_ENABLED=0 go install -trimpath ./cmd/pkgtool; rm -rf "$1/clone"`, repository, dir)
	copyIn(t, container, filepath.Join(dir, "pkgtool"), "/usr/local/bin/pkgtool")
	buildsElsewhere(t, container)
}

func TestTheReadmePackagesARealPython(t *testing.T) {
	tree := fixtures.Python(t, "linux-64", "3.11")
	container := sandboxtest.Start(t, "")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	copyIn(t, container, self, "/usr/local/bin/pkgtool")
	archive := filepath.Join(t.TempDir(), "python.tar")
	fixtures.Output(t, "tar", "-C", tree, "-cf", archive, ".")
	copyIn(t, container, archive, "/var/tmp/python.tar")

	blocks := blocksOf(t, checkout+"/README.md")
	steps := blocks[slices.IndexFunc(blocks, func(b block) bool { return b.comment == "run in a container" })]
	output := inContainer(t, container,
		"mkdir -p /srv/project/python; cd /srv/project; tar -C python -xf /var/tmp/python.tar\n"+steps.text)
	if !strings.Contains(output, "\nOpenSSL 3") {
		t.Errorf("the packaged Python did not load ssl:\n%s", output)
	}
}
