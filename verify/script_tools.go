package verify

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

func checkToolMissing(s *installed) {
	for _, script := range s.Scripts {
		s.checkInterpreterDeclared(script)
	}
	for _, event := range system.Events() {
		// What a program did with a directory that it was given cannot be told.
		var handed []shelleval.Word
		for _, at := range s.commands(event) {
			if s.atErrorLimit() {
				return
			}
			for _, name := range filesRun(at.Command) {
				generated := slices.ContainsFunc(handed, func(dir shelleval.Word) bool { return scriptlet.Covers(dir, name) })
				if !at.Checked(name) && !generated {
					s.checkFileRun(at, name)
				}
			}
			s.checkDeclared(at)
			if event == system.Install && len(handed) == 0 {
				s.checkCopied(at)
			}
			handed = append(handed, s.handedTo(at)...)
		}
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

var interpreterName = regexp.MustCompile(
	`^(?:python|pypy|ruby|perl|node|nodejs|php|lua|luajit|tclsh|java|sh|bash|dash|zsh)[0-9.]*t?$`)

// filesRun lists the files that a command executes: its program, and the script that an interpreter is given.
func filesRun(command *shelleval.Command) []string {
	var files []string
	if command.Path != "" && command.Path.Known() {
		files = append(files, string(command.Path))
	}
	if script := scriptOperand(command.Name(), command.Args[1:]); script != "" && !command.Followed &&
		command.Abs(script).Known() {
		files = append(files, string(command.Abs(script)))
	}
	return files
}

// scriptOperand finds the file that an interpreter runs, if no option makes that unclear.
func scriptOperand(program string, args shelleval.Flags) shelleval.Word {
	if !interpreterName.MatchString(program) {
		return ""
	}
	if program == "java" {
		jar, _ := args.Value("-jar")
		return jar
	}
	for _, arg := range args {
		switch {
		case !strings.HasPrefix(string(arg), "-"):
			return arg
		case strings.HasPrefix(program, "python") && arg != "-" && strings.Trim(string(arg), "-BEIOPSbqsu") == "":
		case strings.HasSuffix(program, "sh") && arg != "-" && strings.Trim(string(arg), "-eux") == "":
		default:
			return ""
		}
	}
	return ""
}

// handedTo lists the unshipped paths that an unknown program is given, and may create.
func (s *installed) handedTo(at site) []shelleval.Word {
	name := at.Name()
	if !at.IsProgram() || at.Followed || s.view.System.Base.HasWhenBooted(name) && !interpreterName.MatchString(name) {
		return nil
	}
	var paths []shelleval.Word
	for _, arg := range at.Args[1:] {
		if _, value, isOption := strings.Cut(string(arg), "="); isOption {
			arg = shelleval.Word(value)
		}
		if arg = at.Abs(arg); arg != "" && arg.Known() && s.view.Find(string(arg)) == nil && !scriptlet.Shared(string(arg)) {
			paths = append(paths, arg)
		}
	}
	return paths
}

func (s *installed) checkFileRun(at site, name string) {
	finding := Finding{Severity: errorIf(at.Certain), Paths: []string{name}, Evidence: []string{at.cite()}}
	entry, event, phase := s.view.Find(name), at.run.Event, at.run.Phase
	own := entry != nil && entry.Package == s.Package && !at.Handled && !s.essential()
	switch helper, isHelper := strings.CutPrefix(name, scriptlet.ScriptsDir+"/"); {
	case isHelper:
		if slices.ContainsFunc(s.Scripts, func(script artifact.Script) bool { return path.Clean(script.Name) == helper }) {
			return
		}
		finding.Paths = nil
		finding.Message = fmt.Sprintf(
			"%s runs %s from its own directory, and the package's scripts hold no such file.", at.File, helper)
		finding.Fix = "Put the file beside the script, or correct its name."
	case own && phase == system.BeforeUnpack && event == system.Install:
		finding.Message = fmt.Sprintf(
			"%s runs this file before the package is unpacked, so a first install does not find it.", at.File)
		finding.Fix = "Move the step to after the install, or run it only if the file is there."
	case own && phase == system.Removed && (!entry.Role.IsConfig() || event == system.Purge):
		finding.Message = fmt.Sprintf("%s runs this file after the package's files have been removed.", at.File)
		finding.Fix = "Move the step to before the removal, or run it only if the file is there."
	case own && entry.Kind == artifact.Regular && at.IsProgram() && name == string(at.Path) &&
		!entry.Mode.Executable() && !s.Made().Adjusts(name):
		finding.Message = fmt.Sprintf("%s runs this file, which is shipped with mode %s and cannot be executed.",
			at.File, entry.Mode)
		finding.Fix = "Give it mode 0755."
	case phase == system.BeforeUnpack && event != system.Install && !at.run.Outgoing():
		// It may be a file of the version that is being replaced.
		return
	case s.lacks(name):
		finding.Severity = errorIf(at.Certain && !at.Handled && !s.Made().Opaque)
		finding.Message = fmt.Sprintf("%s runs this file, which no package ships and no script makes, "+
			"so that step fails on every machine.", at.File)
		finding.Fix = "Ship the file, or correct its path."
	default:
		return
	}
	s.flag(finding)
}

// checkCopied reports a copy of a file of the product's that is not there.
func (s *installed) checkCopied(at site) {
	if name := at.Name(); name != "cp" && name != "install" || !isRelied(at.Command) || at.run.Phase != system.Unpacked {
		return
	}
	for _, change := range at.changes {
		name := string(change.Source)
		// Settings and state may come from an administrator or an earlier install.
		if change.Kind != scriptlet.Fills || !change.Source.Known() || isState(name) || at.Checked(name) || !s.lacks(name) {
			continue
		}
		s.flag(Finding{
			Severity: errorIf(at.Fatal && !s.Made().Opaque && !s.runsOwnProgram()), Paths: []string{name},
			Evidence: []string{at.cite()},
			Message: fmt.Sprintf("%s copies this file, which no package ships and no script makes, "+
				"so that step fails on every machine.", at.File),
			Fix: "Ship the file, or correct its path.",
		})
	}
}

// essential packages are unpacked by the system's bootstrap before any script runs.
func (s *installed) essential() bool {
	return s.Priority == "required" ||
		slices.Contains(s.Deb.Fields, artifact.ControlField{Name: "Essential", Value: "yes"})
}

func (s *installed) checkDeclared(at site) {
	name := at.Name()
	providers := s.view.System.Base.Providers(name)
	if len(providers) == 0 || !at.Certain || at.Handled || at.Checked(name) || at.Checked(string(at.Path)) {
		return
	}
	if at.Path != "" && (!at.Path.Known() || s.supplied(string(at.Path)) || s.mustShip(string(at.Path))) ||
		s.suppliers.mentions(name) || s.suppliers.mentions(providers...) {
		return
	}
	finding := Finding{
		Severity: Warning,
		Message:  fmt.Sprintf("%s runs %s, which a minimal system lacks and no dependency names.", at.File, name),
		Evidence: []string{at.cite()},
		Fix:      "Depend on the package that holds it, or test for it with `command -v`.",
	}
	if s.view.OS == artifact.Darwin {
		finding.Message = fmt.Sprintf("%s runs %s, which a new Mac does not have.", at.File, name)
		finding.Fix = "Ship it, do without it, or test for it with `command -v`."
	}
	s.flag(finding)
}

// checkInterpreterDeclared covers the scripts in other languages, whose commands are not seen.
func (s *installed) checkInterpreterDeclared(script artifact.Script) {
	name := path.Base(shelleval.Interpreter(script)[0])
	providers := s.view.System.Base.Providers(name)
	if len(providers) == 0 || script.Kind == artifact.PkgHelper || s.supplied(shelleval.Interpreter(script)[0]) ||
		s.suppliers.mentions(name) || s.suppliers.mentions(providers...) {
		return
	}
	s.flag(Finding{
		Severity: Warning,
		Message: fmt.Sprintf("%s is written for %s, which a minimal system lacks and no dependency names.",
			s.view.System.Scripts.Name(script), name),
		Fix: "Depend on the interpreter's package, or write the script in POSIX sh.",
	})
}

// checkLaunch reports the missing files that shipped scripts are sure to run.
func (s *installed) checkLaunch(trace *shelleval.Trace) {
	for _, command := range trace.Commands {
		if script := s.view.Get(command.File); script == nil || script.Package.Version != s.Version {
			continue
		}
		for _, name := range s.lackedBy(command) {
			s.flag(Finding{
				Severity: errorIf(!s.Made().Opaque), Paths: []string{name},
				Message: fmt.Sprintf("%s runs this file, which no package ships and no script makes, "+
					"so it fails for everyone who starts it.", command.File),
				Evidence: []string{fmt.Sprintf("%s: %s", command.Place, command.Text)},
				Fix:      "Ship the file, or correct its path.",
			})
		}
	}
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
