package relocate_test

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sassoftware/relic/v8/lib/fruit/csblob"
	"github.com/sassoftware/relic/v8/lib/fruit/machos"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/applesign"
	"github.com/pkgtool/pkgtool/internal/binary/applesign/applesigntest"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/binary/plist"
	"github.com/pkgtool/pkgtool/internal/build/relocate"
	"github.com/pkgtool/pkgtool/internal/format"
)

const entitlements = "\ufeff<plist version=\"1.0\">\r\n" +
	"<dict><!-- why --><key>com.apple.security.cs.allow-jit</key><true/></dict></plist>"

func sign(t *testing.T, files *artifact.Tree, identity *artifact.Identity, granted string) error {
	_, err := workspace(t).Sign(t.Context(), files,
		relocate.Signing{Identity: identity, Identifier: "com.example", Entitlements: []byte(granted)})
	return err
}

func signatures(t *testing.T, data []byte) (all []objfile.Signature) {
	for _, image := range fixtures.Must(objfile.Read(bytes.NewReader(data), int64(len(data))))(t).Images {
		all = append(all, *image.MachO.Signature)
	}
	return all
}

func TestSignWithDeveloperID(t *testing.T) {
	ca := applesigntest.NewAuthority(t)
	identity := ca.Identity(applesign.Application, applesigntest.Serve(t, ca.Timestamper()))
	files := treeOf(fixtures.Pkg().Code(dist+"/app", "macho/app-fat").
		Code(dist+"/libgreet.dylib", "macho/libgreet-fat").Exec(dist+"/script", "#!/bin/sh\n"))
	fixtures.Must(0, sign(t, files, identity, entitlements))(t)
	roots := x509.NewCertPool()
	roots.AddCert(ca.Root.Certificate)

	for name, granted := range map[string][]string{"app": {"com.apple.security.cs.allow-jit"}, "libgreet.dylib": nil} {
		data := content(t, files, dist+"/"+name)
		want := objfile.Signature{
			Identifier: "com.example." + name, Team: applesigntest.Team, Hardened: true, DeveloperID: true,
			Timestamped: true, Entitlements: granted,
		}
		if got := signatures(t, data); !reflect.DeepEqual(got, []objfile.Signature{want, want}) ||
			checkPages(t, name, data) != 2 {
			t.Errorf("got %+v", got)
		}
		for _, slice := range slicesOf(data) {
			verified := fixtures.Must(machos.Verify(bytes.NewReader(slice), nil, nil, false))(t)
			csblob.MarkHandledExtensions(verified.Signature.Certificate)
			fixtures.Must(0, verified.Signature.VerifyChain(roots, nil, x509.ExtKeyUsageAny))(t)
			requirement := fixtures.Must(
				fixtures.Must(verified.Blob.Requirements())(t)[csblob.DesignatedRequirement].Format())(t)
			for _, part := range []string{
				`identifier "com.example.` + name, "anchor apple generic",
				"certificate 1[field.1.2.840.113635.100.6.2.6]", "leaf[subject.OU] = " + applesigntest.Team,
			} {
				if !strings.Contains(requirement, part) {
					t.Errorf("the requirement %s lacks %s", requirement, part)
				}
			}
			blobs, _ := blobsOf(t, slice)
			fixtures.Output(t, "openssl", "cms", "-verify", "-noverify", "-binary", "-inform", "der", "-in",
				onDisk(t, blobs[0x10000][8:]), "-content", onDisk(t, blobs[0]), "-out", os.DevNull)
		}
	}

	// Signed again with none given, a program keeps its entitlements and its name.
	files.Replace(artifact.NewFile(dist+"/script", 0o755, content(t, files, dist+"/app")))
	fixtures.Must(0, sign(t, files, identity, ""))(t)
	if got := signatures(t, content(t, files, dist+"/script"))[0]; len(got.Entitlements) != 1 ||
		got.Identifier != "com.example.app" {
		t.Errorf("got %+v", got)
	}
}

func info(identifier, executable string) string {
	return fmt.Sprintf(
		"<plist><dict><key>CFBundleIdentifier</key><string>%s</string><key>CFBundleExecutable</key><string>%s</string></dict></plist>", identifier, executable)
}

