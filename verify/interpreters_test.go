package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

func TestInterpreterMissing(t *testing.T) {
	command := func(b *fixtures.Builder, line string) *fixtures.Builder {
		return b.Exec("/usr/local/bin/acme", "#!"+line+"\n")
	}
	deb := func(line string) *fixtures.Builder { return command(fixtures.Deb(), line) }
	const fault, doubt = "error interpreter-missing /usr/local/bin/acme", "warning interpreter-missing /usr/local/bin/acme"

	given(t, deb("/bin/sh")).want()
	given(t, deb("/bin/sh\r")).want(fault).says("line endings")
	given(t, deb("/usr/bin/env bash\r")).want(fault)
	given(t, deb("/usr/bin/perl -w\r")).want()
	given(t, deb("/home/ci/venv/bin/python3").Depends("python3")).want(fault).says("build machine")

	given(t, deb("/usr/bin/python3").Depends("libc6")).want(fault)
	given(t, deb("/usr/bin/env python3")).want(fault)
	given(t, deb("/usr/bin/python3").Depends("python3:any")).want()
	given(t, deb("/usr/bin/env node").Depends("nodejs")).want()
	given(t, deb("/usr/bin/python3").Depends("ansible")).want()
	given(t, deb("/usr/bin/python3").Depends("acme-runtime")).want(doubt)
	given(t, deb("/usr/bin/python").Depends("python3")).want(fault)
	given(t, deb("/usr/local/bin/python3").Depends("python3")).want(fault)
	given(t, deb("/opt/acme/python").Binary("/opt/acme/python", fixtures.Binary("elf/static-amd64"))).want()

	given(t, deb("/usr/bin/perl")).want()
	given(t, command(fixtures.RPM(), "/usr/bin/perl")).want(fault)
	given(t, command(fixtures.RPM(), "/usr/bin/perl").Depends("/usr/bin/perl")).want()
	given(t, command(fixtures.Pkg(), "/bin/zsh")).want()
	given(t, command(fixtures.Pkg(), "/usr/bin/bash")).want(fault)
	given(t, command(fixtures.Pkg(), "/usr/bin/python")).want(fault)
	given(t, command(fixtures.Pkg(), "/usr/bin/python3")).want(doubt)
}

func TestScriptsThatNothingRuns(t *testing.T) {
	const built = "#!/home/ci/env/bin/python3\n"
	given(t, fixtures.Deb().Exec("/opt/acme/bin/pip", built)).want("error interpreter-missing /opt/acme/bin/pip")
	given(t, fixtures.Deb().Exec("/opt/acme/lib/tool.py", built)).want("warning interpreter-missing /opt/acme/lib/tool.py")
	given(t, fixtures.Deb().File("/opt/acme/lib/tool.py", built).Exec("/opt/acme/examples/a", built).
		Exec("/opt/acme/lib/cgi.py", "#! /usr/local/bin/python\n").
		Exec("/opt/acme/bin/c_rehash", "#!/usr/bin/env tclsh\n")).want()

	tree := fixtures.Tree().Binary("/bin/python3", fixtures.Binary("elf/static-amd64"))
	given(t, tree.Exec("/bin/pip", "#!/opt/env/bin/python3\n").Exec("/bin/b", "#!/usr/bin/ruby\n")).
		want("warning interpreter-missing /bin/pip")
}

func TestBuildPath(t *testing.T) {
	file := func(name, text string) *fixtures.Builder { return fixtures.Deb().File("/opt/acme/"+name, text) }
	given(t, file("pyvenv.cfg", "home = /opt/hostedtoolcache/Python/3.11.9/x64/bin\r\n")).
		want("warning build-path /opt/acme/pyvenv.cfg")
	given(t, file("pyvenv.cfg", "home = /usr/bin\ncommand = /usr/bin/python3 -m venv /home/ci/env\n")).want()
	given(t, file("a.pth", "# editable\n/home/ci/src\n")).want("warning build-path /opt/acme/a.pth").says("/home/ci/src")
	given(t, file("a.pth", "# /home/ci/src\n../src\n")).want()

	wrapper := func(body string) *fixtures.Builder {
		return fixtures.Deb().Exec("/usr/bin/acme", "#!/bin/sh\n"+body+"\n")
	}
	given(t, wrapper(`top=/home/ci/out; exec "$top/acme"`)).
		want("warning build-path /usr/bin/acme").says("/home/ci/out/acme")
	given(t, wrapper("# built in /home/ci/out\nif [ -x /home/ci/out/acme ]; then exec /home/ci/out/acme; fi")).want()

	crypto := func(b *fixtures.Builder, dir string) *fixtures.Builder {
		return b.Binary("/opt/acme/lib/libcrypto.so.3",
			append(fixtures.Binary("elf/libgreet-amd64"), "OPENSSLDIR: \""+dir+"\"\x00"...))
	}
	given(t, crypto(fixtures.Deb(), "/tmp/env/ssl")).
		want("warning build-path /opt/acme/lib/libcrypto.so.3").says("/tmp/env/ssl")
	given(t, crypto(fixtures.Deb(), "/etc/ssl")).want()
	given(t, crypto(wrapper("export SSL_CERT_FILE=/opt/acme/cert.pem\nexec sleep 1"), "/tmp/env/ssl")).want()
}
