// Package relocate prepares a planned tree's code for its target: it repairs
// paths of the build machine, merges two architectures, and signs. A step
// replaces entries of the tree, and changes neither a File nor its source.
package relocate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/scratch"
)

// Workspace holds edited content in one scratch file. It is safe for concurrent use.
type Workspace struct {
	dir string

	mu   sync.Mutex
	file *scratch.File
	used int64
}

// NewWorkspace keeps its scratch file in dir, from the first edit on.
func NewWorkspace(dir string) *Workspace {
	return &Workspace{dir: dir}
}

// Close discards all edited content.
func (w *Workspace) Close() error {
	if w.file == nil {
		return nil
	}
	return w.file.Close()
}

func (w *Workspace) reserve(size int64) (file *scratch.File, offset int64, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		if w.file, err = scratch.New(w.dir); err != nil {
			return nil, 0, err
		}
	}
	w.used += size
	return w.file, w.used - size, nil
}

// rewritten returns a copy of a file whose content is the size bytes that write gives.
func (w *Workspace) rewritten(file *artifact.File, size int64, write func(io.Writer) error) (*artifact.File, error) {
	store, offset, err := w.reserve(size)
	if err != nil {
		return nil, err
	}
	out := io.NewOffsetWriter(store, offset)
	if err := write(out); err != nil {
		return nil, err
	}
	if written, _ := out.Seek(0, io.SeekCurrent); written != size {
		return nil, errors.New("it changed while it was read")
	}
	edited := *file
	// The edit depends on the path, so the file parts from its hard links.
	edited.Size, edited.Source, edited.LinkSet = size, artifact.Section{From: store, Offset: offset, Size: size}, 0
	return &edited, nil
}

// withNewStart returns a copy of a file with start in place of its first skip bytes.
func (w *Workspace) withNewStart(file *artifact.File, start string, skip int64) (*artifact.File, error) {
	return reading(file, func(content io.ReaderAt) (*artifact.File, error) {
		return w.rewritten(file, int64(len(start))+file.Size-skip, func(out io.Writer) error {
			_, err := io.Copy(out, io.MultiReader(strings.NewReader(start), io.NewSectionReader(content, skip, file.Size-skip)))
			return err
		})
	})
}

// reading opens a file for use. Closing is where a source reports that it changed meanwhile.
func reading[T any](file *artifact.File, use func(io.ReaderAt) (T, error)) (result T, err error) {
	content, err := file.Source.Open()
	if err == nil {
		result, err = use(content)
		err = cmp.Or(err, content.Close())
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", file.Path, err)
	}
	return result, nil
}

// startOf returns up to size bytes from the start of a file.
func startOf(file *artifact.File, size int64) ([]byte, error) {
	return reading(file, func(content io.ReaderAt) ([]byte, error) {
		start := make([]byte, min(size, file.Size))
		_, err := io.ReadFull(io.NewSectionReader(content, 0, file.Size), start)
		return start, err
	})
}

// hasContent reports whether a file is one that the steps can read.
func hasContent(file *artifact.File) bool {
	return file != nil && file.Kind == artifact.Regular && file.Source != nil
}

// maxWorkers is enough to keep a disk busy.
const maxWorkers = 16

func cores() int { return min(runtime.GOMAXPROCS(0), maxWorkers) }

// each works on items concurrently, and returns the results in their order.
func each[In, Out any](ctx context.Context, workers int, items []In, work func(In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(items))
	group, running := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range workers {
		group.Go(func() (err error) {
			for i := next.Add(1) - 1; i < int64(len(items)) && err == nil && running.Err() == nil; i = next.Add(1) - 1 {
				results[i], err = work(items[i])
			}
			return err
		})
	}
	return results, cmp.Or(group.Wait(), ctx.Err())
}
