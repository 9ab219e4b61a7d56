package verify

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
)

// survey holds real packages, which fixtures/survey/fetch.sh downloaded. Each is
// read once, however many others depend on it.
type survey struct {
	t    *testing.T
	dir  string
	debs map[string]inventory.Input
	// faults are the errors that were judged true, each as "SUBJECT RULE PATH".
	faults map[string]bool
	log    strings.Builder
}

// TestSurvey is `make survey`. It prints the figures in docs/verify.md, and
// writes every finding to findings.txt beside the packages.
func TestSurvey(t *testing.T) {
	s := &survey{t: t, dir: os.Getenv("PKGTOOL_SURVEY"), debs: map[string]inventory.Input{}}
	if s.dir == "" {
		t.Skip("needs make survey")
	}
	for _, input := range s.read(s.glob("debs/*.deb")...) {
		s.debs[filepath.Base(input.Path)] = input
	}
	for name, part := range map[string]func(*survey){
		"findings": (*survey).judgeAll, "deleted": (*survey).deleteLibraries,
	} {
		t.Run(name, func(t *testing.T) { part(&survey{t: t, dir: s.dir, debs: s.debs}) })
	}
}

// TestSurveyOfUnseen checks each package of unseen.txt alone, as promised to Debian 12. Their errors
// are printed to be judged, and all findings go to unseen-findings.txt.
func TestSurveyOfUnseen(t *testing.T) {
	s := &survey{t: t, dir: os.Getenv("PKGTOOL_SURVEY")}
	if _, err := os.Stat(filepath.Join(s.dir, "unseen")); s.dir == "" || err != nil {
		t.Skip("needs make survey")
	}
	var all tally
	for _, deb := range s.glob("unseen/*.deb") {
		findings := givenPaths(t, promising("debian-12"), deb).Findings
		all.add(findings)
		for _, f := range findings {
			line := fmt.Sprintf("%s\t%s\t%s\t%s\t%q\n", f.Severity, f.Rule, filepath.Base(deb), f.Message, f.Evidence)
			if s.log.WriteString(line); f.Severity == Error {
				t.Log(line)
			}
		}
	}
	if t.Logf("Debian, unseen: %s", all); all.medianWarnings() > 0 {
		t.Error("the median package has warnings")
	}
	if err := os.WriteFile(filepath.Join(s.dir, "unseen-findings.txt"), []byte(s.log.String()), 0o644); err != nil {
		t.Error(err)
	}
}

func (s *survey) judgeAll() {
	s.faults = map[string]bool{}
	for _, line := range surveyList(s.t, "faults.txt") {
		s.faults[line] = false
	}
	var alone, together, macOS tally
	for _, name := range surveyList(s.t, "debian.txt") {
		own, closure := s.closure(name)
		alone.add(s.judge("alone", name, own, inventory.Release{own}))
		together.add(s.judge("with dependencies", name, own, closure))
		alone.describe(own)
	}
	for _, tree := range s.read(s.glob("macos/*")...) {
		macOS.add(s.judge("macOS", filepath.Base(tree.Path), tree, inventory.Release{tree}))
	}
	s.t.Logf("Debian: %d with ELF files, %d with services, %d packages in all with their dependencies", alone.native,
		alone.serving, len(s.debs))
	s.t.Logf("\nDebian, alone: %s\nDebian, with dependencies: %s\nmacOS: %s", alone, together, macOS)
	if alone.medianWarnings()+together.medianWarnings()+macOS.medianWarnings() > 0 {
		s.t.Error("the median package has warnings")
	}
	for fault, seen := range s.faults {
		if !seen {
			s.t.Errorf("faults.txt lists %q, which was not found", fault)
		}
	}
	if err := os.WriteFile(filepath.Join(s.dir, "findings.txt"), []byte(s.log.String()), 0o644); err != nil {
		s.t.Error(err)
	}
}

func surveyList(t *testing.T, name string) []string {
	return slices.DeleteFunc(readLines(t, "../fixtures/survey/"+name), func(line string) bool {
		return line == "" || line[0] == '#'
	})
}

func readLines(t *testing.T, name string) []string {
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(text)), "\n")
}

func (s *survey) glob(pattern string) []string {
	names, err := filepath.Glob(filepath.Join(s.dir, pattern))
	if err != nil || len(names) == 0 {
		s.t.Fatalf("nothing matches %s in %s", pattern, s.dir)
	}
	return names
}

func (s *survey) read(paths ...string) inventory.Release {
	release := inventory.ReadAll(s.t.Context(), inventory.Paths(paths), inventory.Options{})
	s.t.Cleanup(func() {
		if err := release.Close(); err != nil {
			s.t.Error(err)
		}
	})
	if err := release.Err(); err != nil {
		s.t.Fatal(err)
	}
	return release
}

// closure returns a package, and all that installing it on an empty system takes.
func (s *survey) closure(name string) (own inventory.Input, all inventory.Release) {
	for _, file := range readLines(s.t, filepath.Join(s.dir, "closures", name)) {
		if all = append(all, s.debs[file]); strings.HasPrefix(file, name+"_") {
			own = s.debs[file]
		}
	}
	return own, all
}

