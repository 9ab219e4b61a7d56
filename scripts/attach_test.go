package scripts_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/plist"
	"github.com/pkgtool/pkgtool/internal/build/plan"
	"github.com/pkgtool/pkgtool/recipes"
)

const (
	head = `name: acme
version: 2.0.0
maintainer: Acme <releases@example.com>
description: Fleet agent
targets: [linux/all, darwin/arm64]
macos: {identifier: com.example.acme}
`
	script = "#!/bin/sh\necho \"$@\" # and no final newline"
	bundle = "bundle: {src: tree, commands: {acme: bin/run}}\n"
)

// shapes holds recipes that between them reach every part of the library.
var shapes = map[string]string{
	"user":   "users: [{name: acme}]",
	"config": "contents: [{src: conf, dst: /etc/acme/acme.conf, type: config|keep}]",
	"hooks":  "hooks: {before_install: script, after_upgrade: script, before_remove: script, after_purge: script}",
	"everything": `bundle: {src: tree, migrate_from: /opt/acme, env: {PATH: "${BUNDLE}/bin:${PATH}"}, commands: {acme: [bin/run, "a $x"]}}
users: [{name: acme, home: /var/lib/acme}]
scripts: {preinstall: script, postinstall: script, preremove: script, postremove: script}
contents:
  - {src: conf, dst: /etc/acme/acme.env, type: config|keep, file_info: {group: acme, mode: 0640}}
  - {src: conf, dst: /var/lib/acme/seed, file_info: {owner: acme, group: acme}}
  - {src: script, dst: /usr/libexec/acme/ping, packager: deb, file_info: {capabilities: cap_net_raw=ep}}
packages:
  - name: acme-minion
    hooks: {before_install: script, after_install: script, before_upgrade: script, after_upgrade: script,
            after_rollback: script, before_remove: script, after_remove: script, after_purge: script}
    services:
      - name: minion
        command: [acme, "${BUNDLE}/etc"]
        user: acme
        env_file: /etc/acme/acme.env
        health: {command: [acme, ping]}
        busy: {command: [acme, busy]}
`,
}

func planned(t *testing.T, recipe string) ([]*artifact.Artifact, error) {
	t.Helper()
	dir := t.TempDir()
	check(t, os.MkdirAll(dir+"/tree/bin", 0o755))
	check(t, os.WriteFile(dir+"/tree/bin/run", []byte(script), 0o755))
	check(t, os.WriteFile(dir+"/script", []byte(script), 0o755))
	check(t, os.WriteFile(dir+"/conf", []byte("A=1\n"), 0o644))
	check(t, os.WriteFile(dir+"/pkgtool.yaml", []byte(head+recipe), 0o644))
	document, err := recipes.Load(dir+"/pkgtool.yaml", recipes.Options{})
	if err != nil {
		return nil, err
	}
	result, err := plan.Release(t.Context(), document, plan.Options{})
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { check(t, result.Close()) })
	return result.Artifacts, nil
}

// packagesOf gives the top-level package in each format.
func packagesOf(t *testing.T, recipe string) map[artifact.Format]*artifact.Package {
	t.Helper()
	artifacts, err := planned(t, recipe)
	check(t, err)
	packages := map[artifact.Format]*artifact.Package{}
	for _, each := range slices.Backward(artifacts) {
		packages[each.Format] = each.Packages[0]
	}
	return packages
}

