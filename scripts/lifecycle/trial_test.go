package lifecycle

// A new version is on trial.

import (
	"strconv"
	"testing"
	"time"
)

// countedProbe adds a line to /tmp/probes at each call, and fails while /tmp/unwell names its version. If /tmp/once
// exists, one call runs that instead.
func countedProbe(version, more string) product {
	return product{
		version: version, service: "health: {command: ['${BUNDLE}/bin/probe'], timeout: 4s, stable_for: 1h}\n" + more,
		files: map[string]string{"tree/bin/probe": `#!/bin/sh
echo >>/tmp/probes
if mv /tmp/once /tmp/once.taken 2>/dev/null; then exec sh /tmp/once.taken; fi
! grep -qsx ` + version + " /tmp/unwell\n"},
	}
}

// probed waits for a number of further calls of a probe that counts them.
func (m *machine) probed(times int) {
	m.Helper()
	m.run("rm -f /tmp/probes")
	m.await("[ $(wc -l </tmp/probes) -ge " + strconv.Itoa(times) + " ]")
}

// Every other test sets stable_for.
func TestATrialLastsAMinuteByDefault(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0", bundle: "keep: 1"})
		upgrade := m.installing(product{version: "2.0.0", bundle: "keep: 1", service: "health: {command: [acme-health]}"})
		began := time.Now()
		m.quietly(upgrade)
		m.awaitStatus("the end of the trial", func(r report) bool {
			if !r.OK || r.SecondsLeft > 60 || r.State == "trial" && r.RollbackTarget != "1.0.0-1" {
				m.Fatalf("during the trial, the status is %+v", r)
			}
			time.Sleep(time.Duration(r.SecondsLeft/2) * time.Second)
			return r.State == "good"
		})
		if took := time.Since(began); took < time.Minute {
			m.Fatalf("the version was good after %v", took)
		}
		m.settled("2.0.0")
		m.keeps("2.0.0")
	})
}

// Each command returns while a trial of an hour is open.
func TestATrialNeverHoldsUpThePackageManager(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0", service: longTrial})
		m.onTrial("1.0.0")
		m.install(product{version: "2.0.0", service: "health: {stable_for: 1h}"})
		m.want("acme ping", "2.0.0")
		m.onTrial("2.0.0")
		m.says(m.run("/opt/acme/ctl gc; /opt/acme/ctl status"), "trial:")

		// None has passed, so the target is the newest that was working when it was replaced.
		m.installFails(sick("3.0.0"), "rolled back to 2.0.0-1")
		m.serves("2.0.0")

		// Nor does a probe that the watcher is waiting for.
		stuck := countedProbe("4.0.0", "")
		stuck.service = "health: {command: ['${BUNDLE}/bin/probe'], timeout: 1h, stable_for: 1h}"
		m.install(stuck)
		m.run("echo 'echo $$ >/tmp/stuck; exec sleep infinity' >/tmp/new; mv /tmp/new /tmp/once")
		m.await("[ -s /tmp/stuck ]")
		m.install(product{version: "5.0.0", service: longTrial})
		m.want("acme ping", "5.0.0")
		m.onTrial("5.0.0")
		m.run("kill $(cat /tmp/stuck) || true")
		m.quietly(m.removing("acme"))
		m.idle()
		m.want("systemctl is-active acme || ls -d /opt/acme 2>/dev/null", "inactive")
	})
}

// Each spends longer as "activating" than a service without a probe must stay up.
func TestAVersionThatNeverStartsIsRolledBack(t *testing.T) {
	withEach(t, func(m *machine) {
		const forking = noProbe + "\nsystemd: {Type: forking}"
		m.establish(product{version: "1.0.0", service: forking, daemon: `"$agent" serve &`})
		for _, bad := range []product{
			{version: "2.0.0", service: forking, daemon: "sleep 4; exit 1"},
			{version: "3.0.0", service: noProbe + "\nsystemd: {ExecStartPre: /bin/sh -c 'sleep 4; exit 1'}"},
			{version: "4.0.0", service: noProbe + "\nsystemd: {Type: forking, TimeoutStartSec: 4}", daemon: serve},
		} {
			m.installFails(bad, bad.version+"-1 failed", "rolled back to 1.0.0-1")
			m.serves("1.0.0")
		}
	})
}

