package verify

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// The fixture programs look for their libraries in ../lib.
const (
	appPath    = "/opt/acme/bin/app"
	soPath     = "/opt/acme/lib/libgreet.so.1"
	dylibPath  = "/opt/acme/lib/libgreet.dylib"
	pluginPath = "/opt/acme/lib/plugins/extra.so"
)

func promising(systems ...string) Options { return Options{Policy: Policy{Supports: systems}} }

func covering(archs ...artifact.Arch) Options { return Options{Arch: archs} }

func debOf(program string) *fixtures.Builder { return fixtures.Deb().Code(appPath, "elf/"+program) }

func rpmOf(program string) *fixtures.Builder { return fixtures.RPM().Code(appPath, "elf/"+program) }

// intelPkg comes with an arm64 sibling, without which it would get a warning.
func intelPkg(t *testing.T, pkg *fixtures.Builder) outcome {
	t.Helper()
	return given(t, pkg, fixtures.Pkg(artifact.ARM64))
}

func pkgOf(program string, hosts ...artifact.Arch) *fixtures.Builder {
	return fixtures.Pkg(hosts...).Code(appPath, "macho/"+program)
}

func TestLinuxCodeMustMatchThePackagesArchitecture(t *testing.T) {
	given(t, debOf("plain-amd64").Arch(artifact.ARM64)).
		want("error arch-missing[arm64] " + appPath).says("ELF code for amd64")
	given(t, debOf("plain-arm64").Arch(artifact.ARM64)).want()
	given(t, rpmOf("static-arm64")).want("error arch-missing[amd64] " + appPath)
	given(t, rpmOf("static-amd64")).want()
	given(t, debOf("app-amd64").Code(soPath, "elf/libgreet-arm64")).want("error arch-missing[amd64] " + soPath)
	given(t, debOf("host").Code(pluginPath, "elf/plugin-arm64")).want("error arch-missing[amd64] " + pluginPath)
	given(t, debOf("host").Code(pluginPath, "elf/plugin-amd64")).want()
	given(t, fixtures.Deb().Code(appPath, "macho/plain-amd64")).
		want("error arch-missing[amd64] " + appPath).says("for macOS")
	given(t, debOf("host").Code(pluginPath, "macho/plugin-arm64")).want("warning arch-missing[amd64] " + pluginPath)
}

func TestForeignCodeThatNothingNeedsIsANote(t *testing.T) {
	const builds = "/opt/acme/prebuilds/"
	given(t, debOf("host").
		Code(builds+"linux-x64/addon.node", "elf/plugin-amd64").Code(builds+"linux-x64/addon.musl.node", "elf/plugin-musl").
		Code(builds+"linux-arm64/addon.node", "elf/plugin-arm64").
		Code(builds+"darwin-arm64/addon.node", "macho/plugin-arm64"),
	).want("note arch-missing[amd64] " + builds + "darwin-arm64/addon.node " + builds + "linux-arm64/addon.node")
	given(t, debOf("host").Code(builds+"linux-arm64/addon.node", "elf/plugin-arm64")).
		want("error arch-missing[amd64] " + builds + "linux-arm64/addon.node")

	const sample = "/opt/acme/lib/tests/sample"
	given(t, debOf("host").Code(sample, "elf/app-arm64")).want("note arch-missing[amd64] " + sample)
	given(t, debOf("host").Code(sample, "elf/app-arm64").Link("/usr/bin/sample", sample)).
		want("error arch-missing[amd64] " + sample)
	given(t, fixtures.Deb().Code("/opt/test/app", "elf/plain-arm64")).want("error arch-missing[amd64] /opt/test/app")

	const guest = "/opt/acme/share/agent.Linux-aarch64"
	given(t, armPkgOf("plain-arm64").Code(guest, "elf/static-arm64")).want("note arch-missing[arm64] " + guest)

	const firmware, cross = "/usr/share/acme/boot.img", "/usr/aarch64-linux-gnu/lib/libgreet.so.1"
	given(t, fixtures.Deb().Code(firmware, "elf/static-arm64").Mode(0o644).Code(cross, "elf/libgreet-arm64")).
		want("note arch-missing[amd64] " + cross + " " + firmware)
	given(t, debOf("static-pie").Code("/opt/acme/lib/a.o", "elf/object-arm64").
		Code("/opt/acme/lib/app.debug", "elf/debug-info").
		Binary("/opt/acme/lib/Main.class", []byte("\xca\xfe\xba\xbe\x00\x00\x00\x41rest of a class"))).want()
}

