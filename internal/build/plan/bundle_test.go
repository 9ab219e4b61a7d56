package plan

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const dist = "/opt/acme/dist/1.0-1"

func TestBundleFromADirectoryOrAnArchive(t *testing.T) {
	sources(t, "t/ 0700", "t/bin/ 2775", "t/bin/app 0777", "t/bin/same => t/bin/app", "t/bin/link -> app", "t/lib/x.a",
		"t/test/deep/a", "t/empty/")
	fixtures.Output(t, "mkfifo", "t/test/fifo")
	fixtures.Output(t, "tar", "-czf", "t.tgz", "t")
	for _, src := range []string{"t", "t.tgz, strip_components: 1"} {
		built := planned(t, head+"bundle: {src: "+src+", exclude: ['**/*.a', /test/], commands: {app: bin/link}}\n",
			Options{})[0]
		owns(t, built, dist, dist+"/ 0755", dist+"/bin/ 0755", dist+"/bin/app 0755", dist+"/bin/link -> app",
			dist+"/bin/same 0755", dist+"/empty/ 0755", dist+"/lib/ 0755")
		files := built.Packages[0].Files
		if set := files.Get(dist + "/bin/app").LinkSet; set == 0 || set != files.Get(dist+"/bin/same").LinkSet {
			t.Errorf("%s: the hard links are parted", src)
		}
		for _, name := range []string{"app", "same"} {
			if got := content(t, built, dist+"/bin/"+name); string(got) != "t/bin/app" {
				t.Errorf("%s: %s holds %q", src, name, got)
			}
		}
	}
}

func TestBundleMistakes(t *testing.T) {
	sources(t, "t/bin/app 0755", "t/data", "empty/", "meta/.pkgtool/a")
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	fixtures.Check(t, writer.WriteHeader(&tar.Header{Name: "../escape", Mode: 0o644}))
	fixtures.Check(t, writer.Close())
	fixtures.Check(t, os.WriteFile("climbs.tar", archive.Bytes(), 0o644))
	fixtures.Output(t, "tar", "-cf", "whole.tar", "t")
	fixtures.Check(t, os.Link("whole.tar", "cut.tar"))
	fixtures.Check(t, os.Truncate("cut.tar", 1024))
	for keys, want := range map[string]string{
		"{src: t, commands: {app: bin/ap}}":        `has no "bin/ap"; did you mean "bin/app"?`,
		"{src: t, commands: {app: app}}":           `did you mean "bin/app"?`,
		"{src: t, commands: {app: bin/app serve}}": "write [bin/app, serve]",
		"{src: t, commands: {app: data}}":          "not an executable file",
		"{src: empty}":                             "no files",
		"{src: meta}":                              "keeps for its own files",
		"{src: t/data}":                            "neither a directory nor a tar archive",
		"{src: t, strip_components: 1}":            "is for an archive",
		"{src: climbs.tar}":                        `bad entry "../escape"`,
		"{src: cut.tar}":                           "cut short",
		"{src: t}\ncontents: [{src: t/data, dst: /opt/acme/current/data}]":            "which pkgtool manages",
		"{src: t}\ncontents: [{dst: /opt/acme, type: dir, file_info: {owner: acme}}]": "only root may write",
	} {
		t.Run(want, func(t *testing.T) { refused(t, head+"bundle: "+keys+"\n", want) })
	}
}

func TestAStrictUmaskDoesNotCloseTheBundle(t *testing.T) {
	sources(t, "t/bin/ 0700", "t/bin/app 0700", "t/bin/link -> app", "t/bin/su 4750", "t/data 0640", "mixed/app 0755",
		"mixed/secret 0600")
	owns(t, planned(t, head+"bundle: {src: t}\n", Options{})[0], dist,
		dist+"/ 0755", dist+"/bin/ 0755", dist+"/bin/app 0755", dist+"/bin/link -> app", dist+"/bin/su 4750",
		dist+"/data 0644")
	owns(t, planned(t, head+"bundle: {src: mixed}\n", Options{})[0], dist, dist+"/ 0755", dist+"/app 0755",
		dist+"/secret 0600")
}

