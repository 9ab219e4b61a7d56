package lifecycle

import (
	"strings"
	"testing"
)

// salt is a common package with the bundle, and a package for each of two services.
func salt(version string) product {
	return product{version: version, files: map[string]string{"hook": "echo \"$NEW_VERSION $(cat \"$BUNDLE/lib/version\")\" >>/var/log/hooks.log\n"}, recipe: agentBundle + `packages:
  - name: acme-minion
    hooks: {after_upgrade: hook}
    services: [{name: acme, command: [acme, serve], ` + probe + `}]
  - name: acme-master
    commands: {acme-master: bin/agent}
    services:
      - name: acme-master
        command: [acme-master, serve]
        env: {AGENT_SOCKET: /run/master.sock}
        health: {command: [/bin/sh, -c, "[ ! -e ${BUNDLE}/sick ] && acme-master-ping"], timeout: 10s, stable_for: 1s}
`}
}

func TestSplitPackagesChangeVersionTogether(t *testing.T) {
	withEach(t, func(m *machine) {
		m.write("/usr/bin/acme-master-ping", "#!/bin/sh\nAGENT_SOCKET=/run/master.sock exec /opt/acme/current/bin/agent ping\n")
		const both = "acme ping; acme-master-ping"
		first := m.offer(salt("1.0.0"))
		common, minion, master := 0, 1, 2
		m.quietly(words(m.manager.Install(first[common], first[minion])))
		pid := m.run(mainPID)
		m.quietly(words(m.manager.Install(first[master])))
		m.want(both+"; "+mainPID, "1.0.0", "1.0.0", pid)

		m.says(m.quietly("acme fork "+m.installing(salt("2.0.0"))), "job finished on 1.0.0 with status 0")
		m.settled("2.0.0")
		m.want(both+"; cat /var/log/hooks.log", "2.0.0", "2.0.0", "2.0.0-1 2.0.0")
		m.keeps("1.0.0", "2.0.0")

		bad := salt("3.0.0")
		bad.files["tree/sick"] = ""
		bad.recipe = strings.Replace(bad.recipe, probe, "health: {command: [acme, ping], stable_for: 1s}", 1)
		m.installFails(bad, "acme-master did not become healthy; rolled back to 2.0.0-1")
		m.run(m.pick("dpkg --configure -a", "true"))
		m.want(both, "2.0.0", "2.0.0")

		// The master stays behind, which holds the others back until it is removed.
		fourth := m.offer(salt("4.0.0"))
		m.quietly(m.pick("dpkg -i --force-depends ", "rpm -U --nodeps ") + words(fourth[:master]))
		m.want("acme version; "+both, "2.0.0", "2.0.0", "2.0.0")
		m.quietly(m.pick("dpkg -r ", "rpm -e ") + "acme-master")
		m.settled("4.0.0")
		m.want("systemctl is-active acme-master", "inactive")

		m.quietly(m.purging("acme", "acme-minion", "acme-master"))
		m.want("systemctl is-active acme || ls -d /opt/acme /var/lib/pkgtool 2>/dev/null", "inactive")
	})
}

const ownUnit = `[Unit]
Description=Brought along
[Service]
ExecStart=/usr/bin/acme serve
[Install]
WantedBy=multi-user.target
`

func TestAServiceWithoutABundle(t *testing.T) {
	withEach(t, func(m *machine) {
		plain := func(version string) product {
			return product{version: version, files: map[string]string{"unit": ownUnit}, recipe: `contents: [{src: tree/bin/agent, dst: /usr/bin/acme}]
services: [{name: acme, systemd: {file: unit}, health: {command: [/usr/bin/acme, ping], timeout: 60s, stable_for: 1s}}]`}
		}
		m.install(plain("1.0.0"))
		m.want("acme ping; cat /usr/lib/systemd/system/acme.service", "1.0.0", strings.TrimSpace(ownUnit))
		m.install(plain("2.0.0"))
		m.want("acme ping", "2.0.0")
		m.says(m.quietly("acme fork "+m.installing(plain("3.0.0"))), "job finished on 2.0.0 with status 0")
		m.serves("3.0.0")
		m.await("/usr/lib/pkgtool/acme/ctl status")
		m.fails("/usr/lib/pkgtool/acme/ctl rollback", "without a bundle")
		m.sound("3.0.0")
		m.quietly(m.removing("acme"))
		m.want("systemctl is-active acme || ls -d /usr/lib/pkgtool 2>/dev/null", "inactive")
	})
}

