package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// registry is a system tool with which an install enters something and a removal takes it out.
type registry struct {
	tools          []string
	enters, leaves []shelleval.Word
	// what is that something.
	what string
}

var registries = []registry{
	{
		[]string{"update-alternatives", "alternatives"},
		[]shelleval.Word{"--install"}, []shelleval.Word{"--remove", "--remove-all"}, "alternative",
	},
	{[]string{"chkconfig"}, []shelleval.Word{"--add", "on"}, []shelleval.Word{"--del", "off"}, "init script's links"},
	{[]string{"update-rc.d"}, []shelleval.Word{"defaults"}, []shelleval.Word{"remove"}, "init script's links"},
	{[]string{"semodule"}, []shelleval.Word{"-i", "--install"}, []shelleval.Word{"-r", "--remove"}, "SELinux module"},
}

func (r registry) asked(at site, requests []shelleval.Word) bool {
	return slices.Contains(r.tools, at.Name()) &&
		slices.ContainsFunc(at.Args[1:], func(arg shelleval.Word) bool { return slices.Contains(requests, arg) })
}

// registryRemovals finds a leaving script that takes out what this version enters, if no later script puts it back.
func (s *installed) registryRemovals(at site, later []site) (found []removal) {
	for _, r := range registries {
		if !at.run.Outgoing() || !r.asked(at, r.leaves) {
			continue
		}
		// An alternative for a path with the version in it is the old version's alone.
		named := shelleval.Flags(at.Args[1:]).Operands()
		enters := func(other site) bool {
			return r.asked(other, r.enters) && (r.what != "alternative" || !slices.ContainsFunc(named,
				func(word shelleval.Word) bool {
					return !slices.Contains(other.Args, word) || s.isVersioned(string(word))
				}))
		}
		if slices.ContainsFunc(s.commands(system.Install), enters) && !slices.ContainsFunc(later, enters) {
			found = append(found, removal{site: at, does: fmt.Sprintf("removes the %s that the new version needs", r.what)})
		}
	}
	return found
}

// isVersioned reports whether a path holds the package's version, so that another release has another.
func (s *installed) isVersioned(name string) bool {
	return s.previous == nil && len(s.Version.Upstream) > 2 && strings.Contains(name, s.Version.Upstream)
}

// initScriptStops finds a stop of a service that has only an init script, if nothing starts it again.
func (s *installed) initScriptStops(at site, later []site) (found []removal) {
	for _, action := range at.actions {
		if action.Verb != scriptlet.Stop || len(action.Targets) != 1 || mayRestart(later) {
			continue
		}
		name := string(action.Targets[0])
		script := path.Join("/etc/init.d", name)
		if s.Files.Get(script) == nil {
			script = path.Join("/etc/rc.d/init.d", name)
		}
		hasUnit := slices.ContainsFunc(s.allDaemons(), func(d *daemon) bool { return action.MayName(d.Service) })
		started := slices.ContainsFunc(later, func(next site) bool {
			return slices.ContainsFunc(next.actions, func(other scriptlet.Action) bool {
				return other.Verb == scriptlet.Start || other.Verb == scriptlet.Restart || other.Verb == scriptlet.Reload
			})
		})
		if file := s.Files.Get(script); file != nil && file.Kind != artifact.Directory && !hasUnit && !started {
			found = append(found, removal{
				site: at, does: fmt.Sprintf("stops %s, and nothing starts it again", name), paths: []string{script},
			})
		}
	}
	return found
}
