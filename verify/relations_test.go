package verify

import (
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

func TestDependenciesAgainstPromisedSystems(t *testing.T) {
	const unmet, note = "error depends-unmet", "note depends-unmet"
	for _, c := range []struct{ supports, depends, want string }{
		{"debian-12", "libc6 >= 2.36-9+deb12u99", ""},
		{"debian-12", "libssl3 >= 3.0.99", ""},
		{"debian-12", "tzdata >= 2031a", ""},
		{"debian-12", "libssl1.1 | libssl3", ""},
		{"debian-12", "acme-base", note},
		{"debian-11", "libssl3", unmet},
		{"debian-12", "libssl", unmet},
		{"ubuntu-22.04", "libsqlite3", unmet},
		{"debian-12", "libffi6 | libffi5", unmet},
		{"debian-12", "libicu74", note},
		{"debian-12", "libacme1", note},
		{"debian-12", "systemd >= 254", unmet},
		{"ubuntu-22.04", "libc6 >= 2.36", unmet},
		{"ubuntu-22.04", "libicu70", ""},
		{"el-9", "libssl3", unmet},
		{"el-9", "libxml2", ""},
		{"sles-15.6", "libssl3", ""},
	} {
		pkg := fixtures.Deb()
		if c.supports == "el-9" || c.supports == "sles-15.6" {
			pkg = fixtures.RPM()
		}
		t.Run(c.supports+" "+c.depends, func(t *testing.T) {
			if got := givenWith(t, promising(c.supports), pkg.Depends(c.depends)); c.want == "" {
				got.want()
			} else {
				got.want(c.want)
			}
		})
	}
}

func TestOnlyRPMLetsAPinLeaveOutTheRelease(t *testing.T) {
	given(t, fixtures.RPM().Depends("base = 1.0"), fixtures.RPM().Named("base")).want()
	given(t, fixtures.Deb().Depends("base = 1.0"), fixtures.Deb().Named("base")).
		want("error depends-unmet").says("base (= 1.0-1)")
}

func TestConflictWithWhatADependencyNeeds(t *testing.T) {
	cases := map[string][]string{"libcurl4": {"error depends-unmet"}, "libcurl4 < 7.0": nil, "mawk": nil}
	for conflict, want := range cases {
		givenWith(t, promising("debian-12"), fixtures.Deb().Depends("curl").Relate(artifact.Conflicts, conflict)).
			want(want...)
	}
}

func TestEveryAlternativeMustBringTheLibrary(t *testing.T) {
	for _, c := range []struct{ supports, depends, soname, want string }{
		{"ubuntu-22.04", "libssl3 | libssl1.1", "libssl.so.1.1", "libssl3"},
		{"debian-12", "libncurses5 | libncurses6", "libncurses.so.5", "libncurses6"},
		{"debian-11", "libssl3 | libssl1.1", "libssl.so.1.1", ""},
		{"debian-12", "libssl3 | libssl1.1", "libssl.so.3", ""},
		{"debian-12", "libavcodec59 | libavcodec-extra59", "libavcodec.so.59", ""},
	} {
		release, err := system.Lookup(c.supports)
		if err != nil {
			t.Fatal(err)
		}
		var relation artifact.Relation
		for name := range strings.SplitSeq(c.depends, " | ") {
			relation.AnyOf = append(relation.AnyOf, artifact.Requirement{Name: name})
		}
		n := needs{
			relations: []artifact.Relation{relation}, releases: []system.OSRelease{release}, promised: true, binding: true,
			verdicts: map[[2]string]verdict{},
		}
		if got := n.library(c.soname); got.Instead != c.want || got.absent() != (c.want != "") {
			t.Errorf("%v: got %+v", c, got)
		}
	}
}
