// Package pyc reads the headers of Python's .pyc files, and keeps them valid when their
// sources are given another time. Python would otherwise compile each module again on every start.
package pyc

import (
	"encoding/binary"
	"io"
	"path"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// CacheDir is where Python 3 keeps the bytecode of a directory's modules.
const CacheDir = "__pycache__"

// SourceOf names the module that a cache file was compiled from, or is empty for any other file.
func SourceOf(cache string) string {
	if !strings.HasSuffix(cache, ".pyc") && !strings.HasSuffix(cache, ".pyo") {
		return ""
	}
	dir, name := path.Split(cache)
	parent, cached := strings.CutSuffix(dir, "/"+CacheDir+"/")
	if !cached {
		return cache[:len(cache)-1]
	}
	stem, _, _ := strings.Cut(name, ".")
	return parent + "/" + stem + ".py"
}

// Restamped returns a cache file that matches its source under a new time, if it
// did under the old. The header is changed as it is read, which saves a pass.
func Restamped(cache *artifact.File, old, now time.Time) *artifact.File {
	if cache.Source == nil || old.Unix() == now.Unix() {
		return cache
	}
	file := *cache
	file.Source = restamped{cache.Source, cache.Size, uint32(old.Unix()), uint32(now.Unix())}
	return &file
}

type restamped struct {
	cache    artifact.Source
	size     int64
	old, now uint32
}

func (r restamped) Open() (artifact.Content, error) {
	content, err := r.cache.Open()
	if err != nil {
		return nil, err
	}
	patched := &patch{content: content}
	// A failure here recurs when the content itself is read.
	n, _ := content.ReadAt(patched.header[:], 0)
	header, _ := ReadHeader(patched.header[:n])
	if header.Stamp == nil || header.Stamp.Time != r.old {
		return content, nil
	}
	binary.LittleEndian.PutUint32(patched.header[header.Stamp.timeOffset:], r.now)
	return struct {
		*io.SectionReader
		io.Closer
	}{io.NewSectionReader(patched, 0, r.size), content}, nil
}

type patch struct {
	content io.ReaderAt
	header  [maxHeader]byte
}

func (p *patch) ReadAt(data []byte, offset int64) (int, error) {
	n, err := p.content.ReadAt(data, offset)
	if offset < int64(len(p.header)) {
		copy(data[:n], p.header[offset:])
	}
	return n, err
}
