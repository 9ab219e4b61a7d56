package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pkgtool/pkgtool/internal/cli/report"
	"github.com/pkgtool/pkgtool/internal/rehearse"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
	"github.com/pkgtool/pkgtool/internal/text/human"
)

func newRehearse() *cobra.Command {
	var options rehearse.Options
	output := asText
	command := &cobra.Command{
		Use:   "rehearse --root DIR [--from OLD...] --to NEW...",
		Short: "Install, upgrade, downgrade and remove packages in a throwaway container",
		Long: `Rehearse boots DIR under systemd-nspawn, with no network, and installs OLD. It then
upgrades to NEW from inside the running service, while a reader keeps opening the
running version's files, and waits out NEW's trial. Last it downgrades and removes.
Without --from, it installs, starts and removes NEW.

It takes any tool's deb or rpm files and needs root. DIR, which may be /, is never
changed. It is no sandbox for packages that you do not trust.`,
		Example: "  sudo pkgtool rehearse --root / --from old/*.deb --to dist/*.deb\n" +
			"  sudo pkgtool rehearse --root roots/suse --manager zypper --service proxy@a --to dist/*.rpm",
	}
	lists := fileLists{command: command}
	lists.add(&options.From, "from", "the old release's package `files`")
	lists.add(&options.To, "to", "the new release's package `files`")
	lists.add(&options.With, "with", "package `files` to install first, such as dependencies")
	flags := command.Flags()
	flags.StringVar(&options.Root, "root", "", "a system's root `directory`, with systemd and D-Bus installed")
	managers := sandbox.ManagerNames(sandbox.Formats()...)
	flags.StringVar(&options.Manager, "manager", "",
		"the package `manager`: "+human.Either(managers)+" (default: the first of these that fits)")
	flags.StringArrayVar(&options.Services, "service", nil,
		"a `service` or template instance to start (repeatable); the upgrade's job runs in the first")
	flags.BoolVar(&options.AllowUnhealthy, "allow-unhealthy", false,
		"excuse a service that stays up but never passes its health check, as when it needs its server")
	flags.DurationVar(&options.Settle, "timeout", time.Minute,
		"how long services get to reach a version after each step, besides health checks and the trial")
	complete(command, "manager", managers...)
	output.register(command)

	command.RunE = func(command *cobra.Command, args []string) error {
		if err := lists.distribute(args); err != nil {
			return err
		}
		if options.Root == "" || len(options.To) == 0 {
			return usageError(command)
		}
		display := newProgress()
		options.Progress = func(line string) { display.Say(report.Safe(line)) }
		outcome, err := rehearse.Run(command.Context(), options)
		if err != nil {
			return err
		}
		if err := printResult(output, outcome); err != nil || outcome.OK {
			return err
		}
		return exitFaults
	}
	return command
}

// fileLists gives each plain argument to the flag before it, so that
// "--from old/*.deb" works once the shell has expanded it.
type fileLists struct {
	command *cobra.Command
	uses    []listUse
}

type listUse struct {
	list *[]string
	// firstArg counts the plain arguments that came before the flag.
	firstArg int
}

func (l *fileLists) add(list *[]string, name, usage string) {
	flags := l.command.Flags()
	flags.Func(name, usage, func(file string) error {
		*list = append(*list, file)
		l.uses = append(l.uses, listUse{list, flags.NArg()})
		return nil
	})
}

func (l *fileLists) distribute(args []string) error {
	for i := len(l.uses) - 1; i >= 0; i-- {
		use := l.uses[i]
		*use.list = append(*use.list, args[use.firstArg:]...)
		args = args[:use.firstArg]
	}
	if len(args) > 0 {
		return fmt.Errorf("%s must follow --from, --to or --with", args[0])
	}
	return nil
}
