package cpio

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

var (
	sampleHeaders = []Header{
		{Name: "./d", Mode: typeDirectory | 0o755, Inode: 1, Links: 2, Index: 0},
		{
			Name: "./d/file", Mode: typeRegular | 0o4711, Inode: 2, Links: 1, UID: 7, GID: 80, ModTime: 1_700_000_000,
			Size: 5, Index: 1,
		},
		{Name: "./d/link", Mode: typeSymlink | 0o777, Inode: 3, Links: 1, Size: 4, Index: 2},
	}
	sampleData = []string{"", "hello", "file"}
)

func sampleArchive(t testing.TB, format Format) []byte {
	var out bytes.Buffer
	w := NewWriter(&out, format)
	for i, header := range sampleHeaders {
		if err := w.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
		out.WriteString(sampleData[i])
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func readAll(archive []byte) (headers []Header, data []string, err error) {
	r := NewReader(bytes.NewReader(archive))
	r.SizeOf = func(index int) (int64, error) { return sampleHeaders[uint(index)%3].Size, nil }
	for {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			return headers, data, nil
		} else if err != nil {
			return headers, data, err
		}
		content, err := io.ReadAll(r)
		if err != nil {
			return headers, data, err
		}
		headers, data = append(headers, header), append(data, string(content))
	}
}

func TestRoundTripAndTruncation(t *testing.T) {
	for _, format := range []Format{ODC, Newc, Stripped} {
		archive := sampleArchive(t, format)
		want := slices.Clone(sampleHeaders)
		for i := range want {
			if want[i].Index = -1; format == Stripped {
				want[i] = Header{Index: i, Size: want[i].Size}
			}
		}
		if headers, data, err := readAll(archive); err != nil || !slices.Equal(headers, want) ||
			!slices.Equal(data, sampleData) {
			t.Errorf("%s: got %+v with %q, error %v", format, headers, data, err)
		}
		for size := range bytes.Index(archive, []byte(trailerName)) + len(trailerName) {
			if _, _, err := readAll(archive[:size]); err == nil {
				t.Errorf("%s cut to %d bytes passed", format, size)
			}
		}
	}
}

func TestAgreesWithGNUCpio(t *testing.T) {
	fixtures.Need(t, "cpio")
	for format, name := range map[Format]string{ODC: "odc", Newc: "newc"} {
		dir := t.TempDir()
		if err := os.WriteFile(dir+"/ours", sampleArchive(t, format), 0o644); err != nil {
			t.Fatal(err)
		}
		theirs := fixtures.Output(t, "sh", "-ec",
			`cd "$0"; cpio --quiet -i --no-preserve-owner <ours; printf 'd\nd/file\nd/link\n' | cpio --quiet -o -H "$1"`, dir, name)
		if headers, data, err := readAll([]byte(theirs)); err != nil || !slices.Equal(data, sampleData) ||
			headers[1].Mode != sampleHeaders[1].Mode {
			t.Errorf("%s: got %+v with %q, error %v", name, headers, data, err)
		}
	}
}

func TestNumbersThatDoNotFitAreRefused(t *testing.T) {
	err := NewWriter(io.Discard, ODC).WriteHeader(Header{Name: "./big", Size: 8 << 30})
	if err == nil || !strings.Contains(err.Error(), "./big: a cpio archive cannot hold the size") {
		t.Errorf("got %v", err)
	}
}

func FuzzReader(f *testing.F) {
	for _, format := range []Format{ODC, Newc, Stripped} {
		f.Add(sampleArchive(f, format))
	}
	f.Fuzz(func(t *testing.T, archive []byte) {
		headers, data, _ := readAll(archive)
		for i, header := range headers {
			if header.Size != int64(len(data[i])) {
				t.Errorf("%+v gave %d bytes", header, len(data[i]))
			}
		}
	})
}
