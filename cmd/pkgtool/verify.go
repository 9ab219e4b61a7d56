package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/build"
	"github.com/pkgtool/pkgtool/internal/cli/report"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/recipes"
	"github.com/pkgtool/pkgtool/verify"
)

// verifyFlags are what the command line says of a verification.
type verifyFlags struct {
	options          verify.Options
	recipe           recipes.Options
	policy, keyring  string
	supports, enable []string
	output           report.Format
}

func newVerify() *cobra.Command {
	v := verifyFlags{recipe: recipes.Options{LookupEnv: os.LookupEnv}}
	command := &cobra.Command{
		Use:   "verify PATH...",
		Short: "Find what would make packages fail on the machines that they promise to serve",
		Long: `Verify checks any tool's deb, rpm and pkg files, tar archives, directories and single
binaries, together as one release. A directory with packages at its top stands for
those packages. It starts no process and asks nothing of this machine.`,
		Example: "  pkgtool verify dist --policy dist/manifest.json --previous released/",
		Args:    takes(1, math.MaxInt),
		RunE: func(command *cobra.Command, args []string) error {
			return v.run(command.Context(), args)
		},
	}
	flags := command.Flags()
	flags.StringVar(&v.policy, "policy", "", "recipe or manifest `file` whose supports, requirements and waivers apply")
	registerSet(command, &v.recipe)
	registerList(command, &v.options.Arch, "arch",
		"`architectures` that the release must cover, such as arm64,amd64", parseArch)
	registerList(command, &v.supports, "supports",
		"the oldest `systems` promised, such as el-8,macos-12, in place of the policy's", parseSystem)
	registerList(command, &v.enable, "enable", "opt-in `rules` to run too, such as notary-ready",
		func(id string) (string, error) { return id, nil })
	flags.StringArrayVar(&v.options.Previous, "previous", nil, "`path` of the release that this one upgrades (repeatable)")
	flags.StringVar(&v.keyring, "keyring", "",
		"`file` of OpenPGP keys or PEM certificates, one of which must have signed each package")
	flags.BoolVar(&v.options.Strict, "strict", false, "let warnings fail the run too")
	registerReportFormat(command, &v.output)
	var systems []string
	for _, release := range system.OSReleases() {
		systems = append(systems, release.Name)
	}
	complete(command, "supports", systems...)
	complete(command, "arch", artifact.AMD64, artifact.ARM64)
	return command
}

func parseArch(name string) (artifact.Arch, error) {
	target, err := recipes.ParseTarget("linux/" + name)
	return system.CodeArch(string(target.Arch)), err
}

func parseSystem(name string) (string, error) {
	release, err := system.Lookup(name)
	return release.Name, err
}

func (v *verifyFlags) run(ctx context.Context, paths []string) (err error) {
	if v.options.Policy, err = v.loadPolicy(paths); err != nil {
		return err
	}
	if v.supports != nil {
		v.options.Policy.Supports = v.supports
	}
	v.options.Policy.Enable = append(v.options.Policy.Enable, v.enable...)
	if v.keyring != "" {
		if v.options.Keyring, err = os.ReadFile(v.keyring); err != nil {
			return fmt.Errorf("reading the keyring: %w", err)
		}
		if len(v.options.Keyring) == 0 {
			return fmt.Errorf("the keyring %s is empty", v.keyring)
		}
	}
	findings, err := verify.Run(ctx, paths, v.options)
	if err != nil {
		return err
	}
	if err := printReport(v.output, findings); err != nil {
		return err
	}
	return statusOf(findings.ExitStatus())
}

func (v *verifyFlags) loadPolicy(paths []string) (verify.Policy, error) {
	switch {
	case v.policy == "":
		hintAtPolicy(paths[0])
		return verify.Policy{}, nil
	case filepath.Ext(v.policy) == ".json":
		manifest, err := build.ReadManifest(v.policy)
		if err != nil {
			return verify.Policy{}, err
		}
		return manifest.Policy, nil
	}
	return recipes.LoadPolicy(v.policy, v.recipe)
}

// hintAtPolicy only points: a file that merely lies beside the packages must
// not be able to waive their faults.
func hintAtPolicy(path string) {
	for _, dir := range []string{path, filepath.Dir(path)} {
		for _, name := range []string{build.ManifestName, defaultRecipe} {
			policy := filepath.Join(dir, name)
			_, err := os.Stat(policy)
			if name == build.ManifestName {
				_, err = build.ReadManifest(policy)
			}
			if err == nil {
				newProgress().Say(report.Safe("hint: to apply the build's promises and waivers, add --policy " + policy))
				return
			}
		}
	}
}
