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

// removal is something that a command does on an upgrade and only a removal should.
type removal struct {
	site
	// does completes "On an upgrade, the script ...".
	does  string
	paths []string
	// repaired means that a later script of the same upgrade makes it good.
	repaired bool
	// mild lowers it to a warning.
	mild bool
}

func checkUpgradeRemoves(s *installed) {
	if len(s.removals(s.commands(system.Upgrade))) == 0 {
		return
	}
	// Upgrading from this same version keeps one-time migrations out of sight.
	upgrade := s.sitesOf(s.Simulate(scriptlet.Scenario{Event: system.Upgrade, Other: s.Version.String()}))
	for _, h := range s.removals(upgrade) {
		if !h.Certain && s.neverReaches(h.site) {
			continue
		}
		message := fmt.Sprintf("On an upgrade, %s %s.", h.File, h.does)
		fix := `Do it only on removal: when "$1" is remove or purge in a deb, and 0 in an rpm.`
		switch {
		case s.view.System.Scripts.CleansUpLast() && h.run.Outgoing():
			message += " rpm runs the old version's removal scripts after the new version's %post."
		case !h.run.Outgoing():
			fix = "Leave that to the removal."
		}
		s.flag(Finding{
			Severity: errorIf(h.Certain && !h.mild), Paths: h.paths, Message: message, Evidence: []string{h.cite()}, Fix: fix,
		})
	}
}

// removals goes through the commands of an upgrade that ends with this package installed.
func (s *installed) removals(upgrade []site) []removal {
	var found []removal
	for i, at := range upgrade {
		if at.Unlikely {
			continue
		}
		later := upgrade[i+1:]
		found = append(found, s.serviceRemovals(at, upgrade, later)...)
		found = append(found, s.registryRemovals(at, later)...)
		found = append(found, s.initScriptStops(at, later)...)
		for _, account := range s.Accounts(at.Command) {
			if name := account.User + account.Group; account.Deletes && name.Known() &&
				(at.run.Outgoing() || s.Made().Names(string(name))) {
				found = append(found, removal{
					site: at,
					does: fmt.Sprintf("deletes the account %s, which leaves its files and its service without an owner", name),
				})
			}
		}
		for _, change := range at.changes {
			if change.Kind == scriptlet.Removes && at.Name() != "mv" {
				found = append(found, s.fileRemovals(at, change, upgrade[:i], later)...)
			}
		}
	}
	return found
}

func (s *installed) serviceRemovals(at site, upgrade, later []site) []removal {
	if len(at.actions) == 0 {
		return nil
	}
	var found []removal
	for _, d := range s.allDaemons() {
		switch {
		case d.namedBy(at, scriptlet.Disable):
			// Disabling and enabling in one script renews the unit's links.
			enable, enabled := d.first(later, scriptlet.Enable)
			if enabled && enable.run == at.run || at.Name() == "update-rc.d" || at.Name() == "chkconfig" {
				continue
			}
			does := fmt.Sprintf("disables %s, so it no longer starts at boot", d.Name)
			if enabled {
				does = fmt.Sprintf("disables %s, and a later script enables it whatever the administrator chose", d.Name)
			}
			found = append(found, removal{
				site: at, does: does, paths: []string{d.shipped}, repaired: enabled,
				mild: enabled && s.view.System.OS.Init == system.Launchd,
			})
		case d.namedBy(at, scriptlet.Stop) && d.Resident && !s.restartedByTrigger(d) && !s.onDemand(d, upgrade):
			// Disabling usually comes with stopping, and is the same mistake.
			disabled := slices.ContainsFunc(upgrade, func(other site) bool {
				return other.run == at.run && d.namedBy(other, scriptlet.Disable)
			})
			if _, started := d.first(later, scriptlet.Start, scriptlet.Restart); !started && !disabled && !mayRestart(later) {
				found = append(found, removal{
					site: at, does: fmt.Sprintf("stops %s, and nothing starts it again", d.Name), paths: []string{d.shipped},
					mild: !s.isMeantToRun(d, at),
				})
			}
		}
	}
	return found
}

// isMeantToRun reports whether a service that an upgrade stops is expected to be running. Otherwise the
// stop loses only a start by the administrator.
func (s *installed) isMeantToRun(d *daemon, stop site) bool {
	// launchd loads every job at boot, and rpm's packages leave the first start to the administrator by custom.
	if d.Manager == unitfile.Launchd || stop.run.Outgoing() && s.view.System.Scripts.CleansUpLast() {
		return true
	}
	verbs := []scriptlet.Verb{scriptlet.Start, scriptlet.Restart}
	// An install script stops a service on purpose. A removal script may do so for want of a guard.
	if stop.run.Outgoing() {
		verbs = append(verbs, scriptlet.Enable)
	}
	return slices.ContainsFunc(s.peers, func(peer *installed) bool {
		_, found := d.first(peer.commands(system.Install), verbs...)
		return found
	})
}

// restartedByTrigger reports whether the service belongs to another package, whose dpkg trigger may start it again.
func (s *installed) restartedByTrigger(d *daemon) bool {
	return d.entry != nil && d.entry.Package != s.Package &&
		slices.ContainsFunc(d.entry.Package.Deb.Triggers, artifact.Trigger.IsInterest)
}

