package objfile

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
)

const (
	// sliceAlignment is the power of two at which slices start: arm64's page, which suits every processor.
	sliceAlignment = 14
	copyBufferSize = 64 << 10
)

// Slice is one architecture's code, on its way into a new file.
type Slice struct {
	// Hash is the cdhash of a slice from Rewrite, once it has been written.
	Hash []byte

	cpu, subCPU uint32
	size        int64
	write       func(io.Writer) error
}

// Extract prepares an unchanged copy of one of a Mach-O file's images. from
// must stay open until the Slice has been written.
func Extract(from io.ReaderAt, size int64, image *Image) (*Slice, error) {
	whole := region{from: from, size: size, order: binary.BigEndian}
	head, err := whole.read("the Mach-O header", 0, 12, 12)
	if err != nil {
		return nil, err
	}
	slice := &Slice{size: image.Size, write: func(out io.Writer) error {
		_, err := io.CopyBuffer(out, io.NewSectionReader(from, image.Offset, image.Size), make([]byte, copyBufferSize))
		return err
	}}
	if order := thinByteOrder(head); order != nil {
		slice.cpu, slice.subCPU = order.Uint32(head[4:]), order.Uint32(head[8:])
		return slice, nil
	}
	if isFat(head) {
		entries, err := readFatEntries(whole, head)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if int64(entry.Offset) == image.Offset {
				slice.cpu, slice.subCPU = entry.CPU, entry.SubCPU
				return slice, nil
			}
		}
	}
	return nil, errors.New("it changed while it was read")
}

// Joined is a Mach-O file that is yet to be written.
type Joined struct {
	Size int64

	header  []byte
	slices  []*Slice
	offsets []int64
}

// Join lays slices out as a fat file, or a single one as a thin file unless fat is set.
func Join(slices []*Slice, fat bool) (*Joined, error) {
	if len(slices) == 1 && !fat {
		return &Joined{Size: slices[0].size, slices: slices, offsets: []int64{0}}, nil
	}
	joined := &Joined{Size: 1, slices: slices}
	fields := []uint32{magicFat, uint32(len(slices))}
	for _, slice := range slices {
		offset := int64(alignUp(uint64(joined.Size), 1<<sliceAlignment))
		fields = append(fields, slice.cpu, slice.subCPU, uint32(offset), uint32(slice.size), sliceAlignment)
		joined.offsets, joined.Size = append(joined.offsets, offset), offset+slice.size
	}
	if joined.Size > math.MaxUint32 {
		return nil, errors.New("its slices add up to 4 GiB or more, which a fat file cannot hold")
	}
	var err error
	joined.header, err = binary.Append(nil, binary.BigEndian, fields)
	return joined, err
}

// Write writes the file, and signs the slices that ask for it on the way.
func (j *Joined) Write(out io.Writer) error {
	gap, end := j.header, int64(0)
	for i, slice := range j.slices {
		gap = append(gap, make([]byte, j.offsets[i]-end-int64(len(gap)))...)
		if _, err := out.Write(gap); err != nil {
			return err
		}
		if err := slice.write(out); err != nil {
			return err
		}
		gap, end = nil, j.offsets[i]+slice.size
	}
	return nil
}
