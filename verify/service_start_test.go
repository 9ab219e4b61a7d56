package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

func TestServiceNeeds(t *testing.T) {
	const (
		forking = "Type=forking\nPIDFile=/var/run/acme/pid\n"
		mkdir   = "mkdir -p /run/acme"
		asUser  = "User=daemon\n"
		gone    = "WorkingDirectory=/opt/acme/gone\n"
	)
	for name, c := range map[string]struct{ settings, script, says string }{
		"working directory":      {gone, "", "WorkingDirectory"},
		"made by a script":       {gone, "mkdir -p /opt/acme/gone", ""},
		"made too late":          {gone + "ExecStartPre=/bin/mkdir -p /opt/acme/gone", "", "WorkingDirectory"},
		"made by systemd":        {"WorkingDirectory=%S/acme\nStateDirectory=acme", "", ""},
		"optional":               {"EnvironmentFile=-/etc/default/acme", "", ""},
		"environment":            {"EnvironmentFile=/etc/sysconfig/acme", "", "EnvironmentFile"},
		"log":                    {"StandardOutput=append:/var/log/acme/out", "", "/var/log/acme"},
		"sandbox":                {"ReadWritePaths=/tmp /var/lib/acme", "", "/var/lib/acme"},
		"sandbox, prepared":      {"ReadWritePaths=/var/lib/acme\nExecStartPre=+/bin/mkdir -p /var/lib/acme", "", ""},
		"gone at a reboot":       {asUser + forking, mkdir, "/run is empty"},
		"made at each start":     {asUser + forking + "RuntimeDirectory=acme", mkdir, ""},
		"made by root's daemon":  {forking, "", ""},
		"PID file in /run":       {asUser + "Type=forking\nPIDFile=/run/acme.pid", "", "only root can write"},
		"mkdir as the user":      {asUser + "ExecStartPre=/bin/mkdir -p /run/acme", "", "only root can write"},
		"mkdir as root":          {asUser + forking + "PermissionsStartOnly=yes\nExecStartPre=" + mkdir, "", ""},
		"read-only":              {"ProtectSystem=strict\nExecStartPre=/bin/touch /var/log/acme.log", "", "ProtectSystem"},
		"percent sign":           {"ExecStartPre=/bin/date +%F", "", "no specifier"},
		"quoted directory":       {`WorkingDirectory="/usr"`, "", "no quotes"},
		"restarting oneshot":     {"Type=oneshot\nRestart=always", "", "not allowed"},
		"required unit":          {"[Unit]\nRequires=acme-db.service", "", "acme-db.service"},
		"the system's unit":      {"[Unit]\nRequires=network-online.target", "", ""},
		"false condition":        {gone + "[Unit]\nConditionPathExists=/etc/acme/key", "", ""},
		"true condition":         {gone + "[Unit]\nConditionPathExists=/usr/sbin/acmed", "", "WorkingDirectory"},
		"placeholder":            {"User=@USER@", "", "@USER@"},
		"filled in":              {"User=@USER@", "sed -i s/@USER@/daemon/ " + acmeUnit, ""},
		"filled in, from a file": {"WorkingDirectory=@HOME@", `sed -i -e "s|@HOME@|$(cat /etc/hostname)|g" ` + acmeUnit, ""},
		"another is filled in":   {gone + "User=@USER@", "sed -i s/@USER@/daemon/ " + acmeUnit, "WorkingDirectory"},
		"line deleted":           {gone, "sed -i /^Working/d " + acmeUnit, ""},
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
	given(t, withDaemon(fixtures.Deb(), asUser+forking).Script(postinst, politeRestart).
		File("/usr/lib/tmpfiles.d/acme.conf", "d /run/acme 0755 daemon daemon\n")).want()
	closing := func(script string) *fixtures.Builder {
		return withDaemon(fixtures.Deb(), asUser+"WorkingDirectory=/opt/acme").Dir("/opt/acme").
			Script(postinst, "chmod 750 /opt/acme\n"+script+"\n"+politeRestart)
	}
	given(t, closing("")).want("error service-broken " + acmeUnit).says("cannot enter /opt/acme")
	given(t, closing("chown daemon /opt/acme")).want()
}

func TestEnabledUnits(t *testing.T) {
	const job, timer = "[Service]\nType=oneshot\nExecStart=/bin/true\n", "/usr/lib/systemd/system/acme.timer"
	enabling := func(text string) *fixtures.Builder {
		return fixtures.Deb().File(acmeUnit, text).Script(postinst, "systemctl enable acme || :")
	}
	given(t, enabling(job+"[Install]\nWantedBy=multi-user.target\n")).want()
	given(t, enabling(job)).want("error service-broken " + acmeUnit).says("no [Install]")
	given(t, enabling(job+"[Install]\nWantedBy=multi-user\n")).want("error service-broken " + acmeUnit)
	given(t, enabling(job).File(timer, "[Timer]\nOnCalendar=daily\n")).want()
	given(t, enabling(job).File(timer, "[Timer]\nOnCalendar=0 3 * * *\n")).want("error service-broken " + timer)
	given(t, fixtures.Deb().File(timer, "[Timer]\nOnCalendar=daily\n")).want("error service-broken " + timer)
}
