package inventory

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// streamed hides random access from the collector, as a decompressor does.
func streamed(b *fixtures.Builder) Reader {
	return func(ctx context.Context, options artifact.ReadOptions) (*artifact.Artifact, error) {
		return b.Read(ctx,
			artifact.ReadOptions{Visit: func(pkg *artifact.Package, file *artifact.File, content io.Reader) error {
				return options.Visit(pkg, file, struct{ io.Reader }{content})
			}})
	}
}

func collect(t *testing.T, read Reader) *Artifact {
	t.Helper()
	collected, err := Collect(t.Context(), read, Options{Digests: true, ScratchDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := collected.Close(); err != nil {
			t.Error(err)
		}
	})
	return collected
}

func viewsOf(t *testing.T, promised []artifact.Arch, builders ...*fixtures.Builder) []*View {
	t.Helper()
	var release []*Artifact
	for _, builder := range builders {
		release = append(release, collect(t, builder.Read))
	}
	return Views(release, promised)
}

func TestEverySizeGivesTheSameFacts(t *testing.T) {
	code := fixtures.Binary("elf/static-amd64")
	for _, size := range []int{len(code), smallFile, smallFile + 1, largeFile, largeFile + 1} {
		program, data := append(slices.Clone(code), make([]byte, size-len(code))...), bytes.Repeat([]byte("x"), size)
		b := fixtures.Deb().Binary("/program", program).Binary("/data", data)
		for _, read := range []Reader{b.Read, streamed(b)} {
			view := Views([]*Artifact{collect(t, read)}, nil)[0]
			if got := view.Get("/program"); !got.IsProgram() || got.Digest != sha256.Sum256(program) {
				t.Errorf("a program of %d bytes: %+v", size, got.Content)
			}
			if got := view.Get("/data"); got.Object != nil || got.Text() != nil || got.Digest != sha256.Sum256(data) {
				t.Errorf("data of %d bytes: %+v", size, got.Content)
			}
		}
	}
}

func TestTextBeyondTheBudgetIsStillThere(t *testing.T) {
	script := func(i int) string { return fmt.Sprintf("#!/bin/sh\n#%d%s", i, strings.Repeat(" ", MaxText/2)) }
	b, count := fixtures.Deb(), 3*textInMemory/MaxText
	for i := range count {
		b.Exec(fmt.Sprint("/", i), script(i))
	}
	read := collect(t, streamed(b))
	view := Views([]*Artifact{read}, nil)[0]
	for i := range count {
		if entry := view.Get(fmt.Sprint("/", i)); string(entry.Text()) != script(i) || entry.Shebang != "#!/bin/sh" {
			t.Errorf("script %d came back changed", i)
		}
	}
	if read.texts.overflow == nil {
		t.Error("all of the text stayed in memory")
	}
}

func TestHardLinksShareTheirFacts(t *testing.T) {
	visited := artifact.NewFile("/b", 0o755, fixtures.Binary("elf/static-amd64"))
	visited.LinkSet = 1
	read := collect(t, fixtures.RPM().Add(&artifact.File{Path: "/a", LinkSet: 1}).Add(visited).File("/c", "").Read)
	if files, binaries := read.Count(); files != 3 || binaries != 2 {
		t.Errorf("%d files and %d binaries", files, binaries)
	}
}

func TestDirectoryOfPackages(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"cut.deb": "", "renamed": "xar!", "SHA256SUMS": "x", "empty/.keep": "", "tree/a.txt": "x",
	} {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil || os.WriteFile(name, []byte(text), 0o644) != nil {
			t.Fatal("cannot write", name)
		}
	}
	if err := os.Remove(dir + "/empty/.keep"); err != nil {
		t.Fatal(err)
	}
	release := ReadAll(t.Context(), Paths([]string{dir, dir + "/./cut.deb", dir + "/tree", dir + "/empty"}), Options{})
	defer release.Close()
	var got []string
	for _, input := range release {
		got = append(got, fmt.Sprint(filepath.Base(input.Path), " ", input.Err == nil))
	}
	if want := []string{"cut.deb false", "renamed false", "tree true", "empty false"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
