package macpkg

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"

	peer "github.com/deploymenttheory/go-macos-pkg/pkg/bom"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// large has over 5,000 paths, with awkward names and sizes around the pipeline's blocks.
func large() *fixtures.Builder {
	random := rand.NewChaCha8([32]byte{})
	b := small().File("/opt/acme/empty", "").File("/opt/acme/caf\u00e9 & <\"$x\">", "odd").Dir("/opt/acme/vacant").
		File("/opt/acme/"+strings.Repeat("n", 255), "long").Link("/opt/acme/dangling", "../\u00e9")
	for i := range 5200 {
		size := i % 300
		if i%1000 == 1 {
			size = i * 512
		}
		content := make([]byte, size)
		_, _ = random.Read(content)
		b.Binary(fmt.Sprintf("/opt/acme/lib/d%d/f%d", i%13, i), content)
	}
	return b
}

func TestIndependentReaders(t *testing.T) {
	for name, builder := range map[string]*fixtures.Builder{"small": small(), "large": large()} {
		t.Run(name, func(t *testing.T) {
			planned := builder.Artifact()
			file, outer, root := fixtures.Must(write(t, planned))(t), t.TempDir(), t.TempDir()
			t.Setenv("LC_ALL", "C.UTF-8")
			if report := fixtures.Output(t, "7zz", "t", "-txar", file); !strings.Contains(report,
				"Everything is Ok") || strings.Contains(report, "WARNING") {
				t.Errorf("7zz says:\n%s", report)
			}
			fixtures.Output(t, "bsdtar", "-xf", file, "-C", outer)
			fixtures.Output(t, "bsdtar", "-xpf", outer+"/acme.pkg/Payload", "-C", root)
			if scripts := fixtures.Output(t, "bsdtar", "-tf", outer+"/acme.pkg/Scripts"); scripts != ".\n./postinstall\n" {
				t.Errorf("the scripts are %q", scripts)
			}
			sums := "\n" + fixtures.Output(t, "sh", "-c", `cd "$0" && find . -type f -exec cksum {} +`, root)
			listed := fixtures.Must(fixtures.Must(peer.ReadFile(outer + "/acme.pkg/Bom"))(t).Paths())(t)
			files := planned.Packages[0].Files
			if len(listed) != files.Len()+1 {
				t.Fatalf("the Bom lists %d paths, want %d", len(listed), files.Len()+1)
			}
			for _, entry := range listed[1:] {
				want, onDisk := files.Get(entry.Path[1:]), filepath.Join(root, entry.Path)
				switch info := fixtures.Must(os.Lstat(onDisk))(t); {
				case want.Kind == artifact.Symlink:
					if target := fixtures.Must(os.Readlink(onDisk))(t); target != want.LinkTarget ||
						entry.LinkTarget != target || entry.Checksum != peer.CksumBytes([]byte(target)) {
						t.Errorf("%s leads to %q, and the Bom has %+v", entry.Path, target, entry)
					}
				case info.Mode() != entry.FileMode() || info.Mode().Perm() != os.FileMode(want.Mode) ||
					!info.ModTime().Equal(entry.ModTime):
					t.Errorf("%s is %v from %v, and the Bom has %+v", entry.Path, info.Mode(), info.ModTime(), entry)
				case want.Kind == artifact.Directory:
				case !bytes.Equal(fixtures.Must(os.ReadFile(onDisk))(t), want.Source.(artifact.Bytes)):
					t.Errorf("%s has other content", entry.Path)
				case !strings.Contains(sums, fmt.Sprintf("\n%d %d %s\n", entry.Checksum, entry.Size, entry.Path)):
					t.Errorf("cksum disagrees with the Bom on %s", entry.Path)
				}
			}
		})
	}
}

func TestPayloadIsOneGzipMemberOnAnyNumberOfCores(t *testing.T) {
	data := build(t, large().Artifact())
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if !bytes.Equal(data, build(t, large().Artifact())) {
		t.Error("the bytes depend on the number of cores")
	}
	stream := bytes.NewReader(membersOf(t, data)["acme.pkg/Payload"])
	member := fixtures.Must(gzip.NewReader(stream))(t)
	member.Multistream(false)
	if size := fixtures.Must(io.Copy(io.Discard, member))(t); size%512 != 0 || stream.Len() != 0 {
		t.Errorf("the first member gives %d bytes, and %d follow it", size, stream.Len())
	}
}

const appInfo = `<plist version="1.0"><dict><key>CFBundleIdentifier</key><string>com.example.app</string>
<key>CFBundleVersion</key><string>7</string></dict></plist>`

