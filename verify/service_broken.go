package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

func checkServices(s *installed) {
	for _, d := range s.daemons {
		if len(d.Defects) > 0 {
			s.flag(Finding{
				Severity: Error, Paths: []string{d.shipped}, Evidence: d.Defects,
				Message: fmt.Sprintf("%s refuses this definition, so %s never starts.", d.Manager, d.Name),
				Fix:     "Correct it. `systemd-analyze verify` and `plutil -lint` show such errors too.",
			})
		}
		if d.Manager == unitfile.Launchd && d.entry != nil && !s.Made().Adjusts(d.shipped) {
			s.checkPlistOwner(d)
		}
		for _, command := range d.Commands {
			if !command.Optional && !command.Dynamic && !d.Remapped {
				s.checkServiceProgram(d, command)
			}
		}
		if !d.PerUser && !d.DynamicUser {
			s.checkServiceAccount(d, "user", d.User)
			for _, group := range append([]string{d.Group}, d.SupplementaryGroups...) {
				s.checkServiceAccount(d, "group", group)
			}
		}
	}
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

// missingFile finds the program, or the interpreter's script, that a service's command will not find.
func (s *installed) missingFile(d *daemon, command unitfile.Command) (name string, found bool) {
	candidates := []string{command.Program}
	if !path.IsAbs(command.Program) {
		candidates = nil
		for _, dir := range slices.Backward(d.Manager.SearchPath()) {
			candidates = append(candidates, path.Join(dir, command.Program))
		}
	}
	program, base := candidates[0], path.Base(command.Program)
	ofSystem := !isVendorPath(program) && s.view.System.Base.HasWhenBooted(base) ||
		withinAny(program, "/System", "/lib/systemd", "/usr/lib/systemd")
	if !ofSystem && !slices.ContainsFunc(candidates[1:], s.supplied) {
		// Only the service itself is sure to need a program that no dependency can bring.
		unprovided := command.Main() && d.Resident && (strings.HasPrefix(base, s.Name) || !s.suppliers.mayBringPrograms()) &&
			!s.suppliers.mentions(base) && !s.suppliers.hasSiblingPackage()
		if s.lacks(program) || unprovided && !s.supplied(program) && s.files.Entry(program) == nil {
			return program, true
		}
	}
	// What env or "sh -c" runs is still the definition's doing.
	for _, wrapped := range d.start.Commands {
		if lacked := s.lackedBy(wrapped); command.Main() && wrapped.File == "" && len(lacked) > 0 &&
			!strings.ContainsAny(lacked[0], "%$") {
			return lacked[0], true
		}
	}
	script := string(scriptOperand(base, shelleval.Words(command.Args)))
	return script, path.IsAbs(script) && !strings.ContainsAny(script, "%$") && s.lacks(script)
}

func (s *installed) checkServiceProgram(d *daemon, command unitfile.Command) {
	missing, found := s.missingFile(d, command)
	if !found || slices.Contains(d.Conditions, missing) || s.isSupportPackage() && !isVendorPath(missing) {
		return
	}
	where := command.Path
	if command.Line > 0 {
		where = fmt.Sprintf("%s:%d", command.Path, command.Line)
	}
	s.flag(Finding{
		Severity: errorIf(!s.Made().Opaque), Paths: []string{d.shipped},
		Message: fmt.Sprintf("%s runs %s, which no package ships and no script makes, so the service fails.",
			d.Name, missing),
		Evidence: []string{
			fmt.Sprintf("%s: %s=%s", where, command.Directive,
				strings.Join(append([]string{command.Program}, command.Args...), " ")),
		},
		Fix: "Ship the file, depend on the package that does, or correct the path.",
	})
}

func (s *installed) checkServiceAccount(d *daemon, kind, name string) {
	if strings.Trim(name, "0123456789") == "" || strings.Contains(name, "%") || s.hasAccount(kind, name) {
		return
	}
	// A dependency that is not being checked may create it.
	if s.suppliers.mayOwn(name) || s.suppliers.mayBringPrograms() && !shareFirstWord(name, s.Name) {
		return
	}
	s.flag(Finding{
		Severity: errorIf(!s.runsOwnProgram()), Paths: []string{d.shipped},
		Message: fmt.Sprintf("%s runs with the %s %s, which nothing creates, so it cannot start.", d.Name, kind, name),
		Fix:     "Create it before the service starts: list it under `users`, or ship a sysusers.d file.",
	})
}

func (s *installed) hasAccount(kind, name string) bool {
	return s.view.System.Base.HasAccount(name) || slices.ContainsFunc(s.peers, func(peer *installed) bool {
		return kind == "user" && peer.Made().HasUser(name) || kind == "group" && peer.Made().HasGroup(name)
	})
}

// runsOwnProgram reports whether an install runs a program of the payload, which may do anything.
func (s *installed) runsOwnProgram() bool {
	return slices.ContainsFunc(s.commands(system.Install), func(at site) bool {
		entry := s.view.Find(string(at.Path))
		return !at.Followed && at.IsProgram() && entry != nil && entry.Package == s.Package
	})
}
