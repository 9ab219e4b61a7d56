package inventory

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/pkgtool/pkgtool/internal/scratch"
)

const (
	// smallFile is the size up to which parsing costs less than handing over to a worker.
	smallFile = 256 << 10
	// largeFile is the size beyond which a file waits on disk.
	largeFile = 4 << 20
)

var (
	smallBuffers = sync.Pool{New: func() any { return new([smallFile]byte) }}
	largeBuffers = sync.Pool{New: func() any { return new([largeFile]byte) }}
)

// heldFile gives random access to content that a reader passes only once.
type heldFile struct {
	io.ReaderAt
	// data is the whole content, unless that is larger than largeFile.
	data []byte
	// borrowed content is the reader's, and is gone when the visit returns.
	borrowed bool
	release  func()
}

// parseInline reports whether the file is to be parsed before the visit returns.
func (h *heldFile) parseInline() bool { return h.borrowed || h.data != nil && len(h.data) <= smallFile }

// hold takes the rest of a file whose head has been read.
func hold(head []byte, rest io.Reader, size int64, scratchDir string) (*heldFile, error) {
	if size <= smallFile {
		buffer := smallBuffers.Get().(*[smallFile]byte)
		return holdInMemory(head, rest, buffer[:size], func() { smallBuffers.Put(buffer) })
	}
	if onDisk, seekable := rest.(io.ReaderAt); seekable && size > largeFile {
		return &heldFile{ReaderAt: onDisk, borrowed: true, release: func() {}}, nil
	}
	buffer := largeBuffers.Get().(*[largeFile]byte)
	if size <= largeFile {
		return holdInMemory(head, rest, buffer[:size], func() { largeBuffers.Put(buffer) })
	}
	defer largeBuffers.Put(buffer)
	spool, err := scratch.New(scratchDir)
	if err != nil {
		return nil, err
	}
	// The wrappers hide ReadFrom and WriteTo, which would copy in far smaller pieces.
	whole := struct{ io.Reader }{io.MultiReader(bytes.NewReader(head), rest)}
	copied, err := io.CopyBuffer(struct{ io.Writer }{spool}, whole, buffer[:smallFile])
	if err == nil && copied != size {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		spool.Close()
		return nil, fmt.Errorf("copying to a temporary file: %w", err)
	}
	return &heldFile{ReaderAt: spool, release: func() { spool.Close() }}, nil
}

func holdInMemory(head []byte, rest io.Reader, data []byte, release func()) (*heldFile, error) {
	if _, err := io.ReadFull(rest, data[copy(data, head):]); err != nil {
		release()
		return nil, err
	}
	return &heldFile{ReaderAt: bytes.NewReader(data), data: data, release: release}, nil
}
