package lifecycle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// bare gives the command with which dpkg or rpm itself installs files, or does so again.
func (m *machine) bare(files []string) string {
	return m.pick("dpkg -i ", "rpm -U --force ") + words(files)
}

// restart is how ctl asks for one.
const restart = "systemctl --no-block restart"

// works checks that the command and the service both start, from some version.
func (m *machine) works() {
	m.Helper()
	m.run("acme version")
	m.await("acme ping")
}

func TestKilledDuringUnpack(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0"})
		stop := m.reading(launchingReader)
		next := m.offer(product{version: "2.0.0", files: map[string]string{"tree/lib/large": strings.Repeat("x", 96<<20)}})
		m.run("systemd-run --quiet --scope --unit=upgrade nice " + m.bare(next) + ` &
			until set -- /opt/acme/dist/2.0.0-1/lib/large?*; [ -e "$1" ]; do sleep 0.005; done
			kill -KILL $!
			systemctl kill --signal=KILL upgrade.scope || true
			wait
			[ -e "$1" ]`)
		m.want("acme version; acme ping", "1.0.0", "1.0.0")

		// rpm names its temporary files after the second in which it began, and fails if one exists.
		m.quietly(m.pick("dpkg --configure -a || true; ", "sleep 1; ") + words(m.manager.Install(next...)))
		m.settled("2.0.0")
		stop()
		m.sound("2.0.0")
		m.want("ls /opt/acme/current/lib", "2.0.0", "large", "version")
	})
}

// layTripwires puts trip.sh before each tool through which ctl changes anything.
func (m *machine) layTripwires() {
	m.Helper()
	for _, tool := range []string{"cp", "ln", "mv", "systemctl"} {
		m.write("/usr/sbin/"+tool, testdata(m, "trip.sh"))
	}
}

// killAt runs a command, and kills all of it, or the watcher that it leaves, at the nth
// call of a tool that holds the text. It returns that call, or nothing if there were fewer.
func (m *machine) killAt(nth int, text, command string) string {
	m.Helper()
	m.try(fmt.Sprintf("echo %d %s >/tmp/fuse; rm -f /tmp/tripped; systemd-run --quiet --scope --unit=upgrade-$$ %s", nth, text, command))
	m.await("[ -e /tmp/tripped ] || " + nothingInBackground)
	return m.run("rm -f /tmp/fuse; cat /tmp/tripped 2>/dev/null || true")
}

func TestKilledAtEveryStepOfActivationAndRestart(t *testing.T) {
	withEach(t, func(m *machine) {
		const service = "health: {command: [acme-health, wait], timeout: 60s, stable_for: 1s}"
		versions := []string{"1.0.0", "2.0.0"}
		files := [][]string{m.offer(product{version: versions[0], service: service}), m.offer(product{version: versions[1], service: service})}
		m.quietly(m.bare(files[0]))
		m.settled(versions[0])
		m.layTripwires()
		var steps []string
		for step := 1; ; step++ {
			next := step % 2
			tripped := m.killAt(step, "", m.bare(files[next]))
			if tripped == "" {
				break
			}
			steps = append(steps, tripped)
			m.Logf("killed at %s", tripped)
			m.works()
			switch {
			case strings.HasSuffix(tripped, "/unpacking"):
				// Nothing has been unpacked that could be configured.
				m.quietly(m.bare(files[next]))
			case strings.HasPrefix(tripped, "upgrade-"):
				m.quietly(m.pick("dpkg --configure -a", m.bare(files[next])))
			default:
				m.quietly("systemctl reset-failed; /opt/acme/ctl activate")
			}
			m.want("acme ping", versions[next])
			m.settled(versions[next])
			m.keeps(versions...)
			m.sound(versions[next])
		}
		m.says(strings.Join(steps, "\n"), "cp -al", "/opt/acme/current", restart, "/progress/")
	})
}

func TestAptAndDnfRecoverFromAKill(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		m.layTripwires()
		for i, call := range []string{"cp -al", "mv -fT", restart} {
			version := fmt.Sprintf("2.%d.0", i)
			files := m.offer(product{version: version})
			m.says(m.killAt(1, call, words(m.manager.Install(files...))), call)
			m.works()
			m.quietly(m.pick("dpkg --configure -a", m.reinstalling(files)))
			m.settled(version)
			m.sound(version)
		}

		// Between the swap back and its restart, the bad version is still running.
		m.says(m.killAt(2, restart, m.installing(sick("3.0.0"))), restart)
		m.run(m.pick("dpkg --configure -a", "/opt/acme/ctl activate || true"))
		m.serves("2.2.0")

		m.says(m.killAt(1, "systemctl stop", m.removing("acme")), "systemctl stop")
		m.quietly(m.pick("dpkg --configure -a; ", "") + m.removing("acme"))
		m.want("systemctl is-active acme || ls -d /opt/acme 2>/dev/null", "inactive")
	})
}

// The versions are on a file system of their own, so each clone is a copy.
func TestTheDiskFillsDuringTheClone(t *testing.T) {
	withEach(t, func(m *machine) {
		m.run("mkdir -p /opt/acme/versions; mount -t tmpfs -o size=12m,mode=755 versions /opt/acme/versions")
		m.install(product{version: "1.0.0"})
		m.installFails(product{version: "2.0.0", files: map[string]string{"tree/lib/large": strings.Repeat("x", 12<<20)}},
			"No space left", "2.0.0-1 was not activated")
		m.want("acme version; acme ping", "1.0.0", "1.0.0")
		m.keeps("1.0.0")
		m.fails("/opt/acme/ctl status", "was not activated")

		m.run("mount -o remount,size=64m /opt/acme/versions")
		m.quietly(m.pick("apt-get -yq install", "/opt/acme/ctl activate"))
		m.settled("2.0.0")
		m.sound("2.0.0")
		generation := m.run("readlink /opt/acme/current")
		if m.format == artifact.Deb {
			m.quietly("dpkg-reconfigure acme")
		}
		m.want("/opt/acme/ctl activate; readlink /opt/acme/current", generation)
	})
}
