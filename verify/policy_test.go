package verify

import (
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func corrupt(paths ...string) *fixtures.Builder {
	return fixtures.Deb().Dir("/opt/acme/dist/1.0-1/.pkgtool").With(func(a *artifact.Artifact, _ *artifact.Package) {
		for _, path := range paths {
			a.Defects = append(a.Defects, artifact.Defect{Kind: artifact.Corrupt, Path: path, Detail: "wrong MD5"})
		}
	})
}

func waiving(rule, path string) Options {
	return Options{Policy: Policy{Waive: []Waiver{{Rule: rule, Path: path, Reason: "known"}}}}
}

func TestWaiverTakesOutOnlyThePathsItMatches(t *testing.T) {
	const inside, outside = "/opt/acme/dist/1.0-1/lib/a[1].so", "/usr/lib/b.so"
	given(t, corrupt(inside, outside)).want("error unreadable " + inside + " " + outside)
	for _, pattern := range []string{"lib/*.so", "./lib/*", "**/a*", "lib/a[1].so", "/opt/acme/current/lib/*", "/opt/**"} {
		got := givenWith(t, waiving("unreadable", pattern), corrupt(inside, outside)).want("error unreadable " + outside)
		if len(got.Waived) != 1 || got.Waived[0].Reason != "known" || got.Waived[0].Paths[0] != inside {
			t.Errorf("%s: waived %+v", pattern, got.Waived)
		}
	}
	if got := givenWith(t, waiving("unreadable", ""), corrupt(inside, outside)).want(); !got.OK {
		t.Error("a fully waived run is not OK")
	}
}

func TestUnusedWaiverIsReported(t *testing.T) {
	options := waiving("unreadable", "lib/*.so")
	if got := givenWith(t, options, corrupt()).
		want("warning waiver-unused").says("lib/*.so", "known"); got.ExitStatus() != 0 {
		t.Error("a warning failed a run that is not strict")
	}
	givenWith(t, waiving("dylib-host", "lib/*"), corrupt()).want()
	options.Strict = true
	if got := givenWith(t, options, corrupt()); got.ExitStatus() != 1 || got.OK {
		t.Error("a warning passed a strict run")
	}
}

func TestPolicyReportsEveryMistake(t *testing.T) {
	err := Policy{
		Waive: []Waiver{
			{Rule: "unreadable", Reason: " "}, {Rule: "no-such", Reason: "x"},
			{Rule: "unreadable", Path: "[", Reason: "x"}, {Rule: "waiver-unused", Reason: "x"},
		},
		Require: []Requirement{{}, {Path: "lib/a", OS: "macos"}},
		Enable:  []string{"nothing"},
	}.Validate()
	for _, phrase := range []string{
		"needs a reason", `"no-such"`, "malformed", "delete the unused", "needs a path", `"macos"`, `"nothing"`,
	} {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%v does not say %q", err, phrase)
		}
	}
}
