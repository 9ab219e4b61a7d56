// Package compress writes and reads the compressed streams of packages. What
// it writes is one gzip member, zstd frame or xz stream, which every installer
// reads, and the bytes do not depend on the number of cores.
package compress

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/ordered"
)

// NewWriter compresses to out. Close must be called, even after an error.
func NewWriter(out io.Writer, how artifact.Compression) (io.WriteCloser, error) {
	switch how.Codec {
	case artifact.Gzip, "":
		return newGzipWriter(out, Level(how))
	case artifact.Zstd:
		return newZstdWriter(out, Level(how))
	case artifact.XZ:
		return newXZWriter(out)
	case artifact.LZMA:
		return newLZMAWriter(out)
	case artifact.Uncompressed:
		return flushOnClose{bufio.NewWriter(out)}, nil
	}
	return nil, fmt.Errorf("%s compression cannot be written", how.Codec)
}

// Level is the level that NewWriter uses, on the scale of the codec's own tool.
func Level(how artifact.Compression) int {
	switch {
	case how.Level != nil:
		return *how.Level
	case how.Codec == artifact.Zstd:
		return defaultZstdLevel
	case how.Codec == artifact.Gzip || how.Codec == "":
		return defaultGzipLevel
	}
	return lzmaLevel
}

type flushOnClose struct{ *bufio.Writer }

func (f flushOnClose) Close() error { return f.Flush() }

// block is a piece of a stream that one core compresses.
type block struct {
	// history is the end of the block before, for matches to refer to.
	history []byte
	plain   []byte
	packed  bytes.Buffer
	last    bool
}

// blockWriter cuts a stream into blocks of a fixed size.
type blockWriter struct {
	queue       *ordered.Queue[block]
	size        int
	historySize int
	filling     *block
}

func newBlockWriter(size, historySize int, queue *ordered.Queue[block]) blockWriter {
	return blockWriter{queue: queue, size: size, historySize: historySize, filling: queue.Idle()}
}

func (w *blockWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if len(w.filling.plain) == w.size {
			if err := w.startBlock(); err != nil {
				return len(data) - len(rest), err
			}
		}
		n := min(len(rest), w.size-len(w.filling.plain))
		w.filling.plain = append(w.filling.plain, rest[:n]...)
		rest = rest[n:]
	}
	return len(data), nil
}

func (w *blockWriter) startBlock() error {
	full, next := w.filling, w.queue.Idle()
	if next.plain == nil {
		next.plain = make([]byte, 0, w.size)
	}
	next.history = append(next.history[:0], full.plain[w.size-w.historySize:]...)
	next.plain = next.plain[:0]
	next.packed.Reset()
	w.filling = next
	return w.queue.Start(full)
}

// finish compresses the last block, and waits for all of them to be written.
func (w *blockWriter) finish() error {
	w.filling.last = true
	_ = w.queue.Start(w.filling) // Wait repeats its error.
	return w.queue.Wait()
}
