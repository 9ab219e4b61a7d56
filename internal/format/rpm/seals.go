package rpm

import (
	"context"
	"crypto"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"strings"

	"github.com/sassoftware/go-rpmutils"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/payload"
	"github.com/pkgtool/pkgtool/internal/format/pgp"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

const maxSignatures = 16

// seals are the digests and signatures of a package's bytes as they lie in the
// file. rpmutils.Verify would pass an unsigned package, and fail all of format 6.
type seals struct {
	file       io.ReaderAt
	digests    []digestSeal
	signatures []signatureSeal
}

// extent is the part of the file that a seal covers.
type extent struct {
	name       string
	start, end int64
}

type digestSeal struct {
	extent
	algorithm crypto.Hash
	want, got string
}

type signatureSeal struct {
	extent
	packet []byte
}

func readSeals(h *headers, file io.ReaderAt, size int64) (*seals, error) {
	if want, stated := h.number(rpmutils.SIG_LONGSIGSIZE, rpmutils.SIG_SIZE); stated && want > uint64(size-h.start) {
		return nil, fmt.Errorf("it is cut short: it lacks %d bytes", want-uint64(size-h.start))
	}
	header, packed, both := extent{"header", h.start, h.end}, extent{"payload", h.end, size}, extent{"header and payload", h.start, size}
	algorithm, stated := h.number(rpmutils.PAYLOADDIGESTALGO)
	if !stated {
		algorithm = rpmutils.HASH_SHA256
	}
	s := &seals{file: file}
	// go-rpmutils has already checked the header's SHA-256.
	for _, seal := range []digestSeal{
		{extent: header, algorithm: crypto.SHA1, want: h.string(rpmutils.SIG_SHA1)},
		{extent: header, algorithm: crypto.SHA3_256, want: h.string(sigSHA3)},
		{extent: packed, algorithm: digestAlgorithms[algorithm], want: h.string(rpmutils.PAYLOADDIGEST)},
		{extent: both, algorithm: crypto.MD5, want: hex.EncodeToString(h.bytes(rpmutils.SIG_MD5))},
	} {
		if seal.want != "" && seal.algorithm == 0 {
			return nil, fmt.Errorf("its payload has a digest of the unknown algorithm %d", algorithm)
		} else if seal.want != "" {
			s.digests = append(s.digests, seal)
		}
	}
	for _, seal := range []signatureSeal{
		{header, h.bytes(rpmutils.SIG_RSA)}, {header, h.bytes(rpmutils.SIG_DSA)},
		{both, h.bytes(rpmutils.SIG_PGP)}, {both, h.bytes(rpmutils.SIG_GPG)},
	} {
		if seal.packet != nil {
			s.signatures = append(s.signatures, seal)
		}
	}
	for _, encoded := range h.strings(sigOpenPGP) {
		packet, _ := base64.StdEncoding.DecodeString(encoded) // What is left of a damaged one is judged broken.
		if s.signatures = append(s.signatures, signatureSeal{header, packet}); len(s.signatures) > maxSignatures {
			return nil, fmt.Errorf("it has more than the limit of %d signatures", maxSignatures)
		}
	}
	return s, h.err
}

func (s *seals) open(part extent) io.Reader {
	return io.NewSectionReader(s.file, part.start, part.end-part.start)
}

func (s *seals) digest(ctx context.Context) error {
	for i, seal := range s.digests {
		digest := seal.algorithm.New()
		if err := payload.Pour(ctx, digest, s.open(seal.extent)); err != nil {
			return err
		}
		s.digests[i].got = hex.EncodeToString(digest.Sum(nil))
	}
	return nil
}

func (s *seals) reportDigests(in *unpack.Intake) {
	for _, seal := range s.digests {
		if !strings.EqualFold(seal.got, seal.want) {
			in.Corrupt(seal.name, fmt.Sprintf("its %s is %s, but the package records %.128q", seal.algorithm, seal.got, seal.want))
		}
	}
}

func (s *seals) checkSignatures(trusted []byte) (artifact.Signature, error) {
	if len(s.signatures) == 0 {
		return artifact.Signature{}, nil
	}
	keyring, err := pgp.NewKeyring(trusted)
	if err != nil {
		return artifact.Signature{}, err
	}
	var verdicts []artifact.Signature
	for _, seal := range s.signatures {
		verdicts = append(verdicts, keyring.Check(seal.packet, s.open(seal.extent)))
	}
	return pgp.Overall(verdicts), nil
}
