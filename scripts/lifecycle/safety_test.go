package lifecycle

import (
	"encoding/json"
	"strings"
	"testing"
)

// awkward holds what a shell, systemd or XML would otherwise act on.
const awkward = "a  b 'c' \"d\" $HOME $(touch /tmp/ran) `touch /tmp/ran` %n %% <&> * ; \\n é \\"

func asYAML(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// awkwardProduct's service writes its arguments, environment and directory to /tmp/seen.
func awkwardProduct(version, extraArgument string) product {
	name := strings.ReplaceAll(awkward, "/", "_")
	recipe := strings.NewReplacer("@text@", asYAML(awkward), "@config@", asYAML("/etc/acme/"+name), "@extra@", extraArgument).Replace(`bundle:
  src: tree
  prefix: /opt/ac me $x %n
  keep: 1
  env: {FROM_BUNDLE: @text@, SEARCH: "${BUNDLE}/lib:${SEARCH}"}
  commands: {acme: [bin/show, @text@]}
services:
  - name: acme
    description: @text@
    command: [acme, @text@, ";", ""@extra@]
    env: {FROM_SERVICE: @text@}
    env_file: @config@
    working_dir: /var/lib/ac me %n
    health: {command: [/bin/sh, -c, '[ "$1" = "$FROM_SERVICE" ] && [ "$FROM_FILE" = "x y" ] && [ -e /tmp/seen ]', sh, @text@], stable_for: 1s}
    user: acme
users: [{name: acme, home: /var/lib/ac me %n}]
contents: [{src: conf, dst: @config@, type: config|keep, file_info: {mode: 0600}}]
`)
	return product{version: version, recipe: recipe, files: map[string]string{
		"conf": "# A comment\nFROM_FILE=\"x y\"\n", "tree/lib/" + name: "odd", "tree/-rf": "", "tree/bin/show": `#!/bin/sh
printf '[%s]\n' "$@" "$FROM_BUNDLE" "$FROM_SERVICE" "${FROM_FILE-}" "${SEARCH##*/}" "${PWD##*/}" >/tmp/seen.new
mv /tmp/seen.new /tmp/seen
exec sleep 1000
`}}
}

func seen(arguments ...string) []string {
	lines := append(append([]string{awkward, awkward, ";", ""}, arguments...), awkward, awkward, "x y", "lib", "ac me %n")
	for i, line := range lines {
		lines[i] = "[" + line + "]"
	}
	return lines
}

func TestTextArrivesAsTyped(t *testing.T) {
	withEach(t, func(m *machine) {
		const prefix = `'/opt/ac me $x %n'`
		m.install(awkwardProduct("1.0.0", ""))
		m.want("cat /tmp/seen; rm /tmp/seen", seen()...)
		m.want("systemctl show --value -p Description acme; cat "+prefix+"/current/lib/a*", awkward, "odd")

		// ${BUNDLE} moves the command from the unit to a stub.
		second := awkwardProduct("2.0.0", `, "${BUNDLE}/'$y'"`)
		second.recipe = strings.Replace(second.recipe, "    user:", "    restart: deferred\n    user:", 1)
		m.install(second)
		m.await(prefix + "/ctl status")
		m.want("cat /tmp/seen", seen("/opt/ac me $x %n/versions/2.0.0-1.2/'$y'")...)
		m.idle()
		m.quietly(m.purging("acme"))
		m.want("ls -d /tmp/ran /opt/ac* /etc/acme 2>/dev/null")
	})
}

func TestRootIgnoresWhatTheServiceUserPlants(t *testing.T) {
	withEach(t, func(m *machine) {
		owned := func(version string) product {
			return product{version: version, files: map[string]string{"conf": version}, service: `user: acme
env_file: /var/lib/acme/env
health: {command: [/bin/sh, -c, 'id -un >/tmp/prober; echo "$SECRET" >/tmp/leak; cat >>/tmp/leak; acme ping'], timeout: 60s, stable_for: 1s}`, more: `
users: [{name: acme, home: /var/lib/acme}]
contents:
  - {src: conf, dst: /var/lib/acme/file.conf, type: config|keep, file_info: {owner: acme, group: acme}}
  - {src: conf, dst: /var/lib/acme/sub/deep.conf, type: config|keep, file_info: {owner: acme, group: acme}}`}
		}
		const vault = "cd /srv/vault; stat -c '%n %U %a' . *; cat *"
		m.install(owned("1.0.0"))
		before := m.run("mkdir -m 700 /srv/vault; echo SECRET=root >/srv/vault/secret; printf 1.0.0 >/srv/vault/deep.conf; " + vault)
		m.run(`cd /var/lib/acme; runuser -u acme -- sh -ec '
			ln -sf /srv/vault/secret file.conf; ln -s /srv/vault/secret file.conf.pkgtool-new; ln -s /srv/vault/secret env
			mv sub sub.old; ln -s /srv/vault sub'`)
		m.says(m.install(owned("2.0.0")), "not following /var/lib/acme/sub")
		m.settled("2.0.0")
		m.want("cat /tmp/prober /tmp/leak", "acme")
		m.want("find /opt/acme /var/lib/pkgtool ! -type l \\( ! -user root -o -perm /022 \\)")
		m.fails("runuser -u acme flock /opt/acme/.state/lock true", "Permission denied")
		m.quietly(m.purging("acme"))
		m.want(vault, before)
	})
}

func TestAPrefixThatAUserOwnsIsTakenBack(t *testing.T) {
	withEach(t, func(m *machine) {
		install := m.installing(product{version: "1.0.0"})
		m.run("install -d -o nobody /opt/acme /opt/acme/bin /opt/acme/.state /opt/acme/data")
		m.fails(install, "/opt/acme/.state belongs to a user other than root")
		m.run("rmdir /opt/acme/.state")
		m.quietly(install)
		m.want("cd /opt/acme; stat -c %U . bin data", "root", "root", "nobody")

		m.run("chown nobody /opt/acme/versions")
		m.says(m.install(product{version: "2.0.0"}), "/opt/acme/versions belongs to a user other than root")
	})
}
