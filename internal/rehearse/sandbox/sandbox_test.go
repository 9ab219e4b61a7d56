package sandbox_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox/sandboxtest"
)

func TestContainerIsSeparateFromTheHost(t *testing.T) {
	const marker = "/etc/pkgtool-sandbox-marker"
	container := sandboxtest.Start(t, "echo prepared >"+marker)
	ctx := t.Context()

	const awkward = `$HOME ${HOME} $$ %h "a b" \n`
	result, err := container.Run(ctx, "sh", "-c", `ls /sys/class/net; printf %s "$1"; exit 7`, "sh", awkward)
	if want := (sandbox.Result{Output: "lo\n" + awkward, Status: 7}); err != nil || result != want {
		t.Errorf("got %+v, %v; want %+v", result, err, want)
	}
	if _, err := os.Stat(marker); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the host sees %s: %v", marker, err)
	}

	unit := "[Service]\nExecStart=/bin/sleep infinity\n[Install]\nWantedBy=multi-user.target\n"
	if err := container.WriteFile(ctx, "/etc/systemd/system/idle.service", 0o644, strings.NewReader(unit)); err != nil {
		t.Fatal(err)
	}
	if _, err := container.Output(ctx, "systemctl", "enable", "idle"); err != nil {
		t.Fatal(err)
	}
	if err := container.Reboot(ctx); err != nil {
		t.Fatal(err)
	}
	if _, err := container.Output(ctx, "systemctl", "is-active", "idle"); err != nil {
		t.Errorf("an enabled service after a reboot: %v", err)
	}
	if text, err := container.ReadFile(marker); string(text) != "prepared\n" {
		t.Errorf("after a reboot %s holds %q, %v", marker, text, err)
	}
}

func TestAScriptIsNotTakenForUnitSettings(t *testing.T) {
	container := sandboxtest.Start(t, "")
	const script = "systemctl daemon-reload\n[ -d / ] && journalctl --sync && journalctl --quiet --priority=warning _PID=1"
	if journal, err := container.Output(t.Context(), "sh", "-c", script); err != nil || strings.Contains(journal, "transient") {
		t.Errorf("got %q, %v", journal, err)
	}
}

func TestAFailedPreparationIsExplained(t *testing.T) {
	sandboxtest.Need(t)
	_, err := sandbox.Start(t.Context(), sandbox.Options{Root: "/", Prepare: "echo no such luck; exit 1"})
	if err == nil || !strings.Contains(err.Error(), "no such luck") {
		t.Errorf("got %v, want the script's words", err)
	}
}

func TestCheckNamesWhatIsMissing(t *testing.T) {
	fixtureRoot := t.TempDir()
	t.Setenv("PATH", fixtureRoot)
	err := sandbox.Check(fixtureRoot)
	if err != nil && strings.Contains(err.Error(), "needs Linux") {
		t.Skip("needs Linux")
	}
	for _, want := range []string{"systemd-nspawn is not on PATH", "install systemd in it", "install dbus in it"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
