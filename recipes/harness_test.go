package recipes

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const head = "name: acme\nversion: 1.0\n"

// project writes a recipe beside a few sources, and makes that the working directory.
func project(t testing.TB, recipe string) string {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"pkgtool.yaml": recipe, "agent.conf": "a=1\n", "tree/bin/acme": "#!/bin/sh\n", "ok.sh": "#!/bin/sh\ntrue\n",
		"build/darwin-amd64/bin/acme": "", "build/darwin-arm64/bin/acme": "", "secret.key": "key",
		"broken.sh": "#!/bin/sh\nif true; then\n", "bashism.sh": "#!/bin/sh\na=(1 2)\n", "crlf.sh": "#!/bin/sh\r\ntrue\r\n",
		"merged.py": "#!/usr/bin/python3\n<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> main\n",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return "pkgtool.yaml"
}

func environment(pairs ...string) Options {
	return Options{LookupEnv: func(name string) (string, bool) {
		for _, pair := range pairs {
			if value, found := strings.CutPrefix(pair, name+"="); found {
				return value, true
			}
		}
		return "", false
	}}
}

func load(t *testing.T, recipe string, options Options) *Document {
	t.Helper()
	document, err := Load(project(t, recipe), options)
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, recipe)
	}
	return document
}

// first gives a recipe as it is for its first target and format.
func first(t *testing.T, recipe string, env ...string) *Recipe {
	t.Helper()
	return load(t, recipe, environment(env...)).Recipes[0]
}

// refused wants exactly these mistakes. Each is a position and phrases, parted by " ... ".
func refused(t *testing.T, recipe string, options Options, want ...string) {
	t.Helper()
	_, err := Load(project(t, recipe), options)
	mistakes, _ := errors.AsType[Mistakes](err)
	if len(mistakes) != len(want) {
		t.Errorf("got:\n%v\nwant:\n%s\nin:\n%.400s", err, strings.Join(want, "\n"), recipe)
		return
	}
	for i, mistake := range mistakes {
		for phrase := range strings.SplitSeq(want[i], " ... ") {
			if !strings.Contains(mistake.Error(), phrase) || mistake.Fix == "" {
				t.Errorf("got %q, want %q and a fix", mistake, want[i])
			}
		}
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