func TestSignBindsAnEmbeddedInfoPlist(t *testing.T) {
	fixtures.Need(t, "clang-14", "ld64.lld-14")
	program := onDisk(t, nil)
	fixtures.Output(t, "sh", "-c",
		`echo 'int main(void) { return 0; }' | clang-14 -target arm64-apple-macos11 -xc -c -o "$0.o" - &&
		ld64.lld-14 -arch arm64 -platform_version macos 11.0 11.0 -sectcreate __TEXT __info_plist "$1" -o "$0" "$0.o"`,
		program, onDisk(t, []byte(info("com.example.embedded", "helper"))))
	files := treeOf(fixtures.Pkg().Binary("/opt/helper", fixtures.Must(os.ReadFile(program))(t)))
	fixtures.Must(0, sign(t, files, applesigntest.NewAuthority(t).Identity(applesign.Application, ""), ""))(t)
	data := content(t, files, "/opt/helper")
	directory := fixtures.Must(machos.Verify(bytes.NewReader(data), nil, nil, false))(t).Blob.Directories[0]
	if directory.SigningIdentity != "com.example.embedded" || directory.ManifestHash == nil {
		t.Errorf("it is signed as %s, with the Info.plist hash %x", directory.SigningIdentity, directory.ManifestHash)
	}
}

func app(dir, arch string) *fixtures.Builder {
	root := dir + "/Contents/"
	framework := root + "Frameworks/Greet.framework/"
	return fixtures.Pkg().File(root+"Info.plist", info("com.example.acme", "acme")).File(root+"PkgInfo", "APPL????").
		Code(root+"MacOS/acme", "macho/plain-"+arch).Code(root+"MacOS/helper", "macho/plain-"+arch).
		Link(root+"MacOS/run", "../Resources/run").
		Exec(root+"Resources/run", "#!/bin/sh\n").File(root+"Resources/de.lproj/text", "hallo").
		Code(root+"Resources/tool", "macho/plain-"+arch).
		Code(framework+"Versions/A/Greet", "macho/libgreet-"+arch).
		File(framework+"Versions/A/Resources/Info.plist", info("com.example.greet", "Greet")).
		Link(framework+"Versions/Current", "A").Link(framework+"Greet", "Versions/Current/Greet")
}

type sealEntry struct {
	Hash        []byte `plist:"hash2"`
	Symlink     string `plist:"symlink"`
	Requirement string `plist:"requirement"`
	Optional    bool   `plist:"optional"`
}

// checkSeals follows the chain from each main executable to the last resource
// of an app that app made, and returns the app's sealed entries.
func checkSeals(t *testing.T, files *artifact.Tree, dir string) map[string]sealEntry {
	t.Helper()
	framework := dir + "/Contents/Frameworks/Greet.framework"
	checkSeal(t, files, framework+"/Versions/A/", "Greet", "Resources/Info.plist")
	return checkSeal(t, files, dir+"/Contents/", "MacOS/acme", "Info.plist")
}

func checkSeal(t *testing.T, files *artifact.Tree, root, main, info string) map[string]sealEntry {
	t.Helper()
	resources := content(t, files, root+"_CodeSignature/CodeResources")
	checkPages(t, main, content(t, files, root+main))
	for _, slice := range slicesOf(content(t, files, root+main)) {
		blobs, _ := blobsOf(t, slice)
		slots := blobs[0][:binary.BigEndian.Uint32(blobs[0][16:])]
		for slot, data := range map[int][]byte{1: content(t, files, root+info), 3: resources} {
			if sum := sha256.Sum256(data); !bytes.HasPrefix(slots[len(slots)-32*slot:], sum[:]) {
				t.Errorf("%s is not bound to what slot %d stands for", main, slot)
			}
		}
	}
	sealed := fixtures.Must(plist.Decode[struct {
		Files map[string]sealEntry `plist:"files2"`
	}](resources))(t).Files
	for name, entry := range sealed {
		switch {
		case entry.Hash != nil:
			if sum := sha256.Sum256(content(t, files, root+name)); !bytes.Equal(entry.Hash, sum[:]) {
				t.Errorf("%s is sealed with another hash", name)
			}
		case entry.Symlink == "":
			code := files.Resolve(strings.Replace(root+name, "Greet.framework", "Greet.framework/Greet", 1)).Path
			for _, slice := range slicesOf(content(t, files, code)) {
				blobs, _ := blobsOf(t, slice)
				if sum := sha256.Sum256(blobs[0]); !strings.Contains(entry.Requirement, fmt.Sprintf(`cdhash H"%x"`, sum[:20])) {
					t.Errorf("a slice of %s does not meet %s", name, entry.Requirement)
				}
			}
		}
	}
	return sealed
}

