package progress

import (
	"strings"
	"testing"
)

func show(terminal bool) string {
	var out strings.Builder
	display := New(&out, terminal)
	finished, failed := display.Begin("finished", minBarSize), display.Begin("failed", minBarSize)
	finished.Advance(minBarSize)
	finished.End()
	failed.End()
	display.Finish()
	display.Say("done")
	return out.String()
}

func TestALogGetsPlainLines(t *testing.T) {
	if got := show(false); got != "finished\nfailed\ndone\n" {
		t.Errorf("got %q", got)
	}
}

func TestATerminalGetsBarsThatEndBeforeTheNextLine(t *testing.T) {
	if got := show(true); !strings.Contains(got, "[====") || !strings.HasSuffix(got, "\ndone\n") {
		t.Errorf("got %q", got)
	}
}
