package macpkg

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	"crypto/x509"
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sassoftware/relic/v8/lib/fruit/csblob"
	relic "github.com/sassoftware/relic/v8/lib/fruit/xar"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/applesign"
	"github.com/pkgtool/pkgtool/internal/binary/applesign/applesigntest"
)

func TestOthersAcceptOurSignature(t *testing.T) {
	ca := applesigntest.NewAuthority(t)
	planned := small().Artifact()
	identity := ca.Identity(applesign.Installer, applesigntest.Serve(t, ca.Timestamper()))
	planned.Keys.Installer = identity
	file := fixtures.Must(write(t, planned))(t)
	data, keyring := fixtures.Must(os.ReadFile(file))(t), applesigntest.PEM(ca.Root.Certificate)

	want := artifact.Signature{Status: artifact.Trusted, Signer: identity.Chain[0].Subject.CommonName, Timestamped: true}
	if got := fixtures.Must(read(t, data, keyring))(t); got.Signature != want || len(got.Defects) > 0 {
		t.Errorf("got %+v", got)
	}
	if key := identity.Key.(*rsa.PrivateKey); bytes.Contains(data, key.D.Bytes()) ||
		bytes.Contains(data, key.Primes[0].Bytes()) {
		t.Error("the package holds the key")
	}

	other := fixtures.Must(relic.Open(bytes.NewReader(data), int64(len(data))))(t)
	verified := fixtures.Must(other.Verify(false))(t).Signature
	roots := x509.NewCertPool()
	roots.AddCert(ca.Root.Certificate)
	if err := verified.VerifyChain(roots, nil, x509.ExtKeyUsageAny); err != nil || verified.CounterSignature == nil {
		t.Errorf("relic finds no trusted, timestamped signature: %v", err)
	}
	fixtures.Must(0, rsa.VerifyPKCS1v15(other.Certificates[0].PublicKey.(*rsa.PublicKey), crypto.SHA1, other.TOCHash,
		other.ClassicSignature))(t)

	dir := t.TempDir()
	for name, content := range map[string][]byte{"cms": other.CMSSignature, "digest": other.TOCHash, "root": keyring} {
		fixtures.Must(0, os.WriteFile(filepath.Join(dir, name), content, 0o600))(t)
	}
	// openssl does not know Apple's critical extension.
	fixtures.Output(t, "openssl", "cms", "-verify", "-binary", "-inform", "der", "-in", dir+"/cms", "-content",
		dir+"/digest",
		"-CAfile", dir+"/root", "-ignore_critical", "-purpose", "any", "-out", os.DevNull)
	fixtures.Output(t, "bsdtar", "-xf", file, "-C", dir)
	fixtures.Output(t, "7zz", "t", "-txar", file)
}

func TestChangedMemberBreaksTheSignature(t *testing.T) {
	ca := applesigntest.NewAuthority(t)
	planned := small().Artifact()
	planned.Keys.Installer = ca.Identity(applesign.Installer, "")
	data := build(t, planned)
	// Nothing but the archive's digest covers the time in a gzip header.
	data[bytes.Index(data, membersOf(t, data)["acme.pkg/Payload"])+4]++
	got := fixtures.Must(read(t, data, applesigntest.PEM(ca.Root.Certificate)))(t)
	if got.Signature.Status != artifact.Broken || len(got.Defects) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestApplesSignatures(t *testing.T) {
	for name, stamped := range map[string]bool{
		"component-rsaonly-nopayload-10.7.head": false, "product-signed-stapled-macos11.head": true,
		"product-signed-stapled-macos15.head": true,
	} {
		t.Run(name, func(t *testing.T) {
			data := sample(t, name)
			archive := fixtures.Must(open(data))(t)
			got := checkSignature(archive, nil)
			if got.Status != artifact.Untrusted || !strings.HasPrefix(got.Signer, "Developer ID Installer: ") ||
				got.Timestamped != stamped {
				t.Fatalf("got %+v", got)
			}
			// The certificates have expired, or will, so only a timestamp keeps them trusted.
			if got := checkSignature(archive, []byte(csblob.RootCA)); (got.Status == artifact.Trusted) != stamped {
				t.Errorf("under Apple's root: %+v", got)
			}
			heap := 28 + int(binary.BigEndian.Uint64(data[8:]))
			places := map[string]int{"the TOC": heap / 2, "its digest": heap + 5, "the RSA signature": heap + 100}
			if archive.CMS != nil {
				timestamp := bytes.Index(data, []byte("\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x02\x0e"))
				places["the CMS signature"] = timestamp - 50
				places["the timestamp"] = len(bytes.TrimRight(data, "\x00")) - 50
			}
			for place, at := range places {
				changed := bytes.Clone(data)
				changed[at] ^= 1
				if archive, err := open(changed); err == nil && checkSignature(archive, nil).Status != artifact.Broken {
					t.Errorf("a changed byte in %s is accepted", place)
				}
			}
			// The signatures themselves must notice, even if the recorded digest is changed to fit.
			archive.Digest[0] ^= 1
			if got := checkSignature(archive, nil); got.Status != artifact.Broken {
				t.Errorf("over another digest: %+v", got)
			}
		})
	}
}
