package lifecycle

import (
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// mac is a container with stand-ins for launchd, Installer and the BSD tools.
// It shows that the scripts agree with Apple's manuals as the stand-ins read
// them. It is no Mac, and its "native" programs are Linux's.
type mac struct{ *machine }

const (
	label  = "system/com.example.acme.acme"
	macCtl = "PATH=/mac/bin /opt/acme/ctl "
)

func bootMac(t *testing.T) mac {
	t.Parallel()
	fixtures.Need(t, "bsdtar", "pax", "lsof", "pgrep", "/usr/bin/python3")
	m := mac{boot(t, artifact.Pkg)}
	m.target, m.ctl = artifact.Target{OS: artifact.Darwin, Arch: artifact.ARM64}, macCtl
	for _, name := range []string{"tool", "launchctl", "installer", "pkgutil", "dscl", "setup"} {
		m.write("/mac/bin/"+name, testdata(t, "macos/"+name+".sh"))
	}
	m.run("/mac/bin/setup")
	return m
}

func (m mac) installing(p product) string {
	m.Helper()
	p.unverified = true
	return "/mac/bin/installer " + words(m.offer(p))
}

// install also waits for the restart and the trial, which are always left to a watcher.
func (m mac) install(p product) {
	m.Helper()
	m.quietly(m.installing(p))
	m.finished()
}

func (m mac) finished() {
	m.Helper()
	m.await("! ls /run/launchd | grep waiter")
	m.want("cat /tmp/not-on-macos 2>/dev/null")
}

func TestLaunchdLifecycle(t *testing.T) {
	m := bootMac(t)
	full := func(p product) product {
		p.bundle = "keep: 1"
		p.service += "\nuser: acme\nenv: {RELEASE: v" + p.version + "}"
		p.files["conf"], p.files["hook"] = "default "+p.version+"\n", "echo $OLD_VERSION:$NEW_VERSION >>/tmp/hooks\n"
		p.more = `users: [{name: acme, home: /var/lib/acme}]
hooks: {after_install: hook, after_upgrade: hook, before_remove: hook, after_purge: hook}
contents:
  - {src: conf, dst: /etc/acme/edited, type: config}
  - {src: conf, dst: /etc/acme/untouched, type: config|noreplace}
  - {src: conf, dst: /Library/Acme/owned, file_info: {owner: acme, group: acme}}`
		return p
	}
	good := func(version string) product {
		return full(product{version: version, service: busyProbe, files: map[string]string{}})
	}
	// An override from an earlier life must not stop a first install.
	m.run("/mac/bin/launchctl disable " + label)
	m.install(good("1.0.0"))
	m.want("acme ping; stat -c %U /var/lib/acme /var/log/acme/acme.log /Library/Acme/owned", "1.0.0", "_acme", "_acme", "_acme")

	m.run("echo mine >/etc/acme/edited")
	stop := m.reading(launchingReader)
	m.install(good("2.0.0"))
	m.want("acme ping; acme run printenv RELEASE | head -n 1; "+configs, "2.0.0", "v2.0.0", "mine", "default 2.0.0")
	m.keeps("1.0.0", "2.0.0")
	stop()
	m.run(macCtl + "status; " + macCtl + "gc")
	m.keeps("2.0.0")

	m.install(full(sick("3.0.0")))
	m.serves("2.0.0")
	m.fails(macCtl+"status", "rolled back to 2.0.0-1")

	m.quietly(macCtl + "uninstall --purge")
	m.finished()
	m.want("ls -d /opt/acme /etc/acme /usr/local/bin/acme* /Library/LaunchDaemons/* /Library/Acme /var/db/pkgtool /var/db/receipts/* /run/launchd/* 2>/dev/null")
	m.want("paste -sd ' ' /tmp/hooks; id -un _acme", ":1.0.0 1.0.0:2.0.0 2.0.0:3.0.0 3.0.0: 3.0.0:", "_acme")
}

// crash kills the daemon, as a fault of its own would.
func (m mac) crash() {
	m.Helper()
	m.machine.crash(strings.TrimPrefix(label, "system/"))
}

// beginTrial installs a version whose trial outlasts the test.
func (m mac) beginTrial(p product) {
	m.Helper()
	m.quietly(m.installing(p))
	m.serves(p.version)
	m.onTrial(p.version)
}

func TestLaunchdTrialAndLateRollback(t *testing.T) {
	m := bootMac(t)
	m.install(product{version: "1.0.0"})
	m.passed("1.0.0")

	m.beginTrial(product{version: "2.0.0", service: longTrial})
	m.says(m.run(macCtl+"status"), "trial:")
	m.crash()
	m.rolledBack("2.0.0", "acme crashed", "1.0.0")
	m.finished()

	// An administrator's restart is no failure, and a late rollback waits for a job.
	m.beginTrial(countedProbe("3.0.0", "busy: {command: [acme, busy]}"))
	m.run("/mac/bin/launchctl kickstart -k " + label)
	m.probed(2)
	m.onTrial("3.0.0")
	finish := m.working("3.0.0")
	m.run("echo 3.0.0 >/tmp/unwell")
	m.rejected("3.0.0", "health", "1.0.0")
	m.want(pastGrace+"; acme ping", "3.0.0")
	finish()
	m.serves("1.0.0")
	m.finished()
}

func TestLaunchdTrialSurvivesAReboot(t *testing.T) {
	m := bootMac(t)
	m.install(product{version: "1.0.0"})
	m.beginTrial(product{version: "2.0.0", service: longTrial})
	m.reboot()
	m.run("for plist in /Library/LaunchDaemons/*.plist; do /mac/bin/launchctl bootstrap system $plist; done")
	m.serves("2.0.0")
	m.onTrial("2.0.0")
	m.crash()
	m.rolledBack("2.0.0", "acme crashed", "1.0.0")
	m.finished()
}

func TestLaunchdRollbackRestoresThePlistAndCarriesAddedFiles(t *testing.T) {
	m := bootMac(t)
	const flag = "grep -o -e '--for-[0-9.]*' /Library/LaunchDaemons/com.example.acme.acme.plist"
	m.install(flagged(withPlugins(product{version: "1.0.0"})))
	m.run(addFiles)
	added := m.run(showAdded)

	m.install(flagged(withPlugins(sick("2.0.0"))))
	m.rolledBack("2.0.0", "acme did not become healthy", "1.0.0")
	m.want(flag, "--for-1.0.0")
	m.want(showAdded, added)

	for _, version := range []string{"3.0.0", "4.0.0"} {
		m.install(flagged(withPlugins(product{version: version})))
		m.want("acme ping; "+flag, version, "--for-"+version)
		m.want(showAdded, added)
	}
	m.keeps("4.0.0")

	m.says(m.quietly(macCtl+"uninstall --purge"), "/opt/acme/versions/added")
	m.finished()
	m.want("ls /Library/LaunchDaemons")
	m.install(withPlugins(product{version: "5.0.0"}))
	m.want(showAdded, added)
}

func TestLaunchdSelfUpgradeAndUninstall(t *testing.T) {
	m := bootMac(t)
	m.install(product{version: "1.0.0"})
	// The job outlasts the waiter's grace.
	m.says(m.quietly("acme fork sh -c "+words([]string{m.installing(product{version: "2.0.0"}) + "; sleep 4"})), "job finished on 1.0.0 with status 0")
	m.finished()
	m.want("acme ping", "2.0.0")

	m.run("/mac/bin/launchctl disable " + label)
	m.install(product{version: "3.0.0"})
	m.want("acme ping; /mac/bin/launchctl print-disabled system", "3.0.0", "\t\"com.example.acme.acme\" => disabled")

	m.says(m.quietly("acme fork env "+macCtl+"uninstall"), "job finished on 3.0.0 with status 0")
	m.finished()
	m.want("ls -d /opt/acme /run/launchd/* 2>/dev/null")
}

func TestLaunchdStoppedAndStuckDaemons(t *testing.T) {
	m := bootMac(t)
	service := probe + "\nstop_timeout: 1s"
	m.install(product{version: "1.0.0", service: service})
	m.run("/mac/bin/launchctl bootout " + label)
	m.await("! /mac/bin/launchctl print " + label)
	m.quietly(m.installing(product{version: "2.0.0", service: service}))
	m.want(pastGrace+"; acme version; ls /run/launchd | grep -v waiter", "2.0.0")

	// The watcher has stayed for the trial, which begins with this start.
	m.run("/mac/bin/launchctl bootstrap system /Library/LaunchDaemons/com.example.acme.acme.plist")
	m.finished()
	m.passed("2.0.0")
	m.run("touch /tmp/never-unloads")
	m.says(m.run(macCtl+"uninstall"), "could not stop com.example.acme.acme")
}

func TestLaunchdTextArrivesAsTyped(t *testing.T) {
	m := bootMac(t)
	p := awkwardProduct("1.0.0", "")
	// launchd has no way to read a file for a daemon that may not.
	p.recipe = strings.Replace(p.recipe, "mode: 0600", "mode: 0640, group: acme", 1)
	m.install(p)
	m.want("cat /tmp/seen; ls /tmp/ran 2>/dev/null", seen()...)
}

func TestAUniversalBundleGetsTheMachinesOwnSide(t *testing.T) {
	m := bootMac(t)
	m.target.Arch = artifact.Universal
	sides := func(version string) product {
		p := product{version: version, files: map[string]string{}, recipe: "bundle: {src: 'side-${ARCH}'}"}
		for _, arch := range []string{"amd64", "arm64"} {
			p.files["side-"+arch+"/lib/shared"] = "both\n"
			p.files["side-"+arch+"/lib/differs"] = arch + "\n"
			p.files["side-"+arch+"/only-"+arch+"/link"] = "-> ../lib/differs"
		}
		return p
	}
	const tree = "cd /opt/acme/current; ls . .pkgtool | xargs; cat lib/shared only-*/link; readlink only-*/link; stat -c %h lib/differs"
	m.install(sides("1.0.0"))
	m.want(tree, ".: lib only-amd64 .pkgtool: manifest", "both", "amd64", "../lib/differs", "2")
	m.run("echo 1 >/tmp/apple-silicon")
	m.install(sides("2.0.0"))
	m.want(tree, ".: lib only-arm64 .pkgtool: manifest", "both", "arm64", "../lib/differs", "2")
}
