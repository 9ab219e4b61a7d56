package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

func TestRightsThatScriptsSet(t *testing.T) {
	const (
		home  = "User=daemon\nWorkingDirectory=/var/lib/acme\n"
		touch = "User=daemon\nExecStartPre=/bin/touch /var/lib/acme/state\n"
		mkdir = "mkdir -p /var/lib/acme\n"
		give  = "chown daemon:daemon /var/lib/acme\n"
	)
	for name, c := range map[string]struct{ settings, script, says string }{
		"no x bit":        {home, mkdir + give + "chmod 640 /var/lib/acme", "cannot enter"},
		"its own":         {home, mkdir + give + "chmod 700 /var/lib/acme", ""},
		"root's":          {home, "install -d -m 0750 /var/lib/acme", "cannot enter"},
		"its group's":     {home, "install -d -m 0750 -g daemon /var/lib/acme", ""},
		"joined options":  {home, "install -d -m 0750 -odaemon /var/lib/acme", ""},
		"opened again":    {home, mkdir + "chmod 700 /var/lib/acme\nchmod a+x /var/lib/acme", ""},
		"with capability": {home + "AmbientCapabilities=CAP_DAC_OVERRIDE", "mkdir -p -m 700 /var/lib/acme", ""},
		"not writable":    {touch, mkdir + "chown root:daemon /var/lib/acme\nchmod 750 /var/lib/acme", "cannot write in"},
		"writable":        {touch, mkdir + "chown root:daemon /var/lib/acme\nchmod 770 /var/lib/acme", ""},
		"program closed":  {"User=daemon", "chmod 700 /usr/sbin/acmed", "cannot run"},
	} {
		t.Run(name, func(t *testing.T) {
			result := given(t, withDaemon(fixtures.Deb(), c.settings).Script(postinst, c.script+"\n"+politeRestart))
			if c.says == "" {
				result.want()
			} else {
				result.want("error service-broken " + acmeUnit).says(c.says)
			}
		})
	}
}

func TestWhatSystemdUnderstands(t *testing.T) {
	on := func(release, settings string) outcome {
		return givenWith(t, Options{Policy: Policy{Supports: []string{release}}},
			fixtures.Deb().File(acmeUnit, "[Service]\nType=oneshot\n"+settings))
	}
	const bare, retry = "ExecStart=true", "ExecStart=/bin/true\nRestart=on-failure"
	on("ubuntu-18.04", bare).want("error service-broken " + acmeUnit).says("systemd 239")
	on("debian-10", bare).want()
	on("debian-10", retry).want("error service-broken " + acmeUnit).says("systemd 244")
	on("debian-11", retry).want()
	given(t, withDaemon(fixtures.Deb(), "Type=OneShot").Script(postinst, politeRestart)).
		want("warning service-broken " + acmeUnit).says("OneShot")
}

func TestMisplacedUnit(t *testing.T) {
	const text, elsewhere = "[Service]\nType=oneshot\nExecStart=/bin/true\n", "/opt/acme/acme.service"
	given(t, fixtures.Deb().File("/acme.service", text)).want("error service-broken /acme.service")
	given(t, fixtures.Deb().File(elsewhere, text)).want()
	given(t, fixtures.Deb().File(elsewhere, text).Script(postinst, "systemctl enable acme || :")).
		want("error service-broken " + elsewhere)
}
