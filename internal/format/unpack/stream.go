package unpack

import (
	"fmt"
	"io"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/compress"
)

// Unpack decompresses one member of the artifact, on another core, for read to
// parse. It then reads on to the end, so that the stream's checksum counts, and
// records the Stream. An empty codec is told by the member's first bytes.
func (in *Reader) Unpack(
	member string, packed io.Reader, codec artifact.Codec, read func(plain io.Reader) error,
) error {
	decompressed := compress.NewReader(in.ctx, packed, codec)
	defer decompressed.Close()
	plain := &metered{decompressed, in}
	err := read(plain)
	if err == nil {
		err = skipTrailer(plain)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", member, err)
	}
	in.artifact.Streams = append(in.artifact.Streams, decompressed.Stream(member))
	return nil
}

func skipTrailer(plain io.Reader) error {
	size, err := io.Copy(io.Discard, io.LimitReader(plain, maxTrailer+1))
	if size > maxTrailer {
		return fmt.Errorf("more than the limit of %d MiB follows the end of the archive", maxTrailer>>20)
	}
	return err
}

// metered holds a stream to the artifact's limit on expansion.
type metered struct {
	plain io.Reader
	in    *Reader
}

func (m *metered) Read(p []byte) (int, error) {
	n, err := m.plain.Read(p)
	if m.in.expanded += int64(n); m.in.expanded > m.in.expandable {
		return 0, m.in.errExpansion()
	}
	return n, err
}
