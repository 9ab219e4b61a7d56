package format

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

func readBytes(t testing.TB, format artifact.Format, data []byte) (*artifact.Artifact, error) {
	return archiveOf(format).Read(t.Context(), bytes.NewReader(data), int64(len(data)), artifact.ReadOptions{
		Visit: func(_ *artifact.Package, file *artifact.File, content io.Reader) error {
			start, err := io.ReadAll(io.LimitReader(content, 100))
			file.Source = artifact.Bytes(start)
			return err
		},
	})
}

func smallPackage(t testing.TB, format artifact.Format, codec artifact.Codec) []byte {
	pkg := packageOf(t, file("/opt/a", "first content", linkSet(1)), file("/opt/b", "first content", linkSet(1)),
		file("/opt/c", "second content", role(artifact.Config)), artifact.NewSymlink("/opt/d", "target"))
	pkg.Scripts = []artifact.Script{{Kind: artifact.PostInstall, Body: []byte("#!/bin/sh\n")}}
	pkg.Relations = []artifact.Relation{
		requires(artifact.Depends, artifact.Requirement{Name: "a", Operator: ">", Version: "1"},
			artifact.Requirement{Name: "b"}),
	}
	pkg.Compression.Codec = codec
	return load(t, write(t, planned(format, pkg)))
}

func TestEveryTruncationIsRefused(t *testing.T) {
	whole := map[artifact.Format][]byte{
		artifact.Deb: smallPackage(t, artifact.Deb, artifact.Gzip),
		artifact.RPM: smallPackage(t, artifact.RPM, artifact.Zstd),
		artifact.Tar: tarOf(t, &tar.Header{Name: "a"}, &tar.Header{Name: "b"}),
	}
	for format, data := range whole {
		for size := range len(data) {
			if _, err := readBytes(t, format, data[:size]); err == nil {
				t.Fatalf("a %s cut to %d of %d bytes was read", format, size, len(data))
			}
		}
	}
}

// A change may pass only where the format has padding or fields that nothing reads.
func TestNoChangedByteSilentlyChangesThePackage(t *testing.T) {
	for format, codec := range map[artifact.Format]artifact.Codec{
		artifact.Deb: artifact.Zstd, artifact.RPM: artifact.Uncompressed,
	} {
		data := smallPackage(t, format, codec)
		want, _ := readBytes(t, format, data)
		for at := range data {
			data[at] ^= 0x11
			if got, err := readBytes(t, format, data); err == nil && len(got.Defects) == 0 {
				got.Packages[0].BuildTime = sampleTime // A deb's has no checksum.
				if !reflect.DeepEqual(got, want) {
					t.Errorf("%s: a change at byte %d passed", format, at)
				}
			}
			data[at] ^= 0x11
		}
	}
}

func TestDamageThatOnlyTheInstallerWouldSeeIsRefused(t *testing.T) {
	const leadVersion, regionTag, lastOffset, minorVersion = 4, 115, 203, 70
	for _, c := range []struct {
		format artifact.Format
		at     int
		want   string
	}{
		{artifact.RPM, leadVersion, "lead is damaged"}, {artifact.RPM, regionTag, "region"},
		{artifact.RPM, lastOffset, "not aligned"},
		{artifact.Deb, minorVersion, "format version"},
	} {
		data := smallPackage(t, c.format, artifact.Gzip)
		data[c.at] ^= 0x11
		_, err := readBytes(t, c.format, data)
		wantError(t, err, c.want)
	}
}

func defects(read *artifact.Artifact, kind artifact.DefectKind) (paths []string) {
	for _, defect := range read.Defects {
		if defect.Kind == kind {
			paths = append(paths, defect.Path)
		}
	}
	return paths
}

