package model_test

import (
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/scripts/model/linux"
)

// released has the packages that the last release builds.
func released(t *testing.T) *linux.Builder {
	t.Helper()
	program := fixtures.Released(t)
	return &linux.Builder{NoTrial: true, Build: func(dir, format string) error {
		build := exec.CommandContext(t.Context(), program, "build", "--no-verify",
			"--target", "linux/"+runtime.GOARCH, "--format", format)
		build.Dir = dir
		if output, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
		return nil
	}}
}

// knownFault is a fault of the last release. A seed shows it if it breaks the
// rule, and its shrunk sequence still has the ingredient.
type knownFault struct{ name, rule, ingredient string }

var knownFaults = []knownFault{
	{"POSIXLY_CORRECT stops the restart, and status hides that", "1 status names the wrong version", "POSIXLY_CORRECT"},
	{"status exits 0 in a crash loop", "1 status passes a crash loop", "-crashing"},
	{"a version that dies after a few seconds is good", "2 a bad version stays active", "-crashing"},
	{"a reinstall deletes the version before", "2 the version before is deleted", "install"},
	{"ctl rollback returns to the same version", "2 ctl rollback stays on the version", "rollback"},
	{"a service that was already failing rolls back a sound upgrade", "3 an old fault condemns a version", "begin"},
	{"the old program is started with the new flag", "4 a version runs with another's command", "+flag"},
	{"an added file is missing after an upgrade", "5 an added file is missing", "add"},
	{"a removal destroys an added file", "5 an added file is destroyed", "remove"},
	{"a slow busy probe counts as idle", "6 a service that is slow to answer is interrupted", "swamped"},
}

// TestTheModelFindsTheFaultsOfTheLastRelease shows that TestPromises can fail.
func TestTheModelFindsTheFaultsOfTheLastRelease(t *testing.T) {
	fixtures.Long(t)
	builder, missing := released(t), slices.Clone(knownFaults)
	for seed := uint64(1); seed <= 1000 && len(missing) > 0; seed++ {
		whole := newTrial(builder, seed)
		found := whole.play(nil)
		if found != nil && found.Rule == refusal {
			t.Fatalf("seed %d: %s", seed, found)
		}
		missing = slices.DeleteFunc(missing, func(fault knownFault) bool {
			if found == nil || found.Rule != fault.rule || !strings.Contains(whole.String(), fault.ingredient) {
				return false
			}
			small := whole.shrunk(fault.rule).String()
			if !strings.Contains(small, fault.ingredient) {
				return false
			}
			t.Logf("seed %d: %s\n%s", seed, fault.name, small)
			return true
		})
	}
	for _, fault := range missing {
		t.Errorf("no seed shows that %s", fault.name)
	}
}
