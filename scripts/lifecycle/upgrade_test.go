package lifecycle

import (
	"fmt"
	"strings"
	"testing"
)

const busyProbe = probe + "\nbusy: {command: [acme, busy]}"

func TestAnyoneCanStartTheUpgrade(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0", service: busyProbe})
		m.settled("1.0.0")
		old := "1.0.0"
		for i, starter := range []string{
			"",                                      // an unrelated shell
			"acme exec",                             // the product's own command
			"acme fork",                             // a forked job of the service
			"acme fork systemd-run --quiet --scope", // the same, leaving the cgroup
			"acme run",                              // a thread, which only busy knows of
			"acme run systemd-run --quiet --wait --pipe", // the same, with no parent in the service
		} {
			next := fmt.Sprintf("1.%d.0", i+1)
			upgrade := m.installing(product{version: next, service: busyProbe})
			stop := m.reading(launchingReader)
			output := m.quietly(starter + " " + upgrade)
			if starter != "" {
				m.says(output, "job finished on "+old+" with status 0")
			}
			if inService := strings.HasPrefix(starter, "acme fork") || strings.HasPrefix(starter, "acme run"); !inService {
				m.want("acme ping", next)
			}
			m.settled(next)
			stop()
			m.sound(next)
			old = next
		}
	})
}

// The job goes on for longer than the waiter's grace, and nothing says that it is busy.
func TestRestartWaitsForTheJobButNotItsWorker(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0", more: "commands: {acme-worker: bin/worker}", files: map[string]string{
			"tree/bin/worker": "#!/bin/sh\n\"$@\"\nsleep infinity\n",
		}})
		m.write("/tmp/job", m.installing(product{version: "2.0.0"})+"\ntouch /tmp/upgraded\nuntil [ -e /tmp/go ]; do sleep 0.1; done\n")
		m.run(`acme fork acme-worker sh -c 'acme exec sh /tmp/job >/tmp/result' >/dev/null 2>&1 &`)
		m.await("[ -e /tmp/upgraded ]")
		m.run(pastGrace)
		m.want("acme ping; acme version", "1.0.0", "2.0.0")
		m.fails("/opt/acme/ctl status", "a restart of acme: waiting for the job")

		// Another upgrade meanwhile must spare the job too.
		m.install(product{version: "3.0.0"})
		m.want("acme ping", "1.0.0")
		m.run("touch /tmp/go")
		m.settled("3.0.0")
		m.says(m.run("cat /tmp/result"), "job finished on 1.0.0 with status 0")
	})
}

func TestBusyLeavesTheRestartPending(t *testing.T) {
	withEach(t, func(m *machine) {
		service := probe + "\nbusy: {command: [/usr/bin/test, -e, /tmp/busy], timeout: 1s}"
		m.install(product{version: "1.0.0", service: service})
		m.run("touch /tmp/busy")
		m.install(product{version: "2.0.0", service: service})
		m.idle()
		m.fails("/opt/acme/ctl status", "active:    2.0.0-1", "acme is running 1.0.0-1", "gave up waiting for acme, which is busy")
		m.run("rm /tmp/busy; /opt/acme/ctl activate")
		m.settled("2.0.0")
	})
}

func TestRestartModes(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		m.says(m.install(product{version: "2.0.0", service: probe + "\nrestart: deferred"}), "waiting in the background")
		m.settled("2.0.0")

		for _, version := range []string{"3.0.0", "4.0.0", "5.0.0"} {
			m.install(product{version: version, service: probe + "\nrestart: never"})
		}
		m.idle()
		m.want("acme ping; acme version", "2.0.0", "5.0.0")
		m.keeps("2.0.0", "4.0.0", "5.0.0")
		m.fails("/opt/acme/ctl status", "acme is running 2.0.0-1")
		m.run("systemctl restart acme")
		m.settled("5.0.0")
	})
}

