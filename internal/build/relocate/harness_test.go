package relocate_test

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"debug/macho"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/internal/build/relocate"
)

var bundle = layout.Bundle{Prefix: "/opt/acme", ID: "1.0-1"}

const dist = "/opt/acme/dist/1.0-1"

func workspace(t testing.TB) *relocate.Workspace {
	w := relocate.NewWorkspace(t.TempDir())
	t.Cleanup(func() { fixtures.Must(0, w.Close())(t) })
	return w
}

func treeOf(b *fixtures.Builder) *artifact.Tree { return b.Artifact().Packages[0].Files }

func relocated(t testing.TB, files *artifact.Tree, system artifact.OS) (string, error) {
	notes, err := workspace(t).
		Relocate(t.Context(), files, relocate.Relocation{Bundle: bundle, OS: system, BuildRoots: []string{"/src/out"}})
	return strings.Join(notes, "\n"), err
}

func content(t testing.TB, files *artifact.Tree, name string) []byte {
	t.Helper()
	file := files.Get(name)
	if file == nil || file.Source == nil {
		t.Fatalf("there is no file %s", name)
	}
	source := fixtures.Must(file.Source.Open())(t)
	defer source.Close()
	data := fixtures.Must(io.ReadAll(source))(t)
	if int64(len(data)) != file.Size {
		t.Fatalf("%s has %d bytes, not %d", name, len(data), file.Size)
	}
	return data
}

func onDisk(t testing.TB, data []byte) string {
	name := filepath.Join(t.TempDir(), "file")
	fixtures.Must(0, os.WriteFile(name, data, 0o600))(t)
	return name
}

// edited returns a fixture that LLVM's install_name_tool has changed.
func edited(t testing.TB, fixture string, arguments ...string) []byte {
	name := onDisk(t, fixtures.Binary(fixture))
	fixtures.Output(t, "llvm-install-name-tool-14", append(arguments, name)...)
	return fixtures.Must(os.ReadFile(name))(t)
}

var linkCommand = regexp.MustCompile(`cmd LC_(\w+)\n.*\n\s+(?:name|path) (.*) \(offset`)

// links lists a file's install name, libraries and rpaths, as LLVM reads them.
func links(t testing.TB, data []byte) string {
	var found []string
	for _, match := range linkCommand.FindAllStringSubmatch(fixtures.Output(t, "llvm-objdump-14", "--macho",
		"--arch=all", "--private-headers", onDisk(t, data)), -1) {
		if match[2] != "/usr/lib/libSystem.B.dylib" && match[1] != "LOAD_DYLINKER" {
			found = append(found, match[1]+" "+match[2])
		}
	}
	return strings.Join(found, ", ")
}

// slicesOf splits a file with the standard library, which the product does not use for Mach-O.
func slicesOf(data []byte) [][]byte {
	fat, err := macho.NewFatFile(bytes.NewReader(data))
	if err != nil {
		return [][]byte{data}
	}
	var slices [][]byte
	for _, arch := range fat.Arches {
		slices = append(slices, data[arch.Offset:][:arch.Size])
	}
	return slices
}

// blobsOf returns the parts of a slice's signature by slot, and where the signature starts.
func blobsOf(t testing.TB, slice []byte) (blobs map[uint32][]byte, start uint32) {
	const codeSignature = 0x1d
	big := binary.BigEndian
	file := fixtures.Must(macho.NewFile(bytes.NewReader(slice)))(t)
	for _, load := range file.Loads {
		if raw := load.Raw(); file.ByteOrder.Uint32(raw) == codeSignature {
			start, blobs = file.ByteOrder.Uint32(raw[8:]), map[uint32][]byte{}
			if end, segment := start+file.ByteOrder.Uint32(raw[12:]), file.Segment("__LINKEDIT"); uint64(
				end) != segment.Offset+segment.Filesz || segment.Memsz < segment.Filesz {
				t.Errorf("the signature ends at %d, not with %+v", end, segment.SegmentHeader)
			}
			signature := slice[start:]
			for i := range big.Uint32(signature[8:]) {
				blob := signature[big.Uint32(signature[16+8*i:]):]
				blobs[big.Uint32(signature[12+8*i:])] = blob[:big.Uint32(blob[4:])]
			}
		}
	}
	return blobs, start
}

// checkPages hashes every signed page of every slice afresh, and counts the signed slices.
func checkPages(t testing.TB, name string, data []byte) (signed int) {
	t.Helper()
	big := binary.BigEndian
	for _, slice := range slicesOf(data) {
		blobs, limit := blobsOf(t, slice)
		if blobs == nil {
			continue
		}
		signed++
		directory := blobs[0]
		hashes, size, page := directory[big.Uint32(directory[16:]):], int(directory[36]), uint32(1)<<directory[39]
		if big.Uint32(directory[32:]) != limit || big.Uint32(directory[28:]) != (limit+page-1)/page {
			t.Errorf("%s: the signature does not cover the code", name)
		}
		for at := uint32(0); at < limit; at, hashes = at+page, hashes[size:] {
			digest := sha256.New()
			if size == sha1.Size {
				digest = sha1.New()
			}
			if digest.Write(slice[at:min(at+page, limit)]); !bytes.Equal(digest.Sum(nil), hashes[:size]) {
				t.Errorf("%s: the page at %d has another hash", name, at)
			}
		}
	}
	return signed
}

func wantError(t testing.TB, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Errorf("got %v, want %q", err, phrase)
		}
	}
}
