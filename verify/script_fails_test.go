package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const fails = "error script-fails"

func TestScriptExitStatus(t *testing.T) {
	deb, rpm := fixtures.Deb, fixtures.RPM
	accepting := func(words string) string { return "case $1 in " + words + ") ;; *) exit 1 ;; esac" }
	checkScripts(t, map[string]scriptCase{
		"exit 1":                {deb, postinst, "exit 1", fails},
		"on every branch":       {deb, postinst, "if date | grep -q Mon; then exit 1; else exit 2; fi", fails},
		"on one branch":         {deb, postinst, "if date | grep -q Mon; then exit 1; fi", ""},
		"last test":             {rpm, prerm, "[ $1 = 0 ] && echo bye", fails},
		"earlier test":          {rpm, prerm, "set -e\n[ $1 = 0 ] && echo bye\necho done", ""},
		"function's last test":  {rpm, prerm, "set -e\nf() { [ $1 = 0 ] && echo bye; }\nf $1\necho done", fails},
		"rejects upgrade":       {deb, prerm, accepting("remove"), fails},
		"accepts dpkg's retry":  {deb, prerm, accepting("remove|failed-upgrade"), ""},
		"rejects an abort":      {deb, postinst, accepting("configure"), "warning script-fails"},
		"unset argument":        {deb, prerm, "set -u\necho $2", fails},
		"empty argument":        {deb, postinst, "set -u\necho $2", ""},
		"unset in a default":    {deb, postinst, "set -u\na=$(date)\necho ${a:-$B}", ""},
		"set by a sourced file": {deb, postinst, "set -u\n. /usr/share/debconf/confmodule\necho $RET", ""},
		"bash's own variables":  {rpm, postinst, `[ -n "$BASH_VERSION" ] || exit 1`, ""},
		"a trap that forgives":  {deb, postinst, "trap 'exit 0' EXIT\nfalse", ""},
		"another distribution":  {deb, postinst, ". /etc/os-release\n[ $ID = alpine ]", fails},
		"one of the family":     {deb, postinst, ". /etc/os-release\n[ $ID = ubuntu ]", ""},
		"the manager's lock":    {deb, prerm, "dpkg --purge other", fails},
		"GNU's sed on a Mac":    {macPkg, postinst, "sed -i s/a/b/ /opt/acme/1.0/notes", fails},
		"BSD's sed on a Mac":    {macPkg, postinst, "sed -i '' s/a/b/ /opt/acme/1.0/notes", ""},
		"zsh":                   {macPkg, postinst, "#!/bin/zsh\nexit 1", fails},
		"zsh splits nothing":    {macPkg, postinst, "#!/bin/zsh\nd='/opt/acme/a b'\nmkdir -p $d\ncd \"$d\"", ""},
		"associative array": {
			deb, postinst, "#!/bin/bash\ndeclare -A m=([a.conf]=1)\nm[/etc/x]=2\necho ${m[a.conf]} ${m[/etc/x]}", "",
		},
	})
	given(t, deb().Script(prerm, "echo\n"+accepting("remove"))).says("prerm:3: exit 1", `$1 is "upgrade"`)

	interested := func(_ *artifact.Artifact, pkg *artifact.Package) {
		pkg.Deb.Triggers = []artifact.Trigger{{Directive: "interest-noawait", Name: "/usr/lib/acme"}}
	}
	given(t, deb().Script(postinst, accepting("configure|abort-*"))).want()
	given(t, deb().Script(postinst, accepting("configure|abort-*")).With(interested)).want(fails).says("triggered")
}

