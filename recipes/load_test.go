package recipes

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

const everyKey = `name: acme
version: 3006.10
maintainer: Zoë <z@example.com>
description: |
  Fleet agent
  Costs $5 in $HOME.
targets: [linux/amd64, darwin/arm64]
supports: [debian-11, macos-12]
bundle:
  src: tree
  env: {PATH: "${BUNDLE}/bin:${PATH:-/usr/bin}"}
  commands:
    acme: [bin/acme, 1.10, "${BUNDLE}/a.py", "$${HOME}", $$HOME, null, ""]
users: [{name: acme, home: /var/lib/acme/}]
services:
  - name: acme
    command: [acme, serve]
    health: {command: [acme, ping]}
    systemd: {After: [a.target, b.target], ExecReload: /bin/kill $MAINPID, install: {Alias: b.service}}
    launchd: {Nice: 5, Umask: 022, LowPriorityIO: true, UserName: "7", KeepAlive: {Crashed: false}}
contents:
  - {src: agent.conf, dst: etc/acme/, type: config|keep, file_info: {mode: 0640}}
depends: ["libc6 >= 2.28"]
hooks: {after_upgrade: ok.sh}
macos: {identifier: com.example.acme}
deb: {compression: "zstd:19", fields: {Bugs: x}}
packages:
  - {name: acme-extra, commands: {extra: bin/acme}}
`

func TestResolvedValues(t *testing.T) {
	document := load(t, everyKey, environment("HOME=/root", "PATH=/ci"))
	equal(t, len(document.Recipes), 3)
	equal(t, len(document.Notes), 0)
	deb, pkg := document.Recipes[0], document.Recipes[2]
	equal(t, deb.Version.String(), "3006.10-1")
	equal(t, deb.Description, "Fleet agent\nCosts $5 in $HOME.")
	equal(t, fmt.Sprintln(deb.Bundle.Prefix, deb.Bundle.Keep, deb.Users), "/opt/acme 2 [{acme /var/lib/acme}]\n")
	equal(t, fmt.Sprintf("%q", deb.Commands[0].Command),
		`["bin/acme" "1.10" "${BUNDLE}/a.py" "${HOME}" "$HOME" "null" ""]`)
	equal(t, fmt.Sprint([]artifact.Segment(deb.Bundle.Env[0].Value)), "[{BUNDLE } { /bin:} {PATH /usr/bin}]")
	_, literal := deb.Commands[0].Command[3].Literal()
	equal(t, literal, true)

	service := deb.Services[0]
	equal(t, fmt.Sprintln(service.User, service.Start, service.Restart, service.Rollback, service.Health.Timeout),
		"root true auto true 30s\n")
	equal(t, fmt.Sprint(service.Systemd.Directives),
		"[{Unit After a.target} {Unit After b.target} {Service ExecReload /bin/kill $MAINPID} {Install Alias b.service}]")
	equal(t, fmt.Sprint(pkg.Services[0].Launchd.Keys),
		"[{Nice integer  5 false []} {Umask integer  18 false []} {LowPriorityIO bool  0 true []} "+
			"{UserName string 7 0 false []} {KeepAlive dict  0 false [{Crashed bool  0 false []}]}]")

	equal(t, deb.Contents[0].Dst, "/etc/acme/")
	equal(t, deb.Contents[0].FileInfo, FileInfo{Mode: Mode{0o640, true}})
	equal(t, string(deb.Hooks.AfterUpgrade.Data), "#!/bin/sh\ntrue\n")
	extra := deb.Packages[0]
	equal(t, fmt.Sprintln(extra.Description == deb.Description, *extra.Deb.Compression.Level, len(extra.Depends),
		len(extra.Services)), "true 19 0 0\n")
}

func TestOtherSavingsGiveTheSameRecipe(t *testing.T) {
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(everyKey)
	if err != nil {
		t.Fatal(err)
	}
	want := load(t, everyKey, Options{})
	for name, saved := range map[string]string{
		"BOM": "\ufeff" + everyKey, "CRLF": strings.ReplaceAll(everyKey, "\n", "\r\n"), "UTF-16": wide,
		"no-break space":   strings.Replace(everyKey, "[acme, ping]", "[acme,\u00a0ping]", 1),
		"no final newline": strings.TrimSpace(everyKey), "final marker": everyKey + "---\n",
	} {
		if got := load(t, saved, Options{}); !reflect.DeepEqual(got, want) {
			t.Errorf("%s changes the recipe", name)
		}
	}
}

func TestModes(t *testing.T) {
	recipe := func(mode string) string {
		return head + "contents: [{src: agent.conf, dst: /a, file_info: {mode: " + mode + "}}]\n"
	}
	for text, want := range map[string]artifact.Mode{
		"644": 0o644, "0644": 0o644, `"0644"`: 0o644, "0o644": 0o644, "4555": 0o4555, "04755": 0o4755, "1777": 0o1777,
		"000": 0, "0420": 0o420, "400": 0o400, "440": 0o440, "600": 0o600, "604": 0o604, "111": 0o111, "1733": 0o1733,
	} {
		equal(t, first(t, recipe(text)).Contents[0].FileInfo.Mode, Mode{want, true})
	}
	for text, want := range map[string]string{
		"420": "write 0644", "493": "write 0755", "384": "write 0600", "416": "write 0640", "2541": "write 4755",
		"0": "octal digits", "0x1a4": "octal digits", "644.0": "octal digits", "rwx": "octal digits",
		"17777": "octal digits", "0649": "octal digits",
	} {
		refused(t, recipe(text), Options{}, want)
	}
}

