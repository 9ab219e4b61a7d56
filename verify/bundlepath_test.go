package verify

import (
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const stagedTree = "/opt/acme/dist/1.0-1"

func staging(pkg *fixtures.Builder) *fixtures.Builder {
	return pkg.Dir(stagedTree+"/.pkgtool").File(stagedTree+"/lib/data", "")
}

func TestBundlePath(t *testing.T) {
	const module = stagedTree + "/app.py"
	for text, want := range map[string]string{
		`open("/opt/acme/lib/data")`:         "error bundle-path " + module,
		`dirs = ["/opt/acme/lib"]`:           "warning bundle-path " + module,
		`open("/opt/acme/current/lib/data")`: "",
		`open("/opt/acme/lib/written")`:      "",
		`# was "/opt/acme/lib/data"`:         "",
		`"""Reads /opt/acme/lib/data."""`:    "",
		`open("/srv/opt/acme/lib/data")`:     "",
	} {
		pkg := func() *fixtures.Builder { return staging(fixtures.Deb()).File(module, text) }
		if result := given(t, pkg()).want(findingsIn(want)...); want != "" {
			result.says("{type: symlink, src: /opt/acme/current/lib, dst: /opt/acme/lib}")
		}
		given(t, pkg().Link("/opt/acme/lib", "/opt/acme/current/lib")).want()
	}
}

func TestDlopenHostResolvesTheCodesOwnPath(t *testing.T) {
	literal := strings.Replace(fixtures.HostSearch, `os.path.join(sys.prefix, "lib/libcrypto.dylib")`,
		`"/opt/acme/lib/libcrypto.dylib"`, 1)
	// Only dlopen-host looks into an archive.
	const archive = stagedTree + "/lib/acme.zip"
	pkg := func(source string) *fixtures.Builder {
		return staging(fixtures.Pkg(artifact.ARM64, artifact.AMD64)).
			Binary(stagedTree+"/lib/libcrypto.dylib", fixtures.Binary("macho/libgreet-fat")).
			File(archive, fixtures.Zip(map[string]string{"signer.py": source}))
	}
	required := Options{Policy: Policy{Require: []Requirement{{Path: "lib/libcrypto.dylib"}}}}
	givenWith(t, required, pkg(literal)).want("error dlopen-host " + archive).says("/opt/acme/current/lib/libcrypto.dylib")
	givenWith(t, required, pkg(literal).Link("/opt/acme/lib", "current/lib")).want()
	givenWith(t, required, pkg(fixtures.HostSearch)).want()
	givenWith(t, required, pkg(fixtures.HostSearch+"\nOLD = '/opt/acme/lib/libcrypto.dylib'")).want()
}
