package lifecycle

// When in doubt, do not interrupt.

import (
	"fmt"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

func TestABusyProbeThatGivesNoAnswerCountsAsBusy(t *testing.T) {
	withEach(t, func(m *machine) {
		release := func(version string) product {
			return product{version: version, service: probe + "\nbusy: {command: [/srv/busy], timeout: 1s}",
				unverified: true}
		}
		m.establish(release("1.0.0"))
		pid := m.run(mainPID)
		for i, prepare := range []string{
			"true", // It is missing.
			`printf '#!/bin/sh\nsleep 35\n' >/srv/busy`, // It may not be run.
			"chmod +x /srv/busy",
		} {
			m.run(prepare)
			m.install(release(fmt.Sprintf("2.%d.0", i)))
			m.pending("gave up waiting for acme")
			m.idle()
			m.want("acme ping; "+mainPID, "1.0.0", pid)
		}
		m.run("ln -sf /bin/false /srv/busy; /opt/acme/ctl activate")
		m.settled("2.2.0")
	})
}

// Ubuntu 24.04 runs needrestart like this after every apt command.
func TestNeedrestartIsHeldOffWhileARestartIsPending(t *testing.T) {
	fixtures.Need(t, "needrestart", "/usr/bin/python3")
	withEach(t, func(m *machine) {
		release := func(version string) product {
			return product{version: version, service: probe + busyFile, unverified: true,
				daemon: `exec /usr/bin/python3 "$bundle/lib/main.py" "$agent" serve`,
				files:  map[string]string{"tree/lib/main.py": "import subprocess, sys\nsubprocess.run(sys.argv[1:])\n"}}
		}
		// It compares whole seconds.
		const needrestart, later = "needrestart -l -t 0 ", "sleep 2; "
		m.establish(release("1.0.0"))
		pid := m.run(later + "touch /var/busy; " + mainPID)
		m.install(release("2.0.0"))
		m.pending("busy")
		m.says(m.run(needrestart+"-b"), "NEEDRESTART-SVC: acme.service")
		m.run(needrestart + "-r a")
		m.want("acme ping; "+mainPID, "1.0.0", pid)

		m.run("rm /var/busy")
		m.settled("2.0.0")
		pid = m.run(later + "touch /opt/acme/current/lib/main.py; " + mainPID)
		m.run(needrestart + "-r a")
		if m.run(mainPID) == pid {
			m.Fatal("needrestart is still held off")
		}
		m.want("ls /etc/needrestart/conf.d | grep acme")
	})
}

// Between its calls of rpm, zypper holds no lock but /run/zypp.pid.
func TestARestartWaitsForZypper(t *testing.T) {
	fixtures.Need(t, "zypper")
	withEach(t, func(m *machine) {
		const deferred = probe + "\nrestart: deferred"
		m.establish(product{version: "1.0.0"})
		finish := m.spawn("{ echo locks; echo refresh; " + untilGo + "; echo quit; } | zypper shell")
		m.await("[ -s /run/zypp.pid ]")
		pid := m.run("cat /run/zypp.pid")
		m.install(product{version: "2.0.0", service: deferred})
		m.want(pastGrace+"; acme ping", "1.0.0")
		m.pending("the package manager")
		m.run("touch /tmp/go")
		finish()
		m.settled("2.0.0")

		// A zypper that is killed leaves its number behind.
		m.run("echo " + pid + " >/run/zypp.pid")
		m.establish(product{version: "3.0.0", service: deferred})
	})
}

func TestAChildThatClosedItsDescriptorsKeepsItsVersion(t *testing.T) {
	withEach(t, func(m *machine) {
		release := func(version string) product {
			return product{version: version, bundle: "keep: 1", more: "commands: {acme-spawn: bin/spawn}",
				files: map[string]string{"tree/bin/spawn": `#!/bin/sh
cd /
perl -MPOSIX -e 'POSIX::close($_) for 3..255; exec @ARGV' \
	sh -c 'touch /tmp/spawned; ` + untilGo + `; cat "$0"' "${0%/bin/*}/lib/version" >/tmp/read 2>&1 &
`}}
		}
		m.establish(release("1.0.0"))
		m.run("acme-spawn")
		m.await("[ -e /tmp/spawned ]")
		m.establish(release("2.0.0"))
		m.run("/opt/acme/ctl gc")
		m.keeps("1.0.0", "2.0.0")
		m.run("touch /tmp/go")
		m.await("/opt/acme/ctl gc; ! ls -d /opt/acme/versions/1.0.0*")
		m.want("cat /tmp/read", "1.0.0")
	})
}

func TestALauncherChangesNoneOfItsCallersDescriptors(t *testing.T) {
	fixtures.Need(t, "systemd-socket-activate")
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0", more: "commands: {acme-sh: [/bin/sh, -c]}"})
		// With exec, only the command holds the lock.
		finish := m.spawn("( flock -n 9; exec acme-sh 'touch /tmp/locked; " + untilGo + "' ) 9>/tmp/lock")
		m.await("[ -e /tmp/locked ]")
		m.fails("flock -n /tmp/lock true")
		m.run("touch /tmp/go")
		finish()

		const list = `'for n in 3 4 5 6 7 8 9; do readlink /proc/$$/fd/$n; done'`
		m.want("cd /tmp; acme-sh "+list+" 3>3 4>4 5>5 6>6 7>7 8>8 9>9 | xargs",
			"/tmp/3 /tmp/4 /tmp/5 /tmp/6 /tmp/7 /tmp/8 /tmp/9")

		finish = m.spawn("systemd-socket-activate $(seq -f '-l /tmp/socket%g' 7) acme-sh " + list +
			" 2>/dev/null | grep -c ^socket:")
		m.await("[ -S /tmp/socket7 ]")
		m.try("AGENT_SOCKET=/tmp/socket7 /opt/acme/current/bin/agent ping")
		m.says(finish(), "7")
	})
}
