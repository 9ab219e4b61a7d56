package compress

import (
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"

	"github.com/pkgtool/pkgtool/internal/format/ordered"
)

const (
	defaultZstdLevel = 3
	// zstdWindow sets memory too: each core works on four windows at a time.
	zstdWindow   = 2 << 20
	maxZstdCores = 4
)

func newZstdWriter(out io.Writer, level int) (io.WriteCloser, error) {
	return zstd.NewWriter(out,
		zstd.WithEncoderLevel(zstd.EncoderLevelFromZstd(level)),
		zstd.WithWindowSize(zstdWindow),
		zstd.WithConcurrentBlocks(true),
		// One worker would give other bytes than two or more do.
		zstd.WithEncoderConcurrency(max(2, ordered.Cores(maxZstdCores))))
}

func newZstdReader(in *bufio.Reader, parts *int) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(&zstdFrames{in: in, parts: parts}, zstd.WithDecoderMaxWindow(MaxWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// zstdFrames passes a stream through and counts its frames, which the decoder
// joins silently. It follows the frame and block headers of RFC 8878.
type zstdFrames struct {
	in    *bufio.Reader
	parts *int
	// pending is how many bytes lie before the next header.
	pending      int64
	inFrame      bool
	checksumSize int64
}

func (z *zstdFrames) Read(p []byte) (int, error) {
	if z.pending == 0 {
		next := z.frameHeader
		if z.inFrame {
			next = z.blockHeader
		}
		if err := next(); err != nil {
			return 0, err
		}
	}
	n, err := z.in.Read(p[:min(int64(len(p)), z.pending)])
	z.pending -= int64(n)
	return n, truncated(err)
}

func (z *zstdFrames) frameHeader() error {
	start, err := z.in.Peek(zstd.HeaderMaxSize)
	if len(start) == 0 && *z.parts > 0 {
		return err
	}
	var header zstd.Header
	if err := header.Decode(start); err != nil {
		return truncated(err)
	}
	z.pending = int64(header.HeaderSize) + int64(header.SkippableSize)
	if header.Skippable {
		return nil
	}
	*z.parts++
	z.inFrame, z.checksumSize = true, 0
	if header.HasCheckSum {
		z.checksumSize = 4
	}
	return nil
}

func (z *zstdFrames) blockHeader() error {
	const headerSize, runLengthBlock = 3, 1
	raw, err := z.in.Peek(headerSize)
	if err != nil {
		return truncated(err)
	}
	header := int64(raw[0]) | int64(raw[1])<<8 | int64(raw[2])<<16
	z.pending = headerSize + header>>3
	if header>>1&3 == runLengthBlock {
		z.pending = headerSize + 1
	}
	if last := header&1 != 0; last {
		z.pending += z.checksumSize
		z.inFrame = false
	}
	return nil
}

// errTruncated is not io.ErrUnexpectedEOF, which the decoder takes for a clean
// end when it comes between frames.
var errTruncated = errors.New("the stream ends early")

func truncated(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errTruncated
	}
	return err
}