func TestAVersionThatDiesLateIsRolledBack(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		// On a slow machine the script may still be there to see it, and fail.
		m.try(m.installing(product{version: "2.0.0", service: "health: {stable_for: 1h}",
			daemon: `timeout 3 "$agent" serve`}))
		m.rolledBack("2.0.0", "acme crashed", "1.0.0")

		// A supervisor outlives its child, and the probe asks only the supervisor.
		m.install(product{version: "3.0.0", service: "health: {command: [/bin/true], stable_for: 1h}",
			daemon: `"$agent" serve & echo $! >/tmp/child; wait; sleep 5; exit 1`})
		m.onTrial("3.0.0")
		m.serves("3.0.0")
		m.run("kill -KILL $(cat /tmp/child)")
		m.rolledBack("3.0.0", "acme crashed", "1.0.0")

		// To exit with status 0 is not to stay up.
		m.install(product{version: "4.0.0", service: longTrial})
		m.run("kill -TERM $(" + mainPID + ")")
		m.rolledBack("4.0.0", "acme crashed", "1.0.0")

		// Nor is a SIGTERM of its own, as from a cleanup trap, an administrator's stop.
		m.try(m.installing(product{version: "5.0.0", service: "health: {stable_for: 1h}", daemon: "sleep 3; kill 0"}))
		m.rolledBack("5.0.0", "acme crashed (signal 15)", "1.0.0")
		m.idle()
		m.want("/opt/acme/ctl gc; cat /opt/acme/versions/1.0.0-*/lib/version", "1.0.0")
	})
}

func TestATrialSurvivesAReboot(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0", service: probe + busyFile})

		m.run("systemctl stop acme")
		m.install(crashing("2.0.0"))
		m.idle()
		m.reports("a trial that has not begun", func(r report) bool {
			return r.OK && r.State == "trial" && r.SecondsLeft == 0
		})
		m.reboot()
		m.rolledBack("2.0.0", "acme crashed", "1.0.0")
		m.idle()

		m.run("touch /var/busy")
		bad := crashing("3.0.0")
		bad.service = probe + busyFile
		m.install(bad)
		m.pending("busy")
		m.reboot()
		m.rolledBack("3.0.0", "acme crashed", "1.0.0")
		m.run("rm /var/busy")

		m.install(product{version: "4.0.0", service: longTrial})
		m.onTrial("4.0.0")
		m.reboot()
		m.onTrial("4.0.0")
		m.crash("acme")
		m.rolledBack("4.0.0", "acme crashed", "1.0.0")
	})
}

func TestATrialBeginsWhenAServiceStartsAndEndsWithThoseThatRun(t *testing.T) {
	withEach(t, func(m *machine) {
		pair := func(version, broken string) product {
			return product{version: version, sibling: sibling("worker", probe),
				files: map[string]string{"tree/" + broken: ""}}
		}
		m.establish(pair("1.0.0", "nothing"))
		m.run("systemctl stop acme worker")
		m.install(pair("2.0.0", "worker-broken"))
		m.run("systemctl start worker")
		m.rejected("2.0.0", "worker crashed", "1.0.0")
		m.answers("worker", "1.0.0")
		m.idle()

		m.run("systemctl stop worker")
		m.install(pair("3.0.0", "worker-broken"))
		m.run("systemctl start acme")
		m.settled("3.0.0")
		m.run("systemctl start worker")
		m.await("[ $(systemctl show --value -p NRestarts worker) -ge 2 ]")
		m.reports("a crashing worker on a good version", func(r report) bool {
			return !r.OK && r.Active == "3.0.0-1" && r.State == "good"
		})
		m.want("acme ping", "3.0.0")
	})
}

// Waiting out the probe's timeout would take an hour.
func TestAFailedUnitIsRolledBackAtOnceWithTheTrueCause(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		output := m.installFails(product{version: "2.0.0", daemon: "sleep 6; exit 1",
			service: "health: {command: [acme-health], timeout: 1h, stable_for: 1s}\nsystemd: {Restart: 'no'}"},
			"2.0.0-1 failed: acme crashed", "rolled back to 1.0.0-1")
		m.omits(output, "health")
		m.serves("1.0.0")
	})
}