func TestNeutralPackageHoldsNoNativeCode(t *testing.T) {
	given(t, debOf("static-amd64").Arch(artifact.All)).want("error arch-missing " + appPath)
	given(t, debOf("static-amd64").Arch(artifact.All), fixtures.Deb().Named("other")).want("error arch-missing " + appPath)
	given(t, fixtures.Deb().Arch(artifact.All).Code("/opt/acme/amd64/x.so", "elf/plugin-amd64").
		Code("/opt/acme/arm64/x.so", "elf/plugin-arm64")).
		want("note arch-missing /opt/acme/amd64/x.so /opt/acme/arm64/x.so")
}

func TestEachFormatMustCoverTheGivenArchitectures(t *testing.T) {
	both := covering(artifact.AMD64, artifact.ARM64)
	givenWith(t, both, debOf("plain-amd64"), debOf("plain-arm64").Arch(artifact.ARM64), rpmOf("plain-amd64")).
		want("error arch-missing[arm64]").says("No rpm")
	givenWith(t, both, debOf("plain-amd64"), debOf("plain-arm64").Arch(artifact.ARM64),
		fixtures.RPM().Arch(artifact.All)).want()
	givenWith(t, both, pkgOf("plain-arm64", artifact.ARM64)).want("error arch-missing[amd64]")
	givenWith(t, both, fixtures.Pkg()).want()
}

func TestTreeIsHeldToItsOwnProgramsOrToTheGivenArchitectures(t *testing.T) {
	tree := func(program string) *fixtures.Builder { return fixtures.Tree().Code("/bin/app", program) }
	givenWith(t, covering(artifact.ARM64), tree("macho/plain-amd64")).
		want("error arch-missing[arm64] /bin/app").says("Rosetta")
	givenWith(t, covering(artifact.ARM64), tree("macho/plain-fat")).want()
	given(t, tree("macho/plain-amd64")).want()
	given(t, tree("elf/host").Code("/lib/extra.so", "elf/plugin-arm64")).want("error arch-missing[amd64] /lib/extra.so")
	given(t, tree("elf/plain-amd64").Code("/bin/other", "elf/plain-arm64")).want()
}

func TestUniversalBundleIsJudgedSideBySide(t *testing.T) {
	const dist = "/opt/acme/dist/1.0-1"
	bundle := func(armLibrary string) *fixtures.Builder {
		return fixtures.Pkg(artifact.AMD64, artifact.ARM64).Code(dist+"/bin/app", "macho/app-fat").
			Code(dist+"/.pkgtool/arch/amd64/lib/libgreet.dylib", "macho/libgreet-amd64").
			Code(dist+"/.pkgtool/arch/arm64/lib/libgreet.dylib", armLibrary)
	}
	given(t, bundle("macho/libgreet-arm64")).want()
	given(t, bundle("macho/libgreet-amd64")).
		want("error dylib-arch[arm64] " + dist + "/.pkgtool/arch/arm64/lib/libgreet.dylib")
}

func TestRequiredLibraryMustLoadOnEveryArchitecture(t *testing.T) {
	options := Options{Policy: Policy{Require: []Requirement{{Path: dylibPath, OS: artifact.Darwin}}}}
	universal := func() *fixtures.Builder { return pkgOf("plain-fat", artifact.AMD64, artifact.ARM64) }
	missing := "error dlopen-missing " + dylibPath
	givenWith(t, options, universal().Code("/opt/acme/lib/libgreet.1.dylib", "macho/libgreet-fat")).
		want(missing).says("does not ship")
	givenWith(t, options, universal().Code(dylibPath, "macho/libgreet-amd64")).want(missing).says("no arm64 code")
	givenWith(t, options, universal().File(dylibPath, "text")).want(missing).says("not a library")
	givenWith(t, options, universal().Code("/opt/acme/lib/libgreet.1.dylib", "macho/libgreet-fat").
		Link(dylibPath, "libgreet.1.dylib")).want()
	givenWith(t, options, debOf("plain-amd64")).want()
}

