package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

func TestARealRunIsSummarised(t *testing.T) {
	fixtures.Need(t, "go")
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod": "module example\n",
		"a_test.go": `package example
			import "testing"
			func TestPass(t *testing.T) { t.Log("unseen") }
			func TestFail(t *testing.T) { t.Error("the cause") }
			func TestRoot(t *testing.T) { t.Log("unseen"); t.Skip("needs root") }
			func TestOne(t *testing.T)  { t.Skip("needs rpm") }
			func TestTwo(t *testing.T)  { t.Skip("needs rpm") }`,
	} {
		fixtures.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	events, err := exec.CommandContext(t.Context(), "go", "test", "-C", dir, "-trimpath", "-json").Output()
	if err == nil {
		t.Fatal("the failing test passed")
	}
	var out strings.Builder
	fixtures.Check(t, summarise(bytes.NewReader(events), &out))
	const last = "FAILED, as shown above; passed 1 tests and skipped 3: needs rpm (2), needs root (1).\n"
	if got := out.String(); !strings.HasSuffix(got, last) || !strings.Contains(got, "the cause") ||
		strings.Contains(got, "unseen") {
		t.Errorf("got:\n%s", got)
	}
}
