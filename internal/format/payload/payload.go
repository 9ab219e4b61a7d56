// Package payload is the pipeline that every format's archive goes through. It
// reads, hashes and compresses on every core, in order and in flat memory.
package payload

import (
	"context"
	"fmt"
	"io"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/compress"
	"github.com/pkgtool/pkgtool/internal/format/ordered"
)

const (
	blockSize = 512 << 10
	// maxReaders is enough to outrun the compressors.
	maxReaders = 4
)

// Options says how to write a payload.
type Options struct {
	Compression artifact.Compression
	// Progress, if set, is told of each further count of content bytes read.
	Progress func(bytes int64)
}

// Writer takes an archive's own bytes through Write, and its files' contents
// through Copy. Errors stick, so it is enough to check Close's.
type Writer struct {
	ctx        context.Context
	compressor io.WriteCloser
	progress   func(int64)
	queue      *ordered.Queue[block]
	filling    *block
	size       int64
	err        error
}

// NewWriter starts a compressed stream on out. Close must be called, even after an error.
func NewWriter(ctx context.Context, out io.Writer, options Options) (*Writer, error) {
	compressor, err := compress.NewWriter(out, options.Compression)
	if err != nil {
		return nil, err
	}
	w := &Writer{ctx: ctx, compressor: compressor, progress: options.Progress}
	w.queue = ordered.New(ordered.Cores(maxReaders)+1, (*block).fill, w.compress)
	w.nextBlock()
	return w, nil
}

// Write adds headers or padding.
func (w *Writer) Write(data []byte) (int, error) {
	written := 0
	for written < len(data) && w.err == nil {
		written += copy(w.reserve(int64(len(data)-written)), data[written:])
		w.startIfFull()
	}
	return written, w.err
}

// Copy adds a regular file's content, which must be file.Size bytes long. The
// content also goes to digest, if that is not nil, from other goroutines: read
// the digest only after Close.
func (w *Writer) Copy(file *artifact.File, digest io.Writer) error {
	if w.err == nil && file.Source == nil {
		w.err = fmt.Errorf("%s has no content", file.Path)
	}
	if w.err != nil {
		return w.err
	}
	in := &input{file: file, digest: digest}
	var previous chan struct{}
	for offset := int64(0); ; {
		part := span{input: in, offset: offset, data: w.reserve(file.Size - offset), previous: previous}
		offset += int64(len(part.data))
		if offset < file.Size {
			part.done = make(chan struct{})
		}
		w.filling.spans = append(w.filling.spans, part)
		w.startIfFull()
		if part.done == nil {
			return w.err
		}
		if w.err != nil {
			<-part.done
			_ = in.close() // The first error is the one to report.
			return w.err
		}
		previous = part.done
	}
}

// Err is the first error so far.
func (w *Writer) Err() error { return w.err }

// Size counts the bytes so far, before compression.
func (w *Writer) Size() int64 { return w.size }

// Close finishes the stream, and returns the first error of all.
func (w *Writer) Close() error {
	if w.err == nil {
		w.err = w.queue.Start(w.filling)
	}
	for _, err := range []error{w.queue.Wait(), w.compressor.Close()} {
		if w.err == nil {
			w.err = err
		}
	}
	return w.err
}

// reserve claims up to size bytes of the block being filled.
func (w *Writer) reserve(size int64) []byte {
	start := len(w.filling.data)
	w.filling.data = w.filling.data[:start+int(min(size, int64(blockSize-start)))]
	w.size += int64(len(w.filling.data) - start)
	return w.filling.data[start:]
}

func (w *Writer) startIfFull() {
	if len(w.filling.data) == blockSize {
		w.err = w.queue.Start(w.filling)
		w.nextBlock()
	}
}

func (w *Writer) nextBlock() {
	w.filling = w.queue.Idle()
	if w.filling.data == nil {
		w.filling.data = make([]byte, blockSize)
	}
	w.filling.data, w.filling.spans = w.filling.data[:0], w.filling.spans[:0]
}

func (w *Writer) compress(b *block) error {
	if err := w.ctx.Err(); err != nil {
		return err
	}
	if w.progress != nil {
		w.progress(b.contentSize())
	}
	_, err := w.compressor.Write(b.data)
	return err
}
