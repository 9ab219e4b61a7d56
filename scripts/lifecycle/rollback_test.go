package lifecycle

import (
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// installFails runs an upgrade whose script fails. dnf reports that but exits 0.
func (m *machine) installFails(p product, phrases ...string) {
	m.Helper()
	result := m.try(m.installing(p))
	if m.format == artifact.Deb && result.Status == 0 {
		m.Fatalf("the upgrade succeeded:\n%s", result.Output)
	}
	m.says(result.Output, phrases...)
}

func TestAnUnhealthyVersionIsRolledBack(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0"})
		stop := m.reading(reader)
		m.installFails(sick("2.0.0"), "2.0.0-1 failed: acme did not become healthy; rolled back to 1.0.0-1")
		m.serves("1.0.0")
		m.fails("/opt/acme/ctl status", "installed: 2.0.0-1", "active:    1.0.0-1", "acme is running 1.0.0-1", "rolled back to 1.0.0-1")

		pid := m.run(mainPID)
		if m.format == artifact.Deb {
			m.says(m.run("apt-get -yq install"), "leaving 2.0.0-1 alone")
		}
		m.sound("2.0.0")
		m.want(mainPID, pid)

		// This one has no probe, and exits at once.
		m.installFails(product{version: "3.0.0", service: "start: true", files: map[string]string{"tree/bin/agent": "#!/bin/sh\nexit 1\n"}},
			"rolled back to 1.0.0-1")
		m.serves("1.0.0")

		m.install(product{version: "4.0.0"})
		m.settled("4.0.0")
		stop()
		m.keeps("1.0.0", "4.0.0")
		m.sound("4.0.0")
	})
}

func TestASelfUpgradeIsRolledBack(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0"})
		m.says(m.quietly("acme fork "+m.installing(sick("2.0.0"))), "job finished on 1.0.0 with status 0")
		m.await("/opt/acme/ctl status | grep 'rolled back to 1.0.0-1'")
		m.idle()
		m.serves("1.0.0")
		m.sound("2.0.0")
	})
}

func TestRollbackAndActivateByHand(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0"})
		m.fails("/opt/acme/ctl rollback", "there is no earlier good version")
		m.install(product{version: "2.0.0"})
		m.fails("runuser -u nobody /opt/acme/ctl rollback", "only root")
		m.says(m.run("runuser -u nobody /opt/acme/ctl status"), "acme is running 2.0.0-1")

		m.says(m.run("acme fork /opt/acme/ctl rollback"), "job finished on 2.0.0 with status 0")
		m.serves("1.0.0")
		m.idle()
		m.fails("/opt/acme/ctl status", "ctl rollback was run")
		m.run("/opt/acme/ctl activate")
		m.settled("2.0.0")

		m.install(product{version: "3.0.0", recipe: agentBundle + `commands: {acme-daemon: [bin/agent, serve]}
services: [{name: acme, command: [acme-daemon], ` + probe + `}]`})
		m.fails("/opt/acme/ctl rollback", "2.0.0-1 lacks the command acme-daemon")
		m.settled("3.0.0")

		m.run("echo 2 >/opt/acme/.state/format")
		m.fails("/opt/acme/ctl gc", "format 2")
	})
}

func TestRollbackCanBeTurnedOff(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0"})
		oneWay := sick("2.0.0")
		oneWay.service += "\nrollback: false"
		m.installFails(oneWay, "it stays active")
		m.serves("2.0.0")
		m.fails("/opt/acme/ctl status", "active:    2.0.0-1 (failed)")
		m.run(m.pick("dpkg --configure -a", "true"))
		m.sound("2.0.0")
	})
}

func TestAFailedFirstStartWarnsAndAFixRevivesIt(t *testing.T) {
	withEach(t, func(m *machine) {
		crashing := product{version: "1.0.0", service: "start: true", files: map[string]string{"tree/bin/agent": "#!/bin/sh\nexit 1\n"}}
		m.says(m.install(crashing), "acme did not become healthy on its first start")
		m.sound("1.0.0")

		// With this, systemd gives up, and only the upgrade can start it.
		m.write("/etc/systemd/system/acme.service.d/once.conf", "[Service]\nRestart=no\n")
		m.run("chmod 644 /etc/systemd/system/acme.service.d/once.conf; systemctl daemon-reload; systemctl restart acme")
		m.await("systemctl is-failed acme")
		m.fails("/opt/acme/ctl status", "acme is crashed")
		m.install(product{version: "2.0.0"})
		m.settled("2.0.0")
	})
}

func TestARebootDoesNotMakeAVersionGood(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0"})
		unchecked := sick("2.0.0")
		unchecked.service += "\nrestart: never"
		m.install(unchecked)
		check(m, m.box.Reboot(m.Context()))
		m.serves("2.0.0")
		m.installFails(sick("3.0.0"), "rolled back to 1.0.0-1")
		m.serves("1.0.0")
	})
}
