package verify

import (
	"slices"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func TestOldestSystemsAreReportedWhenNoneIsPromised(t *testing.T) {
	zstd := func(a *artifact.Artifact, _ *artifact.Package) {
		a.Streams = []artifact.Stream{{Codec: artifact.Zstd, Parts: 1}}
	}
	floor := func(a *artifact.Artifact, _ *artifact.Package) { a.Product.MinimumOS = "13.0" }
	for name, c := range map[string]struct {
		pkg  *fixtures.Builder
		want []string
	}{
		"static":    {debOf("static-amd64"), []string{"debian-10", "ubuntu-18.04"}},
		"glibc":     {debOf("glibc-2.34"), []string{"debian-12", "ubuntu-22.04"}},
		"declared":  {debOf("static-amd64").Depends("libc6 >= 2.31"), []string{"debian-11", "ubuntu-20.04"}},
		"zstd":      {debOf("static-amd64").With(zstd), []string{"debian-12", "ubuntu-18.04"}},
		"C++":       {rpmOf("needs-cxx-3.4.30"), []string{"el-10", "sles-15.5"}},
		"pages":     {rpmOf("small-pages-arm64").Arch(artifact.ARM64), []string{"el-9", "amazonlinux-2", "sles-15"}},
		"processor": {rpmOf("x86-64-v3"), []string{"el-10"}},
		"universal": {pkgOf("plain-fat", artifact.AMD64, artifact.ARM64), []string{"macos-11"}},
		"installer": {pkgOf("plain-arm64", artifact.ARM64).With(floor), []string{"macos-13"}},
		"update":    {pkgOf("macos-15.4", artifact.AMD64), []string{"macos-15.4"}},
	} {
		if got := given(t, c.pkg).Artifacts[0].Fits; !slices.Equal(got, c.want) {
			t.Errorf("%s: fits %q, want %q", name, got, c.want)
		}
	}
	if got := givenWith(t, promising("debian-12"), debOf("static-amd64")).Artifacts[0].Fits; got != nil {
		t.Errorf("a package with a promise fits %q", got)
	}
}
