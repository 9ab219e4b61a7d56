package relocate_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/text/shquote"
)

// install relocates one script beside an interpreter that says where it is and
// then starts the machine's own. It returns a directory that holds the tree as
// "v 1$", a link to that, and a chain of links to the script.
func install(t *testing.T, interpreter, host, script string) string {
	fixtures.Need(t, host)
	files := treeOf(fixtures.Deb().Exec(dist+"/tools/my tool", script).
		Exec(dist+"/bin/real", "#!/bin/sh\necho \"$0\"\nexec "+shquote.Word(fixtures.Must(exec.LookPath(host))(t))+
			` "$@"`).Link(dist+"/bin/"+interpreter, "real"))
	if notes := fixtures.Must(relocated(t, files, artifact.Linux))(t); !strings.Contains(notes, "tools/my tool") {
		t.Fatalf("the notes are %q", notes)
	}
	dir := fixtures.Must(filepath.EvalSymlinks(t.TempDir()))(t)
	for _, file := range files.Sorted() {
		name, inside := strings.CutPrefix(file.Path, dist)
		switch name = dir + "/v 1$" + name; {
		case !inside:
		case file.Kind == artifact.Directory:
			fixtures.Must(0, os.Mkdir(name, 0o755))(t)
		case file.Kind == artifact.Symlink:
			fixtures.Must(0, os.Symlink(file.LinkTarget, name))(t)
		default:
			fixtures.Must(0, os.WriteFile(name, content(t, files, file.Path), os.FileMode(file.Mode)))(t)
		}
	}
	fixtures.Must(0, os.Mkdir(dir+"/links", 0o755))(t)
	for link, target := range map[string]string{
		"current": "v 1$", "links/relative": "../current/tools/my tool", "absolute": dir + "/links/relative",
	} {
		fixtures.Must(0, os.Symlink(target, dir+"/"+link))(t)
	}
	return dir
}

const python = `"""The docstring."""
from __future__ import annotations
import os, sys
print(__doc__, sys.argv[1:], os.environ["p"], sys.flags.optimize, ascii(`

func TestRelocatedScriptsRun(t *testing.T) {
	const fromPython = "The docstring. ['a b', '$x'] kept "
	for name, test := range map[string]struct{ interpreter, host, script, want string }{
		"Python": {
			"python3.11", "python3", "#!/src/out/bin/python3.11\n" + python + "'\u00e9'))\n", fromPython + `0 '\xe9'`,
		},
		"an encoding line": {
			"python3", "python3", "#! /ci/env/bin/python3 -O\n# -*- coding: latin-1 -*-\n" + python + "'\xe9'))\n",
			fromPython + `1 '\xe9'`,
		},
		"CRLF": {
			"python", "python3", "#!/src/out/bin/python\r\n# coding=latin-1\r\n" + python + "'\xe9'))\r\n",
			fromPython + `0 '\xe9'`,
		},
		"pip's long form": {
			"python", "python3", "#!/bin/sh\n'''exec' \"/my ci/bin/python\" \"$0\" \"$@\"\n' '''\n" + python +
				"''))\n", fromPython + "0 ''",
		},
		"through env": {
			"python", "python3", "#!/usr/bin/env /src/out/bin/python\n" + python + "''))\n", fromPython + "0 ''",
		},
		"through env -S": {
			"python", "python3", "#!/usr/bin/env -S /src/out/bin/python -u -O\n" + python + "''))\n", fromPython + "1 ''",
		},
		"Perl": {
			"perl", "perl", "#!/src/out/bin/perl -w\nprint join('|', @ARGV, $^W, __LINE__), qq(\\n);\n", "a b|$x|1|2",
		},
		"Node": {
			"node", "node", "#!/src/out/bin/node\n'use strict'\nconsole.log(process.argv.slice(2).join('|'), " +
				"(function () { return this })())\n", "a b|$x undefined",
		},
		"Ruby": {
			"ruby", "ruby", "#!/src/out/bin/ruby\n# encoding: iso-8859-1\nputs [*ARGV, __ENCODING__].join('|')\n",
			"a b|$x|ISO-8859-1",
		},
		"any other language": {"bash", "bash", "#!/src/out/bin/bash -u\necho \"$1|$2|$LINENO|${-//[^u]/}\"\n", "a b|$x|2|u"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := install(t, test.interpreter, test.host, test.script)
			calls := [][]string{{dir + "/absolute"}}
			if name == "Python" {
				fixtures.Need(t, "dash", "busybox")
				calls = append(calls, []string{"./current/tools/my tool"}, []string{"dash", "absolute"},
					[]string{"bash", "--posix", "links/relative"}, []string{"busybox", "sh", "absolute"})
			}
			for _, call := range calls {
				command := exec.CommandContext(t.Context(), call[0], append(call[1:], "a b", "$x")...)
				command.Dir, command.Env = dir, append(os.Environ(), "p=kept", "CDPATH="+dir)
				output, err := command.CombinedOutput()
				if want := dir + "/v 1$/tools/../bin/" + test.interpreter + "\n" + test.want + "\n"; err != nil ||
					string(output) != want {
					t.Errorf("%q: %v\ngot  %q\nwant %q", call, err, output, want)
				}
			}
		})
	}
}

