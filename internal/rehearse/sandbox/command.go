package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

const searchPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Result is how a command ended.
type Result struct {
	// Output holds standard output and standard error.
	Output string
	Status int
}

// Command prepares argv to run as root in a unit of its own, like a login
// shell's job. What it leaves in the background keeps running.
func (c *Container) Command(ctx context.Context, argv ...string) *exec.Cmd {
	args, files := c.system.enter()
	args = append(args, "--", "systemd-run", "--quiet", "--wait", "--pipe", "--collect",
		// The default is the command, whose further lines systemd 252 reads back as settings at each reload.
		"--description=sandbox command",
		"--property=KillMode=process", "--property=IgnoreSIGPIPE=no",
		"--setenv=HOME=/root", "--setenv=DEBIAN_FRONTEND=noninteractive", "--", "env", "--")
	for _, arg := range argv {
		// systemd would expand variables.
		args = append(args, strings.ReplaceAll(arg, "$", "$$"))
	}
	command := exec.CommandContext(ctx, "nsenter", args...)
	command.Env = []string{"PATH=" + searchPath}
	command.ExtraFiles = files
	// A background process may hold the output open.
	command.WaitDelay = time.Second
	return command
}

// Run runs a command. A failing status is no error.
func (c *Container) Run(ctx context.Context, argv ...string) (Result, error) {
	return finish(ctx, c.Command(ctx, argv...))
}

func finish(ctx context.Context, command *exec.Cmd) (Result, error) {
	output, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); exited || errors.Is(err, exec.ErrWaitDelay) {
		err = ctx.Err()
	}
	return Result{Output: string(output), Status: command.ProcessState.ExitCode()}, err
}

// Output runs a command that must succeed, and returns what it printed.
func (c *Container) Output(ctx context.Context, argv ...string) (string, error) {
	result, err := c.Run(ctx, argv...)
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("%s exited %d in the container: %s", argv[0], result.Status, strings.TrimSpace(result.Output))
	}
	return result.Output, err
}

// WriteFile makes a file in the container, and the directories above it.
func (c *Container) WriteFile(ctx context.Context, name string, mode os.FileMode, content io.Reader) error {
	command := c.Command(ctx, "install", "-D", fmt.Sprintf("--mode=%o", mode.Perm()), "/dev/stdin", name)
	// Hiding an *os.File makes it a pipe: the container gets no descriptor of the host's file.
	command.Stdin = struct{ io.Reader }{content}
	result, err := finish(ctx, command)
	if err == nil && result.Status != 0 {
		err = fmt.Errorf("writing %s in the container: %s", name, strings.TrimSpace(result.Output))
	}
	return err
}

// CopyIn copies one of the host's files into the container.
func (c *Container) CopyIn(ctx context.Context, source, name string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return c.WriteFile(ctx, name, info.Mode()|0o644, file)
}

// ReadFile reads a file of the container without starting a process.
func (c *Container) ReadFile(name string) ([]byte, error) {
	file, err := c.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}
