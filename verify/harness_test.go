package verify

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format"
)

// outcome is a report under test.
type outcome struct {
	t *testing.T
	*Report
}

// given checks packages as one release, with no options.
func given(t *testing.T, packages ...*fixtures.Builder) outcome {
	t.Helper()
	return givenWith(t, Options{}, packages...)
}

func givenWith(t *testing.T, options Options, packages ...*fixtures.Builder) outcome {
	t.Helper()
	return givenReleases(t, options, nil, packages)
}

// givenUpgrade checks next with old as its --previous.
func givenUpgrade(t *testing.T, old, next *fixtures.Builder) outcome {
	t.Helper()
	return givenReleases(t, Options{}, []*fixtures.Builder{old}, []*fixtures.Builder{next})
}

func givenReleases(t *testing.T, options Options, old, next []*fixtures.Builder) outcome {
	t.Helper()
	if err := options.Policy.Validate(); err != nil {
		t.Fatal(err)
	}
	report, err := check(t.Context(), collect(t, next), collect(t, old), options)
	if err != nil {
		t.Fatal(err)
	}
	return outcome{t, report}
}

// givenPaths checks real files, through the real readers.
func givenPaths(t *testing.T, options Options, paths ...string) outcome {
	t.Helper()
	report, err := Run(t.Context(), paths, options)
	if err != nil {
		t.Fatal(err)
	}
	return outcome{t, report}
}

// written makes a real package with the format's own writer, and returns its path.
func written(t *testing.T, builder *fixtures.Builder) string {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), format.FileName(builder.Artifact())))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(format.Write(t.Context(), out, builder.Artifact(), artifact.WriteOptions{}),
		out.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Name()
}

func collect(t *testing.T, packages []*fixtures.Builder) inventory.Release {
	t.Helper()
	var release inventory.Release
	for _, builder := range packages {
		read, err := inventory.Collect(t.Context(), builder.Read, inventory.Options{})
		if err != nil {
			t.Fatal(err)
		}
		for slices.ContainsFunc(release, func(other inventory.Input) bool { return other.Path == read.Path }) {
			read.Path = "other/" + read.Path
		}
		release = append(release, inventory.Input{Path: read.Path, Artifact: read})
	}
	t.Cleanup(func() {
		if err := release.Close(); err != nil {
			t.Error(err)
		}
	})
	return release
}

// want compares the whole set of findings, in any order. Each is spelled
// "SEVERITY RULE PATH...", with "RULE[ARCH]" if the finding names an architecture.
// With no arguments it demands a clean report.
func (o outcome) want(findings ...string) outcome {
	o.t.Helper()
	var got []string
	for _, finding := range o.Findings {
		rule := finding.Rule
		if finding.Arch != "" {
			rule += "[" + string(finding.Arch) + "]"
		}
		got = append(got, strings.Join(append([]string{string(finding.Severity), rule}, finding.Paths...), " "))
		if finding.Message == "" || finding.Fix == "" && finding.Severity != Note {
			o.t.Errorf("a finding of %s lacks its message or its fix", finding.Rule)
		}
	}
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(findings))) {
		o.t.Errorf("findings differ\nwant %q\ngot  %q\n%s", findings, got, o.prose())
	}
	return o
}

// says demands each phrase somewhere in the messages, evidence and fixes.
func (o outcome) says(phrases ...string) outcome {
	o.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(o.prose(), phrase) {
			o.t.Errorf("no finding says %q:\n%s", phrase, o.prose())
		}
	}
	return o
}

func (o outcome) prose() string {
	var text strings.Builder
	for _, f := range o.Findings {
		fmt.Fprintf(&text, "%s in %s: %s\n\t%s\n\tfix: %s\n", f.Rule, f.Artifact, f.Message,
			strings.Join(f.Evidence, "\n\t"), f.Fix)
	}
	return text.String()
}
