package lifecycle

// Machines hold packages that the last release built, and may go back to them.

import "testing"

func released(p product) product {
	p.released = true
	return p
}

// releasedStatus checks that the released ctl finds all well.
func (m *machine) releasedStatus(version string) {
	m.Helper()
	m.serves(version)
	m.idle()
	m.says(m.run("/opt/acme/ctl status; /opt/acme/ctl gc"), "active:    "+version+"-1", "acme is running "+version+"-1")
}

func TestUpgradingFromTheRelease(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(released(imageProduct("1.0.0")))
		m.install(released(imageProduct("2.0.0")))
		m.run("systemctl disable --quiet acme; echo mine >/opt/acme/current/lib/added")

		// What the release found good can be gone back to, with its config.
		bad := imageProduct("3.0.0")
		bad.service, bad.files["tree/sick"] = sick("").service+"\nuser: acme", ""
		m.installFails(bad, "rolled back to 2.0.0-1")
		m.serves("2.0.0")
		m.want("cat /etc/acme/acme.conf", "2.0.0")

		for _, version := range []string{"4.0.0", "5.0.0"} {
			m.establish(imageProduct(version))
		}
		m.keeps("4.0.0", "5.0.0")
		m.sound("5.0.0")
		m.want("cat /opt/acme/current/lib/added /etc/acme/acme.conf; echo; systemctl is-enabled acme",
			"mine", "5.0.0", "disabled")
	})
}

func TestUpgradingFromTheReleaseRestoresItsUnitOnARollback(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(released(flagged(product{version: "1.0.0"})))
		m.says(m.quietly("acme fork "+m.installing(flagged(sick("2.0.0")))), "job finished on 1.0.0 with status 0")
		m.rolledBack("2.0.0", "acme did not become healthy", "1.0.0")
	})
}

func TestUpgradingFromTheReleaseAfterItsRollback(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(released(product{version: "1.0.0"}))
		m.installFails(released(sick("2.0.0")), "rolled back to 1.0.0-1")
		m.installFails(sick("3.0.0"), "rolled back to 1.0.0-1")
		m.serves("1.0.0")

		m.installFails(released(sick("3.5.0")), "rolled back to 1.0.0-1")
		m.establish(product{version: "4.0.0"})
		m.reports("no failure", func(r report) bool { return r.Failure == "" && r.RollbackTarget == "1.0.0-1" })
		m.keeps("1.0.0", "4.0.0")
		m.sound("4.0.0")
	})
}

// The release's own waiter is still running at each upgrade.
func TestUpgradingFromTheReleaseWithARestartPending(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(released(product{version: "1.0.0", service: busyProbe}))
		finish := m.working("1.0.0")
		m.says(m.install(released(product{version: "2.0.0", service: busyProbe})), "waiting in the background")
		m.install(product{version: "3.0.0", service: busyProbe})
		m.pending("busy")
		m.fails(pastGrace+"; /opt/acme/ctl status", "acme is running 1.0.0-1")
		finish()
		m.settled("3.0.0")
		m.reports("the version that ran as the target", func(r report) bool { return r.RollbackTarget == "1.0.0-1" })

		// Only the release knows of this job.
		m.install(released(product{version: "4.0.0"}))
		m.write("/tmp/job", m.installing(released(product{version: "5.0.0"}))+"\ntouch /tmp/upgraded\n"+untilGo)
		result := m.spawn("acme fork sh -e /tmp/job")
		m.await("[ -e /tmp/upgraded ]")
		m.install(product{version: "6.0.0"})
		m.run(pastGrace + "; touch /tmp/go")
		m.says(result(), "job finished on 4.0.0 with status 0")
		m.settled("6.0.0")
		m.sound("6.0.0")
	})
}

func TestDowngradingToTheReleaseLeavesTheServiceRunning(t *testing.T) {
	withEach(t, func(m *machine) {
		old := m.installing(released(flagged(product{version: "1.0.0"})))
		downgrade := func(starter string) string {
			m.Helper()
			output := m.quietly(starter + old)
			m.releasedStatus("1.0.0")
			m.sound("1.0.0")
			m.want("systemctl is-enabled acme; "+loadedUnit+"; "+overrides, "enabled", packagedUnit)
			return output
		}
		m.establish(flagged(product{version: "2.0.0"}))
		m.run("echo mine >/opt/acme/current/lib/added")
		m.says(downgrade("acme fork "), "job finished on 2.0.0 with status 0")

		// On trial, with a watcher running.
		m.install(flagged(product{version: "3.0.0", service: longTrial}))
		m.onTrial("3.0.0")
		m.want("cat /opt/acme/current/lib/added", "mine")
		downgrade("")

		// After a rollback, whose unit would hide the old package's.
		m.establish(flagged(product{version: "4.0.0"}))
		m.installFails(flagged(sick("5.0.0")), "rolled back to 4.0.0-1")
		m.want(loadedUnit, overrideUnit)
		downgrade("")

		// With a restart pending.
		m.establish(flagged(product{version: "6.0.0", service: probe + busyFile}))
		m.run("touch /var/busy")
		m.install(flagged(product{version: "7.0.0", service: probe + busyFile}))
		m.pending("busy")
		m.quietly(old)
		m.want(pastGrace+"; acme ping; rm /var/busy", "6.0.0")
		m.releasedStatus("1.0.0")
		m.want("ls /etc/needrestart/conf.d 2>/dev/null | grep acme")

		m.reboot()
		m.releasedStatus("1.0.0")
		m.establish(flagged(product{version: "8.0.0"}))
		m.want("cat /opt/acme/current/lib/added", "mine")
	})
}
