package verify

import (
	"bytes"
	"encoding/binary"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func armPkgOf(program string) *fixtures.Builder { return pkgOf(program, artifact.ARM64) }

func intelPkgOf(program string) *fixtures.Builder { return pkgOf(program, artifact.AMD64) }

// withGreet adds the library that the amd64 fixture programs link.
func withGreet(pkg *fixtures.Builder) *fixtures.Builder {
	return pkg.Code(dylibPath, "macho/libgreet-amd64")
}

func TestIntelPayloadPromisedToAppleSilicon(t *testing.T) {
	given(t, pkgOf("plain-amd64")).want("error arch-missing[arm64] " + appPath).says("Rosetta")
	given(t, pkgOf("plain-amd64", artifact.AMD64, artifact.ARM64)).
		want("error arch-missing[arm64] "+appPath, "error host-architectures[arm64]")
	given(t, pkgOf("plain-fat", artifact.AMD64, artifact.ARM64)).want()
}

func TestProductThatLeavesOutAppleSiliconAsksForRosetta(t *testing.T) {
	given(t, intelPkgOf("plain-amd64")).want("warning host-architectures").says("Intel Macs only")
	given(t, intelPkgOf("plain-amd64"), armPkgOf("plain-arm64")).want()
	given(t, pkgOf("plain-fat")).want("warning host-architectures").says("does not declare arm64")
}

func TestFatProgramNeedsAFatLibrary(t *testing.T) {
	app := func(library string) *fixtures.Builder {
		return pkgOf("app-fat", artifact.AMD64, artifact.ARM64).Code(dylibPath, library)
	}
	given(t, app("macho/libgreet-amd64")).
		want("error dylib-arch[arm64] " + dylibPath).says(appPath + " needs @rpath/libgreet.dylib")
	given(t, app("macho/libgreet-fat")).want()
	given(t, fixtures.Tree().Code(appPath, "macho/app-fat").Code(dylibPath, "macho/libgreet-arm64")).
		want("error dylib-arch[amd64] " + dylibPath)
}

func TestLibraryFromAnotherPackageManager(t *testing.T) {
	given(t, armPkgOf("homebrew-arm64")).
		want("error dylib-host[arm64] "+appPath).says("/opt/homebrew/opt/greet/lib/libgreet.dylib", "Homebrew")
	given(t, armPkgOf("app-arm64").Code(dylibPath, "macho/libgreet-arm64")).want()
	given(t, armPkgOf("homebrew-arm64").Code("/opt/homebrew/opt/greet/lib/libgreet.dylib", "macho/libgreet-arm64")).want()
	intelPkg(t, intelPkgOf("homebrew-weak")).want("warning dylib-host[amd64] " + appPath)
	intelPkg(t, intelPkgOf("rpath-host-last")).
		want("error dylib-host[amd64] " + appPath).says("/usr/local/lib/libgreet.dylib")
}

func TestLibraryThatDyldCannotFind(t *testing.T) {
	missing := "error dylib-missing[amd64] " + appPath
	intelPkg(t, intelPkgOf("app-amd64")).want(missing).says("tried " + dylibPath)
	intelPkg(t, intelPkgOf("app-amd64").Code("/opt/acme/libgreet.dylib", "macho/libgreet-amd64")).
		want(missing).says("it ships as")
	intelPkg(t, intelPkgOf("app-absolute")).want(missing)
	intelPkg(t, withGreet(intelPkgOf("app-absolute"))).want()
	intelPkg(t, intelPkgOf("app-weak")).want()
	intelPkg(t, intelPkgOf("system-python")).want(missing).says("macOS 12.3 removed it")
	intelPkg(t, intelPkgOf("rpath-swift")).want(missing).says("libgreet.dylib")
	intelPkg(t, withGreet(intelPkgOf("rpath-swift"))).want()
	intelPkg(t, intelPkgOf("app-amd64").Code("/opt/acme/lib/LibGreet.dylib", "macho/libgreet-amd64")).
		want("warning dylib-missing[amd64] " + appPath)

	chained := func() *fixtures.Builder { return intelPkgOf("app-amd64").Code(dylibPath, "macho/libgreet-chained") }
	intelPkg(t, chained()).want("error dylib-missing[amd64] " + dylibPath)
	intelPkg(t, chained().Code("/opt/acme/lib/libword.dylib", "macho/libword")).want()
}

func TestMacPluginIsOpenedUnderItsHost(t *testing.T) {
	given(t, armPkgOf("host-arm64").Code(pluginPath, "macho/plugin-arm64")).
		want("error dylib-missing[arm64] " + pluginPath)
	given(t, armPkgOf("host-arm64").Code(pluginPath, "macho/plugin-arm64").Code(dylibPath, "macho/libgreet-arm64")).want()
	given(t, fixtures.Pkg(artifact.ARM64).Code(pluginPath, "macho/plugin-arm64")).
		want("warning dylib-missing[arm64] " + pluginPath)
	intelPkg(t, fixtures.Pkg(artifact.AMD64).Code(pluginPath, "macho/plugin-beside")).
		want("error dylib-missing[amd64] " + pluginPath)
}

func TestLoneBinaryIsNotBlamedForItsNeighbours(t *testing.T) {
	alone := func(name string) *fixtures.Builder {
		return fixtures.Tree().Code("/app", name).With(func(a *artifact.Artifact, _ *artifact.Package) {
			a.Format = artifact.Binary
		})
	}
	given(t, alone("macho/app-arm64")).want("note dylib-missing[arm64] /app")
	given(t, alone("elf/app-amd64")).want("note so-missing /app")
	given(t, alone("macho/homebrew-arm64")).want("error dylib-host[arm64] /app")
}

func TestSystemCryptoAborts(t *testing.T) {
	intelPkg(t, intelPkgOf("system-crypto")).want("error dylib-trap[amd64] " + appPath)
	intelPkg(t, withGreet(intelPkgOf("app-amd64"))).want()

	const module, asking = "/opt/acme/lib/rsa.py",
		"import ctypes.util\nlib = ctypes.CDLL(ctypes.util.find_library('crypto'))\n"
	given(t, fixtures.Pkg(artifact.ARM64).File(module, asking)).want("warning dylib-trap " + module)
	given(t, fixtures.Pkg(artifact.ARM64).File("/opt/acme/lib/tests/rsa.py", asking)).want()
	given(t, fixtures.Pkg(artifact.ARM64).File(module, "if sys.platform == 'darwin': raise OSError\n"+asking)).want()
}

func TestOutsideRPathBeforeTheShippedLibrary(t *testing.T) {
	intelPkg(t, withGreet(intelPkgOf("rpath-host-first"))).
		want("error rpath-shadow[amd64] " + appPath).says("/usr/local/lib/libgreet.dylib is tried before")
	intelPkg(t, withGreet(intelPkgOf("rpath-relative"))).want("error rpath-shadow[amd64] " + appPath)
	intelPkg(t, withGreet(intelPkgOf("rpath-host-last"))).want("warning rpath-shadow[amd64] " + appPath)
	intelPkg(t, intelPkgOf("rpath-host-first").Code("/usr/local/lib/libgreet.dylib", "macho/libgreet-amd64")).want()
}

func TestTwoLibrariesWithOneInstallName(t *testing.T) {
	const first, second = "/opt/acme/a/libgreet.dylib", "/opt/acme/b/libgreet.dylib"
	plugins := func(library string) *fixtures.Builder {
		return intelPkgOf("host").Code("/opt/acme/a/x.so", "macho/plugin-beside").Code(first, "macho/libgreet-amd64").
			Code("/opt/acme/b/y.so", "macho/plugin-beside").Code(second, library).
			Code("/opt/acme/lib/libword.dylib", "macho/libword")
	}
	intelPkg(t, plugins("macho/libgreet-chained")).want("warning install-name-clash[amd64] " + first + " " + second)
	intelPkg(t, plugins("macho/libgreet-amd64")).want()
}

func TestRepeatedLoadCommands(t *testing.T) {
	intelPkg(t, withGreet(intelPkgOf("rpath-twice"))).
		want("error load-duplicate[amd64] " + appPath).says("@executable_path/../lib")
	intelPkg(t, intelPkgOf("dylib-twice")).want("error load-duplicate[amd64] " + appPath).says("libSystem")
	intelPkg(t, withGreet(intelPkgOf("macos-15.4"))).want()
}

// edited returns a fixture with the first occurrence of some 32-bit words replaced.
func edited(t *testing.T, data []byte, order binary.AppendByteOrder, old, replacement []uint32) []byte {
	t.Helper()
	pack := func(words []uint32) (packed []byte) {
		for _, word := range words {
			packed = order.AppendUint32(packed, word)
		}
		return packed
	}
	if !bytes.Contains(data, pack(old)) {
		t.Fatalf("the fixture lacks %#x", old)
	}
	return bytes.Replace(data, pack(old), pack(replacement), 1)
}

func TestStructureThatDyldRefuses(t *testing.T) {
	// The linker at hand always writes a UUID, so the command becomes another.
	const uuid, note, sdk11, sdk12 = 0x1b, 0x31, 11 << 16, 12 << 16
	noUUID := edited(t, fixtures.Binary("macho/libgreet-amd64"), binary.LittleEndian, []uint32{uuid, 24},
		[]uint32{note, 24})
	recent := edited(t, noUUID, binary.LittleEndian, []uint32{sdk11, sdk11}, []uint32{sdk11, sdk12})
	intelPkg(t, intelPkgOf("app-amd64").Binary(dylibPath, recent)).
		want("error macho-rejected[amd64] " + dylibPath).says("LC_UUID")
	intelPkg(t, intelPkgOf("app-amd64").Binary(dylibPath, noUUID)).want()

	const arm64, ppc64 = 0x0100000c, 0x01000012
	mislabelled := edited(t, fixtures.Binary("macho/plain-fat"), binary.BigEndian, []uint32{arm64}, []uint32{ppc64})
	given(t, fixtures.Pkg(artifact.AMD64, artifact.ARM64).Binary(appPath, mislabelled)).
		want("error macho-rejected " + appPath).says("listed as ppc64")
}

func TestCodeForAnotherApplePlatform(t *testing.T) {
	given(t, armPkgOf("app-arm64").Code(dylibPath, "macho/libgreet-ios-arm64")).
		want("error macho-platform[arm64] " + dylibPath).says("iOS")
	given(t, armPkgOf("plain-arm64").Code(dylibPath, "macho/libgreet-ios-arm64")).
		want("warning macho-platform[arm64] " + dylibPath)
	const spare = "/opt/acme/lib/ios/libgreet.dylib"
	given(t, armPkgOf("app-arm64").Code(dylibPath, "macho/libgreet-arm64").Code(spare, "macho/libgreet-ios-arm64")).
		want("note arch-missing[arm64] " + spare)
}

func TestCodeNewerThanTheOldestMac(t *testing.T) {
	floor := func(version string) func(*artifact.Artifact, *artifact.Package) {
		return func(a *artifact.Artifact, _ *artifact.Package) { a.Product.MinimumOS = version }
	}
	intelPkg(t, withGreet(intelPkgOf("macos-15.4")).With(floor("15.0"))).
		want("error macos-too-old[amd64] " + appPath).says("needs macOS 15.4")
	intelPkg(t, withGreet(intelPkgOf("macos-15.4")).With(floor("15.4"))).want()
	universal := func() *fixtures.Builder { return pkgOf("plain-fat", artifact.AMD64, artifact.ARM64) }
	givenWith(t, promising("macos-10.15", "macos-14"), universal()).want("error macos-too-old[amd64] " + appPath)
	givenWith(t, promising("macos-11", "el-8"), universal()).want()
	givenWith(t, promising("macos-12"), universal().With(floor("13.0"))).
		want("error macos-too-old").says("refuses macOS 12")
}

func TestSignatureMustFitTheCode(t *testing.T) {
	given(t, armPkgOf("unsigned-arm64")).want("error signature-invalid[arm64] " + appPath).says("unsigned")
	changed := fixtures.Binary("macho/plain-arm64")
	changed[9000] ^= 1
	given(t, fixtures.Pkg(artifact.ARM64).Binary(appPath, changed)).
		want("error signature-invalid[arm64] " + appPath).says("the first at byte 8192")
	given(t, armPkgOf("plain-arm64")).want()
	intelPkg(t, intelPkgOf("plain-amd64")).want()
}

func TestRelocatableBundle(t *testing.T) {
	relocatable := func(_ *artifact.Artifact, pkg *artifact.Package) {
		pkg.Component.Relocatable = []string{"com.example.app"}
	}
	given(t, armPkgOf("plain-arm64").With(relocatable)).want("warning bundle-relocatable").says("com.example.app")
	given(t, armPkgOf("plain-arm64")).want()
}
