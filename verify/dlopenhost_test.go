package verify

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const searchingModule = "/opt/acme/lib/python3.11/site-packages/acme/signer.py"

// searching is a universal pkg that has OpenSSL, but not under the name that its module asks for.
func searching() *fixtures.Builder {
	return fixtures.Pkg(artifact.ARM64, artifact.AMD64).
		Binary("/opt/acme/bin/python3.11", fixtures.Binary("macho/plain-fat")).
		Binary("/opt/acme/lib/libcrypto.1.1.dylib", fixtures.Binary("macho/libgreet-fat"))
}

func repaired(b *fixtures.Builder) *fixtures.Builder {
	return b.Link("/opt/acme/lib/libcrypto.dylib", "libcrypto.1.1.dylib")
}

func TestDlopenHost(t *testing.T) {
	plain := func() *fixtures.Builder { return searching().File(searchingModule, fixtures.HostSearch) }
	const fault = "error dlopen-host " + searchingModule

	givenPaths(t, Options{}, written(t, plain())).
		want(fault).says("libcrypto.dylib", "HOMEBREW_PREFIX", "libcrypto.1.1.dylib is shipped, but has another name")
	if !givenPaths(t, Options{Strict: true}, written(t, repaired(plain()))).
		want("note dlopen-host " + searchingModule).OK {
		t.Error("the repaired package does not pass")
	}
	given(t, plain().File("/opt/acme/lib/libcrypto.dylib", "not code")).want(fault)
	given(t, plain().Binary("/opt/acme/lib/libcrypto.dylib", fixtures.Binary("macho/libgreet-amd64"))).
		want("error dlopen-host[arm64] "+searchingModule, "note dlopen-host "+searchingModule,
			"error arch-missing[arm64] /opt/acme/lib/libcrypto.dylib")
	givenWith(t, Options{Policy: Policy{Require: []Requirement{{Path: "/opt/acme/lib/libcrypto.dylib"}}}},
		repaired(plain())).want()
	given(t, searching().File("/opt/acme/tests/signer.py", fixtures.HostSearch).
		File("/opt/test/signer.py", fixtures.HostSearch)).
		want("error dlopen-host /opt/test/signer.py")
	given(t, fixtures.Deb().File(searchingModule, fixtures.HostSearch)).want()
}

func TestDlopenHostInATreeWithoutNativeCode(t *testing.T) {
	tree := func() *fixtures.Builder { return fixtures.Tree().File("/signer.py", fixtures.HostSearch) }
	given(t, tree()).want("warning dlopen-host /signer.py")
	givenWith(t, Options{Policy: Policy{Supports: []string{"macos-12"}}}, tree()).want("error dlopen-host /signer.py")
}

func TestDlopenHostInArchives(t *testing.T) {
	zipped := fixtures.Zip(map[string]string{"acme/signer.py": fixtures.HostSearch})
	given(t, searching().File("/opt/acme/lib/acme.zip", zipped)).
		want("error dlopen-host /opt/acme/lib/acme.zip").says("acme.zip > acme/signer.py")
	given(t, searching().File("/opt/acme/lib/acme.zip", zipped[:99])).want("warning unreadable /opt/acme/lib/acme.zip")

	oneFile := func(libraries ...string) *fixtures.Builder {
		archive := fixtures.Freeze("signer",
			fixtures.Marshal("ctypes", "HOMEBREW_PREFIX", "lib/libcrypto.dylib"), libraries...)
		return fixtures.Tree().Binary("/acme", append(fixtures.Binary("macho/plain-amd64"), archive...))
	}
	given(t, oneFile("libcrypto.1.1.dylib")).want("error dlopen-host /acme")
	given(t, oneFile("lib/libcrypto.dylib")).want("note dlopen-host /acme")
}

// PyInstaller's archive is the same on every system, so one made here is laid
// after a Mach-O program, as it is on a Mac.
func TestDlopenHostFrozenByPyInstaller(t *testing.T) {
	fixtures.Long(t)
	fixtures.Need(t, "pyinstaller")
	dir := t.TempDir()
	t.Setenv("PYINSTALLER_CONFIG_DIR", dir)
	for name, text := range map[string]string{"signer.py": fixtures.HostSearch, "acme.py": "import signer\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	fixtures.Output(t, "pyinstaller", "--workpath", dir+"/work", "--distpath", dir+"/dist", "--specpath", dir,
		dir+"/acme.py")
	archive, err := os.ReadFile(dir + "/work/acme/acme.pkg")
	if err != nil {
		t.Fatal(err)
	}
	frozen := func() *fixtures.Builder {
		return searching().Binary("/opt/acme/bin/acme", append(fixtures.Binary("macho/plain-fat"), archive...))
	}
	givenPaths(t, Options{}, written(t, frozen())).
		want("error dlopen-host /opt/acme/bin/acme").says("> signer.pyc uses ctypes")
	givenPaths(t, Options{}, written(t, repaired(frozen()))).want("note dlopen-host /opt/acme/bin/acme")
}
