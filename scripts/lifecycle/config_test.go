package lifecycle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// configured is a package of two config files, and nothing else.
func configured(version, kind string) product {
	return product{version: version, files: map[string]string{"conf": "default " + version + "\n"}, recipe: fmt.Sprintf(`contents:
  - {src: conf, dst: /etc/acme/edited, type: %[1]q}
  - {src: conf, dst: /etc/acme/untouched, type: %[1]q}
`, kind)}
}

const configs = "cat /etc/acme/edited /etc/acme/untouched"

func TestAnEditedConfigSurvivesEveryPath(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(configured("1.0.0", "config|keep"))
		m.run("echo mine >/etc/acme/edited")
		next := m.offer(configured("2.0.0", "config|keep"))
		m.says(m.quietly(words(m.manager.Install(next...))+" </dev/null"), "keeping the edited /etc/acme/edited")
		m.want(configs, "mine", "default 2.0.0")
		m.sound("2.0.0")

		m.run("rm /etc/acme/untouched")
		m.quietly(m.reinstalling(next))
		m.want(configs, "mine", "default 2.0.0")
		m.install(configured("1.0.0", "config|keep"))
		m.want(configs, "mine", "default 1.0.0")
		m.quietly(m.removing("acme"))
		m.want("ls /etc/acme", strings.Fields(m.pick("edited untouched", "edited"))...)
		m.install(configured("3.0.0", "config|keep"))
		m.want(configs, "mine", "default 3.0.0")
	})
}

func TestChangingAConfigsKindKeepsTheEdits(t *testing.T) {
	for _, kind := range []string{"config", "config|noreplace", "file"} {
		t.Run(kind, func(t *testing.T) {
			withEach(t, func(m *machine) {
				first := configured("1.0.0", kind)
				first.unverified = kind != "config|noreplace"
				m.install(first)
				m.run("echo mine >/etc/acme/edited")
				m.install(configured("2.0.0", "config|keep"))
				m.want(configs+"; ls /etc/acme", "mine", "default 2.0.0", "edited", "untouched")
				m.install(configured("3.0.0", "config|keep"))
				m.want(configs, "mine", "default 3.0.0")
				if kind == "file" {
					return
				}
				m.install(first)
				m.want(configs, "mine", "default 1.0.0")
			})
		})
	}
}

func TestHooksRunOncePerEvent(t *testing.T) {
	withEach(t, func(m *machine) {
		hooked := func(version string) product {
			p := product{version: version, files: map[string]string{}, more: "hooks:"}
			for _, hook := range []string{"before_install", "after_install", "before_upgrade", "after_upgrade", "before_remove", "after_remove", "after_purge"} {
				p.more += fmt.Sprintf("\n  %s: %[1]s", hook)
				p.files[hook] = `echo ` + hook + ` "$OLD_VERSION>$NEW_VERSION" ${BUNDLE:+$(cat "$BUNDLE/lib/version")} ` +
					`$(/opt/acme/current/bin/agent ping 2>/dev/null) >>/tmp/hooks` + "\n[ ! -e /tmp/fail-" + hook + " ]\n"
				p.files[hook] = "export AGENT_SOCKET=/var/lib/acme/agent.sock\n" + p.files[hook]
			}
			p.unverified = true
			return p
		}
		const hooks = "cat /tmp/hooks; rm /tmp/hooks"
		m.install(hooked("1.0.0"))
		m.want(hooks, "before_install >1.0.0-1", "after_install >1.0.0-1 1.0.0")
		m.establish(hooked("2.0.0"))
		m.quietly(m.pick("dpkg-reconfigure acme; ", "") + "/opt/acme/ctl activate")
		m.want(hooks, "before_upgrade 1.0.0-1>2.0.0-1 1.0.0 1.0.0", "after_upgrade 1.0.0-1>2.0.0-1 2.0.0 1.0.0")

		pid := m.run("touch /tmp/fail-before_upgrade; " + mainPID)
		m.fails(m.installing(hooked("3.0.0")), "the before_upgrade hook failed")
		m.sound("2.0.0")
		m.run("mv /tmp/fail-before_upgrade /tmp/fail-after_upgrade; rm /tmp/hooks")
		m.installFails(hooked("3.0.0"), "its after_upgrade hook failed; rolled back to 2.0.0-1")
		m.run(m.pick("dpkg --configure -a; ", "") + "rm /tmp/fail-after_upgrade")
		m.want("acme version; "+mainPID, "2.0.0", pid)
		m.want(hooks, "before_upgrade 2.0.0-1>3.0.0-1 2.0.0 2.0.0", "after_upgrade 2.0.0-1>3.0.0-1 3.0.0 2.0.0")

		// The data was never migrated from 2.0.0.
		m.install(hooked("4.0.0"))
		m.want(hooks, "before_upgrade 2.0.0-1>4.0.0-1 2.0.0 2.0.0", "after_upgrade 2.0.0-1>4.0.0-1 4.0.0 2.0.0")

		m.run("touch /tmp/fail-before_remove")
		m.fails(m.removing("acme"), "the before_remove hook failed")
		m.settled("4.0.0")
		m.run("rm /tmp/fail-before_remove /tmp/hooks")
		m.quietly(m.purging("acme"))
		m.want(hooks, "before_remove 4.0.0-1> 4.0.0 4.0.0", "after_remove 4.0.0-1>"+m.pick("\nafter_purge 4.0.0-1>", ""))
	})
}

func TestRawScriptsKeepTheirInterpreterAndArguments(t *testing.T) {
	withEach(t, func(m *machine) {
		raw := func(version string) product {
			return product{version: version, more: `depends: [bash]
scripts: {preinstall: pre, postinstall: post, preremove: preun, postremove: postun}`, files: map[string]string{
				"pre":    "#!/bin/bash\nwords=(pre \"$@\")\necho \"${words[*]}\" >>/var/log/raw.log\nexit 0",
				"post":   "#!/bin/sh -e\ncat >>/var/log/raw.log <<END_OF_SCRIPT\npost $1 $(acme version)\nEND_OF_SCRIPT\n",
				"preun":  "#!/usr/bin/env bash\necho \"preun $1\" >>/var/log/raw.log\n",
				"postun": "#!/bin/sh\nfalse\necho \"postun $1\" >>/var/log/raw.log\n",
			}}
		}
		m.install(raw("1.0.0"))
		m.install(raw("2.0.0"))
		m.settled("2.0.0")
		m.quietly(m.removing("acme"))
		m.want("paste -sd, /var/log/raw.log", m.pick(
			"pre install,post configure 1.0.0,preun upgrade,pre upgrade 1.0.0-1 2.0.0-1,postun upgrade,post configure 2.0.0,preun remove,postun remove",
			"pre 1,post 1 1.0.0,pre 2,post 2 2.0.0,preun 1,postun 1,preun 0,postun 0"))
	})
}

func TestARawScriptCanUseDebconf(t *testing.T) {
	t.Parallel()
	m := boot(t, artifact.Deb)
	m.install(product{version: "1.0.0", more: "depends: [debconf]\nscripts: {postinstall: post}\ndeb: {scripts: {templates: templates}}", files: map[string]string{
		"templates": "Template: acme/server\nType: string\nDefault: example.com\nDescription: Server:\n",
		"post":      "#!/bin/sh\nset -e\n. /usr/share/debconf/confmodule\ndb_get acme/server\necho \"$1 $RET\" >>/var/log/answer.log\n",
	}})
	m.want("cat /var/log/answer.log; acme ping", "configure example.com", "1.0.0")
}
