package shelleval

import (
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// filesOf makes executable files, and links from texts that start with "-> ".
func filesOf(t testing.TB, texts map[string]string) Files {
	t.Helper()
	tree := artifact.NewTree()
	for name, text := range texts {
		file := artifact.NewFile(name, 0o755, []byte(text))
		if target, isLink := strings.CutPrefix(text, "-> "); isLink {
			file = artifact.NewSymlink(name, target)
		}
		if err := tree.Add(file); err != nil {
			t.Fatal(err)
		}
	}
	return Files{Get: tree.Get, Text: func(name string) ([]byte, bool) { return []byte(texts[name]), texts[name] != "" }}
}

func run(files Files, interpreter, script string) *Trace {
	return Run(System{Dialect: POSIX, Files: files},
		Script{Name: "s", Interpreter: []string{interpreter}, Body: []byte(script)}, []Word{"remove"}, nil)
}

func TestTraceSaysHowSurelyEachCommandIsReached(t *testing.T) {
	files := filesOf(t, map[string]string{
		"/opt/lib.sh": "dir=/opt/data\ngo() { b $dir; }\n", "/opt/run": "#!/bin/sh\nc \"$@\"\n",
	})
	for script, want := range map[string]string{
		"a && b\nc":                                  "s:1 a; s:1 b?; s:2 c",
		"a || exit 0\nb":                             "s:1 a; s:2 b?",
		"a || exit 1\nb":                             "s:1 a; s:2 b",
		"f() { a || return; b; }\nf\nc":              "s:1 a; s:1 b?; s:3 c",
		"cd /opt || exit 0\nb":                       "s:2 b",
		"if a; then d=/x/a; else d=/x/b; fi; b $d/f": "s:1 a; s:1 b /x/*/f",
		"for f in /etc/*; do b $f; done":             "s:1 b /etc/*?",
		"b $U; . /etc/unseen; b $U":                  "s:1 b; s:1 . /etc/unseen; s:1 b *",
		". /opt/lib.sh\ngo":                          "s:1 . /opt/lib.sh; /opt/lib.sh:2 b /opt/data",
		"[ -x /opt/run ] && /opt/run $1":             "s:1 /opt/run remove; /opt/run:2 c remove",
		"timeout -s 9 5 sudo -u x b -u":              "s:1 timeout -s 9 5 sudo -u x b -u; s:1 sudo -u x b -u; s:1 b -u",
		"su x -c 'b; c'":                             "s:1 su x -c b; c; s:1 sh -c b; c; s:1 b; s:1 c",
		"systemd-run -p A=1 b\nc &":                  "s:1 systemd-run -p A=1 b; s:1 b&; s:2 c&",
		"f() { a; f; }; f":                           "s:1 a; s:1 a",
	} {
		var got []string
		for _, c := range run(files, "sh", script).Commands {
			line := fmt.Sprint(c.Place, " ", joinWords(c.Args, " "))
			if !c.Certain {
				line += "?"
			}
			if c.Detached {
				line += "&"
			}
			got = append(got, line)
		}
		if got := strings.Join(got, "; "); got != want {
			t.Errorf("%q\ngot  %s\nwant %s", script, got, want)
		}
	}
}

func TestFailureIsFatalOrHandled(t *testing.T) {
	type fate struct{ fatal, handled bool }
	for script, want := range map[string]fate{
		"a":                             {fatal: true},
		"a; true":                       {},
		"set -e; a; true":               {fatal: true},
		"set -e; a || true":             {handled: true},
		"set -e; if a; then :; fi":      {handled: true},
		"set -e; a | true":              {},
		"if ! a; then exit 1; fi; true": {fatal: true},
		"set -e; v=$(a); true":          {fatal: true},
		"set -e; f() { a; :; }; f || :": {},
	} {
		if c := run(Files{}, "sh", script).Commands[0]; (fate{c.Fatal, c.Handled}) != want {
			t.Errorf("%q: fatal is %t and handled is %t, want %+v", script, c.Fatal, c.Handled, want)
		}
	}
}

func TestFollowFindsALaunchersProgramAndEnvironment(t *testing.T) {
	files := filesOf(t, map[string]string{
		"/usr/bin/app":       "-> /opt/app/run",
		"/opt/app/current":   "-> 2.0",
		"/opt/app/2.0/bin/x": "",
		"/opt/app/run": `#!/bin/sh
home=$(cd -P "$(dirname "$(readlink -f "$0")")/current" && pwd)
export LD_LIBRARY_PATH="$home/lib:$(extra)${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
unset PATH
exec env MODE=fast "${APP:-$home/bin/x}" -I "$@"`,
	})
	commands := Follow(artifact.Deb, files, []string{"/usr/bin/app"}, nil).Commands
	last := commands[len(commands)-1]
	if !slices.Equal(last.Args, []Word{"/opt/app/2.0/bin/x", "-I", AnyWords}) ||
		last.Place != (Place{"/opt/app/run", 5}) || !last.Certain {
		t.Errorf("the last command is %+v", last)
	}
	if want := (map[string]Word{"LD_LIBRARY_PATH": "/opt/app/2.0/lib:" + Anything, "MODE": "fast"}); !maps.Equal(
		last.Env(), want) {
		t.Errorf("got the environment %q, want %q", last.Env(), want)
	}
}

func TestCheckAgreesWithTheShells(t *testing.T) {
	fixtures.Need(t, "dash", "bash")
	for _, script := range slices.Concat(portableScripts, []string{
		"if true; then", "fi", "echo 'open", "a=(1 2)", "function f { :; }", "cat <<<x", "diff <(a) <(b)",
		"for ((;;)); do :; done",
		"<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n", "case a in a) ;; esac", "f() { :; }; # caf\xe9",
		"if true; then fi", "echo $(( 1 + ", "a |",
	}) {
		for format, program := range map[artifact.Format]string{artifact.Deb: "dash", artifact.RPM: "bash"} {
			theirs := exec.CommandContext(t.Context(), program, "-n", "-c", script).Run()
			if ours := Check(format, artifact.Script{Body: []byte(script)}); (ours == nil) != (theirs == nil) {
				t.Errorf("%q: we say %v, and %s says %v", script, ours, program, theirs)
			}
		}
	}
	if err := Check(artifact.Deb, artifact.Script{Body: []byte("#!/usr/bin/env python3\nprint(1)\n")}); err != nil {
		t.Errorf("a Python script: %v", err)
	}
}

func TestLimitsEndHostileScripts(t *testing.T) {
	for name, script := range map[string]string{
		"long":    strings.Repeat("a\n", MaxSize),
		"deep":    strings.Repeat("( ", 200_000) + "a" + strings.Repeat(" )", 200_000),
		"blocks":  strings.Repeat("{ ", 400_000),
		"chained": strings.Repeat("a && ", 100_000) + "a",
		"braces":  "a " + strings.Repeat("{a,b}", 40),
		"eval":    `e='eval "$e"; eval "$e"'; eval "$e"`,
		"fan-out": "f0() { a; }\n" + func() (text string) {
			for i := range 40 {
				text += fmt.Sprintf("f%d() { f%d; f%d; }\n", i+1, i, i)
			}
			return text
		}() + "f40",
	} {
		if !run(Files{}, "bash", script).Truncated {
			t.Errorf("%s: the trace claims to be complete", name)
		}
	}
	doubled := run(Files{}, "sh", "v=x; "+strings.Repeat("v=$v$v; ", 64)+"a $v")
	if got := doubled.Commands[0].Args[1]; got.Known() {
		t.Errorf("a value doubled 64 times is known, with %d bytes", len(got))
	}
	if err := Check(artifact.RPM, artifact.Script{Body: []byte(strings.Repeat("( ", 200_000))}); !errors.Is(err,
		ErrTooLarge) {
		t.Errorf("deep nesting: got %v", err)
	}
}

func FuzzRun(f *testing.F) {
	for _, script := range slices.Concat(portableScripts, bashScripts,
		[]string{". /opt/self; /opt/self $1; xargs -I{} su -c {}; select a in b; do read; done"}) {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		for _, interpreter := range []string{"sh", "bash"} {
			for _, c := range run(filesOf(t, map[string]string{"/opt/self": script}), interpreter, script).Commands {
				if len(c.Args) == 0 || c.Certain && c.Unlikely {
					t.Fatalf("malformed command %+v", c)
				}
			}
		}
	})
}
