package scaffold

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

func TestAnArchivesProgramsAreFoundInsideItsWrapper(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.MkdirAll("acme-1.0/bin", 0o755),
		os.WriteFile("acme-1.0/bin/acme", []byte("#!/bin/sh\n"), 0o755)); err != nil {
		t.Fatal(err)
	}
	fixtures.Output(t, "tar", "-cf", "wrapped.tar", "acme-1.0")
	fixtures.Output(t, "tar", "-cf", "bare.tar", "-C", "acme-1.0", ".")
	for archive, stripped := range map[string]bool{"wrapped.tar": true, "bare.tar": false} {
		draft, err := New(t.Context(), archive, "pkgtool.yaml")
		if err != nil {
			t.Fatal(err)
		}
		text, err := draft.YAML()
		if err != nil || fmt.Sprint(draft.Commands) != "[{acme bin/acme}]" ||
			strings.Contains(string(text), "strip_components: 1") != stripped {
			t.Errorf("%s: got %v and:\n%s", archive, err, text)
		}
	}
}
