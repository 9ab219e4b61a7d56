// Package sandbox boots a real systemd in a throwaway container: an overlay of
// a root, held in memory, with no network. It protects the host from
// accidents, not from hostile packages.
package sandbox

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/scratch"
)

//go:embed supervisor.sh
var supervisorScript string

// bootTimeout is far above the usual second, to suit a loaded machine.
const bootTimeout = 2 * time.Minute

// Options describes a container.
type Options struct {
	// Root is a system with systemd and D-Bus installed. It is never changed.
	Root string
	// Prepare is shell text that runs in a chroot before the first boot.
	Prepare string
}

// Container is a running sandbox.
type Container struct {
	supervisor *exec.Cmd
	requests   io.WriteCloser
	replies    *bufio.Reader
	log        *scratch.File
	system     *system
}

// Check says what this machine lacks to boot root, if anything.
func Check(root string) error {
	if runtime.GOOS != "linux" {
		return errors.New("a systemd container needs Linux")
	}
	var missing []error
	if os.Geteuid() != 0 {
		missing = append(missing, errors.New("a systemd container needs root: run it with sudo"))
	}
	for _, tool := range []struct{ program, source string }{
		{"systemd-nspawn", "systemd-container"}, {"nsenter", "util-linux"}, {"unshare", "util-linux"},
	} {
		if _, err := exec.LookPath(tool.program); err != nil {
			missing = append(missing, fmt.Errorf("%s is not on PATH: install the %s package", tool.program, tool.source))
		}
	}
	if _, err := os.Stat(root); err != nil {
		return errors.Join(append(missing, err)...)
	}
	for _, unit := range []struct{ name, source string }{{"multi-user.target", "systemd"}, {"dbus.socket", "dbus"}} {
		if !hasUnit(root, unit.name) {
			missing = append(missing, fmt.Errorf("the root %s has no %s: install %s in it", root, unit.name, unit.source))
		}
	}
	return errors.Join(missing...)
}

func hasUnit(root, name string) bool {
	for _, dir := range []string{"usr/lib", "lib"} {
		if _, err := os.Lstat(filepath.Join(root, dir, "systemd/system", name)); err == nil {
			return true
		}
	}
	return false
}

// Start boots a container. It is destroyed by Close, or when this process ends in any way.
func Start(ctx context.Context, options Options) (*Container, error) {
	if err := Check(options.Root); err != nil {
		return nil, err
	}
	root, err := filepath.Abs(options.Root)
	if err != nil {
		return nil, err
	}
	c := &Container{supervisor: exec.Command("unshare", "--mount", "--propagation=private",
		"sh", "-c", supervisorScript, "sandbox", root, options.Prepare)}
	if err := c.startSupervisor(); err != nil {
		return nil, fmt.Errorf("starting the container: %w", err)
	}
	if err := c.Reboot(ctx); err != nil {
		_ = c.Close() // The boot's error already holds the supervisor's words.
		return nil, err
	}
	return c, nil
}

func (c *Container) startSupervisor() (err error) {
	if c.requests, err = c.supervisor.StdinPipe(); err != nil {
		return err
	}
	replies, err := c.supervisor.StdoutPipe()
	if err != nil {
		return err
	}
	c.replies = bufio.NewReader(replies)
	// A pipe would kill the supervisor in mid-cleanup if this process died first.
	if c.log, err = scratch.New(""); err != nil {
		return err
	}
	c.supervisor.Stderr = c.log.File
	c.supervisor.Env = []string{"PATH=" + os.Getenv("PATH") + ":" + searchPath}
	c.supervisor.SysProcAttr = ownSession()
	if err := c.supervisor.Start(); err != nil {
		return errors.Join(err, c.log.Close())
	}
	return nil
}

// Reboot cuts the power and boots again on the same files.
func (c *Container) Reboot(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	if err := c.boot(ctx); err != nil {
		return fmt.Errorf("booting the container: %w\n%s", err, c.supervisorOutput())
	}
	return nil
}

func (c *Container) boot(ctx context.Context) (err error) {
	c.system.close()
	var nspawn int
	_, _ = io.WriteString(c.requests, "boot\n") // A dead supervisor shows in the reply.
	if _, err := fmt.Fscanln(c.replies, &nspawn); err != nil {
		return errors.New("its root could not be set up")
	}
	if c.system, err = awaitSystem(ctx, nspawn); err != nil {
		return err
	}
	return Poll(ctx, func() (bool, error) {
		result, err := c.Run(ctx, "systemctl", "is-system-running", "--wait")
		state := strings.TrimSpace(result.Output)
		if err == nil && !c.system.alive() {
			err = errors.New("its systemd exited")
		}
		return state == "running" || state == "degraded", err
	})
}

func (c *Container) supervisorOutput() string {
	output, _ := io.ReadAll(io.NewSectionReader(c.log, 0, 64<<10)) // Only adds detail to another error.
	return strings.TrimSpace(string(output))
}

// Close destroys the container and waits until nothing of it is left.
func (c *Container) Close() error {
	c.system.close()
	defer c.log.Close()
	if err := errors.Join(c.requests.Close(), c.supervisor.Wait()); err != nil {
		return fmt.Errorf("destroying the container: %w\n%s", err, c.supervisorOutput())
	}
	return nil
}

// Poll asks until the answer is yes or an error, or the context ends.
func Poll(ctx context.Context, done func() (bool, error)) error {
	for {
		if yes, err := done(); yes || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
}
