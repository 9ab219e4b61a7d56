package verify

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/internal/system"
)

// newMachine is a new system of one release, or of any, with the package's dependencies installed.
type newMachine struct {
	*installed
	release system.OSRelease
	files   map[string]scriptlet.Presence
	stocked map[system.Dependencies][]*stock
}

func (s *installed) machine(release system.OSRelease) *scriptlet.Machine {
	m := &newMachine{s, release, map[string]scriptlet.Presence{}, map[system.Dependencies][]*stock{}}
	return &scriptlet.Machine{Release: release, File: m.file, Program: m.program, Account: m.account, Never: m.never}
}

func (m *newMachine) file(name string) scriptlet.Presence {
	found, known := m.files[name]
	if !known {
		found = m.findFile(name)
		m.files[name] = found
	}
	return found
}

func (m *newMachine) findFile(name string) scriptlet.Presence {
	entry := m.view.Get(name)
	switch {
	case entry != nil && !entry.Scripted && entry.Package == nil:
		return scriptlet.Presence{Exists: shelleval.Yes, File: entry.File}
	case slices.Contains(m.view.System.OS.Dirs, name):
		return scriptlet.Presence{Exists: shelleval.Yes, File: artifact.NewDirectory(name, 0o755)}
	case m.fromPeer(name), scriptlet.Shared(name), withinAny(name, "/dev", "/proc", "/sys"),
		m.view.System.OS.IgnoresCase && m.payload(name) == nil && m.shipsInOtherCase(name):
	case m.notOnSystem(name):
		return scriptlet.Presence{Exists: shelleval.No}
	}
	return scriptlet.Presence{}
}

// fromPeer reports whether another package of the view ships a path, or may make it.
func (m *newMachine) fromPeer(name string) bool {
	entry := m.view.Get(name)
	return slices.ContainsFunc(m.peers, func(peer *installed) bool {
		if peer == m.installed {
			return false
		}
		ships := entry != nil && (entry.Package == peer.Package || peer.Files.Get(entry.Shipped) != nil)
		return ships || peer.Made().Creates(name) || (isState(name) || isVendorPath(name)) &&
			m.suppliers.given[peer.Package] && (peer.Made().Opaque || peer.runsOwnProgram())
	})
}

func (m *newMachine) shipsInOtherCase(name string) bool {
	return slices.ContainsFunc(m.Sorted, func(file *artifact.File) bool { return strings.EqualFold(file.Path, name) })
}

// notOnSystem reports whether neither the system nor a dependency beyond the view has a path.
func (m *newMachine) notOnSystem(name string) bool {
	untouched := !m.suppliers.mayBringPrograms() && !m.suppliers.hasSiblingPackage()
	return m.onSystem(name) == absent || untouched && system.IsVacant(scriptlet.Public(name), m.view.System.OS) ||
		m.tabledAbsent(name, untouched)
}

func (m *newMachine) never(name string) bool {
	return slices.ContainsFunc(m.view.Bundles, func(bundle layout.Bundle) bool {
		return artifact.Within(path.Dir(bundle.Current()), name)
	}) && m.lacks(name)
}

func (m *newMachine) program(name string, with system.Dependencies) shelleval.Truth {
	named := m.suppliers.any(func(need supplier) bool { return path.Base(need.Name) == name })
	switch {
	case m.view.System.Base.HasWhenBooted(name):
		return shelleval.Yes
	case m.fromPeer("/usr/bin/"+name) || m.fromPeer("/usr/sbin/"+name):
		return shelleval.Unknown
	case !named && m.view.System.IsForeignProgram(m.release, name), m.isNoProgram(name):
		return shelleval.No
	}
	return m.tabledProgram(name, with)
}

// isNoProgram recognises a macro that was not expanded, an assignment that the shell
// did not take for one, and a function that some script defines only later or elsewhere.
func (m *newMachine) isNoProgram(name string) bool {
	return strings.ContainsAny(name, "%=") || strings.Contains(name, "_") &&
		slices.ContainsFunc(m.Scripts, func(script artifact.Script) bool {
			return bytes.Contains(script.Body, []byte("\n"+name+"()")) || bytes.Contains(script.Body, []byte("\n"+name+" ()"))
		})
}

func (m *newMachine) account(name string) shelleval.Truth {
	madeByPeer := slices.ContainsFunc(m.peers, func(peer *installed) bool {
		return peer != m.installed && (peer.Made().HasUser(name) || peer.Made().HasGroup(name))
	})
	switch {
	case m.view.System.Base.HasAccount(name):
		return shelleval.Yes
	case madeByPeer, strings.HasPrefix(name, "systemd-"), m.view.OS == artifact.Darwin && strings.HasPrefix(name, "_") &&
		!m.Made().Names(name):
	case m.Made().Names(name) && !m.suppliers.hasSiblingPackage(), !m.suppliers.mayBringPrograms():
		return shelleval.No
	}
	return shelleval.Unknown
}

// programFix says how a script can come by a program.
func (s *installed) programFix(name string, run *scriptlet.Run, release system.OSRelease) string {
	const test = "test for it with `command -v`."
	switch with := s.view.System.Scripts.Installed(run.Event, run.Kind); {
	case strings.HasPrefix(name, "%"):
		return "Install the package that defines this macro on the build machine, or write out what it stands for."
	case s.view.System.IsForeignProgram(release, name), !s.view.System.Relations.Supported:
		return "Use this system's own tool, or " + test
	case with == system.NoDependencies:
		return "No dependency is sure to be installed at this point, so " + test
	case with == system.PreDependencies:
		return fmt.Sprintf("Put %s in Pre-Depends, move the step to postinst, or %s", s.ownerOf(name, release), test)
	}
	return fmt.Sprintf("Depend on %s, or %s", s.ownerOf(name, release), test)
}

// checkUndeclared warns of a common program that some systems lack, where it is not known whether a promised one does.
func (s *installed) checkUndeclared() {
	flag := func(script, name string, evidence ...string) {
		providers := s.view.System.Base.Providers(name)
		if len(providers) == 0 || s.machine(system.OSRelease{}).Program(name, system.AllDependencies) == shelleval.Yes ||
			s.isTabled() || s.suppliers.mentions(name) || s.suppliers.mentions(providers...) ||
			slices.ContainsFunc(s.failures(), func(f failure) bool { return f.Subject == name }) {
			return
		}
		s.flag(Finding{
			Severity: Warning, Evidence: evidence,
			Message: fmt.Sprintf("%s needs %s, which a minimal system may lack and no dependency names.", script, name),
			Fix:     "Depend on the package that holds it, or test for it with `command -v`.",
		})
	}
	for run := range s.everyRunOfLife() {
		if interpreter := shelleval.Interpreter(run.Script)[0]; !s.supplied(interpreter) {
			flag(s.view.System.Scripts.Name(run.Script), path.Base(interpreter))
		}
		for _, command := range run.Commands {
			shipped := command.Path != "" && (!command.Path.Known() || s.supplied(string(command.Path)))
			if command.Certain && !command.Handled && !shipped && !command.Checked(command.Name()) {
				flag(command.File, command.Name(), cite(command.Reach, run))
			}
		}
	}
}
