package scriptlet

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// Step is one call of a maintainer script.
type Step struct {
	Event system.Event
	Kind  artifact.ScriptKind
	Args  []shelleval.Word
	Phase system.Phase
	// Order is its place among the event's steps.
	Order int
}

// Outgoing reports whether the script belongs to the version that leaves.
func (s Step) Outgoing() bool { return s.Kind == artifact.PreRemove || s.Kind == artifact.PostRemove }

// ScriptsDir stands for the temporary directory into which a manager unpacks scripts and their helpers.
const ScriptsDir = "/private/tmp/PKInstallSandbox/Scripts"

// steps lists the calls that the package system makes in a scenario.
func (p *Simulator) steps(scenario Scenario) []Step {
	var steps []Step
	fill := p.placeholders(scenario, "")
	for order, call := range p.system.Scripts.Calls[scenario.Event] {
		step := Step{Event: scenario.Event, Kind: call.Kind, Phase: call.Phase, Order: order}
		for _, arg := range call.Args {
			step.Args = append(step.Args, shelleval.Word(fill.Replace(arg)))
		}
		steps = append(steps, step)
	}
	return steps
}

func (p *Simulator) environment(scenario Scenario, script string) map[string]shelleval.Word {
	env, fill := map[string]shelleval.Word{}, p.placeholders(scenario, script)
	for name, value := range p.system.Scripts.Env {
		env[name] = shelleval.Word(fill.Replace(value))
	}
	prefixes := shelleval.Words(p.pkg.RPM.Prefixes)
	for i, prefix := range prefixes {
		env["RPM_INSTALL_PREFIX"], env["RPM_INSTALL_PREFIX"+strconv.Itoa(i)] = prefixes[0], prefix
	}
	return env
}

// placeholders fills in what a package system's description leaves open.
func (p *Simulator) placeholders(scenario Scenario, script string) *strings.Replacer {
	known := func(text string) string { return string(shelleval.Words([]string{text})[0]) }
	return strings.NewReplacer(
		system.OwnVersion, known(p.pkg.Version.String()),
		system.OtherVersion, cmp.Or(known(scenario.Other), string(shelleval.Something)),
		system.PackageName, known(p.pkg.Name),
		system.ScriptName, known(script),
		system.InstallLocation, known(path.Join("/", p.pkg.Component.InstallLocation)),
		system.ScriptsDir, ScriptsDir,
		system.Something, string(shelleval.Something),
		system.Anything, string(shelleval.Anything),
	)
}