func TestVariables(t *testing.T) {
	options := environment("A=env", "B=env", "EMPTY=", "OS=Windows_NT", "LINE=x\r\n", "TRICK=${A}")
	options.Set = map[string]string{"A": "set"}
	for text, want := range map[string]string{
		"${A} ${B}": "set env", "$B": "env", "$B $5 $": "$B $5 $", "$${B}": "${B}", "a${EMPTY}": "a", "${EMPTY:-d}": "d",
		"${C:-${B}}": "env", "${B:-${C}}": "env", "${OS}/${ARCH}/${FORMAT}": "linux/amd64/deb", "${LINE}": "x",
		"${TRICK}": "${A}",
	} {
		equal(t, load(t, head+"vendor: '"+text+"'\n", options).Recipes[0].Vendor, want)
	}
	r := first(t, head+`contents:
  - {src: $N.conf, dst: /etc/$N, expand: true, file_info: {owner: "${N}", mode: "${M}"}}
arch: ${ARCH}
mtime: ${WHEN}
`, "N=agent", "M=600", "ARCH=aarch64", "WHEN=2024-01-05")
	c := r.Contents[0]
	equal(t, fmt.Sprintln(c.Src.Path, c.Dst, c.FileInfo.Owner, c.FileInfo.Mode.Bits, r.Target),
		"agent.conf /etc/agent agent 0600 linux/arm64\n")
	equal(t, r.MTime.UTC(), time.Date(2024, 1, 5, 0, 0, 0, 0, time.UTC))
}

func TestVersionKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"version: 2024.01.05": "2024.01.05-1", "version: 1.10": "1.10-1", "version: 010": "010-1", "version: 1e3": "1e3-1",
		"version: v1.2.3\nepoch: 2\nrelease: 3.el9\nprerelease: beta-1\nversion_metadata: git": "2:1.2.3~beta.1+git-3.el9",
		"version: 1.0rc1-2ubuntu1\nversion_schema: none":                                       "1.0rc1-2ubuntu1",
	} {
		equal(t, first(t, "name: acme\n"+keys+"\n").Version.String(), want)
	}
}

func TestRelations(t *testing.T) {
	for text, want := range map[string]string{
		"foo >= 1.0": "[{ [foo >= 1.0]}]", "foo>=1.0": "[{ [foo >= 1.0]}]", "foo (>= 1.0)": "[{ [foo >= 1.0]}]",
		"foo(>=1.0)":                "[{ [foo >= 1.0]}]",
		"libstdc++6 (<< 2:1~rc1-3)": "[{ [libstdc++6 < 2:1~rc1-3]}]", "a, b == 1": "[{ [a]} { [b = 1]}]", "${NONE:-}": "[]",
		"a (>= 1) | b": "[{ [a >= 1 b]}]", "(a >= 1 or b)": "[{ [a >= 1 b]}]",
	} {
		for _, r := range load(t, head+"depends: ['"+text+"']\n", Options{}).Recipes {
			equal(t, fmt.Sprint(r.Depends), want)
		}
	}
	deb := first(t, head+"deb: {predepends: [a], fields: {Pre-Depends: 'b (>= 1)', Bugs: x}}\n").Deb
	equal(t, fmt.Sprint(deb.Predepends, deb.Fields), "[{ [a]} { [b >= 1]}] [{Bugs x}]")
	rpm := load(t, head+"overrides: {rpm: {depends: ['libc.so.6(GLIBC_2.28)(64bit)', 'perl(A::B) >= 1', "+
		"'(a if (b or c))', /bin/sh]}}\n", Options{}).Recipes[1]
	equal(t, fmt.Sprint(rpm.Depends),
		"[{ [libc.so.6(GLIBC_2.28)(64bit)]} { [perl(A::B) >= 1]} { [(a if (b or c))]} { [/bin/sh]}]")
}

func TestOverridesAndAnchors(t *testing.T) {
	document := load(t, head+`depends: [a]
suggests: [s]
scripts: {preinstall: ok.sh}
contents:
  - &file {src: agent.conf, dst: /a, type: config}
  - {<<: *file, dst: /b, packager: rpm}
overrides:
  deb:
  rpm: {depends: [b], suggests: [], scripts: {postinstall: ok.sh}}
`, Options{})
	var got []string
	for _, r := range document.Recipes {
		last := r.Contents[len(r.Contents)-1]
		got = append(got, fmt.Sprintln(r.Depends, r.Suggests, r.Scripts.PreInstall.Given(),
			r.Scripts.PostInstall.Given(), last.Dst, last.Type.Role))
	}
	equal(t, strings.Join(got, ""), "[{ [a]}] [{ [s]}] true false /a config\n[{ [b]}] [] true true /b config\n")
}

