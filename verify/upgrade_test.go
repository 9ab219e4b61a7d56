package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// withPython adds a service that runs a bundled interpreter.
func withPython(pkg *fixtures.Builder, version, start string) *fixtures.Builder {
	return pkg.Code("/opt/acme/bin/python"+version, "elf/static-amd64").Link("/opt/acme/bin/python3", "python"+version).
		File("/opt/acme/lib/python"+version+"/os.py", "").File("/opt/acme/agent.py", "").
		File(acmeUnit, unitText("ExecStart="+start)).Script(postinst, politeRestart)
}

func TestUpgradeInPlace(t *testing.T) {
	const direct, exposed = "/opt/acme/bin/python3 /opt/acme/agent.py", "warning upgrade-in-place /opt/acme/bin/python3.11"
	given(t, withPython(fixtures.Deb(), "3.11", direct)).want(exposed)
	given(t, withPython(fixtures.Deb(), "3.11", "/opt/acme/run").Exec("/opt/acme/run", "#!/opt/acme/bin/python3\n")).
		want(exposed)
	given(t, withPython(fixtures.Deb(), "3.11", "/opt/acme/run").
		Exec("/opt/acme/run", "#!/bin/sh\nexec \"${0%/*}/bin/python3\" -m agent\n")).want(exposed)
	given(t, withPython(fixtures.Deb(), "3.11", "/usr/bin/python3 /opt/acme/agent.py").Depends("python3")).want()
	given(t, withPython(fixtures.Deb(), "3.11", direct+"\nType=oneshot")).want()

	old := func(version string) *fixtures.Builder { return withPython(fixtures.RPM(), version, direct) }
	next := func() *fixtures.Builder { return old("3.11").Version("2.0") }
	givenUpgrade(t, old("3.10"), next()).
		want("error upgrade-in-place /opt/acme/lib/python3.10").says("Upgrading from 1.0-1")
	givenUpgrade(t, old("3.11"), next()).want(exposed)
	givenUpgrade(t, old("3.10"), next().Script(preinst, "cp -al /opt/acme /opt/acme.old || :")).want(exposed)
}

func TestUpgradeVersion(t *testing.T) {
	for _, start := range []func() *fixtures.Builder{fixtures.Deb, fixtures.RPM} {
		givenUpgrade(t, start().Version("2.0rc1"), start().Version("2.0")).
			want("error upgrade-version").says("sorts before the previous 2.0rc1-1")
		givenUpgrade(t, start().Version("2.0~rc1"), start().Version("2.0")).want()
		givenUpgrade(t, start(), start()).want("error upgrade-version").says("sorts the same")
		givenUpgrade(t, start().Named("other").Version("9"), start()).want("warning upgrade-renamed")
	}
	givenUpgrade(t, macPkg().Version("2.10"), macPkg().Version("2.9")).want("error upgrade-version")
	givenUpgrade(t, macPkg().Version("2.9"), macPkg().Version("2.10")).want()
}

func TestUpgradeTypeChange(t *testing.T) {
	const changed = "error upgrade-type-change /opt/acme/lib"
	asDir := func(pkg *fixtures.Builder) *fixtures.Builder { return pkg.File("/opt/acme/lib/a", "") }
	asLink := func(pkg *fixtures.Builder) *fixtures.Builder {
		return pkg.File("/opt/acme/lib64/a", "").Link("/opt/acme/lib", "lib64")
	}
	deb, rpm := fixtures.Deb, fixtures.RPM
	givenUpgrade(t, asDir(deb()), asLink(deb().Version("2"))).want(changed).says("dpkg keeps the old kind")
	givenUpgrade(t, asLink(deb()), asDir(deb().Version("2"))).want(changed)
	givenUpgrade(t, asDir(deb()), asDir(deb().Version("2"))).want()
	givenUpgrade(t, asDir(deb()), asLink(deb().Version("2")).
		Script(preinst, `dpkg-maintscript-helper dir_to_symlink /opt/acme/lib lib64 2~ -- "$@"`)).want()

	const moveAside = "[ -L /opt/acme/lib ] || mv /opt/acme/lib /opt/acme/lib.old || :"
	givenUpgrade(t, asDir(rpm()), asLink(rpm().Version("2")).Script(preinst, moveAside)).want(changed).says("%pretrans")
	givenUpgrade(t, asDir(rpm()), asLink(rpm().Version("2")).Script(artifact.RPMPreTrans, moveAside)).want()

	staged := func(id string) *fixtures.Builder { return deb().Version(id).Dir("/opt/acme/dist/" + id + "/.pkgtool") }
	givenUpgrade(t, staged("1").File("/opt/acme/dist/1/lib/a", ""),
		staged("2").File("/opt/acme/dist/2/lib64/a", "").Link("/opt/acme/dist/2/lib", "lib64")).want()
}

