package verify

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/facts"
	"github.com/pkgtool/pkgtool/internal/scriptlet"
	"github.com/pkgtool/pkgtool/internal/service"
	"github.com/pkgtool/pkgtool/internal/shell"
)

// daemon is a service that a package installs.
type daemon struct {
	*service.Service
	// shipped is the definition's path as the package or its script spells it.
	shipped string
	// entry is nil if a script writes the definition.
	entry *facts.Entry
	// start is what starting it runs, through any wrappers.
	start *shell.Trace
}

// takeInventory finds each package's services and shell scripts in one walk.
func takeInventory(view *facts.View, all []*subject) {
	owners := map[*facts.Package]*subject{}
	definers := map[string]*subject{}
	written := map[string][]byte{}
	for _, s := range all {
		owners[s.Package] = s
		for name, text := range s.Made().Written {
			definers[name], written[name] = s, text
		}
		for _, link := range s.Made().Links {
			definers[link.Path] = s
		}
	}
	for _, entry := range view.Entries {
		s := owners[entry.Package]
		if service.Wanted(entry.Path) {
			definers[entry.Path] = s
		}
		if entry.Shebang != "" && entry.Mode.Executable() && shell.IsScript([]byte(entry.Shebang)) {
			s.scriptsShipped = append(s.scriptsShipped, entry)
		}
	}
	read := func(name string) ([]byte, bool) {
		if entry := view.Find(name); entry != nil && !isAlias(name, entry.Path) {
			return entry.Text(), entry.Text() != nil
		}
		text, found := written[name]
		return text, found
	}
	for _, definition := range service.Load(slices.Collect(maps.Keys(definers)), read) {
		s := definers[definition.Path]
		d := &daemon{Service: definition, shipped: definition.Path, entry: view.Find(definition.Path), start: &shell.Trace{}}
		if entry := view.Get(definition.Path); entry != nil {
			d.shipped = entry.Shipped
		}
		if i := slices.IndexFunc(d.Commands, service.Command.Main); i >= 0 && !d.Commands[i].Dynamic && !d.Remapped {
			d.start = shell.Follow(view.Format, s.files, append([]string{d.Commands[i].Program}, d.Commands[i].Args...), d.environment())
		}
		s.daemons = append(s.daemons, d)
	}
}

// isAlias reports whether a name is only a link to another installed definition.
func isAlias(name, target string) bool {
	return service.Installed(target) && (path.Base(name) != path.Base(target) || strings.HasPrefix(name, "/etc/") && name != target)
}

func (d *daemon) environment() map[string]string {
	env := map[string]string{"PWD": path.Join("/", d.WorkingDir), "PATH": strings.Join(d.Manager.SearchPath(), ":")}
	maps.Copy(env, d.Env)
	return env
}

// allDaemons lists the services of the package and of those released with it.
func (s *subject) allDaemons() []*daemon {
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

// runsThrough reports whether the service reaches its program by way of a path.
func (d *daemon) runsThrough(link string) bool {
	return slices.ContainsFunc(d.start.Commands, func(command *shell.Command) bool {
		return slices.ContainsFunc(filesRun(command), func(name string) bool { return artifact.Within(link, name) })
	})
}