func TestProductReadsBack(t *testing.T) {
	planned := small().File("/Applications/Acme.app/Contents/Info.plist", appInfo).
		File("/Applications/Acme.app/Contents/Helpers/Inner.app/Contents/Info.plist", "not read").
		File("/private/tmp/acme/log", "").Owner("daemon", "staff").Script(artifact.PreInstall, "true\n").Artifact()
	planned.Packages = append(planned.Packages, fixtures.Pkg().Named("acme+tools 100%").Artifact().Packages[0])
	planned.Product = &artifact.Product{
		Identifier: "com.example.acme", Title: `Acme <"&'> Agent`, MinimumOS: "12.0",
		HostArchitectures: []artifact.Arch{artifact.AMD64, artifact.ARM64},
		Welcome:           &artifact.Resource{Name: "welcome.html", Data: []byte("<p>hello")},
		License:           &artifact.Resource{Name: "license.txt", Data: []byte("MIT")},
		Conclusion:        &artifact.Resource{Name: "conclusion.rtf", Data: []byte(`{\rtf1 bye}`)},
	}
	data := build(t, planned)
	got := fixtures.Must(read(t, data, nil))(t)
	if !reflect.DeepEqual(got.Product, planned.Product) || len(got.Defects) > 0 || len(got.Packages) != 2 ||
		got.Packages[1].Name != "acme+tools 100%" {
		t.Fatalf("got %+v with %+v", got, got.Product)
	}
	pkg := got.Packages[0]
	if want := (artifact.Component{Identifier: "com.example.acme", InstallLocation: "/"}); !reflect.DeepEqual(
		pkg.Component, want) || pkg.Version.String() != "1.0" {
		t.Errorf("got %+v at %s", pkg.Component, pkg.Version)
	}
	for name, want := range map[string]string{
		"/Applications": "0775 0:80", "/private/tmp": "1777 0:0", "/opt": "0755 0:0", "/private/tmp/acme/log": "0644 1:20",
	} {
		if file := pkg.Files.Get(name); fmt.Sprintf("%s %d:%d", file.Mode, file.UID, file.GID) != want {
			t.Errorf("%s is %+v, want %s", name, file, want)
		}
	}
	for _, want := range planned.Packages[0].Scripts {
		if script, _ := pkg.Script(want.Kind); !reflect.DeepEqual(script, want) {
			t.Errorf("got the script %+v, want %+v", script, want)
		}
	}
	all := membersOf(t, data)
	text := strings.Join(strings.Fields(string(all["acme.pkg/PackageInfo"])+string(all["Distribution"])), " ")
	for _, want := range []string{
		`<bundle path="./Applications/Acme.app" id="com.example.app" CFBundleVersion="7">`,
		`<bundle-version></bundle-version>`,
		`<upgrade-bundle> <bundle id="com.example.app"></bundle> </upgrade-bundle>`, `<relocate></relocate>`,
		`hostArchitectures="x86_64,arm64"`,
		`<volume-check> <allowed-os-versions> <os-version min="12.0">`,
		`<license file="license.txt" mime-type="text/plain">`, `>#acme+tools%20100%25.pkg<`,
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %s in\n%s", want, text)
		}
	}
	if name := FileName(planned); name != "acme-1.0-universal.pkg" {
		t.Errorf("the name is %s", name)
	}
}

func TestRefusals(t *testing.T) {
	twice := small().Artifact()
	twice.Packages = append(twice.Packages, twice.Packages[0])
	for want, planned := range map[string]*artifact.Artifact{
		`"/opt/huge": it is 4294967296 bytes long, and a pkg cannot hold a file of 4 GiB or more`: small().
			Add(&artifact.File{Path: "/opt/huge", Size: 4 << 30}).Artifact(),

		`the user "acme" has no fixed number`: small().File("/opt/data", "").Owner("acme", "root").Artifact(),
		"only file names in UTF-8":            small().File("/opt/caf\xe9", "").Artifact(),
		"longer than 1023 bytes":              small().File(strings.Repeat("/deep", 205), "").Artifact(),
		"another file's attributes":           small().File("/opt/._run", "").Artifact(),
		"cannot have a preremove script":      small().Script(artifact.PreRemove, "true").Artifact(),
		"needs an identifier of its own":      twice,
		"A.app/Contents/Info.plist: ": small().
			File("/Applications/A.app/Contents/Info.plist", "<plist><dict>").Artifact(),
	} {
		if _, err := write(t, planned); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
