package lifecycle

// A rollback restores what worked.

import (
	"cmp"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

func TestAnUnhealthyVersionIsRolledBack(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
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
		m.installFails(product{version: "3.0.0", service: noProbe, files: map[string]string{"tree/bin/agent": "#!/bin/sh\nexit 1\n"}},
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
		m.establish(product{version: "1.0.0"})
		m.says(m.quietly("acme fork "+m.installing(sick("2.0.0"))), "job finished on 1.0.0 with status 0")
		m.await("/opt/acme/ctl status | grep 'rolled back to 1.0.0-1'")
		m.idle()
		m.serves("1.0.0")
		m.sound("2.0.0")
	})
}

func TestRollbackAndActivateByHand(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		m.fails("/opt/acme/ctl rollback", "there is no earlier good version")
		m.establish(product{version: "2.0.0"})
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
		m.settled("3.0.0")
		// 2.0.0 lacks the command that the packaged unit starts, but has a unit of its own.
		m.run("/opt/acme/ctl rollback")
		m.serves("2.0.0")
		m.run("/opt/acme/ctl activate")
		m.settled("3.0.0")
		m.want(overrides)

		m.run("echo 99 >/opt/acme/.state/format")
		m.fails("/opt/acme/ctl gc", "format 99")
	})
}

func TestRollbackCanBeTurnedOff(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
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
		m.says(m.install(crashing("1.0.0")), "acme did not become healthy on its first start")
		m.sound("1.0.0")

		// With this, systemd gives up, and only the upgrade can start it.
		m.dropIn("[Service]\nRestart=no\n")
		m.run("systemctl restart acme")
		m.await("systemctl is-failed acme")
		m.fails("/opt/acme/ctl status", "acme is crashed")
		m.install(product{version: "2.0.0"})
		m.settled("2.0.0")
	})
}

func TestARebootDoesNotMakeAVersionGood(t *testing.T) {
	withEach(t, func(m *machine) {
		m.establish(product{version: "1.0.0"})
		unchecked := sick("2.0.0")
		unchecked.service = "health: {command: [acme-health], timeout: 1h, stable_for: 1s}\nrestart: never"
		m.install(unchecked)
		m.reboot()
		m.serves("2.0.0")
		m.installFails(sick("3.0.0"), "rolled back to 1.0.0-1")
		m.serves("1.0.0")
	})
}

const (
	overrideUnit = "/usr/local/lib/systemd/system/acme.service"
	overrides    = "find /usr/local/lib/systemd ! -type d 2>/dev/null"
	loadedUnit   = "systemctl show --value -p FragmentPath acme | sed s,^/lib,/usr/lib,"
	packagedUnit = "/usr/lib/systemd/system/acme.service"
)

// flagged is a version whose program starts only with the flag that its own unit gives it.
func flagged(p product) product {
	p.daemon = `[ "$1" = --for-` + p.version + " ] && " + serve
	p.recipe = agentBundle + indent(p.bundle, "  ") + "commands: {acme-daemon: bin/daemon}\nservices:\n  - name: acme\n" +
		indent("command: [acme-daemon, --for-"+p.version+"]\n"+cmp.Or(p.service, probe), "    ")
	return p
}

func TestARollbackRestoresTheUnit(t *testing.T) {
	withEach(t, func(m *machine) {
		rollBack := func(version, restored string) {
			m.Helper()
			m.installFails(flagged(sick(version)), "rolled back to "+restored+"-1")
			m.serves(restored)
			m.want(loadedUnit, overrideUnit)
		}
		packaged := func(version string) {
			m.Helper()
			m.settled(version)
			m.want(loadedUnit+"; "+overrides, packagedUnit)
		}
		m.establish(flagged(product{version: "1.0.0"}))
		m.dropIn("[Service]\nEnvironment=LOCAL=yes\n")
		rollBack("2.0.0", "1.0.0")
		m.says(m.run("head -n 3 "+overrideUnit), "pkgtool")
		m.run(m.pick("dpkg --configure -a", "true"))
		m.sound("2.0.0")
		m.reboot()
		m.serves("1.0.0")
		m.want("systemctl is-enabled acme; acme run printenv LOCAL | head -n 1", "enabled", "yes")

		m.install(flagged(product{version: "3.0.0"}))
		packaged("3.0.0")

		rollBack("4.0.0", "3.0.0")
		m.install(flagged(product{version: "1.5.0"}))
		packaged("1.5.0")

		rollBack("5.0.0", "1.5.0")
		m.quietly(m.removing("acme"))
		m.want("systemctl is-active acme || find /etc/systemd -name acme.service; "+overrides, "inactive")

		// An ordinary package has no script that could delete it.
		m.establish(flagged(product{version: "6.0.0"}))
		rollBack("7.0.0", "6.0.0")
		m.install(product{version: "8.0.0", unverified: true, files: map[string]string{"unit": ownUnit},
			recipe: "contents: [{src: tree/bin/agent, dst: /usr/bin/acme}, {src: unit, dst: " + packagedUnit + "}]"})
		m.want("systemctl daemon-reload; "+loadedUnit+"; "+overrides, packagedUnit)
	})
}

