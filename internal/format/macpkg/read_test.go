package macpkg

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/cpio"
	"github.com/pkgtool/pkgtool/internal/format/macpkg/bom"
)

func TestNoCutOrChangedByteGoesUnnoticed(t *testing.T) {
	data := build(t, small().Artifact())
	passes := func(data []byte) bool {
		got, err := read(t, data, nil)
		return err == nil && len(got.Defects) == 0
	}
	if !passes(data) {
		t.Fatal("the sound package does not pass")
	}
	for i := range data {
		changed := bytes.Clone(data)
		changed[i] ^= 1 << (i % 8)
		if passes(data[:i]) || passes(changed) {
			t.Errorf("it passes when cut or changed at byte %d of %d", i, len(data))
		}
	}
}

// plainMembers has the archives uncompressed, so that a test can edit them.
func plainMembers(t testing.TB) members {
	all := membersOf(t, build(t, small().Artifact()))
	for _, name := range []string{"acme.pkg/Payload", "acme.pkg/Scripts"} {
		all[name] = unpacked(t, all[name])
	}
	return all
}

func TestMembersThatDisagree(t *testing.T) {
	sound := plainMembers(t)
	swap := func(member, old, replacement string) func(members) {
		return func(m members) { m[member] = bytes.ReplaceAll(m[member], []byte(old), []byte(replacement)) }
	}
	without := func(member string) func(members) { return func(m members) { delete(m, member) } }
	relist := func(change func(*bom.Entry)) func(members) {
		return func(m members) {
			entries := fixtures.Must(bom.Unmarshal(m["acme.pkg/Bom"]))(t)
			change(&entries[len(entries)-1])
			m["acme.pkg/Bom"] = fixtures.Must(bom.Marshal(entries))(t)
		}
	}
	for _, test := range []struct {
		change func(members)
		want   string
	}{
		{swap("acme.pkg/Payload", "echo run", "echo bad"), "./opt/acme/run its content does not match the Bom's checksum"},
		{swap("acme.pkg/Payload", "link\x00run", "link\x00rut"), "./opt/acme/link its content does not match"},
		{
			swap("acme.pkg/Payload", "acme/run", "acme/rut"),
			"the Bom does not list it } {0 ./opt/acme/run the Bom lists it, but the payload lacks it",
		},
		{swap("acme.pkg/Payload", "./opt/acme/run", "../../etc/cron"), "climbs with"},
		{swap("acme.pkg/Payload", "./opt/acme/run", "../../etc/._on"), "climbs with"},
		{swap("acme.pkg/Payload", "TRAILER!!!", "./opt/tail"), "no cpio header"},
		{swap("acme.pkg/Scripts", "./postinstall", "../../cleanup"), "climbs with"},
		{relist(func(e *bom.Entry) { e.Size++ }), "it has 19 bytes, but the Bom says 20"},
		{relist(func(e *bom.Entry) { e.Mode |= 0o4000 }), "its mode is 0755, but the Bom says 4755"},
		{relist(func(e *bom.Entry) { e.Mode = bom.TypeDirectory }), "it is a file, but the Bom lists a directory"},
		{without("acme.pkg/Bom"), "the Bom does not list it"},
		{without("acme.pkg/Payload"), "the payload lacks it"},
		{without("acme.pkg/Scripts"), "PackageInfo names this postinstall script, but the package lacks it"},
		{without("acme.pkg/PackageInfo"), `installs "#acme.pkg", which is no component inside it`},
		{without("Distribution"), "it has no PackageInfo"},
		{swap("Distribution", "#acme.pkg", "other.pkg"), "no component inside it"},
		{swap("Distribution", "#acme.pkg", ""), "installs no component"},
		{swap("Distribution", "</title>", ""), "Distribution: XML syntax error"},
		{swap("Distribution", "<title>", strings.Repeat(" ", maxXML)+"<title>"), "larger than the limit of 4 MiB"},
		{swap("acme.pkg/PackageInfo", "<scripts>", "<scripts>"+strings.Repeat("<preinstall/>", 200)), "limit of 100 scripts"},
		{func(m members) { m["acme.pkg/LargeSegmentedPayload"] = nil }, "--large-payload"},
	} {
		changed := maps.Clone(sound)
		test.change(changed)
		got, err := read(t, changed.pack(t), nil)
		report := fmt.Sprint(err)
		if err == nil {
			report = fmt.Sprint(got.Defects)
		}
		if !strings.Contains(report, test.want) {
			t.Errorf("got %s, want %q", report, test.want)
		}
	}
}

