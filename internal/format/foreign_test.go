package format

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// treeScript fills the current directory with the files that checkTree expects.
const treeScript = `mkdir -p etc opt/x && echo conf >etc/x.conf && seq 50000 >opt/x/a && ln opt/x/a opt/x/b &&
	chmod 4755 opt/x/a && ln -s a opt/x/link && echo odd >'opt/x/back\slash'`

func shell(t *testing.T, dir, script string, args ...string) string {
	t.Helper()
	return fixtures.Output(t, "sh", append([]string{"-ec", `cd "$0"; ` + script, dir}, args...)...)
}

func checkTree(t *testing.T, path string) *artifact.Artifact {
	t.Helper()
	read, visited := readSound(t, path)
	files := read.Packages[0].Files
	a, b, link := files.Get("/opt/x/a"), files.Get("/opt/x/b"), files.Get("/opt/x/link")
	if a == nil || b == nil || link == nil || len(visited) != 3 || files.Get(`/opt/x/back\slash`) == nil {
		t.Fatalf("%s: visited %v", path, slices.Collect(maps.Keys(visited)))
	}
	if a.LinkSet == 0 || a.LinkSet != b.LinkSet || a.Size != 288894 || b.Size != a.Size || b.Mode != 0o4755 ||
		link.LinkTarget != "a" {
		t.Errorf("%s: got %+v, %+v and %+v", path, a, b, link)
	}
	return read
}

func TestReadsDirectoriesAndTarArchives(t *testing.T) {
	fixtures.Need(t, "tar", "gzip", "xz", "zstd", "bzip2")
	dir, out := t.TempDir(), t.TempDir()
	shell(t, dir, treeScript)
	if read := checkTree(t, dir); read.Format != artifact.Dir {
		t.Errorf("a directory reads as %s", read.Format)
	}
	for codec, command := range map[artifact.Codec]string{
		artifact.Uncompressed: "cat", artifact.Gzip: "gzip", artifact.XZ: "xz --x86 --lzma2",
		artifact.LZMA: "xz -Flzma", artifact.Zstd: "zstd", artifact.Bzip2: "bzip2",
	} {
		shell(t, dir, `tar -c --format=pax . | `+command+` >"$1"`, out+"/archive")
		if read := checkTree(t, out+"/archive"); read.Format != artifact.Tar || read.Streams[0].Codec != codec {
			t.Errorf("%s reads as a %s with %v", codec, read.Format, read.Streams)
		}
	}
}

func TestReadsOneBinaryAndRefusesOtherFiles(t *testing.T) {
	self, _ := os.Executable()
	if read, visited := readSound(t, self); read.Format != artifact.Binary || len(visited["/"+filepath.Base(self)]) != 64 {
		t.Errorf("got a %s, and visited %v", read.Format, visited)
	}
	for _, content := range []string{"", "notes", "!<arch>\nlib.o", "\xca\xfe\xba\xbe\x00\x00\x00\x41 a Java class"} {
		if _, err := Detect(save(t, "x.deb", []byte(content))); !errors.Is(err, ErrUnknown) {
			t.Errorf("%q: got %v", content, err)
		}
	}
}

func TestReadsDebsFromDpkg(t *testing.T) {
	fixtures.Need(t, "dpkg-deb")
	dir, path := t.TempDir(), t.TempDir()+"/x.deb"
	shell(t, dir, treeScript+`
		chmod 755 .; mkdir -m 755 DEBIAN; find etc opt -type f -exec md5sum {} + >DEBIAN/md5sums; cd DEBIAN
		printf 'Package: x\nVersion: 1:2-3-4\nArchitecture: ppc64el\nMaintainer: m\nMulti-Arch: foreign\n' >control
		printf 'Depends: a:any(>>1)|b,\n c (<= 2)\nDescription: short\n long\n .\n  indented\n' >>control
		printf '/etc/x.conf\nremove-on-upgrade /etc/old\n' >conffiles
		printf '# why\ninterest-noawait /usr/lib\n' >triggers
		printf 'libx 1 x (>= 2)\nudeb: libx 1 x-udeb\n' >shlibs
		echo '#!/bin/sh' >postinst; chmod 755 postinst; ln postinst postrm`)
	for _, codec := range []artifact.Codec{artifact.Gzip, artifact.XZ, artifact.Zstd, artifact.Uncompressed} {
		fixtures.Output(t, "dpkg-deb", "-Z"+string(codec), "--build", dir, path)
		pkg := checkTree(t, path).Packages[0]
		removal, _ := pkg.Script(artifact.PostRemove)
		if pkg.Version != (artifact.Version{Epoch: "1", Upstream: "2-3", Release: "4"}) || pkg.Arch != "ppc64le" ||
			pkg.Compression.Codec != codec ||
			pkg.Description != "short\nlong\n\n indented" || !pkg.Files.Get("/etc/x.conf").Role.IsConfig() ||
			spell(pkg.Relations) != "depends a:any > 1|b, depends c <= 2" || string(removal.Body) != "#!/bin/sh\n" ||
			removal.Mode != 0o755 ||
			pkg.Deb.Fields[0].Name != "Multi-Arch" || !slices.Equal(pkg.Deb.Shlibs, []string{"libx 1"}) ||
			!slices.Equal(pkg.Deb.Triggers, []artifact.Trigger{{Directive: "interest-noawait", Name: "/usr/lib"}}) {
			t.Errorf("%s: got %+v", codec, pkg)
		}
	}
}

