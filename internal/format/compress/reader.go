package compress

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

const (
	// MaxWindow is the most history that a stream may ask a decoder to hold. It
	// is libzstd's own limit, and twice what xz -9 uses.
	MaxWindow = 128 << 20
	// MagicSize is how many bytes Sniff looks at.
	MagicSize = 6

	chunkSize   = 128 << 10
	chunksAhead = 32
)

// Sniff names the codec of a stream that starts with these bytes.
func Sniff(start []byte) artifact.Codec {
	for _, known := range []struct {
		magic string
		codec artifact.Codec
	}{
		{"\x1f\x8b", artifact.Gzip},
		{"\x28\xb5\x2f\xfd", artifact.Zstd},
		{"\x50\x2a\x4d\x18", artifact.Zstd}, // pzstd starts with a skippable frame.
		{xzMagic, artifact.XZ},
		{"BZh", artifact.Bzip2},
		{pbzxMagic, artifact.PBZX},
		{"\x5d\x00\x00", artifact.LZMA},
	} {
		if bytes.HasPrefix(start, []byte(known.magic)) {
			return known.codec
		}
	}
	return artifact.Uncompressed
}

// Reader decompresses on a goroutine of its own, ahead of its caller. It gives
// io.EOF only once the stream's own checksums have matched.
type Reader struct {
	codec  artifact.Codec
	cancel context.CancelFunc
	full   chan []byte
	empty  chan []byte
	// chunk is the buffer being read, and unread is what is left of it.
	chunk, unread []byte
	// err and parts belong to the goroutine until it closes full.
	err   error
	parts int
}

// NewReader starts to decompress. An empty codec is told by the stream's first
// bytes. Close must be called.
func NewReader(ctx context.Context, in io.Reader, codec artifact.Codec) *Reader {
	buffered := bufio.NewReaderSize(in, chunkSize)
	if codec == "" {
		start, _ := buffered.Peek(MagicSize) // The decoder meets the error again.
		codec = Sniff(start)
	}
	ctx, cancel := context.WithCancel(ctx)
	r := &Reader{
		codec: codec, cancel: cancel, full: make(chan []byte, chunksAhead), empty: make(chan []byte, chunksAhead+2),
	}
	go func() {
		defer close(r.full)
		r.err = r.decode(ctx, buffered)
		if codec != artifact.Uncompressed && ctx.Err() == nil && !errors.Is(r.err, io.EOF) {
			r.err = fmt.Errorf("damaged %s data: %w", codec, r.err)
		}
	}()
	return r
}

func (r *Reader) decode(ctx context.Context, in *bufio.Reader) (err error) {
	// On this goroutine, no caller could catch a decoder's panic.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	var decoder io.Reader
	switch r.codec {
	case artifact.Gzip:
		decoder = &gzipReader{in: in, parts: &r.parts}
	case artifact.Zstd:
		frames, err := newZstdReader(in, &r.parts)
		if err != nil {
			return err
		}
		defer frames.Close()
		decoder = frames
	case artifact.XZ:
		decoder, err = newXZReader(in, &r.parts)
	case artifact.LZMA:
		decoder, err = newLZMAReader(in)
	case artifact.Bzip2:
		decoder = bzip2.NewReader(in)
	case artifact.PBZX:
		decoder, err = newPBZXReader(in)
	default:
		decoder = in
	}
	if err != nil {
		return unexpectedEOF(err)
	}
	return r.pump(ctx, decoder)
}

func (r *Reader) pump(ctx context.Context, decoder io.Reader) (err error) {
	for err == nil {
		var chunk []byte
		select {
		case chunk = <-r.empty:
		default:
			chunk = make([]byte, chunkSize)
		}
		filled := 0
		for filled < chunkSize && err == nil {
			var n int
			n, err = decoder.Read(chunk[filled:chunkSize])
			filled += n
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
		select {
		case r.full <- chunk[:filled]:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return err
}

func (r *Reader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.chunk != nil {
			r.empty <- r.chunk
		}
		var open bool
		if r.chunk, open = <-r.full; !open {
			return 0, r.err
		}
		r.unread = r.chunk
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Stream describes what was read. It may be called once Read has given io.EOF.
func (r *Reader) Stream(member string) artifact.Stream {
	return artifact.Stream{Member: member, Codec: r.codec, Parts: max(r.parts, 1)}
}

// Close stops the goroutine and waits for it.
func (r *Reader) Close() error {
	r.cancel()
	for range r.full { //nolint:revive // Draining is the wait.
	}
	return nil
}

func unexpectedEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
