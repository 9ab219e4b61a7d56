//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/goreleaser/nfpm/v2"
	_ "github.com/goreleaser/nfpm/v2/deb"
	_ "github.com/goreleaser/nfpm/v2/rpm"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/rehearse"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox/sandboxtest"
)

const daemon = "#!/bin/sh\nwhile sleep 1; do :; done\n"

func eachFormat(t *testing.T, test func(t *testing.T, format string)) {
	sandboxtest.Need(t)
	fixtures.Need(t, "apt-get", "dnf")
	for _, format := range []string{"deb", "rpm"} {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			test(t, format)
		})
	}
}

// ourRelease builds two packages, and returns their paths.
func ourRelease(t *testing.T, format, version, program string) []string {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "tree/bin/daemon"), []byte(program))
	writeFile(t, filepath.Join(dir, "tree/lib", version, "module"), nil)
	writeFile(t, filepath.Join(dir, "pkgtool.yaml"), []byte(`
name: stage
version: ${VERSION}
targets: [linux/all]
bundle: {src: tree}
packages:
  - name: stage-daemon
    commands: {stage-daemon: bin/daemon}
    services: [{name: stage, command: [stage-daemon]}]
`))
	expect(t, 0, pkgtool(t, dir, "build", "--format", format, "--set", "VERSION="+version))
	packages, _ := filepath.Glob(filepath.Join(dir, "dist/*."+format))
	return packages
}

// nfpmRelease is an ordinary package, whose files are replaced in place.
func nfpmRelease(t *testing.T, format, version, postinstall string) []string {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "daemon"), []byte(daemon))
	writeFile(t, filepath.Join(dir, "unit"), []byte("[Service]\nExecStart=/opt/stage/daemon\n"))
	writeFile(t, filepath.Join(dir, "postinstall"), []byte("#!/bin/sh\nsystemctl daemon-reload\n"+postinstall+"\n"))
	writeFile(t, filepath.Join(dir, "preremove"), []byte("#!/bin/sh\ncase $1 in remove | 0) systemctl stop stage ;; esac\n"))
	config, err := nfpm.Parse(strings.NewReader(fmt.Sprintf(`
name: stage
version: %[2]s
release: 1
arch: all
maintainer: Releases <releases@example.com>
contents:
  - {src: %[1]s/daemon, dst: /opt/stage/daemon}
  - {src: %[1]s/daemon, dst: /opt/stage/lib/%[2]s/module}
  - {src: %[1]s/unit, dst: /usr/lib/systemd/system/stage.service, file_info: {mode: 0644}}
scripts: {postinstall: %[1]s/postinstall, preremove: %[1]s/preremove}
`, dir, version)))
	if err != nil {
		t.Fatal(err)
	}
	info, err := config.Get(format)
	if err != nil {
		t.Fatal(err)
	}
	packager, err := nfpm.Get(format)
	if err != nil {
		t.Fatal(err)
	}
	var content strings.Builder
	if err := packager.Package(nfpm.WithDefaults(info), &content); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "stage."+format)
	writeFile(t, path, []byte(content.String()))
	return []string{path}
}

func rehearsalArgs(from, to []string, more ...string) []string {
	return slices.Concat([]string{"rehearse", "--root", "/", "--from"}, from, []string{"--to"}, to, more)
}

// upgradeOf rehearses, and returns the upgrade with the reasons why it failed.
func upgradeOf(t *testing.T, status int, from, to []string, more ...string) (rehearse.Step, []rehearse.Reason) {
	t.Helper()
	output := expect(t, status, pkgtool(t, ".", rehearsalArgs(from, to, append(more, "--output", "json")...)...))
	t.Log(output)
	var report rehearse.Report
	if err := json.Unmarshal([]byte(output[strings.Index(output, "{"):]), &report); err != nil || len(report.Steps) != 4 {
		t.Fatalf("got %d steps, %v", len(report.Steps), err)
	}
	var reasons []rehearse.Reason
	for _, failure := range report.Steps[1].Failures {
		reasons = append(reasons, failure.Reason)
	}
	slices.Sort(reasons)
	return report.Steps[1], slices.Compact(reasons)
}

