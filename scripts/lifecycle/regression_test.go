package lifecycle

// Only a regression condemns.

import (
	"strings"
	"testing"
)

// likeAJVM is a daemon that exits with 143 when it is stopped.
const likeAJVM = `trap 'exit 143' TERM; "$agent" serve & wait; exit 1`

func TestAnAdministratorsStopRestartOrShutdownIsNoFailure(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		m.install(product{version: "2.0.0", service: longTrial, daemon: likeAJVM})
		// systemd's default limit is five starts in ten seconds.
		m.run("for i in 1 2 3 4 5 6 7; do systemctl restart acme; done")
		m.serves("2.0.0")
		m.onTrial("2.0.0")

		m.run("systemctl stop acme")
		m.idle()
		m.reports("a stopped service on trial", func(r report) bool {
			return r.OK && r.Active == "2.0.0-1" && r.State == "trial" && r.service("acme").State == "stopped"
		})
		m.run("systemctl start acme")
		m.onTrial("2.0.0")

		m.try("systemctl --no-block poweroff")
		if !eventually(func() bool { _, err := m.box.ReadFile("/proc/1/stat"); return err != nil }) {
			m.Fatal("the container did not shut down")
		}
		m.reboot()
		m.serves("2.0.0")
		m.onTrial("2.0.0")

		// It is still being watched.
		m.crash("acme")
		m.rolledBack("2.0.0", "acme crashed", "1.0.0")
	})
}

// good waits until a version has passed its trial, although not all is well.
func (m *machine) good(version string) {
	m.Helper()
	m.awaitStatus(version+" becoming good", func(r report) bool { return r.Active == id(version) && r.State == "good" })
}

func TestAServiceThatNeverWorkedHereCondemnsNothing(t *testing.T) {
	withEach(t, func(m *machine) {
		withWorker := func(p product) product {
			p.sibling = sibling("worker", "health: {command: [/usr/bin/test, -e, /etc/token], timeout: 2s, stable_for: 1s}")
			return p
		}
		m.says(m.install(withWorker(product{version: "1.0.0"})), "worker did not become healthy on its first start")
		m.good("1.0.0")
		m.says(m.install(withWorker(product{version: "2.0.0"})), "worker was already unhealthy")
		m.good("2.0.0")
		m.installFails(withWorker(crashing("3.0.0")), "acme crashed", "rolled back to 2.0.0-1")
		m.serves("2.0.0")
		m.answers("worker", "2.0.0")
	})
}

func TestAServiceThatWasAlreadyCrashingCondemnsNothing(t *testing.T) {
	withEach(t, func(m *machine) {
		pair := func(version string) product { return product{version: version, sibling: sibling("worker", probe)} }
		m.establish(pair("1.0.0"))
		m.run("touch /tmp/worker-broken")
		m.crash("worker")
		m.await("[ $(systemctl show --value -p NRestarts worker) -ge 2 ]")
		m.says(m.install(pair("2.0.0")), "worker was already crashing")
		m.good("2.0.0")
		m.want("acme ping", "2.0.0")

		// With no service to pass, a version is accepted but is not good.
		m.run("systemctl stop acme")
		m.says(m.install(pair("3.0.0")), "worker was already crashing")
		m.run(pastGrace)
		m.reports("an open trial", func(r report) bool {
			return !r.OK && r.Active == "3.0.0-1" && r.State == "trial" && r.RollbackTarget == "2.0.0-1"
		})
		m.run("systemctl start acme")
		m.good("3.0.0")
	})
}

func TestABrokenReleaseThatRenamesItsServiceIsRolledBack(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		m.installFails(product{version: "2.0.0", files: map[string]string{"tree/renamed-broken": ""},
			recipe: agentBundle + "services: [" + sibling("renamed", probe) + "]"},
			"renamed crashed", "rolled back to 1.0.0-1")
		m.serves("1.0.0")
		m.idle()
		const states = "ls /etc/systemd/system/multi-user.target.wants; systemctl is-active acme renamed"
		m.want(states, "acme.service", "active", "inactive")
		m.reboot()
		m.serves("1.0.0")

		m.install(product{version: "3.0.0", recipe: agentBundle + "services: [" + sibling("renamed", probe) + "]"})
		m.passed("3.0.0")
		m.want(states+"; "+overrides, "renamed.service", "inactive", "active")
	})
}

