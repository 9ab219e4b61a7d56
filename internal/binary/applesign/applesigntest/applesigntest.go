// Package applesigntest makes test certificates shaped like Apple's, and a local
// timestamp server.
package applesigntest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/applesign"
)

// What every test identity has.
const (
	Password = "correct horse battery"
	Team     = "ABCDE12345"
)

// Holder is a certificate with its key.
type Holder struct {
	Certificate *x509.Certificate
	Key         *rsa.PrivateKey
}

// Authority is a root, and the intermediate that issues Developer IDs.
type Authority struct {
	Root, Issuer Holder
	t            testing.TB
}

// NewAuthority makes an authority that no other test shares.
func NewAuthority(t testing.TB) *Authority {
	t.Helper()
	a := &Authority{t: t}
	authority := func(name string, extensions ...pkix.Extension) *x509.Certificate {
		return &x509.Certificate{
			// The designated requirement is anchored only to an organisation of this name.
			Subject: pkix.Name{CommonName: name, Organization: []string{"Apple Inc."}},
			IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign, ExtraExtensions: extensions,
		}
	}
	a.Root = a.issue(authority("Test Root CA"), nil)
	a.Issuer = a.issue(authority("Test Developer ID CA", marker(2, 6, false)), &a.Root)
	return a
}

func marker(group, kind int, critical bool) pkix.Extension {
	return pkix.Extension{
		Id: asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 6, group, kind}, Critical: critical, Value: asn1.NullBytes,
	}
}

func (a *Authority) issue(template *x509.Certificate, by *Holder) Holder {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	a.must(err)
	if by == nil {
		by = &Holder{template, key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	der, err := x509.CreateCertificate(rand.Reader, template, by.Certificate, key.Public(), by.Key)
	a.must(err)
	certificate, err := x509.ParseCertificate(der)
	a.must(err)
	return Holder{certificate, key}
}

func (a *Authority) must(err error) {
	if err != nil {
		a.t.Helper()
		a.t.Fatal(err)
	}
}

// Issue makes a Developer ID.
func (a *Authority) Issue(purpose applesign.Purpose) Holder {
	kind := map[applesign.Purpose]int{applesign.Application: 13, applesign.Installer: 14}[purpose]
	return a.issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: string(purpose) + ": Acme (" + Team + ")", OrganizationalUnit: []string{Team}},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtraExtensions: []pkix.Extension{marker(1, kind, true)},
	}, &a.Issuer)
}

// PKCS12 exports a holder under Password, as Keychain Access does, with any further certificates.
func (a *Authority) PKCS12(holder Holder, issuers ...*x509.Certificate) []byte {
	data, err := pkcs12.LegacyRC2.Encode(holder.Key, holder.Certificate, issuers, Password)
	a.must(err)
	return data
}

// Identity issues and loads a Developer ID. The URL may be empty.
func (a *Authority) Identity(purpose applesign.Purpose, timestampURL string) *artifact.Identity {
	identity, err := applesign.Load(purpose, applesign.Source{
		PKCS12:   a.PKCS12(a.Issue(purpose), a.Root.Certificate, a.Issuer.Certificate),
		Password: artifact.Secret(Password), TimestampURL: timestampURL, Now: time.Now(),
	})
	a.must(err)
	return identity
}

// PEM encodes certificates as a keyring.
func PEM(certificates ...*x509.Certificate) []byte {
	var text []byte
	for _, certificate := range certificates {
		text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return text
}

const timestampConfig = `[tsa]
default_tsa = server
[server]
serial = serial
signer_cert = cert.pem
signer_key = key.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
`

// Timestamper answers RFC 3161 requests through openssl, under the authority's root.
func (a *Authority) Timestamper() http.Handler {
	fixtures.Need(a.t, "openssl")
	// RFC 3161 wants this one usage, marked critical.
	usage, err := asn1.Marshal([]asn1.ObjectIdentifier{{1, 3, 6, 1, 5, 5, 7, 3, 8}})
	a.must(err)
	holder := a.issue(&x509.Certificate{
		Subject:         pkix.Name{CommonName: "Test Timestamps"},
		ExtraExtensions: []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 5, 29, 37}, Critical: true, Value: usage}},
	}, &a.Root)
	dir := a.t.TempDir()
	for name, data := range map[string][]byte{
		"config": []byte(timestampConfig), "serial": []byte("01\n"), "cert.pem": PEM(holder.Certificate),
		"key.pem": pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(holder.Key)}),
	} {
		a.must(os.WriteFile(filepath.Join(dir, name), data, 0o600))
	}
	var serial sync.Mutex
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		serial.Lock()
		defer serial.Unlock()
		query, _ := io.ReadAll(r.Body)
		command := exec.CommandContext(r.Context(), "openssl", "ts", "-reply", "-config", "config", "-queryfile", "query")
		command.Dir, command.Stdout = dir, w
		if os.WriteFile(filepath.Join(dir, "query"), query, 0o600) != nil || command.Run() != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	})
}

// Serve runs a handler on the loopback interface until the test ends, and returns its URL.
func Serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}
