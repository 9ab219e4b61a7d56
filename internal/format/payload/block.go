package payload

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// block is a stretch of the archive. Its headers are in place, and its spans
// are the gaps that files fill.
type block struct {
	data  []byte
	spans []span
}

// span is the part of one file that lies in one block.
type span struct {
	input  *input
	offset int64
	data   []byte
	// A file's spans are read at once but hashed in turn: each waits for
	// previous and then closes done. The first has no previous, the last no done.
	previous, done chan struct{}
}

// input is a file being read, which its spans share.
type input struct {
	file    *artifact.File
	digest  io.Writer
	opening sync.Once
	content artifact.Content
	opened  bool
	openErr error
}

func (b *block) fill() (first error) {
	// Backwards, because the next block may wait for the last span, and only the
	// first span can be kept waiting.
	for _, part := range slices.Backward(b.spans) {
		if err := part.fill(); err != nil {
			first = fmt.Errorf("packing %s: %w", part.input.file.Path, err)
		}
	}
	return first
}

func (b *block) contentSize() (size int64) {
	for _, part := range b.spans {
		size += int64(len(part.data))
	}
	return size
}

func (s span) fill() error {
	in := s.input
	err := in.read(s.data, s.offset)
	if s.previous != nil {
		<-s.previous
	}
	if err == nil && in.digest != nil {
		_, err = in.digest.Write(s.data)
	}
	if s.done != nil {
		close(s.done)
		return err
	}
	if err == nil {
		err = in.checkEnd()
	}
	return cmp.Or(err, in.close())
}

func (in *input) read(data []byte, offset int64) error {
	in.opening.Do(func() {
		in.content, in.openErr = in.file.Source.Open()
		in.opened = in.openErr == nil
	})
	if in.openErr != nil {
		return in.openErr
	}
	n, err := in.content.ReadAt(data, offset)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if n < len(data) {
		return fmt.Errorf("its source changed during the build: it is now shorter than %d bytes", in.file.Size)
	}
	return nil
}

func (in *input) checkEnd() error {
	n, err := in.content.ReadAt(make([]byte, 1), in.file.Size)
	if n > 0 {
		return fmt.Errorf("its source changed during the build: it is now longer than %d bytes", in.file.Size)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (in *input) close() error {
	if !in.opened {
		return nil
	}
	return in.content.Close()
}