func TestDigestMismatchesAreDefects(t *testing.T) {
	for _, c := range []struct {
		format   artifact.Format
		from, to string
		want     []string
	}{
		{artifact.Deb, "first content", "FIRST content", []string{"/opt/a", "/opt/b"}},
		{artifact.RPM, "second content", "SECOND content", []string{"/opt/c", "payload", "header and payload"}},
		{artifact.RPM, "./opt/c", "./opt/x", []string{"./opt/x", "/opt/c", "payload", "header and payload"}},
		{artifact.RPM, "target\x00\x000707", "TARGET\x00\x000707", []string{"/opt/d", "payload", "header and payload"}},
	} {
		read, err := readBytes(t, c.format,
			bytes.Replace(smallPackage(t, c.format, artifact.Uncompressed), []byte(c.from), []byte(c.to), 1))
		if err != nil {
			t.Fatal(err)
		}
		if got := defects(read, artifact.Corrupt); !slices.Equal(got, c.want) {
			t.Errorf("%s with %q: got %q, want %q", c.format, c.to, got, c.want)
		}
	}
}

// tarOf writes only headers, whatever sizes they claim.
func tarOf(t testing.TB, headers ...*tar.Header) []byte {
	var out bytes.Buffer
	for _, header := range headers {
		if header.PAXRecords == nil {
			header.Format = tar.FormatGNU
		}
		if err := tar.NewWriter(&out).WriteHeader(header); err != nil {
			t.Fatal(err)
		}
	}
	return append(out.Bytes(), make([]byte, 1024)...)
}

func TestUnsafePathsAreDefects(t *testing.T) {
	read, err := readBytes(t, artifact.Tar, tarOf(t,
		&tar.Header{Name: "./", Typeflag: tar.TypeDir}, &tar.Header{Name: "/abs//fine..name"},
		&tar.Header{Name: "d/", Typeflag: tar.TypeDir}, &tar.Header{Name: "./d", Typeflag: tar.TypeDir},
		&tar.Header{Name: "d/../../up"}, &tar.Header{Name: "twice"}, &tar.Header{Name: "./twice"},
		&tar.Header{Name: "out", Typeflag: tar.TypeSymlink, Linkname: "/etc"}, &tar.Header{Name: "out/passwd"},
		&tar.Header{Name: "hard", Typeflag: tar.TypeLink, Linkname: "/etc/shadow"}, &tar.Header{Name: "."}))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := defects(read, artifact.UnsafePath),
		[]string{"d/../../up", "./twice", "out/passwd", "hard", "."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if files := read.Packages[0].Files; files.Get("/abs/fine..name") == nil || files.Get("/up") != nil {
		t.Errorf("got the files %v", files.Sorted())
	}
}

func TestLimitsAreRefusedByName(t *testing.T) {
	var deep []*tar.Header
	for i := range unpack.MaxEntries/250 + 1 {
		deep = append(deep, &tar.Header{Name: fmt.Sprint(i, strings.Repeat("/d", 250))})
	}
	hugeHeader := smallPackage(t, artifact.RPM, artifact.Gzip)
	binary.BigEndian.PutUint32(hugeHeader[96+12:], 200<<20)
	for _, c := range []struct {
		format artifact.Format
		data   []byte
		want   string
	}{
		{artifact.Tar, tarOf(t, &tar.Header{Name: "bomb", Size: 1 << 40}), "expands to more than the limit of 8 GiB"},
		{artifact.Tar, tarOf(t, &tar.Header{Name: strings.Repeat("n", 5000)}), "longer than the limit of 4096 bytes"},
		{artifact.Tar, tarOf(t, &tar.Header{Name: strings.Repeat("d/", 300) + "f"}), "deeper than the limit of 256"},
		{artifact.Tar, tarOf(t, deep...), "the limit of 500000 entries"},
		{artifact.Tar, append(tarOf(t), make([]byte, 17<<20)...), "16 MiB follows the end"},
		{artifact.Tar, []byte("\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00"), "window size"},
		{artifact.Tar, []byte("\x5d\x00\x00\x00\x7f\xff\xff\xff\xff\xff\xff\xff\xff\x00\x00\x00\x00\x00"), "dictionary size"},
		{artifact.RPM, hugeHeader, "larger than the limit of 64 MiB"},
	} {
		_, err := readBytes(t, c.format, c.data)
		wantError(t, err, c.want)
	}
}
