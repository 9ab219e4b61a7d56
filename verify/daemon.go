package verify

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// daemon is a service that a package installs.
type daemon struct {
	*unitfile.Service
	// shipped is the definition's path as the package or its script spells it.
	shipped string
	// entry is nil if a script writes the definition.
	entry *inventory.Entry
	// start is what starting it runs, through any wrappers.
	start *shelleval.Trace
}

// findDaemons gives each package the services that it ships, links into place or writes.
func findDaemons(view *inventory.View, all []*installed) {
	starts := map[*unitfile.Service]*shelleval.Trace{}
	for _, line := range slices.Backward(view.CommandLines()) {
		if line.Step.Main() {
			starts[line.Service] = line.Trace
		}
	}
	for _, s := range all {
		for _, definition := range view.Services {
			name, file := view.Get(definition.Path), view.Find(definition.Path)
			// A link to another installed unit is only a second name for it.
			if name.Package == s.Package && (name == file || !unitfile.Installed(file.Path)) {
				s.daemons = append(s.daemons,
					&daemon{definition, name.Shipped, file, cmp.Or(starts[definition], &shelleval.Trace{})})
			}
		}
		s.findWrittenDaemons()
	}
}

func (s *installed) findWrittenDaemons() {
	written := maps.Clone(s.Made().Written)
	for _, link := range s.Made().Links {
		if target := s.view.Find(link.Path); target != nil && unitfile.Installed(link.Path) &&
			!unitfile.Installed(target.Path) {
			written[link.Path] = target.Text()
		}
	}
	read := func(name string) ([]byte, bool) {
		entry := s.files.Entry(name)
		text, _ := s.view.Edited(name, written[name])
		return text, entry == nil || s.view.Get(entry.Path).Scripted
	}
	for _, definition := range unitfile.Load(slices.Collect(maps.Keys(written)), read) {
		d := &daemon{Service: definition, shipped: definition.Path, start: &shelleval.Trace{}}
		if i := slices.IndexFunc(d.Commands, unitfile.Command.Main); i >= 0 && !d.Commands[i].Dynamic && !d.Remapped {
			d.start = shelleval.Follow(s.view.Format, s.files,
				append([]string{d.Commands[i].Program}, d.Commands[i].Args...), d.Env)
		}
		s.daemons = append(s.daemons, d)
	}
}

// allDaemons lists the services of the package and of those released with it.
func (s *installed) allDaemons() []*daemon {
	var all []*daemon
	for _, peer := range s.peers {
		if peer.Version == s.Version {
			all = append(all, peer.daemons...)
		}
	}
	return all
}

// namedBy reports whether a command surely does one of the things to the service.
func (d *daemon) namedBy(at site, verbs ...scriptlet.Verb) bool {
	return slices.ContainsFunc(at.actions, func(action scriptlet.Action) bool {
		return slices.Contains(verbs, action.Verb) && action.Names(d.Service)
	})
}

// first finds the earliest command that may do one of the things to the service, or to a unit that it follows.
func (d *daemon) first(commands []site, verbs ...scriptlet.Verb) (site, bool) {
	for _, at := range commands {
		for _, action := range at.actions {
			if slices.Contains(verbs, action.Verb) && (action.MayName(d.Service) || action.NamesAny(d.PartOf)) {
				return at, true
			}
		}
	}
	return site{}, false
}

// onDemand reports whether D-Bus, or a unit that the upgrade leaves running, starts the service when it is needed.
func (s *installed) onDemand(d *daemon, upgrade []site) bool {
	for _, kind := range []string{".socket", ".timer", ".path"} {
		activator := strings.TrimSuffix(d.Name, ".service") + kind
		stopped := slices.ContainsFunc(upgrade, func(at site) bool {
			return slices.ContainsFunc(at.actions, func(action scriptlet.Action) bool {
				return action.Verb == scriptlet.Stop && action.NamesAny([]string{activator})
			})
		})
		if s.view.Find(path.Join(path.Dir(d.Path), activator)) != nil && !stopped {
			return true
		}
	}
	return slices.ContainsFunc(s.view.Entries, func(entry *inventory.Entry) bool {
		if !strings.HasPrefix(entry.Path, "/usr/share/dbus-1/system-services/") {
			return false
		}
		return slices.ContainsFunc(strings.Fields(string(entry.Text())), func(line string) bool {
			unit, names := strings.CutPrefix(line, "SystemdService=")
			return names && (unit == d.Name || slices.Contains(d.Aliases, unit) ||
				s.view.Find(path.Join(path.Dir(d.Path), unit)) == d.entry && d.entry != nil)
		})
	})
}

func (d *daemon) restartCommand() string {
	if d.Manager == unitfile.Launchd {
		return "launchctl kickstart -k system/" + d.Name
	}
	return "systemctl try-restart " + d.Name
}

// runsThrough reports whether the service reaches its program by way of a path.
func (d *daemon) runsThrough(link string) bool {
	return slices.ContainsFunc(d.start.Commands, func(command *shelleval.Command) bool {
		return slices.ContainsFunc(filesRun(command), func(name string) bool { return artifact.Within(link, name) })
	})
}
