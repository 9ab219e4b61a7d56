package artifact

import (
	"crypto"
	"crypto/x509"
	"time"
)

// Keys holds what signs an artifact. A nil key leaves it unsigned.
type Keys struct {
	OpenPGP   *OpenPGPKey
	Installer *Identity
}

// Secret is key material. It prints as a placeholder, so no log can leak it.
type Secret []byte

func (Secret) String() string { return "(secret)" }

// GoString covers the %#v verb.
func (s Secret) GoString() string { return s.String() }

// OpenPGPKey signs a deb or an rpm.
type OpenPGPKey struct {
	// Key is a secret key, armoured or binary.
	Key        Secret
	Passphrase Secret
	KeyID      string

	// DebMethod is "debsign" or "dpkg-sig". DebType is the signer's role.
	DebMethod string
	DebType   string
	DebSigner string
}

// Identity is an Apple Developer ID.
type Identity struct {
	Key crypto.Signer
	// Chain starts with the leaf.
	Chain []*x509.Certificate
	// TimestampURL is an RFC 3161 server, or empty for no timestamp.
	TimestampURL string
	// SigningTime is the time that signatures claim for themselves.
	SigningTime time.Time
}

// SignatureStatus is a reader's verdict on an artifact's signature.
type SignatureStatus int

// The verdicts.
const (
	Unsigned SignatureStatus = iota
	// Untrusted is signed, but not by a key that the reader was given.
	Untrusted
	// Trusted is signed by a given key, and the signature matches.
	Trusted
	// Broken has a signature that does not match the bytes.
	Broken
)

// Signature is what a reader learned of an artifact's signature.
type Signature struct {
	Status SignatureStatus
	// Signer is a key ID, or a certificate's common name.
	Signer      string
	Timestamped bool
	// Detail explains a Broken or Untrusted signature.
	Detail string
}
