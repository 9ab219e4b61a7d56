package scripts_test

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/build"
	"github.com/pkgtool/pkgtool/internal/build/plan"
	"github.com/pkgtool/pkgtool/internal/cli/progress"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/recipes"
	"github.com/pkgtool/pkgtool/verify"
)

const verifiedHead = `name: acme
version: "2.0"
maintainer: Acme <releases@example.com>
description: Fleet agent
license: MIT
targets: [linux/amd64, darwin/arm64]
macos: {identifier: com.example.acme}
`

const verifiedBundle = `bundle:
  src: ${OS}
  migrate_from: /opt/acme
  commands:
    acme: [bin/python3, -I, "${BUNDLE}/agent.py"]
services:
  - {name: acme, command: [acme, serve], health: {command: [acme, ping]}, busy: {command: [acme, busy]}}
`

// findingsOfBuild builds a recipe whose hooks and raw scripts are hook.sh. It
// gives each format's findings as "SEVERITY RULE".
func findingsOfBuild(t *testing.T, recipe, hook string, previous ...string) (map[string]string, *verify.Report) {
	t.Helper()
	dir := t.TempDir()
	files := map[string][]byte{
		"pkgtool.yaml": []byte(verifiedHead + recipe), "hook.sh": []byte("#!/bin/sh\nset -e\n" + hook + "\n"),
		"linux/bin/python3": fixtures.Binary("elf/static-amd64"), "darwin/bin/python3": fixtures.Binary("macho/plain-arm64"),
		"linux/agent.py": nil, "darwin/agent.py": nil,
	}
	for name, data := range files {
		if err := os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	document, err := recipes.Load(filepath.Join(dir, "pkgtool.yaml"), recipes.Options{})
	if err != nil {
		t.Fatal(err)
	}
	planned, err := plan.Release(t.Context(), document, plan.Options{Now: fixtures.BuildTime, ScratchDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	defer planned.Close()
	result, err := build.Build(t.Context(), planned.Artifacts, build.Options{
		OutputDir: filepath.Join(dir, "dist"), Verify: verify.Options{ScratchDir: dir, Previous: previous},
		Progress: progress.New(io.Discard, false),
	})
	if err != nil {
		t.Fatal(err)
	}
	found := map[string]string{}
	for _, finding := range result.Report.Findings {
		kind := strings.TrimPrefix(filepath.Ext(finding.Artifact), ".")
		found[kind] = strings.TrimSpace(fmt.Sprint(found[kind], " ", finding.Severity, " ", finding.Rule))
	}
	return found, result.Report
}

func TestGeneratedScriptsPassEveryRule(t *testing.T) {
	const hooks = `hooks: {before_install: hook.sh, after_install: hook.sh, before_upgrade: hook.sh, after_upgrade: hook.sh,
  before_remove: hook.sh, after_remove: hook.sh, after_purge: hook.sh}
scripts: {preinstall: hook.sh, postinstall: hook.sh}
users: [{name: acme, home: /var/lib/acme}]
`
	const config = "contents: [{src: hook.sh, dst: /etc/acme/env, type: config|keep}]\n"
	for name, recipe := range map[string]string{
		"a bundle":   verifiedBundle,
		"hooks only": hooks + config,
		"everything": verifiedBundle + "  - {name: quiet, command: [acme], user: acme, restart: never, env_file: " +
			"/etc/acme/env}\n" + hooks + config +
			"packages: [{name: acme-extra, commands: {extra: bin/python3}, services: [{name: extra, command: " +
			"[extra], restart: deferred}]}]\n",
		"no bundle": "contents: [{src: \"${OS}/bin/python3\", dst: /usr/local/bin/acmed}]\nservices: [{name: acme, " +
			"command: [/usr/local/bin/acmed], user: acme}]\n" + hooks,
	} {
		t.Run(name, func(t *testing.T) {
			if found, report := findingsOfBuild(t, recipe, "echo done"); len(found) > 0 {
				t.Errorf("got %+v", report.Findings)
			}
		})
	}
}

func TestFaultsInsideGeneratedScriptsAreFound(t *testing.T) {
	const all, linux = "deb rpm pkg", "deb rpm"
	for name, c := range map[string]struct{ recipe, hook, want, formats string }{
		"a hook runs a missing file": {
			"hooks: {after_upgrade: hook.sh}", `"$BUNDLE/bin/migrate"`, "error script-tool-missing", all,
		},
		"a hook gives a missing file": {
			"hooks: {after_install: hook.sh}", `"$BUNDLE/bin/python3" "$BUNDLE/setup.py"`, "error script-tool-missing", all,
		},
		"a hook runs a shipped file": {"hooks: {after_install: hook.sh}", `"$BUNDLE/bin/python3" "$BUNDLE/agent.py"`, "", ""},
		"a removal hook does": {
			"hooks: {before_remove: hook.sh}", "/opt/acme/bin/acme-forget", "error script-tool-missing", all,
		},
		"a hook runs too early": {
			"hooks: {before_install: hook.sh}", "/opt/acme/bin/acme check", "error script-tool-missing", all,
		},
		"an upgrade hook does not": {"hooks: {before_upgrade: hook.sh}", "/opt/acme/bin/acme check", "", ""},
		"a command names one": {
			"  - {name: two, command: [\"${BUNDLE}/bin/python3\", \"${BUNDLE}/two.py\"]}", "", "error script-tool-missing", all,
		},
		"by way of current": {
			"hooks: {after_upgrade: hook.sh}", "/opt/acme/current/bin/migrate", "error script-tool-missing", all,
		},
		"a rollback hook does": {
			"hooks: {after_rollback: hook.sh}", "/opt/acme/bin/acme-alert", "error script-tool-missing", all,
		},
		"a hook asks": {
			"hooks: {after_install: hook.sh}", "read -r key </dev/tty", "error script-interactive", all,
		},
		"a hook deletes too much": {
			"hooks: {after_remove: hook.sh}", `rm -rf "$HOME_DIR"/*`, "error script-unsafe-delete", all,
		},
		"an upgrade hook drops data": {
			"hooks: {before_upgrade: hook.sh}", "rm -rf /var/lib/acme", "error script-upgrade-removes", all,
		},
		"an install hook may": {"hooks: {before_install: hook.sh}", "rm -rf /var/lib/acme", "", ""},
		"a raw script disables": {
			"overrides: {deb: {scripts: {preremove: hook.sh}}, rpm: {scripts: {preremove: hook.sh}}}",
			"systemctl disable acme || :", "error script-upgrade-removes", linux,
		},
		"a raw script restarts": {
			"scripts: {postinstall: hook.sh}", "systemctl try-restart acme || :", "warning restart-unsafe", linux,
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := map[string]string{}
			for kind := range strings.FieldsSeq(c.formats) {
				want[kind] = c.want
			}
			if found, report := findingsOfBuild(t, verifiedBundle+c.recipe+"\n", c.hook); !maps.Equal(found, want) {
				t.Errorf("got %v, want %v\n%+v", found, want, report.Findings)
			}
		})
	}
}

func TestMigrationKeepsTheOldInterpreter(t *testing.T) {
	old := fixtures.Deb().Code("/opt/acme/bin/python3.10", "elf/static-amd64").File("/opt/acme/lib/python3.10/os.py", "").
		File("/usr/lib/systemd/system/acme.service", "[Service]\nExecStart=/opt/acme/bin/python3.10\n").Artifact()
	out, err := os.Create(filepath.Join(t.TempDir(), "old.deb"))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(format.Write(t.Context(), out, old, artifact.WriteOptions{}), out.Close()); err != nil {
		t.Fatal(err)
	}
	if found, report := findingsOfBuild(t, verifiedBundle, "", out.Name()); len(found) > 0 {
		t.Errorf("with migrate_from: got %+v", report.Findings)
	}
	without := strings.Replace(verifiedBundle, "  migrate_from: /opt/acme\n", "", 1)
	if found, _ := findingsOfBuild(t, without, "", out.Name()); !maps.Equal(found,
		map[string]string{"deb": "error upgrade-in-place"}) {
		t.Errorf("without migrate_from: got %v", found)
	}
}

func TestAServiceMayWorkInTheHomeThatItsPackageCreates(t *testing.T) {
	findings, _ := findingsOfBuild(t, `users: [{name: acme, home: /var/lib/acme}]
services: [{name: acme, command: [/bin/sleep, "100"], user: acme, working_dir: /var/lib/acme}]
`, "")
	for format, found := range findings {
		if found != "" {
			t.Errorf("%s: %s", format, found)
		}
	}
}
