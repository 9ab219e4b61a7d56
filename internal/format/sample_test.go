package format

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

var (
	linuxFormats = []artifact.Format{artifact.Deb, artifact.RPM}
	sampleTime   = time.Unix(1_700_000_000, 0).UTC()
)

func packageOf(t testing.TB, files ...*artifact.File) *artifact.Package {
	t.Helper()
	pkg := &artifact.Package{
		Name: "acme", Version: artifact.Version{Upstream: "1.2", Release: "3"}, Arch: artifact.All,
		Maintainer: "Acme <releases@example.com>", Description: "Fleet agent", BuildTime: sampleTime,
		Files: artifact.NewTree(),
	}
	for _, file := range files {
		if err := pkg.Files.Add(file); err != nil {
			t.Fatal(err)
		}
	}
	return pkg
}

func file(path, content string, changes ...func(*artifact.File)) *artifact.File {
	made := artifact.NewFile(path, 0o644, []byte(content))
	made.ModTime = sampleTime.Add(-time.Hour)
	for _, change := range changes {
		change(made)
	}
	return made
}

func role(role artifact.Role) func(*artifact.File) { return func(f *artifact.File) { f.Role = role } }
func mode(mode artifact.Mode) func(*artifact.File) { return func(f *artifact.File) { f.Mode = mode } }
func linkSet(set int) func(*artifact.File)         { return func(f *artifact.File) { f.LinkSet = set } }

// variedPackage has one of everything that a payload can hold.
func variedPackage(t testing.TB) *artifact.Package {
	shared := strings.Repeat("shared ", 150_000)
	return packageOf(t,
		artifact.NewDirectory("/opt/acme", 0o755), artifact.NewDirectory("/opt/acme/spool", 0o1777),
		artifact.NewSymlink("/opt/acme/link", "a/one"), artifact.NewSymlink("/opt/acme/far", strings.Repeat("../x/", 60)),
		file("/etc/acme.conf", "port = 1\n", role(artifact.ConfigNoReplace)),
		file("/opt/acme/a/one", shared, linkSet(1)), file("/opt/acme/a-b", shared, linkSet(1)), file("/opt/acme/z",
			shared, linkSet(1)),
		file("/opt/acme/b", "", linkSet(2)), file("/opt/acme/y", "", linkSet(2)),
		file("/opt/acme/setuid", "#!/bin/sh\n", mode(0o4555)), file("/opt/acme/empty", ""),
		file(`/opt/acme/ [a] "b" $c %d *e \n é`+"\xff\t", "odd"),
		file("/opt/acme/"+strings.Repeat("long/", 40)+strings.Repeat("n", 200), "deep"),
		file("/usr/share/doc/acme/LICENSE", "MIT\n", role(artifact.License)), file("/usr/share/doc/acme/guide",
			"Read.\n", role(artifact.Doc)),
		&artifact.File{Path: "/opt/acme/log", Mode: 0o644, Role: artifact.Ghost})
}

func planned(format artifact.Format, pkg *artifact.Package) *artifact.Artifact {
	return &artifact.Artifact{Format: format, Packages: []*artifact.Package{pkg}}
}

// tryWrite also checks that the writer leaves nothing else in its directory.
func tryWrite(t testing.TB, plan *artifact.Artifact) (string, error) {
	t.Helper()
	dir := t.TempDir()
	out, err := os.Create(filepath.Join(dir, "package."+string(plan.Format)))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	err = Write(t.Context(), out, plan, artifact.WriteOptions{ScratchDir: dir})
	if left, _ := os.ReadDir(dir); len(left) != 1 {
		t.Errorf("the writer left %v", left)
	}
	return out.Name(), err
}

func write(t testing.TB, plan *artifact.Artifact) string {
	t.Helper()
	path, err := tryWrite(t, plan)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// readSound reads an artifact that must have no defects, and returns the
// SHA-256 of what the Visitor was shown, by path.
func readSound(t testing.TB, path string) (*artifact.Artifact, map[string]string) {
	t.Helper()
	visited := map[string]string{}
	read, err := Read(t.Context(), path,
		artifact.ReadOptions{Visit: func(_ *artifact.Package, file *artifact.File, content io.Reader) error {
			digest := sha256.New()
			_, err := io.Copy(digest, content)
			visited[file.Path] += fmt.Sprintf("%x", digest.Sum(nil))
			return err
		}})
	if err != nil {
		t.Fatal(err)
	}
	if len(read.Defects) > 0 {
		t.Fatalf("%s has the defects %+v", path, read.Defects)
	}
	return read, visited
}

func save(t testing.TB, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func wantError(t testing.TB, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("got the error %v, want one with %q", err, phrase)
	}
}
