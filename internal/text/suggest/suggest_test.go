package suggest

import "testing"

func TestChoice(t *testing.T) {
	words := []string{"amd64", "arm64", "depends", "stop_timeout", "dst"}
	for word, want := range map[string]string{
		"amd46": `did you mean "amd64"?`, "depnds": `did you mean "depends"?`, "StopTimeout": `did you mean "stop_timeout"?`,
		"dts": `did you mean "dst"?`, "colour": "use one of: amd64, arm64, depends, stop_timeout, dst",
	} {
		if got := Choice(word, words); got != want {
			t.Errorf("Choice(%q) = %q, want %q", word, got, want)
		}
	}
}
