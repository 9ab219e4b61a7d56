package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func TestSymlinkBroken(t *testing.T) {
	linked := func(target string) *fixtures.Builder {
		return fixtures.Deb().File("/opt/acme/lib/data", "").Link("/opt/acme/link", target)
	}
	const broken, doubtful = "error symlink-broken /opt/acme/link", "warning symlink-broken /opt/acme/link"

	given(t, linked("lib/data")).want()
	given(t, linked("lib/date")).want(broken).says("/opt/acme/link -> lib/date")
	given(t, linked("lib/data/more")).want(broken)
	given(t, linked("lib/date").Link("/opt/acme/alias", "link")).want(broken)
	given(t, linked("link")).want(broken).says("back to itself")
	given(t, linked("/home/ci/out/data").Depends("acme-common")).want(broken).says("build machine")

	given(t, linked("made").Script(artifact.PostInstall, "touch /opt/acme/made")).want()
	given(t, linked("extra").Depends("acme-extra")).want(doubtful)
	given(t, linked("extra").Depends("acme-extra"), fixtures.Deb().Named("acme-extra")).want(broken)
	given(t, linked("extra").Depends("acme-extra"), fixtures.Deb().Named("acme-extra").File("/opt/acme/extra", "")).want()

	given(t, linked("/usr/share/other/data")).want(broken)
	given(t, linked("/usr/share/other/data").Depends("other")).want()
	given(t, linked("/opt/other/data").Depends("ca-certificates")).want(broken)
	for _, target := range []string{"/dev/null", "/var/log/acme", "/bin/sh", "/etc/alternatives/editor"} {
		given(t, linked(target)).want()
	}
}

func TestSymlinkInATree(t *testing.T) {
	given(t, fixtures.Tree().File("/lib/a", "").Link("/bin/a", "../lib/a").Link("/bin/env", "/usr/bin/env")).want()
	given(t, fixtures.Tree().Link("/bin/a", "../lib/a")).want("error symlink-broken /bin/a")
	given(t, fixtures.Tree().Link("/bin/a", "../build/a")).want("error symlink-broken /bin/a").says("own directories")
	given(t, fixtures.Tree().Link("/usr/lib/libz.so", "libz.so.1")).want("warning symlink-broken /usr/lib/libz.so")
	given(t, fixtures.Tree().Link("/bin/a", "../../beside/a")).want("warning symlink-broken /bin/a")
}

func TestSymlinkThroughABundlesCurrent(t *testing.T) {
	bundle := func(target string) *fixtures.Builder {
		return fixtures.RPM().Dir("/opt/acme/dist/1.0-1/.pkgtool").File("/opt/acme/dist/1.0-1/share/a", "").
			Link("/usr/share/acme", target)
	}
	given(t, bundle("/opt/acme/current/share/a")).want()
	given(t, bundle("/opt/acme/current/share/b")).want("error symlink-broken /usr/share/acme")
}

func TestCaseCollision(t *testing.T) {
	given(t, fixtures.Pkg().File("/opt/acme/README", "").File("/opt/acme/readme", "")).
		want("error case-collision /opt/acme/README /opt/acme/readme")
	given(t, fixtures.Pkg().File("/opt/acme/caf\u00e9", "").File("/opt/acme/CAFE\u0301", "")).
		want("error case-collision /opt/acme/CAFE\u0301 /opt/acme/caf\u00e9")
	given(t, fixtures.Pkg().File("/opt/acme/Lib/a", "").File("/opt/acme/lib/a", "")).
		want("error case-collision /opt/acme/Lib/a /opt/acme/lib/a")
	given(t, fixtures.Pkg().File("/opt/acme/Lib/a", "").File("/opt/acme/lib/b", "").Link("/opt/acme/c", "LIB/B")).want()
	given(t, fixtures.Deb().File("/opt/acme/README", "").File("/opt/acme/readme", "")).want()
}
