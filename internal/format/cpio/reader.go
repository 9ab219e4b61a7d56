package cpio

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// maxNameSize is far above any path that can be installed.
const maxNameSize = 64 << 10

var errTruncated = errors.New("the cpio archive ends before its trailer")

// Reader reads an archive in any of the formats.
type Reader struct {
	// SizeOf gives the length of a Stripped entry's data. If it is nil, such
	// entries are errors.
	SizeOf func(index int) (int64, error)

	in     io.Reader
	format Format
	offset int64
	// left is how much of the entry's data is unread.
	left int64

	numbers numbers
	fields  []field
	buffer  []byte
}

// NewReader reads from in, and never past the trailer.
func NewReader(in io.Reader) *Reader {
	return &Reader{in: in}
}

// Next moves to the next entry. It gives io.EOF at the trailer, and only there.
func (r *Reader) Next() (header Header, err error) {
	if r.left > 0 {
		if _, err := io.Copy(io.Discard, r); err != nil {
			return Header{}, err
		}
	}
	if err := r.readNumbers(); err != nil {
		return Header{}, err
	}
	header = r.numbers.Header
	header.Mode, header.Index = uint32(r.numbers.mode), int(r.numbers.index)
	if r.format == Stripped {
		header.Size, err = r.SizeOf(header.Index)
	} else {
		header.Name, err = r.readName(r.numbers.nameSize)
	}
	if err != nil {
		return Header{}, err
	}
	if header.Name == trailerName {
		return Header{}, io.EOF
	}
	r.left = header.Size
	_, err = r.take(r.format.padding(r.offset))
	return header, err
}

// Read reads the entry's data.
func (r *Reader) Read(p []byte) (int, error) {
	if r.left == 0 {
		return 0, io.EOF
	}
	n, err := r.in.Read(p[:min(int64(len(p)), r.left)])
	r.left -= int64(n)
	r.offset += int64(n)
	if errors.Is(err, io.EOF) && r.left > 0 {
		err = errTruncated
	}
	return n, err
}

func (r *Reader) readNumbers() error {
	padding := r.format.padding(r.offset)
	start, err := r.take(padding + magicSize)
	if err != nil {
		return err
	}
	r.format = Format(start[padding:])
	if r.format != ODC && r.format != Newc && r.format != newcCRC && (r.format != Stripped || r.SizeOf == nil) {
		return fmt.Errorf("no cpio header at byte %d of the archive", r.offset-magicSize)
	}
	r.numbers = numbers{index: -1}
	var base int
	r.fields, base = r.format.layout(&r.numbers, r.fields[:0])
	for _, field := range r.fields {
		digits, err := r.take(int64(field.digits))
		if err != nil {
			return err
		}
		value, err := strconv.ParseUint(string(digits), base, 63)
		if err != nil {
			return fmt.Errorf("a cpio header has the %s %q", field.name, digits)
		}
		if field.value != nil {
			*field.value = int64(value)
		}
	}
	return nil
}

func (r *Reader) readName(size int64) (string, error) {
	if size > maxNameSize {
		return "", fmt.Errorf("a cpio header has a name of %d bytes", size)
	}
	raw, err := r.take(size)
	if err != nil {
		return "", err
	}
	name, _, terminated := strings.Cut(string(raw), "\x00")
	if !terminated {
		return "", fmt.Errorf("the cpio name %q has no end", raw)
	}
	return name, nil
}

// take reads exactly size bytes, which are valid until the next call.
func (r *Reader) take(size int64) ([]byte, error) {
	r.buffer = append(r.buffer[:0], make([]byte, size)...)
	n, err := io.ReadFull(r.in, r.buffer)
	r.offset += int64(n)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errTruncated
	}
	return r.buffer, err
}