func content(t *testing.T, file *artifact.File) string {
	t.Helper()
	if file == nil {
		t.Fatal("the file is not in the package")
	}
	source, err := file.Source.Open()
	check(t, err)
	defer source.Close()
	data, err := io.ReadAll(source)
	check(t, err)
	return string(data)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPlainPackageGetsOnlyItsRawScripts(t *testing.T) {
	for format, pkg := range packagesOf(t, "contents: [{src: conf, dst: /opt/file}]\nscripts: {postinstall: script}") {
		if len(pkg.Scripts) != 1 || string(pkg.Scripts[0].Body) != script || pkg.Files.Len() != 2 || len(pkg.Relations) != 0 {
			t.Errorf("%s: got %d files, relations %v and scripts %+v", format, pkg.Files.Len(), pkg.Relations, pkg.Scripts)
		}
	}
}

func TestAScriptHoldsOnlyWhatItRuns(t *testing.T) {
	pkg := packagesOf(t, shapes["user"]+"\nscripts: {postinstall: script}")[artifact.Deb]
	if len(pkg.Scripts) != 2 || string(pkg.Scripts[1].Body) != script {
		t.Fatalf("want a generated preinst and the raw postinst, got %+v", pkg.Scripts)
	}
	var defined []string
	for line := range strings.Lines(string(pkg.Scripts[0].Body)) {
		if name, found := strings.CutSuffix(line, "() {\n"); found {
			defined = append(defined, name)
		}
	}
	if want := []string{"account_id", "create_user"}; !slices.Equal(defined, want) {
		t.Errorf("preinst defines %q, want %q", defined, want)
	}
}

// generated gives every distinct script of every shape, with a name for it.
func generated(t *testing.T) map[string]string {
	t.Helper()
	names := map[string]string{}
	keep := func(name, text string) {
		if strings.HasPrefix(text, "#!") {
			names[text] = strings.ReplaceAll(name, "/", "_")
		}
	}
	for shape, recipe := range shapes {
		artifacts, err := planned(t, recipe)
		check(t, err)
		for _, each := range artifacts {
			for _, pkg := range each.Packages {
				name := fmt.Sprint(shape, "-", each.Format, "-", pkg.Name, "-")
				for _, script := range pkg.Scripts {
					keep(name+string(script.Kind), string(script.Body))
				}
				for file := range pkg.Files.All() {
					if file.Kind == artifact.Regular {
						keep(name+file.Path, content(t, file))
					}
				}
			}
		}
	}
	return names
}

func TestGeneratedScriptsPassShellcheck(t *testing.T) {
	fixtures.Need(t, "shellcheck")
	dir := t.TempDir()
	arguments := []string{"--norc", "--format=gcc"}
	for text, name := range generated(t) {
		// Every shape's ctl has the same functions, and one takes seconds to check.
		if strings.HasSuffix(name, "_ctl") && !strings.HasPrefix(name, "everything-") {
			continue
		}
		arguments = append(arguments, filepath.Join(dir, name))
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	fixtures.Output(t, "shellcheck", arguments...)
}

// The linker reads shell only roughly, so this reads it in another way.
func TestEveryFunctionIsLinkedWhereItIsCalled(t *testing.T) {
	definition, comment := regexp.MustCompile(`(?m)^(\w+)\(\) [{(]$`), regexp.MustCompile(`(?m)^\s*#.*$`)
	files, err := filepath.Glob("sh/*/*.sh")
	check(t, err)
	linked := map[string]bool{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		for _, match := range definition.FindAllSubmatch(text, -1) {
			linked[string(match[1])] = false
		}
	}
	for text, name := range generated(t) {
		for word := range strings.FieldsFuncSeq(comment.ReplaceAllString(text, ""),
			func(r rune) bool { return strings.ContainsRune(" \t\n();|&", r) }) {
			// A plain word such as "settle" may be an argument.
			if _, known := linked[word]; known && strings.Contains(text, "\n"+word+"() ") {
				linked[word] = true
			} else if known && strings.Contains(word, "_") {
				t.Errorf("%s calls %s, and lacks it", name, word)
			}
		}
	}
	for function, used := range linked {
		if !used {
			t.Errorf("no script uses %s", function)
		}
	}
}

func TestExtraDirectivesAndKeys(t *testing.T) {
	packages := packagesOf(t, bundle+`services:
  - name: acme
    command: [acme, serve]
    start: false
    env: {A: one}
    systemd: {Unit: {After: db.service}, Service: {Restart: always, LimitNOFILE: 4096}}
    launchd: {KeepAlive: true, Nice: 5, EnvironmentVariables: {B: two}}
`)
	_, unit, _ := strings.Cut(content(t, packages[artifact.Deb].Files.Get("/usr/lib/systemd/system/acme.service")), "\n\n")
	if want := `[Unit]
Description=Fleet agent
After=network.target
StartLimitIntervalSec=0
After=db.service

[Service]
StartLimitInterval=0
ExecStart=/opt/acme/bin/acme serve
Environment=A=one
RestartSec=2
TimeoutStopSec=30
Restart=always
LimitNOFILE=4096

[Install]
WantedBy=multi-user.target
`; unit != want {
		t.Errorf("got the unit:\n%s\nwant:\n%s", unit, want)
	}

	type job struct {
		ProgramArguments     []string
		EnvironmentVariables map[string]string
		KeepAlive, Disabled  bool
		Nice                 int
	}
	got, err := plist.Decode[job](
		[]byte(content(t, packages[artifact.Pkg].Files.Get("/Library/LaunchDaemons/com.example.acme.acme.plist"))))
	check(t, err)
	if want := "{[/opt/acme/bin/acme serve] map[A:one B:two] true true 5}"; fmt.Sprint(got) != want {
		t.Errorf("got the job %v, want %s", got, want)
	}
}

func TestRefusals(t *testing.T) {
	for recipe, cause := range map[string]string{
		bundle + "contents: [{src: conf, dst: /opt/acme/ctl}]":                             "/opt/acme/ctl",
		bundle + "contents: [{src: conf, dst: /usr/bin/acme}]":                             "/usr/bin/acme",
		bundle + "contents: [{src: conf, dst: /opt/acme/current/file}]":                    "/opt/acme/current",
		bundle + "contents: [{src: conf, dst: /opt/acme/versions/file}]":                   "/opt/acme/versions",
		bundle + "contents: [{src: conf, dst: /opt/acme/.state/file}]":                     "/opt/acme/.state",
		bundle + "services: [{name: acme, command: [acme], launchd: {Label: other.name}}]": "Label",
		"bundle: {src: tree, prefix: /}":                                                   "prefix",
		"bundle: {src: tree, prefix: /usr}":                                                "prefix",
		"bundle: {src: tree, prefix: /opt/}":                                               "prefix",
		"bundle: {src: tree, prefix: /opt/acme/..}":                                        "prefix",
		"bundle: {src: tree, migrate_from: /usr/lib}":                                      "migrate_from",
	} {
		if _, err := planned(t, recipe); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want a mistake that names %q", recipe, err, cause)
		}
	}
}
