package unitfile

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Activator is a timer, socket or path unit.
type Activator struct {
	Name, Path string
	// Unit is the one that it starts.
	Unit string
	// Sockets are the paths that it listens on, whose directories systemd makes.
	Sockets []string
	Install Install
	// Defects make systemd refuse it.
	Defects []string
}

// activatorKinds gives each kind's section, and how the keys start of which it needs one.
var activatorKinds = map[string]struct {
	section string
	events  []string
}{
	".timer":  {"Timer", []string{"On"}},
	".socket": {"Socket", []string{"Listen"}},
	".path":   {"Path", []string{"Path", "DirectoryNotEmpty"}},
}

func isActivator(name string) bool {
	return activatorKinds[path.Ext(name)].section != "" && unitDirRank(path.Dir(name)) >= 0
}

// LoadActivators is Load for the units that start services.
func LoadActivators(paths []string, read func(path string) ([]byte, bool)) (activators []*Activator) {
	for _, name := range paths {
		if !isActivator(name) {
			continue
		}
		// An empty unit is a mask.
		if data, _ := read(name); len(data) > 0 {
			activators = append(activators, parseActivator(name, string(data)))
		}
	}
	return activators
}

func parseActivator(name, text string) *Activator {
	kind, stem := activatorKinds[path.Ext(name)], strings.TrimSuffix(path.Base(name), path.Ext(name))
	a := &Activator{Name: path.Base(name), Path: name, Unit: stem + ".service"}
	events := 0
	for _, s := range parseSettings(text) {
		switch {
		case s.section == "Install":
			a.Install.apply(s)
		case s.section != kind.section, s.value == "":
		case s.key == "Unit", s.key == "Service":
			a.Unit = s.value
		case s.key == "Accept" && isTrue(s.value):
			a.Unit = strings.TrimSuffix(stem, "@") + "@.service"
		// A calendar has at most a weekday, a date, a time and a zone. Five fields are cron's.
		case s.key == "OnCalendar" && len(strings.Fields(strings.ReplaceAll(s.value, ", ", ","))) > 4:
		case slices.ContainsFunc(kind.events, func(start string) bool { return strings.HasPrefix(s.key, start) }):
			events++
			if socket := strings.Replace(s.value, "%t", "/run", 1); kind.section == "Socket" && path.IsAbs(socket) {
				a.Sockets = append(a.Sockets, socket)
			}
		}
	}
	if events == 0 {
		a.Defects = []string{fmt.Sprintf("its [%s] section has no valid %s...= setting", kind.section, kind.events[0])}
	}
	return a
}
