package facts

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"sync"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// headSize covers every magic number, and the longest "#!" line that a kernel reads.
const headSize = 512

// collector turns each file that a reader passes into a Content.
type collector struct {
	options Options
	texts   *textStore

	mutex    sync.Mutex
	contents map[*artifact.File]*Content
}

func newCollector(options Options) *collector {
	return &collector{options: options, texts: &textStore{dir: options.ScratchDir}, contents: map[*artifact.File]*Content{}}
}

func (c *collector) wait() {}

func (c *collector) visit(_ *artifact.Package, file *artifact.File, stream io.Reader) error {
	data, err := io.ReadAll(stream)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	content := &Content{Shebang: shebang(data[:min(len(data), headSize)])}
	if c.options.Digests {
		content.Digest = sha256.Sum256(data)
	}
	if keepsText(file, content.Shebang) {
		if content.text, err = c.texts.keep(data); err != nil {
			return err
		}
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.contents[file] = content
	return nil
}

func shebang(head []byte) string {
	if !bytes.HasPrefix(head, []byte("#!")) {
		return ""
	}
	line, _, _ := bytes.Cut(head, []byte("\n"))
	return string(line)
}