func TestAVersionCanAddAndDropServices(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0"})
		m.install(product{version: "2.0.0", recipe: agentBundle + `services: [{name: renamed, command: [acme, serve], ` + probe + `}]`})
		m.settled("2.0.0")
		m.want("ls /etc/systemd/system/multi-user.target.wants; systemctl is-active acme", "renamed.service", "inactive")

		// Moving to another package is neither a removal nor a first install.
		m.run("systemctl disable --quiet renamed")
		m.install(product{version: "3.0.0", recipe: agentBundle + `packages:
  - {name: acme-minion, replaces: ["acme < 3"], services: [{name: renamed, command: [acme, serve], ` + probe + `}]}`})
		m.want("acme ping; systemctl is-enabled renamed", "3.0.0", "disabled")
	})
}

func TestAProductCanBeRenamed(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0"})
		renamed := product{name: "acme2", version: "2.0.0", bundle: "prefix: /opt/acme", more: "conflicts: [acme]\nreplaces: [acme]"}
		m.says(m.quietly("acme fork "+m.installing(renamed)), "job finished on 1.0.0 with status 0")
		m.settled("2.0.0")
		m.want("systemctl is-enabled acme; ls /opt/acme/.packages /opt/acme/.state/packages | grep -v : | xargs", "enabled", "acme2 acme2")
	})
}

func TestCapabilities(t *testing.T) {
	withEach(t, func(m *machine) {
		for _, version := range []string{"1.0.0", "2.0.0"} {
			m.install(product{version: version, recipe: `contents:
  - {src: tree/bin/agent, dst: /usr/libexec/acme/ping, file_info: {capabilities: cap_net_raw=ep}}`})
			m.want("getcap /usr/libexec/acme/ping", "/usr/libexec/acme/ping cap_net_raw=ep")
			m.sound(version)
		}
	})
}

func TestTheFirstUpgradeFromAnOrdinaryPackage(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0", unverified: true, files: map[string]string{"unit": ordinaryUnit}, recipe: `contents:
  - {src: tree, dst: /opt/acme, type: tree}
  - {src: unit, dst: /lib/systemd/system/acme.service}`})
		m.run(`systemctl daemon-reload; systemctl start acme; cd /opt/acme
			mkdir data lib/1.0.0/__pycache__; echo mine >data/file; touch lib/1.0.0/__pycache__/module.pyc`)
		m.await(ordinaryAgent + "ping")
		m.run("sleep infinity </opt/acme/lib/version >/dev/null 2>&1 & echo $! >/tmp/holder")

		m.write("/tmp/job", m.installing(product{version: "2.0.0", bundle: "migrate_from: /opt/acme"})+"\ncat /opt/acme/lib/1.0.0/module")
		m.says(m.quietly(ordinaryAgent+"fork sh -e /tmp/job"), "1.0.0\njob finished on 1.0.0 with status 0")
		m.serves("2.0.0")
		m.await("/opt/acme/ctl status")
		m.want("cat /opt/acme/lib/version; systemctl is-enabled acme", "1.0.0", "disabled")

		m.run("kill $(cat /tmp/holder)")
		m.idle()
		m.want("cd /opt/acme; ls . bin | xargs; cat data/file", ".: bin ctl current data dist versions bin: acme acme-health acme-reader", "mine")
		m.sound("2.0.0")
	})
}