func TestRehearsalPassesOurPackages(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		upgrade, _ := upgradeOf(t, 0, ourRelease(t, format, "1.0", daemon), ourRelease(t, format, "2.0", daemon))
		if *upgrade.Job != (rehearse.Job{Service: "stage.service", Returned: true}) || upgrade.Reader.Total == 0 || upgrade.Reader.Failed != 0 {
			t.Errorf("job %+v, opens %+v", upgrade.Job, upgrade.Reader)
		}
		if len(upgrade.Services) != 1 || upgrade.Services[0].Version != "2.0-1" {
			t.Errorf("services %+v, want one on 2.0-1", upgrade.Services)
		}
	})
}

func TestRehearsalSeesARollback(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		from, to := ourRelease(t, format, "1.0", daemon), ourRelease(t, format, "2.0", "#!/bin/sh\nexit 1\n")
		upgrade, reasons := upgradeOf(t, 1, from, to, "--timeout", "20s")
		if !slices.Equal(reasons, []rehearse.Reason{rehearse.WrongVersion}) || upgrade.Services[0].Version != "1.0-1" {
			t.Errorf("got %q with %+v, want the service back on 1.0-1", reasons, upgrade.Services)
		}
	})
}

func TestRehearsalFailsOrdinaryPackages(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		// rpm deletes old files only after %post, and finishes its transaction whatever signals come.
		restarting := map[string][]rehearse.Reason{
			"deb": {rehearse.DatabaseUnsound, rehearse.FailedOpens, rehearse.JobKilled},
			"rpm": {rehearse.JobKilled},
		}
		for postinstall, want := range map[string][]rehearse.Reason{
			"sleep 1; systemctl restart stage": restarting[format],
			"systemctl start stage":            {rehearse.FailedOpens, rehearse.WrongVersion},
		} {
			from, to := nfpmRelease(t, format, "1.0.0", postinstall), nfpmRelease(t, format, "2.0.0", postinstall)
			if _, reasons := upgradeOf(t, 1, from, to, "--timeout", "5s"); !slices.Equal(reasons, want) {
				t.Errorf("%s: got %q, want %q", postinstall, reasons, want)
			}
		}
	})
}

func TestAStoppedRehearsalLeavesTheHostUntouched(t *testing.T) {
	sandboxtest.Need(t)
	args := rehearsalArgs(ourRelease(t, "deb", "1.0", daemon), ourRelease(t, "deb", "2.0", daemon))
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		command := pkgtool(t, ".", args...)
		// Like a terminal, signal the whole process group.
		command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		stderr, err := command.StderrPipe()
		if err != nil {
			t.Fatal(err)
		}
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		for lines := bufio.NewScanner(stderr); lines.Scan() && !strings.Contains(lines.Text(), "upgrade"); {
			t.Log(lines.Text())
		}
		supervisor := strings.TrimSpace(fixtures.Output(t, "pgrep", "--parent", fmt.Sprint(command.Process.Pid), "--exact", "sh"))
		cgroups := func() string {
			return fixtures.Output(t, "sh", "-c", `find /sys/fs/cgroup -name "pkgtool-sandbox-$0" -prune 2>/dev/null; true`, supervisor)
		}
		if cgroups() == "" {
			t.Fatal("the running container has no cgroup")
		}
		if err := syscall.Kill(-command.Process.Pid, signal); err != nil {
			t.Fatal(err)
		}
		_ = command.Wait()
		// A cgroup can only be removed once every process in it is gone.
		if err := sandbox.Poll(t.Context(), func() (bool, error) { return cgroups() == "", nil }); err != nil {
			t.Fatal(err)
		}
		mounts, _ := os.ReadFile("/proc/self/mounts")
		if _, err := os.Lstat("/opt/stage"); err == nil || strings.Contains(string(mounts), "/run/sandbox") {
			t.Errorf("after %s the host has /opt/stage, or one of these mounts:\n%s", signal, mounts)
		}
	}
}

func TestRehearsalSaysWhatItLacks(t *testing.T) {
	command := pkgtool(t, ".", rehearsalArgs([]string{"old.deb"}, []string{"new.deb"})...)
	if os.Geteuid() == 0 {
		// In a user namespace with no mapping, root is nobody.
		command = wrapped(t, command, "unshare", "--user")
	}
	command.Env = []string{"PATH=" + filepath.SplitList(os.Getenv("PATH"))[0]}
	output := expect(t, 2, command)
	if !strings.Contains(output, "needs root") || !strings.Contains(output, "systemd-nspawn is not on PATH") {
		t.Errorf("got %q", output)
	}
}
