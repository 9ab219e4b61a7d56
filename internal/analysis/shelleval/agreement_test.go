package shelleval

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/pkgtool/pkgtool/fixtures"
)

// realShell runs scripts in which the only programs are "mark", which logs its
// arguments, and "coin", whose answer the evaluator cannot know.
type realShell struct{ program, dir string }

func newRealShell(t *testing.T, program string) realShell {
	t.Helper()
	fixtures.Need(t, program)
	sh := realShell{program, t.TempDir()}
	for name, body := range map[string]string{
		"mark": `IFS='|'; printf '%s\n' "$*" >>"$LOG"`,
		"coin": `exit $((COINS >> $1 & 1))`,
	} {
		if err := os.WriteFile(filepath.Join(sh.dir, name), []byte("#!/bin/sh\n"+body+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	return sh
}

func (sh realShell) marks(t rapid.TB, script string, coins int) (marks []string, succeeded bool) {
	log := filepath.Join(sh.dir, "log")
	if err := os.WriteFile(log, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(sh.program, "-c", script, "name", "upgrade", "two words")
	command.Dir = sh.dir
	command.Env = []string{"PATH=" + sh.dir + ":/usr/bin:/bin", "LOG=" + log, fmt.Sprint("COINS=", coins)}
	var exit *exec.ExitError
	failure := command.Run()
	if failure != nil && !errors.As(failure, &exit) {
		t.Fatal(failure)
	}
	text, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		marks = append(marks, strings.TrimSuffix(line, "\n"))
	}
	return marks, failure == nil
}

func (sh realShell) predicted(script string) []*Command {
	system := System{Dialect: POSIX, Predict: func(c *Command) (Truth, Word) {
		if c.Name() == "mark" {
			return Yes, ""
		}
		return Unknown, ""
	}}
	trace := Run(system, Script{Name: "script", Path: "name", Interpreter: []string{sh.program}, Body: []byte(script)},
		[]Word{"upgrade", "two words"}, nil)
	return slices.DeleteFunc(trace.Commands, func(c *Command) bool { return c.Name() != "mark" })
}

func markOf(c *Command) Word { return joinWords(c.Args[1:], "|") }

var portableScripts = []string{
	`mark $1 "$2" $2 "$@" "x$@y" "$*" $# "$3" $3 "" ''`,
	`a='  b  c '; mark $a "$a" x${a}y \$a "\$a \"q\" \z" 'it'\''s'`,
	`e=; mark "${u-d}" "${e-d}" "${e:-d e}" ${e:-d e} "${e+s}" "${e:+s}" ${1:+"$1 x"} "${n:=v}" $n ${#1}`,
	`p=/opt/a.b/c.tar.gz; mark ${p%.*} ${p%%.*} ${p#*/} ${p##*/} ${p%/*} "${p#"/opt"}" "${p%[a-z][[:alpha:]]}" "${p#'*'}"`,
	`IFS=:; l=a::b:c; set -- $l; mark $# "$2" "$4"`,
	`case $2 in one) mark 1 ;; "two "w*|x) mark 2 ;; *) mark 3 ;; esac; case '*' in \*) mark 4 ;; esac; case b in [!a]) mark 5 ;; esac`,
	`f() { local v=in; mark $v $1; shift; return 3; }; v=out; f a b || mark $? $v $1`,
	`i=0; while [ $i -lt 3 ]; do i=$((i + 1)); [ $i = 2 ] && continue; mark $i; done; until true; do mark no; done`,
	`for a in 1 2; do for b in 3 4; do mark $a$b; continue 2; done; done; for w; do mark "$w"; break; done`,
	`for a in 1 2; do false; done || mark a; while [ -z "$b" ]; do b=1; false; done || mark b; false; for c in; do :; done && mark c`,
	`while [ $# -gt 0 ]; do mark "$1"; shift; done`,
	`set -e; false && mark no; false || mark a; ! true; if false; then :; fi; mark b; (false; mark no); mark no`,
	`set -e; f() { false; mark a; }; f || mark no; f; mark no`,
	`v=$(echo a; echo b >&2; printf '%s-' c d); mark "$(echo $v)" "$(dirname /a/b/)" "$(basename /a/b.c .c)"; v=$(exit 2) || mark $?`,
	`v=1; (v=2; exit 0; mark no); echo | v=3; mark $v; v=4 mark $v; export v; w=5; sh -c 'mark $v $w $0 $1' a b`,
	`[ a = a -a \( -n "" -o 2 -ge 1 \) ] && mark a; [ ! -z "$1" ] && mark b; [ "$1" -eq 0 ] || mark c; [ -n ] && mark d; test || mark e`,
	`trap 'mark last' EXIT; eval "mark \$1; v=7"; mark $v; env X=1 nice -n 1 sh -c 'mark $X'; exit 0`,
	"sh <<EOF\nmark $1 \\$X\nEOF\ns=$(mktemp); cat >\"$s\" <<'EOF'\nmark $1\nEOF\nsh \"$s\" given; rm \"$s\"; " +
		"exec mark end; mark no",
	`mark $((2 + 3 * 4)) $((7 % 4 == 3)) "$(echo AB | tr A-Z a-z)"`,
}

var bashScripts = []string{
	`a=(x "y z"); a+=(w); mark "${a[@]}" ${#a[@]} "${a[1]}" $a; for e in "${a[@]}"; do mark "$e"; done`,
	`mark p{a,b{c,d}}s "${2/o/0}" "${2//o/0}" "${1:2:3}" $'a\tb'`,
	`[[ $1 == up* && ! -z $2 ]] && mark a; [[ $1 == "up*" ]] || mark b; [[ $1 != x || $1 -gt 1 ]] && mark c; ((n = 2, 0)); ((n++ > 1)) && mark $n`,
	`function f { declare v=1; mark $v; }; v=2; f; mark $v; case a in a) mark 1 ;& b) mark 2 ;;& *) mark 3 ;; esac`,
	`set -o pipefail; false | true || mark failed`,
}

func TestKnownScriptsDoWhatRealShellsDo(t *testing.T) {
	for program, scripts := range map[string][]string{
		"dash": portableScripts, "bash": slices.Concat(portableScripts, bashScripts),
	} {
		sh := newRealShell(t, program)
		for _, script := range scripts {
			want, _ := sh.marks(t, script, 0)
			var got []string
			for _, c := range sh.predicted(script) {
				if got = append(got, markOf(c).String()); !c.Certain {
					t.Errorf("%s: %s\n%s is not certain", program, script, c.Text)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s: %s\ngot  %q\nwant %q", program, script, got, want)
			}
		}
	}
}

// randomScript nests every kind of control flow around two coins. Each mark has a number of its own.
func randomScript(t *rapid.T) string {
	marks := 0
	var functions []string
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }
	test := func() string {
		return pick("coin 0", "coin 1", "! coin 0", "true", "false", `[ "$v" = a ]`, `[ -n "$v" ]`,
			`[ "$1" = upgrade ]`, `[ $? -ne 0 ]`)
	}
	var block func(depth int, leaves ...string) string
	statement := func(depth int, leaves ...string) string {
		inner := func(more ...string) string { return block(depth-1, slices.Concat(leaves, more)...) }
		switch kind := rapid.IntRange(0, 3+11*min(depth, 1)).Draw(t, "kind"); kind {
		case 0, 1:
			marks++
			return fmt.Sprintf(`mark %d "$v"`, marks)
		case 2:
			return pick("v=a", "v=b", "v=", `v=$v/x`, test())
		case 3:
			return test() + pick(" && ", " || ") + pick(leaves...)
		case 4, 5:
			return fmt.Sprintf("if %s; then %s; else %s; fi", test(), inner(), inner())
		case 6:
			return fmt.Sprintf("%s %s { %s; }", test(), pick("&&", "||"), inner())
		case 7:
			return fmt.Sprintf("case $v in a) %s ;; ''|*/x) %s ;; esac", inner(), inner())
		case 8:
			return fmt.Sprintf("for i in 1 2; do %s; done", inner("break", "continue"))
		case 9:
			return fmt.Sprintf("while %s; do %s; break; done", test(), inner("break"))
		case 10:
			return fmt.Sprintf("( %s )", block(depth-1, "exit 0", "exit 1"))
		default:
			if len(functions) == 0 || kind == 11 {
				body := block(depth-1, "exit 0", "exit 1", "return 0", "return 1")
				functions = append(functions, fmt.Sprintf("f%d() { %s%s; }; ", len(functions), pick("", "local v=b; "), body))
			}
			return fmt.Sprintf("f%d upgrade%s", rapid.IntRange(0, len(functions)-1).Draw(t, "function"), pick("", " || :"))
		}
	}
	block = func(depth int, leaves ...string) string {
		statements := make([]string, rapid.IntRange(1, 3).Draw(t, "length"))
		for i := range statements {
			statements[i] = statement(depth, leaves...)
		}
		return strings.Join(statements, "; ")
	}
	main := block(3, "exit 0", "exit 1")
	// Past exactSteps the evaluator reuses calls, so half of the scripts start there.
	return pick("", strings.Repeat(":\n", exactSteps)) + pick("", "set -e; ") + strings.Join(functions, "") + main
}

func TestTraceHoldsEveryRealRunAndCertainMeansAlways(t *testing.T) {
	sh := newRealShell(t, "dash")
	rapid.Check(t, func(t *rapid.T) {
		script := randomScript(t)
		trace := sh.predicted(script)
		for coins := range 4 {
			marks, succeeded := sh.marks(t, script, coins)
			for _, mark := range marks {
				if !slices.ContainsFunc(trace, func(c *Command) bool { return markOf(c).Could(mark) }) {
					t.Fatalf("with coins %02b dash reached mark %s, which the trace lacks:\n%s", coins, mark, script)
				}
			}
			for _, c := range trace {
				if c.Certain && succeeded && !slices.ContainsFunc(marks, markOf(c).Could) {
					t.Fatalf("with coins %02b dash passed by the certain %s:\n%s", coins, c.Text, script)
				}
			}
		}
	})
}
