package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const wordPath = "/opt/acme/lib/libword.so.1"

func withSO(pkg *fixtures.Builder) *fixtures.Builder { return pkg.Code(soPath, "elf/libgreet-amd64") }

func TestPrivateLibraryMustShip(t *testing.T) {
	missing := "error so-missing " + appPath
	given(t, debOf("app-amd64")).want(missing).says("libgreet.so.1 is neither shipped", "tried "+soPath)
	given(t, withSO(debOf("app-amd64"))).want()
	given(t, debOf("app-amd64").Code("/opt/acme/bin/zip", "elf/needs-zlib").
		Depends("libc6", "zlib1g", "ca-certificates", "optipng")).want(missing)
	given(t, debOf("app-absolute").Depends("ca-certificates")).want(missing)
	given(t, fixtures.Tree().Code(appPath, "elf/app-amd64")).want(missing)
	given(t, debOf("app-amd64").File(soPath, "INPUT(libgreet.so.1.0)")).want(missing).says("not a shared library")
	given(t, debOf("app-amd64").Code(soPath+".0", "elf/libgreet-amd64")).want(missing).
		says("it ships as "+soPath+".0", "Ship a link named libgreet.so.1")
	given(t, debOf("app-amd64").Code(soPath+".0", "elf/libgreet-amd64").Link(soPath, "libgreet.so.1.0")).want()
	given(t, fixtures.Deb().Code("/opt/acme/real/bin/app", "elf/app-amd64").Link(appPath, "../real/bin/app").
		Code(soPath, "elf/libgreet-amd64")).
		want("error so-missing /opt/acme/real/bin/app")
}

func TestSystemLibraryMustBeDeclared(t *testing.T) {
	givenWith(t, promising("debian-12"), debOf("needs-ssl")).want("error so-missing " + appPath)
	given(t, debOf("needs-ssl").Depends("ca-certificates")).want()
	givenWith(t, promising("debian-12"), debOf("needs-ssl").Depends("optipng")).
		want("error so-missing " + appPath).says("depend on `libssl3`")
	given(t, debOf("needs-ssl").Depends("libssl3t64 | libssl3")).want()
	given(t, debOf("needs-ssl").Depends("libssl1.1 | libssl3")).want()
	given(t, debOf("needs-ssl").Depends("libssl1.1")).want("error so-missing " + appPath)
	given(t, debOf("needs-ssl").Relate(artifact.Recommends, "libssl3")).want()
	given(t, rpmOf("needs-ssl").Depends("openssl-libs")).want("note so-missing " + appPath)
	given(t, rpmOf("needs-ssl").Depends("libssl.so.3()(64bit)")).want()
	given(t, rpmOf("needs-ssl").Depends("libssl.so.1.1()(64bit)", "/bin/sh")).want("warning so-missing " + appPath)
	given(t, debOf("app-no-path").Depends("libgreet1")).want()
	given(t, debOf("app-no-path").Depends("salutations")).want("warning so-missing " + appPath)
	given(t, rpmOf("app-no-path").Depends("salutations").Relate(artifact.Provides, "libgreet.so.1()(64bit)")).
		want("error so-missing " + appPath)
	given(t, debOf("needs-zlib")).want()
	given(t, debOf("needs-zlib").Depends("zlib1g")).want()
	given(t, fixtures.Tree().Code(appPath, "elf/needs-ssl")).want("warning so-missing " + appPath)
}

func TestLibraryInAnotherPackageOfTheRelease(t *testing.T) {
	libs := func() *fixtures.Builder { return fixtures.Deb().Named("support") }
	app := func() *fixtures.Builder { return debOf("app-amd64").Depends("support = 1.0-1") }
	given(t, app()).want("warning so-missing " + appPath).says("verify it too")
	given(t, app().With(func(_ *artifact.Artifact, pkg *artifact.Package) { pkg.Deb.Shlibs = []string{"libgreet 1"} })).
		want("error so-missing " + appPath)
	given(t, app(), withSO(libs())).want()
	given(t, app(), libs()).want("error so-missing " + appPath)
	given(t, debOf("app-amd64"), withSO(libs())).want("error so-missing " + appPath).says("does not depend on")
}

func TestLibraryPathOfWrappersAndUnits(t *testing.T) {
	app := func() *fixtures.Builder { return withSO(debOf("app-no-path")) }
	given(t, app()).want("error so-missing " + appPath).says("ships, but not where")
	given(t, app().Exec("/usr/bin/app",
		"#!/bin/sh\nexport LD_LIBRARY_PATH=/opt/acme/lib\nexec /opt/acme/bin/app \"$@\"\n")).want()
	given(t, app().Exec("/usr/bin/app", "#!/bin/sh\nLD_LIBRARY_PATH=/opt/acme/libs exec /opt/acme/bin/app\n")).
		want("error so-missing " + appPath)
	given(t, app().File("/usr/lib/systemd/system/app.service",
		"[Service]\nType=oneshot\nEnvironment=LD_LIBRARY_PATH=/opt/acme/lib\nExecStart="+appPath+"\n")).want()
	given(t, fixtures.Deb().Code("/usr/bin/app", "elf/plain-amd64").Code("/opt/acme/helper", "elf/app-no-path").
		Code(soPath, "elf/libgreet-amd64")).
		want("warning so-missing /opt/acme/helper")
}

