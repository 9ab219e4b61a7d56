package compress

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

var programs = map[artifact.Codec]string{
	artifact.Gzip: "gzip", artifact.Zstd: "zstd", artifact.XZ: "xz", artifact.LZMA: "lzma",
}

func sample(size int) (data []byte) {
	for i := 0; len(data) < size; i++ {
		data = append(fmt.Appendf(data, "%d", i*i), make([]byte, i%500)...)
	}
	return data[:size]
}

func pack(t testing.TB, codec artifact.Codec, data []byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(&out, artifact.Compression{Codec: codec})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := w.Write(data); err != nil {
		t.Fatal(err)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func unpack(t testing.TB, codec artifact.Codec, packed []byte) ([]byte, artifact.Stream, error) {
	r := NewReader(t.Context(), bytes.NewReader(packed), codec)
	defer r.Close()
	data, err := io.ReadAll(io.LimitReader(r, 32<<20))
	r.Close()
	return data, r.Stream(""), err
}

func filter(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	fixtures.Need(t, program)
	command := exec.CommandContext(t.Context(), program, args...)
	command.Stdin = bytes.NewReader(input)
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", program, err)
	}
	return output
}

func TestTheCodecsOwnProgramsReadWhatIsWritten(t *testing.T) {
	for codec, program := range programs {
		for _, size := range []int{1, gzipBlockSize, gzipBlockSize + 1} {
			if want := sample(size); !bytes.Equal(filter(t, pack(t, codec, want), program, "-dc"), want) {
				t.Errorf("%s, %d bytes: %s gives other bytes", codec, size, program)
			}
		}
	}
}

func TestXZBlocksMakeOneStreamOnAnyNumberOfCores(t *testing.T) {
	want := sample(xzBlockSize + 1000)
	packed := pack(t, artifact.XZ, want)
	if !bytes.Equal(filter(t, packed, "xz", "-dc", "--single-stream"), want) {
		t.Error("xz finds other bytes in the first stream")
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !bytes.Equal(pack(t, artifact.XZ, want), packed) {
		t.Error("one core gives other bytes")
	}
}

func TestPartsAreCounted(t *testing.T) {
	data := sample(300_000)
	for _, codec := range []artifact.Codec{artifact.Gzip, artifact.Zstd, artifact.XZ} {
		part := filter(t, data, programs[codec], "-1c")
		between := map[artifact.Codec]string{
			artifact.Zstd: "\x50\x2a\x4d\x18\x02\x00\x00\x00hi", artifact.XZ: "\x00\x00\x00\x00",
		}[codec]
		for _, parts := range []int{1, 3} {
			got, stream, err := unpack(t, "", bytes.Repeat(append(slices.Clip(part), between...), parts))
			if err != nil || !bytes.Equal(got, bytes.Repeat(data, parts)) || stream.Codec != codec || stream.Parts != parts {
				t.Errorf("%d parts of %s: got %d bytes in %+v, error %v", parts, codec, len(got), stream, err)
			}
		}
	}
}

func pbzxOf(t testing.TB, packed, stored []byte) []byte {
	out := binary.BigEndian.AppendUint64([]byte(pbzxMagic), 16<<20)
	for _, chunk := range [][2][]byte{{packed, pack(t, artifact.XZ, packed)}, {stored, stored}} {
		out = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(out, uint64(len(chunk[0]))), uint64(len(chunk[1])))
		out = append(out, chunk[1]...)
	}
	return out
}

func TestPBZX(t *testing.T) {
	packed := pbzxOf(t, sample(5000), []byte("stored"))
	if got, stream, err := unpack(t, "", packed); err != nil || string(got) != string(sample(5000))+"stored" ||
		stream.Codec != artifact.PBZX {
		t.Errorf("got %d bytes of %s, error %v", len(got), stream.Codec, err)
	}
	for _, cut := range []int{1, 7, 30} {
		if _, _, err := unpack(t, "", packed[:len(packed)-cut]); err == nil {
			t.Errorf("the loss of %d bytes passed", cut)
		}
	}
}

func TestCutAndPaddedStreamsAreErrors(t *testing.T) {
	for codec := range programs {
		packed := pack(t, codec, sample(2000))
		for size := range len(packed) {
			if _, _, err := unpack(t, codec, packed[:size]); err == nil {
				t.Errorf("%s cut to %d of %d bytes passed", codec, size, len(packed))
			}
		}
		if _, _, err := unpack(t, codec, append(packed, "junk"...)); err == nil && codec != artifact.LZMA {
			t.Errorf("%s with junk after it passed", codec)
		}
	}
}

type fullDisk struct{ room int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, syscall.ENOSPC
	}
	return len(p), nil
}

func TestAFullDiskIsReported(t *testing.T) {
	for codec, size := range map[artifact.Codec]int{
		artifact.Gzip: 8 * gzipBlockSize, artifact.Zstd: 20 * zstdWindow, artifact.XZ: 50_000, artifact.LZMA: 50_000,
	} {
		data := sample(size)
		for _, room := range []int{100, len(pack(t, codec, data)) - 1} {
			w, err := NewWriter(&fullDisk{room}, artifact.Compression{Codec: codec})
			if err != nil {
				t.Fatal(err)
			}
			_, err = w.Write(data)
			if err := errors.Join(err, w.Close()); !errors.Is(err, syscall.ENOSPC) {
				t.Errorf("%s with room for %d bytes: got %v", codec, room, err)
			}
		}
	}
}

func FuzzReader(f *testing.F) {
	for codec := range programs {
		f.Add(bytes.Repeat(pack(f, codec, sample(300)), 2))
	}
	f.Add(pbzxOf(f, sample(300), []byte("stored")))
	f.Fuzz(func(t *testing.T, packed []byte) {
		if got, stream, err := unpack(t, "", packed); err == nil && stream.Codec == artifact.Uncompressed &&
			!bytes.Equal(got, packed) {
			t.Error("plain bytes were changed")
		}
	})
}