func spell(relations []artifact.Relation) string {
	var entries []string
	for _, relation := range relations {
		var choices []string
		for _, requirement := range relation.AnyOf {
			choices = append(choices, requirement.String())
		}
		entries = append(entries, string(relation.Kind)+" "+strings.Join(choices, "|"))
	}
	return strings.Join(entries, ", ")
}

const spec = `
Name: x
Version: 2
Release: 4
Summary: short
License: MIT
BuildArch: noarch
AutoReqProv: no
Requires: (a > 1 or b), (c if d)
Requires(pre): e
%description
long
%install
cd %{buildroot} && ` + treeScript + `
%post -p /sbin/ldconfig
%posttrans -p <lua>
print(1)
%triggerun -- f
echo gone
%files
%config(noreplace) /etc/x.conf
%ghost /opt/ghost
/opt/x
`

func TestReadsRPMsFromRpmbuild(t *testing.T) {
	dir := filepath.Dir(save(t, "x.spec", []byte(spec)))
	for codec, setting := range map[artifact.Codec]string{
		artifact.Gzip: "w6.gzdio", artifact.XZ: "w2T2.xzdio", artifact.LZMA: "w2.lzdio", artifact.Zstd: "w3.zstdio",
		artifact.Bzip2: "w9.bzdio", artifact.Uncompressed: "w.ufdio",
	} {
		fixtures.Output(t, "rpmbuild", "-bb", "-D", "_topdir "+dir, "-D", "_dbpath "+dir, "-D",
			"_binary_payload "+setting, "-D", "__os_install_post %nil", dir+"/x.spec")
		pkg := checkTree(t, dir+"/RPMS/noarch/x-2-4.noarch.rpm").Packages[0]
		var scripts []string
		for _, script := range pkg.Scripts {
			scripts = append(scripts, script.Name+" "+script.Interpreter[0]+" "+string(script.Body))
		}
		if pkg.Arch != artifact.All || pkg.Compression.Codec != codec || pkg.Files.Get("/opt/ghost").Role != artifact.Ghost ||
			pkg.Files.Get("/etc/x.conf").Role != artifact.ConfigNoReplace || !pkg.Files.Get("/opt").Implicit ||
			!strings.HasPrefix(spell(pkg.Relations), "depends a > 1|b, depends (c if d), ") ||
			!strings.Contains(spell(pkg.Relations), "pre-depends e,") ||
			!slices.Equal(scripts,
				[]string{"%post /sbin/ldconfig ", "%posttrans <lua> print(1)", "%triggerun -- f /bin/sh echo gone"}) {
			t.Errorf("%s: got %+v with %q", codec, pkg, scripts)
		}
	}
}

func TestReadsFormat6RPMs(t *testing.T) {
	dir := fixtures.Samples(t, "rpm6")
	for name, want := range map[string]struct{ visited, scripts int }{
		"rpm-basic-2.3.4-5.el9.noarch.rpm": {6, 0}, "zstd_rpm-basic-2.3.4-5.el9.noarch.rpm": {6, 0},
		"rpm-empty-0-0.x86_64.rpm":       {0, 0},
		"rpm-hardlinks-1.0-1.noarch.rpm": {3, 0}, "rpm-scriptlets-1.0-1.noarch.rpm": {1, 17},
	} {
		// readSound fails on a defect, so each file's content has matched the header's digest.
		if read, visited := readSound(t, dir+"/"+name); len(visited) != want.visited ||
			len(read.Packages[0].Scripts) != want.scripts {
			t.Errorf("%s: visited %d files and found %d scripts", name, len(visited), len(read.Packages[0].Scripts))
		}
	}
}
