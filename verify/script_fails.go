package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// failure is a command that is sure to fail, or with no command, the end of a script that is.
type failure struct {
	scriptlet.Fault
	at       site
	in       *passage
	severity Severity
	// fatal means that it fails the script.
	fatal bool
}

// failures lists what goes wrong in the package's life on each promised system.
func (s *installed) failures() []failure {
	var found []failure
	for _, in := range s.life() {
		for i := range in.Runs {
			run, explained := &in.Runs[i], false
			for _, command := range run.Commands {
				fault, fails := in.Faults[command]
				if !fails || command.Unlikely {
					continue
				}
				f := failure{Fault: fault, at: site{Command: command, run: run}, in: in}
				f.fatal = command.Fatal && (!command.Handled || run.Failure != nil)
				if f.severity = s.weigh(f); f.severity != "" {
					found, explained = append(found, f), explained || f.fatal && command.Certain
				}
			}
			// Where dash refuses bash's syntax, that is the fault, and it has a rule of its own.
			if run.Failure != nil && !explained && len(run.Refusals) == 0 {
				found = append(found, failure{
					Fault: scriptlet.Fault{Reason: run.Failure.Reason}, in: in, fatal: true,
					severity: errorIf(!s.refusesRemoval(run)),
					at:       site{Command: &shelleval.Command{Reach: run.Failure.Reach}, run: run},
				})
			}
		}
	}
	for i, f := range found {
		// A manager undoes an upgrade only after something else has failed.
		if f.at.run.Event == system.Abort {
			found[i].severity = Warning
		}
	}
	return found
}

// refusesRemoval reports whether a script vetoes a removal by an exit that it reaches only while systemd runs.
func (s *installed) refusesRemoval(run *scriptlet.Run) bool {
	if run.Event != system.Remove || run.Kind != artifact.PreRemove || !strings.HasPrefix(run.Failure.Text, "exit ") {
		return false
	}
	exits := func(init scriptlet.Init) bool {
		return slices.ContainsFunc(s.Simulate(scriptlet.Scenario{Event: system.Remove, Init: init}),
			func(other scriptlet.Run) bool { return other.Kind == run.Kind && other.Failure != nil })
	}
	return exits(scriptlet.Running) && !exits(scriptlet.Idle)
}

// weigh gives the severity of a failing command, or "" if the script does as well without it.
func (s *installed) weigh(f failure) Severity {
	at := f.at
	needless := f.Kind == scriptlet.Exists || f.Kind == scriptlet.Gone
	runsFile := f.Kind == scriptlet.NoScript || f.Kind == scriptlet.NotExecutable
	switch {
	case f.fatal && at.Certain:
		return Error
	case needless, at.Checked(f.Subject), !at.Certain && strings.Contains(f.Subject, "*"):
		return ""
	case f.fatal:
		return Warning
	case at.Handled || at.Quiet || at.Tested:
		// A file that the package never has is a mistake, however well its absence is borne.
		if runsFile && at.run.Phase == system.Unpacked && s.lacks(f.Subject) ||
			f.Kind == scriptlet.NoProgram && at.Certain && !at.Handled && !at.Quiet {
			return Warning
		}
		return ""
	case runsFile, f.Kind == scriptlet.NoProgram:
		return errorIf(at.Certain)
	case f.Kind == scriptlet.NoOperand && len(scriptlet.Changes(at.Command, s.files)) == 0 && at.Name() != "sed" &&
		at.Name() != shelleval.ChangesDir:
		// What only reads a file takes its absence for an answer.
		return ""
	case len(f.in.After) > 0 || at.run.Phase != system.Unpacked && f.Kind != scriptlet.NoAccount:
		return ""
	}
	// The install reports success without a step that it needs.
	return errorIf(at.Certain && f.Kind != scriptlet.NoOperand && (f.Kind != scriptlet.NoFile || !s.copiesState(at)))
}

// copiesState reports whether a command copies what only an earlier install or an administrator would have left.
func (s *installed) copiesState(at site) bool {
	return slices.ContainsFunc(scriptlet.Changes(at.Command, s.files), func(change scriptlet.Change) bool {
		return change.Kind == scriptlet.Fills && isState(change.Source.Prefix())
	})
}

// flagFailures reports the failures of the package's own scripts that are of some kinds.
func (s *installed) flagFailures(kinds ...scriptlet.FaultKind) {
	for _, f := range s.failures() {
		if slices.Contains(kinds, f.Kind) && !f.at.run.Earlier {
			s.flag(s.describe(f))
		}
	}
}

func checkScriptFails(s *installed) {
	s.flagFailures(0, scriptlet.NoFile, scriptlet.NoOperand, scriptlet.NoAccount, scriptlet.NoUnit, scriptlet.Gone,
		scriptlet.Refused)
}