func TestImportMustBeDefinedByTheShippedLibrary(t *testing.T) {
	given(t, debOf("app-amd64").Code(soPath, "elf/libgreet-hollow")).
		want("error symbol-missing " + appPath).says("imports greet")
	given(t, debOf("app-unversioned").Code(soPath, "elf/libgreet-unversioned-hollow")).
		want("error symbol-missing " + appPath)
	given(t, debOf("app-unversioned").Code(soPath, "elf/libgreet-unversioned")).want()
	given(t, debOf("app-unversioned").Depends("libgreet1")).want()

	app := func(library string) *fixtures.Builder {
		return pkgOf("app-amd64", artifact.AMD64).Code(dylibPath, library)
	}
	intelPkg(t, app("macho/libgreet-hollow")).want("error symbol-missing[amd64] " + appPath).says("imports _greet")
	intelPkg(t, app("macho/libgreet-umbrella").Code("/opt/acme/lib/libinner.dylib", "macho/libinner")).want()
	intelPkg(t, app("macho/libgreet-umbrella").Code("/opt/acme/lib/libinner.dylib", "macho/libword")).
		want("error symbol-missing[amd64] " + appPath)
}

func TestCorruptCodeIsReportedOnce(t *testing.T) {
	given(t, debOf("app-amd64").Binary(soPath, fixtures.Binary("elf/libgreet-amd64")[:300])).
		want("error unreadable " + soPath)
	given(t, pkgOf("app-arm64", artifact.ARM64).Binary(dylibPath, fixtures.Binary("macho/libgreet-fat")[:20000])).
		want("error unreadable " + dylibPath)
}

func TestTreeIsAPrefixUnlessItHasUsr(t *testing.T) {
	tree := func(program string) *fixtures.Builder { return fixtures.Tree().Code("/bin/app", program) }
	given(t, tree("elf/app-no-path").Code("/lib/libgreet.so.1", "elf/libgreet-amd64")).want("error so-missing /bin/app")
	given(t, tree("elf/app-no-path").Code("/usr/lib/libgreet.so.1", "elf/libgreet-amd64")).want()
	given(t, tree("elf/app-amd64").Code("/lib/libgreet.so.1", "elf/libgreet-chained").
		Code("/lib/libword.so.1", "elf/libword")).
		want("error runpath-not-inherited /lib/libgreet.so.1")
	given(t, tree("macho/app-absolute").Code("/lib/libgreet.dylib", "macho/libgreet-amd64")).
		want("warning dylib-missing[amd64] /bin/app").says("installed at /opt/acme.")
	given(t, tree("elf/app-absolute").Code("/lib/libgreet.so.1", "elf/libgreet-amd64")).
		want("warning so-missing /bin/app", "warning rpath-unsafe /bin/app").says("installed at /opt/acme.")
	given(t, fixtures.Tree().Code("/app", "elf/app-amd64").Code("/lib/libgreet.so.1", "elf/libgreet-amd64")).
		want("error so-missing /app")
}

// The rules meet code in every combination, damaged or not, and must give the
// same report each time.
func TestAnyMixOfCodeGivesASteadyReport(t *testing.T) {
	names := fixtures.BinaryNames()
	paths := []string{
		appPath, soPath, dylibPath, pluginPath, wordPath, "/opt/acme/lib/libword.dylib", "/opt/acme/lib/libinner.dylib",
		"/opt/acme/lib/libc.so.6", "/opt/acme/lib/ld.so", "/usr/bin/app", "/usr/lib/libgreet.so.1",
		"/opt/acme/tests/a", "/app",
	}
	mix := func(seed uint64) outcome {
		random := rand.New(rand.NewPCG(seed, 0))
		pkg := []*fixtures.Builder{
			fixtures.Deb(), fixtures.RPM().Arch(artifact.ARM64), fixtures.Deb().Arch(artifact.All), fixtures.Tree(),
			fixtures.Pkg(),
			fixtures.Pkg(artifact.AMD64, artifact.ARM64),
		}[random.IntN(6)]
		for _, path := range paths {
			code := fixtures.Binary(names[random.IntN(len(names))])
			switch random.IntN(6) {
			case 0:
				pkg.Link(path, paths[random.IntN(len(paths))])
			case 1:
				code[random.IntN(min(len(code), 1200))] = byte(random.Uint32())
				pkg.Binary(path, code).Mode(0o4755)
			case 2, 3, 4:
				pkg.Binary(path, code)
			}
		}
		policy := Policy{Require: []Requirement{{Path: soPath}}, Enable: []string{"notary-ready"}}
		if random.IntN(2) == 0 {
			policy.Supports = []string{"el-8", "debian-13", "macos-10.13"}
		}
		return givenWith(t, Options{Policy: policy}, pkg)
	}
	for seed := range uint64(300) {
		if first, second := mix(seed), mix(seed); !reflect.DeepEqual(first.Report, second.Report) {
			t.Fatalf("seed %d:\n%s\nthen\n%s", seed, first.prose(), second.prose())
		}
	}
}
