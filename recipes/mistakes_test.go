package recipes

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

func TestEveryMistakeIsReportedOnce(t *testing.T) {
	refused(t, `name: acme
version: ${VERSION}
maintaner: Acme <a@example.com>
targets: [linux/amd64, linux/arm64, linux/amd46]
bundle:
  src: biuld/${OS}-${ARCH}
  keep: two
contents:
  - src: agent.cnf
    dts: /etc/acme/agent.conf
    file_info: {mode: 493}
`, Options{},
		"pkgtool.yaml:2:10: the variable VERSION is not set ... --set VERSION=",
		`pkgtool.yaml:3:1: unknown key "maintaner"; did you mean "maintainer"?`,
		`pkgtool.yaml:4:37: unknown target "linux/amd46"; did you mean "amd64"?`,
		`pkgtool.yaml:6:8: "biuld/linux-amd64" does not exist, nor does "biuld/linux-arm64"; did you mean "build/`,
		`pkgtool.yaml:7:9: keep cannot be "two"`,
		`pkgtool.yaml:9:10: "agent.cnf" does not exist; did you mean "agent.conf"?`,
		`pkgtool.yaml:10:5: unknown key "dts"; did you mean "dst"?`,
		"pkgtool.yaml:11:23: ... write 0755",
	)
}

