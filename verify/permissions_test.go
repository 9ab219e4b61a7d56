package verify

import (
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// serving starts a deb with a sound service, which runs as root if user is empty.
func serving(user, command string, postinst ...string) *fixtures.Builder {
	return fixtures.Deb().
		File("/usr/lib/systemd/system/acme.service", "[Service]\nType=oneshot\nUser="+user+"\nExecStart="+command+"\n").
		Script(artifact.PreInstall, "getent passwd acme >/dev/null || useradd --system --user-group acme").
		Script(artifact.PostInstall, strings.Join(postinst, "\n"))
}

func TestEntryPointMustBeExecutable(t *testing.T) {
	program := fixtures.Binary("elf/static-amd64")
	const fault = "error mode-unusable /opt/acme/agent"
	agent := func(b *fixtures.Builder, mode artifact.Mode) *fixtures.Builder {
		return b.Binary("/opt/acme/agent", program).Mode(mode)
	}

	given(t, agent(fixtures.Deb(), 0o644)).want()
	given(t, agent(fixtures.Deb().Link("/usr/bin/acme", "/opt/acme/agent"), 0o644)).
		want(fault).says("the command /usr/bin/acme")
	given(t, agent(fixtures.Deb().Link("/usr/bin/acme", "/opt/acme/agent"), 0o755)).want()
	given(t, agent(fixtures.Deb().Exec("/usr/bin/acme", "#!/bin/sh\nexec /opt/acme/agent \"$@\"\n"), 0o644)).want(fault)
	given(t, agent(fixtures.Deb().Link("/usr/bin/acme", "/opt/acme/agent"), 0o755).Dir("/opt/acme").Mode(0o644)).
		want("error mode-unusable /opt/acme")
	given(t, agent(fixtures.Deb().Link("/usr/sbin/acme", "/opt/acme/agent"), 0o755).Dir("/opt/acme").Mode(0o700)).want()
	given(t, agent(fixtures.Deb().Link("/usr/bin/acme", "/opt/acme/agent"), 0o700)).
		want("warning mode-unusable /opt/acme/agent").says("Only its owner")
	given(t, agent(fixtures.Deb().Link("/usr/bin/acme", "/opt/acme/agent"), 0o750)).want()
	given(t, agent(fixtures.Deb().Link("/usr/sbin/acme", "/opt/acme/agent"), 0o700)).want()
	given(t, agent(serving("", "/opt/acme/agent"), 0o644)).want(fault)
	given(t, agent(serving("acme", "/opt/acme/agent"), 0o644)).want(fault)
	given(t, agent(serving("", "/opt/acme/agent", "chmod 755 /opt/acme/agent"), 0o644)).want()
	given(t, fixtures.Deb().File("/opt/acme/lib.sh", "#!/bin/sh\n").
		Exec("/usr/bin/acme", "#!/bin/sh\n. /opt/acme/lib.sh\nsh /opt/acme/lib.sh\n")).want()
}

func TestServiceUserMustReachItsFiles(t *testing.T) {
	agent := func(user string) *fixtures.Builder {
		return serving(user, "/opt/acme/agent --config=/etc/acme.conf").
			Binary("/opt/acme/agent", fixtures.Binary("elf/static-amd64"))
	}
	given(t, agent("acme").Mode(0o700).Dir("/opt/acme").Mode(0o700)).
		want("error mode-unusable /opt/acme").says("runs as acme", "mode 0700")
	given(t, agent("acme").Mode(0o750)).want("error mode-unusable /opt/acme/agent")
	given(t, agent("acme").Mode(0o750).Owner("root", "acme")).want()
	given(t, agent("acme").Mode(0o700).Owner("acme", "acme")).want()
	given(t, agent("").Mode(0o700)).want()

	secret := func(group string) *fixtures.Builder {
		return agent("acme").File("/etc/acme.conf", "").Role(artifact.ConfigNoReplace).Mode(0o640).Owner("root", group)
	}
	given(t, secret("root")).want("error mode-unusable /etc/acme.conf")
	given(t, secret("acme")).want()
}

func TestRootRunsWritable(t *testing.T) {
	agent := func(user string, postinst ...string) *fixtures.Builder {
		return serving(user, "/opt/acme/bin/agent", postinst...).
			Binary("/opt/acme/lib/libgreet.so.1", fixtures.Binary("elf/libgreet-amd64")).
			Binary("/opt/acme/bin/agent", fixtures.Binary("elf/app-amd64"))
	}
	given(t, agent("")).want()
	given(t, agent("").Owner("acme", "acme")).want("error root-runs-writable /opt/acme/bin/agent").says("user acme")
	given(t, agent("acme").Owner("acme", "acme")).want()
	given(t, agent("").Mode(0o777)).want("error root-runs-writable /opt/acme/bin/agent").says("every user")
	given(t, agent("").Mode(0o775)).want()
	given(t, agent("").Dir("/opt/acme").Mode(0o775).Owner("root", "acme")).
		want("error root-runs-writable /opt/acme").says("group acme")
	given(t, agent("").Dir("/opt/acme/lib").Owner("acme", "root")).want("error root-runs-writable /opt/acme/lib")
	given(t, agent("", "chown -R acme:acme /opt/acme")).
		want("error root-runs-writable /opt/acme /opt/acme/bin /opt/acme/bin/agent /opt/acme/lib " +
			"/opt/acme/lib/libgreet.so.1").says("gives /opt/acme to acme")
	given(t, agent("", "mkdir -p /opt/acme/data; chown -R acme:acme /opt/acme/data", "chown -R root:acme /opt/acme")).
		want()
	for _, mode := range []string{"777", "0757", "a+rwx", "u+x,go+w"} {
		given(t, agent("", "chmod -R "+mode+" /opt/acme/lib")).
			want("error root-runs-writable /opt/acme/lib /opt/acme/lib/libgreet.so.1").says("chmod " + mode)
	}
	for _, mode := range []string{"755", "1777", "+w", "ug+w", "a+rwx,o-w"} {
		given(t, agent("", "chmod "+mode+" /opt/acme/lib")).want()
	}
	given(t, agent("", "chmod -R 777 /opt/acme", "chmod -R go-w /opt/acme")).want()
	given(t, agent("").Dir("/opt/acme/data").Owner("acme", "acme")).want()

	given(t, serving("", "/bin/sh /opt/acme/run.sh").File("/opt/acme/run.sh", "sleep 9\n").Mode(0o666)).
		want("error root-runs-writable /opt/acme/run.sh")
	given(t, serving("", "/opt/acme/run/agent").Binary("/usr/bin/acme", fixtures.Binary("elf/static-amd64")).
		Link("/opt/acme/run/agent", "/usr/bin/acme").Dir("/opt/acme/run").Owner("acme", "acme")).
		want("error root-runs-writable /opt/acme/run")
}

func TestOwnerUnknown(t *testing.T) {
	owned := func(b *fixtures.Builder, owner string) *fixtures.Builder {
		return b.File("/opt/acme/a", "").Owner(owner, owner)
	}
	const fault, create = "warning owner-unknown /opt/acme/a",
		"getent passwd svc >/dev/null || useradd --system --user-group svc"

	given(t, owned(fixtures.Deb(), "runner")).want(fault).says(`user "runner"`)
	given(t, owned(fixtures.Deb(), "www-data")).want()
	given(t, owned(fixtures.RPM(), "www-data")).want(fault)
	given(t, owned(fixtures.Deb(), "svc").Script(artifact.PreInstall, create)).want()
	given(t, owned(fixtures.Deb(), "svc").Script(artifact.PostInstall, create)).want(fault).says("only after")
	given(t, owned(fixtures.Deb(), "svc").Script(artifact.PostInstall, create+"\nchown -R svc:svc /opt/acme")).want()
	given(t, owned(fixtures.RPM(), "svc").Depends("base"),
		fixtures.RPM().Named("base").Script(artifact.PreInstall, create)).want()

	numbered := func(id int) *fixtures.Builder {
		return fixtures.Pkg().Add(&artifact.File{Path: "/opt/acme/a", Mode: 0o644, UID: id, GID: 20})
	}
	given(t, numbered(501)).want(fault).says("number 501")
	given(t, numbered(0)).want()
}
