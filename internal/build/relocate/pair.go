package relocate

import (
	"bytes"
	"cmp"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/binary/pyc"
)

// pair is what the two trees have at one path.
type pair struct {
	path string
	// Either may be nil.
	files [2]*artifact.File
	// shared serves both sides. When it is nil, fault says why.
	shared *artifact.File
	fat    bool
	fault  string
}

func (p *pair) either() *artifact.File { return cmp.Or(p.files[0], p.files[1]) }

func (p *pair) bothDirectories() bool {
	return p.files[0] != nil && p.files[1] != nil && p.files[0].Kind == artifact.Directory &&
		p.files[1].Kind == artifact.Directory
}

const otherAttributes = "differs in its mode, owner or type"

// negotiable is the mode bits in which two halves of a fat file may differ. One
// build makes a library executable and the next does not, and dyld does not care.
func negotiable(file *artifact.File) artifact.Mode {
	if hasContent(file) {
		return 0o111
	}
	return 0
}

func (m *merger) compare(name string) (p *pair, err error) {
	p = &pair{path: name, files: [2]*artifact.File{m.retimed(m.trees[0], name), m.retimed(m.trees[1], name)}}
	switch a, b := p.files[0], p.files[1]; {
	case a == nil:
		p.fault = "exists only for arm64"
	case b == nil:
		p.fault = "exists only for amd64"
	case a.Kind != b.Kind:
		p.fault = "is a " + a.Kind.String() + " for amd64 and a " + b.Kind.String() + " for arm64"
	case a.Implicit:
		p.shared = b
	case b.Implicit:
		p.shared = a
	case (a.Mode^b.Mode)&^negotiable(a) != 0 || a.Owner != b.Owner || a.Group != b.Group || a.Role != b.Role:
		p.fault = otherAttributes
	case a.LinkTarget != b.LinkTarget:
		p.fault = "has two different targets"
	case !hasContent(a) || !hasContent(b):
		p.shared = a
	default:
		err = m.compareContent(p)
	}
	return p, err
}

// retimed gives a side's file the later of the two sides' times. Python's
// bytecode records the time of its source, so it follows.
func (m *merger) retimed(side *artifact.Tree, name string) *artifact.File {
	own := side.Get(name)
	if own == nil {
		return nil
	}
	file := *own
	// The two trees number their hard links apart, and a pkg stores none.
	file.ModTime, file.LinkSet = m.latest(name), 0
	if source := side.Get(pyc.SourceOf(name)); source != nil {
		return pyc.Restamped(&file, source.ModTime, m.latest(source.Path))
	}
	return &file
}

func (m *merger) latest(name string) (latest time.Time) {
	for _, tree := range m.trees {
		if file := tree.Get(name); file != nil && file.ModTime.After(latest) {
			latest = file.ModTime
		}
	}
	return latest
}

func (m *merger) compareContent(p *pair) (err error) {
	a, b := p.files[0], p.files[1]
	p.shared, err = reading(a, func(first io.ReaderAt) (*artifact.File, error) {
		second, err := b.Source.Open()
		if err != nil {
			return nil, err
		}
		shared, err := m.share(p, [2]io.ReaderAt{first, second})
		return shared, cmp.Or(err, second.Close())
	})
	return err
}

func (m *merger) share(p *pair, contents [2]io.ReaderAt) (*artifact.File, error) {
	if size := p.files[0].Size; size == p.files[1].Size {
		same, err := equalContent(contents, size)
		if same && p.files[0].Mode != p.files[1].Mode {
			p.fault = otherAttributes
			return nil, nil
		}
		if same || err != nil {
			return p.files[0], err
		}
	}
	var parts []*objfile.Slice
	for side, arch := range sides {
		code, err := readCode(contents[side], p.files[side].Size)
		if code == nil {
			if p.fault = "differs, and is not Mach-O code on both sides"; isCorrupt(err) {
				p.fault, err = "differs, and its "+string(arch)+" code is damaged: "+err.Error(), nil
			}
			return nil, err
		}
		own, err := slicesFor(arch, contents[side], p.files[side].Size, code)
		if own == nil {
			p.fault = "has no " + string(arch) + " code in the " + string(arch) + " tree"
			return nil, err
		}
		parts = append(parts, own...)
	}
	both := *p.files[0]
	p.fat, both.Mode = true, both.Mode|p.files[1].Mode
	return m.workspace.join(&both, parts, true)
}

// slicesFor takes the slices that a side's Macs can run, or none if the side's own is missing.
func slicesFor(arch artifact.Arch, content io.ReaderAt, size int64, code *objfile.File) ([]*objfile.Slice, error) {
	var parts []*objfile.Slice
	hasOwn := false
	for _, image := range code.Images {
		if strings.HasPrefix(string(image.Arch), "arm") != (arch == artifact.ARM64) {
			continue
		}
		part, err := objfile.Extract(content, size, image)
		if err != nil {
			return nil, err
		}
		parts, hasOwn = append(parts, part), hasOwn || image.Arch == arch
	}
	if !hasOwn {
		return nil, nil
	}
	return parts, nil
}

const compareChunk = 64 << 10

var compareBuffers = sync.Pool{New: func() any { return new([2][compareChunk]byte) }}

func equalContent(contents [2]io.ReaderAt, size int64) (bool, error) {
	buffers := compareBuffers.Get().(*[2][compareChunk]byte)
	defer compareBuffers.Put(buffers)
	for offset := int64(0); offset < size; offset += compareChunk {
		length := min(size-offset, compareChunk)
		for side, content := range contents {
			if n, err := content.ReadAt(buffers[side][:length], offset); int64(n) < length {
				return false, err
			}
		}
		if !bytes.Equal(buffers[0][:length], buffers[1][:length]) {
			return false, nil
		}
	}
	return true, nil
}
