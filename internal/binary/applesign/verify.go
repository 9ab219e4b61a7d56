package applesign

import (
	"crypto"
	"crypto/rsa"
	"crypto/x509"
	"encoding/asn1"
	"errors"
	"fmt"
	"slices"

	"github.com/sassoftware/relic/v8/lib/pkcs7"
	"github.com/sassoftware/relic/v8/lib/pkcs9"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// maxChain is several times the length of any real chain.
const maxChain = 16

// Signed is a pkg's digest and the signatures over it.
type Signed struct {
	Hash   crypto.Hash
	Digest []byte
	// Certificates are in DER form, the signer's first.
	Certificates [][]byte
	// Either signature may be nil.
	RSA, CMS []byte
}

// Check judges a pkg's signatures. The keyring's certificates are trusted,
// whether each is a signer or an authority above one.
func Check(signed Signed, keyring []byte) artifact.Signature {
	verdict := artifact.Signature{Status: artifact.Broken}
	chain, err := parseChain(signed.Certificates)
	if err != nil {
		verdict.Detail = err.Error()
		return verdict
	}
	verdict.Signer = chain[0].Subject.CommonName
	stamp, err := signed.match(chain[0])
	if err != nil {
		verdict.Detail = err.Error()
		return verdict
	}
	verdict.Status, verdict.Timestamped = artifact.Trusted, stamp != nil
	if err := checkTrust(chain, stamp, keyring); err != nil {
		verdict.Status, verdict.Detail = artifact.Untrusted, err.Error()
	}
	return verdict
}

func parseChain(certificates [][]byte) ([]*x509.Certificate, error) {
	if len(certificates) == 0 || len(certificates) > maxChain {
		return nil, fmt.Errorf("the signature has %d certificates", len(certificates))
	}
	chain := make([]*x509.Certificate, len(certificates))
	for i, der := range certificates {
		certificate, err := x509.ParseCertificate(der)
		if err != nil {
			return nil, fmt.Errorf("a certificate of the signature is damaged: %w", err)
		}
		// Apple marks a certificate's purpose with a critical extension.
		certificate.UnhandledCriticalExtensions = slices.DeleteFunc(certificate.UnhandledCriticalExtensions,
			func(id asn1.ObjectIdentifier) bool {
				return len(id) > len(appleExtensions) && id[:len(appleExtensions)].Equal(appleExtensions)
			})
		chain[i] = certificate
	}
	return chain, nil
}

// match checks each signature that is present, and returns any timestamp.
func (s Signed) match(signer *x509.Certificate) (*pkcs9.CounterSignature, error) {
	if s.RSA != nil && !s.matchesRSA(signer) {
		return nil, errors.New("the RSA signature does not match the table of contents")
	}
	if s.CMS == nil {
		return nil, nil
	}
	stamp, err := guarded(func() (*pkcs9.CounterSignature, error) { return s.matchCMS(signer) })
	if err != nil {
		return nil, fmt.Errorf("the CMS signature does not hold: %w", err)
	}
	return stamp, nil
}

// matchesRSA also takes the digest hashed once more, as some of Apple's tools sign it.
func (s Signed) matchesRSA(signer *x509.Certificate) bool {
	key, isRSA := signer.PublicKey.(*rsa.PublicKey)
	again := s.Hash.New()
	again.Write(s.Digest)
	return isRSA && (rsa.VerifyPKCS1v15(key, s.Hash, s.Digest, s.RSA) == nil ||
		rsa.VerifyPKCS1v15(key, s.Hash, again.Sum(nil), s.RSA) == nil)
}

func (s Signed) matchCMS(signer *x509.Certificate) (*pkcs9.CounterSignature, error) {
	der, _, err := definite(s.CMS, 0)
	if err != nil {
		return nil, err
	}
	parsed, err := pkcs7.Unmarshal(der)
	if err != nil {
		return nil, err
	}
	signature, err := parsed.Content.Verify(s.Digest, false)
	if err != nil {
		return nil, err
	}
	if !signature.Certificate.Equal(signer) {
		return nil, errors.New("its signer is not the one that the table of contents names")
	}
	return pkcs9.VerifyPkcs7(signature)
}

func checkTrust(chain []*x509.Certificate, stamp *pkcs9.CounterSignature, keyring []byte) error {
	trusted, err := parseCertificates(keyring)
	if err != nil || len(trusted) == 0 {
		return errors.New("no trusted certificate was given")
	}
	if purposeOf(chain[0]) == Application {
		return fmt.Errorf("the certificate is a %s one, and Installer takes only %s", Application, Installer)
	}
	options := x509.VerifyOptions{
		Roots: poolOf(trusted), Intermediates: poolOf(chain[1:]), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageAny},
	}
	// A signature outlives its certificate only on the word of a trusted timestamp server.
	if stamp != nil && stamp.VerifyChain(options.Roots, nil) == nil {
		options.CurrentTime = stamp.SigningTime
	}
	_, err = chain[0].Verify(options)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return errors.New("neither its certificate nor an issuer of it is in the keyring")
	}
	return err
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}