func TestScriptFailsOnFiles(t *testing.T) {
	deb, rpm := fixtures.Deb, fixtures.RPM
	const logs = fails + " /var/log/acme"
	checkScripts(t, map[string]scriptCase{
		"touch":         {deb, postinst, "touch /var/log/acme/log", logs},
		"after mkdir":   {deb, postinst, "mkdir -p /var/log/acme && touch /var/log/acme/log", ""},
		"perhaps after": {deb, postinst, "date | grep -q Mon || mkdir -p /var/log/acme; touch /var/log/acme/log", ""},
		"redirection":   {rpm, postinst, "date >>/var/log/acme/log\nexit 0", logs},
		"silenced":      {rpm, postinst, "touch /var/log/acme/log 2>/dev/null\nexit 0", ""},
		"cd":            {deb, postinst, "cd /var/log/acme || exit 1", logs},
		"goes on":       {deb, postinst, "chmod 750 /var/log/acme\nexit 0", "warning script-fails /var/log/acme"},
		"behind a test": {
			deb, postinst, "if date | grep -q Mon; then cd /var/log/acme; fi", "warning script-fails /var/log/acme",
		},
		"by pattern":         {deb, postinst, "chmod +x /opt/acme/sbin/*", fails + " /opt/acme/sbin/*"},
		"not yet unpacked":   {deb, preinst, "chmod +x /opt/acme/bin/tool", fails + " /opt/acme/bin/tool"},
		"already removed":    {rpm, postrm, "[ $1 != 0 ] || rm /opt/acme/1.0/notes", fails + " /opt/acme/1.0/notes"},
		"through a link":     {deb, postinst, "ln -sfn 1.0 /opt/acme/now && chmod 600 /opt/acme/now/notes", ""},
		"a copied tree":      {deb, postinst, "cp -rT /opt/acme/1.0 /opt/acme/x && chmod 600 /opt/acme/x/notes", ""},
		"a system account's": {deb, postinst, "id acme || useradd -r -d /var/log/acme acme; chown acme /var/log/acme", logs},
		"a home":             {deb, postinst, "id acme || useradd -r -m -d /var/log/acme acme; chown acme /var/log/acme", ""},
		"the system volume":  {macPkg, postinst, "ln -sf /opt/acme/bin/tool /usr/bin/tool", fails + " /usr/bin/tool"},
	})
	own := deb().Code("/usr/bin/acme", "elf/static-amd64")
	given(t, own.Script(postinst, "acme init && touch /var/log/acme/log")).want()
	declared := deb().File("/usr/lib/tmpfiles.d/acme.conf", "d /var/log/acme\n")
	given(t, declared.Script(postinst, "systemd-tmpfiles --create acme.conf && touch /var/log/acme/log")).want()
}

func TestScriptFailsOnAccountsAndUnits(t *testing.T) {
	deb, rpm := fixtures.Deb, fixtures.RPM
	const add, chown = "id acme || useradd -r acme\n", "chown acme:acme /opt/acme\n"
	checkScripts(t, map[string]scriptCase{
		"chown first":        {deb, postinst, chown + add, fails},
		"useradd first":      {deb, postinst, add + chown, ""},
		"no group":           {deb, postinst, "id acme || useradd -r -g nogroup acme\n" + chown, fails},
		"group in the way":   {rpm, preinst, "groupadd -f acme\n" + add, fails},
		"a Mac's root group": {macPkg, postinst, "chown root:root /opt/acme", fails},
		"after a purge":      {rpm, preinst, "if [ $1 = 1 ]; then useradd -r acme; fi", "error script-not-repeatable"},
		"enable":             {deb, postinst, "systemctl enable acme\nexit 0", fails},
		"enable if possible": {deb, postinst, "systemctl enable acme || true", ""},
	})
	removing := func(body string) *fixtures.Builder {
		return rpm().Script(preinst, add).Script(postrm, "if [ $1 = 0 ]; then "+body+"; fi")
	}
	given(t, removing("userdel acme; groupdel acme")).want(fails).says("the group acme does not exist")
	given(t, removing("userdel acme; ! getent group acme || groupdel acme")).want()

	service := func(kind artifact.ScriptKind, body string) outcome {
		return given(t, withDaemon(deb(), "").Script(postinst, "deb-systemd-invoke restart acme || :").Script(kind, body))
	}
	service(preinst, "if [ -d /run/systemd/system ]; then systemctl stop acme; fi").want(fails).says("not unpacked yet")
	service(preinst, "systemctl stop acme || true").want()
	service(prerm, `[ "$1" = remove ] || exit 0; systemctl is-active acme && deb-systemd-invoke stop acme`).
		says("with the service stopped")
}

func TestTheEarlierReleaseTakesPartInTheUpgrade(t *testing.T) {
	deb := fixtures.Deb
	old := func() *fixtures.Builder { return deb().Script(prerm, `[ "$1" = remove ]`) }
	givenUpgrade(t, old(), deb().Version("2")).want("error upgrade-old-script").says("failed-upgrade")
	givenUpgrade(t, old(), deb().Version("2").Script(prerm, "exit 0")).want()

	const moves = `if dpkg --compare-versions "$2" lt-nl 2; then mv /opt/acme/old /opt/acme/new; fi`
	next := func(kind artifact.ScriptKind) *fixtures.Builder {
		return deb().Version("2").Dir("/opt/acme").Script(kind, moves)
	}
	givenUpgrade(t, deb().File("/opt/acme/old", ""), next(preinst)).want()
	givenUpgrade(t, deb().File("/opt/acme/old", ""), next(postinst)).want(fails + " /opt/acme/old")
}

