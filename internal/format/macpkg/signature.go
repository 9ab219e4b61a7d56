package macpkg

import (
	"context"
	"crypto"
	"crypto/rand"
	"crypto/rsa"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/applesign"
	"github.com/pkgtool/pkgtool/internal/format/macpkg/xar"
)

// newSigner returns nil for a nil identity.
func newSigner(ctx context.Context, identity *artifact.Identity) *xar.Signer {
	if identity == nil {
		return nil
	}
	signer := &xar.Signer{CMSSize: applesign.MaxCMSSize(identity)}
	if key, isRSA := identity.Key.Public().(*rsa.PublicKey); isRSA {
		signer.RSASize = key.Size()
	}
	for _, certificate := range identity.Chain {
		signer.Certificates = append(signer.Certificates, certificate.Raw)
	}
	signer.Sign = func(digest []byte) (plain, cms []byte, err error) {
		if plain, err = identity.Key.Sign(rand.Reader, digest, crypto.SHA1); err != nil {
			return nil, nil, err
		}
		cms, err = applesign.SignPackage(ctx, identity, digest)
		return plain, cms, err
	}
	return signer
}

// checkSignature judges the table of contents. It reads no member.
func checkSignature(archive *xar.Archive, keyring []byte) artifact.Signature {
	if archive.RSA == nil && archive.CMS == nil {
		return artifact.Signature{}
	}
	if archive.Hash == 0 || !archive.DigestMatches {
		return artifact.Signature{
			Status: artifact.Broken, Detail: "the table of contents does not match the digest that was signed",
		}
	}
	for _, member := range archive.Members {
		if !member.Protected() {
			return artifact.Signature{
				Status: artifact.Broken, Detail: "it does not cover " + member.Path + ", which has no digest",
			}
		}
	}
	signed := applesign.Signed{Hash: archive.Hash, Digest: archive.Digest}
	if archive.CMS != nil {
		signed.CMS, signed.Certificates = archive.CMS.Data, archive.CMS.Certificates
	}
	if archive.RSA != nil {
		signed.RSA, signed.Certificates = archive.RSA.Data, archive.RSA.Certificates
	}
	return applesign.Check(signed, keyring)
}
