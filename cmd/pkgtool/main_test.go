package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/pkgtool/pkgtool/fixtures"
)

// TestMain puts this test program on PATH as pkgtool.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pkgtool": main})
}

// TestScenarios runs testdata/*.txtar, which have three commands of ours:
//
//	exits STATUS PROGRAM ARG...   runs a program, which must end with that status
//	code FIXTURE PATH             saves one of the linked fixtures
//	need PROGRAM...               skips, or fails in CI, without these
func TestScenarios(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[testingKey{}] = env.T()
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				if status := strconv.Itoa(statusOfRun(ts.Exec(args[1], args[2:]...))); status != args[0] {
					ts.Fatalf("exit status %s, want %s", status, args[0])
				}
			},
			"code": func(ts *testscript.TestScript, _ bool, args []string) {
				ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(args[1])), 0o755))
				ts.Check(os.WriteFile(ts.MkAbs(args[1]), fixtures.Binary(args[0]), 0o755))
			},
			"need": func(ts *testscript.TestScript, _ bool, args []string) {
				fixtures.Need(ts.Value(testingKey{}).(testing.TB), args...)
			},
		},
	})
}

type testingKey struct{}

func statusOfRun(err error) int {
	if exit, exited := errors.AsType[*exec.ExitError](err); exited {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}

// pkgtool prepares a run of the command in dir.
func pkgtool(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	command := exec.CommandContext(t.Context(), "pkgtool", args...)
	command.Dir = dir
	return command
}

// expect runs a command that must end with a status, and returns all that it printed.
func expect(t *testing.T, status int, command *exec.Cmd) string {
	t.Helper()
	output, err := command.CombinedOutput()
	if statusOfRun(err) != status {
		t.Fatalf("%s: %v, want exit status %d\n%s", command, err, status, output)
	}
	return string(output)
}

func writeFile(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o755)); err != nil {
		t.Fatal(err)
	}
}
