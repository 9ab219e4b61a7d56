package verify

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func TestUnreadableCode(t *testing.T) {
	whole := fixtures.Binary("elf/static-amd64")
	given(t, fixtures.Deb().Binary("/usr/bin/acme", whole)).want()
	given(t, fixtures.Deb().Binary("/usr/bin/acme", whole[:70]).Link("/usr/bin/loop", "loop")).
		want("error unreadable /usr/bin/acme", "error symlink-broken /usr/bin/loop")
	given(t, fixtures.Deb().Binary("/opt/acme/tests/cut", whole[:70])).want("warning unreadable /opt/acme/tests/cut")
}

func TestPackagesBelowTheTopAreNotCalledClean(t *testing.T) {
	given(t, fixtures.Tree().File("/debs/acme.deb", "!<arch>\n")).
		want("warning unreadable /debs/acme.deb").says("not opened")
	given(t, fixtures.Deb().File("/opt/acme/payloads/other.deb", "!<arch>\n")).want()
}

func TestPackageSignature(t *testing.T) {
	signed := func(status artifact.SignatureStatus) *fixtures.Builder {
		return fixtures.RPM().With(func(a *artifact.Artifact, _ *artifact.Package) {
			a.Signature = artifact.Signature{Status: status, Signer: "ABCD"}
		})
	}
	keyring := Options{Keyring: []byte("keys")}
	givenWith(t, keyring, signed(artifact.Trusted)).want()
	givenWith(t, keyring, fixtures.RPM()).want("error package-signature").says("not signed")
	givenWith(t, keyring, signed(artifact.Untrusted)).
		want("error package-signature").says("not by a key in the keyring", "ABCD")
	givenWith(t, keyring, fixtures.Tree().File("/a", "")).want("error package-signature")
	given(t, signed(artifact.Untrusted)).want()
	eddsa := func() *fixtures.Builder {
		return signed(artifact.Untrusted).With(func(_ *artifact.Artifact, pkg *artifact.Package) {
			pkg.RPM.SignedWithEdDSA = true
		})
	}
	givenWith(t, Options{Policy: Policy{Supports: []string{"el-8"}}}, eddsa()).
		want("error package-signature").says("EL 8", "RSA")
	givenWith(t, Options{Policy: Policy{Supports: []string{"el-9"}}}, eddsa()).want()
	given(t, signed(artifact.Broken)).want("error package-signature").says("does not match")
}

func TestPathUnsafe(t *testing.T) {
	given(t, fixtures.Deb().With(func(a *artifact.Artifact, _ *artifact.Package) {
		a.Defects = []artifact.Defect{{Kind: artifact.UnsafePath, Path: "../etc/passwd", Detail: "climbs"}}
	})).want("error path-unsafe ../etc/passwd")

	program := func() *fixtures.Builder { return fixtures.Deb().Exec("/usr/bin/acme", "#!/bin/sh\n") }
	given(t, program().Link("/bin/acme", "/usr/bin/acme")).
		want("error path-unsafe /bin/acme").says("/bin/acme and /usr/bin/acme")
	given(t, program().Link("/bin/acme2", "/usr/bin/acme")).want()
}

func TestCompressionUnsupported(t *testing.T) {
	packed := func(b *fixtures.Builder, member string, codec artifact.Codec, parts int) *fixtures.Builder {
		return b.With(func(a *artifact.Artifact, _ *artifact.Package) {
			a.Streams = []artifact.Stream{{Member: member, Codec: codec, Parts: parts}}
		})
	}
	promising := func(systems ...string) Options { return Options{Policy: Policy{Supports: systems}} }
	const fault = "error compression-unsupported"

	givenWith(t, promising("debian-11", "ubuntu-22.04"), packed(fixtures.Deb(), "data.tar.zst", artifact.Zstd, 1)).
		want(fault).says("on Debian 11,")
	givenWith(t, promising("debian-12", "el-7"), packed(fixtures.Deb(), "data.tar.zst", artifact.Zstd, 1)).want()
	givenWith(t, promising("amazonlinux-2"), packed(fixtures.RPM(), "payload", artifact.Zstd, 1)).want(fault)

	given(t, packed(fixtures.Deb(), "data.tar.zst", artifact.Zstd, 2)).want(fault)
	given(t, packed(fixtures.RPM(), "payload", artifact.Zstd, 2)).want()
	given(t, packed(fixtures.RPM(), "payload", artifact.XZ, 2)).want(fault)
	given(t, packed(fixtures.Pkg(), "Payload", artifact.Gzip, 2)).want(fault)
	given(t, packed(fixtures.Deb(), "data.tar.gz", artifact.Gzip, 2)).want()
	given(t, packed(fixtures.Deb(), "control.tar.bz2", artifact.Bzip2, 1)).want(fault)
	given(t, packed(fixtures.Deb(), "data.tar.bz2", artifact.Bzip2, 1)).want()
}