func TestProbesGetTheUnitsRealUserEnvironmentAndDirectory(t *testing.T) {
	withEach(t, func(m *machine) {
		release := func(version string) product {
			return product{version: version, service: `env: {SERVER: recipe, KEPT: recipe}
health: {command: ['${BUNDLE}/bin/probe', health], timeout: 60s, stable_for: 1s}
busy: {command: ['${BUNDLE}/bin/probe', busy]}`, files: map[string]string{"tree/bin/probe": `#!/bin/sh
echo "$(id -un):$(id -gn) $PWD [$SERVER] [$KEPT] [$TOKEN]" >"/srv/seen/$1"
[ "$1" = health ] && "${0%/*}/agent" ping
`}}
		}
		m.run("mkdir -p /srv/seen")
		m.establish(release("1.0.0"))
		m.run(`rm -r /var/lib/acme /srv/seen; install -d -o nobody /var/lib/acme /srv/seen
			umask 077; echo 'TOKEN="s e c"' >/etc/token`)
		m.dropIn(`[Service]
User=nobody
Group=daemon
WorkingDirectory=/var/lib/acme
Environment="SERVER=a 'b' $c"
EnvironmentFile=/etc/token
`)
		m.run("systemctl restart acme")
		m.establish(release("2.0.0"))
		const seen = "nobody:daemon /var/lib/acme [a 'b' $c] [recipe] [s e c]"
		m.want("cat /srv/seen/health /srv/seen/busy", seen, seen)
	})
}

// Restarting acme restarts the worker too, which a check of each in turn takes for a crash.
func TestAWorkerThatRequiresItsSiblingIsAccepted(t *testing.T) {
	withEach(t, func(m *machine) {
		for _, version := range []string{"1.0.0", "2.0.0", "3.0.0"} {
			p := product{version: version, service: noProbe, sibling: sibling("worker", noProbe,
				"systemd: {Requires: acme.service, After: acme.service, ExecStartPre: /bin/sleep 1}")}
			if version == "3.0.0" {
				p.recipe = agentBundle + "services: [" + p.sibling +
					", {name: acme, command: [acme, serve], " + noProbe + "}]"
			}
			m.establish(p)
			m.want(ping("worker"), version)
		}
	})
}

func TestATimersJobIsLeftToFinishAndNeverJudged(t *testing.T) {
	withEach(t, func(m *machine) {
		const timer = "[Timer]\nOnActiveSec=1ms\nAccuracySec=1ms\n"
		release := func(version, health string) product {
			return product{version: version, service: health,
				sibling: "{name: report, start: false, command: ['${BUNDLE}/bin/report'], systemd: {Type: oneshot}}",
				more:    "contents: [{src: timer, dst: /usr/lib/systemd/system/report.timer}]",
				files: map[string]string{"timer": timer, "tree/bin/report": `#!/bin/sh
echo began ` + version + ` >>/tmp/runs
until [ -e /tmp/go ]; do sleep 0.2; done
echo "ended $(cat "${0%/bin/*}/lib/version")" >>/tmp/runs
[ ! -e /tmp/fail ]
`}}
		}
		m.establish(release("1.0.0", probe))
		m.run("systemctl start report.timer")
		m.await("[ -e /tmp/runs ]")
		m.install(release("2.0.0", probe))
		m.want("acme ping", "2.0.0")
		m.passed("2.0.0")
		m.reports("a job", func(r report) bool { return r.service("report").State == "job" })
		m.run("touch /tmp/go")
		m.await("[ $(systemctl is-active report) = inactive ]")
		m.want("cat /tmp/runs", "began 1.0.0", "ended 1.0.0")

		m.install(release("3.0.0", longTrial))
		m.fails("touch /tmp/fail; systemctl start report")
		m.run(pastGrace)
		m.reports("an open trial", func(r report) bool { return r.Active == "3.0.0-1" && r.State == "trial" })
		m.want("cat /tmp/runs", "began 1.0.0", "ended 1.0.0", "began 3.0.0", "ended 3.0.0")
	})
}

func TestAServiceThatExits143WhenStoppedStaysStopped(t *testing.T) {
	withEach(t, func(m *machine) {
		release := func(version string) product {
			return product{version: version, daemon: likeAJVM,
				files: map[string]string{"unit": strings.Replace(ownUnit, "acme serve", "acme-daemon", 1)},
				recipe: agentBundle + "commands: {acme-daemon: bin/daemon}\n" +
					"services: [{name: acme, systemd: {file: unit}, " + probe + "}]"}
		}
		m.establish(release("1.0.0"))
		m.want("systemctl stop acme; systemctl show --value -p ExecMainStatus acme; systemctl is-active acme",
			"143", "failed")
		for _, version := range []string{"2.0.0", "3.0.0"} {
			m.install(release(version))
			m.idle()
			m.fails("acme ping")
			m.reports("a stopped service", func(r report) bool { return r.OK && r.service("acme").State == "stopped" })
		}

		// A crash leaves the same unit just as failed, and a fix revives it.
		m.run("systemctl start acme")
		m.settled("3.0.0")
		m.crash("acme")
		m.await("systemctl is-failed acme")
		m.establish(release("4.0.0"))
	})
}

