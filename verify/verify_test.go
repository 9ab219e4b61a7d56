package verify

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

func TestOneUnreadableFileHidesNoOtherFinding(t *testing.T) {
	faulty := written(t, fixtures.Deb().Link("/opt/acme/loop", "loop"))
	cut := filepath.Join(filepath.Dir(faulty), "cut.rpm")
	if err := os.WriteFile(cut, []byte("\xed\xab\xee\xdb"), 0o644); err != nil {
		t.Fatal(err)
	}
	got := givenPaths(t, waiving("unreadable", ""), filepath.Dir(faulty)).
		want("error symlink-broken /opt/acme/loop", "error unreadable")
	if got.ExitStatus() != 2 || got.OK || got.Artifacts[0].Unread || !got.Artifacts[1].Unread {
		t.Errorf("exit status %d, with %+v", got.ExitStatus(), got.Artifacts)
	}
	if _, err := Run(t.Context(), []string{faulty}, Options{Previous: []string{cut}}); err == nil {
		t.Error("an unreadable previous release was passed over")
	}
}

func TestTheNewestPreviousVersionCounts(t *testing.T) {
	versions := func(numbers ...string) (packages []*fixtures.Builder) {
		for _, number := range numbers {
			packages = append(packages, fixtures.Deb().Version(number))
		}
		return packages
	}
	givenReleases(t, Options{}, versions("1.0", "1.10", "1.2"), versions("1.9")).want("error upgrade-version").says("1.10")
	givenReleases(t, Options{}, versions("1.0", "1.10", "1.2"), versions("1.11")).want()
}

func TestAViewPastItsLimitIsNotCalledClean(t *testing.T) {
	maze := fixtures.Deb().File("/opt/acme/30", "")
	for i := range 30 {
		maze.Link(fmt.Sprint("/opt/acme/", i), fmt.Sprint(strings.Repeat("./", 2000), i+1))
	}
	for i := range 1000 {
		maze.Link(fmt.Sprint("/opt/acme/in", i), "0")
	}
	if got := given(t, maze, fixtures.RPM().Link("/opt/acme/loop", "loop")).
		want("error unreadable", "error symlink-broken /opt/acme/loop").says("link targets"); got.ExitStatus() != 2 {
		t.Errorf("exit status %d", got.ExitStatus())
	}
}
