package model_test

import (
	"os"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox/sandboxtest"
	"github.com/pkgtool/pkgtool/scripts/model"
	"github.com/pkgtool/pkgtool/scripts/model/linux"
)

// onFake returns a script of testdata, and what it prints on the fake machine.
func onFake(t *testing.T, name string) (script, output string) {
	t.Helper()
	script = string(fixtures.Must(os.ReadFile("testdata/" + name))(t))
	machine := linux.Boot(today, model.Setup{}, 1, nil)
	defer machine.Close()
	return script, machine.Shell(script)
}

func TestTheFakeShellAgreesWithDash(t *testing.T) {
	fixtures.Need(t, "dash")
	script, got := onFake(t, "language.sh")
	if want := fixtures.Output(t, "dash", "-c", script); got != want {
		t.Errorf("it printed\n%s\nbut dash printed\n%s", got, want)
	}
}

func TestTheFakeSystemdAgreesWithTheRealOne(t *testing.T) {
	script, got := onFake(t, "units.sh")
	want := fixtures.Must(sandboxtest.Start(t, "").Output(t.Context(), "sh", "-c", script))(t)
	if strings.TrimSpace(got) != strings.TrimSpace(want) {
		t.Errorf("it said\n%s\nbut the real one said\n%s", got, want)
	}
}
