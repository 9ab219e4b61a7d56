package payload

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"sync"
)

// Cksum is the CRC of POSIX cksum(1), which a Bom records. The zero value is ready.
//
// It is CRC-32 with the bits of every byte in the other order, so reversing
// them lets the processor's CRC instructions do the work.
type Cksum struct {
	// reversed is the register as hash/crc32 holds it between updates.
	reversed uint32
	length   uint64
}

var reversalBuffers = sync.Pool{New: func() any { return new([16 << 10]byte) }}

func (c *Cksum) Write(data []byte) (int, error) {
	buffer := reversalBuffers.Get().(*[16 << 10]byte)
	defer reversalBuffers.Put(buffer)
	for rest := data; len(rest) > 0; {
		n := copy(buffer[:], rest)
		for i := 0; i < n; i += 8 {
			word := buffer[i : i+8]
			binary.LittleEndian.PutUint64(word, bits.ReverseBytes64(bits.Reverse64(binary.LittleEndian.Uint64(word))))
		}
		c.reversed = ^crc32.Update(^c.reversed, crc32.IEEETable, buffer[:n])
		rest = rest[n:]
	}
	c.length += uint64(len(data))
	return len(data), nil
}

// Sum32 is the number that cksum prints for the bytes so far.
func (c *Cksum) Sum32() uint32 {
	var length []byte
	for n := c.length; n > 0; n >>= 8 {
		length = append(length, bits.Reverse8(byte(n)))
	}
	return bits.Reverse32(crc32.Update(^c.reversed, crc32.IEEETable, length))
}
