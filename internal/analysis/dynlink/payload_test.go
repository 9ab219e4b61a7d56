package dynlink_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// testPayload is a payload under construction.
type testPayload struct {
	*dynlink.Payload
	t     *testing.T
	files *artifact.Tree
	code  map[*artifact.File]*objfile.File
}

func newPayload(t *testing.T) testPayload {
	p := testPayload{t: t, files: artifact.NewTree(), code: map[*artifact.File]*objfile.File{}}
	p.Payload = &dynlink.Payload{
		Get: p.files.Get, Code: func(file *artifact.File) *objfile.File { return p.code[file] }, System: system.Dpkg,
	}
	return p
}

func (p testPayload) add(file *artifact.File, code *objfile.File) {
	p.t.Helper()
	if err := p.files.Add(file); err != nil {
		p.t.Fatal(err)
	}
	p.code[file] = code
}

// payloadOf reads a directory, keeping its files' real paths.
func payloadOf(t *testing.T, root string) *dynlink.Payload {
	t.Helper()
	p := newPayload(t)
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			p.add(artifact.NewDirectory(name, 0o755), nil)
		case entry.Type() == fs.ModeSymlink:
			var target string
			target, err = os.Readlink(name)
			p.add(artifact.NewSymlink(name, target), nil)
		default:
			var data []byte
			data, err = os.ReadFile(name)
			// What is not code stays in the payload as a plain file.
			code, _ := objfile.Read(bytes.NewReader(data), int64(len(data)))
			p.add(artifact.NewFile(name, 0o755, nil), code)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return p.Payload
}
