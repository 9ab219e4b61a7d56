package verify

import (
	"bytes"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dropin"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/supply"
)

var unitDirs = []string{
	"/usr/lib/systemd/system/", "/etc/systemd/system/", "/usr/local/lib/systemd/system/", "/run/systemd/system/",
}

// locateUnit looks for a unit's file, its template, an alias, or the init script that stands for it.
func (s *installed) locateUnit(name string) presence {
	kind := path.Ext(name)
	if template, _, isInstance := strings.Cut(name, "@"); isInstance {
		name = template + "@" + kind
	}
	// systemd makes the other kinds up from devices and mounts.
	if strings.Contains(name, "%") ||
		!slices.Contains([]string{".service", ".socket", ".timer", ".path", ".target"}, kind) {
		return unsure
	}
	script := "/etc/init.d/" + strings.TrimSuffix(name, ".service")
	if slices.ContainsFunc(unitDirs, func(dir string) bool { return s.supplied(dir + name) }) || s.supplied(script) ||
		slices.ContainsFunc(s.view.Services,
			func(unit *unitfile.Service) bool { return slices.Contains(unit.Aliases, name) }) {
		return present
	}
	// The tables do not have the aliases of a dependency's units, nor what a generator makes.
	found := max(s.beyondView(unitDirs[0]+name), s.beyondView(script))
	if found != absent || s.around().some((*supply.Machine).AddsServices) {
		return max(found, unsure)
	}
	return absent
}

// checkInstall finds a unit that a script enables to no effect.
func (s *installed) checkInstall(name, shipped string, install unitfile.Install, ofSystem bool) {
	i := slices.IndexFunc(s.commands(system.Install), func(at site) bool {
		// Presets and debhelper's snippets are applied to every unit, and pass over one that is static.
		asked := at.Name() == "systemctl" && slices.ContainsFunc(at.Args, func(arg shelleval.Word) bool {
			return arg == "enable" || arg == "reenable"
		})
		return (asked || install.Present) && slices.ContainsFunc(at.actions, func(action scriptlet.Action) bool {
			return action.Verb == scriptlet.Enable && action.NamesAny([]string{name})
		})
	})
	if i < 0 || !ofSystem || s.isStartedByOthers(name) {
		return
	}
	finding := Finding{Severity: Error, Paths: []string{shipped}, Evidence: []string{s.commands(system.Install)[i].cite()}}
	isNoUnit := func(unit string) bool { return path.Ext(unit) == "" || s.locateUnit(unit) == absent }
	switch {
	case !install.Present:
		finding.Message = fmt.Sprintf("A script enables %s, but no [Install] section says what wants it, "+
			"so it does not start after a reboot.", name)
	case len(install.WantedBy) > 0 && !slices.ContainsFunc(install.WantedBy, func(unit string) bool {
		return !isNoUnit(unit) || path.Ext(unit) == ".service"
	}):
		finding.Message = fmt.Sprintf("%s is wanted only by %s, which is no unit of the system, "+
			"so it does not start after a reboot.", name, listed(install.WantedBy))
	default:
		return
	}
	target := map[string]string{".timer": "timers", ".socket": "sockets"}[path.Ext(name)]
	if target == "" {
		target = "multi-user"
	}
	finding.Fix = fmt.Sprintf("Give it an [Install] section with `WantedBy=%s.target`.", target)
	s.flag(finding)
}

// isStartedByOthers reports whether a unit comes up without being enabled itself.
func (s *installed) isStartedByOthers(name string) bool {
	if slices.ContainsFunc(s.view.Activators, func(a *unitfile.Activator) bool { return a.Unit == name }) {
		return true
	}
	for _, entry := range s.view.Entries {
		dir := path.Dir(entry.Path)
		switch {
		case path.Ext(dir) == ".wants" || path.Ext(dir) == ".requires":
			if path.Base(entry.Path) == name {
				return true
			}
		case slices.Contains(unitDirs, dir+"/"), path.Base(dir) == "system-services", path.Base(dir) == "rules.d":
			for line := range strings.Lines(string(entry.Text())) {
				if key, value, _ := strings.Cut(line, "="); strings.Contains(value, name) && path.Base(entry.Path) != name &&
					key != "After" && key != "Before" && key != "PartOf" && !strings.HasPrefix(key, "#") {
					return true
				}
			}
		}
	}
	return false
}

func (s *installed) checkActivators() {
	for _, a := range s.view.Activators {
		entry := s.view.Get(a.Path)
		_, followed := s.view.Edited(a.Path, nil)
		if entry.Package != s.Package || entry != s.view.Find(a.Path) || !followed {
			continue
		}
		ofSystem := path.Base(path.Dir(a.Path)) == "system"
		s.flagRefused(unitfile.Systemd, a.Name, entry.Shipped, a.Defects)
		s.checkInstall(a.Name, entry.Shipped, a.Install, ofSystem)
		if ofSystem && s.locateUnit(a.Unit) == absent {
			s.flag(Finding{
				Severity: errorIf(!s.Made().Opaque), Paths: []string{entry.Shipped},
				Message: fmt.Sprintf("%s starts %s, which neither the package nor a dependency has, "+
					"so systemd refuses to start it.", a.Name, a.Unit),
				Fix: "Ship a unit of that name, or name the right one with Unit= (in a socket, Service=).",
			})
		}
	}
}

// checkMisplacedUnits finds a unit that is meant to be used, and is shipped only where systemd does not look.
func (s *installed) checkMisplacedUnits() {
	for _, entry := range s.view.Entries {
		if entry.Package != s.Package || path.Ext(entry.Path) != ".service" || unitfile.Installed(entry.Path) ||
			!bytes.Contains(entry.Text(), []byte("[Service]")) || dropin.For(entry.Path) != nil {
			continue
		}
		name := path.Base(entry.Path)
		var evidence []string
		for _, at := range s.commands(system.Install) {
			if slices.ContainsFunc(at.actions, func(action scriptlet.Action) bool {
				return action.Verb == scriptlet.Enable && action.NamesAny([]string{name})
			}) && !at.Unlikely {
				evidence = []string{at.cite()}
			}
		}
		found := s.locateUnit(name)
		if found == present || path.Dir(entry.Path) != "/" && (evidence == nil || found != absent) ||
			slices.ContainsFunc(s.Made().Changes, func(change scriptlet.Change) bool {
				return change.Source != "" && change.Kind != scriptlet.Adjusts && change.Source.Could(entry.Shipped)
			}) {
			continue
		}
		s.flag(Finding{
			Severity: errorIf(!s.Made().Opaque && !s.runsOwnProgram()), Paths: []string{entry.Shipped}, Evidence: evidence,
			Message: fmt.Sprintf("%s is shipped only where systemd does not look, so there is no such service.", name),
			Fix:     "Ship it in /usr/lib/systemd/system.",
		})
	}
}
