package verify

import (
	"encoding/binary"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// hardened sets the runtime flag in a fixture's ad hoc signature.
func hardened(t *testing.T, name string) []byte {
	t.Helper()
	const version, linkerSigned, runtime = 0x20400, 0x20002, 0x10000
	return edited(t, fixtures.Binary(name), binary.BigEndian, []uint32{version, linkerSigned}, []uint32{version, linkerSigned | runtime})
}

func TestHardenedProgramLoadsOnlyItsTeamsCode(t *testing.T) {
	given(t, fixtures.Pkg(artifact.ARM64).Binary(appPath, hardened(t, "macho/app-arm64")).Code(dylibPath, "macho/libgreet-arm64")).
		want("error library-validation[arm64] " + dylibPath)
	given(t, armPkgOf("app-arm64").Code(dylibPath, "macho/libgreet-arm64")).want()
}

func TestNotaryChecksAreOptIn(t *testing.T) {
	givenWith(t, Options{Policy: Policy{Enable: []string{"notary-ready"}}}, armPkgOf("plain-arm64")).
		want("error notary-ready", "error notary-ready "+appPath)
	given(t, armPkgOf("plain-arm64")).want()
}
