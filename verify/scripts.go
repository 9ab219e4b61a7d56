package verify

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

var (
	scriptRules = []Rule{
		{ID: "script-syntax", Severity: Error, check: eachPackage(checkScriptSyntax)},
		{ID: "script-fails", Severity: Error, check: eachPackage(checkScriptFails)},
		{ID: "script-link-broken", Severity: Error, check: eachPackage(checkScriptLinks)},
		{ID: "script-overwrites-config", Severity: Error, check: eachPackage(checkOverwrites)},
		{ID: "script-wrong-argument", Severity: Error, check: eachPackage(checkScriptArguments)},
		{ID: "script-upgrade-removes", Severity: Error, check: eachPackage(checkUpgradeRemoves)},
		{ID: "script-unsafe-delete", Severity: Error, check: eachCommand(checkUnsafeDelete)},
		{ID: "script-interactive", Severity: Error, check: eachPackage(checkInteractive)},
		{ID: "script-tool-missing", Severity: Error, check: eachPackage(checkToolMissing)},
		{ID: "script-systemd-unguarded", Severity: Warning, OS: artifact.Linux, check: eachPackage(checkSystemdGuard)},
		{ID: "script-not-repeatable", Severity: Error, check: eachPackage(checkRepeatable)},
		{ID: "script-network", Severity: Warning, check: eachCommand(checkNetwork)},
		{ID: "script-tmp", Severity: Warning, check: eachPackage(checkTemporaryNames)},
		{ID: "swap-not-atomic", Severity: Error, check: eachPackage(checkSwap)},
	}
	serviceRules = []Rule{
		{ID: "service-broken", Severity: Error, check: eachPackage(checkServices)},
		{ID: "restart-missing", Severity: Warning, check: eachPackage(checkRestartMissing)},
		{ID: "restart-unsafe", Severity: Warning, check: eachPackage(checkRestartUnsafe)},
	}
	upgradeRules = []Rule{
		{ID: "upgrade-in-place", Severity: Warning, check: eachPackage(checkInPlace)},
		{ID: "upgrade-version", Severity: Error, check: eachUpgrade(checkVersionOrder)},
		{ID: "upgrade-type-change", Severity: Error, check: eachUpgrade(checkTypeChanges)},
		{ID: "upgrade-file-conflict", Severity: Error, check: eachPackage(checkMovedFiles)},
		{ID: "upgrade-renamed", Severity: Warning, check: eachPackage(checkRenamed)},
		{ID: "upgrade-old-script", Severity: Error, check: eachUpgrade(checkOldScripts)},
		{ID: "upgrade-support-drop", Severity: Warning, check: eachUpgrade(checkSupportDrop)},
	}
)

// installed is an installed package whose scripts and services are being judged.
type installed struct {
	*inventory.Package
	*scriptlet.Simulator
	view *inventory.View
	// peers are all the packages of the view, this one included.
	peers []*installed
	// previous is the version that it replaces, or nil.
	previous *installed
	// earlier are all the packages of the previous release.
	earlier   []*installed
	release   []*inventory.View
	files     shelleval.Files
	daemons   []*daemon
	suppliers *suppliers
	sites     map[system.Event][]site
	// life is computed on the first call.
	life     func() []*passage
	promised []system.OSRelease
	pending  []Finding
}

var installedPackages = shared(func(p *pass) []*installed {
	current, earlier := installedIn(p.View), installedIn(p.previous)
	for _, s := range current {
		s.earlier, s.promised = earlier, p.promisedSystems()
		s.previous, s.release, s.suppliers = s.predecessor(earlier), p.release, suppliersOf(p, s.Package)
		s.life = sync.OnceValue(func() []*passage { return s.live(p) })
	}
	return current
})

func installedIn(view *inventory.View) []*installed {
	if view == nil || !view.System.Installs() {
		return nil
	}
	all := make([]*installed, len(view.Packages))
	for i, pkg := range view.Packages {
		all[i] = &installed{
			Package: pkg, Simulator: view.Simulator(pkg), view: view, peers: all, files: view.FilesFor(pkg),
			sites: map[system.Event][]site{},
		}
	}
	findDaemons(view, all)
	return all
}

