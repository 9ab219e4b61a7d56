package rpm

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/sassoftware/go-rpmutils"
	"golang.org/x/sync/errgroup"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/compress"
	"github.com/pkgtool/pkgtool/internal/format/pgp"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

// Read reads any tool's rpm.
func Read(ctx context.Context, file io.ReaderAt, size int64, options artifact.ReadOptions) (*artifact.Artifact, error) {
	h, err := readHeaders(file, size)
	if err != nil {
		return nil, err
	}
	pkg, err := readMetadata(h)
	if err != nil {
		return nil, err
	}
	if pkg.Compression.Codec, err = payloadCodec(h, file); err != nil {
		return nil, err
	}
	checks, err := readChecks(h, file, size)
	if err != nil {
		return nil, err
	}
	pkg.RPM.SignedWithEdDSA = pgp.IsEdDSA(h.bytes(rpmutils.SIG_DSA))
	packed := io.NewSectionReader(file, h.end, size-h.end)
	columns, err := readColumns(h)
	if err != nil {
		return nil, err
	}

	result := &artifact.Artifact{Format: artifact.RPM, Packages: []*artifact.Package{pkg}}
	in := unpack.New(ctx, result, size, options.Visit)
	checkPlatform(h, in)
	// From here the parsed header, which is several times its own size, can be freed.
	files, err := newListing(columns, in, pkg)
	if err != nil {
		return nil, err
	}

	// The digests of the packed bytes are worked out beside the unpacking.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var digests errgroup.Group
	digests.Go(func() error { return checks.digest(ctx) })
	if err = in.Unpack("payload", packed, pkg.Compression.Codec, files.readArchive); err != nil {
		cancel()
	}
	if err := cmp.Or(err, digests.Wait()); err != nil {
		return nil, err
	}
	checks.reportDigests(in)
	if result.Signature, err = checks.checkSignatures(options.Keyring); err != nil {
		return nil, err
	}
	return result, nil
}

func payloadCodec(h *headers, file io.ReaderAt) (artifact.Codec, error) {
	if format := h.string(rpmutils.PAYLOADFORMAT); format != "" && format != "cpio" {
		return "", fmt.Errorf("its payload is %.20q, and only cpio is known", format)
	}
	switch codec := artifact.Codec(h.string(rpmutils.PAYLOADCOMPRESSOR)); codec {
	case artifact.Zstd, artifact.XZ, artifact.LZMA, artifact.Bzip2:
		return codec, nil
	case "", artifact.Gzip:
		// rpm reads these with zlib, which passes anything but gzip through.
		start := make([]byte, compress.MagicSize)
		if n, _ := file.ReadAt(start, h.end); compress.Sniff(start[:n]) == artifact.Gzip {
			return artifact.Gzip, nil
		}
		return artifact.Uncompressed, nil
	default:
		return "", fmt.Errorf("its payload's compression, %.20q, is unknown", codec)
	}
}
