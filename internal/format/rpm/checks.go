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

// checks are the digests and signatures of a package's bytes as they lie in the
// file. rpmutils.Verify would pass an unsigned package, and fail all of format 6.
type checks struct {
	file       io.ReaderAt
	digests    []digestCheck
	signatures []signatureCheck
}

// extent is the part of the file that a digest or signature covers.
type extent struct {
	name       string
	start, end int64
}

type digestCheck struct {
	extent
	algorithm crypto.Hash
	want, got string
}

type signatureCheck struct {
	extent
	packet []byte
}

func readChecks(h *headers, file io.ReaderAt, size int64) (*checks, error) {
	if want, stated := h.number(rpmutils.SIG_LONGSIGSIZE, rpmutils.SIG_SIZE); stated && want > uint64(size-h.start) {
		return nil, fmt.Errorf("it is cut short: it lacks %d bytes", want-uint64(size-h.start))
	}
	header, packed, both := extent{"header", h.start, h.end}, extent{"payload", h.end, size}, extent{
		"header and payload", h.start, size,
	}
	algorithm, stated := h.number(rpmutils.PAYLOADDIGESTALGO)
	if !stated {
		algorithm = rpmutils.HASH_SHA256
	}
	s := &checks{file: file}
	// go-rpmutils has already checked the header's SHA-256.
	for _, check := range []digestCheck{
		{extent: header, algorithm: crypto.SHA1, want: h.string(rpmutils.SIG_SHA1)},
		{extent: header, algorithm: crypto.SHA3_256, want: h.string(sigSHA3)},
		{extent: packed, algorithm: digestAlgorithms[algorithm], want: h.string(rpmutils.PAYLOADDIGEST)},
		{extent: both, algorithm: crypto.MD5, want: hex.EncodeToString(h.bytes(rpmutils.SIG_MD5))},
	} {
		if check.want != "" && check.algorithm == 0 {
			return nil, fmt.Errorf("its payload has a digest of the unknown algorithm %d", algorithm)
		} else if check.want != "" {
			s.digests = append(s.digests, check)
		}
	}
	for _, check := range []signatureCheck{
		{header, h.bytes(rpmutils.SIG_RSA)}, {header, h.bytes(rpmutils.SIG_DSA)},
		{both, h.bytes(rpmutils.SIG_PGP)}, {both, h.bytes(rpmutils.SIG_GPG)},
	} {
		if check.packet != nil {
			s.signatures = append(s.signatures, check)
		}
	}
	for _, encoded := range h.strings(sigOpenPGP) {
		packet, _ := base64.StdEncoding.DecodeString(encoded) // What is left of a damaged one is judged broken.
		if s.signatures = append(s.signatures, signatureCheck{header, packet}); len(s.signatures) > maxSignatures {
			return nil, fmt.Errorf("it has more than the limit of %d signatures", maxSignatures)
		}
	}
	return s, h.err
}

func (s *checks) open(part extent) io.Reader {
	return io.NewSectionReader(s.file, part.start, part.end-part.start)
}

func (s *checks) digest(ctx context.Context) error {
	for i, check := range s.digests {
		digest := check.algorithm.New()
		if err := payload.Copy(ctx, digest, s.open(check.extent)); err != nil {
			return err
		}
		s.digests[i].got = hex.EncodeToString(digest.Sum(nil))
	}
	return nil
}

func (s *checks) reportDigests(in *unpack.Reader) {
	for _, check := range s.digests {
		if !strings.EqualFold(check.got, check.want) {
			in.Corrupt(check.name,
				fmt.Sprintf("its %s is %s, but the package records %.128q", check.algorithm, check.got, check.want))
		}
	}
}

func (s *checks) checkSignatures(trusted []byte) (artifact.Signature, error) {
	if len(s.signatures) == 0 {
		return artifact.Signature{}, nil
	}
	keyring, err := pgp.NewKeyring(trusted)
	if err != nil {
		return artifact.Signature{}, err
	}
	var verdicts []artifact.Signature
	for _, check := range s.signatures {
		verdicts = append(verdicts, keyring.Check(check.packet, s.open(check.extent)))
	}
	return pgp.Overall(verdicts), nil
}
