package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/build"
	"github.com/pkgtool/pkgtool/internal/build/plan"
	"github.com/pkgtool/pkgtool/internal/cli/report"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/text/human"
	"github.com/pkgtool/pkgtool/recipes"
)

const defaultRecipe = "pkgtool.yaml"

// buildFlags are what the command line says of a build.
type buildFlags struct {
	recipe  recipes.Options
	release build.Options
	output  report.Format
}

func newBuild() *cobra.Command {
	b := buildFlags{recipe: recipes.Options{LookupEnv: os.LookupEnv}}
	command := &cobra.Command{
		Use:   "build [RECIPE]",
		Short: "Build a recipe's packages, verify them, and publish them in a directory",
		Long: `Build makes the packages of RECIPE and verifies the bytes that it wrote. Only if every
package passes do they reach the output directory, with SHA256SUMS and manifest.json.

RECIPE may be a directory, by default the current one, that holds ` + defaultRecipe + ` or
else nfpm.yaml.

SOURCE_DATE_EPOCH, if set, is the latest time that a package records.`,
		Example: "  pkgtool build --set VERSION=2.0 --target linux/arm64 --format deb",
		Args:    takes(0, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return b.run(command.Context(), findRecipe(argOr(args, ".")))
		},
	}
	flags := command.Flags()
	flags.StringVarP(&b.release.OutputDir, "output-dir", "o", "dist", "`directory` for the packages")
	registerList(command, &b.recipe.Targets, "target",
		"build for this `OS/ARCH`, in place of the recipe's targets (repeatable)", recipes.ParseTarget)
	registerList(command, &b.recipe.Formats, "format",
		"build only this `format`: deb, rpm or pkg (repeatable)", parseFormat)
	registerSet(command, &b.recipe)
	flags.StringVar(&b.recipe.Base, "base", "", "`directory` where the recipe's paths start (default: the recipe's own)")
	flags.BoolVar(&b.release.SkipVerify, "no-verify", false, "publish without verifying")
	flags.BoolVar(&b.release.Verify.Strict, "strict", false, "let warnings fail the build too")
	registerReportFormat(command, &b.output)
	complete(command, "target", "linux/amd64", "linux/arm64", "linux/all", "darwin/amd64", "darwin/arm64",
		"darwin/universal")
	complete(command, "format", system.Formats()...)
	command.MarkFlagsMutuallyExclusive("no-verify", "strict")
	return command
}

func registerSet(command *cobra.Command, options *recipes.Options) {
	options.Set = map[string]string{}
	command.Flags().Func("set", "give a recipe variable a value, as `NAME=VALUE` (repeatable)",
		func(setting string) error {
			name, value, found := strings.Cut(setting, "=")
			if !found || name == "" {
				return errors.New("it must be NAME=VALUE")
			}
			options.Set[name] = value
			return nil
		})
}

func parseFormat(name string) (artifact.Format, error) {
	if !system.Of(artifact.Format(name)).Installs() {
		return "", errors.New("it must be " + human.Either(system.Formats()))
	}
	return artifact.Format(name), nil
}

// findRecipe lets a directory stand for the recipe in it.
func findRecipe(path string) string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path
	}
	for _, name := range []string{defaultRecipe, "pkgtool.yml", "nfpm.yaml", "nfpm.yml"} {
		if _, err := os.Lstat(filepath.Join(path, name)); err == nil {
			return filepath.Join(path, name)
		}
	}
	return filepath.Join(path, defaultRecipe)
}

func (b *buildFlags) run(ctx context.Context, recipePath string) error {
	epoch, err := sourceDateEpoch()
	if err != nil {
		return err
	}
	document, err := recipes.Load(recipePath, b.recipe)
	if err != nil {
		return err
	}
	scratchDir, err := build.ScratchDir(b.release.OutputDir)
	if err != nil {
		return err
	}
	planned, err := plan.Release(ctx, document, plan.Options{
		SourceDateEpoch: epoch, Now: time.Now(), OutputDir: b.release.OutputDir, ScratchDir: scratchDir,
	})
	if err != nil {
		return err
	}
	defer planned.Close()

	b.release.Progress = newProgress()
	for _, note := range planned.Notes {
		b.release.Progress.Say("note: " + report.Safe(note))
	}
	b.release.Verify.Policy, b.release.Verify.ScratchDir = planned.Policy, scratchDir
	result, err := build.Build(ctx, planned.Artifacts, b.release)
	if err != nil {
		return err
	}
	return b.show(result)
}

func sourceDateEpoch() (time.Time, error) {
	text := os.Getenv("SOURCE_DATE_EPOCH")
	if text == "" {
		return time.Time{}, nil
	}
	seconds, err := strconv.ParseUint(text, 10, 32)
	if err != nil {
		return time.Time{}, fmt.Errorf("SOURCE_DATE_EPOCH is %q, but must be whole seconds since 1970, and before 2106", text)
	}
	return time.Unix(int64(seconds), 0).UTC(), nil
}

func (b *buildFlags) show(result *build.Result) error {
	if err := printReport(b.output, result.Report); err != nil {
		return err
	}
	if result.Manifest == nil {
		b.release.Progress.Say("Nothing was published: " + report.Safe(b.release.OutputDir) + " is as it was.")
		return statusOf(result.Report.ExitStatus())
	}
	if b.output != report.Text {
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\nARTIFACT\tARCH\tFILES\tSIZE\tSHA-256")
	for _, entry := range result.Manifest.Artifacts {
		path := report.Safe(filepath.Join(b.release.OutputDir, entry.File))
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\t%.12s\n", path, entry.Arch, entry.Files, human.Size(entry.Size), entry.SHA256)
	}
	return table.Flush()
}
