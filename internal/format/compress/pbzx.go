package compress

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

const pbzxMagic = "pbzx"

// pbzxReader reads Apple's chunked xz: each chunk is an xz stream, or is stored
// as it is when that is no larger.
type pbzxReader struct {
	in    io.Reader
	chunk io.Reader
	// owed is how many bytes the chunk has yet to give.
	owed int64
}

func newPBZXReader(in io.Reader) (io.Reader, error) {
	var header [len(pbzxMagic) + 8]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return nil, unexpectedEOF(err)
	}
	if string(header[:len(pbzxMagic)]) != pbzxMagic {
		return nil, errors.New("invalid header")
	}
	return &pbzxReader{in: in}, nil
}

func (r *pbzxReader) Read(p []byte) (int, error) {
	if r.chunk == nil {
		if err := r.nextChunk(); err != nil {
			return 0, err
		}
	}
	n, err := r.chunk.Read(p)
	r.owed -= int64(n)
	if ended := errors.Is(err, io.EOF); r.owed < 0 || ended && r.owed > 0 {
		return n, errors.New("a chunk does not have its stated length")
	} else if ended {
		r.chunk, err = nil, nil
	}
	return n, err
}

func (r *pbzxReader) nextChunk() (err error) {
	var sizes struct{ Plain, Stored uint64 }
	if err := binary.Read(r.in, binary.BigEndian, &sizes); err != nil {
		return err
	}
	if max(sizes.Plain, sizes.Stored) > math.MaxInt64 {
		return fmt.Errorf("a chunk claims %d bytes", max(sizes.Plain, sizes.Stored))
	}
	r.owed = int64(sizes.Plain)
	r.chunk = io.LimitReader(r.in, int64(sizes.Stored))
	if sizes.Plain != sizes.Stored {
		r.chunk, err = newXZReader(r.chunk, new(int))
	}
	return err
}