// This stands in for the unshare plugin of rpm 4.20. The server is on the container's own loopback.
func TestProbesRunWhereTheServiceRuns(t *testing.T) {
	withEach(t, func(m *machine) {
		release := func(version string) product {
			return product{version: version,
				daemon: `perl -MIO::Socket::INET -e '
					$server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:4505", Listen => 5, ReuseAddr => 1) or die;
					1 while $server->accept' &` + "\n" + serve,
				service: `health: {command: [/bin/bash, -c, ': </dev/tcp/127.0.0.1/4505'], timeout: 60s, stable_for: 1s}
busy: {command: [/usr/bin/test, -e, /tmp/busy]}`}
		}
		const isolated = `unshare -n -m sh -ec 'mount -t tmpfs none /tmp; exec "$@"' sh `
		m.establish(release("1.0.0"))
		m.quietly(isolated + m.bare(m.offer(release("2.0.0"))))
		m.settled("2.0.0")

		m.run("touch /tmp/busy")
		m.quietly(isolated + m.bare(m.offer(release("3.0.0"))))
		m.pending("busy")
		m.want("acme ping; rm /tmp/busy", "2.0.0")
		m.settled("3.0.0")

		// The service's own /tmp is not the machine's either.
		m.dropIn("[Service]\nPrivateTmp=yes\n")
		m.run("systemctl restart acme")
		m.await("acme run touch /tmp/busy")
		m.install(release("4.0.0"))
		m.pending("busy")
		m.want("acme ping; acme run rm /tmp/busy >/dev/null", "3.0.0")
		m.settled("4.0.0")
	})
}

func TestAnOutageIsNotBlamedOnTheNewVersion(t *testing.T) {
	withEach(t, func(m *machine) {
		// The server that the probe asks goes down during each upgrade.
		const asksServer = "[/bin/sh, -c, 'echo >>/tmp/probes; [ ! -e /var/outage ]']"
		release := func(version string) product {
			return product{version: version, bundle: "keep: 1", daemon: "echo " + version + " >>/tmp/starts\n" + serve,
				service: "health: {command: " + asksServer + ", timeout: 2s, stable_for: 1s}",
				more:    "hooks: {after_upgrade: hook}",
				files:   map[string]string{"hook": "rm /tmp/starts; touch /var/outage\n"}}
		}
		const starts = "paste -sd ' ' /tmp/starts"
		returns := func(old, next string) {
			m.Helper()
			m.try(m.installing(release(next)))
			m.await(`[ "$(` + starts + `)" = "` + next + " " + old + " " + next + `" ]`)
			m.serves(next)
			// It returns once, although the outage goes on.
			m.run("sleep 3")
			m.probed(2)
			m.want(starts, next+" "+old+" "+next)
			m.reports("a return, on trial", func(r report) bool {
				return r.Active == id(next) && r.State == "trial" && r.RollbackTarget == id(old)
			})
			m.says(m.status().Failure, id(next)+" was not the cause")
		}
		m.establish(release("1.0.0"))
		returns("1.0.0", "2.0.0")
		m.run("rm /var/outage")
		m.settled("2.0.0")
		m.keeps("2.0.0")

		returns("2.0.0", "3.0.0")
		m.crash("acme")
		m.rolledBack("3.0.0", "acme crashed", "2.0.0")
	})
}

func TestIfBothVersionsCrashTheOldOneStays(t *testing.T) {
	withEach(t, func(m *machine) {
		const daemon = "[ ! -e /var/broken ] && " + serve
		m.establish(product{version: "1.0.0", daemon: daemon})
		m.installFails(product{version: "2.0.0", daemon: daemon, more: "hooks: {after_upgrade: hook}",
			files: map[string]string{"hook": "touch /var/broken\n"}}, "acme crashed", "rolled back to 1.0.0-1")
		m.await("[ $(systemctl show --value -p NRestarts acme) -ge 2 ]")
		m.run("rm /var/broken")
		m.rolledBack("2.0.0", "acme crashed", "1.0.0")
	})
}
