//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/rehearse"
)

const (
	diesLate    = "#!/bin/sh\nsleep 6\necho out of cheese\nexit 1\n"
	needsServer = "#!/bin/sh\necho no route to the server\nexit 1\n"
	// forEver outlasts the test, which so fails if the rehearsal waits for it.
	forEver = "24h"
)

// probed is a recipe with one service, whose trial lasts so long.
func probed(stableFor string) string {
	return stageBundle + fmt.Sprintf(`
services: [{name: stage, command: [stage-daemon], health: {command: [stage-probe], timeout: 2s, stable_for: %s}}]
`, stableFor)
}

func TestRehearsalWaitsOutOnlyTheUpgradesTrial(t *testing.T) {
	t.Parallel()
	from := sample{recipe: probed(forEver)}.build(t, "deb", "1.0")
	to := sample{recipe: probed("30s")}.build(t, "deb", "2.0")
	r := rehearsed(t, 0, from, to, "--timeout", "20s")
	if !strings.Contains(r.progress, "waiting for the trial to end") {
		t.Errorf("no word of the trial in %q", r.progress)
	}
}

func TestRehearsalFailsALateFaultWithItsCause(t *testing.T) {
	t.Parallel()
	const sickensLate = "#!/bin/sh\nsleep 6\n: >/run/sick\ntrap 'rm /run/sick; exit' TERM\nwhile sleep 1; do :; done\n"
	const probe = "#!/bin/sh\n[ ! -e /run/sick ]\n"
	for cause, program := range map[string]string{"crashed": diesLate, "did not become healthy": sickensLate} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			from := sample{recipe: probed(forEver), probe: probe}.build(t, "deb", "1.0")
			to := sample{recipe: probed(forEver), probe: probe, daemon: program}.build(t, "deb", "2.0")
			// The flag excuses no regression.
			r := rehearsed(t, 1, from, to, "--timeout", forEver, "--allow-unhealthy")
			r.wantReasons("upgrade", rehearse.Rejected, rehearse.WrongVersion)
			r.wantText("2.0-1 failed: stage " + cause)
			r.wantText("rolled back to 1.0-1")
			r.wantServices("upgrade", "stage=1.0-1")
			r.wantReasons("downgrade")
			r.wantReasons("remove")
		})
	}
}

func TestRehearsalFailsAHookInEitherDirection(t *testing.T) {
	t.Parallel()
	// dnf exits 0 after a failed script, so only ctl can tell.
	fixtures.Need(t, "dnf")
	hooked := sample{recipe: probed("2s") + "hooks: {after_upgrade: hook.sh}",
		// The verifier would refuse a hook that it could see to fail.
		hook: `[ "$(cat /proc/sys/kernel/ostype)" != Linux ]` + "\n"}
	r := rehearsed(t, 1, hooked.build(t, "rpm", "1.0"), hooked.build(t, "rpm", "2.0"), "--timeout", forEver)
	r.wantText("2.0-1 failed: its after_upgrade hook failed")
	r.wantText("1.0-1 failed: its after_upgrade hook failed")
}

func TestRehearsalWithNoUpgradeWaitsOutTheInstallsTrial(t *testing.T) {
	t.Parallel()
	to := sample{recipe: probed(forEver), daemon: diesLate}.build(t, "deb", "1.0")
	r := rehearsed(t, 1, nil, to, "--timeout", forEver)
	r.wantReasons("install", rehearse.ServiceDown)
	r.wantText("stage.service crashed")
	r.wantText("out of cheese")
}

func TestRehearsalFailsAnUnhealthyInstallUnlessExcused(t *testing.T) {
	t.Parallel()
	agent := sample{recipe: probed("3s"), probe: needsServer}
	from, to := agent.build(t, "deb", "1.0"), agent.build(t, "deb", "2.0")
	r := rehearsed(t, 1, from, to, "--timeout", forEver)
	r.wantReasons("install", rehearse.Unhealthy)
	r.wantText("no route to the server")

	r = rehearsed(t, 0, from, to, "--timeout", forEver, "--allow-unhealthy")
	r.wantServices("upgrade", "stage=2.0-1")
	r.wantText("which --allow-unhealthy excuses")
}

func TestAnExcusedServiceMustStillStayUp(t *testing.T) {
	t.Parallel()
	agent := sample{recipe: probed(forEver), probe: needsServer, daemon: diesLate}
	rehearsed(t, 1, nil, agent.build(t, "deb", "1.0"), "--allow-unhealthy").wantReasons("install", rehearse.ServiceDown)
}

func TestRehearsalUpgradesFromTheReleasedCtl(t *testing.T) {
	t.Parallel()
	const recipe = stageBundle + `
services: [{name: stage, command: [stage-daemon], start: %t, health: {command: [stage-probe], timeout: 2s}}]
`
	to, released := sample{recipe: probed("2s")}.build(t, "deb", "2.0"), fixtures.Released(t)
	r := rehearsed(t, 0, sample{recipe: fmt.Sprintf(recipe, true), builder: released}.build(t, "deb", "1.0"), to)
	r.wantServices("upgrade", "stage=2.0-1")
	r.wantServices("downgrade", "stage=1.0-1")

	for _, starts := range []bool{true, false} {
		from := sample{recipe: fmt.Sprintf(recipe, starts), probe: needsServer, builder: released}
		rehearsed(t, 1, from.build(t, "deb", "1.0"), to).wantReasons("install", rehearse.Unhealthy)
	}
}

func TestRehearsalAsksTheCtlOfAProductWithNoBundle(t *testing.T) {
	t.Parallel()
	const recipe = `
contents: [{src: tree/bin/daemon, dst: /usr/bin/stage-daemon}]
services: [{name: stage, command: [/usr/bin/stage-daemon], health: {stable_for: %s}}]
`
	from := sample{recipe: fmt.Sprintf(recipe, "2s")}.build(t, "deb", "1.0")
	to := sample{recipe: fmt.Sprintf(recipe, "2s")}.build(t, "deb", "2.0")
	rehearsed(t, 0, from, to).wantServices("upgrade", "stage=2.0-1")

	r := rehearsed(t, 1, from, sample{recipe: fmt.Sprintf(recipe, forEver), daemon: diesLate}.build(t, "deb", "2.0"))
	r.wantText("2.0-1 failed: stage crashed")
	r.wantText("it stays active")
}
