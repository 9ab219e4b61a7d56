package applesign

import (
	"context"
	"crypto"
	"crypto/sha256"
	"encoding/asn1"

	"github.com/sassoftware/relic/v8/lib/pkcs7"
	"github.com/sassoftware/relic/v8/lib/pkcs9"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/plist"
)

// cmsAllowance covers all of a CMS signature but the signer's certificates: it
// is twice the size of a timestamp from the usual servers.
const cmsAllowance = 14 << 10

// MaxCMSSize is the room to set aside for a signature before it is made.
func MaxCMSSize(identity *artifact.Identity) int {
	size := cmsAllowance
	for _, certificate := range identity.Chain {
		size += len(certificate.Raw)
	}
	return size
}

// SignPackage makes the detached CMS signature over a pkg's digest.
func SignPackage(ctx context.Context, identity *artifact.Identity, digest []byte) ([]byte, error) {
	return finish(ctx, identity, pkcs7.NewBuilder(identity.Key, identity.Chain, crypto.SHA256), digest)
}

// Apple's signed attributes that list the hashes of a signature's code directories.
var (
	oidDirectoryHashPlist = asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 9, 1}
	oidDirectoryHashes    = asn1.ObjectIdentifier{1, 2, 840, 113635, 100, 9, 2}
	oidSHA256             = asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 2, 1}
)

// SignCode makes the detached CMS signature over a Mach-O code directory.
func SignCode(ctx context.Context, identity *artifact.Identity, directory []byte) ([]byte, error) {
	sum := sha256.Sum256(directory)
	hashes, err := plist.Encode(map[string][][]byte{"cdhashes": {sum[:20]}})
	if err != nil {
		return nil, err
	}
	builder := pkcs7.NewBuilder(identity.Key, identity.Chain, crypto.SHA256)
	if err := builder.AddAuthenticatedAttribute(oidDirectoryHashPlist, hashes); err != nil {
		return nil, err
	}
	type namedHash struct {
		Algorithm asn1.ObjectIdentifier
		Sum       []byte
	}
	if err := builder.AddAuthenticatedAttribute(oidDirectoryHashes, namedHash{oidSHA256, sum[:]}); err != nil {
		return nil, err
	}
	return finish(ctx, identity, builder, directory)
}

func finish(
	ctx context.Context, identity *artifact.Identity, builder *pkcs7.SignatureBuilder, content []byte,
) ([]byte, error) {
	sum := sha256.Sum256(content)
	if err := builder.SetDetachedContent(pkcs7.OidData, sum[:]); err != nil {
		return nil, err
	}
	if err := builder.AddAuthenticatedAttribute(pkcs7.OidAttributeSigningTime, identity.SigningTime.UTC()); err != nil {
		return nil, err
	}
	signed, err := builder.Sign()
	if err != nil {
		return nil, err
	}
	if identity.TimestampURL != "" {
		signer := &signed.Content.SignerInfos[0]
		token, err := timestamp(ctx, identity.TimestampURL, signer.EncryptedDigest)
		if err != nil {
			return nil, err
		}
		if err := pkcs9.AddStampToSignedData(signer, *token); err != nil {
			return nil, err
		}
	}
	return signed.Marshal()
}
