package lifecycle

import (
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

func TestTheAdministratorsChoicesAreRespected(t *testing.T) {
	withEach(t, func(m *machine) {
		const state = "systemctl is-enabled acme || true; systemctl is-active acme"
		m.install(product{version: "1.0.0"})

		m.run("systemctl disable --quiet acme")
		m.install(product{version: "2.0.0"})
		m.want("acme ping; "+state, "2.0.0", "disabled", "active")

		// A service that exits badly when it is stopped is still a stopped one.
		m.run("systemctl enable --quiet acme; kill -STOP $(" + mainPID + "); systemctl stop --no-block acme; systemctl kill -s KILL acme || true")
		m.await("! systemctl is-active acme | grep activ.ting")
		m.install(product{version: "3.0.0"})
		m.fails("acme ping")
		m.run("systemctl reset-failed")
		m.install(product{version: "4.0.0"})
		m.want("acme version; "+state, "4.0.0", "enabled", "inactive")
		m.run("/opt/acme/ctl status; systemctl start acme")

		m.write("/usr/sbin/policy-rc.d", "#!/bin/sh\nexit 101\n")
		m.serves("4.0.0")
		m.install(product{version: "5.0.0"})
		m.want("acme version; acme ping", "5.0.0", "4.0.0")
		m.run("systemctl stop acme")
		m.quietly(m.removing("acme"))
		m.install(product{version: "5.0.0"})
		m.want(state, "enabled", "inactive")

		m.run("rm /usr/sbin/policy-rc.d; systemctl mask --quiet acme")
		m.install(product{version: "6.0.0"})
		m.want(state, "masked", "inactive")
		m.quietly(m.removing("acme"))
		m.install(product{version: "6.0.0"})
		m.want(state, "masked", "inactive")

		m.run("systemctl unmask --quiet acme")
		m.quietly(m.removing("acme"))
		m.install(product{version: "7.0.0", service: noProbe + "\nstart: false"})
		m.want(state, "disabled", "inactive")
	})
}

const withUserAndConfig = `
users: [{name: acme, home: /var/lib/acme}]
contents: [{src: conf, dst: /etc/acme/acme.conf, type: config|keep, file_info: {group: acme, mode: 0640}}]`

func imageProduct(version string) product {
	return product{version: version, service: probe + "\nuser: acme", more: withUserAndConfig, files: map[string]string{"conf": version}}
}

// The image is this container's own root, entered through a bind mount: once
// bare, and once with the running systemd's /run and /proc in view.
func TestAnImageBuiltInAChrootBootsWithTheService(t *testing.T) {
	withEach(t, func(m *machine) {
		m.run("mkdir /run/image; mount --bind / /run/image; mount --bind /dev /run/image/dev")
		m.quietly("chroot /run/image " + m.bare(m.offer(imageProduct("1.0.0"))))
		m.run("mount --bind /run /run/image/run; mount --bind /proc /run/image/proc")
		m.quietly("chroot /run/image " + m.bare(m.offer(imageProduct("2.0.0"))))
		m.want("systemctl is-active acme || acme version", "inactive", "2.0.0")

		m.reboot()
		m.settled("2.0.0")
		// What came with the image can be gone back to.
		bad := imageProduct("3.0.0")
		bad.service, bad.files["tree/sick"] = sick("").service+"\nuser: acme", ""
		m.installFails(bad, "rolled back to 2.0.0-1")
	})
}

func TestDpkgRoot(t *testing.T) {
	t.Parallel()
	m := boot(t, artifact.Deb)
	const dpkg = "dpkg --root='/srv/new root' --force-script-chrootless --force-depends "
	m.run(`cd /srv; mkdir -p 'new root/var/lib/dpkg' 'new root/etc'; cp /etc/passwd /etc/group /etc/shadow /etc/gshadow /etc/login.defs 'new root/etc'`)
	for _, version := range []string{"1.0.0", "2.0.0"} {
		m.quietly(dpkg + "-i " + words(m.offer(imageProduct(version))))
	}
	m.want(`cd '/srv/new root'; readlink opt/acme/current; cat etc/acme/acme.conf; echo; ls etc/systemd/system/multi-user.target.wants
		[ "$(stat -c %g etc/acme/acme.conf var/lib/acme | uniq)" = "$(grep ^acme: etc/group | cut -d: -f3)" ] && echo owned`,
		"versions/2.0.0-1.2", "2.0.0", "acme.service", "owned")
	m.want("getent passwd acme; exit 0")
	m.want("ls -d /opt/acme /etc/acme /var/lib/acme /var/lib/pkgtool /etc/systemd/system/*/acme.service 2>/dev/null")
	m.quietly(dpkg + "-P acme")
	m.want("cd '/srv/new root'; find . -name '*acme*' -o -name pkgtool", "./var/lib/acme")
}

// Every other test runs under dash, which is Debian's /bin/sh.
func TestOtherShells(t *testing.T) {
	t.Parallel()
	for name, format := range map[string]artifact.Format{"bash": artifact.RPM, "busybox": artifact.Deb} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := boot(t, format)
			m.run(`shell=$(command -v ` + name + `); ln -sf "$shell" /bin/sh`)
			full := func(p product) product {
				p.more = withUserAndConfig + "\nhooks: {before_upgrade: hook, after_upgrade: hook, after_remove: hook}"
				p.bundle, p.files["conf"], p.files["hook"] = "keep: 1", p.version, "echo $OLD_VERSION:$NEW_VERSION >>/var/log/hooks.log\n"
				return p
			}
			m.install(full(product{version: "1.0.0", files: map[string]string{}}))
			m.says(m.quietly("acme fork "+m.installing(full(product{version: "2.0.0", files: map[string]string{}}))), "job finished on 1.0.0")
			m.settled("2.0.0")
			m.keeps("2.0.0")
			m.run("echo mine >/opt/acme/current/lib/added")
			m.installFails(full(sick("3.0.0")), "rolled back to 2.0.0-1")
			m.serves("2.0.0")
			m.install(full(product{version: "4.0.0", service: longTrial, files: map[string]string{}}))
			m.want("cat /opt/acme/current/lib/added", "mine")
			m.crash("acme")
			m.rolledBack("4.0.0", "acme crashed", "2.0.0")
			m.idle()
			m.run("rm /opt/acme/current/lib/added")
			m.quietly("acme fork " + m.purging("acme"))
			m.await("[ ! -e /opt/acme ]")
			m.want("ls /etc/acme 2>/dev/null || uniq /var/log/hooks.log",
				"1.0.0-1:2.0.0-1", "2.0.0-1:3.0.0-1", "3.0.0-1:4.0.0-1", "4.0.0-1:")
		})
	}
}
