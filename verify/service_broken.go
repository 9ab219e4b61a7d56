package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// startup is the check of one service.
type startup struct {
	*installed
	d *daemon
	// sure is clear if a condition may keep the service from being started at all.
	sure bool
}

func checkServices(s *installed) {
	for _, d := range s.daemons {
		// What a script rewrites in ways that cannot be followed is not what the manager will read.
		if _, followed := s.view.Edited(d.Path, nil); !followed {
			continue
		}
		s.flagRefused(d.Manager, d.Name, d.shipped, d.Defects)
		s.checkUnderstood(d)
		if d.Manager == unitfile.Launchd && d.entry != nil && !s.Made().Adjusts(d.shipped) {
			s.checkPlistOwner(d)
		}
		s.checkInstall(d.Name, d.shipped, d.Install, d.Manager == unitfile.Systemd && !d.PerUser)
		if runs := s.passes(d.Conditions); runs != absent {
			startup{s, d, runs == present}.check()
		}
	}
	s.checkActivators()
	s.checkMisplacedUnits()
}

func (s *installed) flagRefused(manager unitfile.Manager, name, shipped string, defects []string) {
	if len(defects) == 0 {
		return
	}
	checker := "systemd-analyze verify"
	if manager == unitfile.Launchd {
		checker = "plutil -lint"
	}
	s.flag(Finding{
		Severity: Error, Paths: []string{shipped}, Evidence: defects,
		Message: fmt.Sprintf("%s refuses this definition, so %s never starts.", manager, name),
		Fix:     fmt.Sprintf("Correct it. `%s` shows such errors too.", checker),
	})
}

// passes tells whether a unit's conditions hold on a machine that has just installed the package.
func (s *installed) passes(conditions []unitfile.Condition) presence {
	result := present
	for _, condition := range conditions {
		holds := unsure
		switch test := condition.Test; {
		case path.IsAbs(condition.Value) && test != "Exec":
			switch found := s.locate(condition.Value); {
			case s.supplied(condition.Value):
				holds = map[bool]presence{false: present, true: absent}[condition.Negated]
			case condition.Negated && found != present:
				holds = present
			case !condition.Negated:
				// The unit waits for hardware, for another package or for the administrator.
				holds = absent
			}
		case test == "Virtualization" && condition.Negated, test == "Capability" && !condition.Negated:
			holds = present
		}
		result = min(result, holds)
	}
	return result
}

func (u startup) check() {
	for _, command := range u.d.Commands {
		if !command.Optional && !command.Dynamic && !u.d.Remapped {
			u.checkProgram(command)
		}
	}
	if u.d.PerUser {
		return
	}
	if !u.d.DynamicUser {
		u.checkAccount("user", u.d.User)
		for _, group := range append([]string{u.d.Group}, u.d.SupplementaryGroups...) {
			u.checkAccount("group", group)
		}
	}
	for _, unit := range u.d.Requires {
		if found := u.locateUnit(unit); found == absent {
			u.fail(true, fmt.Sprintf("requires %s, which neither the package nor a dependency has", unit),
				"Depend on the package that has the unit, correct its name, or use Wants=.")
		}
	}
	if !u.d.Remapped {
		u.checkPaths()
	}
}

// fail reports a cause that completes "NAME ...".
func (u startup) fail(certain bool, cause, fix string, evidence ...string) {
	u.flag(Finding{
		Severity: errorIf(certain && u.sure && !u.Made().Opaque), Paths: []string{u.d.shipped}, Evidence: evidence,
		Message: fmt.Sprintf("%s %s, so it fails.", u.d.Name, cause), Fix: fix,
	})
}

