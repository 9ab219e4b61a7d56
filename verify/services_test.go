package verify

import (
	"fmt"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const (
	acmeUnit  = "/usr/lib/systemd/system/acme.service"
	acmePlist = "/Library/LaunchDaemons/com.example.acme.plist"
	// updater is a script by which a service may upgrade its own package.
	updater, updaterText = "/opt/acme/update", "#!/bin/sh\napt-get install -y acme\n"
	// politeRestart is a postinst that no rule objects to.
	politeRestart = "systemctl daemon-reload || true\nsystemd-run --on-active=5 systemctl try-restart acme || true\n"
)

func unitText(settings string) string {
	return "[Unit]\nDescription=Acme\n[Service]\n" + settings + "\n[Install]\nWantedBy=multi-user.target\n"
}

// withDaemon adds a plain daemon, which shows no sign of running upgrades.
func withDaemon(pkg *fixtures.Builder, settings string) *fixtures.Builder {
	return pkg.Code("/usr/sbin/acmed", "elf/static-amd64").File(acmeUnit, unitText("ExecStart=/usr/sbin/acmed\n"+settings))
}

func plistText(keys string) string {
	return fmt.Sprintf(
		`<?xml version="1.0" encoding="UTF-8"?><plist version="1.0"><dict>%s<key>KeepAlive</key><true/></dict></plist>`, keys)
}

func withJob(program string) *fixtures.Builder {
	keys := "<key>Label</key><string>com.example.acme</string><key>ProgramArguments</key><array><string>" + program +
		"</string></array>"
	return macPkg().Code("/opt/acme/acmed", "macho/plain-fat").File(acmePlist, plistText(keys))
}

func TestServiceBroken(t *testing.T) {
	const broken = "error service-broken " + acmeUnit
	for name, c := range map[string]struct{ settings, script, want string }{
		"sound":                {"", "", ""},
		"missing program":      {"ExecStart=\nExecStart=/usr/sbin/missing", "", broken},
		"bare name":            {"ExecStart=\nExecStart=acmed", "", ""},
		"linked by the script": {"ExecStart=\nExecStart=/usr/bin/acme", "ln -sf ../sbin/acmed /usr/bin/acme", ""},
		"linked to nothing": {
			"ExecStart=\nExecStart=/usr/bin/acme", "ln -sf /opt/acme/acme /usr/bin/acme",
			broken + "; error script-link-broken /usr/bin/acme",
		},
		"behind sh -c":          {"ExecStart=\nExecStart=/bin/sh -c 'exec /opt/acme/acmed'", "", broken},
		"missing step":          {"ExecStartPre=/usr/lib/acme/check", "", broken},
		"optional step":         {"ExecStartPre=-/usr/lib/acme/check", "", ""},
		"the system's program":  {"ExecReload=/bin/kill -HUP $MAINPID", "", ""},
		"missing script":        {"ExecStartPre=/bin/sh /usr/lib/acme/check.sh", "", broken},
		"relative path":         {"ExecStop=bin/stop", "", broken},
		"two starts":            {"ExecStart=/usr/sbin/acmed -2", "", broken},
		"no start":              {"ExecStart=", "", broken},
		"unknown user":          {"User=acme", "", broken},
		"user from the script":  {"User=acme\nGroup=acme", "id acme || useradd -r -s /bin/false acme", ""},
		"the system's user":     {"User=nobody", "", ""},
		"dynamic user":          {"User=acme\nDynamicUser=yes", "", ""},
		"a group is not a user": {"User=acme", "groupadd -f acme", broken},
	} {
		t.Run(name, func(t *testing.T) {
			given(t, withDaemon(fixtures.Deb(), c.settings).Script(postinst, c.script+"\n"+politeRestart)).
				want(findingsIn(c.want)...)
		})
	}
	sound := func(settings string) *fixtures.Builder {
		return withDaemon(fixtures.RPM(), settings).Script(postinst, politeRestart)
	}
	given(t, sound("User=acme").File("/usr/lib/sysusers.d/acme.conf", "u acme - Acme\n")).want()
	given(t, sound("").File(acmeUnit+".d/user.conf", "[Service]\nUser=acme\n")).want(broken).says("the user acme")
	given(t, sound("ExecStart=\nExecStart=/usr/bin/redis-server").Depends("redis")).want()
	given(t, sound("ExecStart=\nExecStart=/usr/bin/acme-daemon").Depends("curl")).want(broken)

	given(t, sound("ExecStart=\nExecStart=/usr/sbin/acme-main").Named("acme-common"),
		fixtures.RPM().Code("/usr/sbin/acme-main", "elf/static-amd64")).want()

	linked := fixtures.Deb().File("/opt/acme/acme.service", unitText("ExecStart=/opt/acme/acmed"))
	given(t, linked.Script(postinst, "systemctl enable /opt/acme/acme.service\n"+politeRestart)).
		want("error service-broken /etc/systemd/system/acme.service")

	written := "cat >/etc/systemd/system/acme.service <<EOF\n" + unitText("ExecStart=/opt/acme/acmed") +
		"EOF\n" + politeRestart
	given(t, fixtures.Deb().Script(postinst, written)).want("error service-broken /etc/systemd/system/acme.service")
	given(t, fixtures.Deb().Script(postinst, written).Code("/opt/acme/acmed", "elf/static-amd64")).want()
}

func TestLaunchdJobBroken(t *testing.T) {
	const broken = "error service-broken " + acmePlist
	restart := "(sleep 9; launchctl kickstart -k system/com.example.acme) &"
	given(t, withJob("/opt/acme/acmed").Script(postinst, restart)).want()
	given(t, withJob("/opt/acme/missing").Script(postinst, restart)).want(broken).says("/opt/acme/missing")
	given(t, withJob("/opt/acme/acmed").Mode(0o664).Script(postinst, restart)).want(broken).says("mode 0664")
	given(t, withJob("/opt/acme/acmed").Mode(0o664).Script(postinst, "chmod 644 "+acmePlist+"\n"+restart)).want()
	given(t, macPkg().File(acmePlist, "<plist><dict><key>Label</key></plist>")).want(broken).says("not a valid job")
	given(t, macPkg().File(acmePlist, plistText("<key>Program</key><string>/bin/sleep</string>"))).
		want(broken).says("no Label")
}

func TestRestartMissing(t *testing.T) {
	const missing = "warning restart-missing " + acmeUnit
	given(t, withDaemon(fixtures.Deb(), "")).want(missing)
	given(t, withDaemon(fixtures.Deb(), "Type=oneshot")).want()
	for name, c := range map[string]scriptCase{
		"try-restart":        {fixtures.Deb, postinst, "systemctl try-restart acme.service || :", ""},
		"another unit":       {fixtures.Deb, postinst, "systemctl try-restart other.service || :", missing},
		"a pattern":          {fixtures.Deb, postinst, "systemctl try-restart 'acme*' || :", ""},
		"start":              {fixtures.Deb, postinst, "deb-systemd-invoke start acme || :", missing},
		"first install only": {fixtures.RPM, postinst, `[ $1 -ne 1 ] || systemctl try-restart acme || :`, missing},
		"from %postun":       {fixtures.RPM, postrm, `[ $1 -lt 1 ] || systemctl try-restart acme || :`, ""},
		"by its own means":   {fixtures.Deb, postinst, "acmed service restart", ""},
	} {
		t.Run(name, func(t *testing.T) {
			given(t, withDaemon(c.start(), "").Script(c.kind, c.body)).want(findingsIn(c.want)...)
		})
	}
	given(t, withJob("/opt/acme/acmed").Script(postinst, "launchctl load "+acmePlist)).
		want("warning restart-missing " + acmePlist)
	given(t, withJob("/opt/acme/acmed").With(func(_ *artifact.Artifact, pkg *artifact.Package) {
		pkg.Component.RestartsMachine = true
	})).want()
}

func TestRestartUnsafe(t *testing.T) {
	const unsafe = "warning restart-unsafe " + acmeUnit
	plain := func(script string) *fixtures.Builder {
		return withDaemon(fixtures.Deb(), "").Script(postinst, script+"\nexit 0")
	}
	given(t, plain("systemctl try-restart acme\nsystemctl daemon-reload")).want(unsafe).says("before daemon-reload")
	given(t, plain("systemctl daemon-reload\nsystemctl try-restart acme")).want()
	given(t, plain("systemctl restart acme")).want(unsafe).says("stopped and disabled")
	given(t, plain("if systemctl is-active -q acme; then systemctl restart acme; fi")).want()
	given(t, plain("deb-systemd-invoke restart acme.service")).want()
	given(t, withDaemon(fixtures.RPM(), "").Script(preinst, "systemctl try-restart acme || :")).
		want(unsafe).says("before the new files")

	for _, description := range []string{"Reagent inventory", "Minion"} {
		given(t, plain("systemctl try-restart acme").File(acmeUnit+".d/a.conf", "[Unit]\nDescription="+description)).want()
	}

	agent := func(settings, script string) *fixtures.Builder {
		return fixtures.Deb().Code("/opt/acme/1.0/acmed", "elf/static-amd64").Exec(updater, updaterText).
			File(acmeUnit, unitText("ExecStart=/opt/acme/current/acmed\n"+settings)).Script(postinst, script+"\nexit 0")
	}
	const swap, restart = "ln -sfn 1.0 /opt/acme/current\n", "systemctl try-restart acme\n"
	given(t, agent("KillMode=process", restart+swap)).want(unsafe).says("before the link is swapped")
	given(t, agent("KillMode=process", swap+restart)).want()
	given(t, agent("", swap+restart)).want(unsafe).says("kills the package manager")
	given(t, agent("User=nobody", swap+restart)).want()
	given(t, agent("", swap+"systemd-run --wait "+restart)).want(unsafe)
	given(t, agent("", swap+"systemd-run --on-active=30 "+restart)).want()
	given(t, agent("", swap+"systemd-run "+restart)).want(unsafe)
	given(t, agent("", swap+"nohup systemctl try-restart acme >/dev/null 2>&1 &")).
		want(unsafe).says("kills the package manager")
	given(t, agent("", swap+"nohup sh -c 'sleep 60; systemctl try-restart acme' &")).want()
	given(t, agent("", swap+"grep -q acme.service /proc/self/cgroup || "+restart)).want()
	given(t, agent("", swap+"systemctl restart acme")).
		want(unsafe).says("kills the package manager", "stopped and disabled")
}

func TestScriptUpgradeRemoves(t *testing.T) {
	deb, rpm := fixtures.Deb, fixtures.RPM
	const removes = "error script-upgrade-removes"
	const install = "id acme || useradd -r acme\nmkdir -p /var/lib/acme\nln -sfn 1.0 /opt/acme/current\n" +
		"systemctl try-restart acme || :"
	for name, c := range map[string]scriptCase{
		"disable in rpm": {rpm, prerm, "systemctl disable --now acme || :", removes + " " + acmeUnit},
		"guarded in rpm": {rpm, prerm, "[ $1 -gt 0 ] || systemctl disable --now acme || :", ""},
		"disable in deb": {deb, prerm, "systemctl disable acme || :", removes + " " + acmeUnit},
		"guarded in deb": {deb, prerm, `[ "$1" != remove ] || systemctl disable acme || :`, ""},
		"only with systemd": {
			rpm, prerm, "if [ -d /run/systemd/system ] && systemctl is-enabled acme; then systemctl disable acme; fi",
			removes + " " + acmeUnit,
		},
		"behind a test": {
			rpm, prerm, "if [ -f /etc/x ]; then systemctl disable acme || :; fi", "warning script-upgrade-removes " + acmeUnit,
		},
		"stop in rpm":      {rpm, prerm, "service acme stop || :", removes + " " + acmeUnit},
		"stop, then start": {rpm, prerm, "systemctl stop acme; ! systemctl is-enabled acme || systemctl start acme; :", ""},
		"userdel":          {rpm, postrm, "getent passwd acme && userdel acme; :", removes},
		"userdel on purge": {deb, postrm, `if [ "$1" = purge ]; then userdel acme; fi`, ""},
		"data": {
			deb, postrm, "if [ -d /var/lib/acme ]; then rm -rf /var/lib/acme; fi", removes + " /var/lib/acme",
		},
		"some state":       {deb, postrm, "rm -rf /var/lib/acme/index", "warning script-upgrade-removes /var/lib/acme/index"},
		"cache":            {deb, postrm, "rm -rf /var/cache/acme /var/lib/acme/cache", ""},
		"current":          {rpm, postrm, "rm -f /opt/acme/current", removes + " /opt/acme/current"},
		"the new files":    {deb, postrm, "rm -rf /opt/acme", removes + " /opt/acme"},
		"the old bytecode": {deb, prerm, "find /opt/acme -name '*.pyc' -delete", ""},
		"a migration":      {deb, preinst, `if dpkg --compare-versions "$2" lt-nl 0.9; then rm -rf /var/lib/acme; fi`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			pkg := withDaemon(c.start(), "").File("/opt/acme/1.0/notes", "").Script(postinst, install).Script(c.kind, c.body)
			given(t, pkg).want(findingsIn(c.want)...)
		})
	}
}