func TestStopTimeoutBoundsARestart(t *testing.T) {
	withEach(t, func(m *machine) {
		deaf := map[string]string{"tree/bin/agent": "#!/bin/sh\ntrap '' TERM\nwhile :; do sleep 1; done\n"}
		m.install(product{version: "1.0.0", service: noProbe + "\nstop_timeout: 1s", files: deaf})
		m.want("systemctl show --value -p TimeoutStopUSec acme", "1s")
		m.install(product{version: "2.0.0", service: probe + "\nstop_timeout: 1s"})
		m.settled("2.0.0")
	})
}

func TestReinstallDowngradeRemoveAndPurge(t *testing.T) {
	withEach(t, func(m *machine) {
		const snapshot = `find / -xdev \( -path /var/log -o -path /var/cache -o -path /srv -o -path /root -o -path /home -o -path /work -o -path /usr/share -o -path /usr/local \) -prune \
			-o \( -name '*acme*' -o -name pkgtool \) -print | sort`
		full := func(version string) product {
			return product{version: version, service: probe + "\nuser: acme", files: map[string]string{"conf": version, "hook": "true\n"}, more: `
users: [{name: acme, home: /var/lib/acme}]
hooks: {after_upgrade: hook}
contents:
  - {src: conf, dst: /etc/acme/conf.d/acme.conf, type: config|keep}
  - {dst: /var/lib/acme, type: dir, file_info: {owner: acme, group: acme, mode: 0700}}`}
		}
		before := m.run(snapshot)
		first, second := m.offer(full("1.0.0")), m.offer(full("2.0.0"))
		m.quietly(words(m.manager.Install(second...)))
		m.want("systemctl is-enabled acme; ps -o user= -p $("+mainPID+"); stat -c '%U:%G %a' /var/lib/acme", "enabled", "acme", "acme:acme 700")

		generation, pid := m.run("readlink /opt/acme/current"), m.run(mainPID)
		if m.format == "deb" {
			m.quietly("dpkg-reconfigure acme")
		}
		m.run("/opt/acme/ctl activate")
		m.want("readlink /opt/acme/current; "+mainPID, generation, pid)

		m.run("chown acme:daemon /var/lib/acme; echo data >/var/lib/acme/data")
		m.quietly(m.reinstalling(second))
		m.settled("2.0.0")
		if m.run("readlink /opt/acme/current") == generation || m.run(mainPID) == pid {
			m.Fatal("a reinstall must make a new generation, and restart on it")
		}

		m.quietly(words(m.manager.Install(first...)))
		m.settled("1.0.0")
		m.sound("1.0.0")
		m.want("stat -c %G /var/lib/acme; cat /etc/acme/conf.d/acme.conf", "daemon", "1.0.0")

		m.quietly(m.removing("acme"))
		m.want("systemctl is-active acme || ls -d /opt/acme 2>/dev/null", "inactive")
		m.quietly(words(m.manager.Install(second...)))
		m.settled("2.0.0")
		m.want("systemctl is-enabled acme", "enabled")

		m.quietly(m.purging("acme"))
		m.want(snapshot+" | grep -vx /var/lib/acme", before)
		m.want("id -un acme; cat /var/lib/acme/data; systemctl list-units --all --no-legend 'acme*'", "acme", "data")
	})
}

func TestTheAgentCanRemoveItself(t *testing.T) {
	withEach(t, func(m *machine) {
		install := m.installing(product{version: "1.0.0"})
		m.quietly(install)
		stop := m.reading(reader)
		m.says(m.quietly("acme fork "+m.purging("acme")), "job finished on 1.0.0 with status 0")
		m.await("! systemctl is-active acme")
		m.keeps("1.0.0")
		stop()
		m.await("[ ! -e /opt/acme ]")
		m.want("find /etc/systemd -name 'acme*'")

		// A removal that is still waiting must not stop what is installed after it.
		m.quietly(install)
		m.write("/tmp/job", m.removing("acme")+"\n"+m.installing(product{version: "2.0.0"}))
		m.says(m.quietly("acme fork sh -e /tmp/job"), "job finished on 1.0.0 with status 0")
		m.settled("2.0.0")
		m.want("systemctl is-enabled acme; acme ping", "enabled", "2.0.0")
	})
}