// eachPackage makes a rule's check out of one that looks at a single package.
func eachPackage(check func(*installed)) func(*pass) {
	return func(p *pass) {
		for _, s := range installedPackages(p) {
			check(s)
			for _, finding := range s.pending {
				p.report(s.Artifact, finding)
			}
			s.pending = nil
		}
	}
}

// eachCommand makes a rule's check out of one that looks at a single command, in any event.
func eachCommand(check func(*installed, site)) func(*pass) {
	return eachPackage(func(s *installed) {
		for at := range s.everyCommand() {
			check(s, at)
		}
	})
}

// flag notes a finding. One cause is often reached in several events and more
// or less surely, so it is reported once, as the worst of them.
func (s *installed) flag(finding Finding) {
	i := slices.IndexFunc(s.pending, func(other Finding) bool {
		return other.Message == finding.Message && slices.Equal(other.Paths, finding.Paths)
	})
	switch {
	case i < 0 && (len(s.pending) < maxScriptFindings || finding.Severity == Error && !s.atErrorLimit()):
		s.pending = append(s.pending, finding)
	case i < 0:
	case finding.Severity == Error && s.pending[i].Severity != Error:
		s.pending[i] = finding
	default:
		for _, line := range finding.Evidence {
			place, _, _ := strings.Cut(line, ": ")
			cited := func(other string) bool { return strings.HasPrefix(other, place+": ") }
			if evidence := s.pending[i].Evidence; len(evidence) < maxEvidence && !slices.ContainsFunc(evidence, cited) {
				s.pending[i].Evidence = append(evidence, line)
			}
		}
	}
}

// maxScriptFindings bounds what one rule says of one package.
const maxScriptFindings = 200

// atErrorLimit leaves room beyond that for errors, so that no number of warnings hides them.
func (s *installed) atErrorLimit() bool { return len(s.pending) >= 2*maxScriptFindings }

// site is a command as one event reaches it.
type site struct {
	*shelleval.Command
	run     *scriptlet.Run
	changes []scriptlet.Change
	actions []scriptlet.Action
}

func (s *installed) sitesOf(runs []scriptlet.Run) []site {
	var sites []site
	for i := range runs {
		seen := map[*shelleval.Command]bool{}
		for _, command := range runs[i].Commands {
			// Only for what acts on a service does a repetition tell anything new.
			if actions := scriptlet.Actions(command); len(actions) > 0 || !seen[command] {
				seen[command] = true
				sites = append(sites, site{command, &runs[i], scriptlet.Changes(command, s.files), actions})
			}
		}
	}
	return sites
}

// commands lists what an event reaches on an ordinary machine.
func (s *installed) commands(event system.Event) []site {
	sites, listed := s.sites[event]
	if !listed {
		sites = slices.Clip(s.sitesOf(s.Simulate(scriptlet.Scenario{Event: event})))
		s.sites[event] = sites
	}
	return sites
}

func (s *installed) everyCommand() iter.Seq[site] {
	return func(yield func(site) bool) {
		for _, event := range system.Events() {
			for _, at := range s.commands(event) {
				if !yield(at) {
					return
				}
			}
		}
	}
}

// errorIf is an error for what is sure to happen, and a warning for what may.
func errorIf(certain bool) Severity {
	if certain {
		return Error
	}
	return Warning
}

func (at site) cite() string { return cite(at.Reach, at.run) }

// cite quotes a line, and says how it comes to run.
func cite(reach shelleval.Reach, run *scriptlet.Run) string {
	how := "on " + string(run.Event)
	if first := run.Args[0]; first != "" && first.Known() {
		how += fmt.Sprintf(", when $1 is %q", first)
	}
	if reach.Condition != (shelleval.Place{}) {
		how += ", depending on the test at " + reach.Condition.String()
	}
	return fmt.Sprintf("%s: %s (%s)", reach.Place, reach.Text, how)
}
