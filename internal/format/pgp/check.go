package pgp

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// MaxSignature is far above the size of any real signature.
const MaxSignature = 1 << 20

const armorStart = "-----BEGIN PGP"

// Keyring holds the keys that are trusted. It may be empty.
type Keyring struct{ entities openpgp.EntityList }

// NewKeyring reads binary keys, or any number of armoured blocks among other
// text. A file of only PEM certificates, which is meant for a pkg, has no keys.
func NewKeyring(data []byte) (Keyring, error) {
	if len(data) == 0 || bytes.Contains(data, []byte("-----BEGIN CERTIFICATE")) &&
		!bytes.Contains(data, []byte(armorStart)) {
		return Keyring{}, nil
	}
	entities, err := readKeys(data)
	if err != nil {
		return Keyring{}, fmt.Errorf("the keyring does not hold OpenPGP keys as gpg --export writes them: %w", err)
	}
	return Keyring{entities}, nil
}

func readKeys(data []byte) (openpgp.EntityList, error) {
	blocks := bytes.Split(data, []byte(armorStart))[1:]
	if len(blocks) == 0 {
		return openpgp.ReadKeyRing(bytes.NewReader(data))
	}
	var all openpgp.EntityList
	for _, block := range blocks {
		entities, err := openpgp.ReadArmoredKeyRing(bytes.NewReader(append([]byte(armorStart), block...)))
		if err != nil {
			return nil, err
		}
		all = append(all, entities...)
	}
	return all, nil
}

// Check judges a detached signature, armoured or binary. The message is read
// only if the keyring has the signer's key.
func (k Keyring) Check(signature []byte, message io.Reader) artifact.Signature {
	if bytes.HasPrefix(signature, []byte(armorStart)) {
		block, err := armor.Decode(bytes.NewReader(signature))
		if err != nil {
			return unreadable(err)
		}
		return k.checkArmored(block, message)
	}
	return k.checkPacket(signature, message)
}

// CheckClear judges a text that is wrapped in its signature, and returns the text.
func (k Keyring) CheckClear(wrapped []byte) (string, artifact.Signature) {
	block, _ := clearsign.Decode(wrapped)
	if block == nil {
		return "", unreadable(errors.New("it is not a signed text"))
	}
	return string(block.Plaintext), k.checkArmored(block.ArmoredSignature, bytes.NewReader(block.Bytes))
}

func (k Keyring) checkArmored(block *armor.Block, message io.Reader) artifact.Signature {
	signature, err := io.ReadAll(block.Body)
	if err != nil {
		return unreadable(err)
	}
	return k.checkPacket(signature, message)
}

func (k Keyring) checkPacket(signature []byte, message io.Reader) artifact.Signature {
	raw, err := packet.NewOpaqueReader(bytes.NewReader(signature)).Next()
	if err != nil {
		return unreadable(err)
	}
	if raw.Tag != signatureTag {
		return unreadable(fmt.Errorf("it is a packet of type %d", raw.Tag))
	}
	if len(raw.Contents) > 0 && raw.Contents[0] == 3 {
		return k.checkVersion3(raw.Contents, message)
	}
	parsed, err := raw.Parse()
	var unsupported pgperrors.UnsupportedError
	if errors.As(err, &unsupported) {
		return artifact.Signature{Status: artifact.Untrusted, Detail: "the signature cannot be checked: " + err.Error()}
	}
	details, isSignature := parsed.(*packet.Signature)
	if err != nil || !isSignature || details.IssuerKeyId == nil {
		return unreadable(errors.Join(errors.New("it names no signer"), err))
	}
	_, _, err = openpgp.VerifyDetachedSignature(k.entities, message, bytes.NewReader(signature), nil)
	return verdict(*details.IssuerKeyId, err)
}

// IsEdDSA reports whether a binary signature was made with an Edwards curve key.
func IsEdDSA(signature []byte) bool {
	parsed, _ := packet.Read(bytes.NewReader(signature))
	details, isSignature := parsed.(*packet.Signature)
	return isSignature && details.PubKeyAlgo == packet.PubKeyAlgoEdDSA
}

func verdict(keyID uint64, err error) artifact.Signature {
	result := artifact.Signature{Status: artifact.Untrusted, Signer: fmt.Sprintf("%016X", keyID)}
	switch {
	case err == nil:
		result.Status = artifact.Trusted
	case errors.Is(err, pgperrors.ErrUnknownIssuer):
		result.Detail = "the keyring does not have the key " + result.Signer
	case errors.Is(err, pgperrors.ErrKeyRevoked):
		result.Detail = "the key " + result.Signer + " is revoked"
	case errors.Is(err, pgperrors.ErrKeyExpired), errors.Is(err, pgperrors.ErrSignatureExpired):
		result.Detail = "the key " + result.Signer + " or its signature has expired"
	default:
		result.Status, result.Detail = artifact.Broken, "the signature does not match the package: "+err.Error()
	}
	return result
}

func unreadable(err error) artifact.Signature {
	return artifact.Signature{Status: artifact.Broken, Detail: fmt.Sprintf("the signature cannot be read: %v", err)}
}

// Overall judges a package by all of its signatures: one that is broken
// outweighs one that is trusted, which outweighs the rest.
func Overall(verdicts []artifact.Signature) (overall artifact.Signature) {
	for _, next := range verdicts {
		if next.Status > overall.Status {
			overall = next
		}
	}
	return overall
}
