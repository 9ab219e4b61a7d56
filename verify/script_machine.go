package verify

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/supply"
)

// newMachine is a new system of one release, or of any, with the package's dependencies installed.
type newMachine struct {
	*installed
	// release is zero if none is promised.
	release system.OSRelease
	files   map[string]scriptlet.Presence
	// needs holds what the system has with more or fewer of the dependencies.
	needs    map[system.Dependencies]*needs
	programs map[programQuestion]shelleval.Truth
}

type programQuestion struct {
	name string
	with system.Dependencies
}

func (s *installed) newMachine(p *pass, release system.OSRelease) *newMachine {
	m := &newMachine{
		installed: s, release: release, files: map[string]scriptlet.Presence{},
		needs: map[system.Dependencies]*needs{}, programs: map[programQuestion]shelleval.Truth{},
	}
	for with, kinds := range map[system.Dependencies][]artifact.RelationKind{
		system.NoDependencies: nil, system.PreDependencies: {artifact.PreDepends}, system.AllDependencies: hardRelations,
	} {
		brought := needsOf(p, s.Package, kinds...)
		if release.Name != "" {
			brought.releases = []system.OSRelease{release}
		}
		m.needs[with] = brought
	}
	return m
}

func (m *newMachine) answers() *scriptlet.Machine {
	return &scriptlet.Machine{Release: m.release, File: m.file, Program: m.program, Account: m.account, Never: m.never}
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
	case !m.fromPeer(name) && m.isNeverOnNewSystem(name):
		return scriptlet.Presence{Exists: shelleval.No}
	case m.fromPeer(name), scriptlet.Shared(name), withinAny(name, "/dev", "/proc", "/sys"),
		m.view.System.OS.IgnoresCase && m.payload(name) == nil && m.shipsInOtherCase(name):
	case m.onSystem(name) == absent:
		return scriptlet.Presence{Exists: shelleval.No}
	}
	return scriptlet.Presence{}
}

// topDirs are at the root of some Linux systems, besides those that every one has.
var topDirs = strings.Fields("afs bin boot dev lib lib32 lib64 libx32 media mnt nix proc root run sbin snap sys tmp")

// isNeverOnNewSystem recognises what only a machine in use has, such as the one that built the package.
func (m *newMachine) isNeverOnNewSystem(name string) bool {
	top, rest, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	first, _, deeper := strings.Cut(rest, "/")
	switch {
	case rest == "":
		return false
	case top == "home", top == "Users" && first != "Shared":
		return !m.Made().HasUser(first) && m.account(first) == shelleval.No
	case m.view.OS == artifact.Darwin:
		// /usr/local is empty on a new Mac.
		return artifact.Within("/usr/local", name) && scriptlet.Shared(name)
	case m.around().some((*supply.Machine).Partial) || m.hasUnseenSibling():
		return false
	case top == "root":
		return deeper && !strings.HasPrefix(first, ".")
	}
	return !slices.Contains(topDirs, top) && !scriptlet.Shared("/"+top) && !slices.Contains(m.view.System.OS.Dirs, "/"+top)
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

func (m *newMachine) never(name string) bool {
	return slices.ContainsFunc(m.view.Bundles, func(bundle layout.Bundle) bool {
		return artifact.Within(path.Dir(bundle.Current()), name)
	}) && m.lacks(name)
}

func (m *newMachine) program(name string, with system.Dependencies) shelleval.Truth {
	found, asked := m.programs[programQuestion{name, with}]
	if !asked {
		found = m.findProgram(name, with)
		m.programs[programQuestion{name, with}] = found
	}
	return found
}

func (m *newMachine) findProgram(name string, with system.Dependencies) shelleval.Truth {
	switch {
	case m.view.System.Base.HasWhenBooted(name):
		return shelleval.Yes
	case m.fromPeer("/usr/bin/"+name) || m.fromPeer("/usr/sbin/"+name):
		return shelleval.Unknown
	case m.isNoProgram(name):
		return shelleval.No
	}
	switch found := m.lookFor(name, with); {
	case found.State == supply.Present:
		return shelleval.Yes
	case found.there():
	case m.view.System.IsForeignProgram(m.release, name),
		// A name that no package has may be a link that a dependency's script makes, or a shell function.
		found.absent() && found.Package != "" && !m.release.AddsToDebian(found.Package),
		found.Package == "" && m.release.Dropped(name):
		return shelleval.No
	}
	return shelleval.Unknown
}

// lookFor tries the smallest system first, and then what a booted one adds.
func (m *newMachine) lookFor(program string, with system.Dependencies) verdict {
	found := m.needs[with].program(program)
	if !found.there() {
		if booted := m.needs[with].onBoot().program(program); booted.State > found.State {
			return booted
		}
	}
	return found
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
	switch own := m.Made().Names(name); {
	case m.view.System.Base.HasAccount(name):
		return shelleval.Yes
	case madeByPeer, strings.HasPrefix(name, "systemd-"),
		m.view.OS == artifact.Darwin && strings.HasPrefix(name, "_") && !own:
	case own && !m.hasUnseenSibling(), m.locateAccount("user", name) == absent:
		return shelleval.No
	}
	return shelleval.Unknown
}

// programFix says how a script can come by a program.
func (m *newMachine) programFix(name string, run *scriptlet.Run) string {
	const test = "test for it with `command -v`."
	owner := cmp.Or(m.needs[system.NoDependencies].program(name).Package, "the package that holds it")
	switch with := m.view.System.Scripts.Installed(run.Event, run.Kind); {
	case strings.HasPrefix(name, "%"):
		return "Install the package that defines this macro on the build machine, or write out what it stands for."
	case m.view.System.IsForeignProgram(m.release, name), !m.view.System.Relations.Supported:
		return "Use this system's own tool, or " + test
	case with == system.NoDependencies:
		return "No dependency is sure to be installed at this point, so " + test
	case with == system.PreDependencies:
		return fmt.Sprintf("Put %s in Pre-Depends, move the step to postinst, or %s", owner, test)
	}
	return fmt.Sprintf("Depend on %s, or %s", owner, test)
}
