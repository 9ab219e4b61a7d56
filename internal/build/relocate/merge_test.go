package relocate_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
)

func merge(t *testing.T, amd64, arm64 *artifact.Tree, staged *layout.Bundle) (*artifact.Tree, error) {
	merged, _, err := workspace(t).Merge(t.Context(), amd64, arm64, staged)
	return merged, err
}

// listing names all but the directories that are only parents.
func listing(files *artifact.Tree) string {
	var names []string
	for _, file := range files.Sorted() {
		if !file.Implicit {
			names = append(names, strings.NewReplacer(dist+"/.pkgtool/arch/", "@", dist+"/", "").Replace(file.Path))
		}
	}
	return strings.Join(names, " ")
}

func TestMerge(t *testing.T) {
	side := func(arch string) *fixtures.Builder {
		return fixtures.Pkg().Code(dist+"/app", "macho/app-"+arch).Code("/usr/local/bin/plain", "macho/plain-"+arch).
			Code(dist+"/fat", "macho/plain-fat").
			File(dist+"/equal", "same").Link(dist+"/link", "equal").File(dist+"/config", arch).
			Link(dist+"/native", arch).Dir(dist + "/only-" + arch)
	}
	amd64 := side("amd64").File(dist+"/kind", "").File(dist+"/mode", "").Code(dist+"/stray", "macho/plain-amd64").
		Code(dist+"/mixed", "macho/libgreet-fat").Mode(0o644)
	arm64 := side("arm64").File(dist+"/kind/file", "").Exec(dist+"/mode", "").Code(dist+"/stray", "macho/app-amd64").
		Code(dist+"/mixed", "macho/libgreet-arm64")
	merged := fixtures.Must(merge(t, treeOf(amd64), treeOf(arm64), &bundle))(t)

	const want = "@amd64/config @amd64/kind @amd64/mode @amd64/native @amd64/only-amd64 @amd64/stray " +
		"@arm64/config @arm64/kind/file @arm64/mode @arm64/native @arm64/only-arm64 @arm64/stray app equal fat link " +
		"mixed /usr/local/bin/plain"
	if got := listing(merged); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got := content(t, merged, bundle.Side(artifact.ARM64)+"/config"); string(got) != "arm64" {
		t.Errorf("the arm64 side has %q", got)
	}
	for name, fixture := range map[string]string{
		dist + "/app": "app", dist + "/mixed": "libgreet", "/usr/local/bin/plain": "plain",
	} {
		data := content(t, merged, name)
		if !slices.EqualFunc(slicesOf(data), [][]byte{
			fixtures.Binary("macho/" + fixture + "-amd64"), fixtures.Binary("macho/" + fixture + "-arm64"),
		}, bytes.Equal) {
			t.Errorf("%s does not hold the two thin files", name)
		}
		if got := fixtures.Output(t, "llvm-lipo-14", "-archs",
			onDisk(t, data)); strings.TrimSpace(got) != "x86_64 arm64" || merged.Get(name).Mode != 0o755 {
			t.Errorf("%s holds %q, with the mode %s", name, got, merged.Get(name).Mode)
		}
	}
}

func TestMergeNeverPicksASide(t *testing.T) {
	amd64 := fixtures.Pkg().File("/opt/x/differs", "a").File("/opt/x/lonely", "").
		Code("/opt/x/program", "macho/plain-amd64").Link("/opt/x/link", "a").File("/opt/x/mode", "")
	arm64 := fixtures.Pkg().File("/opt/x/differs", "b").Code("/opt/x/program", "macho/app-amd64").
		Link("/opt/x/link", "b").Exec("/opt/x/mode", "")
	for _, staged := range []*layout.Bundle{nil, &bundle} {
		_, err := merge(t, treeOf(amd64), treeOf(arm64), staged)
		wantError(t, err, "/opt/x/differs differs", "/opt/x/lonely exists only for amd64",
			"/opt/x/program has no arm64 code in the arm64 tree",
			"/opt/x/link has two different targets", "/opt/x/mode differs in its mode")
	}
}

func TestMergeKeepsBytecodeFresh(t *testing.T) {
	const source, cache = dist + "/m.py", dist + "/__pycache__/m.cpython-311.pyc"
	const size = "\x04\x00\x00\x00"
	side := func(modified int64, body string) *artifact.Tree {
		header := binary.LittleEndian.AppendUint32([]byte("\xa7\r\r\n\x00\x00\x00\x00"), uint32(modified))
		files := treeOf(fixtures.Pkg().File(source, "pass").File(cache, string(header)+size+body))
		files.Get(source).ModTime = time.Unix(modified, 0)
		return files
	}
	merged := fixtures.Must(merge(t, side(1000, "one"), side(2000, "two"), &bundle))(t)
	for _, arch := range []artifact.Arch{artifact.AMD64, artifact.ARM64} {
		stamp := binary.LittleEndian.Uint32(content(t, merged, bundle.Side(arch)+cache[len(dist):])[8:])
		if int64(stamp) != merged.Get(source).ModTime.Unix() {
			t.Errorf("the %s bytecode is for the time %d", arch, stamp)
		}
	}
}

func TestMergeSealedApps(t *testing.T) {
	sealedApp := func(dir, arch, resource string) *artifact.Tree {
		// Relocating a sealed app that needs a repair seals it again.
		files := treeOf(app(dist+"/Acme.app", arch).File(dist+"/Acme.app/Contents/Resources/text", resource).
			File(dist+"/Acme.app/Contents/_CodeSignature/CodeResources", "stale").
			Code(dist+"/Acme.app/Contents/MacOS/fix", "macho/rpath-twice"))
		fixtures.Must(relocated(t, files, artifact.Darwin))(t)
		checkSeals(t, files, dist+"/Acme.app")
		moved := artifact.NewTree()
		for _, file := range files.Sorted() {
			if name, inside := strings.CutPrefix(file.Path, dist+"/"); inside {
				file.Path = dir + "/" + name
				fixtures.Must(0, moved.Add(file))(t)
			}
		}
		return moved
	}
	merged := fixtures.Must(merge(t, sealedApp("/Applications", "amd64", "same"),
		sealedApp("/Applications", "arm64", "same"), nil))(t)
	if checkSeals(t, merged, "/Applications/Acme.app"); len(
		slicesOf(content(t, merged, "/Applications/Acme.app/Contents/MacOS/acme"))) != 2 {
		t.Error("the app is not fat")
	}

	merged = fixtures.Must(merge(t, sealedApp(dist, "amd64", "one"), sealedApp(dist, "arm64", "two"), &bundle))(t)
	checkSeals(t, merged, bundle.Side(artifact.AMD64)+"/Acme.app")
	checkSeals(t, merged, bundle.Side(artifact.ARM64)+"/Acme.app")
	if merged.Get(dist+"/Acme.app") != nil {
		t.Error("part of an app that differs is shared")
	}
}
