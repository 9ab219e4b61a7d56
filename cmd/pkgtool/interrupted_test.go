//go:build linux

package main

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pkgtool/pkgtool/fixtures"
)

// project has one good build in dist, and a source large enough to keep the next one busy.
type project struct {
	t      *testing.T
	dir    string
	before string
}

func newProject(t *testing.T) *project {
	t.Helper()
	p := &project{t: t, dir: t.TempDir()}
	writeFile(t, p.path("pkgtool.yaml"), []byte(`
name: app
version: "1.0"
description: ${TEXT:-first}
contents:
  - {src: large, dst: /opt/app/large}
  - {src: small, dst: /opt/app/small}
`))
	writeFile(t, p.path("small"), []byte("small"))
	writeFile(t, p.path("large"), nil)
	writeFile(t, p.path("tmp/.keep"), nil)
	expect(t, 0, p.build())
	noise := make([]byte, 96<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	writeFile(t, p.path("large"), noise)
	// Any change to it then moves its time, however coarse the clock.
	fixtures.Check(t, os.Chtimes(p.path("large"), fixtures.BuildTime, fixtures.BuildTime))
	p.before = p.state()
	return p
}

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) build(args ...string) *exec.Cmd {
	command := pkgtool(p.t, p.dir, append([]string{"build"}, args...)...)
	command.Env = append(os.Environ(), "TMPDIR="+p.path("tmp"))
	return command
}

// state lists every name in the project, and the content of the output.
func (p *project) state() string {
	var state strings.Builder
	fixtures.Check(p.t, fs.WalkDir(os.DirFS(p.dir), ".", func(name string, _ fs.DirEntry, err error) error {
		fmt.Fprintln(&state, name)
		if err == nil && filepath.Dir(name) == "dist" {
			fmt.Fprintf(&state, "%x\n", sha256.Sum256(fixtures.Must(os.ReadFile(p.path(name)))(p.t)))
		}
		return err
	}))
	return state.String()
}

func (p *project) assertUntouched() {
	p.t.Helper()
	if after := p.state(); after != p.before {
		p.t.Errorf("the failed build changed\n%s\ninto\n%s", p.before, after)
	}
}

// during acts once a build has begun to write its first package, and returns how the build ended.
// Its messages go to a pipe with room for one, so it cannot begin a second package until then.
func (p *project) during(act func(*os.Process) error, args ...string) (status int, messages string) {
	p.t.Helper()
	var ends [2]int
	fixtures.Check(p.t, unix.Pipe2(ends[:], unix.O_DIRECT|unix.O_CLOEXEC))
	fixtures.Must(unix.FcntlInt(uintptr(ends[1]), unix.F_SETPIPE_SZ, os.Getpagesize()))(p.t)
	reader, writer := os.NewFile(uintptr(ends[0]), "messages"), os.NewFile(uintptr(ends[1]), "stderr")
	defer reader.Close()

	command := p.build(args...)
	command.Stderr = writer
	fixtures.Check(p.t, errors.Join(command.Start(), writer.Close()))
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		_, err = unix.Poll([]unix.PollFd{{Fd: int32(ends[0]), Events: unix.POLLIN}}, -1)
	}
	fixtures.Check(p.t, act(command.Process))

	// A read that is shorter than a message would drop the rest of it.
	text := fixtures.Must(io.ReadAll(bufio.NewReaderSize(reader, 1<<16)))(p.t)
	if !bytes.HasPrefix(text, []byte("writing")) {
		p.t.Fatalf("the build began with %q", text)
	}
	return statusOfRun(command.Wait()), string(text)
}

