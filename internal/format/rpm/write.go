// Package rpm reads rpm packages of formats 4 and 6, and writes format 4.
package rpm

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/sassoftware/go-rpmutils"
	"golang.org/x/sync/errgroup"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/nfpmmeta"
	"github.com/pkgtool/pkgtool/internal/format/payload"
	"github.com/pkgtool/pkgtool/internal/format/pgp"
)

// FileName is name-version-release.arch.rpm.
func FileName(planned *artifact.Artifact) string {
	return nfpmmeta.RPMFileName(planned.Packages[0])
}

// Write writes the artifact's one package.
func Write(ctx context.Context, out *os.File, planned *artifact.Artifact, options artifact.WriteOptions) error {
	pkg := planned.Packages[0]
	signer, err := newSigner(planned.Keys.OpenPGP)
	if err != nil {
		return err
	}
	bare, err := nfpmmeta.RPM(pkg, options.ScratchDir)
	if err != nil {
		return err
	}
	header, err := newMainHeader(bare, pkg)
	if err != nil {
		return err
	}
	files, err := newFileList(pkg)
	if err != nil {
		return err
	}
	digest := sha256.New()
	spool, err := payload.NewSpool(ctx, pkg.Compression, options, digest, files.writeArchive)
	if err != nil {
		return err
	}
	defer spool.Close()

	files.describe(header)
	header.describePayload(pkg.Compression, digest.Sum(nil))
	encoded := header.encode(rpmutils.RPMTAG_HEADERIMMUTABLE)
	if len(encoded) > maxHeaderSize {
		return fmt.Errorf("its %d files need a header larger than rpm's limit of %d MiB", len(files.files), maxHeaderSize>>20)
	}
	return assemble(ctx, out, bare[:leadSize], encoded, spool, signer)
}

func newSigner(key *artifact.OpenPGPKey) (*pgp.Signer, error) {
	if key == nil {
		return nil, nil
	}
	signer, err := pgp.NewSigner(key)
	if err != nil {
		return nil, err
	}
	return signer, signer.CheckForRPM()
}

func assemble(ctx context.Context, out *os.File, lead, header []byte, spool *payload.Spool, signer *pgp.Signer) error {
	signatures := builder{}
	signatures.setString(rpmutils.SIG_SHA1, fmt.Sprintf("%x", sha1.Sum(header)))
	signatures.setString(rpmutils.SIG_SHA256, fmt.Sprintf("%x", sha256.Sum256(header)))
	signatures.setSize(rpmutils.SIG_SIZE-sigTagBase, rpmutils.SIG_LONGSIGSIZE, int64(len(header))+spool.Size)
	signatures.setSize(rpmutils.SIG_PAYLOADSIZE-sigTagBase, rpmutils.SIG_LONGARCHIVESIZE, spool.PlainSize)
	body := func() io.Reader { return io.MultiReader(bytes.NewReader(header), spool.Reader()) }
	if signer != nil {
		if err := sign(signatures, signer, header, body()); err != nil {
			return fmt.Errorf("signing: %w", err)
		}
	}
	start := func(sum []byte) []byte {
		signatures.setBytes(rpmutils.SIG_MD5-sigTagBase, sum)
		encoded := signatures.encode(rpmutils.RPMTAG_HEADERSIGNATURES)
		return slices.Concat(lead, encoded, make([]byte, -len(encoded)&7))
	}

	// The MD5, which old rpm and many repositories need, is slow: it is worked out
	// during the copy, and put in afterwards.
	var work errgroup.Group
	digest := md5.New()
	work.Go(func() error { return payload.Copy(ctx, digest, body()) })
	work.Go(func() error {
		_, errStart := out.Write(start(make([]byte, md5.Size)))
		_, errHeader := out.Write(header)
		return cmp.Or(errStart, errHeader, spool.CopyTo(ctx, out))
	})
	if err := work.Wait(); err != nil {
		return err
	}
	_, err := out.WriteAt(start(digest.Sum(nil)), 0)
	return err
}

// sign adds the signature of the header, which holds the payload's digest, and
// the one of header and payload together, which rpm before 4.14 needs.
func sign(signatures builder, signer *pgp.Signer, header []byte, body io.Reader) error {
	headerTag, bodyTag := rpmutils.SIG_DSA, rpmutils.SIG_GPG
	if signer.IsRSA() {
		headerTag, bodyTag = rpmutils.SIG_RSA, rpmutils.SIG_PGP
	}
	ofHeader, errHeader := signer.Sign(bytes.NewReader(header))
	ofBody, errBody := signer.Sign(body)
	signatures.setBytes(headerTag, ofHeader)
	signatures.setBytes(bodyTag-sigTagBase, ofBody)
	return cmp.Or(errHeader, errBody)
}
