package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func withConfig(pkg *fixtures.Builder, name, text string) *fixtures.Builder {
	return pkg.File(name, text).Role(artifact.ConfigNoReplace)
}

func TestFileIgnored(t *testing.T) {
	const job = "0 3 * * * root true\n"
	deb, rpm := fixtures.Deb, fixtures.RPM
	for name, c := range map[string]struct {
		start      func() *fixtures.Builder
		path, text string
		mode       artifact.Mode
		says       string
	}{
		"sound job":          {deb, "/etc/cron.d/acme", job, 0o644, ""},
		"writable job":       {rpm, "/etc/cron.d/acme", job, 0o664, "mode 0644"},
		"executable on EL":   {rpm, "/etc/cron.d/acme", job, 0o755, "mode 0644"},
		"executable":         {deb, "/etc/cron.d/acme", job, 0o755, ""},
		"dot on Debian":      {deb, "/etc/cron.d/acme.cron", job, 0o644, "no dot"},
		"dot on EL":          {rpm, "/etc/cron.d/acme.cron", job, 0o644, ""},
		"no newline":         {deb, "/etc/cron.d/acme", job[:len(job)-1], 0o644, "newline"},
		"no user":            {deb, "/etc/cron.d/acme", "@daily /bin/true\n", 0o644, "no user"},
		"an example":         {deb, "/etc/cron.d/acme.example", job, 0o644, ""},
		"sudoers with a dot": {rpm, "/etc/sudoers.d/acme.conf", "", 0o440, "sudo ignores"},
		"udev":               {deb, "/lib/udev/rules.d/60-acme.rule", "", 0o644, ".rules"},
		"drop-in":            {deb, "/etc/systemd/system/a.service.d/limits", "", 0o644, ".conf"},
		"unit in lib64":      {rpm, "/usr/lib64/systemd/system/a.service", "[Service]\n", 0o644, "units belong"},
	} {
		t.Run(name, func(t *testing.T) {
			if result := given(t, withConfig(c.start(), c.path, c.text).Mode(c.mode)); c.says == "" {
				result.want()
			} else {
				result.want("error file-ignored " + c.path).says(c.says)
			}
		})
	}
	given(t, withConfig(deb(), "/etc/cron.d/acme", job).Owner("daemon", "root")).
		want("error file-ignored /etc/cron.d/acme")
	given(t, withConfig(deb(), "/etc/cron.d/acme", job).Mode(0o664).Script(postinst, "chmod 644 /etc/cron.d/acme")).want()
}

func TestPathMissing(t *testing.T) {
	const desktop, cron = "/usr/share/applications/acme.desktop", "/etc/cron.d/acme"
	const udev = "/lib/udev/rules.d/60-acme.rules"
	for name, c := range map[string]struct{ path, text, missing string }{
		"quoted":           {desktop, `Exec="/opt/acme/My App" %U`, ""},
		"not quoted":       {desktop, "Exec=/opt/acme/My App %U", "/opt/acme/My"},
		"behind env":       {desktop, "Exec=env A=b /opt/acme/gone", "/opt/acme/gone"},
		"not on PATH":      {desktop, "Exec=acme", "acme"},
		"hidden until":     {desktop, "TryExec=acme\nExec=acme", ""},
		"job":              {cron, "@daily root cd / && /opt/acme/gone", "/opt/acme/gone"},
		"guarded job":      {cron, "@daily root test -x /opt/acme/gone && /opt/acme/gone", ""},
		"job's user":       {cron, "@daily acme true", "the user acme"},
		"comment":          {cron, "#@daily root /opt/acme/gone", ""},
		"udev helper":      {udev, `ACTION=="add", RUN+="/opt/acme/gone %k"`, "/opt/acme/gone"},
		"udev builtin":     {udev, `RUN{builtin}+="kmod load acme"`, ""},
		"bus service":      {"/usr/share/dbus-1/services/a.service", "Exec=/opt/acme/gone", "/opt/acme/gone"},
		"repository's key": {"/etc/apt/sources.list.d/a.list", "deb [signed-by=/opt/a.gpg] file:/ a b", "/opt/a.gpg"},
	} {
		t.Run(name, func(t *testing.T) {
			result := given(t, withConfig(fixtures.Deb().Exec("/opt/acme/My App", "#!/bin/sh\n"), c.path, c.text+"\n"))
			if c.missing == "" {
				result.want()
			} else {
				result.want("error path-missing " + c.path).says("to " + c.missing + ",")
			}
		})
	}
}
