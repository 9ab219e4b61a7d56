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
	m.target = artifact.Target{OS: artifact.Darwin, Arch: artifact.ARM64}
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

// install also waits for the restart, which is always left to a waiter.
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
	m.install(product{version: "2.0.0", service: service})
	m.want("acme version; ls /run/launchd", "2.0.0")

	m.run("/mac/bin/launchctl bootstrap system /Library/LaunchDaemons/com.example.acme.acme.plist; touch /tmp/never-unloads")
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
