package cpio

import (
	"fmt"
	"io"
	"strconv"
)

// Writer writes headers and padding. After each header, the caller sends the
// entry's Size bytes straight to the underlying writer.
type Writer struct {
	out     io.Writer
	format  Format
	offset  int64
	entries int64

	// These are kept from one header to the next to save allocations.
	numbers numbers
	fields  []field
	buffer  []byte
}

// NewWriter starts an archive.
func NewWriter(out io.Writer, format Format) *Writer {
	return &Writer{out: out, format: format}
}

// WriteHeader starts an entry. A number too large for its field is an error.
func (w *Writer) WriteHeader(header Header) error {
	return w.write(w.format, header)
}

// Close writes the trailer. An ODC archive ends as Apple's do: with the next
// inode number, and zeros up to a multiple of 512 bytes.
func (w *Writer) Close() error {
	trailer := Header{Name: trailerName, Links: 1}
	if w.format != ODC {
		return w.write(Newc, trailer)
	}
	trailer.Inode = w.entries % (1 << 18)
	if err := w.write(ODC, trailer); err != nil {
		return err
	}
	_, err := w.out.Write(make([]byte, -w.offset&511))
	return err
}

func (w *Writer) write(format Format, header Header) error {
	w.numbers = numbers{
		Header: header, mode: int64(header.Mode), nameSize: int64(len(header.Name) + 1), index: int64(header.Index),
	}
	var base int
	w.fields, base = format.layout(&w.numbers, w.fields[:0])

	out := append(w.align(w.buffer[:0]), format...)
	for _, field := range w.fields {
		var value int64
		if field.value != nil {
			value = *field.value
		}
		digits := strconv.AppendInt(make([]byte, 0, 24), value, base)
		if value < 0 || len(digits) > field.digits {
			return fmt.Errorf("%s: a cpio archive cannot hold the %s %d", header.Name, field.name, value)
		}
		out = append(append(out, "00000000000"[:field.digits-len(digits)]...), digits...)
	}
	if format != Stripped {
		out = append(append(out, header.Name...), 0)
	}
	w.buffer = w.align(out)
	w.offset += int64(len(w.buffer)) + header.Size
	w.entries++
	_, err := w.out.Write(w.buffer)
	return err
}

func (w *Writer) align(pending []byte) []byte {
	return append(pending, make([]byte, w.format.padding(w.offset+int64(len(pending))))...)
}