func TestARollbackLeavesAnAdministratorsUnitAlone(t *testing.T) {
	withEach(t, func(m *machine) {
		versioned := func(p product) product {
			p.service = cmp.Or(p.service, probe) + "\nenv: {RELEASE: v" + p.version + "}"
			return p
		}
		m.establish(versioned(product{version: "1.0.0"}))
		m.write(overrideUnit, ownUnit)
		m.run("chmod 644 " + overrideUnit + "; systemctl daemon-reload")
		m.installFails(versioned(sick("2.0.0")), "rolled back to 1.0.0-1")
		m.serves("1.0.0")
		m.want("cat "+overrideUnit, strings.TrimSpace(ownUnit))
		m.establish(versioned(product{version: "3.0.0"}))
		m.quietly(m.purging("acme"))
		m.want("cat "+overrideUnit, strings.TrimSpace(ownUnit))
	})
}

func TestARollbackRestoresUneditedConfigOnly(t *testing.T) {
	withEach(t, func(m *machine) {
		// Its program refuses another version's keys.
		strict := func(version, health string) product {
			return product{version: version, service: health, files: map[string]string{"conf": "default " + version + "\n"},
				daemon: "grep -qx 'default " + version + "' /etc/acme/untouched && " + serve, more: `contents:
  - {src: conf, dst: /etc/acme/edited, type: config|keep}
  - {src: conf, dst: /etc/acme/edited-on-trial, type: config|keep}
  - {src: conf, dst: /etc/acme/untouched, type: config|keep, file_info: {group: daemon, mode: 0640}}`}
		}
		const all = configs + " /etc/acme/edited-on-trial /var/lib/acme/data"
		m.establish(strict("1.0.0", probe))
		m.run("echo mine >/etc/acme/edited")
		m.install(strict("2.0.0", longTrial))
		m.run("echo also mine >/etc/acme/edited-on-trial; echo migrated >/var/lib/acme/data")
		m.crash("acme")
		m.rolledBack("2.0.0", "acme crashed", "1.0.0")
		m.want(all+"; stat -c '%G %a' /etc/acme/untouched", "mine", "default 1.0.0", "also mine", "migrated", "daemon 640")

		// What a rollback put back does not count as an edit.
		m.run("/opt/acme/ctl activate")
		m.serves("2.0.0")
		m.run("/opt/acme/ctl rollback")
		m.serves("1.0.0")
		m.establish(strict("3.0.0", probe))
		m.want(all, "mine", "default 3.0.0", "also mine", "migrated")
	})
}

func TestTheFleetCanSeeARollback(t *testing.T) {
	withEach(t, func(m *machine) {
		hooked := func(p product) product {
			p.more = "hooks: {after_rollback: hook}"
			p.files = map[string]string{"hook": `export AGENT_SOCKET=/var/lib/acme/agent.sock
echo "$OLD_VERSION>$NEW_VERSION $(cat "$BUNDLE/lib/version" /opt/acme/current/lib/version | xargs)" >>/var/log/hooks
echo "$REASON" >/var/log/reason
"$BUNDLE/bin/agent" ping >/var/log/served 2>&1 || true
[ ! -e /tmp/fail ]
`}
			return p
		}
		exactly := func(want report) {
			m.Helper()
			got := m.status()
			got.SecondsLeft, got.Failure, got.Pending = min(got.SecondsLeft, 1), "", append([]string(nil), got.Pending...)
			if !reflect.DeepEqual(got, want) {
				m.Fatalf("the status is\n%+v, want\n%+v", got, want)
			}
		}
		acme := func(version, trial string) []serviceReport {
			return []serviceReport{{Name: "acme", Unit: "acme.service", State: "running", Version: version, Trial: trial}}
		}
		m.establish(hooked(product{version: "1.0.0"}))
		exactly(report{OK: true, Installed: "1.0.0-1", Active: "1.0.0-1", State: "good", Services: acme("1.0.0-1", "passed")})
		m.install(hooked(product{version: "2.0.0", service: longTrial}))
		exactly(report{OK: true, Installed: "2.0.0-1", Active: "2.0.0-1", State: "trial", SecondsLeft: 1,
			RollbackTarget: "1.0.0-1", Services: acme("2.0.0-1", "up")})

		m.crash("acme")
		m.rolledBack("2.0.0", "acme crashed", "1.0.0")
		m.idle()
		exactly(report{Installed: "2.0.0-1", Active: "1.0.0-1", State: "good", Services: acme("1.0.0-1", "up")})
		m.want("cat /var/log/hooks; cut -d ' ' -f 1-2 /var/log/reason", "2.0.0-1>1.0.0-1 1.0.0 1.0.0", "acme crashed")

		// The hook runs before the restart, and its failure does not stop that.
		m.run("rm /var/log/hooks; touch /tmp/fail")
		bad := hooked(sick("3.0.0"))
		bad.files["tree/sick"] = ""
		m.installFails(bad, "after_rollback hook failed", "rolled back to 1.0.0-1")
		m.serves("1.0.0")
		m.want("cat /var/log/hooks /var/log/reason /var/log/served",
			"3.0.0-1>1.0.0-1 1.0.0 1.0.0", "acme did not become healthy", "3.0.0")

		log := m.run("cat /opt/acme/.state/log")
		decisions := "(?s)" + strings.Join([]string{
			"1.0.0-1 passed its trial", "2.0.0-1 is active", "starting acme.service from 2.0.0-1",
			"2.0.0-1 failed: acme crashed", "rolled back to 1.0.0-1",
			"3.0.0-1 failed: acme did not become healthy; rolled back to 1.0.0-1", "starting acme.service from 1.0.0-1",
		}, ".*")
		if !regexp.MustCompile(decisions).MatchString(log) {
			m.Fatalf("want %s in the log:\n%s", decisions, log)
		}
	})
}
