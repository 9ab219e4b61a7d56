//go:build linux

package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

const module = "github.com/pkgtool/pkgtool/"

func goList(t *testing.T, args ...string) []string {
	t.Helper()
	fixtures.Need(t, "go")
	listed := fixtures.Output(t, "go", append([]string{"list", "-C", checkout}, args...)...)
	var packages []string
	for _, line := range strings.Fields(listed) {
		if name, ours := strings.CutPrefix(line, module); ours {
			packages = append(packages, name)
		}
	}
	return packages
}

func TestTheArchitecturePageListsEveryPackage(t *testing.T) {
	_, tables, _ := strings.Cut(readText(t, checkout+"/docs/architecture.md"), "\n## Packages\n")
	tables, _, _ = strings.Cut(tables, "\n## ")
	var listed []string
	for _, cell := range regexp.MustCompile("(?m)^\\| (`[^|]+`) \\|").FindAllStringSubmatch(tables, -1) {
		listed = append(listed, strings.Split(strings.ReplaceAll(cell[1], "`", ""), ", ")...)
	}
	packages := goList(t, "./...")
	for _, name := range packages {
		if !slices.Contains(listed, name) {
			t.Errorf("it lacks %s", name)
		}
	}
	for _, name := range listed {
		if !slices.Contains(packages, name) {
			t.Errorf("it lists %s, which is no package", name)
		}
	}
}

func TestTheVerifierKnowsNothingOfBuilding(t *testing.T) {
	imported := goList(t, "-deps", "./verify")
	if !slices.Contains(imported, "internal/artifact") {
		t.Fatalf("go list gave %q", imported)
	}
	for _, name := range imported {
		if name == "recipes" || name == "scripts" || strings.HasPrefix(name, "internal/build") {
			t.Errorf("verify imports %s", name)
		}
	}
}
