package inventory

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
)

// CommandDirs hold files that are there to be executed.
var CommandDirs = []string{
	"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/usr/games",
	"/etc/cron.hourly", "/etc/cron.daily", "/etc/cron.weekly", "/etc/cron.monthly",
}

// CommandLine is one way in which the view's code gets started: a command, or a
// step of a service.
type CommandLine struct {
	// Command is a file or link in CommandDirs, among a bundle's stubs or in an
	// app's Contents/MacOS. It is nil for a service.
	Command *Entry
	Service *unitfile.Service
	Step    unitfile.Command

	// Argv starts with an absolute path, in which no link is followed, or with a
	// bare name that the view lacks.
	Argv []string
	Env  map[string]string
	// Trace lists the program, and what it runs through wrappers and shipped shell scripts.
	Trace *shelleval.Trace
}

// CommandLines is computed on the first call. Callers must not change it.
func (v *View) CommandLines() []CommandLine { return v.commandLines() }

func (v *View) findCommandLines() (lines []CommandLine) {
	for _, entry := range v.Entries {
		if v.isCommand(entry) {
			lines = append(lines, CommandLine{Command: entry, Argv: []string{entry.Path}})
		}
	}
	// A link that a script makes, as update-alternatives does, is a command too.
	for _, pkg := range v.Packages {
		for _, link := range v.Made(pkg).Links {
			entry := v.Get(path.Join(v.Resolve(path.Dir(link.Path)).Path, path.Base(link.Path)))
			if entry != nil && entry.Scripted && entry.Package == pkg && v.isCommand(entry) {
				lines = append(lines, CommandLine{Command: entry, Argv: []string{entry.Path}})
			}
		}
	}
	for _, unit := range v.Services {
		for _, step := range unit.Commands {
			if step.Dynamic || unit.Remapped {
				continue
			}
			argv := append([]string{step.Program}, step.Args...)
			if found := v.LookPath(unit.Manager.SearchPath(), step.Program); found != "" {
				argv[0] = found
			}
			lines = append(lines, CommandLine{Service: unit, Step: step, Argv: argv, Env: unit.Env})
		}
	}
	// Services come last in the list, and have the first claim on the budget.
	files := v.Files()
	for i, line := range slices.Backward(lines) {
		lines[i].Trace = shelleval.Follow(v.Format, files, line.Argv, line.Env)
		if v.unfollowed != nil {
			continue
		}
		v.scriptCommands.spend(len(lines[i].Trace.Commands))
		v.scriptSteps.spend(lines[i].Trace.Steps)
		if v.unfollowed = cmp.Or(v.scriptCommands.err(), v.scriptSteps.err()); v.unfollowed != nil {
			files.Text = func(string) ([]byte, bool) { return nil, false }
		}
	}
	return lines
}

// Unfollowed names the limit, if any, past which CommandLines has not looked inside shell scripts.
func (v *View) Unfollowed() error {
	v.commandLines()
	return v.unfollowed
}

func (v *View) isCommand(entry *Entry) bool {
	if entry.Kind == artifact.Directory || v.Format == artifact.Binary {
		return false
	}
	dir := entry.Path[:strings.LastIndexByte(entry.Path, '/')]
	bundle, inBundle := v.Bundle(dir)
	if !slices.Contains(CommandDirs, dir) && !strings.HasSuffix(dir, ".app/Contents/MacOS") &&
		(!inBundle || dir != bundle.Stubs()) {
		return false
	}
	target := v.Find(entry.Path)
	return target != nil && (target.Shebang != "" || target.IsProgram())
}

// LookPath returns the path of the first shipped file of a bare name in the directories, or "".
func (v *View) LookPath(dirs []string, name string) string {
	for _, dir := range dirs {
		if candidate := path.Join(dir, name); !strings.Contains(name, "/") && path.IsAbs(dir) && v.Find(candidate) != nil {
			return candidate
		}
	}
	return ""
}

// IsProgram reports whether the file is a native executable.
func (c *Content) IsProgram() bool {
	return c.Object != nil && slices.ContainsFunc(c.Object.Images,
		func(image *objfile.Image) bool { return image.Kind == objfile.Executable })
}
