package lifecycle

// Status is observed, never assumed.

import (
	"strings"
	"testing"
)

// ordinaryUnit starts the agent from where a package without a bundle keeps it.
var ordinaryUnit = strings.Replace(ownUnit, "ExecStart=/usr/bin/acme",
	"Environment=AGENT_SOCKET=/var/lib/acme/agent.sock\nExecStart=/opt/acme/bin/agent", 1)

const ordinaryAgent = "AGENT_SOCKET=/var/lib/acme/agent.sock /opt/acme/bin/agent "

func TestTheFirstUpgradeFromOrdinarySplitPackages(t *testing.T) {
	t.Parallel()
	ordinary := product{version: "1.0.0", unverified: true, files: map[string]string{
		"unit": ordinaryUnit, "minion/plugin": "the minion's\n",
	}, recipe: `contents: [{src: tree, dst: /opt/acme, type: tree}]
packages:
  - name: acme-minion
    contents:
      - {src: unit, dst: /lib/systemd/system/acme.service}
      - {src: minion, dst: /opt/acme/minion, type: tree}`}
	bundled := product{version: "2.0.0", recipe: agentBundle + `  migrate_from: /opt/acme
packages: [{name: acme-minion, services: [{name: acme, command: [acme, serve], ` + probe + `}]}]`}

	for order, upgrading := range map[string]func(m *machine, top, member string) string{
		"the manager's order": func(m *machine, top, member string) string { return words(m.manager.Install(top, member)) },
		"the member first": func(m *machine, top, member string) string {
			return m.pick("dpkg -i ", "rpm -U --noorder ") + words([]string{member, top})
		},
	} {
		t.Run(order, func(t *testing.T) {
			withEach(t, func(m *machine) {
				m.install(ordinary)
				m.run("systemctl daemon-reload; systemctl start acme")
				m.await(ordinaryAgent + "ping")
				files := m.offer(bundled)
				m.write("/tmp/job", upgrading(m, files[0], files[1])+`
					touch /tmp/upgraded; until [ -e /tmp/go ]; do sleep 0.2; done
					cat /opt/acme/lib/1.0.0/module /opt/acme/minion/plugin`)
				finish := m.spawn(ordinaryAgent + "fork sh -e /tmp/job")
				m.await("[ -e /tmp/upgraded ]")
				m.pending("the job")
				m.reports("the old process not to be called new", func(r report) bool {
					return r.service("acme").State == "running" && r.service("acme").Version != "2.0.0-1"
				})

				m.run(pastGrace + "; touch /tmp/go")
				m.says(finish(), "1.0.0\nthe minion's\njob finished on 1.0.0 with status 0")
				m.settled("2.0.0")
				m.want("ls /opt/acme | xargs", "bin ctl current dist versions")
			})
		})
	}
}

func TestTheCallersEnvironmentChangesNothing(t *testing.T) {
	withEach(t, func(m *machine) {
		// Some change what tools print, and the rest are names that a script might use.
		const odd = `env POSIXLY_CORRECT=1 QUOTING_STYLE=c TIME_STYLE=+ CDPATH=/usr SYSTEMD_COLORS=1 LC_ALL=C.UTF-8 \
			AGENT_SOCKET=/nowhere online=no root=/nowhere restart=never by_script=yes watched=yes `
		m.quietly(odd + m.installing(product{version: "1.0.0"}))
		m.settled("1.0.0")
		m.quietly(odd + m.installing(product{version: "2.0.0"}))
		m.want("acme ping", "2.0.0")
		m.settled("2.0.0")
		m.says(m.try(odd+m.installing(sick("3.0.0"))).Output, "rolled back to 2.0.0-1")
		m.serves("2.0.0")

		m.quietly(odd + m.installing(product{version: "4.0.0", service: probe + "\nrestart: never"}))
		m.fails(odd+"/opt/acme/ctl status", "acme is running 2.0.0-1")
	})
}

func TestACrashLoopIsNeverReportedAsWell(t *testing.T) {
	withEach(t, func(m *machine) {
		// Three seconds up, and two until systemd starts it again.
		m.establish(product{version: "1.0.0", daemon: `[ ! -e /tmp/loop ] || exec timeout 3 "$agent" serve` + "\n" + serve})
		m.run("touch /tmp/loop")
		m.crash("acme")
		const restarts = "$(systemctl show --value -p NRestarts acme)"
		m.await("[ " + restarts + " -ge 2 ]")
		for last := m.run("echo $((" + restarts + " + 2))"); m.try("[ "+restarts+" -lt "+last+" ]").Status == 0; {
			m.fails("sleep 0.4; /opt/acme/ctl status", "acme is ")
		}
		m.awaitStatus("a crash loop", func(r report) bool { return r.service("acme").State == "crashing" })
		m.run("rm /tmp/loop; systemctl restart acme")
		m.settled("1.0.0")
	})
}

