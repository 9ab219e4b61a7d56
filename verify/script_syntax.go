package verify

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

func checkScriptSyntax(s *installed) {
	for _, script := range s.Scripts {
		if !slices.Contains([]artifact.ScriptKind{artifact.DebTemplates, artifact.DebRules, artifact.PkgHelper},
			script.Kind) {
			s.checkScriptText(script, s.view.System.Scripts.Name(script))
		}
	}
	for run := range s.everyRunOfLife() {
		s.flagRefusals(*run)
	}
	for _, event := range system.Events() {
		for _, run := range s.Simulate(scriptlet.Scenario{Event: event}) {
			s.flagRefusals(run)
			if run.Truncated {
				s.flag(Finding{
					Severity: Warning,
					Message: fmt.Sprintf("%s is too long or too intricate to follow to its end, "+
						"so the other rules saw only part of it.", s.view.System.Scripts.Name(run.Script)),
					Fix: "Keep the script short, and move its data and its heavy work into the payload.",
				})
			}
		}
	}
}

func (s *installed) flagRefusals(run scriptlet.Run) {
	for _, refusal := range run.Refusals {
		s.flagSyntax(refusal.File, refusal.Err, refusal.Place, refusal.Certain)
	}
}

// shellInLua matches lines that no Lua statement can be, outside a long string or comment.
var shellInLua = regexp.MustCompile(`(?m)^\s*(if \[ |fi$|esac$|(rm|mkdir|ln|mv|cp|chown|chmod) +[-/])`)

func (s *installed) checkScriptText(script artifact.Script, name string) {
	shebang, interpreter := shelleval.Shebang(script.Body), shelleval.Interpreter(script)[0]
	manager, launch := s.view.System.Manager, s.view.System.Scripts.Launch
	var refused *shelleval.SyntaxError
	switch {
	case launch == system.NamedInterpreter && len(shebang) > 0 && !shelleval.IsScript(script.Body) &&
		path.Base(interpreter) == "sh":
		s.flag(Finding{
			Severity: Error,
			Message: fmt.Sprintf("%s is written for %s, but %s ignores the #! line and gives it to %s.", name,
				shebang[0], manager, interpreter),
			Fix: "Name the interpreter in the scriptlet's header, as `-p` does in a spec file. " +
				"pkgtool takes it from the #! line.",
		})
	case launch == system.NamedInterpreter && path.Base(interpreter) == "ldconfig" && len(script.Body) > 0:
		s.flag(Finding{
			Severity: Error,
			Message: fmt.Sprintf("%s has a body, which %s gives to ldconfig as a file, with a count that it refuses.",
				name, manager),
			Fix: "Leave nothing, not even a comment, between this scriptlet's header and the next, or drop `-p`.",
		})
	case interpreter == "<lua>" && shellInLua.Match(script.Body) && !bytes.Contains(script.Body, []byte("[[")):
		s.flag(Finding{
			Severity: Error,
			Message:  fmt.Sprintf("%s is written in shell, but %s gives it to Lua, which cannot parse it.", name, manager),
			Fix:      "Write it in Lua, or drop `-p <lua>` from its header.",
		})
	case errors.As(shelleval.Check(s.view.Format, script), &refused):
		s.flagSyntax(name, refused, shelleval.Place{File: name, Line: refused.Line}, true)
	case launch == system.ExecOnly && len(shebang) == 0 && !slices.Contains(script.Body, 0):
		s.flag(Finding{
			Severity: Error,
			Message:  fmt.Sprintf("%s has no #! line, so %s cannot run it and the install fails.", name, manager),
			Fix:      "Start it with `#!/bin/sh`.",
		})
	case launch == system.ExecOnly && !script.Mode.Executable():
		s.flag(Finding{
			Severity: Error,
			Message:  fmt.Sprintf("%s has mode %s, so %s cannot run it and the install fails.", name, script.Mode, manager),
			Fix:      "Give it mode 0755.",
		})
	}
}

func (s *installed) flagSyntax(name string, err *shelleval.SyntaxError, at shelleval.Place, certain bool) {
	finding := Finding{
		Severity: errorIf(certain),
		Message:  fmt.Sprintf("%s does not parse, so it fails on every machine that runs it.", name),
		Evidence: []string{fmt.Sprintf("%s: %s", at, err.Reason)},
		Fix:      "Correct that line. `sh -n` shows the error too.",
	}
	if err.Bashism {
		finding.Message = fmt.Sprintf(
			"%s uses bash's syntax, but on Debian and Ubuntu /bin/sh is dash, which fails on it or misreads it.", name)
		finding.Fix = "Write it in POSIX sh, or start the script with `#!/bin/bash`."
	}
	s.flag(finding)
}

func checkScriptArguments(s *installed) {
	own := s.view.System.Scripts
	if own.FirstArgument == system.PackagePath {
		return
	}
	// A script that serves several formats tests for the arguments of each.
	bilingual := map[shelleval.Place]bool{}
	foreign := map[shelleval.Place][]Finding{}
	var programs []shelleval.Place
	for _, event := range system.Events() {
		for _, run := range s.Simulate(scriptlet.Scenario{Event: event}) {
			for _, test := range run.Comparisons {
				if string(run.Args[0]) != test.Value {
					continue
				}
				switch {
				case own.Passes(test.Against):
					bilingual[test.Program] = true
				case isRoutineArgument(test.Against):
					programs = append(programs, test.Program)
					foreign[test.Program] = append(foreign[test.Program], s.wrongArgument(test, &run))
				}
			}
		}
	}
	for _, program := range slices.Compact(programs) {
		for _, finding := range foreign[program] {
			if !bilingual[program] {
				s.flag(finding)
			}
		}
	}
}

// isRoutineArgument reports whether some manager passes such a word or pattern as $1 at an event
// that all of them have. That rpm never purges or aborts is what a shared script expects.
func isRoutineArgument(word string) bool {
	return slices.ContainsFunc(system.All, func(s *system.PackageSystem) bool { return s.Scripts.PassesRoutinely(word) })
}

func (s *installed) wrongArgument(test shelleval.Comparison, run *scriptlet.Run) Finding {
	finding := Finding{Severity: errorIf(test.Certain), Evidence: []string{cite(test.Reach, run)}}
	const consequence = "so the test gives the same answer on install, upgrade and removal."
	if s.view.System.Scripts.FirstArgument == system.InstallCount {
		finding.Message = fmt.Sprintf("%s compares $1 with dpkg's words, "+
			"but rpm passes a count of installed versions, %s", test.File, consequence)
		finding.Fix = "Test the count: 1 is a first install and 2 an upgrade in %pre and %post; " +
			"0 is a removal and 1 an upgrade in %preun and %postun. `hooks` mean the same in every format."
	} else {
		finding.Message = fmt.Sprintf("%s compares $1 with rpm's counts, but dpkg passes a word, %s", test.File, consequence)
		finding.Fix = "Test for configure, upgrade, remove or purge. `hooks` mean the same in every format."
	}
	return finding
}
