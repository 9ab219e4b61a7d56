package compress

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/pkgtool/pkgtool/internal/format/ordered"
)

const (
	// defaultGzipLevel comes within 2% of zlib's best size, at several times its speed.
	defaultGzipLevel = 7
	gzipBlockSize    = 512 << 10
	deflateWindow    = 32 << 10
	// maxGzipCores bounds memory, at about 3 MiB for each.
	maxGzipCores = 12
	// gzipHeader has no name or time, and says Unix, as Apple's tools write it.
	gzipHeader = "\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03"
)

// deflaters holds idle encoders by level. Setting one up costs more than a small package does.
var deflaters [flate.BestCompression - flate.HuffmanOnly + 1]sync.Pool

// gzipWriter joins deflate blocks that end on byte boundaries into one member.
type gzipWriter struct {
	blockWriter
	out       io.Writer
	level     int
	crc, size uint32
}

func newGzipWriter(out io.Writer, level int) (io.WriteCloser, error) {
	if level < flate.HuffmanOnly || level > flate.BestCompression {
		return nil, fmt.Errorf("gzip has no level %d: use 1 to 9", level)
	}
	w := &gzipWriter{out: out, level: level}
	w.blockWriter = newBlockWriter(gzipBlockSize, deflateWindow,
		ordered.New(ordered.Cores(maxGzipCores)+2, w.deflate, w.emit))
	_, err := io.WriteString(out, gzipHeader)
	return w, err
}

func (w *gzipWriter) deflate(b *block) (err error) {
	idle := &deflaters[w.level-flate.HuffmanOnly]
	deflater, pooled := idle.Get().(*flate.Writer)
	if pooled {
		deflater.ResetDict(&b.packed, b.history)
	} else if deflater, err = flate.NewWriterDict(&b.packed, w.level, b.history); err != nil {
		return err
	}
	defer idle.Put(deflater)
	if _, err := deflater.Write(b.plain); err != nil {
		return err
	}
	if b.last {
		return deflater.Close()
	}
	return deflater.Flush()
}

func (w *gzipWriter) emit(b *block) error {
	w.crc = crc32.Update(w.crc, crc32.IEEETable, b.plain)
	w.size += uint32(len(b.plain))
	_, err := w.out.Write(b.packed.Bytes())
	return err
}

func (w *gzipWriter) Close() error {
	if err := w.finish(); err != nil {
		return err
	}
	return binary.Write(w.out, binary.LittleEndian, []uint32{w.crc, w.size})
}

// gzipReader counts members as it reads through them.
type gzipReader struct {
	in     *bufio.Reader
	member gzip.Reader
	open   bool
	parts  *int
}

func (r *gzipReader) Read(p []byte) (int, error) {
	if !r.open {
		if *r.parts > 0 && onlyZerosRemain(r.in) {
			return 0, io.EOF
		}
		if err := r.member.Reset(r.in); err != nil {
			return 0, unexpectedEOF(err)
		}
		r.member.Multistream(false)
		r.open = true
		*r.parts++
	}
	n, err := r.member.Read(p)
	if errors.Is(err, io.EOF) {
		r.open, err = false, nil
	}
	return n, err
}

// onlyZerosRemain skips the padding that tape-minded tools add after a member.
func onlyZerosRemain(in *bufio.Reader) bool {
	for {
		next, err := in.ReadByte()
		if err != nil {
			return errors.Is(err, io.EOF)
		}
		if next != 0 {
			_ = in.UnreadByte() // It cannot fail after a read.
			return false
		}
	}
}
