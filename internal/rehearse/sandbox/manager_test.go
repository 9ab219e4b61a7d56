package sandbox_test

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox/sandboxtest"
)

func TestRPMLearnsOfTheBaseSystem(t *testing.T) {
	fixtures.Need(t, "rpm", "dnf")
	container := sandboxtest.Start(t, "")
	manager, err := container.Manager(t.Context(), artifact.RPM)
	if err != nil || manager.Name != "dnf" {
		t.Fatalf("got %+v, %v; want dnf", manager, err)
	}
	if _, err := container.Output(t.Context(), "env", "-u", "HOME", "rpm", "--query", "--whatprovides", "/bin/sh"); err != nil {
		t.Error(err)
	}
}
