package inventory

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func wantViews(t *testing.T, views []*View, want ...string) {
	t.Helper()
	var got []string
	for _, view := range views {
		words := []string{fmt.Sprintf("%s %s/%s", view.Format, view.OS, view.Arch)}
		if !view.Promised {
			words[0] += "?"
		}
		for _, pkg := range view.Packages {
			words = append(words, pkg.Name+"-"+pkg.Version.Upstream)
		}
		got = append(got, strings.Join(words, " "))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestPackagesGroupByFormatAndArchitecture(t *testing.T) {
	wantViews(t, viewsOf(t, nil,
		fixtures.Deb(), fixtures.Deb().Arch(artifact.ARM64), fixtures.Deb().Named("data").Arch(artifact.All),
		fixtures.RPM().Arch(artifact.All), fixtures.Pkg(artifact.ARM64, artifact.AMD64)),
		"deb linux/amd64 acme-1.0 data-1.0", "deb linux/arm64 acme-1.0 data-1.0", "rpm linux/all acme-1.0",
		"pkg darwin/arm64 acme-1.0", "pkg darwin/amd64 acme-1.0")
	wantViews(t, viewsOf(t, nil, fixtures.Pkg().Binary("/opt/a", fixtures.Binary("macho/plain-amd64"))),
		"pkg darwin/arm64 acme-1.0", "pkg darwin/amd64? acme-1.0")
}

func TestEveryFileIsInSomeView(t *testing.T) {
	wantViews(t, viewsOf(t, nil, fixtures.Deb(), fixtures.Deb().Version("2.0"), fixtures.Deb().Named("cli"),
		fixtures.Deb().Named("cli").Version("2.0")),
		"deb linux/amd64 acme-1.0 cli-1.0", "deb linux/amd64 acme-2.0 cli-2.0")

	views := viewsOf(t, nil, fixtures.Deb().Named("light").File("/opt/a", ""),
		fixtures.Deb().Named("full").File("/opt/a", ""))
	wantViews(t, views, "deb linux/amd64 light-1.0 full-1.0", "deb linux/amd64 full-1.0 light-1.0")
	if views[1].Get("/opt/a").Package.Name != "full" {
		t.Error("the second package's file is in no view")
	}
}

func TestComponentsForOneArchitectureEach(t *testing.T) {
	component := func(name, code string) *artifact.Package {
		return fixtures.Pkg().Named(name).Binary("/opt/"+code[:5], fixtures.Binary("macho/"+code)).Artifact().Packages[0]
	}
	product := fixtures.Pkg(artifact.ARM64, artifact.AMD64).With(func(a *artifact.Artifact, _ *artifact.Package) {
		a.Packages = []*artifact.Package{
			component("intel", "plain-amd64"), component("apple", "plain-arm64"), component("forgotten", "libgreet-amd64"),
		}
	})
	wantViews(t, viewsOf(t, nil, product), "pkg darwin/arm64 apple-1.0 forgotten-1.0",
		"pkg darwin/amd64 intel-1.0 forgotten-1.0")
}

func TestTreesGoByTheirCode(t *testing.T) {
	tree := func() *fixtures.Builder {
		return fixtures.Tree().Binary("/a", fixtures.Binary("macho/plain-fat")).
			Binary("/b", fixtures.Binary("macho/plain-arm64")).
			Binary("/prebuilds/c", fixtures.Binary("elf/plugin-amd64"))
	}
	wantViews(t, viewsOf(t, nil, tree()), "tree darwin/arm64? acme-1.0", "tree darwin/amd64? acme-1.0")
	wantViews(t, viewsOf(t, []artifact.Arch{artifact.AMD64}, tree().Binary("/d", fixtures.Binary("elf/static-amd64"))),
		"tree darwin/amd64 acme-1.0")
	wantViews(t, viewsOf(t, nil, fixtures.Tree().File("/a", "")), "tree /all? acme-1.0")
}

func wantFound(t *testing.T, view *View, shipped map[string]string) {
	t.Helper()
	for name, want := range shipped {
		got := ""
		if entry := view.Find(name); entry != nil {
			got = entry.Shipped
		}
		if got != want {
			t.Errorf("on %s, %s leads to %q, want %q", view.Arch, name, got, want)
		}
	}
}

func TestInstalledPathsFollowEveryKindOfLink(t *testing.T) {
	wantFound(t, viewsOf(t, nil,
		fixtures.Deb().File("/lib/a", "").File("/usr/bin/b", "").Dir("/opt/v1").Link("/opt/plugins", "v1").
			Script(artifact.PostInstall, "ln -sfn /opt/v1 /opt/latest"),
		fixtures.Deb().Named("plugin").File("/opt/plugins/c", ""))[0],
		map[string]string{"/usr/lib/a": "/lib/a", "/bin/b": "/usr/bin/b", "/opt/latest/c": "/opt/plugins/c"})
	wantFound(t, viewsOf(t, nil, fixtures.Pkg().File("/private/etc/a", "").File("/var/b", ""))[0],
		map[string]string{"/etc/a": "/private/etc/a", "/private/var/b": "/var/b"})
	wantFound(t, viewsOf(t, nil, fixtures.Tree().File("/lib/a", ""))[0], map[string]string{"/usr/lib/a": ""})
}

func TestUniversalBundleShowsOneSide(t *testing.T) {
	const dist, current = "/opt/acme/dist/1.0-1/", "/opt/acme/current/"
	const apple, intel = dist + ".pkgtool/arch/arm64/", dist + ".pkgtool/arch/amd64/"
	views := viewsOf(t, nil, fixtures.Pkg(artifact.ARM64, artifact.AMD64).
		File(dist+"lib/shared", "").File(dist+"lib/over", "").File(apple+"lib/over", "").File(apple+"lib/own", "").
		File(intel+"lib/own", ""))
	wantFound(t, views[0], map[string]string{
		current + "lib/shared": dist + "lib/shared", current + "lib/over": apple + "lib/over",
		current + "lib/own": apple + "lib/own", intel + "lib/own": "",
	})
	wantFound(t, views[1],
		map[string]string{current + "lib/over": dist + "lib/over", current + "lib/own": intel + "lib/own"})
	if got := views[0].Absolute("lib/own"); got != dist+"lib/own" {
		t.Errorf("a policy's path means %s", got)
	}
}