func TestLibraryFoundThroughTheSystemsSearch(t *testing.T) {
	ldconfig := func(_ *artifact.Artifact, pkg *artifact.Package) {
		pkg.Deb.Triggers = []artifact.Trigger{{Directive: "activate-noawait", Name: "ldconfig"}}
	}
	configured := func() *fixtures.Builder {
		return withSO(debOf("app-no-path")).File("/etc/ld.so.conf.d/acme.conf", "# ours\n/opt/acme/lib\n").
			Role(artifact.ConfigNoReplace)
	}
	given(t, configured()).want("error so-missing " + appPath).says("ld.so.cache")
	given(t, configured().With(ldconfig)).want()
	given(t, configured().Script(artifact.PostInstall, "ldconfig\n")).want()
	given(t, debOf("app-no-path").Code("/usr/lib/x86_64-linux-gnu/libgreet.so.1", "elf/libgreet-amd64")).want()
	given(t, rpmOf("app-no-path").Code("/usr/lib64/libgreet.so.1.0", "elf/libgreet-amd64")).want()
	given(t, rpmOf("app-no-path").Code("/usr/local/lib/libgreet.so.1", "elf/libgreet-amd64")).
		want("error so-missing " + appPath)
}

func TestELFPluginIsOpenedUnderItsHost(t *testing.T) {
	given(t, withSO(debOf("host")).Code(pluginPath, "elf/plugin-greet")).want()
	given(t, debOf("host").Code(pluginPath, "elf/plugin-greet")).want("error so-missing " + pluginPath)
	given(t, withSO(fixtures.Deb()).Code(pluginPath, "elf/plugin-greet")).want("warning so-missing " + pluginPath)
	given(t, withSO(debOf("app-amd64")).Code(pluginPath, "elf/plugin-greet")).want()
	given(t, withSO(fixtures.Deb()).Code(pluginPath, "elf/plugin-greet").File("/opt/acme/lib/base_library.zip", "")).want()
	given(t, debOf("host").Code(pluginPath, "elf/plugin-gl")).want("warning so-missing " + pluginPath).says("libGL.so.1")
	given(t, debOf("host").Code(pluginPath, "elf/plugin-musl")).
		want("error so-missing " + pluginPath).says("built for musl")
}

func TestRunpathIsNotInherited(t *testing.T) {
	chained := func(program string) *fixtures.Builder {
		return debOf(program).Code(soPath, "elf/libgreet-chained").Code(wordPath, "elf/libword")
	}
	given(t, chained("app-amd64")).want("error runpath-not-inherited "+soPath).says("libword.so.1", `"$ORIGIN/../lib"`)
	given(t, chained("app-rpath")).want()
	given(t, chained("app-musl").Depends("musl")).want()
}

func TestPrivilegedProgramCannotUseOrigin(t *testing.T) {
	given(t, withSO(debOf("app-amd64").Mode(0o4755))).want("error origin-privileged " + appPath)
	capable := func(_ *artifact.Artifact, pkg *artifact.Package) {
		pkg.Files.Get(appPath).Capabilities = "cap_net_raw=ep"
	}
	given(t, withSO(rpmOf("app-amd64")).With(capable)).want("error origin-privileged " + appPath)
	given(t, withSO(debOf("app-absolute").Mode(0o4755))).want()
}

func TestLoaderMustExistOnTheTarget(t *testing.T) {
	given(t, debOf("interpreter-nix")).want("error elf-interpreter " + appPath).says("/nix/store/")
	given(t, debOf("interpreter-musl")).want("error elf-interpreter " + appPath)
	given(t, debOf("interpreter-musl").Depends("musl")).want()
	given(t, fixtures.Tree().Code(appPath, "elf/interpreter-musl")).want("warning elf-interpreter " + appPath)
	given(t, debOf("interpreter-own")).want("error elf-interpreter " + appPath)
}

func TestSearchPathThatOthersCanFill(t *testing.T) {
	for _, program := range []string{"rpath-tmp", "rpath-empty", "rpath-relative"} {
		given(t, debOf(program)).want("error rpath-unsafe " + appPath)
	}
	given(t, debOf("rpath-foreign")).want("warning rpath-unsafe " + appPath).says("/opt/toolchain/lib")
	given(t, withSO(debOf("app-absolute"))).want()
}