func (s *survey) check(release inventory.Release) *Report {
	report, err := check(s.t.Context(), release, nil, Options{})
	if err != nil {
		s.t.Fatal(err)
	}
	return report
}

// judge returns a package's own findings. An error in any package of the release must be a known fault.
func (s *survey) judge(mode, name string, own inventory.Input, release inventory.Release) (findings []Finding) {
	for _, finding := range s.check(release).Findings {
		installed, _, _ := strings.Cut(filepath.Base(finding.Artifact), "_")
		if finding.Artifact == own.Path {
			findings = append(findings, finding)
		}
		if finding.Artifact == own.Path || finding.Severity == Error {
			fmt.Fprintf(&s.log, "%s\t%s\t%s\t%s (%s)\t%s\t%q\n", finding.Severity, finding.Rule, installed, mode, name,
				finding.Message, finding.Evidence)
		}
		if finding.Severity != Error {
			continue
		}
		fault := strings.Join(append([]string{installed, finding.Rule}, finding.Paths[:min(len(finding.Paths), 1)]...), " ")
		if _, known := s.faults[fault]; !known {
			s.t.Errorf("an error that faults.txt does not list: %s", fault)
		}
		s.faults[fault] = true
	}
	return findings
}

// deleteLibraries repacks each package in libraries.txt without one library.
func (s *survey) deleteLibraries() {
	caught := map[string]int{}
	cases := surveyList(s.t, "libraries.txt")
	for _, line := range cases {
		fields := strings.Fields(line)
		name, library, needsClosure := fields[0], fields[1], len(fields) > 2
		own, closure := s.closure(name)
		broken := s.read(s.repackWithout(own, library))
		closure[slices.Index(closure, own)] = broken[0]
		for mode, release := range map[string]inventory.Release{"alone": broken, "with dependencies": closure} {
			if slices.ContainsFunc(s.check(release).Findings, func(f Finding) bool {
				return f.Rule == "so-missing" && f.Severity == Error && strings.Contains(f.Message, filepath.Base(library))
			}) {
				caught[mode]++
				if mode == "alone" && needsClosure {
					s.t.Logf("%s no longer needs its mark in libraries.txt", name)
				}
			} else if mode != "alone" || !needsClosure {
				s.t.Errorf("%s: deleting %s from %s was not caught", mode, library, name)
			}
		}
	}
	s.t.Logf("Of %d deleted libraries, so-missing named as an error: %v", len(cases), caught)
}

// repackWithout deletes a library, under each of its names, as a mistake in the build would.
func (s *survey) repackWithout(deb inventory.Input, library string) string {
	tree := filepath.Join(s.t.TempDir(), "tree")
	fixtures.Output(s.t, "dpkg-deb", "--raw-extract", deb.Path, tree)
	view := inventory.Views([]*inventory.Artifact{deb.Artifact}, nil)[0]
	doomed := []string{"DEBIAN/md5sums"}
	for _, entry := range view.Entries {
		if target := view.Find(entry.Path); target != nil && target == view.Find(library) {
			doomed = append(doomed, entry.Shipped)
		}
	}
	for _, name := range doomed {
		if err := os.Remove(filepath.Join(tree, name)); err != nil || len(doomed) == 1 {
			s.t.Fatalf("deleting %s: %v", library, err)
		}
	}
	fixtures.Output(s.t, "dpkg-deb", "--build", "--nocheck", "--root-owner-group", "-Znone", tree, tree+".deb")
	return tree + ".deb"
}

// tally sums the findings of a set of packages.
type tally struct {
	warnings                 []int
	failing, native, serving int
	byRule                   map[string]int
}

func (t *tally) add(findings []Finding) {
	report := Report{Findings: findings}
	t.warnings = append(t.warnings, report.Count(Warning))
	t.failing += min(report.Count(Error), 1)
	if t.byRule == nil {
		t.byRule = map[string]int{}
	}
	for _, finding := range findings {
		t.byRule[string(finding.Severity)+" "+finding.Rule]++
	}
}

func (t *tally) describe(input inventory.Input) {
	_, binaries := input.Artifact.Count()
	t.native += min(binaries, 1)
	t.serving += min(len(inventory.Views([]*inventory.Artifact{input.Artifact}, nil)[0].Services), 1)
}

func (t tally) medianWarnings() int {
	return slices.Sorted(slices.Values(t.warnings))[len(t.warnings)/2]
}

func (t tally) String() string {
	warned := len(slices.DeleteFunc(slices.Clone(t.warnings), func(count int) bool { return count == 0 }))
	text := fmt.Sprintf("%d checked, %d with errors, %d with warnings, median warnings %d", len(t.warnings), t.failing,
		warned, t.medianWarnings())
	for _, kind := range slices.Sorted(maps.Keys(t.byRule)) {
		text += fmt.Sprintf("\n\t%3d %s", t.byRule[kind], kind)
	}
	return text
}
