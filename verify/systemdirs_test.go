package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func TestSystemDirClaimed(t *testing.T) {
	given(t, fixtures.RPM().File("/usr/bin/notes", "")).want()
	given(t, fixtures.RPM().Dir("/usr/bin")).want("error system-dir-claimed /usr/bin").says("filesystem package")
	givenWith(t, Options{Policy: Policy{Supports: []string{"sles-15.5"}}}, fixtures.RPM().Dir("/usr/bin")).want()
	given(t, fixtures.RPM().Dir("/etc").Dir("/usr/bin").Mode(0o555)).want()
	given(t, fixtures.RPM().Dir("/etc").Mode(0o775).Dir("/lib")).want("error system-dir-claimed /etc /lib")

	given(t, fixtures.Deb().Dir("/usr/bin").Dir("/lib").Mode(0o775).Dir("/tmp").Mode(0o1777).Link("/bin", "usr/bin")).
		want()
	given(t, fixtures.Deb().Dir("/usr").Mode(0o700).Dir("/tmp")).want("warning system-dir-claimed /tmp /usr")
	given(t, fixtures.Deb().Dir("/opt/acme/lib").Link("/lib", "/opt/acme/lib")).want("error system-dir-claimed /lib")

	applications := func(overwrite bool) *fixtures.Builder {
		return fixtures.Pkg().Dir("/Applications").Mode(0o700).With(func(_ *artifact.Artifact, pkg *artifact.Package) {
			pkg.Component.OverwritePermissions = overwrite
		})
	}
	given(t, applications(true)).want("error system-dir-claimed /Applications")
	given(t, applications(false)).want()
	given(t, fixtures.Pkg().File("/usr/share/acme/a", "").File("/acme/b", "")).
		want("error system-dir-claimed /acme/b /usr/share/acme/a").says("read-only")
	given(t, fixtures.Pkg().File("/usr/local/share/acme/a", "").File("/var/acme/b", "")).want()
}

func TestConfigOverwritten(t *testing.T) {
	const conf, fault = "/etc/acme/acme.conf", "warning config-overwritten /etc/acme/acme.conf"
	given(t, fixtures.Deb().File(conf, "")).want(fault)
	given(t, fixtures.Deb().File(conf, "").Role(artifact.ConfigNoReplace)).want()
	given(t, fixtures.RPM().File(conf, "").Role(artifact.Config)).want(fault).says(".rpmsave")
	given(t, fixtures.RPM().File(conf, "").Role(artifact.ConfigNoReplace)).want()
	given(t, fixtures.Pkg().File("/private"+conf, "")).want("warning config-overwritten /private" + conf)
	given(t, fixtures.Deb().File(conf+".example", "").File("/etc/profile.d/acme.sh", "").File("/etc/acme/README", "").
		File(conf, "").Mode(0o444)).want()
	given(t, fixtures.Tree().File(conf, "")).want()
}
