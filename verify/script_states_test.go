package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

func TestScriptFailsOnWhatANewSystemLacks(t *testing.T) {
	rpm := fixtures.RPM
	const link = "set -e\nln -sf /opt/acme/bin/tool /usr/local/bin/tool"
	checkScripts(t, map[string]scriptCase{
		"a Mac's /usr/local/bin": {macPkg, postinst, link, fails + " /usr/local/bin"},
		"made first":             {macPkg, postinst, "mkdir -p /usr/local/bin\n" + link, ""},
		"Linux's":                {rpm, postinst, link, ""},
		"a builder's home":       {rpm, postinst, "cp /home/ci/a /opt/acme/a", fails + " /home/ci/a"},
		"a build tree":           {rpm, postinst, "cp /builddir/a /opt/acme/a", fails + " /builddir/a"},
		"a home that it makes":   {rpm, postinst, "id ci || useradd -m ci\ntouch /home/ci/a", ""},
	})
}

func TestScriptFailsWhileNothingRuns(t *testing.T) {
	const install = "id acme || useradd -r acme\nsystemctl enable acme || :\nsystemctl try-restart acme || :"
	for body, want := range map[string]string{
		"command -v pkill || exit 1; pkill -u acme":                fails,
		"command -v pkill || exit 1; pkill -u root":                "",
		"systemctl disable acme || :; systemctl reset-failed acme": fails,
		"systemctl reset-failed acme":                              "",
	} {
		t.Run(body, func(t *testing.T) {
			pkg := withDaemon(fixtures.RPM(), "").Script(postinst, install).
				Script(prerm, "[ $1 = 0 ] && [ -d /run/systemd/system ] || exit 0\n"+body)
			given(t, pkg).want(findingsIn(want)...)
		})
	}
}

func TestAGroupWithAnotherMemberOutlivesItsUser(t *testing.T) {
	pkg := func(more string) *fixtures.Builder {
		return fixtures.RPM().Script(postinst, "set -e\nid acme || useradd -r acme\n"+more).
			Script(postrm, "[ $1 != 0 ] || userdel acme")
	}
	given(t, pkg("")).want()
	given(t, pkg("usermod -aG acme daemon")).want(fails).says("exists already")
}

func TestAnOldScriptUndoesTheNewOnesCopy(t *testing.T) {
	pkg := func(preun string) *fixtures.Builder {
		return fixtures.RPM().File("/opt/acme/hook", "").Script(postinst, "cp /opt/acme/hook /opt/acme/active").
			Script(prerm, preun)
	}
	given(t, pkg("rm -f /opt/acme/active")).want("error script-upgrade-removes /opt/acme/active")
	given(t, pkg("[ $1 != 0 ] || rm -f /opt/acme/active")).want()
}