func TestAFailedHookDoesNotStrandABadVersion(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0", service: probe + busyFile})
		m.run("touch /var/busy")
		bad := sick("2.0.0")
		bad.service += busyFile
		m.install(bad)
		m.pending("busy")
		m.installFails(product{version: "3.0.0", service: probe + busyFile, more: "hooks: {after_upgrade: hook}",
			files: map[string]string{"hook": "[ -e /tmp/never ]\n"}, unverified: true}, "after_upgrade hook failed")
		m.want("acme ping", "1.0.0")

		m.run("rm /var/busy")
		m.awaitStatus("a return to 1.0.0", func(r report) bool { return r.Active == "1.0.0-1" })
		m.idle()
		m.serves("1.0.0")
	})
}

func TestKeepCountsVersionsAndSparesTheRollbackTarget(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		second := m.offer(product{version: "2.0.0"})
		for range 2 {
			m.quietly(m.bare(second))
			m.settled("2.0.0")
		}
		m.keeps("1.0.0", "2.0.0")
		m.run("/opt/acme/ctl rollback")
		m.serves("1.0.0")

		for _, version := range []string{"3.0.0", "4.0.0", "5.0.0"} {
			m.install(product{version: version, bundle: "keep: 1", service: longTrial})
		}
		m.run("/opt/acme/ctl gc")
		m.reports("the last version that passed as the target", func(r report) bool { return r.RollbackTarget == "1.0.0-1" })
		m.crash("acme")
		m.rolledBack("5.0.0", "acme crashed", "1.0.0")
	})
}

func TestHealthMustFailThroughoutItsTimeout(t *testing.T) {
	withEach(t, func(m *machine) {
		const busy = "busy: {command: [acme, busy]}"
		m.establish(product{version: "1.0.0", service: busyProbe})
		m.install(countedProbe("2.0.0", busy))
		for _, once := range []string{"exit 1", "exec sleep infinity"} {
			m.run("echo " + once + " >/tmp/new; mv /tmp/new /tmp/once")
			m.await("[ ! -e /tmp/once ]")
			m.probed(2)
			m.onTrial("2.0.0")
		}

		// The late rollback then waits like any restart.
		finish := m.working("2.0.0")
		m.run("echo 2.0.0 >/tmp/unwell")
		m.rejected("2.0.0", "health", "1.0.0")
		m.pending("busy")
		m.want(pastGrace+"; acme ping; acme version", "2.0.0", "1.0.0")
		finish()
		m.serves("1.0.0")
	})
}

func TestALateRollbackWaitsForTheJobThatUpgraded(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0", sibling: sibling("worker", probe)})
		m.run("systemctl stop worker")
		bad := product{version: "2.0.0", sibling: sibling("worker", probe),
			files: map[string]string{"tree/worker-broken": ""}}
		m.write("/tmp/job", m.installing(bad)+"\ntouch /tmp/upgraded\n"+untilGo)
		finish := m.spawn("acme fork sh -e /tmp/job")
		m.await("[ -e /tmp/upgraded ]")

		m.run("systemctl start worker")
		m.rejected("2.0.0", "worker crashed", "1.0.0")
		m.run(pastGrace + "; touch /tmp/go")
		m.says(finish(), "job finished on 1.0.0 with status 0")
		m.answers("worker", "1.0.0")
		m.serves("1.0.0")
	})
}

func TestALateRollbackHonoursTheRecipe(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		m.install(product{version: "2.0.0", service: longTrial + "\nrollback: false"})
		m.crash("acme")
		r := m.awaitStatus("a failed version", func(r report) bool { return r.State == "failed" })
		m.says(r.Failure, "2.0.0-1 failed: acme crashed", "it stays active")
		m.serves("2.0.0")

		m.establish(product{version: "3.0.0"})
		m.install(countedProbe("4.0.0", "restart: never"))
		m.run("systemctl restart acme")
		m.onTrial("4.0.0")
		pid := m.run("echo 4.0.0 >/tmp/unwell; " + mainPID)
		m.rejected("4.0.0", "health", "3.0.0")
		m.want(pastGrace+"; acme ping; acme version; "+mainPID, "4.0.0", "3.0.0", pid)
		m.run("systemctl restart acme")
		m.serves("3.0.0")
	})
}