func TestScriptLinkBroken(t *testing.T) {
	deb, broken := fixtures.Deb, "error script-link-broken /usr/bin/tool"
	checkScripts(t, map[string]scriptCase{
		"misspelled":    {deb, postinst, "ln -sf /opt/acme/tool /usr/bin/tool", broken},
		"relative":      {deb, postinst, "cd /opt/acme/bin && ln -sf ../../opt/acme/tool /usr/bin/", broken},
		"made later":    {deb, postinst, "ln -sf /opt/acme/now/notes /usr/bin/tool; ln -sfn 1.0 /opt/acme/now", ""},
		"a log":         {deb, postinst, "ln -sfn /var/log/acme /opt/acme/logs", ""},
		"if it's there": {deb, postinst, "if [ -e /opt/acme/tool ]; then ln -sf /opt/acme/tool /usr/bin/tool; fi", ""},
	})
}

func TestScriptOverwritesConfig(t *testing.T) {
	deb, lost := fixtures.Deb, "error script-overwrites-config /etc/acme/notes"
	const dir, copies = "mkdir -p /etc/acme\n", "cp /opt/acme/1.0/notes /etc/acme/\n"
	checkScripts(t, map[string]scriptCase{
		"copied":         {deb, postinst, dir + copies, lost},
		"by pattern":     {deb, postinst, dir + "cp -r /opt/acme/1.0/* /etc/acme", lost},
		"written":        {deb, postinst, dir + "cat >/etc/acme/notes <<EOF\nport=80\nEOF", lost},
		"the wrong test": {deb, postinst, dir + "[ -f /etc/acme.notes ] || " + copies, lost},
		"if absent":      {deb, postinst, dir + "[ -f /etc/acme/notes ] || " + copies, ""},
		"first install":  {deb, postinst, dir + `[ -n "$2" ] || ` + copies, ""},
		"no clobber":     {deb, postinst, dir + "cp -n /opt/acme/1.0/notes /etc/acme/", ""},
		"computed":       {deb, postinst, dir + "date >/etc/acme/notes", ""},
		"a drop-in":      {deb, postinst, "cp /opt/acme/1.0/notes /etc/profile.d/acme.sh", ""},
	})
}

func TestAnUpgradeUndoesARegistration(t *testing.T) {
	const enter = "update-alternatives --install /usr/bin/tool tool /opt/acme/tool 10"
	const leave = "update-alternatives --remove tool /opt/acme/tool"
	with := func(start func() *fixtures.Builder, kind artifact.ScriptKind, body string) outcome {
		return given(t, start().Exec("/opt/acme/tool", "#!/bin/sh\n").Script(postinst, enter).Script(kind, body))
	}
	with(fixtures.RPM, postrm, leave).want("error script-upgrade-removes").says("removes the alternative")
	with(fixtures.RPM, postrm, "[ $1 != 0 ] || "+leave).want()
	with(fixtures.Deb, prerm, leave).want()
	with(fixtures.RPM, postrm, "if [ -e /opt/acme/legacy ]; then rm -rf /opt/acme; fi").want()
}

func TestScriptNeedsAProgramThatAReleaseLacks(t *testing.T) {
	const missing, adds = "error script-tool-missing", "adduser --system acme"
	on := func(release string, pkg *fixtures.Builder) outcome { return givenWith(t, promising(release), pkg) }
	deb := fixtures.Deb
	on("debian-12", deb().Script(postinst, adds)).want()
	on("debian-13", deb().Script(postinst, adds)).want(missing).says("Depend on adduser")
	on("debian-13", deb().Depends("adduser").Script(postinst, adds)).want()
	on("debian-13", deb().Depends("adduser").Script(preinst, adds)).want(missing).says("Pre-Depends")
	on("debian-13", deb().Relate(artifact.PreDepends, "adduser").Script(preinst, adds)).want()

	const purges = `[ "$1" != purge ] || deluser --system acme`
	on("debian-13", deb().Depends("adduser").Script(postrm, purges)).want(missing).says("No dependency")
	on("debian-13", deb().Depends("adduser").Script(postrm, purges+" || true")).want()
}