func TestStripComponentsNeverDropsOrMixesFiles(t *testing.T) {
	sources(t, "t/bin/app 0755", "t/lib/a", "._t", "README")
	fixtures.Output(t, "tar", "-cf", "dot.tar", "-C", "t", ".")
	fixtures.Output(t, "tar", "-cf", "beside.tar", "t", "README")
	fixtures.Output(t, "tar", "-cf", "mac.tar", "._t", "t")
	refused(t, head+"bundle: {src: dot.tar, strip_components: 1}\n", "has 0 directories around")
	refused(t, head+"bundle: {src: beside.tar, strip_components: 1}\n", "has 0 directories around")
	refused(t, head+"bundle: {src: mac.tar, strip_components: 2}\n", "has 1 directory around")
	planned(t, head+"bundle: {src: mac.tar, strip_components: 1, commands: {app: bin/app}}\n", Options{})
}

func TestAnExclusionThatMissesGetsANote(t *testing.T) {
	sources(t, "out/t/app 0755", "out/t/lib/a.key", "out/t/private/b", "out/t/top.o")
	result, err := tryPlan(t, head+"bundle: {src: out/t, exclude: ['*.key', out/t/private, '*.o', absent]}\n", Options{})
	fixtures.Check(t, err)
	if notes := result.Notes; len(notes) != 2 || !strings.HasSuffix(notes[0], `write "**/*.key"`) ||
		!strings.HasSuffix(notes[1], `write "private"`) {
		t.Errorf("got %q", notes)
	}
}

func TestRelocateMendsLinksIntoTheBuildTree(t *testing.T) {
	sources(t, "t/lib/app 0755", "t/bin/host -> /usr/bin/env")
	target, err := filepath.Abs("t/lib/app")
	fixtures.Check(t, errors.Join(err, os.Symlink(target, "t/bin/app")))
	built := planned(t, head+"bundle: {src: t, relocate: true, commands: {app: bin/app}}\n", Options{})[0]
	owns(t, built, dist+"/bin", dist+"/bin/ 0755", dist+"/bin/app -> ../lib/app", dist+"/bin/host -> /usr/bin/env")
}

func TestUniversalMergesTwoTrees(t *testing.T) {
	sources(t, "amd64/bin/", "arm64/bin/", "LICENSE.txt")
	for _, arch := range []string{"amd64", "arm64"} {
		fixtures.Check(t, os.WriteFile(arch+"/bin/app", fixtures.Binary("macho/plain-"+arch), 0o755))
	}
	built := planned(t, head+`targets: [darwin/universal]
supports: [macos-14, macos-12, el-8]
macos: {identifier: com.example.acme, license: LICENSE.txt}
bundle: {src: "${ARCH}", commands: {app: bin/app}}
packages: [{name: extra, contents: [{src: "${ARCH}/bin/app", dst: /usr/local/bin/extra}]}]
`, Options{})[0]
	if got := content(t, built, dist+"/bin/app"); !bytes.HasPrefix(got, []byte{0xca, 0xfe, 0xba, 0xbe}) {
		t.Errorf("bin/app starts with %x, so it is not fat", got[:4])
	}
	product := built.Product
	got := fmt.Sprintln(product.Title, product.HostArchitectures, product.MinimumOS, product.License.Name,
		built.Packages[1].Component.Identifier)
	if want := "acme [amd64 arm64] 12.0 LICENSE.txt com.example.acme.extra\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	written(t, built)
}

func TestBadIdentitiesAreReportedTogether(t *testing.T) {
	sources(t, "a.p12")
	refused(t, head+"targets: [darwin/arm64]\nmacos:\n  identifier: a.b\n  sign:\n    application: {key_file: "+
		"a.p12}\n    installer: {key_file: a.p12}\n",
		":7:18: this identity cannot sign", ":8:16: this identity cannot sign")
}

func TestANativePkgDeclaresItsArchitecture(t *testing.T) {
	sources(t)
	if got := planned(t, head+darwin, Options{})[0].Product.HostArchitectures; len(got) != 1 || got[0] != artifact.ARM64 {
		t.Errorf("got %v", got)
	}
}

func BenchmarkRelease(b *testing.B) {
	for _, count := range []int{10_000, 100_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			sources(b)
			for i := range count {
				name := fmt.Sprintf("t/package%d/module%d.txt", i/50, i)
				fixtures.Check(b, os.MkdirAll(filepath.Dir(name), 0o755))
				fixtures.Check(b, os.WriteFile(name, nil, 0o644))
			}
			b.ReportAllocs()
			for b.Loop() {
				planned(b, head+"bundle: {src: t}\n", Options{})
			}
		})
	}
}
