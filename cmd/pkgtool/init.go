package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pkgtool/pkgtool/internal/cli/scaffold"
)

func newInit() *cobra.Command {
	return &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a first recipe for a tree of files",
		Long: `Init looks at the programs, architectures and interpreter in DIR, which is the current
directory by default, and writes ` + defaultRecipe + ` in the current directory.`,
		Args: takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if _, err := os.Lstat(defaultRecipe); err == nil {
				return fmt.Errorf("%s already exists: edit it, or move it away to start again", defaultRecipe)
			}
			draft, err := scaffold.New(command.Context(), argOr(args, "."), defaultRecipe)
			if err != nil {
				return err
			}
			text, err := draft.YAML()
			if err != nil {
				return err
			}
			if err := createFile(defaultRecipe, text); err != nil {
				return err
			}
			lines := []string{fmt.Sprintf("Wrote %s: the package %s, for %s.", defaultRecipe, draft.Name, draft.Target)}
			for _, launcher := range draft.Commands {
				lines = append(lines, fmt.Sprintf("The command %s will run %s.", launcher.Name, launcher.Program))
			}
			return printLines(os.Stdout, append(lines, "Set its maintainer and description, then run: pkgtool build"))
		},
	}
}

// createFile writes a new file whole, or not at all.
func createFile(name string, text []byte) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

func argOr(args []string, otherwise string) string {
	if len(args) == 0 {
		return otherwise
	}
	return args[0]
}