func TestAStoppedBuildLeavesNothing(t *testing.T) {
	p := newProject(t)
	// While another build seems to be publishing, this one cannot finish before the signal reaches it.
	lock := fixtures.Must(os.Open(p.path("dist")))(t)
	defer lock.Close()
	fixtures.Check(t, unix.Flock(int(lock.Fd()), unix.LOCK_EX))
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 2, syscall.SIGTERM: 2, syscall.SIGKILL: -1} {
		formats := "deb,rpm"
		if signal == syscall.SIGKILL {
			formats = "deb" // For an rpm, nfpm briefly has a temporary file of its own, which it names.
		}
		status, messages := p.during(func(build *os.Process) error { return build.Signal(signal) }, "--format", formats)
		if status != want || want == 2 && !strings.Contains(messages, "interrupted") {
			t.Errorf("%s: exit status %d, %q", signal, status, messages)
		}
		p.assertUntouched()
	}
}

func TestASourceThatChangesWhileItIsRead(t *testing.T) {
	p := newProject(t)
	status, messages := p.during(func(*os.Process) error {
		file, err := os.OpenFile(p.path("large"), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = file.WriteAt([]byte("same size, other bytes"), 0)
		return err
	})
	if status != 2 || !strings.Contains(messages, "large") || !strings.Contains(messages, "changed") {
		t.Errorf("exit status %d, %q", status, messages)
	}
	p.assertUntouched()
}

func TestAnUnreadableSource(t *testing.T) {
	p := newProject(t)
	if err := os.Chmod(p.path("small"), 0); err != nil {
		t.Fatal(err)
	}
	command := p.build()
	if os.Geteuid() == 0 {
		command = wrapped(t, command, "setpriv", "--bounding-set=-dac_override,-dac_read_search")
	}
	if output := expect(t, 2, command); !strings.Contains(output, "small: permission denied") {
		t.Errorf("got %q, want the file and the cause", output)
	}
	p.assertUntouched()
}

// wrapped runs a command through another.
func wrapped(t *testing.T, inner *exec.Cmd, program string, args ...string) *exec.Cmd {
	fixtures.Need(t, program)
	outer := exec.CommandContext(t.Context(), program, append(args, inner.Args...)...)
	outer.Dir, outer.Env = inner.Dir, inner.Env
	return outer
}

func TestAFullDisk(t *testing.T) {
	fixtures.Long(t)
	fixtures.NeedRoot(t)
	p := newProject(t)
	// The first size fails a payload, and the second a package that is being put together.
	for _, size := range []string{"40m", "250m"} {
		output := expect(t, 0, wrapped(t, p.build("-o", "tmp/dist"), "unshare", "--mount", "sh", "-ec", `
			mount -t tmpfs -o size=$0 full tmp
			cp -r dist tmp/
			"$@" || echo "status $?"
			diff -r dist tmp/dist
			[ "$(ls -A tmp)" = dist ]`, size))
		if !strings.Contains(output, "no space left on device") || !strings.Contains(output, "status 2") {
			t.Errorf("with %s: got %q", size, output)
		}
	}
}

func TestBuildsIntoOneDirectoryDoNotMix(t *testing.T) {
	fixtures.Need(t, "sha256sum")
	p := newProject(t)
	writeFile(t, p.path("large"), nil)
	var builds []*exec.Cmd
	for i := range 8 {
		builds = append(builds, p.build("--set", fmt.Sprint("TEXT=build-", i)))
		if err := builds[i].Start(); err != nil {
			t.Fatal(err)
		}
	}
	for _, build := range builds {
		if err := build.Wait(); err != nil {
			t.Error(err)
		}
	}
	fixtures.Output(t, "sh", "-ec", `cd "$0"; sha256sum -c SHA256SUMS; [ "$(ls -A | wc -l)" = 4 ]
		while read -r sum _; do grep -q $sum manifest.json; done <SHA256SUMS`, p.path("dist"))
	if texts := fixtures.Output(t, "sh", "-c", `pkgtool inspect "$0" | grep -o 'build-.$' | uniq -c`,
		p.path("dist")); !strings.HasPrefix(strings.TrimSpace(texts), "2 ") {
		t.Errorf("the deb and the rpm are of different builds:\n%s", texts)
	}
}
