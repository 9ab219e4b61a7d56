package macpkg

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/compress"
	"github.com/pkgtool/pkgtool/internal/format/macpkg/xar"
)

func small() *fixtures.Builder {
	return fixtures.Pkg(artifact.ARM64).Exec("/opt/acme/run", "#!/bin/sh\necho run\n").Link("/opt/acme/link", "run").
		Script(artifact.PostInstall, "exit 0\n")
}

// write returns the path of the package.
func write(t testing.TB, planned *artifact.Artifact) (string, error) {
	dir := t.TempDir()
	out := fixtures.Must(os.Create(filepath.Join(dir, "out.pkg")))(t)
	defer out.Close()
	return out.Name(), Write(t.Context(), out, planned, artifact.WriteOptions{ScratchDir: dir})
}

func build(t testing.TB, planned *artifact.Artifact) []byte {
	return fixtures.Must(os.ReadFile(fixtures.Must(write(t, planned))(t)))(t)
}

func sample(t testing.TB, name string) []byte {
	return fixtures.Must(os.ReadFile(filepath.Join(fixtures.Samples(t, "apple"), name)))(t)
}

// read keeps each file's content as its Source.
func read(t testing.TB, data, keyring []byte) (*artifact.Artifact, error) {
	keep := func(_ *artifact.Package, file *artifact.File, content io.Reader) error {
		data, err := io.ReadAll(content)
		file.Source = artifact.Bytes(data)
		return err
	}
	return Read(t.Context(), bytes.NewReader(data), int64(len(data)), artifact.ReadOptions{Visit: keep, Keyring: keyring})
}

func open(data []byte) (*xar.Archive, error) {
	return xar.Open(bytes.NewReader(data), int64(len(data)))
}

// members is the content of an archive, by path.
type members map[string][]byte

func membersOf(t testing.TB, data []byte) members {
	all := members{}
	for _, member := range fixtures.Must(open(data))(t).Members {
		fixtures.Must(0, member.Read(t.Context(), func(content io.Reader) (err error) {
			all[member.Path], err = io.ReadAll(content)
			return err
		}))(t)
	}
	return all
}

// memoryHeap spares each fuzzing step a file.
type memoryHeap struct{ bytes.Buffer }

func (h *memoryHeap) Seek(int64, int) (int64, error) { return int64(h.Len()), nil }

// pack makes an archive whose own digests are right, whatever the members hold.
func (m members) pack(t testing.TB) []byte {
	archive := xar.NewWriter(&memoryHeap{})
	for _, name := range slices.Sorted(maps.Keys(m)) {
		fixtures.Must(0, archive.AddRaw(name, func(out io.Writer) error { _, err := out.Write(m[name]); return err }))(t)
	}
	var out bytes.Buffer
	fixtures.Must(0, archive.Finish(&out, time.Time{}, nil))(t)
	return out.Bytes()
}

func unpacked(t testing.TB, stream []byte) []byte {
	plain := compress.NewReader(t.Context(), bytes.NewReader(stream), "")
	defer plain.Close()
	return fixtures.Must(io.ReadAll(plain))(t)
}