func TestOnlyWhatIsBuiltNeedsItsInputs(t *testing.T) {
	document := load(t, head+`arch: ${UNSET}
contents: [{src: gone, dst: /a, packager: rpm}, {src: gone, dst: /b, packager: apk}]
rpm: {signature: {key_file: "${UNSET}"}}
macos: {welcome: gone.txt}
apk: {anything: 1}
overrides: {rpm: {scripts: {preinstall: gone.sh}}}
`, Options{
		Targets: []artifact.Target{{OS: artifact.Linux, Arch: artifact.ARM64}}, Formats: []artifact.Format{artifact.Deb},
		Set: map[string]string{"SPARE": "1"},
	})
	equal(t, len(document.Recipes), 1)
	equal(t, strings.Join(document.Notes, "\n"),
		`pkgtool does not build apk packages, so the recipe's apk settings are passed over
pkgtool.yaml:6:8: macos is only for darwin packages, and no target gives one
--set SPARE has no effect: the recipe has no ${SPARE}`)
}

func TestUniversalSources(t *testing.T) {
	const recipe = head + "targets: [darwin/universal]\nmacos: {identifier: a.b}\nbundle: {src: '%s'}\n"
	equal(t, first(t, fmt.Sprintf(recipe, "build/${OS}-${ARCH}")).Bundle.Src.For(artifact.ARM64).Path,
		"build/darwin-arm64")
	equal(t, first(t, fmt.Sprintf(recipe, "tree")).Bundle.Src.For(artifact.ARM64).Path, "tree")
	refused(t, fmt.Sprintf(recipe, "out/${ARCH}"), Options{}, `"out/amd64" does not exist, nor does "out/arm64"`)
}

func TestSigningKeys(t *testing.T) {
	document := load(t, head+
		"deb: {signature: {key_file: secret.key}}\nrpm: {signature: {key_env: KEY}}\npackages: [{name: b}]\n",
		environment("KEY=a2V5\n", "NFPM_PASSPHRASE=any", "NFPM_RPM_PASSPHRASE=own"))
	deb, rpm := document.Recipes[0].Packages[0].Deb.Signature, document.Recipes[1].RPM.Signature
	equal(t, string(deb.Secret)+string(deb.Password)+string(rpm.Secret)+string(rpm.Password), "keyanykeyown")
}

func TestLoadPolicyNeedsNothingElse(t *testing.T) {
	const rest = "name: ${UNSET}\nbundle: {src: gone}\nsupports: [el-8]\n"
	policy, err := LoadPolicy(project(t,
		rest+"verify: {waive: [{rule: unreadable, reason: known}], require: [{path: a, os: linux}]}\n"), Options{})
	equal(t, fmt.Sprint(policy, err), "{[el-8] [{a linux}] [{unreadable  known}] []} <nil>")
	for _, typo := range []string{"verfy: {}", "verify: {wave: []}", "verify: {waive: [{rule: unreadable}]}"} {
		if _, err := LoadPolicy(project(t, rest+typo), Options{}); err == nil {
			t.Errorf("%s was accepted", typo)
		}
	}
}

func TestSchemaDescribesEveryKey(t *testing.T) {
	type object struct {
		Properties  map[string]struct{ Description string }
		Required    []string
		Definitions map[string]object `json:"$defs"`
	}
	var root object
	if text, err := Schema(); err != nil || json.Unmarshal(text, &root) != nil {
		t.Fatalf("%v: %s", err, text)
	}
	equal(t, fmt.Sprint(root.Required, root.Definitions["RecipeOverride"].Required), "[name version] []")
	root.Definitions["root"] = root
	for name, definition := range root.Definitions {
		for key, property := range definition.Properties {
			if property.Description == "" {
				t.Errorf("%s.%s has no description", name, key)
			}
		}
	}
}

func TestNoKeyIsIgnoredInSilence(t *testing.T) {
	for keys, want := range map[string]string{
		"services: [{name: a, command: /bin/a, systemd: {file: ok.sh}}]":       "beside ok.sh, this key is only for darwin",
		"services: [{name: a, command: /bin/a, launchd: {Nice: 1}}]":           "launchd is only for darwin",
		"contents: [{src: a, dst: /a, type: symlink, file_info: {mode: 755}}]": "no mode of its own",
		"contents: [{src: a, dst: /a, type: ghost}]":                           "src is not read",
		"contents: [{src: a, dst: /a, packager: pkg}]":                         "only for pkg",
		"overrides: {pkg: {vendor: a}}":                                        "overrides.pkg is only for pkg",
		"deb: {signature: {key_file: '${KEY:-}'}}":                             "signs nothing",
		"platform: darwin\nmacos: {identifier: a.b}\ndepends: [a]":             "depends is only for linux",
	} {
		if notes := load(t, head+keys+"\n", Options{}).Notes; len(notes) != 1 || !strings.Contains(notes[0], want) {
			t.Errorf("%s: got %q, want %q", keys, notes, want)
		}
	}
}