func TestSymbolVersionsOfPromisedSystems(t *testing.T) {
	tooNew := "error symbol-version " + appPath
	givenWith(t, promising("debian-11", "ubuntu-22.04"), debOf("glibc-2.34")).
		want(tooNew).says("needs GLIBC_2.34; Debian 11 has glibc 2.31")
	givenWith(t, promising("debian-12", "el-8"), debOf("glibc-2.34").Depends("libc6 >= 2.34")).want()
	givenWith(t, promising("el-9"), rpmOf("glibc-relr")).want(tooNew).says("GLIBC_ABI_DT_RELR")
	givenWith(t, promising("el-10"), rpmOf("glibc-relr").Depends("glibc >= 2.36")).want()
	givenWith(t, promising("el-9"), rpmOf("needs-cxx-3.4.30").Depends("libstdc++")).
		want(tooNew).says("EL 9 has GLIBCXX_3.4.29")
	givenWith(t, promising("el-9"),
		rpmOf("needs-cxx-3.4.30").Code("/opt/acme/lib/libstdc++.so.6", "elf/libstdcxx-3.4.30")).want()
}

func TestSymbolVersionsOfShippedLibraries(t *testing.T) {
	given(t, debOf("app-amd64").Code(soPath, "elf/libgreet-old")).
		want("error symbol-version " + appPath).says("needs GREET_1")
	given(t, debOf("app-amd64").Code(soPath, "elf/libgreet-unversioned")).want()
}

func TestDependencyMustRuleOutAnOldGlibc(t *testing.T) {
	weak := "warning depends-too-weak " + appPath
	given(t, debOf("glibc-2.34")).want(weak).says("libc6 (>= 2.34)")
	given(t, debOf("glibc-2.34").Depends("libc6 >= 2.28")).want(weak).says("Debian 10")
	given(t, debOf("glibc-2.34").Depends("libc6 >= 2.34-1~")).want()
	given(t, rpmOf("glibc-2.34").Depends("libc.so.6(GLIBC_2.34)(64bit)")).want()
	given(t, debOf("plain-amd64")).want()
}

func TestPluginThatNeedsAnExecutableStack(t *testing.T) {
	host := func(plugin string) *fixtures.Builder { return debOf("host").Code(pluginPath, plugin) }
	givenWith(t, promising("debian-13"), host("elf/plugin-execstack")).
		want("error exec-stack " + pluginPath).says("Debian 13")
	givenWith(t, promising("debian-12"), host("elf/plugin-execstack")).want("warning exec-stack " + pluginPath)
	givenWith(t, promising("debian-13"), host("elf/plugin-amd64")).want()
}

func TestPagesAndProcessorsOfPromisedSystems(t *testing.T) {
	givenWith(t, promising("el-8"), rpmOf("small-pages-arm64").Arch(artifact.ARM64)).
		want("error page-size " + appPath).says("4096")
	givenWith(t, promising("el-9"), rpmOf("small-pages-arm64").Arch(artifact.ARM64)).want()
	givenWith(t, promising("el-8"), rpmOf("plain-arm64").Arch(artifact.ARM64)).want()
	givenWith(t, promising("el-9"), rpmOf("x86-64-v3")).want("error isa-level " + appPath).says("x86-64-v3")
	givenWith(t, promising("el-10"), rpmOf("x86-64-v3")).want()
}

func TestPrivateLibcNeedsItsOwnLoader(t *testing.T) {
	const libc = "/opt/acme/lib/libc.so.6"
	given(t, debOf("host").Code(libc, "elf/libc")).want("error libc-bundled " + libc)
	given(t, debOf("interpreter-own").Code(libc, "elf/libc").Code("/opt/acme/lib/ld.so", "elf/libword")).want()
	given(t, debOf("glibc-private")).want("warning libc-bundled " + appPath)
	given(t, debOf("glibc-private").Depends("libc6 > 2.36", "libc6 < 2.37")).want()
}

func TestOldRuntimeHidesTheOneThatDriversNeed(t *testing.T) {
	const runtime = "/opt/acme/lib/libstdc++.so.6"
	given(t, debOf("needs-cxx-and-gl").Depends("libgl1").Code(runtime, "elf/libstdcxx-3.4.21")).
		want("warning runtime-shadow " + runtime)
	given(t, debOf("needs-cxx-and-gl").Depends("libgl1", "libstdc++6")).want()
	given(t, debOf("needs-cxx-3.4.30").Code(runtime, "elf/libstdcxx-3.4.30")).want()
}

func TestRPMMustNotAdvertisePrivateLibraries(t *testing.T) {
	advertising := func(library string) *fixtures.Builder {
		return fixtures.RPM().Code(library, "elf/libgreet-amd64").
			Relate(artifact.Provides, "libgreet.so.1()(64bit)", "libgreet.so.1(GREET_1)(64bit)")
	}
	given(t, advertising(soPath)).want("warning provides-leak " + soPath)
	given(t, advertising("/usr/lib64/libgreet.so.1")).want()
}
