package lifecycle

import (
	"fmt"
	"os"
	"testing"
)

func privileged(version string) product {
	return product{
		version: version, bundle: "keep: 3",
		more:  `commands: {acme-idle: [/bin/sh, -c, "touch /tmp/idling; exec sleep infinity"]}`,
		files: map[string]string{"tree/bin/set uid": "#!/bin/sh\n"},
		modes: map[string]os.FileMode{"tree/bin/set uid": 0o755 | os.ModeSetuid},
	}
}

func TestTenUpgradesLeaveKeepVersionsAndThoseInUse(t *testing.T) {
	withEach(t, func(m *machine) {
		const setuid = "find /opt/acme/versions -perm -4000 -printf '%P %m\n' | sed 's/-1\\.[0-9]*//'"
		// Each holds its version in one way only: by its lease, directory, program or an open file.
		holders := []string{
			"acme-idle & echo $! >>/tmp/holders; until [ -e /tmp/idling ]; do sleep 0.1; done",
			"cd -P /opt/acme/current/lib; sleep infinity & echo $! >>/tmp/holders",
			"AGENT_SOCKET=/tmp/socket /opt/acme/current/bin/agent serve & echo $! >>/tmp/holders",
			"sleep infinity 3</opt/acme/current/lib/version & echo $! >>/tmp/holders",
		}
		m.establish(privileged("1.0.0"))
		for i := range 10 {
			if i < len(holders) {
				m.run("exec >/dev/null 2>&1; " + holders[i])
			}
			// As Python does with its byte code.
			m.run("mkdir /opt/acme/current/lib/__pycache__; touch /opt/acme/current/lib/__pycache__/x.pyc")
			m.establish(privileged(fmt.Sprintf("2.0.%d", i)))
		}
		m.keeps("1.0.0", "2.0.0", "2.0.1", "2.0.2", "2.0.7", "2.0.8", "2.0.9")
		m.want(setuid, "2.0.9/bin/set uid 4755")

		m.run("kill $(cat /tmp/holders)")
		m.await("/opt/acme/ctl gc; [ $(ls /opt/acme/versions | wc -l) = 3 ]")
		m.keeps("2.0.7", "2.0.8", "2.0.9")
		m.sound("2.0.9")

		m.run("/opt/acme/ctl rollback")
		m.want(setuid, "2.0.8/bin/set uid 4755")

		// Neither a link out of the prefix nor the administrator's own copy is ours to empty.
		m.run("cp -aL /opt/acme/current /srv/outside; cd /opt/acme/versions; ln -s /srv/outside 0.0.0-1.0; cp -a /srv/outside backup")
		m.quietly(m.removing("acme"))
		m.want("cat /srv/outside/lib/version; ls /opt/acme/versions", "2.0.8", "backup")
	})
}

func TestADirectoryCanBecomeALink(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(product{version: "1.0.0", files: map[string]string{"tree/share/file": "old"}})
		m.install(product{version: "2.0.0", files: map[string]string{"tree/share": "-> data", "tree/data/file": "new"}})
		m.want("readlink /opt/acme/current/share; cat /opt/acme/current/share/file", "data", "new")
		m.sound("2.0.0")
	})
}
