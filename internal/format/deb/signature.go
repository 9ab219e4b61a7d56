package deb

import (
	"bytes"
	"cmp"
	"crypto/md5"
	"crypto/sha1"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/pgp"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

// signaturePrefix is followed by the signer's role, to name a signature's member.
const signaturePrefix = "_gpg"

// signer signs as debsigs does, over the members' bytes, or as dpkg-sig does,
// over a list of their digests.
type signer struct {
	key          *pgp.Signer
	list         bool
	role, signer string
}

func newSigner(key *artifact.OpenPGPKey) (*signer, error) {
	if key == nil {
		return nil, nil
	}
	s := &signer{signer: key.DebSigner}
	switch key.DebMethod {
	case "", "debsign":
		if s.role = cmp.Or(key.DebType, "origin"); !slices.Contains([]string{"origin", "maint", "archive"}, s.role) {
			return nil, fmt.Errorf("the signature type %q is not origin, maint or archive", s.role)
		}
	case "dpkg-sig":
		s.list, s.role = true, cmp.Or(key.DebType, "builder")
		if len(signaturePrefix+s.role) > 15 || strings.Trim(s.role, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
			return nil, fmt.Errorf("the signature type %q is not 11 or fewer lower-case letters and digits", s.role)
		}
		if strings.ContainsAny(s.signer, "\r\n") {
			return nil, fmt.Errorf("the signer %q must be one line", s.signer)
		}
	default:
		return nil, fmt.Errorf("the signature method %q is not debsign or dpkg-sig", key.DebMethod)
	}
	var err error
	s.key, err = pgp.NewSigner(key)
	return s, err
}

func (s *signer) sign(members []member, date time.Time) (member, error) {
	if !s.list {
		signature, err := s.key.SignArmored(concatenate(members))
		return newMember(signaturePrefix+s.role, signature), err
	}
	lines, err := digestLines(members)
	if err != nil {
		return member{}, err
	}
	signature, err := s.key.SignClear(fmt.Sprintf("Version: 4\nSigner: %s\nDate: %s\nRole: %s\nFiles: \n\t%s\n",
		s.signer, date.Format(time.ANSIC), s.role, strings.Join(lines, "\n\t")))
	return newMember(signaturePrefix+s.role, signature), err
}

func concatenate(members []member) io.Reader {
	var parts []io.Reader
	for _, m := range members {
		parts = append(parts, m.open())
	}
	return io.MultiReader(parts...)
}

// digestLines describes each member as dpkg-sig's list does.
func digestLines(members []member) ([]string, error) {
	var lines []string
	for _, m := range members {
		byMD5, bySHA1 := md5.New(), sha1.New()
		size, err := io.Copy(io.MultiWriter(byMD5, bySHA1), m.open())
		if err != nil {
			return nil, err
		}
		lines = append(lines, fmt.Sprintf("%x %x %d %s", byMD5.Sum(nil), bySHA1.Sum(nil), size, m.name))
	}
	return lines, nil
}

func checkSignatures(members []member, trusted []byte) (artifact.Signature, error) {
	signed := installedMembers(members)
	var verdicts []artifact.Signature
	for _, m := range members {
		if !strings.HasPrefix(m.name, signaturePrefix) {
			continue
		}
		keyring, err := pgp.NewKeyring(trusted)
		if err != nil {
			return artifact.Signature{}, err
		}
		signature, err := unpack.ReadAll(m.open(), m.name, pgp.MaxSignature)
		if err != nil {
			return artifact.Signature{}, err
		}
		if bytes.HasPrefix(signature, []byte("-----BEGIN PGP SIGNED MESSAGE")) {
			verdicts = append(verdicts, checkList(keyring, signature, signed))
		} else {
			verdicts = append(verdicts, keyring.Check(signature, concatenate(signed)))
		}
	}
	return pgp.Overall(verdicts), nil
}

func checkList(keyring pgp.Keyring, signature []byte, signed []member) artifact.Signature {
	list, verdict := keyring.CheckClear(signature)
	if verdict.Status != artifact.Trusted {
		return verdict
	}
	lines, err := digestLines(signed)
	if err != nil {
		verdict.Status, verdict.Detail = artifact.Broken, err.Error()
	}
	for i, line := range lines {
		// The extension is left out because nfpm lists every payload as data.tar.gz.
		if stem, _, _ := strings.Cut(line, ".tar"); !strings.Contains(list, stem) {
			verdict.Status, verdict.Detail = artifact.Broken, signed[i].name+" is not the one that was signed"
		}
	}
	return verdict
}
