package xar

import (
	"bytes"
	"crypto/sha1"
	"encoding/binary"
	"errors"
	"io"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pkgtool/pkgtool/internal/scratch"
)

// sample returns the text of a TOC, and the heap without the TOC's digest.
func sample(t testing.TB) (toc string, heap []byte) {
	file, err := scratch.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var out bytes.Buffer
	w := NewWriter(file)
	raw := func(out io.Writer) error { _, err := io.WriteString(out, "raw bytes"); return err }
	if err := errors.Join(w.Add("dir/packed", []byte("some text")), w.AddRaw("raw", raw),
		w.Finish(&out, time.Time{}, nil)); err != nil {
		t.Fatal(err)
	}
	end := headerSize + binary.BigEndian.Uint64(out.Bytes()[8:])
	stored := &Member{heap: io.NewSectionReader(bytes.NewReader(out.Bytes()), 0, int64(end)), data: &tocData{
		Offset: headerSize, Length: int64(end - headerSize), Size: int64(binary.BigEndian.Uint64(out.Bytes()[16:])),
		Encoding: styled{Style: zlibEncoding},
	}}
	var text strings.Builder
	if err := stored.Read(t.Context(), func(r io.Reader) error { _, err := io.Copy(&text, r); return err }); err != nil {
		t.Fatal(err)
	}
	return text.String(), out.Bytes()[end+sha1.Size:]
}

// readAll wraps any TOC in a sound archive, and returns "path=content" for each member.
func readAll(t testing.TB, toc string, heap []byte) (string, error) {
	var stored bytes.Buffer
	if err := deflate(&stored, []byte(toc)); err != nil {
		t.Fatal(err)
	}
	head, _ := binary.Append(nil, binary.BigEndian,
		header{[4]byte([]byte(Magic)), headerSize, 1, uint64(stored.Len()), uint64(len(toc)), sha1Code})
	sum := sha1.Sum(stored.Bytes())
	data := slices.Concat(head, stored.Bytes(), sum[:], heap)
	archive, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, member := range archive.Members {
		if name := "/" + member.Path; path.Clean(name) != name {
			t.Errorf("the path %q was accepted", member.Path)
		}
		text.WriteString(" " + member.Path + "=")
		if err := member.Read(t.Context(), func(r io.Reader) error { _, err := io.Copy(&text, r); return err }); err != nil {
			return "", err
		}
	}
	return text.String(), nil
}

func TestTOCs(t *testing.T) {
	toc, heap := sample(t)
	const sound = " dir/packed=some text raw=raw bytes"
	for _, test := range []struct{ old, new, want string }{
		{"", "", sound},
		{"<name>raw</name>", "<name>raw</name><name>raw</name>", sound},
		{`"sha1"`, `"SHA1"`, sound},
		{"<name>raw</name>", "<name>raw</name><name>other</name>", "unusable name"},
		{"<name>dir</name>", "<name>..</name>", "unusable name"},
		{"<name>raw</name>", "", "has no name"},
		{"<size>9</size>", "<size>8</size>", ErrMismatch.Error()},
		{"<size>9</size>", "<size>10</size>", ErrMismatch.Error()},
		{"<offset>20</offset>", "<offset>9223372036854775807</offset>", "cut short"},
		{"<length>9</length>", "<length>-1</length>", "cut short"},
		{rawEncoding, "application/x-new", "unknown encoding"},
		{`<checksum style="sha1">`, `<checksum style="none">`, "different digests"},
		{"<toc>", "<toc>" + strings.Repeat("<file><name>a</name>", 40) + strings.Repeat("</file>", 40), "nested deeper"},
		{"<toc>", "<toc>" + strings.Repeat("<file><name>a</name></file>", maxMembers), "limit of 20000 members"},
		{"<toc>", "<toc>" + strings.Repeat(" ", maxTOCSize), "larger than the limit"},
	} {
		got, err := readAll(t, strings.ReplaceAll(toc, test.old, test.new), heap)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("with %.50q: got %q, want %q", test.new, got, test.want)
		}
	}
}

func FuzzTOC(f *testing.F) {
	toc, heap := sample(f)
	f.Add(toc, heap)
	f.Fuzz(func(t *testing.T, toc string, heap []byte) {
		_, _ = readAll(t, toc, heap) // It checks the paths, and any error is a fair answer.
	})
}
