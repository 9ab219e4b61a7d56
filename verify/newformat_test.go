package verify

import (
	"archive/tar"
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/internal/format/tarball"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

const toy artifact.Format = "toy"

// registerToy adds a made-up format until the test ends: a tar archive after four bytes of magic.
func registerToy(t *testing.T) {
	before := format.Archives
	t.Cleanup(func() { format.Archives = before })
	read := func(ctx context.Context, file io.ReaderAt, size int64, options artifact.ReadOptions) (*artifact.Artifact, error) {
		result, err := tarball.Read(ctx, io.NewSectionReader(file, 4, size-4), size-4, options)
		if err != nil {
			return nil, err
		}
		result.Format, result.Packages[0].Name, result.Packages[0].Arch = toy, "acme", artifact.AMD64
		return result, nil
	}
	format.Archives = append(slices.Clip(before), format.Archive{Format: toy, Magic: "TOY!", Read: read})
}

// describeToy gives the format a package system until the test ends.
func describeToy(t *testing.T, os system.OS) {
	before := system.All
	t.Cleanup(func() { system.All = before })
	system.All = append(slices.Clip(before), &system.PackageSystem{
		Format: toy, Manager: "toybox", OS: os, Versions: version.Dpkg,
		Base: system.Base{Shell: "dash", Programs: []string{"sh"}},
		Scripts: system.ScriptProtocol{Calls: map[system.Event][]system.Call{
			system.Install: {{Kind: artifact.PostInstall, Phase: system.Unpacked, Args: []string{"unboxed"}}},
		}},
	})
}

// toyFile writes a package that holds one program and the given libraries, and returns its path.
func toyFile(t *testing.T, libraries ...string) string {
	t.Helper()
	out := bytes.NewBufferString("TOY!")
	archive := tar.NewWriter(out)
	files := map[string][]byte{appPath: fixtures.Binary("elf/app-amd64")}
	for _, name := range libraries {
		files[name] = fixtures.Binary("elf/libgreet-amd64")
	}
	for name, data := range files {
		fixtures.Check(t, archive.WriteHeader(&tar.Header{Name: "." + name, Mode: 0o755, Size: int64(len(data))}))
		fixtures.Must(archive.Write(data))(t)
	}
	fixtures.Check(t, archive.Close())
	name := filepath.Join(t.TempDir(), "acme.toy")
	fixtures.Check(t, os.WriteFile(name, out.Bytes(), 0o644))
	return name
}

func wantUnexamined(t *testing.T, got outcome, why string) {
	t.Helper()
	if got.says("could not examine", why); got.OK || got.ExitStatus() != 2 {
		t.Errorf("exit status %d, with %+v", got.ExitStatus(), got.Artifacts)
	}
}

func TestAFormatWithNoPackageSystemCannotPass(t *testing.T) {
	registerToy(t)
	broken := toyFile(t)
	wantUnexamined(t, givenPaths(t, Options{}, broken).want("error unreadable"), "no package system")
	wantUnexamined(t, givenPaths(t, waiving("unreadable", ""), broken).want("error unreadable"), "no package system")

	// Nor is it passed over among packages that are sound.
	sound := written(t, fixtures.Deb())
	fixtures.Check(t, os.Rename(broken, filepath.Join(filepath.Dir(sound), "acme.toy")))
	wantUnexamined(t, givenPaths(t, Options{}, filepath.Dir(sound)).want("error unreadable"), "no package system")
}

func TestAFormatForAnUnknownOSCannotPass(t *testing.T) {
	registerToy(t)
	describeToy(t, system.OS{Name: "plan9"})
	wantUnexamined(t, given(t, fixtures.Of(toy).File("/opt/acme/a", "")).want("error unreadable"), "plan9")
}

func TestADescribedFormatGetsTheRules(t *testing.T) {
	registerToy(t)
	describeToy(t, system.Linux)
	givenPaths(t, Options{}, toyFile(t)).want("error so-missing " + appPath)
	givenPaths(t, Options{}, toyFile(t, soPath)).want()

	postinstall := func(body string) *fixtures.Builder { return fixtures.Of(toy).Script(artifact.PostInstall, body) }
	given(t, postinstall(`[ "$1" = unboxed ] && read -r answer`)).want("error script-interactive")
	given(t, postinstall(`if [ "$1" = boxed ]; then read -r answer; fi`)).want()
}

func TestAnArtifactWithNoPackageCannotPass(t *testing.T) {
	empty := fixtures.Pkg().With(func(a *artifact.Artifact, _ *artifact.Package) { a.Packages = nil })
	wantUnexamined(t, given(t, empty).want("error unreadable"), "no package")
}
