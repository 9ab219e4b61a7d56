package xar

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/compress"
)

// Member is one file of an archive, or one extended attribute.
type Member struct {
	Path      string
	Attribute bool

	// data is nil for an empty file.
	data *tocData
	heap *io.SectionReader
}

// ErrMismatch is Read's error for a member that was read to its end, but does
// not have the size or digests that the TOC records.
var ErrMismatch = errors.New("the content does not match the archive's record of it")

// Size is the length that the TOC gives for the decoded content.
func (m *Member) Size() int64 {
	if m.data == nil {
		return 0
	}
	return m.data.Size
}

// Cost is how many bytes Read goes through. Members may overlap, so the
// archive's own size does not bound the sum.
func (m *Member) Cost() int64 {
	if m.data == nil {
		return 0
	}
	return max(m.data.Size, m.data.Length)
}

// Protected reports whether the TOC, and so a signature, vouches for the content.
func (m *Member) Protected() bool {
	return m.data == nil || m.data.Archived.present() || m.data.Extracted.present()
}

func (s styled) present() bool {
	hash, _ := hashNamed(s.Style)
	return hash != 0
}

// Read hands the decoded content to consume, reads whatever that left, and
// checks the whole. It never decodes much more than Size bytes.
func (m *Member) Read(ctx context.Context, consume func(io.Reader) error) error {
	if m.data == nil {
		return consume(strings.NewReader(""))
	}
	if err := checkRange(m.heap, fmt.Sprintf("%q", m.Path), m.data.Offset, m.data.Length); err != nil {
		return err
	}
	stored, err := newCheck(io.NewSectionReader(m.heap, m.data.Offset, m.data.Length), m.data.Archived)
	if err != nil {
		return err
	}
	decoder, err := m.decoder(ctx, stored)
	if err != nil {
		return err
	}
	defer decoder.Close()
	extracted := m.data.Extracted
	if m.data.Encoding.Style == rawEncoding && extracted == m.data.Archived {
		extracted = styled{}
	}
	plain, err := newCheck(io.LimitReader(decoder, m.data.Size+1), extracted)
	if err != nil {
		return err
	}
	if err := consume(plain); err != nil {
		return err
	}
	if _, err := io.Copy(io.Discard, plain); err != nil {
		return fmt.Errorf("%s: %w", m.Path, err)
	}
	if plain.size != m.data.Size || !plain.matches() {
		return ErrMismatch
	}
	if _, err := io.Copy(io.Discard, stored); err != nil {
		return err
	}
	if !stored.matches() {
		return ErrMismatch
	}
	return nil
}

var codecs = map[string]artifact.Codec{
	"application/x-bzip2": artifact.Bzip2, "application/x-xz": artifact.XZ, "application/x-lzma": artifact.LZMA,
}

func (m *Member) decoder(ctx context.Context, stored io.Reader) (io.ReadCloser, error) {
	switch style := m.data.Encoding.Style; {
	case style == rawEncoding || style == "":
		return io.NopCloser(stored), nil
	case style == zlibEncoding:
		inflater, err := zlib.NewReader(stored)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.Path, err)
		}
		return inflater, nil
	case codecs[style] != "":
		return compress.NewReader(ctx, stored, codecs[style]), nil
	default:
		return nil, fmt.Errorf("%s has the unknown encoding %.60q", m.Path, style)
	}
}

// check counts and hashes what passes through it.
type check struct {
	from   io.Reader
	size   int64
	digest hash.Hash
	want   string
}

func newCheck(from io.Reader, recorded styled) (*check, error) {
	c := &check{from: from, want: strings.TrimSpace(recorded.Text)}
	kind, err := hashNamed(recorded.Style)
	if kind != 0 {
		c.digest = kind.New()
	}
	return c, err
}

func (c *check) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	c.size += int64(n)
	if c.digest != nil {
		c.digest.Write(p[:n])
	}
	return n, err
}

func (c *check) matches() bool {
	return c.digest == nil || strings.EqualFold(c.want, hex.EncodeToString(c.digest.Sum(nil)))
}