// The snippets are what debhelper and systemd's rpm macros put into a package with a service.
func TestDistributionHelpersPass(t *testing.T) {
	given(t, withDaemon(fixtures.Deb(), "").Script(postinst, `set -e
if [ "$1" = "configure" ] || [ "$1" = "abort-upgrade" ]; then
	if deb-systemd-helper --quiet was-enabled 'acme.service'; then deb-systemd-helper enable 'acme.service' >/dev/null || true; fi
	if [ -d /run/systemd/system ]; then
		systemctl --system daemon-reload >/dev/null || true
		if [ -n "$2" ]; then action=restart; else action=start; fi
		deb-systemd-invoke $action 'acme.service' >/dev/null || true
	fi
fi`).Script(prerm, `set -e
if [ -z "${DPKG_ROOT:-}" ] && [ "$1" = remove ] && [ -d /run/systemd/system ]; then deb-systemd-invoke stop 'acme.service' || true; fi`,
	).Script(postrm, `set -e
if [ "$1" = purge ] && [ -x /usr/bin/deb-systemd-helper ]; then deb-systemd-helper purge 'acme.service' || true; fi`)).
		want()

	helper := func(test, verb string) string {
		return fmt.Sprintf(
			`if [ $1 %s ] && [ -x "/usr/lib/systemd/systemd-update-helper" ]; then /usr/lib/systemd/systemd-update-helper %s acme.service || :; fi`, test, verb)
	}
	given(t, withDaemon(fixtures.RPM(), "").Script(postinst, helper("-eq 1", "install-system-units")).
		Script(prerm, helper("-eq 0", "remove-system-units")).
		Script(artifact.PostRemove, helper("-ge 1", "mark-restart-system-units"))).want()
}

