// Package applesign loads Apple Developer ID identities, signs with them, and
// checks what they signed.
package applesign

import (
	"bytes"
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"software.sslmate.com/src/go-pkcs12"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Purpose is the kind of a Developer ID certificate.
type Purpose string

// Apple issues one certificate for code and another for packages.
const (
	Application Purpose = "Developer ID Application"
	Installer   Purpose = "Developer ID Installer"
)

// appleExtensions is the arc of the extensions that mark Apple's certificates.
var appleExtensions = asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 6}

// purposeOf is empty for a certificate that is no Developer ID.
func purposeOf(certificate *x509.Certificate) Purpose {
	for _, extension := range certificate.Extensions {
		switch extension.Id.String() {
		case appleExtensions.String() + ".1.13":
			return Application
		case appleExtensions.String() + ".1.14":
			return Installer
		}
	}
	return ""
}

// Source is where an identity comes from.
type Source struct {
	PKCS12, Password artifact.Secret
	// Chain holds the issuers that the PKCS#12 data lacks, as PEM or as DER
	// certificates one after another.
	Chain        []byte
	TimestampURL string
	// Now is the time of signing.
	Now time.Time
}

// Load opens an identity, and refuses one whose signatures macOS would reject.
// A certificate from an authority other than Apple is accepted for either purpose.
func Load(purpose Purpose, source Source) (*artifact.Identity, error) {
	key, first, others, err := pkcs12.DecodeChain(source.PKCS12, string(source.Password))
	if errors.Is(err, pkcs12.ErrIncorrectPassword) {
		return nil, errors.New("the password does not open the PKCS#12 identity")
	} else if err != nil {
		return nil, fmt.Errorf("it is not a PKCS#12 file with one key and its certificate: %w", err)
	}
	signer, isRSA := key.(*rsa.PrivateKey)
	if !isRSA {
		return nil, errors.New("the key is not an RSA key, the only kind that Developer ID uses")
	}
	issuers, err := parseCertificates(source.Chain)
	if err != nil {
		return nil, fmt.Errorf("the certificate chain: %w", err)
	}
	pool := slices.Concat([]*x509.Certificate{first}, others, issuers)
	leaf := slices.IndexFunc(pool, func(c *x509.Certificate) bool { return signer.PublicKey.Equal(c.PublicKey) })
	if leaf < 0 {
		return nil, errors.New("no certificate in the PKCS#12 identity belongs to its key")
	}
	identity := &artifact.Identity{
		Key: signer, Chain: chainFrom(pool[leaf], pool), TimestampURL: source.TimestampURL, SigningTime: source.Now,
	}
	if err := checkIdentity(purpose, identity); err != nil {
		return nil, err
	}
	return identity, nil
}

func checkIdentity(purpose Purpose, identity *artifact.Identity) error {
	leaf, last := identity.Chain[0], identity.Chain[len(identity.Chain)-1]
	name, issuedFor := leaf.Subject.CommonName, purposeOf(leaf)
	switch now := identity.SigningTime; {
	case issuedFor != "" && issuedFor != purpose:
		return fmt.Errorf("%q is a %s certificate, and this takes a %s one", name, issuedFor, purpose)
	case now.Before(leaf.NotBefore) || now.After(leaf.NotAfter):
		return fmt.Errorf("the certificate %q is valid only from %s to %s", name,
			leaf.NotBefore.Format(time.DateOnly), leaf.NotAfter.Format(time.DateOnly))
	case issuedFor != "" && !bytes.Equal(last.RawSubject, last.RawIssuer):
		return fmt.Errorf("the identity lacks the certificate of %q, and macOS needs the whole chain; "+
			"add it to macos.sign.chain_file",
			last.Issuer.CommonName)
	}
	if identity.TimestampURL == "" {
		return nil
	}
	if server, err := url.Parse(identity.TimestampURL); err != nil || server.Host == "" ||
		server.Scheme != "http" && server.Scheme != "https" {
		return errors.New("the timestamp server is not an http or https URL")
	}
	return nil
}

// chainFrom orders a leaf's issuers, and leaves out the other certificates.
func chainFrom(leaf *x509.Certificate, pool []*x509.Certificate) []*x509.Certificate {
	chain := []*x509.Certificate{leaf}
	for {
		last := chain[len(chain)-1]
		next := slices.IndexFunc(pool, func(c *x509.Certificate) bool {
			return bytes.Equal(c.RawSubject, last.RawIssuer) &&
				c.CheckSignature(last.SignatureAlgorithm, last.RawTBSCertificate, last.Signature) == nil
		})
		if next < 0 || slices.ContainsFunc(chain, pool[next].Equal) {
			return chain
		}
		chain = append(chain, pool[next])
	}
}

// Team is the team identifier of a signer, or empty.
func Team(identity *artifact.Identity) string {
	if units := identity.Chain[0].Subject.OrganizationalUnit; len(units) > 0 {
		return units[0]
	}
	return ""
}

// parseCertificates takes PEM, in which it passes over other blocks, or DER.
func parseCertificates(data []byte) ([]*x509.Certificate, error) {
	start := bytes.Index(data, []byte("-----BEGIN "))
	if start < 0 {
		return x509.ParseCertificates(data)
	}
	var der []byte
	for block, rest := pem.Decode(data[start:]); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			der = append(der, block.Bytes...)
		}
	}
	return x509.ParseCertificates(der)
}
