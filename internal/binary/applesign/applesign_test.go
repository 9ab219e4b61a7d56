package applesign_test

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/applesign"
	"github.com/pkgtool/pkgtool/internal/binary/applesign/applesigntest"
)

func TestLoad(t *testing.T) {
	ca := applesigntest.NewAuthority(t)
	root, issuer, holder := ca.Root.Certificate, ca.Issuer.Certificate, ca.Issue(applesign.Installer)
	curveKey, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	withCurve, _ := pkcs12.Modern.Encode(curveKey, holder.Certificate, nil, applesigntest.Password)
	modern, _ := pkcs12.Modern.Encode(holder.Key, root, []*x509.Certificate{holder.Certificate, issuer},
		applesigntest.Password)
	bare := ca.PKCS12(holder)
	windows := append([]byte("\ufeff"), bytes.ReplaceAll(applesigntest.PEM(root, issuer), []byte("\n"), []byte("\r\n"))...)

	for name, test := range map[string]struct {
		change  func(*applesign.Source)
		purpose applesign.Purpose
		refusal string
	}{
		"whole chain":     {change: func(*applesign.Source) {}},
		"AES, root first": {change: func(s *applesign.Source) { s.PKCS12 = modern }},
		"PEM chain, CRLF": {change: func(s *applesign.Source) { s.PKCS12, s.Chain = bare, windows }},
		"DER chain": {
			change: func(s *applesign.Source) { s.PKCS12, s.Chain = bare, slices.Concat(issuer.Raw, root.Raw) },
		},
		"no issuer": {
			change: func(s *applesign.Source) { s.PKCS12 = bare }, refusal: `lacks the certificate of "Test Developer ID CA"`,
		},
		"no root": {
			change:  func(s *applesign.Source) { s.PKCS12, s.Chain = bare, issuer.Raw },
			refusal: `lacks the certificate of "Test Root CA"`,
		},
		"wrong password": {
			change: func(s *applesign.Source) { s.Password = artifact.Secret("guess") }, refusal: "password does not open",
		},
		"not PKCS#12": {
			change: func(s *applesign.Source) { s.PKCS12 = applesigntest.PEM(root) }, refusal: "not a PKCS#12 file",
		},
		"not RSA": {change: func(s *applesign.Source) { s.PKCS12 = withCurve }, refusal: "not an RSA key"},
		"expired": {
			change: func(s *applesign.Source) { s.Now = s.Now.AddDate(0, 0, 2) }, refusal: "valid only from",
		},
		"other purpose": {
			change: func(*applesign.Source) {}, purpose: applesign.Application,
			refusal: "is a Developer ID Installer certificate",
		},
		"server is not HTTP": {
			change: func(s *applesign.Source) { s.TimestampURL = "file:///timestamps" }, refusal: "not an http or https URL",
		},
	} {
		t.Run(name, func(t *testing.T) {
			source := applesign.Source{
				PKCS12: ca.PKCS12(holder, root, issuer), Password: artifact.Secret(applesigntest.Password), Now: time.Now(),
			}
			test.change(&source)
			if test.purpose == "" {
				test.purpose = applesign.Installer
			}
			identity, err := applesign.Load(test.purpose, source)
			switch {
			case test.refusal != "" && (err == nil || !strings.Contains(err.Error(), test.refusal)):
				t.Errorf("got %v, want %q", err, test.refusal)
			case test.refusal == "" && err != nil:
				t.Error(err)
			case test.refusal == "" && !slices.EqualFunc(identity.Chain,
				[]*x509.Certificate{holder.Certificate, issuer, root}, (*x509.Certificate).Equal):
				t.Errorf("the chain of %d is not leaf, issuer, root", len(identity.Chain))
			}
		})
	}
}

func TestPrintingShowsNoSecret(t *testing.T) {
	identity := applesigntest.NewAuthority(t).Identity(applesign.Installer, "")
	source := applesign.Source{PKCS12: artifact.Secret("key bytes"), Password: artifact.Secret(applesigntest.Password)}
	printed := fmt.Sprintf("%v %+v %#v %v %+v %#v", identity, identity, identity, source, source, source)
	for _, secret := range []string{identity.Key.(*rsa.PrivateKey).D.String(), "key bytes", applesigntest.Password} {
		if strings.Contains(printed, secret) {
			t.Errorf("%.20s... was printed", secret)
		}
	}
}

func signedBy(t testing.TB, identity *artifact.Identity) (applesign.Signed, error) {
	signed := applesign.Signed{Hash: crypto.SHA1, Digest: bytes.Repeat([]byte{7}, 20)}
	for _, certificate := range identity.Chain {
		signed.Certificates = append(signed.Certificates, certificate.Raw)
	}
	var err error
	signed.CMS, err = applesign.SignPackage(t.Context(), identity, signed.Digest)
	return signed, err
}

