package relocate_test

import (
	"debug/macho"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/build/plan"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/recipes"
	"github.com/pkgtool/pkgtool/verify"
)

const pythonRecipe = `
name: acme
version: "1.0"
maintainer: Acme <releases@example.com>
description: CPython for both kinds of Mac
targets: [darwin/universal]
bundle: {src: "${ARCH}", relocate: true, commands: {acme-python: bin/python3}}
macos: {identifier: com.example.acme}
`

func isMachO(name string) bool {
	if info, err := os.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return false
	}
	if fat, err := macho.OpenFat(name); err == nil {
		return fat.Close() == nil
	}
	thin, err := macho.Open(name)
	return err == nil && thin.Close() == nil
}

func TestUniversalCPython(t *testing.T) {
	fixtures.Need(t, "bsdtar", "llvm-objdump-14")
	intel, silicon, dir := fixtures.Python(t, "osx-64", "3.11"), fixtures.Python(t, "osx-arm64", "3.11"), t.TempDir()
	fixtures.Must(0, os.Symlink(intel, dir+"/amd64"))(t)
	fixtures.Must(0, os.Symlink(silicon, dir+"/arm64"))(t)
	fixtures.Must(0, os.WriteFile(dir+"/pkgtool.yaml", []byte(pythonRecipe), 0o600))(t)
	document := fixtures.Must(recipes.Load(dir+"/pkgtool.yaml", recipes.Options{}))(t)
	planned := fixtures.Must(plan.Release(t.Context(), document,
		plan.Options{OutputDir: dir + "/dist", ScratchDir: dir}))(t)
	defer planned.Close()
	out := fixtures.Must(os.Create(dir + "/acme.pkg"))(t)
	defer out.Close()
	fixtures.Must(0, format.Write(t.Context(), out, planned.Artifacts[0], artifact.WriteOptions{ScratchDir: dir}))(t)
	report := fixtures.Must(verify.Run(t.Context(), []string{out.Name()}, verify.Options{}))(t)
	if report.ExitStatus() != 0 {
		t.Errorf("verify finds %+v", report.Findings)
	}
	for _, finding := range report.Findings {
		// conda edits _sysconfigdata after compiling it, so its bytecode is stale in the sources too.
		if finding.Rule == "pyc-stale" && slices.ContainsFunc(finding.Paths,
			func(name string) bool { return !strings.Contains(name, "_sysconfigdata") }) {
			t.Errorf("merging made bytecode stale: %v", finding.Paths)
		}
	}

	fixtures.Output(t, "sh", "-c", `cd "$0" && bsdtar -xOf acme.pkg acme.pkg/Payload | bsdtar -xf -`, dir)
	var code []string
	fixtures.Must(0, filepath.WalkDir(dir+dist, func(name string, _ os.DirEntry, err error) error {
		if isMachO(name) {
			code = append(code, name)
		}
		return err
	}))(t)
	// objdump exits 1 on any slice whose commands or tables do not add up.
	dump := fixtures.Output(t, "llvm-objdump-14",
		append([]string{"--macho", "--arch=all", "--private-headers", "--exports-trie"}, code...)...)
	fat := 0
	for _, name := range code {
		inTree := strings.NewReplacer(dir+bundle.Side(artifact.AMD64), "", dir+bundle.Side(artifact.ARM64), "",
			dir+dist, "").Replace(name)
		holds := func(arch string) bool { return strings.Contains(dump, name+" (architecture "+arch+"):") }
		if isMachO(intel+inTree) && isMachO(silicon+inTree) {
			if fat++; !holds("x86_64") || !holds("arm64") {
				t.Errorf("%s lacks a slice", inTree)
			}
		}
		if checkPages(t, inTree, fixtures.Must(os.ReadFile(name))(t)) == 0 && holds("arm64") && filepath.Ext(name) != ".o" {
			t.Errorf("%s is unsigned", inTree)
		}
	}
	if t.Logf("%d Mach-O files, %d of them fat", len(code), fat); fat < 100 {
		t.Error("too few files are fat")
	}
}
