package pgp

import (
	"crypto/rsa"
	"encoding/binary"
	"errors"
	"io"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

const signatureTag = 2

// checkVersion3 judges the old form of signature (RFC 4880, 5.2.2) that many
// distributions' rpms still carry, and that the library no longer reads.
func (k Keyring) checkVersion3(body []byte, message io.Reader) artifact.Signature {
	const hashedStart, keyIDStart, hashAt, valueStart = 2, 7, 16, 21
	if len(body) <= valueStart || body[1] != keyIDStart-hashedStart || body[hashedStart] != byte(packet.SigTypeBinary) {
		return unreadable(errors.New("it is a damaged version 3 packet"))
	}
	keyID := binary.BigEndian.Uint64(body[keyIDStart:])
	keys := k.entities.KeysByIdUsage(keyID, packet.KeyFlagSign)
	if len(keys) == 0 {
		return verdict(keyID, pgperrors.ErrUnknownIssuer)
	}
	key, now := keys[0], new(packet.Config).Now()
	if key.Revoked(now) || key.Entity.Revoked(now) {
		return verdict(keyID, pgperrors.ErrKeyRevoked)
	}
	if key.PublicKey.KeyExpired(key.SelfSignature, now) {
		return verdict(keyID, pgperrors.ErrKeyExpired)
	}
	public, isRSA := key.PublicKey.PublicKey.(*rsa.PublicKey)
	algorithm, known := openpgp.HashIdToHash(body[hashAt])
	if !isRSA || !known || !algorithm.Available() {
		unchecked := verdict(keyID, pgperrors.ErrUnknownIssuer)
		unchecked.Detail = "a version 3 signature can be checked only if it uses RSA and SHA-2"
		return unchecked
	}
	digest := algorithm.New()
	if _, err := io.Copy(digest, message); err != nil {
		return verdict(keyID, err)
	}
	digest.Write(body[hashedStart:keyIDStart])
	// The packet drops the value's leading zeros.
	value := append(make([]byte, max(public.Size()-len(body[valueStart:]), 0)), body[valueStart:]...)
	return verdict(keyID, rsa.VerifyPKCS1v15(public, algorithm, digest.Sum(nil), value))
}