func TestOtherShebangsStay(t *testing.T) {
	b := fixtures.Deb().Exec(dist+"/bin/python3", "").Exec(dist+"/bin/sh", "").Exec("/opt/other/bin/python3", "").
		File(dist+"/lib/module.py", "#!/src/out/bin/python3\n")
	for i, line := range []string{
		"#!/usr/bin/env python3", "#!/usr/bin/python3", "#!/usr/local/bin/python3", "#!/bin/sh",
		"#!/opt/other/bin/python3", "#!/src/out/bin/absent", "#!/ci/python3", "#!", "",
	} {
		b.Exec(dist+"/bin/script"+string(rune('a'+i)), line+"\n")
	}
	if notes := fixtures.Must(relocated(t, treeOf(b), artifact.Linux))(t); notes != "" {
		t.Errorf("got %s", notes)
	}
}

func TestVirtualEnvironment(t *testing.T) {
	files := treeOf(fixtures.Deb().Link(dist+"/bin/python3", "/usr/bin/python3").
		Link(dist+"/bin/python", "/src/out/bin/python3").
		Exec(dist+"/bin/pip", "#!/src/out/bin/python\n"))
	fixtures.Must(relocated(t, files, artifact.Linux))(t)
	if script := string(content(t, files, dist+"/bin/pip")); !strings.Contains(script, `/'python' "$0"`) {
		t.Errorf("got %q", script)
	}
	if inner, outer := files.Get(dist+"/bin/python").LinkTarget, files.Get(dist+"/bin/python3").
		LinkTarget; inner != "python3" || outer != "/usr/bin/python3" {
		t.Errorf("the links lead to %s and %s", inner, outer)
	}
}

func TestEditedScriptLeavesItsHardLinksAndBytecode(t *testing.T) {
	const script = "#!/src/out/bin/python3\n"
	files := treeOf(fixtures.Deb().Exec(dist+"/bin/python3", "").Exec(dist+"/bin/a.py", script).
		Exec(dist+"/lib/deep/a.py", script).
		File(dist+"/bin/__pycache__/a.cpython-311.pyc", "").File(dist+"/bin/__pycache__/b.cpython-311.pyc", ""))
	files.Get(dist+"/bin/a.py").LinkSet, files.Get(dist+"/lib/deep/a.py").LinkSet = 1, 1
	fixtures.Must(relocated(t, files, artifact.Linux))(t)
	if files.Get(dist+"/bin/a.py").LinkSet != 0 ||
		!strings.Contains(string(content(t, files, dist+"/lib/deep/a.py")), "'../../bin/python3'") {
		t.Error("two scripts at different depths still share their content")
	}
	if files.Get(dist+"/bin/__pycache__/a.cpython-311.pyc") != nil ||
		files.Get(dist+"/bin/__pycache__/b.cpython-311.pyc") == nil {
		t.Error("want only the edited module's bytecode gone")
	}
}