func TestOneMistake(t *testing.T) {
	const bundle = "bundle: {src: tree, commands: {acme: bin/acme}}\n"
	for _, c := range [][2]string{
		{"name: other", `:3:1: duplicate key "name" ... line 1`},
		{"dependencies: [a]", `did you mean "depends"?`},
		{"prefix: /opt/acme", `move it under "bundle"`},
		{"depends: libc6", `:3:10: depends must be a list ... ["libc6"]`},
		{"vendor: [a]", "must be a single value"},
		{"bundle: tree", "must be a mapping"},
		{"vendor: !secret x", "YAML tag"},
		{"vendor: {{ .Env.X }}", "a key must be plain text"},
		{"---\nname: b", ":4:1: a second YAML document"},
		{"deb:\n\tarch: x", ":4:1: not valid YAML ... not tabs"},
		{"depends: [a, ${X}]", ":3: ... put quotes"},
		{"vendor: Caf\xe9 Ltd", ":3: ... UTF-8"},
		{`vendor: "a\nPre-Depends: evil"`, "must be one line"},
		{`description: "a\e[0m"`, "control character"},
		{"```", "Markdown code fence"},
		{"deb:\n  arch:\u00a0a\n  fields: {}", "no-break spaces"},
		{"contents: [{src: agent.conf, dst: “/etc/a”}]", "curly quotes"},
		{"bundle: {src: tree, env: {A: x,y}}", "y has no value"},
		{"vendor: ${A:?}", "is not a variable ... $${"},
		{"vendor: ${A", "is not a variable"},
		{"vendor: ${BUNDLE}", "only in commands"},
		{"vendor: ${ARHC}", "did you mean ${ARCH}?"},
		{"arch: amd46", `did you mean "amd64"?`},
		{"platform: windows", "use one of: linux, darwin"},
		{"targets: [linux/universal]", "unknown target"},
		{"targets: [linux/amd64, linux/x86_64]", "listed twice"},
		{"targets: [linux/amd64]\narch: arm64", "both given"},
		{"targets: [darwin/arm64]", `"macos.identifier" is missing`},
		{"targets: [darwin/arm64]\nmacos: {identifier: acme}", "reverse domain name"},
		{"supports: [debian-99]", "debian-99 ... debian-11"},
		{"verify: {waive: [{rule: unredable, reason: x}]}", `did you mean "unreadable"?`},
		{"verify: {waive: [{rule: unreadable}]}", `"reason" is missing`},
		{"verify: {waive: [{rule: unreadable, reason: ' '}]}", "reason cannot be"},
		{"overrides: {dep: {}}", `did you mean "deb"?`},
		{"overrides: {rpm: {depnds: [a]}}", `did you mean "depends"?`},
		{"overrides: {deb: {rpm: {group: x}}}", "only for rpm"},
		{"overrides: {deb: {targets: [linux/all]}}", `unknown key "targets"`},
		{"epoch: x", "whole number"},
		{"release: 1-2", `release cannot be "1-2"`},
		{"mtime: 01/02/2024", "write 2024-01-31"},
		{"depends: ['a >= v1']", "write its version"},
		{"depends: ['a 1.0']", `"name >= 1.0"`},
		{"depends: ['a = $VERSION']", "write ${VERSION}"},
		{"depends: [/bin/sh]", "move it to overrides.rpm"},
		{"depends: ['(a if b)']", "move it to overrides.rpm"},
		{"depends: ['python3:any']", "move it to overrides.deb"},
		{"provides: ['a | b']", "no alternatives"},
		{"deb: {compression: zstd:99}", "1 to 22"},
		{"deb: {compression: zstandard}", "use one of: gzip"},
		{"deb: {fields: {Version: 2}}", "set version instead"},
		{"scripts: {preinstall: $EMPTY}", "$EMPTY is empty"},
		{"services: [{name: a, user: acme, systemd: {file: ok.sh}}]", "does not name the user acme"},
		{"services: [{name: a, systemd: {file: ''}}]", `"command" is missing`},
		{"deb: {triggers: {interest: [a b]}}", "not a trigger"},
		{"deb: {signature: {key_env: KEY}}", "KEY is not set"},
		{"deb: {signature: {key_file: secret.key, type: boss}}", "origin, maint, archive"},
		{"rpm: {signature: {key_id: 0123456789abcdef}}", "no signing key"},
		{"contents: [{src: agent.conf}]", `"dst" is missing`},
		{"contents: [{dst: /a}]", `"src" is missing`},
		{"contents: [{src: '*.txt', dst: /a/}]", "matches no file"},
		{"contents: [{src: '*.conf', dst: /a/}]\ndisable_globbing: true", `"*.conf"`},
		{`contents: [{src: 'tree\bin', dst: /a}]`, "forward slashes"},
		{"contents: [{src: agent.conf, dst: /opt/../etc/x}]", "write /etc/x"},
		{"contents: [{src: agent.conf, dst: /a, type: confg}]", `did you mean "config"?`},
		{"contents: [{src: agent.conf, dst: /a, packager: dbe}]", `did you mean "deb"?`},
		{"contents: [{src: agent.conf, dst: /a, mode: 0644}]", `move it under "file_info"`},
		{"contents: [{src: agent.conf, dst: /a, file_info: {owner: 1000}}]", "numeric IDs"},
		{"contents: [{src: agent.conf, dst: /a, file_info: {capabilities: cap_net_rwa=ep}}]", "did you mean cap_net_raw?"},
		{"contents: [{src: '${EMPTY}/etc', dst: /a}]", "${EMPTY} is empty"},
		{"contents: [{src: agent.conf, dst: '${EMPTY}'}]", "dst cannot be"},
		{"scripts: {postinstall: broken.sh}", ":3:24: broken.sh:2:10: syntax error"},
		{"scripts: {postinstall: bashism.sh}", "#!/bin/bash"},
		{"hooks: {after_upgrade: merged.py}", "merged.py:2: ... merge conflict"},
		{"hooks: {after_upgrade: crlf.sh}", "CRLF"},
		{"hooks: {after_upgrade: tree}", "is a directory"},
		{"bundle: {src: tree, prefix: opt/acme}", "absolute"},
		{"bundle: {src: tree, prefix: /tmp/acme}", "do not last"},
		{"bundle: {src: tree, prefix: '/opt/a:b'}", "colon"},
		{"bundle: {src: tree, migrate_from: /usr/lib}", "other software shares"},
		{"bundle: {src: tree, keep: 0}", "1 or more"},
		{"bundle: {src: tree, exclude: ['[']}", "not a pattern"},
		{"bundle: {src: tree, env: {A-B: x}}", "valid name"},
		{"bundle: {src: tree, env: {A: '${TOKEN}'}}", "environment is not read ... $${TOKEN}"},
		{"bundle: {src: tree, commands: {a: [x, $TOKEN]}}", "write $$TOKEN"},
		{"bundle: {src: tree, commands: {../a: x}}", "valid name"},
		{"bundle: {src: tree, commands: {a: []}}", "names no program"},
		{"commands: {a: bin/a}", "no bundle"},
		{bundle + "users: [{name: acme, home: /opt/acme/home}]", "overlaps the prefix"},
		{"users: [{name: acme, home: /var/lib}]", "use /var/lib/acme"},
		{"users: [{name: u}]\npackages: [{name: b, users: [{name: u, home: /srv/u}]}]", "different homes"},
		{"users: [{name: -r}]", "cannot be named"},
		{bundle + "services: [{name: a, command: [acmee]}]", `did you mean "acme"?`},
		{bundle + "services: [{name: a, command: acme serve}]", "write [acme, serve]"},
		{bundle + "services: [{name: a, command: acme, stop_timeout: 30}]", "30s or 30m"},
		{bundle + "services: [{name: a, command: acme, restart: always}]", "auto, deferred, never"},
		{bundle + "services: [{name: a, command: acme, env: {PATH: '${PATH}'}}]", "PATH is not set"},
		{bundle + "services: [{name: a.service, command: acme}]", "write a"},
		{bundle + "services: [{name: a, command: acme, systemd: {file: ok.sh, Nice: 5}}]", "put it in that file"},
		{bundle + "services: [{name: a, command: acme, systemd: {fiel: x}}]", `unknown key "fiel"`},
		{"services: [{name: a}]", `"command" is missing`},
		{"services: [{name: a, command: [/bin/a, '${BUNDLE}']}]", "without a bundle"},
		{"packages: [{name: acme}]", `two packages are named "acme"`},
		{"packages: [{name: Acme_Extra}]", "as in acme-extra"},
		{bundle + "packages: [{name: b, commands: {acme: bin/acme}}]", `two commands are named "acme"`},
	} {
		t.Run(c[1], func(t *testing.T) {
			refused(t, head+c[0]+"\n", environment("EMPTY=", "TOKEN=secret", "PATH=/ci/bin"), c[1])
		})
	}
}

