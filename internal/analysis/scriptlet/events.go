package scriptlet

import (
	"cmp"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Event is something that happens to a package.
type Event string

// rpm has neither of the last two.
const (
	Install Event = "install"
	Upgrade Event = "upgrade"
	Remove  Event = "removal"
	Purge   Event = "purge"
	Abort   Event = "failed upgrade"
)

// Events lists every event.
func Events() []Event { return []Event{Install, Upgrade, Remove, Purge, Abort} }

// Phase says whose files are on disk while a script runs.
type Phase int

// The phases. In an upgrade the old version's files are there until Unpacked.
const (
	BeforeUnpack Phase = iota
	Unpacked
	Removed
)

// Step is one call of a maintainer script.
type Step struct {
	Event Event
	Kind  artifact.ScriptKind
	Args  []shelleval.Word
	Phase Phase
	// Order is its place among the event's steps.
	Order int
}

// Outgoing reports whether the script belongs to the version that leaves.
func (s Step) Outgoing() bool { return s.Kind == artifact.PreRemove || s.Kind == artifact.PostRemove }

const packagePath = "/" + shelleval.Something + ".pkg"

// steps follows Debian Policy chapter 6, rpm-scriptlets(7) and pkgbuild(1).
func (p *Player) steps(scenario Scenario) []Step {
	step := func(kind artifact.ScriptKind, phase Phase, args ...shelleval.Word) Step {
		return Step{Event: scenario.Event, Kind: kind, Args: args, Phase: phase}
	}
	const (
		preInstall, postInstall = artifact.PreInstall, artifact.PostInstall
		preRemove, postRemove   = artifact.PreRemove, artifact.PostRemove
	)
	versions := shelleval.Words([]string{p.pkg.Version.String(), scenario.Other})
	own, other := versions[0], cmp.Or(versions[1], shelleval.Something)
	switch p.format {
	case artifact.Deb:
		return map[Event][]Step{
			Install: {step(preInstall, BeforeUnpack, "install"), step(postInstall, Unpacked, "configure", "")},
			Upgrade: {
				step(preRemove, BeforeUnpack, "upgrade", other), step(preInstall, BeforeUnpack, "upgrade", other, own),
				step(postRemove, Unpacked, "upgrade", other), step(postInstall, Unpacked, "configure", other),
			},
			Remove: {step(preRemove, Unpacked, "remove"), step(postRemove, Removed, "remove")},
			Purge:  {step(postRemove, Removed, "purge")},
			Abort:  {step(postRemove, BeforeUnpack, "abort-upgrade", other, own), step(postInstall, Unpacked, "abort-upgrade", other)},
		}[scenario.Event]
	case artifact.RPM:
		// The count that the transaction scripts get differs between releases of rpm.
		return map[Event][]Step{
			Install: {
				step(artifact.RPMPreTrans, BeforeUnpack, "1"), step(preInstall, BeforeUnpack, "1"),
				step(postInstall, Unpacked, "1"), step(artifact.RPMPostTrans, Unpacked, "1"),
			},
			Upgrade: {
				step(artifact.RPMPreTrans, BeforeUnpack, shelleval.Something), step(preInstall, BeforeUnpack, "2"),
				step(postInstall, Unpacked, "2"), step(preRemove, Unpacked, "1"), step(postRemove, Unpacked, "1"),
				step(artifact.RPMPostTrans, Unpacked, shelleval.Something),
			},
			Remove: {step(preRemove, Unpacked, "0"), step(postRemove, Removed, "0")},
		}[scenario.Event]
	case artifact.Pkg:
		args := []shelleval.Word{packagePath, p.installLocation(), "/", "/"}
		install := []Step{step(preInstall, BeforeUnpack, args...), step(postInstall, Unpacked, args...)}
		return map[Event][]Step{
			Install: install, Upgrade: install,
			Remove: {step(preRemove, Unpacked, ""), step(postRemove, Removed, "")},
			Purge:  {step(postRemove, Removed, "--purge")},
		}[scenario.Event]
	}
	return nil
}

// Name is what a format calls a script, which a planned one does not say.
func Name(format artifact.Format, script artifact.Script) string {
	short := strings.NewReplacer("install", "inst", "remove", "rm")
	switch {
	case script.Name != "":
		return script.Name
	case format == artifact.Deb:
		return short.Replace(string(script.Kind))
	case format == artifact.RPM:
		return "%" + strings.NewReplacer("install", "", "remove", "un").Replace(string(script.Kind))
	}
	return string(script.Kind)
}
