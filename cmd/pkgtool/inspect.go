package main

import (
	"github.com/spf13/cobra"

	"github.com/pkgtool/pkgtool/internal/cli/inspect"
)

func newInspect() *cobra.Command {
	var scripts bool
	output := asText
	command := &cobra.Command{
		Use:   "inspect PATH",
		Short: "Show a package's metadata, files, native code, libraries and scripts",
		Long: `Inspect shows any tool's deb, rpm or pkg, a tar archive, a directory or one binary:
its metadata, files and slices, and the libraries that each program loads, as dyld
or ld.so would resolve them.`,
		Example: "  pkgtool inspect --scripts dist/acme_1.0-1_amd64.deb | less",
		Args:    takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			inspection, err := inspect.Read(command.Context(), args[0])
			if err != nil {
				return err
			}
			if scripts {
				return printResult(output, inspect.Scripts{Inspection: inspection})
			}
			return printResult(output, inspection)
		},
	}
	command.Flags().BoolVar(&scripts, "scripts", false, "show the text of the scripts, units and plists instead")
	output.register(command)
	return command
}

func newDiff() *cobra.Command {
	output := asText
	command := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Show what a release changes",
		Long: `Diff compares two packages, trees or directories of packages: their files, modes,
size, relations, scripts, architectures and OS floor. A bundle's files are matched
across versions, and times are ignored. Differences are no fault, so it exits 0.`,
		Example: "  pkgtool diff released/ dist/",
		Args:    takes(2, 2),
		RunE: func(command *cobra.Command, args []string) error {
			difference, err := inspect.Diff(command.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			return printResult(output, difference)
		},
	}
	output.register(command)
	return command
}
