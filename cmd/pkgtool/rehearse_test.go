//go:build linux

package main

import (
	"bufio"
	"cmp"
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

// sample is a release of ours, with the commands stage-daemon and stage-probe.
type sample struct {
	// recipe is the rest of the recipe, or empty for one service in a package of its own.
	recipe string
	// daemon and probe are the programs, or empty for ones that work.
	daemon, probe string
	// hook is the file hook.sh.
	hook string
	// builder is another pkgtool to build it with.
	builder string
}

const (
	stageBundle  = "bundle: {src: tree, commands: {stage-daemon: bin/daemon, stage-probe: bin/probe}}\n"
	splitRelease = `
bundle: {src: tree}
packages:
  - name: stage-daemon
    commands: {stage-daemon: bin/daemon}
    services: [{name: stage, command: [stage-daemon], health: {stable_for: 2s}}]
`
)

// build returns the paths of the packages.
func (s sample) build(t *testing.T, format, version string) []string {
	t.Helper()
	sandboxtest.Need(t)
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "tree/bin/daemon"), []byte(cmp.Or(s.daemon, daemon)))
	writeFile(t, filepath.Join(dir, "tree/bin/probe"), []byte(cmp.Or(s.probe, "#!/bin/sh\n")))
	writeFile(t, filepath.Join(dir, "hook.sh"), []byte(s.hook))
	writeFile(t, filepath.Join(dir, "tree/lib", version, "module"), nil)
	writeFile(t, filepath.Join(dir, "pkgtool.yaml"),
		[]byte("name: stage\nversion: '"+version+"'\ntargets: [linux/all]\n"+cmp.Or(s.recipe, splitRelease)))
	command := pkgtool(t, dir, "build", "--format", format)
	if s.builder != "" {
		command.Path = s.builder
	}
	expect(t, 0, command)
	return fixtures.Must(filepath.Glob(filepath.Join(dir, "dist/*."+format)))(t)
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

// rehearsalArgs rehearses on this machine's root, unless a later --root says otherwise.
func rehearsalArgs(from, to []string, more ...string) []string {
	if len(from) > 0 {
		from = append([]string{"--from"}, from...)
	}
	return slices.Concat([]string{"rehearse", "--root", "/"}, from, []string{"--to"}, to, more)
}

// rehearsal is a report, with the progress that came before it.
type rehearsal struct {
	rehearse.Report
	t        *testing.T
	progress string
}

func rehearsed(t *testing.T, status int, from, to []string, more ...string) rehearsal {
	t.Helper()
	output := expect(t, status, pkgtool(t, ".", rehearsalArgs(from, to, append(more, "--output", "json")...)...))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(output)
		}
	})
	progress, report, _ := strings.Cut(output, "\n{")
	r := rehearsal{t: t, progress: progress}
	if err := json.Unmarshal([]byte("{"+report), &r.Report); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r rehearsal) step(name string) rehearse.Step {
	r.t.Helper()
	i := slices.IndexFunc(r.Steps, func(step rehearse.Step) bool { return step.Name == name })
	if i < 0 {
		r.t.Fatalf("there was no %s", name)
	}
	return r.Steps[i]
}

// wantReasons checks why a step failed, given in alphabetical order.
func (r rehearsal) wantReasons(step string, want ...rehearse.Reason) {
	r.t.Helper()
	var reasons []rehearse.Reason
	for _, failure := range r.step(step).Failures {
		reasons = append(reasons, failure.Reason)
	}
	slices.Sort(reasons)
	if reasons = slices.Compact(reasons); !slices.Equal(reasons, want) {
		r.t.Errorf("the %s failed for %q, want %q", step, reasons, want)
	}
}

// wantServices checks where a step left every service: "NAME=VERSION", with no version for one that is down.
func (r rehearsal) wantServices(step, want string) {
	r.t.Helper()
	var services []string
	for _, service := range r.step(step).Services {
		services = append(services, strings.TrimSuffix(service.Unit, ".service")+"="+service.Version)
	}
	if got := strings.Join(services, " "); got != want {
		r.t.Errorf("after the %s: got %q, want %q", step, got, want)
	}
}

// wantText checks what the report tells people.
func (r rehearsal) wantText(want string) {
	r.t.Helper()
	if text := strings.Join(r.Lines(), "\n"); !strings.Contains(text, want) {
		r.t.Errorf("no %q in:\n%s", want, text)
	}
}

func TestRehearsalPassesOurPackages(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		r := rehearsed(t, 0, sample{}.build(t, format, "1.0"), sample{}.build(t, format, "2.0"))
		r.wantText("the job in stage.service returned")
		if opens := r.step("upgrade").Reader; opens.Total == 0 || opens.Failed != 0 {
			t.Errorf("opens %+v", opens)
		}
		r.wantServices("upgrade", "stage=2.0-1")
		r.wantServices("downgrade", "stage=1.0-1")
		r.wantServices("remove", "stage=")
	})
}

func TestRehearsalStartsAndRemovesAnOrdinaryPackage(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		r := rehearsed(t, 0, nil, nfpmRelease(t, format, "1.0.0", ""))
		r.wantServices("install", "stage=1.0.0-1")
		r.wantServices("remove", "stage=")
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
			rehearsed(t, 1, from, to, "--timeout", "5s").wantReasons("upgrade", want...)
		}
	})
}

func TestAStoppedRehearsalLeavesTheHostUntouched(t *testing.T) {
	sandboxtest.Need(t)
	args := rehearsalArgs(sample{}.build(t, "deb", "1.0"), sample{}.build(t, "deb", "2.0"))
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