// checkEarlierScriptFails reports an installed script that makes the upgrade to this release fail.
func (s *installed) checkEarlierScriptFails() {
	for _, f := range s.failures() {
		if !f.at.run.Earlier || !f.fatal || f.at.run.Failure == nil {
			continue
		}
		finding := s.describe(f)
		finding.Message = fmt.Sprintf("On the upgrade from %s, that version's %s", s.previous.Version, finding.Message)
		finding.Fix = "That script is already on your users' machines. Have an earlier script of this release " +
			"provide what it needs, or tell users how to remove the old version."
		if retry := s.view.System.Scripts.Retry; retry != "" {
			finding.Fix = fmt.Sprintf("That script is already on your users' machines. Ship a %s that exits 0 when $1 is %s: "+
				"%s then goes on.", s.view.System.Scripts.Name(f.at.run.Script), retry, s.view.System.Manager)
		} else if f.at.run.Phase == system.Unpacked {
			// The new version is installed by then, and nothing in it can help.
			finding.Severity = Warning
		}
		s.flag(finding)
	}
}

var faultFixes = map[scriptlet.FaultKind]string{
	scriptlet.NoScript:      "Ship the file, correct its path, or run it from a script that runs while it is there.",
	scriptlet.NotExecutable: "Give it mode 0755.",
	scriptlet.NoFile:        "Ship the path or make it first (`mkdir -p`), or correct it.",
	scriptlet.NoOperand:     "Ship the path or make it first, correct it, or test for it with `[ -e PATH ]`.",
	scriptlet.NoAccount:     "Create the user and the group before this line, and give useradd the group with `-g`.",
	scriptlet.NoUnit:        "Ship the unit where the service manager looks for it, or correct its name.",
	scriptlet.Exists: "Test for it first (`getent passwd NAME ||`, `[ -e PATH ] ||`), " +
		"or use `mkdir -p`, `ln -sfn` or `groupadd -f`.",
	scriptlet.Gone:    "Put the command in an `if` that tests for it, or end the command with `|| true`.",
	scriptlet.Refused: "Correct the command, or leave it out.",
}

func (s *installed) describe(f failure) Finding {
	script := cmp.Or(f.at.File, s.view.System.Scripts.Name(f.at.run.Script))
	finding := Finding{Severity: f.severity, Evidence: []string{f.in.cite(f.at)}, Fix: faultFixes[f.Kind]}
	if path.IsAbs(f.Subject) {
		finding.Paths = []string{f.Subject}
	}
	switch {
	case f.Kind == 0 && f.Reason == "" && s.refusesRemoval(f.at.run):
		finding.Message = fmt.Sprintf("%s refuses to let the package be removed while systemd runs.", script)
		finding.Fix = "If that is meant, waive this finding. Otherwise make the script exit 0."
	case f.Kind == 0 && f.Reason == "":
		finding.Message = fmt.Sprintf("%s is sure to exit with an error, and %s reports a failure.", script,
			s.view.System.Manager)
		finding.Fix = "Make it exit 0 for every argument that it is given. A false test that comes last fails a script: " +
			"write `if ...; then ...; fi` for `[ ... ] && ...`."
	case f.Kind == 0:
		finding.Message = fmt.Sprintf("%s fails because %s.", script, f.Reason)
		finding.Fix = "Give the variable a default, as in `${2:-}`."
	case f.fatal && f.at.Certain:
		finding.Message = fmt.Sprintf("%s fails because %s.", script, f.Reason)
	case f.fatal:
		finding.Message = fmt.Sprintf("%s fails if it gets to this line, because %s.", script, f.Reason)
	default:
		finding.Message = fmt.Sprintf("A step of %s fails because %s.", script, f.Reason)
	}
	if f.Kind == scriptlet.NoProgram {
		finding.Fix = f.in.on.programFix(f.Subject, f.at.run)
	}
	return finding
}

// cite quotes a line, and says on which machine and after what it runs.
func (p *passage) cite(at site) string {
	var how []string
	if p.on.release.Title != "" {
		how = append(how, p.on.release.Title)
	}
	if last := len(p.After) - 1; last > 0 && at.run.Event != system.Purge {
		how = append(how, "after a "+string(p.After[last]))
	}
	if p.Stopped {
		how = append(how, "with the service stopped")
	}
	if len(how) == 0 {
		return at.cite()
	}
	return strings.TrimSuffix(at.cite(), ")") + "; " + strings.Join(how, ", ") + ")"
}

// checkScriptLinks reports a link that an install makes to nothing.
func checkScriptLinks(s *installed) {
	for _, in := range s.life() {
		if len(in.After) > 0 || in.Failed != nil {
			continue
		}
		for _, at := range s.sitesOf(in.Runs) {
			for _, change := range at.changes {
				link := string(change.Path)
				if change.Kind != scriptlet.Links || at.Name() != "ln" || !change.Path.Known() || !at.Certain {
					continue
				}
				// What is under /var and /run appears as programs run.
				if target, dangles := in.Dangles(link); dangles && !withinAny(scriptlet.Public(target), "/var", "/run") {
					s.flag(Finding{
						Severity: errorIf(!isState(target) && (!isState(link) || artifact.Within("/etc", link))),
						Paths:    []string{link}, Evidence: []string{in.cite(at)},
						Message: fmt.Sprintf("%s makes a link to %s, which no package ships and no script makes.", at.File, target),
						Fix:     "Correct the link's target, or ship it. A relative target starts from the link's directory.",
					})
				}
			}
		}
	}
}
