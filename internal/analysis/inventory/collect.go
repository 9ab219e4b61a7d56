package inventory

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/pkgtool/pkgtool/internal/analysis/interpreted"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/binary/pyc"
)

const (
	// headSize covers every magic number, and the longest "#!" line that a kernel reads.
	headSize = 512
	// maxWorkers bounds the files held at once, and so the memory.
	maxWorkers = 3
)

// collector turns each file that a reader passes into a Content. Readers visit
// one file at a time, and large files are parsed while the reader moves on.
type collector struct {
	options Options
	texts   *textStore
	modules interpreted.Scanner
	head    [headSize]byte

	workers *errgroup.Group
	// stopped ends when a worker fails.
	stopped context.Context

	mutex      sync.Mutex
	contents   map[*artifact.File]*Content
	remembered int64
}

func newCollector(ctx context.Context, options Options) *collector {
	c := &collector{options: options, texts: &textStore{dir: options.ScratchDir}, contents: map[*artifact.File]*Content{}}
	c.modules.ScratchDir = options.ScratchDir
	c.workers, c.stopped = errgroup.WithContext(ctx)
	c.workers.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
	return c
}

func (c *collector) visit(pkg *artifact.Package, file *artifact.File, stream io.Reader) error {
	if c.stopped.Err() != nil {
		return context.Cause(c.stopped)
	}
	head := c.head[:min(file.Size, headSize)]
	if _, err := io.ReadFull(stream, head); err != nil {
		return err
	}
	wanted := classify(pkg, file, head)
	if !wanted.parsed() {
		return c.pass(file, wanted, head, stream)
	}
	held, err := hold(head, stream, file.Size, c.options.ScratchDir)
	if err != nil {
		return err
	}
	// The reader still owns the File, so a worker reads only these copies.
	name, size := file.Path, file.Size
	work := func() error {
		defer held.release()
		content, err := c.parse(name, size, wanted, held)
		if err != nil {
			return fmt.Errorf("%q: %w", name, err)
		}
		return c.record(file, content)
	}
	if held.parseInline() {
		return work()
	}
	c.workers.Go(work)
	return nil
}

// interest is what a file's name and first bytes say is worth learning from it.
type interest struct {
	shebang             string
	stamp               *pyc.Stamp
	code, text, modules bool
	// prefix is that of the bundle which the file seems to be staged in, if its text is to be searched for it.
	prefix string
}

func classify(pkg *artifact.Package, file *artifact.File, head []byte) interest {
	wanted := interest{code: objfile.Sniff(head) != "", text: keepsText(file, head)}
	// A package that claims an architecture is a deb or rpm, and never meets Homebrew.
	wanted.modules = pkg.Arch == "" && interpreted.Wanted(file.Path, head)
	if file.Size <= MaxText {
		wanted.prefix = stagedPrefix(file.Path, head)
	}
	if bytes.HasPrefix(head, []byte("#!")) {
		line, _, _ := bytes.Cut(head, []byte("\n"))
		wanted.shebang = string(line)
	}
	if strings.HasSuffix(file.Path, ".pyc") {
		header, _ := pyc.ReadHeader(head)
		wanted.stamp = header.Stamp
	}
	return wanted
}

func (i interest) parsed() bool { return i.code || i.text || i.modules || i.prefix != "" }

// pass records a file that nothing parses.
func (c *collector) pass(file *artifact.File, wanted interest, head []byte, rest io.Reader) (err error) {
	if !c.options.Digests && wanted.shebang == "" && wanted.stamp == nil {
		return nil
	}
	content := &Content{Shebang: wanted.shebang, Stamp: wanted.stamp}
	if c.options.Digests {
		content.Digest, err = digest(io.MultiReader(bytes.NewReader(head), rest))
	}
	return cmp.Or(err, c.record(file, content))
}

func (c *collector) parse(name string, size int64, wanted interest, held *heldFile) (content *Content, err error) {
	content = &Content{Shebang: wanted.shebang, Stamp: wanted.stamp}
	if c.options.Digests {
		if content.Digest, err = digest(io.NewSectionReader(held, 0, size)); err != nil {
			return nil, err
		}
	}
	if wanted.text {
		if content.text, err = c.texts.keep(held.data); err != nil {
			return nil, err
		}
	}
	if wanted.prefix != "" {
		content.PrefixPaths = PathsUnder(wanted.prefix, name, held.data)
	}
	if wanted.code {
		var corrupt *objfile.CorruptError
		if content.Object, err = objfile.Read(held, size); errors.As(err, &corrupt) {
			content.Err = err
		} else if err != nil {
			return nil, err
		}
	}
	if wanted.code && strings.HasPrefix(path.Base(name), "libcrypto") {
		if content.OpenSSLDir, err = openSSLDir(held, size); err != nil {
			return nil, err
		}
	}
	if wanted.modules && content.Err == nil {
		var refused *interpreted.RefusedError
		if content.Modules, err = c.modules.Scan(name, held, size); errors.As(err, &refused) {
			content.Err = err
		} else if err != nil {
			return nil, err
		}
	}
	return content, nil
}

// openSSLDir finds the text that `openssl version -d` prints.
func openSSLDir(library io.ReaderAt, size int64) (string, error) {
	const overlap = 4096
	buffer := smallBuffers.Get().(*[smallFile]byte)
	defer smallBuffers.Put(buffer)
	for offset := int64(0); offset < size; offset += smallFile - overlap {
		n, err := library.ReadAt(buffer[:], offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		_, rest, _ := bytes.Cut(buffer[:n], []byte(`OPENSSLDIR: "`))
		if dir, _, found := bytes.Cut(rest, []byte(`"`)); found {
			return string(dir), nil
		}
	}
	return "", nil
}

func (c *collector) record(file *artifact.File, content *Content) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.contents[file] = content
	if c.remembered += content.weight(); c.remembered > maxRemembered {
		return fmt.Errorf("its symbols and other facts take more than the limit of %d MiB", maxRemembered>>20)
	}
	return nil
}

func digest(content io.Reader) (sum [sha256.Size]byte, err error) {
	buffer := smallBuffers.Get().(*[smallFile]byte)
	defer smallBuffers.Put(buffer)
	hash := sha256.New()
	// The wrapper hides WriteTo, which would allocate a buffer of its own.
	_, err = io.CopyBuffer(hash, struct{ io.Reader }{content}, buffer[:])
	hash.Sum(sum[:0])
	return sum, err
}