func TestPBZXPayload(t *testing.T) {
	all := plainMembers(t)
	plain := all["acme.pkg/Payload"]
	first, second := plain[:400], plain[400:]
	file := filepath.Join(t.TempDir(), "chunk")
	fixtures.Must(0, os.WriteFile(file, first, 0o600))(t)
	packed := fixtures.Output(t, "xz", "--check=none", "-c", file)
	sizes := func(plain, stored int) []byte {
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(plain)), uint64(stored))
	}
	all["acme.pkg/Payload"] = slices.Concat([]byte("pbzx\x00\x00\x00\x00\x01\x00\x00\x00"),
		sizes(len(first), len(packed)), []byte(packed), sizes(len(second), len(second)), second)
	got := fixtures.Must(read(t, all.pack(t), nil))(t)
	if len(got.Defects) > 0 || got.Streams[0].Codec != artifact.PBZX || got.Packages[0].Files.Get("/opt/acme/run") == nil {
		t.Errorf("got %+v", got)
	}
}

func TestScriptOnlyComponent(t *testing.T) {
	var scripts bytes.Buffer
	archive := cpio.NewWriter(&scripts, cpio.ODC)
	for _, entry := range []struct {
		name, data string
		mode       uint32
	}{
		{".", "", 0o40755}, {"./._main", "attributes", 0o100644}, {"./main", "#!/bin/sh\n", 0o100755},
		{"./preinstall", "main", 0o120755},
	} {
		fixtures.Must(0, archive.WriteHeader(cpio.Header{
			Name: entry.name, Mode: entry.mode, Size: int64(len(entry.data)),
		}))(t)
		scripts.WriteString(entry.data)
	}
	fixtures.Must(0, archive.Close())(t)
	got := fixtures.Must(read(t, members{
		"Scripts": scripts.Bytes(),
		"PackageInfo": []byte("\ufeff" +
			`<pkg-info identifier="a.b" version="2"><scripts><preinstall file="./preinstall"/></scripts></pkg-info>`),
	}.pack(t), nil))(t)
	want := []artifact.Script{
		{Kind: artifact.PreInstall, Name: "preinstall", Mode: 0o755, Body: []byte("#!/bin/sh\n")},
		{Kind: artifact.PkgHelper, Name: "main", Mode: 0o755, Body: []byte("#!/bin/sh\n")},
	}
	if pkg := got.Packages[0]; len(got.Defects) > 0 || got.Product != nil || pkg.Name != "a.b" ||
		!reflect.DeepEqual(pkg.Scripts, want) {
		t.Errorf("got %+v with %+v", got, pkg)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(build(f, small().Artifact()))
	f.Fuzz(checkRead)
}

// FuzzMembers reaches past the digests, which stop nearly every change to a whole file.
func FuzzMembers(f *testing.F) {
	sound := plainMembers(f)
	names := slices.Sorted(maps.Keys(sound))
	for i, name := range names {
		f.Add(uint8(i), sound[name])
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		changed := maps.Clone(sound)
		changed[names[int(which)%len(names)]] = content
		checkRead(t, changed.pack(t))
	})
}

func checkRead(t *testing.T, data []byte) {
	got, err := read(t, data, nil)
	if err != nil {
		return
	}
	for _, file := range got.Packages[0].Files.Sorted() {
		if !strings.HasPrefix(file.Path, "/") || strings.Contains(file.Path+"/", "/../") {
			t.Errorf("the path %q was accepted", file.Path)
		}
	}
}
