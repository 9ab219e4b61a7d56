package object

import (
	"bytes"
	"fmt"
	"io"
	"sync"

	"github.com/pkgtool/pkgtool/internal/scratch"
)

// maxInMemory is the largest file that ReadStream keeps off the disk.
const maxInMemory = 8 << 20

var streamBuffers = sync.Pool{New: func() any { return new([maxInMemory]byte) }}

// ReadStream is Read for content that passes once, such as an archive member.
// Its memory does not grow with the file: a large one goes to a scratch file.
func ReadStream(content io.Reader, size int64, scratchDir string) (*File, error) {
	buffer := streamBuffers.Get().(*[maxInMemory]byte)
	defer streamBuffers.Put(buffer)
	if size <= maxInMemory {
		if _, err := io.ReadFull(content, buffer[:size]); err != nil {
			return nil, fmt.Errorf("reading native code: %w", err)
		}
		return Read(bytes.NewReader(buffer[:size]), size)
	}
	spool, err := scratch.New(scratchDir)
	if err != nil {
		return nil, err
	}
	defer spool.Close()
	// The wrapper hides ReadFrom, which would copy in far smaller pieces.
	if _, err := io.CopyBuffer(struct{ io.Writer }{spool}, io.LimitReader(content, size), buffer[:1<<20]); err != nil {
		return nil, fmt.Errorf("copying native code to a temporary file: %w", err)
	}
	return Read(spool, size)
}
