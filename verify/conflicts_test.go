package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func TestFileConflict(t *testing.T) {
	const name, conflict = "/opt/acme/a", "error file-conflict /opt/acme/a"
	cli := func(pkg *fixtures.Builder, text string) *fixtures.Builder {
		return pkg.Named("acme-cli").File(name, text)
	}
	first := func() *fixtures.Builder { return fixtures.Deb().File(name, "1") }
	given(t, first(), cli(fixtures.Deb(), "1")).want(conflict)
	given(t, first(), cli(fixtures.Deb(), "1").Relate(artifact.Conflicts, "acme")).want()
	given(t, first(), cli(fixtures.Deb(), "1").Script(preinst, "dpkg-divert --add --rename "+name)).want()

	rpm := written(t, fixtures.RPM().File(name, "1"))
	givenPaths(t, Options{}, rpm, written(t, cli(fixtures.RPM(), "1"))).want()
	givenPaths(t, Options{}, rpm, written(t, cli(fixtures.RPM(), "2"))).want(conflict)
	givenPaths(t, Options{}, rpm, written(t, cli(fixtures.RPM(), "1").Mode(0o600))).want(conflict)
}

func TestMovedFiles(t *testing.T) {
	const name, moved = "/usr/lib/acme/a", " upgrade-file-conflict /usr/lib/acme/a"
	deb, rpm := fixtures.Deb, fixtures.RPM
	for title, c := range map[string]struct {
		start          func() *fixtures.Builder
		was            string
		kind           artifact.RelationKind
		relation, want string
	}{
		"only breaks":          {deb, name, artifact.Breaks, "acme < 2", "error" + moved},
		"replaces":             {deb, name, artifact.Replaces, "acme < 2", ""},
		"replaces too little":  {deb, name, artifact.Replaces, "acme <= 1.0", "error" + moved},
		"respelled":            {deb, "/lib/acme/a", artifact.Replaces, "acme < 2", "error" + moved},
		"respelled, conflicts": {deb, "/lib/acme/a", artifact.Conflicts, "acme < 2", ""},
		"one transaction":      {rpm, name, artifact.Depends, "acme = 2-1", ""},
		"perhaps two":          {rpm, name, artifact.Depends, "acme", "warning" + moved},
	} {
		t.Run(title, func(t *testing.T) {
			givenReleases(t, Options{}, []*fixtures.Builder{c.start().File(c.was, "1")}, []*fixtures.Builder{
				c.start().Version("2"), c.start().Named("acme-cli").Version("2").File(name, "22").Relate(c.kind, c.relation),
			}).want(findingsIn(c.want)...)
		})
	}
	givenUpgrade(t, deb().File("/lib/acme/a", ""), deb().Version("2").File(name, "")).want()
	givenUpgrade(t, rpm().File(name, "1"), rpm().Named("other").File(name, "22")).want("error" + moved).says("Obsoletes")
}

func TestADirectoryBecomesAFile(t *testing.T) {
	upgrade := func(start func() *fixtures.Builder) outcome {
		return givenUpgrade(t, start().File("/opt/acme/a/b", ""), start().Version("2").File("/opt/acme/a", ""))
	}
	upgrade(fixtures.Deb).want()
	upgrade(fixtures.RPM).want("error upgrade-type-change /opt/acme/a")
}

func TestAnObsoletedRPMIsRemovedLast(t *testing.T) {
	release := func() *fixtures.Builder { return withDaemon(fixtures.RPM(), "").Script(postinst, politeRestart) }
	old := func() *fixtures.Builder { return release().Script(prerm, "[ $1 != 0 ] || systemctl disable acme || :") }
	next := func() *fixtures.Builder { return release().Named("other").Relate(artifact.Replaces, "acme") }
	givenUpgrade(t, old(), next()).want("error upgrade-renamed " + acmeUnit)
	givenUpgrade(t, old(), next().Script(artifact.RPMPostTrans, "systemctl enable acme || :")).want()
}

func TestAFileOfTheSystem(t *testing.T) {
	shipping := func(pkg *fixtures.Builder, name string) *fixtures.Builder { return pkg.Exec(name, "#!/bin/sh\n") }
	givenWith(t, promising("debian-12"), shipping(fixtures.Deb(), "/usr/bin/install")).
		want("error file-conflict /usr/bin/install").says("coreutils")
	givenWith(t, promising("el-9"), shipping(fixtures.RPM(), "/usr/bin/install")).
		want("error file-conflict /usr/bin/install")
	givenWith(t, promising("debian-12"), shipping(fixtures.Deb(), "/usr/bin/jq")).want()
	givenWith(t, promising("debian-12"), shipping(fixtures.Deb(), "/usr/bin/jq").Depends("jq")).
		want("error file-conflict /usr/bin/jq")
}