const firstStart = `[ -n "$2" ] || deb-systemd-invoke start acme || :` + "\n"

func TestAnUpgradeStopsWhatTheInstallNeverStarts(t *testing.T) {
	pkg := func() *fixtures.Builder {
		return withDaemon(fixtures.Deb(), "").Script(preinst, `[ "$1" != upgrade ] || deb-systemd-invoke stop acme || :`)
	}
	given(t, pkg()).want("warning script-upgrade-removes " + acmeUnit)
	given(t, pkg().Script(postinst, firstStart)).want("error script-upgrade-removes " + acmeUnit)
}

func TestAPluginMayStopAServiceThatATriggerRestarts(t *testing.T) {
	plugin := fixtures.Deb().Named("acme-plugin").Script(prerm, "invoke-rc.d acme stop")
	core := func() *fixtures.Builder {
		return withDaemon(fixtures.Deb(), "").Script(postinst, firstStart+politeRestart)
	}
	given(t, plugin, core()).want("error script-upgrade-removes " + acmeUnit)
	given(t, plugin, core().With(func(_ *artifact.Artifact, pkg *artifact.Package) {
		pkg.Deb.Triggers = []artifact.Trigger{{Directive: "interest-noawait", Name: "/usr/lib/acme/plugins"}}
	})).want()
}

func TestAnUpgradeMayStopWhatStartsOnDemand(t *testing.T) {
	const socket, removes = "/usr/lib/systemd/system/acme.socket", "error script-upgrade-removes " + acmeUnit
	stopping := func(units string) *fixtures.Builder {
		return withDaemon(fixtures.Deb(), "").Script(postinst, firstStart).
			Script(prerm, "deb-systemd-invoke stop "+units+" || :")
	}
	const listens = "[Socket]\nListenStream=/run/acme.sock\n"
	given(t, stopping("acme")).want(removes)
	given(t, stopping("acme").File(socket, listens)).want()
	given(t, stopping("acme acme.socket").File(socket, listens)).want(removes)
	given(t, stopping("acme").File("/usr/share/dbus-1/system-services/com.example.Acme.service",
		"[D-BUS Service]\nName=com.example.Acme\nExec=/bin/false\nSystemdService=acme.service\n")).want()
}
