package format

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// install puts a package in a scratch root, which the package manager must then find intact.
func install(t *testing.T, format artifact.Format, path string) (root string) {
	t.Helper()
	fixtures.NeedRoot(t)
	root = t.TempDir()
	var complaints string
	if format == artifact.Deb {
		if err := os.MkdirAll(root+"/var/lib/dpkg", 0o755); err != nil {
			t.Fatal(err)
		}
		fixtures.Output(t, "dpkg", "--root", root, "--log", root+"/log", "--force-unsafe-io", "--install", path)
		complaints = fixtures.Output(t, "dpkg", "--root", root, "--verify", "acme")
	} else {
		fixtures.Output(t, "rpm", "--root", root, "--dbpath", "/db", "--checksig", path)
		fixtures.Output(t, "rpm", "--root", root, "--dbpath", "/db", "--install", path)
		complaints = fixtures.Output(t, "rpm", "--root", root, "--dbpath", "/db", "--verify", "acme")
	}
	if complaints != "" {
		t.Errorf("after installing:\n%s", complaints)
	}
	return root
}

func TestPackageManagersInstallWhatWasPlanned(t *testing.T) {
	for _, format := range linuxFormats {
		for _, codec := range []artifact.Codec{
			artifact.Gzip, artifact.Zstd, artifact.XZ, artifact.LZMA, artifact.Uncompressed,
		} {
			t.Run(string(format)+"/"+string(codec), func(t *testing.T) {
				pkg := variedPackage(t)
				pkg.Compression.Codec = codec
				root := install(t, format, write(t, planned(format, pkg)))
				for _, want := range pkg.Files.Sorted() {
					checkInstalled(t, root, want)
				}
				first, _ := os.Stat(root + "/opt/acme/a/one")
				for name, linked := range map[string]bool{"a-b": true, "z": true, "y": false} {
					if other, _ := os.Stat(root + "/opt/acme/" + name); os.SameFile(first, other) != linked {
						t.Errorf("%s: linked is not %t", name, linked)
					}
				}
			})
		}
	}
}

func checkInstalled(t *testing.T, root string, want *artifact.File) {
	t.Helper()
	path := filepath.Join(root, want.Path)
	info, err := os.Lstat(path)
	switch {
	case (err != nil) != (want.Role == artifact.Ghost):
		t.Errorf("%s, of role %q: %v", want.Path, want.Role, err)
	case err != nil:
	case want.Kind == artifact.Symlink:
		if target, _ := os.Readlink(path); target != want.LinkTarget {
			t.Errorf("%s leads to %q", want.Path, target)
		}
	case info.Mode().Perm() != os.FileMode(want.Mode).Perm(),
		(info.Mode()&os.ModeSetuid != 0) != (want.Mode&artifact.Setuid != 0),
		(info.Mode()&os.ModeSticky != 0) != (want.Mode&artifact.Sticky != 0):
		t.Errorf("%s has the mode %v, want %s", want.Path, info.Mode(), want.Mode)
	case want.Kind == artifact.Regular &&
		(!bytes.Equal(load(t, path), want.Source.(artifact.Bytes)) || !info.ModTime().Equal(want.ModTime)):
		t.Errorf("%s has other content, or the time %v", want.Path, info.ModTime())
	}
}

func TestRPMSetsCapabilities(t *testing.T) {
	ping := file("/usr/bin/ping", "x", mode(0o755))
	ping.Capabilities = "cap_net_raw=ep"
	root := install(t, artifact.RPM, write(t, planned(artifact.RPM, packageOf(t, ping, file("/usr/bin/other", "y")))))
	if got := fixtures.Output(t, "getcap", "-r",
		root+"/usr"); strings.TrimSpace(got) != root+"/usr/bin/ping cap_net_raw=ep" {
		t.Errorf("getcap says %q", got)
	}
}

func TestPackagesWithNoFilesInstall(t *testing.T) {
	for _, format := range linuxFormats {
		path := write(t, planned(format, packageOf(t)))
		readSound(t, path)
		install(t, format, path)
	}
}

func TestInstalledSizeCountsBlocksAndLinksOnce(t *testing.T) {
	pkg := packageOf(t, file("/d/big", strings.Repeat("x", 1<<20), linkSet(1)),
		file("/d/same", strings.Repeat("x", 1<<20), linkSet(1)))
	for _, name := range "abcdefghij" {
		_ = pkg.Files.Add(file("/d/"+string(name), "x"))
	}
	if got := fixtures.Output(t, "dpkg-deb", "--field", write(t, planned(artifact.Deb, pkg)),
		"Installed-Size"); got != "1035\n" {
		t.Errorf("got %q KiB, want 1024 + 10 + one directory", got)
	}
	if got := fixtures.Output(t, "rpm", "-qp", "--qf", "%{SIZE}", write(t, planned(artifact.RPM, pkg))); got != "1048586" {
		t.Errorf("got %q bytes, want 1 MiB + 10", got)
	}
}
