// Package deb reads and writes Debian binary packages, as deb(5) describes them.
package deb

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/nfpmmeta"
	"github.com/pkgtool/pkgtool/internal/format/payload"
)

// extensions ends the name of a member in each compression that dpkg reads.
var extensions = map[artifact.Codec]string{
	artifact.Gzip: ".gz", artifact.Zstd: ".zst", artifact.XZ: ".xz", artifact.Bzip2: ".bz2", artifact.LZMA: ".lzma",
	artifact.Uncompressed: "",
}

// FileName is name_version_arch.deb.
func FileName(planned *artifact.Artifact) string {
	return nfpmmeta.DebFileName(planned.Packages[0])
}

// Write writes the artifact's one package.
func Write(ctx context.Context, out *os.File, planned *artifact.Artifact, options artifact.WriteOptions) error {
	pkg := planned.Packages[0]
	signer, err := newSigner(planned.Keys.OpenPGP)
	if err != nil {
		return err
	}
	bare, err := newMetadataPackage(ctx, pkg, options.ScratchDir)
	if err != nil {
		return err
	}
	data, err := newDataArchive(pkg, bare.files)
	if err != nil {
		return err
	}
	spool, err := payload.NewSpool(ctx, pkg.Compression, options, nil, data.write)
	if err != nil {
		return err
	}
	defer spool.Close()
	control, err := bare.controlArchive(data)
	if err != nil {
		return err
	}

	members := []member{
		newMember("debian-binary", []byte("2.0\n")),
		newMember("control.tar.gz", control),
		{name: "data.tar" + extensions[cmp.Or(pkg.Compression.Codec, artifact.Gzip)], content: spool.Reader()},
	}
	if signer != nil {
		signature, err := signer.sign(members, nfpmmeta.BuildTime(pkg))
		if err != nil {
			return fmt.Errorf("signing: %w", err)
		}
		members = append(members, signature)
	}
	return writeArchive(ctx, out, members, spool, nfpmmeta.BuildTime(pkg))
}

func writeArchive(ctx context.Context, out *os.File, members []member, data *payload.Spool, modTime time.Time) error {
	if _, err := io.WriteString(out, arMagic); err != nil {
		return err
	}
	const dataMember = 2
	for i, m := range members {
		err := writeMember(out, m, modTime, func() error {
			if i == dataMember {
				return data.CopyTo(ctx, out)
			}
			_, err := io.Copy(out, m.open())
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// metadataPackage is what nfpm wrote, taken apart again.
type metadataPackage struct {
	control []controlFile
	// files are the changelog and its directories.
	files []*artifact.File
}

func newMetadataPackage(ctx context.Context, pkg *artifact.Package, scratchDir string) (*metadataPackage, error) {
	raw, err := nfpmmeta.Deb(pkg, scratchDir)
	if err != nil {
		return nil, err
	}
	// Reading it back also refuses a custom field that repeats one of nfpm's.
	r := newReader(ctx, int64(len(raw)), func(_ *artifact.Package, file *artifact.File, content io.Reader) error {
		data, err := io.ReadAll(content)
		file.Source = artifact.Bytes(data)
		return err
	})
	if _, err := r.read(bytes.NewReader(raw), int64(len(raw))); err != nil {
		return nil, err
	}
	return &metadataPackage{control: r.control, files: r.pkg.Files.Sorted()}, nil
}
