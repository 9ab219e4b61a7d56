//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/rehearse"
)

// withServices is a release with a service for each name, which further settings may follow, and a oneshot.
func withServices(names ...string) sample {
	recipe := stageBundle + "services:\n  - {name: chore, command: [stage-probe], start: false, systemd: {Type: oneshot}}\n"
	for _, name := range names {
		recipe += fmt.Sprintf("  - {name: %s, command: [stage-daemon], health: {stable_for: 2s}}\n", name)
	}
	return sample{recipe: recipe}
}

func TestRehearsalFollowsServicesThatComeAndGo(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		from := withServices("kept", "old", "manual, start: false").build(t, format, "1.0")
		to := withServices("kept", "new", "manual, start: false").build(t, format, "2.0")
		r := rehearsed(t, 0, from, to, "--service", "old")
		r.wantServices("install", "kept=1.0-1 old=1.0-1")
		r.wantText("the job in old.service returned")
		r.wantServices("upgrade", "kept=2.0-1 new=2.0-1 old=")
		r.wantServices("downgrade", "kept=1.0-1 new= old=1.0-1")
	})
}

func TestRehearsalDowngradesPastANewPackageWithPlainRPM(t *testing.T) {
	t.Parallel()
	fixtures.Need(t, "rpm")
	from := sample{recipe: "bundle: {src: tree}"}.build(t, "rpm", "1.0")
	r := rehearsed(t, 0, from, sample{}.build(t, "rpm", "2.0"), "--manager", "rpm")
	r.wantServices("upgrade", "stage=2.0-1")
	r.wantServices("downgrade", "stage=")
}

func TestRehearsalFailsARenameThatLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	from, to := withServices("old").build(t, "deb", "1.0"), withServices("new, start: false").build(t, "deb", "2.0")
	r := rehearsed(t, 1, from, to)
	r.wantReasons("upgrade", rehearse.ServiceDown)
	r.wantText("nothing started the new new.service")
}

func TestRehearsalStartsTheInstancesThatItIsGiven(t *testing.T) {
	t.Parallel()
	from, to := withServices("proxy@").build(t, "deb", "1.0"), withServices("proxy@").build(t, "deb", "2.0")
	r := rehearsed(t, 0, from, to, "--service", "proxy@b", "--service", "proxy@a.service")
	r.wantText("the job in proxy@b.service returned")
	r.wantServices("upgrade", "proxy@a=2.0-1 proxy@b=2.0-1")
	r.wantServices("remove", "proxy@a= proxy@b=")

	const advice = "proxy@.service has no instance"
	if output := expect(t, 2, pkgtool(t, ".", rehearsalArgs(nil, to)...)); !strings.Contains(output, advice) {
		t.Errorf("with nothing to run, it said:\n%s", output)
	}
	rehearsed(t, 0, nil, withServices("stage", "proxy@").build(t, "deb", "1.0")).wantText(advice)
}

func TestRehearsalRefusesAnUnknownServiceOrManager(t *testing.T) {
	t.Parallel()
	to := withServices("stage", "proxy@").build(t, "deb", "1.0")
	for flag, want := range map[string]string{
		"--service=stag":   `did you mean "stage.service"?`,
		"--service=proxy@": "name an instance",
		"--service=chore":  "chore.service is a oneshot",
		"--manager=dnf":    `"dnf" is no package manager for deb files: choose from apt`,
	} {
		if output := expect(t, 2, pkgtool(t, ".", rehearsalArgs(nil, to, flag)...)); !strings.Contains(output, want) {
			t.Errorf("%s: got %q, want %q", flag, output, want)
		}
	}
}