func (s *installed) checkPlistOwner(d *daemon) {
	if file := d.entry.File; file.UID != 0 || file.Owner != "" && file.Owner != "root" || file.Mode&0o022 != 0 {
		s.flag(Finding{
			Severity: Error, Paths: []string{d.shipped},
			Message: fmt.Sprintf(
				"launchd loads only a plist that root owns and nobody else can write, so %s never starts.", d.Name),
			Evidence: []string{fmt.Sprintf("it has uid %d and mode %s", file.UID, file.Mode)},
			Fix:      "Ship it as root's, with mode 0644.",
		})
	}
}

// missingFile finds the program, or the interpreter's script, that a command will not find.
func (u startup) missingFile(command unitfile.Command) (name string, found bool) {
	if u.locateProgram(command.Program, u.d.Manager.SearchPath()) == absent && !u.prepares(command.Program) {
		return command.Program, true
	}
	// What env or "sh -c" runs is still the definition's doing.
	for _, wrapped := range u.d.start.Commands {
		if lacked := u.lackedBy(wrapped); command.Main() && wrapped.File == "" && len(lacked) > 0 &&
			!strings.ContainsAny(lacked[0], "%$") && !u.prepares(lacked[0]) {
			return lacked[0], true
		}
	}
	script := string(scriptlet.ScriptOperand(path.Base(command.Program), shelleval.Words(command.Args)))
	if script != "" && !path.IsAbs(script) && u.d.WorkingDir != "" && u.view.Find(u.d.WorkingDir) != nil &&
		path.Ext(script) != "" {
		script = path.Join(u.d.WorkingDir, script)
	}
	return script, path.IsAbs(script) && !strings.ContainsAny(script, "%$") && u.lacks(script) && !u.prepares(script)
}

func (u startup) checkProgram(command unitfile.Command) {
	// A shell would fall back to reading such a file as a script. A service manager does not.
	file := u.view.Find(command.Program)
	if file != nil && file.Role != artifact.Ghost && !u.Made().Creates(file.Shipped) &&
		(file.Kind == artifact.Directory ||
			file.Mode.Executable() && file.Object == nil && file.Err == nil && file.Shebang == "") {
		u.fail(true, fmt.Sprintf("runs %s, which is neither a program nor a script that starts with `#!`", command.Program),
			"Make `#!/bin/sh` the file's very first line, or name its interpreter in the command.")
	}
	missing, found := u.missingFile(command)
	if !found {
		return
	}
	where := command.Path
	if command.Line > 0 {
		where = fmt.Sprintf("%s:%d", command.Path, command.Line)
	}
	u.fail(true, fmt.Sprintf("runs %s, which neither the package nor a dependency has, and no script makes", missing),
		"Ship the file, depend on the package that does, or correct the path.",
		fmt.Sprintf("%s: %s=%s", where, command.Directive,
			strings.Join(append([]string{command.Program}, command.Args...), " ")))
}

func (u startup) checkAccount(kind, name string) {
	if strings.Contains(name, "%") || u.locateAccount(kind, name) != absent {
		return
	}
	fix := "Create it in an install script, or ship a sysusers.d file. In a pkgtool recipe, list it under `users`."
	if u.d.Manager == unitfile.Launchd {
		fix = "Create it in an install script, with `dscl`. In a pkgtool recipe, list it under `users`."
	}
	u.fail(!u.runsOwnProgram(), fmt.Sprintf("runs with the %s %s, which nothing creates", kind, name), fix)
}

// runsOwnProgram reports whether an install runs a program of the payload, which may do anything.
func (s *installed) runsOwnProgram() bool {
	return slices.ContainsFunc(s.commands(system.Install), func(at site) bool { return s.isOwnProgram(at.Command) })
}

// isOwnProgram reports whether a command runs code of the release that cannot be followed.
func (s *installed) isOwnProgram(command *shelleval.Command) bool {
	return !command.Followed && command.IsProgram() && slices.ContainsFunc(filesRun(command), func(name string) bool {
		entry := s.view.Find(name)
		return entry != nil && entry.Package != nil && entry.Package.Version == s.Version
	})
}