func TestSignSealsApps(t *testing.T) {
	const dir = "/Applications/Acme.app"
	identity := applesigntest.NewAuthority(t).Identity(applesign.Application, "")
	files := treeOf(app(dir, "fat").File(dir+"/Contents/CodeResources", "an old ticket"))
	fixtures.Must(0, sign(t, files, identity, ""))(t)
	sealed := checkSeals(t, files, dir)
	want := []string{
		"Frameworks/Greet.framework", "MacOS/helper", "MacOS/run", "Resources/de.lproj/text", "Resources/run",
		"Resources/tool",
	}
	if got := slices.Sorted(maps.Keys(sealed)); !slices.Equal(got, want) ||
		!sealed["Resources/de.lproj/text"].Optional || files.Get(dir+"/Contents/CodeResources") != nil {
		t.Errorf("got %+v", sealed)
	}
	if got := signatures(t, content(t, files, dir+"/Contents/MacOS/acme"))[0].Identifier; got != "com.example.acme" {
		t.Errorf("the app is signed as %s", got)
	}

	wantError(t, sign(t, treeOf(app(dir, "fat").Exec(dir+"/Contents/MacOS/start.sh", "#!/bin/sh\n")), identity, ""),
		"takes MacOS/start.sh for code")
	wantError(t, sign(t, treeOf(fixtures.Pkg().File(dir+"/Contents/Info.plist", info("a", "run")).
		Exec(dir+"/Contents/MacOS/run", "#!/bin/sh\n")), identity, ""),
		"its main executable", "is not a Mach-O file")
	wantError(t, sign(t, files, identity, "<plist><array/></plist>"),
		"entitlements are not a property list with a dictionary")
}

func TestRestrictedEntitlementsNeedAProfile(t *testing.T) {
	const root, restricted = "/Applications/Acme.app/Contents/",
		"<plist><dict><key>com.apple.developer.endpoint-security.client</key><true/></dict></plist>"
	identity := applesigntest.NewAuthority(t).Identity(applesign.Application, "")
	bare := func() *fixtures.Builder {
		return fixtures.Pkg().File(root+"Info.plist", info("com.example.acme", "acme")).
			Code(root+"MacOS/acme", "macho/plain-arm64")
	}
	wantError(t, sign(t, treeOf(bare()), identity, restricted), "MacOS/acme",
		"com.apple.developer.endpoint-security.client", "embedded.provisionprofile")
	fixtures.Must(0, sign(t, treeOf(bare().File(root+"embedded.provisionprofile", "")), identity, restricted))(t)
}

func TestSealIsWhatCodesignWrites(t *testing.T) {
	keep := func(_ *artifact.Package, file *artifact.File, from io.Reader) error {
		data, err := io.ReadAll(from)
		file.Source = artifact.Bytes(data)
		return err
	}
	sample := filepath.Join(fixtures.Samples(t, "apple"), "product-app-macos11.pkg")
	files := fixtures.Must(format.Read(t.Context(), sample, artifact.ReadOptions{Visit: keep}))(t).Packages[0].Files
	const root = "/Applications/dummy.app/Contents/"
	apple := fixtures.Must(plist.Decode[map[string]any](content(t, files, root+"_CodeSignature/CodeResources")))(t)
	fixtures.Must(0, sign(t, files, applesigntest.NewAuthority(t).Identity(applesign.Application, ""), ""))(t)
	checkSeal(t, files, root, "MacOS/dummy", "Info.plist")
	if ours := fixtures.Must(plist.Decode[map[string]any](content(t, files, root+"_CodeSignature/CodeResources")))(
		t); !reflect.DeepEqual(ours, apple) {
		t.Errorf("Apple %v\nours  %v", apple, ours)
	}
}