func TestSharedPrefixesAreRefused(t *testing.T) {
	for _, prefix := range []string{"/", "/usr", "/opt", "/opt/", "//usr/./local", "/var/lib", "/etc", "/Applications"} {
		refused(t, head+"bundle: {src: tree, prefix: "+prefix+"}\n", Options{}, "other software shares")
	}
}

func TestBadVersions(t *testing.T) {
	for text, want := range map[string]string{
		"main": "start with a digit", "2024-01-05": "write 2024.01.05", "v$VERSION": "write ${VERSION}",
		"''": "give it a value", "1.0-2\nrelease: 3": "already ends with a release",
	} {
		refused(t, "name: acme\nversion: "+text+"\n", Options{}, want)
	}
	refused(t, "vendor: a\n", Options{}, `:1:1: the key "name" is missing`, `:1:1: the key "version" is missing`)
}

func TestSetCannotChangeABuiltIn(t *testing.T) {
	refused(t, head+"vendor: ${ARCH}\n", Options{Set: map[string]string{"ARCH": "arm64"}}, "--target")
}

func TestSecretsStayOutOfMessages(t *testing.T) {
	const secret = "hunter2"
	for _, key := range []string{
		"key_env: $KEY", "key_env: KEY", "key_file: $ARMOUR", "key_file: $LONG", "key_file: secret.key, password_env: $KEY",
	} {
		_, err := Load(project(t, head+"deb: {signature: {"+key+"}}\n"),
			environment("KEY="+secret, "ARMOUR=-----BEGIN \n"+secret, "LONG="+strings.Repeat(secret, 40)))
		if err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestLimits(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	refused(t, bomb, Options{}, "use fewer aliases")
	refused(t, "a: &a [*a]\n", Options{}, "alias")
	refused(t, head+"vendor: "+strings.Repeat("${A:-", 100)+strings.Repeat("}", 100)+"\n", Options{}, "not a variable")
	refused(t, "", Options{}, ":1:1: the recipe is empty")
	if _, err := Load(project(t, strings.Repeat("#", maxRecipeSize+1)), Options{}); err == nil ||
		!strings.Contains(err.Error(), "limit of") {
		t.Errorf("got %v", err)
	}
}

func TestAFormatThatNoTargetGives(t *testing.T) {
	_, err := Load(project(t, head), Options{Formats: []artifact.Format{artifact.Pkg}})
	if err == nil || !strings.Contains(err.Error(), "darwin gives pkg") {
		t.Errorf("got %v", err)
	}
}

// Whatever stands in place of any one value, the result is a recipe or mistakes with positions.
func TestEveryValueOfTheWrongKind(t *testing.T) {
	name := project(t, everyKey)
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(everyKey), &root); err != nil {
		t.Fatal(err)
	}
	var visit func(n *yaml.Node)
	visit = func(n *yaml.Node) {
		for i, child := range n.Content {
			if n.Kind == yaml.MappingNode && i%2 == 0 {
				continue
			}
			for _, wrong := range []string{"~", `""`, "[]", "[[]]", "[~]", "{}", "{a: ~}", "${UNSET}", `"${UNSET:-}"`} {
				n.Content[i] = &yaml.Node{Kind: yaml.ScalarNode, Value: "HOLE"}
				text, _ := yaml.Marshal(&root)
				recipe := strings.Replace(string(text), "HOLE", wrong, 1)
				if err := os.WriteFile(name, []byte(recipe), 0o644); err != nil {
					t.Fatal(err)
				}
				_, err := Load(name, Options{})
				mistakes, _ := errors.AsType[Mistakes](err)
				if err != nil && (len(mistakes) == 0 || mistakes[0].Position.Line == 0) {
					t.Errorf("%v\nin:\n%s", err, recipe)
				}
			}
			n.Content[i] = child
			visit(child)
		}
	}
	visit(root.Content[0])
}

func FuzzLoad(f *testing.F) {
	leavesDirectory := regexp.MustCompile(`(^|[^a-z])/+|\.\.+|\\`)
	f.Add(everyKey)
	f.Add(head + "a: &a {b: c}\ndeb: {<<: [*a]}\noverrides: {rpm: {contents: [{src: a, dst: b, expand: true}]}}")
	f.Fuzz(func(t *testing.T, recipe string) {
		// Paths stay inside the test's directory.
		recipe = leavesDirectory.ReplaceAllString(recipe, "${1}x")
		name := t.TempDir() + "/pkgtool.yaml"
		if err := os.WriteFile(name, []byte(recipe), 0o644); err != nil {
			t.Fatal(err)
		}
		if document, err := Load(name, Options{}); err == nil && document.Recipes[0].Name == "" {
			t.Error("a recipe with no name was accepted")
		}
	})
}
