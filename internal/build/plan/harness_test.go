package plan

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/recipes"
)

const (
	head   = "name: acme\nversion: 1.0\n"
	darwin = "targets: [darwin/arm64]\nmacos: {identifier: com.example.acme}\n"
)

// sources moves to a new directory that holds these entries: "file", "file 0755",
// "dir/ 1777", "symlink -> target" or "hardlink => file". A file holds its own name.
func sources(t testing.TB, entries ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for _, entry := range entries {
		words := append(strings.Split(entry, " "), "")
		name := words[0]
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			if _, err := os.Stat(dir); err != nil {
				fixtures.Check(t, os.MkdirAll(dir, 0o755))
			}
		}
		switch {
		case words[1] == "->":
			fixtures.Check(t, os.Symlink(words[2], name))
		case words[1] == "=>":
			fixtures.Check(t, os.Link(words[2], name))
		case !strings.HasSuffix(name, "/"):
			fixtures.Check(t, os.WriteFile(name, []byte(name), 0o644))
		}
		if bits, err := strconv.ParseUint(words[1], 8, 12); err == nil {
			mode := fs.FileMode(bits).Perm()
			for i, bit := range []fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
				if bits&(0o1000<<i) != 0 {
					mode |= bit
				}
			}
			fixtures.Check(t, os.Chmod(name, mode))
		}
	}
}

func tryPlan(t testing.TB, recipe string, options Options) (*Plan, error) {
	t.Helper()
	name := filepath.Join(t.TempDir(), "pkgtool.yaml")
	fixtures.Check(t, os.WriteFile(name, []byte(recipe), 0o644))
	document, err := recipes.Load(name, recipes.Options{Base: "."})
	fixtures.Check(t, err)
	planned, err := Release(t.Context(), document, options)
	if err == nil {
		t.Cleanup(func() { fixtures.Check(t, planned.Close()) })
	}
	return planned, err
}

func planned(t testing.TB, recipe string, options Options) []*artifact.Artifact {
	t.Helper()
	result, err := tryPlan(t, recipe, options)
	fixtures.Check(t, err)
	return result.Artifacts
}

// refused wants one mistake for each phrase.
func refused(t *testing.T, recipe string, want ...string) {
	t.Helper()
	_, err := tryPlan(t, recipe, Options{})
	mistakes, _ := errors.AsType[recipes.Mistakes](err)
	if len(mistakes) != len(want) {
		t.Fatalf("got %v, want %q", err, want)
	}
	for i, mistake := range mistakes {
		if !strings.Contains(mistake.Error(), want[i]) || mistake.Position.Line == 0 {
			t.Errorf("got %q, want %q", mistake, want[i])
		}
	}
}

// owns compares all that a package owns beneath a directory, generated files aside.
func owns(t *testing.T, built *artifact.Artifact, under string, want ...string) {
	t.Helper()
	var got []string
	for _, file := range built.Packages[0].Files.Sorted() {
		if file.Implicit || !artifact.Within(under, file.Path) || strings.Contains(file.Path, "/.pkgtool") {
			continue
		}
		line := fmt.Sprintf("%s %s %s", file.Path, file.Mode, file.Role)
		switch file.Kind {
		case artifact.Directory:
			line = fmt.Sprintf("%s/ %s", file.Path, file.Mode)
		case artifact.Symlink:
			line = file.Path + " -> " + file.LinkTarget
		}
		if line = strings.TrimSpace(line); file.Owner != "root" {
			line += " " + file.Owner
		}
		got = append(got, line)
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		t.Errorf("the %s has:\n%s\nwant:\n%s", built.Format, got, want)
	}
}

func content(t *testing.T, built *artifact.Artifact, name string) []byte {
	t.Helper()
	file := built.Packages[0].Files.Get(name)
	if file == nil {
		t.Fatalf("there is no %s", name)
	}
	opened, err := file.Source.Open()
	fixtures.Check(t, err)
	data, err := io.ReadAll(opened)
	fixtures.Check(t, errors.Join(err, opened.Close()))
	return data
}

func tryWrite(t *testing.T, built *artifact.Artifact) (string, error) {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), format.FileName(built)))
	fixtures.Check(t, err)
	defer out.Close()
	return out.Name(), format.Write(t.Context(), out, built, artifact.WriteOptions{})
}

func written(t *testing.T, built *artifact.Artifact) string {
	t.Helper()
	name, err := tryWrite(t, built)
	fixtures.Check(t, err)
	return name
}
