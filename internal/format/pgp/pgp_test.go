package pgp

import (
	"bytes"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/binary"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const message = "the package"

func newEntity(t testing.TB, config *packet.Config) *openpgp.Entity {
	entity, err := openpgp.NewEntity("test", "", "", config)
	if err != nil {
		t.Fatal(err)
	}
	return entity
}

func signVersion3(t testing.TB, entity *openpgp.Entity) []byte {
	const rsaID, sha256ID = 1, 8
	hashed := binary.BigEndian.AppendUint32([]byte{0}, uint32(time.Now().Unix()))
	digest := sha256.Sum256(append([]byte(message), hashed...))
	value, err := rsa.SignPKCS1v15(nil, entity.PrivateKey.PrivateKey.(*rsa.PrivateKey), crypto.SHA256, digest[:])
	if err != nil {
		t.Fatal(err)
	}
	body := binary.BigEndian.AppendUint64(append([]byte{3, 5}, hashed...), entity.PrimaryKey.KeyId)
	body = append(binary.BigEndian.AppendUint16(append(body, rsaID, sha256ID, digest[0], digest[1]),
		uint16(8*len(value))), value...)
	return append(binary.BigEndian.AppendUint16([]byte{0x89}, uint16(len(body))), body...)
}

func TestVersion3Signatures(t *testing.T) {
	entity := newEntity(t, nil)
	signature, keyring := signVersion3(t, entity), Keyring{openpgp.EntityList{entity}}
	for want, got := range map[artifact.SignatureStatus]artifact.Signature{
		artifact.Trusted:   keyring.Check(signature, strings.NewReader(message)),
		artifact.Broken:    keyring.Check(signature, strings.NewReader("another")),
		artifact.Untrusted: Keyring{}.Check(signature, strings.NewReader(message)),
	} {
		if got.Status != want || got.Signer != entity.PrimaryKey.KeyIdString() {
			t.Errorf("got %+v, want status %d", got, want)
		}
	}

	// gpgv confirms that the test's own packet is a true version 3 signature.
	var public bytes.Buffer
	_ = entity.Serialize(&public)
	dir := t.TempDir()
	for name, data := range map[string][]byte{"key": public.Bytes(), "signature": signature, "message": []byte(message)} {
		if err := os.WriteFile(dir+"/"+name, data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	fixtures.Output(t, "gpgv", "--keyring", dir+"/key", dir+"/signature", dir+"/message")
}

func TestExpiredAndRevokedKeysAreNotTrusted(t *testing.T) {
	for want, lifetime := range map[string]uint32{"expired": 60, "revoked": 0} {
		past := &packet.Config{
			Algorithm: packet.PubKeyAlgoEdDSA, KeyLifetimeSecs: lifetime, Time: func() time.Time { return time.Unix(1e9, 0) },
		}
		entity := newEntity(t, past)
		var signature bytes.Buffer
		if err := openpgp.DetachSign(&signature, entity, strings.NewReader(message), past); err != nil {
			t.Fatal(err)
		}
		if lifetime == 0 {
			_ = entity.RevokeKey(packet.KeyCompromised, "", past)
		}
		got := Keyring{openpgp.EntityList{entity}}.Check(signature.Bytes(), strings.NewReader(message))
		if got.Status != artifact.Untrusted || !strings.Contains(got.Detail, want) {
			t.Errorf("got %+v, want it %s", got, want)
		}
		if _, err := pickKey(openpgp.EntityList{entity}, "", nil); err == nil {
			t.Errorf("a key that is %s was picked to sign", want)
		}
	}
}

func FuzzCheck(f *testing.F) {
	entity := newEntity(f, nil)
	signer := &Signer{key: openpgp.Key{Entity: entity, PrivateKey: entity.PrivateKey}}
	binarySignature, _ := signer.Sign(strings.NewReader(message))
	armored, _ := signer.SignArmored(strings.NewReader(message))
	for _, signature := range [][]byte{binarySignature, armored, signVersion3(f, entity)} {
		f.Add(signature)
	}
	f.Fuzz(func(t *testing.T, signature []byte) {
		keyring := Keyring{openpgp.EntityList{entity}}
		_, ofText := keyring.CheckClear(signature)
		if keyring.Check(signature, strings.NewReader("another")).Status == artifact.Trusted ||
			ofText.Status == artifact.Trusted {
			t.Error("trusted what was never signed")
		}
	})
}