func TestTimestampServers(t *testing.T) {
	ca := applesigntest.NewAuthority(t)
	identity, good := ca.Identity(applesign.Installer, ""), ca.Timestamper()
	var calls, elsewhere atomic.Int32
	other := applesigntest.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { elsewhere.Add(1) }))
	recorded := httptest.NewRecorder()

	for _, test := range []struct {
		name, refusal string
		handler       http.HandlerFunc
	}{
		{"busy once", "", func(w http.ResponseWriter, r *http.Request) {
			if calls.Add(1) == 1 {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			good.ServeHTTP(recorded, r)
			_, _ = w.Write(recorded.Body.Bytes())
		}},
		{
			"an earlier reply", "nonce mismatch",
			func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(recorded.Body.Bytes()) },
		},
		{"missing", "404 Not Found", http.NotFound},
		{"a web page", "unmarshalling response", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>") }},
		{"redirect", "307", http.RedirectHandler(other, http.StatusTemporaryRedirect).ServeHTTP},
	} {
		identity.TimestampURL = applesigntest.Serve(t, test.handler) + "/?token=hush"
		signed, err := signedBy(t, identity)
		switch {
		case test.refusal == "" && (err != nil || !applesign.Check(signed, nil).Timestamped):
			t.Errorf("%s: no timestamp: %v", test.name, err)
		case test.refusal != "" &&
			(err == nil || !strings.Contains(err.Error(), test.refusal) || strings.Contains(err.Error(), "hush")):
			t.Errorf("%s: got %v, want %q and no token", test.name, err, test.refusal)
		}
	}
	if elsewhere.Load() != 0 {
		t.Error("a redirect was followed")
	}
}

func TestTrust(t *testing.T) {
	ca, other := applesigntest.NewAuthority(t), applesigntest.NewAuthority(t)
	identity := ca.Identity(applesign.Installer, "")
	signed, err := signedBy(t, identity)
	if err != nil {
		t.Fatal(err)
	}
	byApplication, _ := signedBy(t, ca.Identity(applesign.Application, ""))
	borrowed, _ := signedBy(t, other.Identity(applesign.Installer, ""))
	borrowed.Certificates = signed.Certificates
	const openPGP = "-----BEGIN PGP PUBLIC KEY BLOCK-----\n\nAAAA\n=AAAA\n-----END PGP PUBLIC KEY BLOCK-----\n"

	for name, test := range map[string]struct {
		signed  applesign.Signed
		keyring []byte
		want    artifact.SignatureStatus
	}{
		"no keyring":          {signed, nil, artifact.Untrusted},
		"its own certificate": {signed, applesigntest.PEM(identity.Chain[0]), artifact.Trusted},
		"its own, in DER":     {signed, identity.Chain[0].Raw, artifact.Trusted},
		"its root, after OpenPGP": {
			signed, append([]byte(openPGP), applesigntest.PEM(ca.Root.Certificate)...), artifact.Trusted,
		},
		"only OpenPGP": {signed, []byte(openPGP), artifact.Untrusted},
		"a sibling": {
			signed, applesigntest.PEM(ca.Issue(applesign.Installer).Certificate), artifact.Untrusted,
		},
		"a root of the same name":  {signed, applesigntest.PEM(other.Root.Certificate), artifact.Untrusted},
		"an Application identity":  {byApplication, applesigntest.PEM(ca.Root.Certificate), artifact.Untrusted},
		"another signer's listing": {borrowed, applesigntest.PEM(ca.Root.Certificate), artifact.Broken},
	} {
		if got := applesign.Check(test.signed, test.keyring); got.Status != test.want {
			t.Errorf("%s: got %+v, want status %d", name, got, test.want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	ca := applesigntest.NewAuthority(f)
	signed, err := signedBy(f, ca.Identity(applesign.Installer, applesigntest.Serve(f, ca.Timestamper())))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(signed.CMS)
	f.Add(slices.Concat([]byte{0x30, 0x80}, signed.CMS[4:], []byte{0, 0}))
	f.Add(bytes.Repeat([]byte{0x30, 0x80}, 1000))
	signed.Digest = make([]byte, 20)
	f.Fuzz(func(t *testing.T, cms []byte) {
		signed.CMS = append([]byte{}, cms...)
		if got := applesign.Check(signed, nil); got.Status != artifact.Broken {
			t.Errorf("a signature over another digest gave %+v", got)
		}
	})
}
