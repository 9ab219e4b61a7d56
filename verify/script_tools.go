package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/index"
)

func checkToolMissing(s *installed) {
	s.flagFailures(scriptlet.NoProgram, scriptlet.NoScript, scriptlet.NotExecutable)
	s.checkUndeclared()
	for at := range s.everyCommand() {
		s.checkHelper(at)
	}
	for _, line := range s.view.CommandLines() {
		if line.Command != nil && line.Command.Package == s.Package {
			s.checkLaunch(line.Trace)
		}
	}
	for _, d := range s.daemons {
		s.checkLaunch(d.start)
	}
}

// filesRun lists the files that a command executes: its program, and the script that an interpreter is given.
func filesRun(command *shelleval.Command) []string {
	var files []string
	if command.Path != "" && command.Path.Known() {
		files = append(files, string(command.Path))
	}
	if script := scriptlet.ScriptOperand(command.Name(), command.Args[1:]); script != "" && !command.Followed &&
		command.Abs(script).Known() {
		files = append(files, string(command.Abs(script)))
	}
	return files
}

// checkHelper reports a file that a pkg's script expects to find beside itself.
func (s *installed) checkHelper(at site) {
	for _, name := range filesRun(at.Command) {
		helper, isHelper := strings.CutPrefix(name, scriptlet.ScriptsDir+"/")
		isIt := func(script artifact.Script) bool { return path.Clean(script.Name) == helper }
		if isHelper && !at.Checked(name) && !slices.ContainsFunc(s.Scripts, isIt) && !s.Made().Creates(name) {
			s.flag(Finding{
				Severity: errorIf(at.Certain), Evidence: []string{at.cite()},
				Message: fmt.Sprintf("%s runs %s from its own directory, and the package's scripts hold no such file.",
					at.File, helper),
				Fix: "Put the file beside the script, or correct its name.",
			})
		}
	}
}

// essential packages are unpacked by the system's bootstrap before any script runs.
func (s *installed) essential() bool {
	return s.Priority == "required" ||
		slices.Contains(s.Deb.Fields, artifact.ControlField{Name: "Essential", Value: "yes"})
}

// checkLaunch reports the missing files that shipped scripts are sure to run.
func (s *installed) checkLaunch(trace *shelleval.Trace) {
	for _, command := range trace.Commands {
		if script := s.view.Get(command.File); script == nil || script.Package.Version != s.Version {
			continue
		}
		for _, name := range s.lackedBy(command) {
			finding := Finding{
				Severity: errorIf(!s.Made().Opaque), Paths: []string{name},
				Message: fmt.Sprintf("%s runs this file, which no package ships and no script makes, "+
					"so it fails for everyone who starts it.", command.File),
				Evidence: []string{fmt.Sprintf("%s: %s", command.Place, command.Text)},
				Fix:      "Ship the file, or correct its path.",
			}
			if !command.Fatal && s.isOthersPlace(name) {
				finding.Severity = Warning
				finding.Message = fmt.Sprintf("%s runs this file, which no dependency brings, and goes on without it.",
					command.File)
				finding.Fix = "Depend on the package that holds it, or test for it."
			}
			s.flag(finding)
		}
	}
}

// isOthersPlace reports whether a path lies where another of the distribution's packages keeps its files.
func (s *installed) isOthersPlace(name string) bool {
	place, _ := index.PlaceOf(name)
	return place != "" && slices.ContainsFunc(s.tables(), func(release index.Release) bool {
		owner := release.Owner(place)
		return owner != nil && owner.Name != s.Name
	})
}

// lackedBy lists the missing files that a launcher's command is sure to need. A
// variable that looks unset may come from the caller, and settings that are
// sourced may be written after the install.
func (s *installed) lackedBy(command *shelleval.Command) []string {
	if !isRelied(command) || len(command.Unset) > 0 {
		return nil
	}
	return slices.DeleteFunc(filesRun(command), func(name string) bool {
		return command.Checked(name) || !command.IsProgram() && isState(name) || !s.lacks(name)
	})
}

// checkUndeclared warns of a program that a promised system is not known to have. Only Debian's tables can tell.
func (s *installed) checkUndeclared() {
	if s.view.System.Base.Indexed {
		return
	}
	for _, in := range s.life() {
		flag := func(run *scriptlet.Run, name string, evidence ...string) {
			with := s.view.System.Scripts.Installed(run.Event, run.Kind)
			if in.on.program(name, with) == shelleval.Unknown && in.on.lookFor(name, with).absent() &&
				!in.on.fromPeer("/usr/bin/"+name) && !in.on.fromPeer("/usr/sbin/"+name) {
				s.flag(Finding{
					Severity: Warning, Evidence: evidence, Fix: in.on.programFix(name, run),
					Message: fmt.Sprintf("%s needs %s, which a minimal system may lack and no dependency is known to bring.",
						s.view.System.Scripts.Name(run.Script), name),
				})
			}
		}
		for i := range in.Runs {
			run := &in.Runs[i]
			if interpreter := shelleval.Interpreter(run.Script)[0]; interpreter != "<lua>" && !s.supplied(interpreter) {
				flag(run, path.Base(interpreter))
			}
			for _, command := range run.Commands {
				isBare := command.Path == "" && command.Name() != "" && command.IsProgram() && !command.AfterUnseenCode()
				if isBare && command.Certain && !command.Handled && !command.Quiet && !command.Checked(command.Name()) &&
					!run.Earlier && !shelleval.IsBuiltin(command.Name()) {
					flag(run, command.Name(), in.cite(site{Command: command, run: run}))
				}
			}
		}
	}
}
