// Package sandboxtest gives a test a container of its own.
package sandboxtest

import (
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
)

// Need requires a machine that can boot a container on its own root.
func Need(t testing.TB) {
	t.Helper()
	fixtures.Long(t)
	if err := sandbox.Check("/"); err != nil {
		fixtures.Missing(t, "a systemd container ("+err.Error()+")")
	}
}

// Start boots a container on this machine's root, until the test ends. The
// prepare text runs in a chroot first.
func Start(t testing.TB, prepare string) *sandbox.Container {
	t.Helper()
	Need(t)
	container, err := sandbox.Start(t.Context(), sandbox.Options{Root: "/", Prepare: prepare})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := container.Close(); err != nil {
			t.Error(err)
		}
	})
	return container
}
