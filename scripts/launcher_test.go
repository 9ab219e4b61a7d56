package scripts

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func runShell(t interface{ Fatalf(string, ...any) }, shell []string, script string, env ...string) string {
	command := exec.Command(shell[0], slices.Concat(shell[1:], []string{"-c", script})...)
	command.Env = append(env, "PATH="+os.Getenv("PATH"))
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %s: %v\n%s", shell, script, err, output)
	}
	return string(output)
}

func TestAnyTextSurvivesAStub(t *testing.T) {
	fixtures.Need(t, "dash", "bash", "busybox")
	text := rapid.StringOf(rapid.SampledFrom([]rune("a é'\"`$\\{}()*?[]#~!%;&|<>=\n\t-")))
	rapid.Check(t, func(t *rapid.T) {
		literal, fallback := text.Draw(t, "literal"), "x"+text.Draw(t, "fallback")
		lines := export(artifact.Variable{
			Name: "V", Value: artifact.Template{{Text: literal}, {Variable: "V", Text: fallback}, {Variable: "BUNDLE"}},
		})
		script := strings.Join(lines, "\n") + "\nprintf '%s|' \"$V\" " + expand(artifact.Template{{Text: literal}}) + " " +
			expand(artifact.Template{{Variable: "BUNDLE"}, {Text: literal}})
		shell := rapid.SampledFrom([][]string{{"dash"}, {"bash", "--posix"}, {"busybox", "sh"}}).Draw(t, "shell")
		want := literal + fallback + "/a *|" + literal + "|/a *" + literal + "|"
		if got := runShell(t, shell, script, "BUNDLE=/a *"); got != want {
			t.Fatalf("%s printed %q, want %q", script, got, want)
		}
	})
}

func TestAnUnsetSearchPathLeavesNoEmptyElement(t *testing.T) {
	fixtures.Need(t, "sh")
	for _, test := range []struct {
		value      artifact.Template
		unset, set string
	}{
		{artifact.Template{{Text: "/lib:"}, {Variable: "V"}}, "/lib", "/lib:/own"},
		{artifact.Template{{Variable: "V"}, {Text: ":/lib"}}, "/lib", "/own:/lib"},
		{artifact.Template{{Text: "/a:"}, {Variable: "V"}, {Text: ":/b"}}, "/a:/b", "/a:/own:/b"},
	} {
		script := strings.Join(export(artifact.Variable{Name: "V", Value: test.value}), "\n") + "\nprintf %s \"$V\""
		if unset, set := runShell(t, []string{"sh"}, script),
			runShell(t, []string{"sh"}, script, "V=/own"); unset != test.unset || set != test.set {
			t.Errorf("%s: got %q and %q, want %q and %q", test.value, unset, set, test.unset, test.set)
		}
	}
}

func TestAnEnvFileIsReadButNeverRun(t *testing.T) {
	fixtures.Need(t, "sh")
	file := filepath.Join(t.TempDir(), "env")
	if err := os.WriteFile(file,
		[]byte("# C=comment\r\n\n A=$(echo ran) `x`\r\nexit 1\nB='two words'\n1=bad\nC=\"a=b\""), 0o600); err != nil {
		t.Fatal(err)
	}
	script := link("load_env_file", nil, libraries["lib"]()) + call("load_env_file",
		file) + "\nprintf '%s|' \"$A\" \"$B\" \"$C\""
	if got, want := runShell(t, []string{"sh"}, script), "$(echo ran) `x`|two words|a=b|"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
