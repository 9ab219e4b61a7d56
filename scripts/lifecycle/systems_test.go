package lifecycle

// It fits the systems that "supports" names. Stand-ins give this one their faults.

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/recipes"
)

// unprivileged runs as acme, and its probe writes who it is to /tmp/prober.
func unprivileged(version, stableFor string) product {
	return product{version: version, more: "users: [{name: acme, home: /var/lib/acme}]", service: `user: acme
health: {command: [/bin/sh, -c, 'id -un >/tmp/prober; id -Gn >>/tmp/prober; acme-health'], stable_for: ` + stableFor + "}"}
}

func TestTheToolsOfEL7Suffice(t *testing.T) {
	withEach(t, func(m *machine) {
		for _, tool := range []string{"env", "setpriv", "sync", "systemctl", "systemd-detect-virt", "systemd-run"} {
			m.write("/usr/sbin/"+tool, testdata(m, "el7.sh"))
		}
		first := m.bare(m.offer(unprivileged("1.0.0", "1s")))
		// The running systemd is in view from this chroot, and is not its own.
		m.says(m.quietly(`unshare -m sh -ec 'mount -t tmpfs none /mnt; cd /mnt; mkdir upper work image
			mount -t overlay -o lowerdir=/,upperdir=upper,workdir=work none image
			for dir in /dev /run /proc; do mount --rbind $dir image$dir; done
			exec chroot image "$@"' sh `+first), "systemd is not running")

		m.quietly(first)
		m.settled("1.0.0")
		m.run("usermod -aG daemon acme")

		m.omits(m.install(unprivileged("2.0.0", "1h")), "unrecognized", "ignoring")
		m.want("acme ping; cat /tmp/prober", "2.0.0", "acme", "acme daemon")
		m.run("systemctl restart acme")
		m.serves("2.0.0")
		m.onTrial("2.0.0")
		m.run("systemctl kill --signal=KILL acme || true")
		m.rolledBack("2.0.0", "acme crashed", "1.0.0")

		// systemd 219 passes over StartLimitIntervalSec, and knows only the older name.
		m.idle()
		m.want(`cd /usr/lib/systemd/system; sed -i /^StartLimitIntervalSec=/d acme*.service; systemctl daemon-reload
			/usr/bin/systemctl show --value -p StartLimitIntervalUSec acme acme-ctl | xargs`, "0 0")
	})
}

// Fedora's util-linux-core has neither.
func TestProbesNeedNeitherSetprivNorRunuser(t *testing.T) {
	withEach(t, func(m *machine) {
		m.run("rm $(command -v setpriv) $(command -v runuser) $(command -v su)")
		m.establish(unprivileged("1.0.0", "1s"))
		m.establish(unprivileged("2.0.0", "1s"))
		m.want("cat /tmp/prober", "acme", "acme")
	})
}

// rpm lets a package that only a scriptlet required be removed. On Debian these tools are essential.
// ctl needs util-linux only under systemd, which requires it.
func TestTheToolsThatCtlNeedsStayRequired(t *testing.T) {
	t.Parallel()
	file := unprivileged("1.0.0", "1s").build(t, thisMachine, artifact.RPM)[0]
	requires := fixtures.Output(t, "rpm", "-qp", "--qf", `[%{REQUIRENAME} %{REQUIREFLAGS:deptype}\n]`, file)
	for _, name := range []string{"coreutils", "findutils", "grep", "sed"} {
		if !regexp.MustCompile(`(?m)^` + name + ` (manual|auto)$`).MatchString(requires) {
			t.Errorf("%s is not required after the install:\n%s", name, requires)
		}
	}
}