func TestUpgradeOldScript(t *testing.T) {
	const restart = "systemctl try-restart acme || :"
	release := func(version string) *fixtures.Builder {
		return withDaemon(fixtures.RPM().Version(version), "").Script(postinst, restart)
	}
	careless := func() *fixtures.Builder { return release("1").Script(prerm, "systemctl disable acme || :") }
	givenUpgrade(t, careless(), release("2")).
		want("error upgrade-old-script "+acmeUnit).says("from 1-1", "%preun disables acme.service")
	givenUpgrade(t, careless(), release("2").Script(artifact.RPMPostTrans, "systemctl enable acme || :")).want()
	givenUpgrade(t, release("1").Script(prerm, "[ $1 != 0 ] || systemctl disable acme || :"), release("2")).want()

	agent := func(version string) *fixtures.Builder {
		return fixtures.Deb().Version(version).Code("/opt/acme/acmed", "elf/static-amd64").Exec(updater, updaterText).
			File(acmeUnit, unitText("ExecStart=/opt/acme/acmed")).
			Script(postinst, "systemd-run --on-active=5 deb-systemd-invoke restart acme || :")
	}
	givenUpgrade(t, agent("1").Script(prerm, "systemctl stop acme || :"), agent("2")).
		want("warning upgrade-old-script " + acmeUnit).says("kills the upgrade")
	givenUpgrade(t, agent("1"), agent("2")).want()
}

func TestUpgradeSupportDrop(t *testing.T) {
	const drop = "warning upgrade-support-drop"
	floor := func(version string) func(*artifact.Artifact, *artifact.Package) {
		return func(a *artifact.Artifact, _ *artifact.Package) { a.Product.MinimumOS = version }
	}
	next := func() *fixtures.Builder { return macPkg().Version("2") }
	givenUpgrade(t, macPkg(), next()).want()
	givenUpgrade(t, macPkg(), fixtures.Pkg(artifact.ARM64).Version("2")).want(drop).says("amd64 Macs")
	givenUpgrade(t, macPkg().With(floor("12.0")), next().With(floor("13.0"))).want(drop).says("macOS 13.0")
	givenUpgrade(t, macPkg().With(floor("13.0")), next().With(floor("12.0"))).want()
	givenUpgrade(t, macPkg(), next().With(func(_ *artifact.Artifact, pkg *artifact.Package) {
		pkg.Component.Identifier = "com.example.new"
	})).
		want(drop).says("com.example.new")

	program := func(version, name string) *fixtures.Builder {
		return fixtures.Deb().Version(version).Code("/usr/bin/acme", name).Depends("libc6 >= 2.34")
	}
	givenUpgrade(t, program("1", "elf/static-amd64"), program("2", "elf/glibc-2.34")).
		want(drop).says("glibc 2.34", "Debian 11")
	givenUpgrade(t, program("1", "elf/glibc-2.34"), program("2", "elf/glibc-2.34")).want()

	config := func(version string, role artifact.Role) *fixtures.Builder {
		return fixtures.RPM().Version(version).File("/opt/acme/settings", "").Role(role)
	}
	givenUpgrade(t, config("1", artifact.ConfigNoReplace), config("2", artifact.Plain)).want(drop + " /opt/acme/settings")
	givenUpgrade(t, config("1", artifact.ConfigNoReplace), config("2", artifact.ConfigNoReplace)).want()
}
