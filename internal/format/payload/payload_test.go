package payload

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/compress"
)

// text is compressible, but not trivially.
func text(seed uint64, size int) []byte {
	random := rand.New(rand.NewPCG(seed, 0))
	var data []byte
	for len(data) < size {
		data = fmt.Appendf(data, "word%d ", random.IntN(2000))
	}
	return data[:size]
}

func pack(ctx context.Context, out io.Writer, codec artifact.Codec, files ...*artifact.File) ([]hash.Hash, error) {
	w, err := NewWriter(ctx, out, Options{Compression: artifact.Compression{Codec: codec}})
	if err != nil {
		return nil, err
	}
	var digests []hash.Hash
	for _, file := range files {
		digests = append(digests, sha256.New())
		_, _ = io.WriteString(w, file.Path)
		_ = w.Copy(file, digests[len(digests)-1])
	}
	return digests, w.Close()
}

func TestStreamAndDigestsDoNotDependOnCores(t *testing.T) {
	var files []*artifact.File
	var want []byte
	for i, size := range []int{0, blockSize - 4, 0, 1, blockSize, 3*blockSize + 7, 100, 0, 36 * blockSize, 5000} {
		files = append(files, artifact.NewFile(fmt.Sprint("/", i), 0o644, text(uint64(i), size)))
		want = append(append(want, files[i].Path...), files[i].Source.(artifact.Bytes)...)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, codec := range []artifact.Codec{artifact.Gzip, artifact.Zstd, artifact.Uncompressed} {
		var first []byte
		for _, cores := range []int{1, 2, 7} {
			runtime.GOMAXPROCS(cores)
			var out bytes.Buffer
			digests, err := pack(t.Context(), &out, codec, files...)
			if err != nil {
				t.Fatal(err)
			}
			for i, file := range files {
				if sum := sha256.Sum256(file.Source.(artifact.Bytes)); !bytes.Equal(sum[:], digests[i].Sum(nil)) {
					t.Errorf("%s, %d cores: wrong digest of %s", codec, cores, file.Path)
				}
			}
			if first == nil {
				first = out.Bytes()
			} else if !bytes.Equal(first, out.Bytes()) {
				t.Errorf("%s: %d cores give other bytes than one", codec, cores)
			}
		}
		plain := compress.NewReader(t.Context(), bytes.NewReader(first), "")
		if got, err := io.ReadAll(plain); err != nil || !bytes.Equal(got, want) || plain.Stream("").Parts != 1 {
			t.Errorf("%s: read back %d bytes of %d in %d parts, error %v", codec, len(got), len(want),
				plain.Stream("").Parts, err)
		}
	}
}

// tracked is a source that counts how many times it is open, and can fail.
type tracked struct {
	artifact.Content
	open              *atomic.Int32
	openErr, closeErr error
}

func (s tracked) Open() (artifact.Content, error) {
	if s.openErr != nil {
		return nil, s.openErr
	}
	s.open.Add(1)
	return s, nil
}

func (s tracked) Close() error {
	s.open.Add(-1)
	return s.closeErr
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, errors.New("no space left")
	}
	return len(p), nil
}

func TestFailuresAreReportedAndCloseEverySource(t *testing.T) {
	const size = 40 * blockSize
	content, _ := artifact.Bytes(text(1, size)).Open()
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	for want, c := range map[string]struct {
		ctx    context.Context
		size   int64
		room   int
		source tracked
	}{
		"/f: its source changed during the build: it is now longer":  {t.Context(), size - 1, 1 << 30, tracked{}},
		"/f: its source changed during the build: it is now shorter": {t.Context(), size + 1, 1 << 30, tracked{}},
		"longer than 0 bytes":   {t.Context(), 0, 1 << 30, tracked{}},
		"/f: permission denied": {t.Context(), size, 1 << 30, tracked{openErr: os.ErrPermission}},
		"/f: touched":           {t.Context(), size, 1 << 30, tracked{closeErr: errors.New("touched")}},
		"no space left":         {t.Context(), size, 1000, tracked{}},
		"context canceled":      {cancelled, size, 1 << 30, tracked{}},
	} {
		c.source.Content, c.source.open = content, new(atomic.Int32)
		file := &artifact.File{Path: "/f", Size: c.size, Source: c.source}
		_, err := pack(c.ctx, &fullDisk{c.room}, artifact.Uncompressed, file, file)
		if err == nil || !strings.Contains(err.Error(), want) || c.source.open.Load() != 0 {
			t.Errorf("got %v with %d sources open, want %q", err, c.source.open.Load(), want)
		}
	}
}

func TestCksumAgreesWithTheProgram(t *testing.T) {
	for _, size := range []int{0, 1, 255, 256, 70001} {
		data, path := text(3, size), filepath.Join(t.TempDir(), "data")
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
		var sum Cksum
		_, _ = sum.Write(data[:size/3])
		_, _ = sum.Write(data[size/3:])
		if got, want := fmt.Sprint(sum.Sum32()), strings.Fields(fixtures.Output(t, "cksum", path))[0]; got != want {
			t.Errorf("%d bytes: got %s, want %s", size, got, want)
		}
	}
}

func TestHardLinksSplitWhereOneInodeCannotServe(t *testing.T) {
	files := []*artifact.File{
		{LinkSet: 1}, {LinkSet: 1}, {LinkSet: 1, Mode: 0o755}, {LinkSet: 1, Owner: "acme"},
		{LinkSet: 1, Role: artifact.Config}, {LinkSet: 1, Capabilities: "cap_net_raw=ep"}, {LinkSet: 2}, {}, {},
	}
	for i, file := range files {
		file.Path = fmt.Sprintf("/usr/dir%d/file", i)
	}
	files = append(files, &artifact.File{Path: "/opt/file", LinkSet: 1},
		&artifact.File{Path: "/usr/local/file", LinkSet: 1})
	links := HardLinks(files)
	if set := links[files[1]]; len(links) != 2 || len(set) != 2 || set[0] != files[0] {
		t.Errorf("got %v, want only the first two files linked", links)
	}
}