func (s *installed) fileRemovals(at site, change scriptlet.Change, earlier, later []site) []removal {
	target := change.Path
	if dir, all := target.AllOf(); all {
		target = dir
	}
	name := path.Clean(string(target))
	if !target.Known() || target == "" || scriptlet.Shared(name) {
		return nil
	}
	entry := s.view.Get(path.Join(s.view.Resolve(path.Dir(name)).Path, path.Base(name)))
	isTree := change.Recursive || target != change.Path
	shipped := entry != nil && !entry.Scripted && entry.Role != artifact.Ghost &&
		(isTree || entry.Kind != artifact.Directory)
	h := removal{site: at, paths: []string{name}}
	switch {
	case s.Made().Leaves("-L", name) && at.run.Outgoing():
		h.does = "removes this link, which the install scripts make"
		if h.repaired = s.remade(name, later); h.repaired && path.Base(name) != "current" {
			return nil
		}
	case isTree && holdsData(name, at.run.Outgoing()):
		h.does = "deletes this directory, with the data or settings that users have in it"
		h.mild = !at.run.Outgoing() && s.remade(name, later)
	case at.run.Outgoing() && putInPlace(name, isTree, earlier) && !s.remade(name, later):
		h.does = "deletes what the new version's install script has just put here"
	case isTree && at.run.Outgoing() && mayHoldData(name) && !s.remade(name, later):
		h.does, h.mild = "deletes this part of the product's state", true
	case shipped && entry.Role.IsConfig() && at.run.Outgoing():
		h.does = "deletes this configuration file, with the administrator's edits"
	case shipped && at.run.Outgoing() && at.run.Phase == system.Unpacked && !s.remade(name, later) && !isState(name):
		h.does = "deletes this path, which by then holds the new version's files"
	case s.Made().Written[name] != nil && at.run.Outgoing() && !s.remade(name, later):
		h.does = "deletes this file, which the install scripts have just written"
	default:
		return nil
	}
	return []removal{h}
}

// transientDirs hold what scripts pass to each other, or what is made again when it is needed.
var transientDirs = strings.Fields("/run /tmp /var/cache /var/lib/rpm-state /var/lock /var/run /var/tmp")

// putInPlace reports whether the arriving version surely copies or links a file to a path, or into a tree.
func putInPlace(name string, isTree bool, earlier []site) bool {
	put := false
	for _, at := range earlier {
		for _, change := range at.changes {
			made := string(change.Path)
			switch {
			case made != name && (!isTree || !artifact.Within(name, made)):
			case change.Kind == scriptlet.Removes:
				put = false
			case change.Source != "" && at.Certain && at.run.Kind == artifact.PostInstall && at.Name() != "mv":
				put = true
			}
		}
	}
	return put && !withinAny(name, transientDirs...)
}

func (s *installed) remade(name string, later []site) bool {
	for _, at := range later {
		for _, change := range at.changes {
			if change.Kind != scriptlet.Removes && change.Kind != scriptlet.Adjusts &&
				scriptlet.Covers(change.Path, name) && change.Path.Could(name) {
				return true
			}
		}
	}
	return false
}

// stateRoots are where programs and administrators keep what no package can bring back.
var stateRoots = []string{
	"/etc", "/home", "/srv", "/var/db", "/var/lib", "/var/opt", "/var/log", "/var/spool", "/Library/Application Support",
}

// isState reports whether programs or administrators write files at a path.
func isState(name string) bool { return scriptlet.IsState(name) }

// holdsData reports whether a directory is a product's whole state, or the part that is named as data.
func holdsData(dir string, inRemovalScript bool) bool {
	dir = scriptlet.Public(dir)
	if slices.Contains([]string{"data", "db", "state", "keys", "pki", "etc", "conf", "config"},
		strings.ToLower(path.Base(dir))) {
		return withinAny(dir, stateRoots...) || isVendorPath(dir) && inRemovalScript
	}
	// A Mac product keeps its programs under /Library too, and may clear them out before it installs.
	return withinAny(dir, stateRoots...) && productPart(dir) == dir &&
		(inRemovalScript || !artifact.Within("/Library", dir))
}

// mayHoldData is true of any other part of the state, unless its name says that it can be made again.
func mayHoldData(dir string) bool {
	base := strings.ToLower(path.Base(dir))
	return withinAny(scriptlet.Public(dir), stateRoots...) &&
		!slices.ContainsFunc([]string{"cache", "tmp", "temp", "run", "lock", ".wants", ".d"}, func(word string) bool {
			return strings.Contains(base, word)
		})
}

// mayRestart reports whether the commands may start a service by means that are not understood here.
func mayRestart(commands []site) bool {
	return slices.ContainsFunc(commands, func(at site) bool {
		if at.Followed || !at.IsProgram() || len(at.actions) > 0 {
			return false
		}
		if name := at.Name(); slices.Contains([]string{"pkill", "killall", "start-stop-daemon", "needrestart"},
			name) || name == "kill" && !slices.Contains(at.Args, "-0") {
			return true
		}
		return slices.ContainsFunc(at.Args, func(arg shelleval.Word) bool {
			word := strings.TrimLeft(path.Base(string(arg)), "-")
			return word == "start" || strings.Contains(word, "restart") || word == "reload" || word == "reexec"
		})
	})
}
