// Package pgp makes and checks the OpenPGP signatures of debs and rpms.
package pgp

import (
	"bytes"
	"cmp"
	"crypto"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/clearsign"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Signer is an unlocked signing key.
type Signer struct {
	key    openpgp.Key
	config *packet.Config
}

// NewSigner picks the signing key and unlocks it. Its errors hold no key material.
func NewSigner(from *artifact.OpenPGPKey) (*Signer, error) {
	entities, err := readKeys(from.Key)
	if err != nil {
		return nil, fmt.Errorf("the signing key is not an OpenPGP key: %w", err)
	}
	// These make a signature like gpg's, with no subpacket that an old rpm or yum refuses.
	config := &packet.Config{
		DefaultHash: crypto.SHA256, NonDeterministicSignaturesViaNotation: new(false),
		InsecureGenerateNonCriticalSignatureCreationTime: true,
	}
	key, err := pickKey(entities, from.KeyID, config)
	if err != nil {
		return nil, err
	}
	if key.PrivateKey.Encrypted {
		if len(from.Passphrase) == 0 {
			return nil, fmt.Errorf("the signing key %s is locked, and no passphrase was given", key.PublicKey.KeyIdString())
		}
		if key.PrivateKey.Decrypt(from.Passphrase) != nil {
			return nil, fmt.Errorf("the passphrase does not unlock the signing key %s", key.PublicKey.KeyIdString())
		}
	}
	config.SigningKeyId = key.PublicKey.KeyId
	return &Signer{key, config}, nil
}

// pickKey takes the key that id names, by its ID or fingerprint. If that is a
// primary key that only certifies, its signing subkey stands in, as with gpg.
func pickKey(entities openpgp.EntityList, id string, config *packet.Config) (openpgp.Key, error) {
	id = strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(id, " ", "")), "0x")
	named := func(key *packet.PublicKey) bool {
		return len(id) >= 8 && strings.HasSuffix(fmt.Sprintf("%x", key.Fingerprint), id)
	}
	var usable []openpgp.Key
	for _, entity := range entities {
		// Zero asks for whichever of the entity's keys is best.
		var wanted []uint64
		if named(entity.PrimaryKey) {
			wanted = []uint64{entity.PrimaryKey.KeyId, 0}
		} else if at := slices.IndexFunc(entity.Subkeys,
			func(sub openpgp.Subkey) bool { return named(sub.PublicKey) }); at >= 0 {
			wanted = []uint64{entity.Subkeys[at].PublicKey.KeyId}
		} else if id == "" {
			wanted = []uint64{0}
		}
		for _, keyID := range wanted {
			if key, found := entity.SigningKeyById(config.Now(), keyID); found && key.PrivateKey != nil &&
				!key.PrivateKey.Dummy() {
				usable = append(usable, key)
				break
			}
		}
	}
	switch {
	case len(usable) == 1:
		return usable[0], nil
	case len(usable) > 1:
		return openpgp.Key{}, errors.New("the key file holds several signing keys: choose one with key_id")
	case id != "":
		return openpgp.Key{}, fmt.Errorf(
			"the key file has no secret key %s that can sign: it is absent, expired, revoked or only public", id)
	}
	return openpgp.Key{}, errors.New("the key file has no secret key that can sign: it is expired, revoked or only public")
}

// IsRSA tells which of an rpm's two pairs of signature tags to use.
func (s *Signer) IsRSA() bool { return isRSA(s.key.PublicKey) }

func isRSA(key *packet.PublicKey) bool {
	return key.PubKeyAlgo == packet.PubKeyAlgoRSA || key.PubKeyAlgo == packet.PubKeyAlgoRSASignOnly
}

// CheckForRPM refuses a key whose signatures rpm would reject, or which it could not import.
func (s *Signer) CheckForRPM() error {
	return cmp.Or(checkForRPM(s.key.PublicKey), checkForRPM(s.key.Entity.PrimaryKey))
}

func checkForRPM(key *packet.PublicKey) error {
	bits, _ := key.BitLength()
	curve, _ := key.Curve()
	var kind string
	switch {
	case key.Version != 4:
		kind = fmt.Sprintf("a version %d key", key.Version)
	case isRSA(key) && bits < 2048:
		kind = fmt.Sprintf("RSA of only %d bits", bits)
	case isRSA(key), key.PubKeyAlgo == packet.PubKeyAlgoEdDSA && curve == packet.Curve25519:
		return nil
	case key.PubKeyAlgo == packet.PubKeyAlgoECDSA:
		kind = "ECDSA"
	case key.PubKeyAlgo == packet.PubKeyAlgoDSA:
		kind = "DSA"
	default:
		kind = fmt.Sprintf("of OpenPGP algorithm %d", key.PubKeyAlgo)
	}
	return fmt.Errorf("the key %s is %s, which rpm rejects: sign with RSA of 2048 bits or more, "+
		"or with Ed25519 as gpg makes it", key.KeyIdString(), kind)
}

// Sign makes a binary detached signature.
func (s *Signer) Sign(message io.Reader) ([]byte, error) {
	var out bytes.Buffer
	err := openpgp.DetachSign(&out, s.key.Entity, message, s.config)
	return out.Bytes(), err
}

// SignArmored makes a detached signature in ASCII armour.
func (s *Signer) SignArmored(message io.Reader) ([]byte, error) {
	var out bytes.Buffer
	err := openpgp.ArmoredDetachSign(&out, s.key.Entity, message, s.config)
	return append(out.Bytes(), '\n'), err
}

// SignClear wraps a text in its signature.
func (s *Signer) SignClear(text string) ([]byte, error) {
	var out bytes.Buffer
	w, err := clearsign.Encode(&out, s.key.PrivateKey, s.config)
	if err != nil {
		return nil, err
	}
	_, err = io.WriteString(w, text)
	err = cmp.Or(err, w.Close())
	return append(out.Bytes(), '\n'), err
}
