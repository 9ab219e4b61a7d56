// Command pkgtool builds deb, rpm and macOS packages that upgrade safely, and
// verifies anyone's.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pkgtool/pkgtool/recipes"
)

// version is set by the linker in a release.
var version string

// exitStatus ends a command that has already said what went wrong.
type exitStatus int

const (
	exitFine   exitStatus = 0
	exitFaults exitStatus = 1
	exitUnable exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	tuneCollector()
	os.Exit(int(run()))
}

func run() exitStatus {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// The first signal asks for a tidy end, and the second gets its usual effect.
	context.AfterFunc(ctx, stop)

	err := newRoot().ExecuteContext(ctx)
	if status, explained := errors.AsType[exitStatus](err); explained || err == nil {
		return status
	}
	message := "pkgtool: " + err.Error()
	if mistakes, inRecipe := errors.AsType[recipes.Mistakes](err); inRecipe {
		// Editors look for file:line:column at the start of a line.
		message = mistakes.Error()
	}
	if ctx.Err() != nil {
		message = "pkgtool: interrupted"
	}
	_ = printLines(os.Stderr, strings.Split(message, "\n")) // There is nowhere left to report to.
	return exitUnable
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "pkgtool",
		Short: "Build deb, rpm and macOS packages that upgrade safely, and verify anyone's",
		Long: `pkgtool builds deb, rpm and macOS packages that upgrade safely, and verifies anyone's.

Exit status: 0 if all is well, 1 if faults were found, 2 if the job could not be done.`,
		Version:           ownVersion(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
	}
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, command.CommandPath())
	})
	root.AddCommand(newBuild(), newVerify(), newInspect(), newDiff(), newRehearse(), newInit(), newExplain(),
		newSchema(), newMan())
	return root
}

func ownVersion() string {
	if info, found := debug.ReadBuildInfo(); found && version == "" {
		return info.Main.Version
	}
	return version
}

// statusOf turns a report's verdict into a command's result.
func statusOf(status int) error {
	if exitStatus(status) == exitFine {
		return nil
	}
	return exitStatus(status)
}
