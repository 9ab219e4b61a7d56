package version_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

func parsed(t *testing.T, text string) artifact.Version {
	t.Helper()
	parts, err := version.Parse(text)
	if err != nil {
		t.Fatalf("version.Parse(%q): %v", text, err)
	}
	return parts.Version()
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"1": "1", "v1.2.3": "1.2.3", "V1.2": "1.2", "3006.10": "3006.10", "2024.01.05": "2024.01.05",
		"3005.1+ds-4": "3005.1+ds-4", "2:1.0-3": "2:1.0-3", "20240105-2": "20240105-2",
		"1.2.3-alpha-beta": "1.2.3~alpha.beta", "1.2.3-rc.1+build.5": "1.2.3~rc.1+build.5", "1.2.3-rc1-2": "1.2.3~rc1-2",
		"3007.0rc1": "3007.0~rc1", "1.0RC1": "1.0~rc1", "1.0.b2": "1.0~b2", "1.0~beta": "1.0~beta",
		"1.0rc1.git5": "1.0~rc1.git5",
		"1.0.dev3":    "1.0~~dev3", "1.0.post1": "1.0+post1", "3007.0rc1+12.gabc": "3007.0~rc1+12.gabc",
		"1.1.1w": "1.1.1w", "1.1.1a": "1.1.1a", "2024b": "2024b", "9.6p1": "9.6p1", "8_392": "8.392",
		"1.2.3-5-gabc123": "1.2.3+git5.gabc123", "v1.2.3-rc1-5-gabc123-dirty": "1.2.3~rc1+git5.gabc123.dirty",
	} {
		if got := parsed(t, text).String(); got != want {
			t.Errorf("version.Parse(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for text, want := range map[string]string{
		"": "start with a digit", "main": "start with a digit", "v": "start with a digit", "1:": "start with a digit",
		"2024-01-05": "write 2024.01.05", "2024-01": "write 2024.01", "1.2.3-4-5": "two release numbers",
		"1.0-": "separator", "1.0+": "separator", "1,5": "','", "1.0 beta": "' '", "1.0é": "'é'", "1.0/x": "'/'",
	} {
		if _, err := version.Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("version.Parse(%q): got %v, want %q", text, err, want)
		}
	}
}

// Each chain rises, as the people who write such versions mean them to.
var chains = []string{
	"0.9 1.0.dev1 1.0a1.dev1 1.0a1 1.0a2 1.0b1 1.0rc1 1.0rc1.post1 1.0rc2 1.0rc10 1.0 1.0.post1.dev1 1.0.post1 1.0.1",
	"1.2.3-alpha 1.2.3-alpha.1 1.2.3-beta 1.2.3-beta.2 1.2.3-beta.11 1.2.3-rc.1 1.2.3 1.2.3-2 1.2.3-10 1.2.4",
	"1.2-rc1 1.2-rc1-5-gabc123 1.2-rc2 1.2 1.2-5-gfff123 1.2-12-gabc123 1.2.1",
	"1.1.1 1.1.1a 1.1.1b 1.1.1w 1.1.2 9.6 9.6p1 9.7 3006.9 3006.10 3007.0rc1 3007.0 1:0.1",
}

type pair struct{ a, b artifact.Version }

func TestRealToolsOrderParsedVersions(t *testing.T) {
	var pairs []pair
	for _, chain := range chains {
		texts := strings.Fields(chain)
		for i := range texts[1:] {
			pairs = append(pairs, pair{parsed(t, texts[i]), parsed(t, texts[i+1])})
		}
	}
	for format, ask := range askers {
		for i, order := range ask(t, pairs) {
			if order != -1 {
				t.Errorf("%s does not put %s before %s", format, pairs[i].a, pairs[i].b)
			}
		}
	}
}

func TestCompareAgreesWithRealTools(t *testing.T) {
	for format, ask := range askers {
		pieces := []string{"0", "1", "2", "01", "10", "99999999999999999999", ".", ".", "+", "~", "a", "b", "Z", "rc"}
		if format == artifact.RPM {
			pieces = append(pieces, "^", "_")
		}
		random := rand.New(rand.NewPCG(1, 2))
		text := func(most int) string {
			var out strings.Builder
			for range random.IntN(most + 1) {
				out.WriteString(pieces[random.IntN(len(pieces))])
			}
			return out.String()
		}
		pairs := make([]pair, 600)
		for i := range pairs {
			stem := "1" + text(2)
			draw := func() artifact.Version {
				return artifact.Version{
					Epoch: []string{"", "", "", "0", "1"}[random.IntN(5)], Upstream: stem + text(3), Release: "1" + text(1),
				}
			}
			pairs[i] = pair{draw(), draw()}
		}
		for i, want := range ask(t, pairs) {
			if got := system.Of(format).Versions.Compare(pairs[i].a, pairs[i].b); got != want {
				t.Errorf("%s: %s against %s gives %d, want %d", format, pairs[i].a, pairs[i].b, got, want)
			}
		}
	}
}

var askers = map[artifact.Format]func(*testing.T, []pair) []int{
	artifact.Deb: func(t *testing.T, pairs []pair) []int {
		fixtures.Need(t, "dpkg")
		script := `is() { dpkg --compare-versions "$@"; }; order() { is $1 lt $2 && echo -1 && return; is $1 eq $2; echo $?; }`
		for _, p := range pairs {
			script += fmt.Sprintf("\norder '%s' '%s'", p.a, p.b)
		}
		return numbers(t, fixtures.Output(t, "sh", "-c", script), len(pairs))
	},
	artifact.RPM: func(t *testing.T, pairs []pair) []int {
		var args []string
		for _, p := range pairs {
			args = append(args, "--eval", fmt.Sprintf(`%%{lua:print(rpm.vercmp("%s", "%s"))}`, p.a, p.b))
		}
		return numbers(t, fixtures.Output(t, "rpm", args...), len(pairs))
	},
}

func numbers(t *testing.T, output string, count int) []int {
	t.Helper()
	var all []int
	for word := range strings.FieldsSeq(output) {
		number, err := strconv.Atoi(word)
		if err != nil {
			t.Fatalf("unexpected output: %s", output)
		}
		all = append(all, number)
	}
	if len(all) != count {
		t.Fatalf("got %d answers to %d questions", len(all), count)
	}
	return all
}

func FuzzParse(f *testing.F) {
	for _, chain := range chains {
		for text := range strings.FieldsSeq(chain) {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		parts, err := version.Parse(text)
		if err != nil {
			return
		}
		for format := range askers {
			if err := system.Of(format).Versions.CheckUpstream(parts.Version().Upstream); err != nil {
				t.Errorf("%q gives %q, which a %s cannot store: %v", text, parts.Version(), format, err)
			}
		}
	})
}