func TestAProcessThatSetsItsTitleIsStillKnownToBeOld(t *testing.T) {
	withEach(t, func(m *machine) {
		// Nothing in /proc names its version: not its program, arguments, environment, directory or descriptors.
		titled := func(version string) product {
			return product{version: version, service: noProbe + "\nrestart: never",
				daemon: `exec perl -MPOSIX -e 'POSIX::close($_) for 3..255; $0 = "x" x 8192; sleep'`}
		}
		m.install(titled("1.0.0"))
		m.passed("1.0.0")
		m.install(titled("2.0.0"))
		m.fails("/opt/acme/ctl status", "acme is running 1.0.0-1")
		m.run("systemctl restart acme")
		m.passed("2.0.0")
		m.reboot()
		m.passed("2.0.0")
		m.says(m.run("/opt/acme/ctl status"), "acme is running 2.0.0-1")
	})
}

func TestEachInstanceOfATemplateIsRestartedWatchedAndStopped(t *testing.T) {
	withEach(t, func(m *machine) {
		proxies := func(version, times string) product {
			return product{version: version, files: map[string]string{}, recipe: agentBundle + `services:
  - name: proxy@
    command: [acme, serve]
    env: {AGENT_SOCKET: /run/%i.sock}
    health: {` + times + `,
      command: [/bin/sh, -c, '[ ! -e "$0" ] && "$1" ping', '${BUNDLE}/sick-%i', '${BUNDLE}/bin/agent']}`}
		}
		const short, long = "timeout: 60s, stable_for: 1s", "timeout: 60s, stable_for: 1h"
		both := func(version string) {
			m.Helper()
			m.answers("east", version)
			m.answers("west-2.b", version)
		}
		m.install(proxies("1.0.0", short))
		m.run("systemctl enable --quiet proxy@east proxy@spare; systemctl start proxy@east proxy@west-2.b")
		m.passed("1.0.0")

		m.install(proxies("2.0.0", short))
		m.want(ping("east")+"; "+ping("west-2.b")+"; systemctl is-active proxy@spare", "2.0.0", "2.0.0", "inactive")
		m.passed("2.0.0")
		m.says(m.run("/opt/acme/ctl status"), "proxy@east is running 2.0.0-1", "proxy@west-2.b is running 2.0.0-1")

		bad := proxies("3.0.0", "timeout: 5s, stable_for: 1s")
		bad.files["tree/sick-west-2.b"] = ""
		m.installFails(bad, "proxy@west-2.b did not become healthy; rolled back to 2.0.0-1")
		both("2.0.0")

		m.install(proxies("4.0.0", long))
		m.onTrial("4.0.0")
		m.crash("proxy@east")
		m.rejected("4.0.0", "proxy@east crashed", "2.0.0")
		both("2.0.0")

		m.quietly(m.removing("acme"))
		m.want("systemctl is-active proxy@east proxy@west-2.b || find /etc/systemd -name 'proxy@*'", "inactive", "inactive")
	})
}

func TestASystemWithoutSystemd(t *testing.T) {
	withEach(t, func(m *machine) {
		m.write("/tmp/without", `#!/bin/sh -e
mount -t tmpfs none /run/systemd
mkdir -p /tmp/upper /tmp/work
mount -t overlay -o lowerdir=/usr/bin,upperdir=/tmp/upper,workdir=/tmp/work none /usr/bin
rm -f /usr/bin/systemctl /usr/bin/systemd-* /usr/bin/flock
exec "$@"`)
		const without = "unshare -m /tmp/without "
		for _, version := range []string{"1.0.0", "2.0.0"} {
			m.says(m.quietly(without+m.bare(m.offer(product{version: version}))), "systemd is not running")
		}
		m.want("/opt/acme/bin/acme version; systemctl is-enabled acme; systemctl is-active acme",
			"2.0.0", "enabled", "inactive")
		m.ctl = without + m.ctl
		m.reports("an unknown service", func(r report) bool { return !r.OK && r.service("acme").State == "unknown" })
		m.quietly(without + m.pick("dpkg -P acme", "rpm -e acme"))
		m.want("find /opt /etc/systemd -maxdepth 3 -name 'acme*'")
	})
}
