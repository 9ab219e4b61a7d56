package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"github.com/pkgtool/pkgtool/internal/text/suggest"
	"github.com/pkgtool/pkgtool/recipes"
	"github.com/pkgtool/pkgtool/verify"
)

func newExplain() *cobra.Command {
	return &cobra.Command{
		Use:   "explain [RULE]",
		Short: "Explain one of the verifier's rules, or list them all",
		Args:  takes(0, 1),
		ValidArgsFunction: func(*cobra.Command, []string, string) (ids []string, _ cobra.ShellCompDirective) {
			for _, rule := range verify.Rules() {
				ids = append(ids, cobra.CompletionWithDesc(rule.ID, rule.Summary()))
			}
			return ids, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return printLines(os.Stdout, ruleIndex())
			}
			rule, known := verify.Lookup(args[0])
			if !known {
				return fmt.Errorf("there is no rule %q; %s", args[0], nearRule(args[0]))
			}
			_, err := fmt.Printf("%s (%s)\n\n%s", rule.ID, rule.Severity, rule.Page())
			return err
		},
	}
}

func nearRule(word string) string {
	var ids []string
	for _, rule := range verify.Rules() {
		ids = append(ids, rule.ID)
	}
	if near := suggest.Nearest(word, ids); near != "" {
		return "did you mean " + near + "?"
	}
	return "'pkgtool explain' lists them"
}

func ruleIndex() []string {
	var lines []string
	for _, family := range verify.Families() {
		lines = append(lines, "", family.Title)
		for _, rule := range family.Rules {
			lines = append(lines, fmt.Sprintf("  %-25s %s", rule.ID, rule.Summary()))
		}
	}
	return lines[1:]
}

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of recipes, for editors",
		Long: `Schema prints the JSON Schema of recipes. Save it beside a recipe, and editors that use
yaml-language-server complete and check keys once the recipe starts with:

  # yaml-language-server: $schema=pkgtool.schema.json`,
		Example: "  pkgtool schema > pkgtool.schema.json",
		Args:    takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			schema, err := recipes.Schema()
			if err != nil {
				return err
			}
			_, err = fmt.Println(strings.TrimSpace(string(schema)))
			return err
		},
	}
}

func newMan() *cobra.Command {
	return &cobra.Command{
		Use:   "man DIR",
		Short: "Write the manual pages into a directory",
		Args:  takes(1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := os.MkdirAll(args[0], 0o777); err != nil {
				return err
			}
			return doc.GenManTree(command.Root(),
				&doc.GenManHeader{Manual: "pkgtool manual", Source: "pkgtool " + ownVersion()}, args[0])
		},
	}
}