func TestPresetsDecideWhatIsEnabled(t *testing.T) {
	withEach(t, func(m *machine) {
		const enabled = "systemctl is-enabled acme worker | xargs"
		install := m.installing(product{version: "1.0.0", sibling: sibling("worker", probe, "start: false")})
		m.quietly(install)
		m.want(enabled, "enabled disabled")
		// An image's first boot does this, and Debian's default is to enable everything.
		m.run("systemctl preset-all || true")
		m.want(enabled, "enabled disabled")

		// The default of EL and Fedora is no administrator's choice.
		m.quietly(m.purging("acme"))
		m.run("echo 'disable *' >/usr/lib/systemd/system-preset/99-default-disable.preset")
		m.quietly(install)
		m.run("systemctl preset-all || true")
		m.want(enabled+"; acme ping", "enabled disabled", "1.0.0")

		m.quietly(m.purging("acme"))
		m.run("mkdir -p /etc/systemd/system-preset; echo 'disable acme.service' >/etc/systemd/system-preset/10-local.preset")
		m.quietly(install)
		m.want(enabled+"; systemctl is-active acme", "disabled disabled", "inactive")
	})
}

// The daemon plays fapolicyd's part, and refuses to run a program that its database lacks.
func TestFapolicydTrustsAVersionBeforeItStarts(t *testing.T) {
	withEach(t, func(m *machine) {
		release := func(version string) product {
			p := unprivileged(version, "1s")
			p.bundle, p.daemon = "keep: 1", `for file in "$0" "$agent"; do
	grep -qxF "filedb $file $(stat -c %s "$file") $(sha256sum <"$file" | cut -c 1-64)" /run/fapolicyd.db ||
		{ echo "$file" >>/tmp/denied; exit 126; }
done
`+serve
			return p
		}
		m.write("/usr/sbin/fapolicyd-cli", testdata(m, "fapolicyd-cli.sh"))
		m.run(`mkdir -p /etc/fapolicyd/trust.d; touch /run/fapolicyd.db
			systemd-run --quiet --unit=fapolicyd sh -c 'echo $$$$ >/run/fapolicyd.pid; exec sleep infinity'`)
		m.establish(release("1.0.0"))
		m.establish(release("2.0.0"))
		m.want("grep -s . /tmp/denied || grep -rho '/versions/[0-9.]*' /etc/fapolicyd/trust.d | uniq", "/versions/2.0.0")
		m.quietly(m.removing("acme"))
		m.idle()
		m.want("ls -A /etc/fapolicyd/trust.d")
	})
}

// systemd 257 warns when a unit is started after a change to the enabled units that no reload has followed.
func TestAFirstInstallReloadsBetweenEnablingAndStarting(t *testing.T) {
	withEach(t, func(m *machine) {
		m.write("/usr/sbin/systemctl", `#!/bin/sh
case " $* " in
*" enable "* | *" preset "*) case "$*" in *--no-reload* | *--root*) touch /tmp/outdated ;; *) rm -f /tmp/outdated ;; esac ;;
*" daemon-reload "*) rm -f /tmp/outdated ;;
*" start "* | *" restart "*) ls /tmp/outdated >>/tmp/starts 2>/dev/null || echo reloaded >>/tmp/starts ;;
esac
exec /usr/bin/systemctl "$@"`)
		m.establish(product{version: "1.0.0"})
		m.want("uniq /tmp/starts", "reloaded")
	})
}

func TestARelocatableBundleIsRefused(t *testing.T) {
	t.Parallel()
	p := product{version: "1.0.0", more: "rpm: {prefixes: [/opt/acme]}"}
	_, err := recipes.Load(filepath.Join(p.write(t), "pkgtool.yaml"), recipes.Options{
		Set: map[string]string{"VERSION": p.version}, Formats: []artifact.Format{artifact.RPM},
	})
	if err == nil || !strings.Contains(err.Error(), "prefixes") {
		t.Fatalf("got %v, want a refusal of rpm.prefixes", err)
	}
}

func TestZypperReportsARollback(t *testing.T) {
	t.Parallel()
	fixtures.Need(t, "zypper")
	m := boot(t, artifact.RPM)
	const zypper = "zypper --non-interactive --no-gpg-checks install --allow-unsigned-rpm "
	m.quietly(zypper + words(m.offer(product{version: "1.0.0"})))
	m.settled("1.0.0")
	result := m.try(zypper + words(m.offer(sick("2.0.0"))))
	m.says(result.Output, "rolled back to 1.0.0-1", "script failed")
	// Debian 12's is too old to give the failure a status of its own.
	if result.Status != 107 && result.Status != 0 {
		m.Fatalf("zypper exited %d:\n%s", result.Status, result.Output)
	}
	m.serves("1.0.0")
}
