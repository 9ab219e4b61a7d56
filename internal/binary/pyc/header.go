package pyc

import "encoding/binary"

// Magic is a bytecode magic number, which grows with each version of Python 3.
type Magic uint16

// The first magic number of each CPython release that changed a layout.
const (
	Python30  Magic = 3000
	Python33  Magic = 3210
	Python37  Magic = 3392
	Python38  Magic = 3410
	Python311 Magic = 3450
	// Python2's numbers lie above every Python 3's.
	Python2 Magic = 20000
)

// AtLeast reports whether the magic number is of that release of Python 3, or a later one.
func (m Magic) AtLeast(first Magic) bool { return m >= first && m < Python2 }

// maxHeader is the length of the longest header.
const maxHeader = 16

// Header is the start of a .pyc file.
type Header struct {
	Magic Magic
	// Length is where the code starts.
	Length int
	// Stamp is nil if the file goes by its source's hash (PEP 552), and not its time.
	Stamp *Stamp
}

// Stamp is what a .pyc records of its source, for Python to compare before using it.
type Stamp struct {
	// Time is the source's modification time, in seconds, cut to 32 bits.
	Time uint32
	// Size is negative if the format has none.
	Size int64

	timeOffset int
}

// ReadHeader returns the zero Header unless data starts a CPython .pyc.
func ReadHeader(data []byte) (header Header, valid bool) {
	if len(data) < 4 || string(data[2:4]) != "\r\n" {
		return Header{}, false
	}
	header = Header{Magic: Magic(binary.LittleEndian.Uint16(data)), Length: 8}
	if header.Magic.AtLeast(Python37) {
		header.Length = maxHeader
	} else if header.Magic.AtLeast(Python33) {
		header.Length = 12
	}
	if header.Magic < Python30 || len(data) < header.Length {
		return Header{}, false
	}
	word := func(at int) uint32 { return binary.LittleEndian.Uint32(data[at:]) }
	switch at := header.Length - 8; {
	case header.Length == 8:
		header.Stamp = &Stamp{Time: word(4), Size: -1, timeOffset: 4}
	// The first flag marks one that goes by a hash.
	case header.Length < maxHeader || word(4)&1 == 0:
		header.Stamp = &Stamp{Time: word(at), Size: int64(word(at + 4)), timeOffset: at}
	}
	return header, true
}
