package payload

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/scratch"
)

// betweenChecks is how much is copied between looks at a context.
const betweenChecks = 64 << 20

// Spool is a finished payload, kept aside while the headers that go before it are made.
type Spool struct {
	file *scratch.File
	// Size and PlainSize are its length after and before compression.
	Size, PlainSize int64
}

// NewSpool has fill write an archive. The compressed bytes also go to digest,
// if that is not nil.
func NewSpool(
	ctx context.Context, how artifact.Compression, options artifact.WriteOptions, digest io.Writer,
	fill func(*Writer) error,
) (*Spool, error) {
	file, err := scratch.New(options.ScratchDir)
	if err != nil {
		return nil, err
	}
	spool, out := &Spool{file: file}, io.Writer(file)
	if digest != nil {
		out = io.MultiWriter(file, digest)
	}
	w, err := NewWriter(ctx, out, Options{Compression: how, Progress: options.Progress})
	if err == nil {
		err = cmp.Or(fill(w), w.Close())
		spool.PlainSize = w.Size()
	}
	if err == nil {
		spool.Size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return spool, nil
}

// Reader reads the payload from its start. Several may be in use at once.
func (s *Spool) Reader() *io.SectionReader {
	return io.NewSectionReader(s.file, 0, s.Size)
}

// CopyTo writes the payload at out's offset, within the kernel where it can.
func (s *Spool) CopyTo(ctx context.Context, out *os.File) error {
	_, err := s.file.Seek(0, io.SeekStart)
	for left := s.Size; left > 0 && err == nil; left -= betweenChecks {
		_, err = io.CopyN(out, s.file.File, min(left, betweenChecks))
		err = cmp.Or(err, ctx.Err())
	}
	return err
}

// Close discards the payload.
func (s *Spool) Close() error { return s.file.Close() }

// Copy is io.Copy for long streams: it stops when ctx ends.
func Copy(ctx context.Context, to io.Writer, from io.Reader) error {
	buffer := make([]byte, 128<<10)
	for ctx.Err() == nil {
		if n, err := io.CopyBuffer(to, io.LimitReader(from, betweenChecks), buffer); n < betweenChecks || err != nil {
			return err
		}
	}
	return ctx.Err()
}
