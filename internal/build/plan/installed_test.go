package plan

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/recipes"
)

// rpmRoot gives a way to run rpm on an empty root of its own.
func rpmRoot(t *testing.T) (root string, rpm func(args ...string)) {
	fixtures.NeedRoot(t)
	root = t.TempDir()
	return root, func(args ...string) {
		t.Helper()
		fixtures.Output(t, "rpm", append([]string{"--root", root, "--nodeps"}, args...)...)
	}
}

func TestErasingAnRPMLeavesNoDirectory(t *testing.T) {
	sources(t, "t/a/b/c", "t/empty/")
	built := planned(t, head+
		"arch: all\ncontents: [{src: t, dst: /opt/vendor/x}, {src: 't/**/c', dst: /usr/share/acme}]\n", Options{})
	root, rpm := rpmRoot(t)
	rpm("-i", written(t, built[1]))
	rpm("-e", "acme")
	if left := fixtures.Output(t, "find", root+"/opt", root+"/usr/share", "-mindepth", "1"); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
}

func TestHardLinksAreInstalledOnce(t *testing.T) {
	sources(t, "t/a", "t/b => t/a", "t/sub/c => t/a")
	fixtures.Check(t, os.WriteFile("t/a", make([]byte, 1<<20), 0o644))
	built := planned(t, head+"arch: all\ncontents: [{src: t, dst: /opt/x}]\n", Options{})
	root, rpm := rpmRoot(t)
	rpm("-i", written(t, built[1]))
	fixtures.Output(t, "dpkg-deb", "-x", written(t, built[0]), "deb")
	for _, dir := range []string{root, "deb"} {
		if got := fixtures.Output(t, "stat", "-c", "%h %s", filepath.Join(dir, "opt/x/sub/c")); got != "3 1048576\n" {
			t.Errorf("in %s the links and size are %s", dir, got)
		}
	}
}

func TestInstalledSizeCountsSmallFiles(t *testing.T) {
	sources(t, "t/")
	for i := range 200 {
		fixtures.Check(t, os.WriteFile("t/"+strconv.Itoa(i), []byte("x"), 0o644))
	}
	deb := written(t, planned(t, head+"contents: [{src: t, dst: /opt/x}]\n", Options{})[0])
	text := fixtures.Output(t, "dpkg-deb", "-f", deb, "Installed-Size")
	if size, _ := strconv.Atoi(strings.TrimSpace(text)); size < 200 || size > 210 {
		t.Errorf("Installed-Size is %s", text)
	}
}

func TestBothSyntaxesOfARelation(t *testing.T) {
	sources(t)
	built := planned(t, head+"depends: ['a >= 1.0', 'b>=1.0', 'c (>= 1.0)', 'd < 2 | e']\n", Options{})
	if got := fixtures.Output(t, "dpkg-deb", "-f", written(t, built[0]),
		"Depends"); got != "a (>= 1.0), b (>= 1.0), c (>= 1.0), d (<< 2) | e\n" {
		t.Errorf("the deb depends on %s", got)
	}
	got := fixtures.Output(t, "rpm", "-qpR", written(t, built[1]))
	for _, want := range []string{"a >= 1.0\n", "b >= 1.0\n", "c >= 1.0\n", "(d < 2 or e)\n"} {
		if !strings.Contains(got, want) {
			t.Errorf("the rpm lacks %q:\n%s", want, got)
		}
	}
}

func TestAnRPMScriptKeepsItsInterpreter(t *testing.T) {
	sources(t)
	fixtures.Check(t, os.WriteFile("post.py", []byte("#!/usr/bin/python3\nprint(1)\n"), 0o644))
	rpm := written(t, planned(t, head+"scripts: {postinstall: post.py}\n", Options{})[1])
	if got := fixtures.Output(t, "rpm", "-qp", "--qf", "%{POSTINPROG}", rpm); got != "/usr/bin/python3" {
		t.Errorf("%%post runs under %q", got)
	}
}

func TestAChangedSourceFailsTheBuild(t *testing.T) {
	for name, change := range map[string]func() error{
		"grown":     func() error { return os.WriteFile("a", []byte("longer"), 0o644) },
		"rewritten": func() error { return os.WriteFile("a", []byte("b"), 0o644) },
		"replaced":  func() error { return os.Rename("b", "a") },
	} {
		sources(t, "a", "b")
		touch(t, ".", epoch)
		built := planned(t, head+"contents: [{src: a, dst: /x}]\n", Options{})[0]
		reading, err := built.Packages[0].Files.Get("/x").Source.Open()
		fixtures.Check(t, err)
		fixtures.Check(t, change())
		if _, err := tryWrite(t, built); err == nil || !strings.Contains(err.Error(), "a changed during the build") {
			t.Errorf("%s before it was read: got %v", name, err)
		}
		// A reader of a replaced file still has all of the planned one.
		if err := reading.Close(); (err == nil) != (name == "replaced") {
			t.Errorf("%s while it was read: got %v", name, err)
		}
	}
}

func TestCancelling(t *testing.T) {
	sources(t, "t/a")
	fixtures.Check(t, os.WriteFile("pkgtool.yaml", []byte(head+"bundle: {src: t}\n"), 0o644))
	document, err := recipes.Load("pkgtool.yaml", recipes.Options{})
	fixtures.Check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Release(ctx, document, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
