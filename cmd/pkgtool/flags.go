package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pkgtool/pkgtool/internal/cli/report"
)

// textOrJSON is the --output of the commands that report no findings.
type textOrJSON string

const (
	asText textOrJSON = "text"
	asJSON textOrJSON = "json"
)

func (f *textOrJSON) register(command *cobra.Command) {
	command.Flags().Func("output", "`format` of the result: text or json", func(value string) error {
		if *f = textOrJSON(value); *f != asText && *f != asJSON {
			return errors.New("it must be text or json")
		}
		return nil
	})
	complete(command, "output", asText, asJSON)
}

func registerReportFormat(command *cobra.Command, format *report.Format) {
	*format = report.Text
	command.Flags().Func("output", "`format` of the report: text, json, sarif, junit or github",
		func(value string) (err error) {
			*format, err = report.ParseFormat(value)
			return err
		})
	complete(command, "output", report.Formats...)
}

// registerList adds a flag that may be repeated, and whose value may be a list with commas.
func registerList[T any](command *cobra.Command, list *[]T, name, usage string, parse func(string) (T, error)) {
	command.Flags().Func(name, usage, func(value string) error {
		for word := range strings.SplitSeq(value, ",") {
			item, err := parse(strings.TrimSpace(word))
			if err != nil {
				return err
			}
			*list = append(*list, item)
		}
		return nil
	})
}

// complete offers a flag's values to the shell.
func complete[T ~string](command *cobra.Command, flag string, values ...T) {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = string(value)
	}
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag,
		cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// takes checks how many arguments a command has, and shows its usage if that is wrong.
func takes(fewest, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < fewest || len(args) > most {
			return usageError(command)
		}
		return nil
	}
}

func usageError(command *cobra.Command) error {
	return fmt.Errorf("usage: %s; see '%s --help'", command.UseLine(), command.CommandPath())
}
