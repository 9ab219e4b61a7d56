package format

import (
	"archive/tar"
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// rawDeb is a deb as no writer of ours would make it. What is left empty is sound.
type rawDeb struct {
	// field replaces the control field of its name, and tail ends the file.
	field, tail         string
	conffiles, triggers string
	entries             []*tar.Header
	refused             bool
}

func (d rawDeb) bytes(t *testing.T) []byte {
	name, _, _ := strings.Cut(d.field, ":")
	fields := slices.DeleteFunc([]string{"Package: acme", "Version: 1.0", "Architecture: all"},
		func(field string) bool { return strings.HasPrefix(field, name+":") })
	text := strings.TrimSpace(d.field+"\n"+strings.Join(fields, "\n")) + "\nDescription: Test" + cmp.Or(d.tail, "\n")
	var control bytes.Buffer
	archive := tar.NewWriter(&control)
	for name, body := range map[string]string{"control": text, "conffiles": d.conffiles, "triggers": d.triggers} {
		fixtures.Check(t, archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(body))}))
		fixtures.Must(archive.Write([]byte(body)))(t)
	}
	fixtures.Check(t, archive.Close())
	if d.entries == nil {
		d.entries = []*tar.Header{{Name: "a/", Typeflag: tar.TypeDir, Mode: 0o755}, {Name: "a/b"}}
	}
	out := []byte("!<arch>\n")
	for i, body := range [][]byte{[]byte("2.0\n"), control.Bytes(), tarOf(t, d.entries...)} {
		member := []string{"debian-binary", "control.tar", "data.tar"}[i]
		out = append(fmt.Appendf(out, "%-16s%-12d0     0     100644  %-10d`\n", member, 0, len(body)), body...)
	}
	return out
}

func rawDebs() []rawDeb {
	debs := []rawDeb{
		{}, {tail: " more", refused: true}, {tail: "\n \n more\n", refused: true}, {tail: "\nHomepage:\n", refused: true},
		{conffiles: "/a/b\n\n"}, {conffiles: "/a/gone\n"}, {conffiles: "a/b\n", refused: true},
		{conffiles: "/a/b", refused: true}, {conffiles: "/a\n", refused: true},
		{conffiles: "remove-on-upgrade /a/b\n", refused: true},
		{triggers: "# a\nactivate a_b\n"}, {triggers: "interest /a/\n", refused: true},
		{triggers: "interest /a # b\n", refused: true}, {triggers: "ldconfig\n", refused: true},
		{entries: []*tar.Header{{Name: "a/b"}}, refused: true},
		{entries: []*tar.Header{{Name: "a/b"}, {Name: "a/", Typeflag: tar.TypeDir}}, refused: true},
		{entries: []*tar.Header{{Name: "a", PAXRecords: map[string]string{"comment": "b"}}}, refused: true},
	}
	for field := range strings.SplitSeq("Package: Acme_1;Version: 1:1:2--1;Depends:;Depends: A_b:any (1.0), c (> 1) | d;"+
		"Provides: a (>= 1);Multi-Arch: Foreign;Priority: x;Installed-Size: 1 MB", ";") {
		debs = append(debs, rawDeb{field: field})
	}
	for field := range strings.SplitSeq("Package: a b;Version: v1;Version: 1_0;Version: 1.0-;Version: 1.0-a_b;"+
		"Version: a:1;"+
		"Architecture: x86_64;Architecture: any;Architecture: linux-amd64;Depends: a,;Depends: a >= 1;Depends: a (>= v1);"+
		"Depends: a (== 1);Depends: ${misc:Depends};Depends: /bin/sh;Depends: a [amd64];Replaces: a | b;Essential: true;"+
		"Multi-Arch: same;Status: install ok installed", ";") {
		debs = append(debs, rawDeb{field: field, refused: true})
	}
	return debs
}

func TestWhatDpkgRefusesIsRecorded(t *testing.T) {
	for _, d := range rawDebs() {
		read := fixtures.Must(readBytes(t, artifact.Deb, d.bytes(t)))(t)
		if got := len(defects(read, artifact.Refused))+len(read.Packages[0].Deb.UnlistedDirs) > 0; got != d.refused {
			t.Errorf("%+v: got the defects %v", d, read.Defects)
		}
	}
}

func TestDpkgRefusesTheSame(t *testing.T) {
	fixtures.Long(t)
	fixtures.Need(t, "dpkg")
	fixtures.NeedRoot(t)
	for _, d := range rawDebs() {
		root := t.TempDir()
		fixtures.Check(t, os.MkdirAll(root+"/var/lib/dpkg/updates", 0o755))
		fixtures.Check(t, os.WriteFile(root+"/var/lib/dpkg/status", nil, 0o644))
		out, err := exec.CommandContext(t.Context(), "dpkg", "--root="+root, "--log="+root+"/log", "--force-depends",
			"--install", save(t, "acme.deb", d.bytes(t))).CombinedOutput()
		if (err != nil) != d.refused {
			t.Errorf("%+v: dpkg said %s", d, out)
		}
	}
}
