package verify

import (
	"bytes"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/applesign"
	"github.com/pkgtool/pkgtool/internal/binary/applesign/applesigntest"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/binary/plist"
)

// signedAs signs a thin fixture for a team, with the hardened runtime.
func signedAs(t *testing.T, identity *artifact.Identity, team, name string, entitlement ...string) []byte {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	signing := objfile.Signing{Identifier: "acme",
		Signer: &objfile.Signer{Team: team, Chain: identity.Chain, Sign: func(directory []byte) ([]byte, error) {
			return applesign.SignCode(t.Context(), identity, directory)
		}}}
	source := bytes.NewReader(fixtures.Binary(name))
	file, err := objfile.Read(source, source.Size())
	must(err)
	for _, key := range entitlement {
		signing.Entitlements, err = plist.ParseEntitlements(
			[]byte(`<plist version="1.0"><dict><key>` + key + `</key><true/></dict></plist>`))
		must(err)
	}
	slice, err := objfile.Rewrite(source, file.Images[0], nil, signing)
	must(err)
	joined, err := objfile.Join([]*objfile.Slice{slice}, false)
	must(err)
	var signed bytes.Buffer
	must(joined.Write(&signed))
	return signed.Bytes()
}

func TestHardenedProgramLoadsOnlyItsTeamsCode(t *testing.T) {
	identity := applesigntest.NewAuthority(t).Identity(applesign.Application, "")
	app := func(name string, entitlement ...string) *fixtures.Builder {
		return fixtures.Pkg(artifact.ARM64).Binary(appPath, signedAs(t, identity, "OURS", name, entitlement...))
	}
	ours, theirs := signedAs(t, identity, "OURS", "macho/libgreet-arm64"),
		signedAs(t, identity, "THEIRS", "macho/libgreet-arm64")
	refused := "error library-validation[arm64] "
	given(t, app("macho/app-arm64").Code(dylibPath, "macho/libgreet-arm64")).want(refused + dylibPath).says("ad hoc")
	given(t, app("macho/app-arm64").Binary(dylibPath, theirs)).
		want("error library-validation[arm64] "+dylibPath).says("team THEIRS", "team OURS")
	given(t, app("macho/app-arm64").Binary(dylibPath, ours)).want()
	given(t, app("macho/app-arm64", entitlementAnyLibrary).Binary(dylibPath, theirs)).want()
	given(t, app("macho/host-arm64").Binary(dylibPath, ours).Code(pluginPath, "macho/plugin-arm64")).
		want(refused + pluginPath)
}

func TestHardenedProgramPassesOverAnOutsideLibrary(t *testing.T) {
	identity := applesigntest.NewAuthority(t).Identity(applesign.Application, "")
	app := func(entitlement ...string) *fixtures.Builder {
		return fixtures.Pkg(artifact.AMD64).
			Binary(appPath, signedAs(t, identity, "OURS", "macho/rpath-host-first", entitlement...)).
			Binary(dylibPath, signedAs(t, identity, "OURS", "macho/libgreet-amd64"))
	}
	intelPkg(t, app()).want("warning rpath-shadow[amd64] " + appPath)
	intelPkg(t, app(entitlementAnyLibrary)).want("error rpath-shadow[amd64] " + appPath)
}

func TestEntitlementsChangedAfterSigning(t *testing.T) {
	signed := signedAs(t, applesigntest.NewAuthority(t).Identity(applesign.Application, ""), "OURS",
		"macho/plain-arm64", "com.example.read")
	given(t, fixtures.Pkg(artifact.ARM64).Binary(appPath, signed)).want()
	given(t, fixtures.Pkg(artifact.ARM64).
		Binary(appPath, bytes.Replace(signed, []byte("example.read"), []byte("example.edit"), 1))).
		want("error signature-invalid[arm64] " + appPath).says("changed after signing")
}

func TestWhatTheNotaryDemands(t *testing.T) {
	authority := applesigntest.NewAuthority(t)
	stamping := authority.Identity(applesign.Application, applesigntest.Serve(t, authority.Timestamper()))
	options := Options{Policy: Policy{Enable: []string{"notary-ready"}}}
	pkg := func(program []byte, timestamped bool) *fixtures.Builder {
		return fixtures.Pkg(artifact.ARM64).Binary(appPath, program).With(func(a *artifact.Artifact, _ *artifact.Package) {
			a.Signature = artifact.Signature{
				Status: artifact.Untrusted, Signer: "Developer ID Installer: Acme (OURS)", Timestamped: timestamped,
			}
		})
	}
	ready := signedAs(t, stamping, "OURS", "macho/plain-arm64")
	givenWith(t, options, pkg(ready, true)).want()
	givenWith(t, options, pkg(ready, false)).want("error notary-ready").says("its signature has no trusted timestamp")
	givenWith(t, options,
		pkg(signedAs(t, authority.Identity(applesign.Application, ""), "OURS", "macho/plain-arm64"), true)).
		want("error notary-ready " + appPath).says("no trusted timestamp")
	givenWith(t, options, pkg(signedAs(t, stamping, "OURS", "macho/plain-arm64", entitlementDebug), true)).
		want("error notary-ready " + appPath).says("debugger")
	givenWith(t, options, armPkgOf("plain-arm64")).
		want("error notary-ready", "error notary-ready "+appPath).says("Developer ID Application")
	given(t, armPkgOf("plain-arm64")).want()
}
