package macpkg

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	peer "github.com/deploymenttheory/go-macos-pkg/pkg/bom"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/cpio"
)

var applePackages = []struct {
	file, component, identifier, shipped string
	product                              *artifact.Product
}{
	{
		"product-unsigned-macos14.pkg", "example.pkg", "com.example.hello-world",
		"/Applications/example.app/Contents/MacOS/example",
		&artifact.Product{HostArchitectures: []artifact.Arch{artifact.AMD64, artifact.ARM64}},
	},
	{
		"product-app-macos11.pkg", "com.sas.dummy.pkg", "com.sas.dummy", "/Applications/dummy.app/Contents/MacOS/dummy",
		&artifact.Product{
			Identifier: "com.sas.dummy", Title: "dummy", MinimumOS: "11.0",
			HostArchitectures: []artifact.Arch{artifact.ARM64, artifact.AMD64},
		},
	},
	{"component-repacked-bzip2.pkg", "", "org.sparkle-project.testpkg", "/tmp/sparklepkgtest.app/Contents/PkgInfo", nil},
}

func TestReadApplesPackages(t *testing.T) {
	for _, test := range applePackages {
		got := fixtures.Must(read(t, sample(t, test.file), nil))(t)
		pkg := got.Packages[0]
		if len(got.Defects) > 0 || !reflect.DeepEqual(got.Product, test.product) ||
			got.Signature.Status != artifact.Unsigned {
			t.Errorf("%s: got %+v with %+v", test.file, got, got.Product)
		}
		if pkg.Component.Identifier != test.identifier || len(pkg.Component.Relocatable) != 1 ||
			pkg.Files.Get(test.shipped).Source == nil {
			t.Errorf("%s: got %+v", test.file, pkg)
		}
	}
}

// TestRebuildApplesPayloads packs each sample's files again, and compares every
// field with Apple's. The differences that it allows are these:
//
//   - The root. Apple takes it from a directory of the build machine, and ours is always "/".
//   - Order, and with it the inode numbers and Bom ids. Apple keeps the disk's order, and we sort.
//   - A directory's size in the Bom, which is the build disk's. We count as APFS does.
//   - The list of a Mach-O file's slices in the Bom, which is optional.
//   - PackageInfo's figures for a package built from a bundle: pkgbuild then counts
//     no root, and rounds the sum of the sizes down. Ours are those of a --root build.
func TestRebuildApplesPayloads(t *testing.T) {
	for _, test := range applePackages {
		t.Run(test.file, func(t *testing.T) {
			data := sample(t, test.file)
			original := fixtures.Must(read(t, data, nil))(t).Packages[0]
			planned := fixtures.Pkg().Artifact()
			for _, file := range original.Files.Sorted() {
				if name, inside := strings.CutPrefix(file.Path, original.Component.InstallLocation+"/"); inside {
					file.Path = "/" + name
					fixtures.Must(0, planned.Packages[0].Files.Add(file))(t)
				}
			}
			all, rebuilt := membersOf(t, data), membersOf(t, build(t, planned))
			apple := func(member string) []byte { return all[path.Join(test.component, member)] }

			if want, got := cpioFields(t, apple("Payload")),
				cpioFields(t, rebuilt["acme.pkg/Payload"]); !slices.Equal(got, want) {
				t.Errorf("the cpio headers differ:\nApple %+v\nours  %+v", want, got)
			}
			want, got := bomRecords(t, apple("Bom")), bomRecords(t, rebuilt["acme.pkg/Bom"])
			if !reflect.DeepEqual(got, want) {
				t.Errorf("the Bom records differ:\nApple %+v\nours  %+v", want, got)
			}
			var appleInfo, ourInfo packageInfo
			fixtures.Must(0, errors.Join(xml.Unmarshal(apple("PackageInfo"), &appleInfo),
				xml.Unmarshal(rebuilt["acme.pkg/PackageInfo"], &ourInfo)))(t)
			figures := ourInfo.Payload
			if fromBundle := original.Files.Get(original.Component.InstallLocation).Implicit; fromBundle {
				var size int64
				for _, entry := range fixtures.Must(fixtures.Must(peer.Parse(rebuilt["acme.pkg/Bom"]))(t).Paths())(t)[1:] {
					size += entry.Size
				}
				figures.Files, figures.Kilobytes = strconv.Itoa(fixtures.Must(strconv.Atoi(figures.Files))(t)-1),
					strconv.FormatInt(size/1024, 10)
			}
			if figures != appleInfo.Payload || !slices.Equal(ourInfo.Bundles, appleInfo.Bundles) {
				t.Errorf("PackageInfo differs:\nApple %+v %+v\nours  %+v %+v", appleInfo.Payload, appleInfo.Bundles,
					figures, ourInfo.Bundles)
			}
		})
	}
}

func cpioFields(t *testing.T, payload []byte) []cpio.Header {
	plain := unpacked(t, payload)
	var headers []cpio.Header
	for archive := cpio.NewReader(bytes.NewReader(plain)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if fixtures.Must(0, err)(t); header.Inode != int64(len(headers)) {
			t.Errorf("%s has the inode %d, not its place in the archive", header.Name, header.Inode)
		}
		header.Inode = 0
		headers = append(headers, header)
	}
	// The trailer stands in for the root, with the length of the whole archive.
	trailer := bytes.LastIndex(plain, []byte("070707"))
	headers[0] = cpio.Header{Name: string(plain[trailer:]), Size: int64(len(plain))}
	return slices.SortedFunc(slices.Values(headers), func(a, b cpio.Header) int { return strings.Compare(a.Name, b.Name) })
}

func bomRecords(t *testing.T, data []byte) map[string]peer.Entry {
	records := map[string]peer.Entry{}
	for _, entry := range fixtures.Must(fixtures.Must(peer.Parse(data))(t).Paths())(t)[1:] {
		entry.ID, entry.ParentID, entry.Architecture = 0, 0, entry.Architecture&0xff
		if entry.FileMode().IsDir() {
			entry.Size = 0
		}
		records[entry.Path] = entry
	}
	return records
}
