package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// bundledRuntime is an interpreter that a product ships and loads modules into as it runs.
type bundledRuntime struct {
	program *inventory.Entry
	// library is the directory of its modules, or empty if none is recognised.
	library string
}

// runtimeOf finds the interpreter, among the product's own files, that a service runs.
func (s *installed) runtimeOf(d *daemon) (bundledRuntime, bool) {
	for _, command := range d.start.Commands {
		entry := s.view.Find(string(command.Path))
		if command.Followed || !command.IsProgram() || entry == nil {
			continue
		}
		if interpreter := shelleval.Shebang([]byte(entry.Shebang)); len(interpreter) > 0 {
			entry = s.view.Find(interpreter[0])
		}
		if entry == nil || entry.Package == nil || entry.Package.Version != s.Version ||
			scriptlet.Shared(path.Dir(entry.Path)) && !isVendorPath(entry.Path) {
			continue
		}
		name := path.Base(entry.Path)
		if scriptlet.IsInterpreter(name) && !strings.HasSuffix(name, "sh") {
			return bundledRuntime{entry, s.libraryOf(entry)}, true
		}
		// A frozen Python program keeps its modules beside it.
		for _, dir := range []string{path.Dir(entry.Path) + "/_internal", path.Dir(entry.Path)} {
			if s.view.Get(dir+"/base_library.zip") != nil {
				return bundledRuntime{entry, dir}, true
			}
		}
	}
	return bundledRuntime{}, false
}

// libraryOf finds the likes of PREFIX/lib/python3.11 or PREFIX/lib/ruby/3.3.0 for PREFIX/bin/NAME.
func (s *installed) libraryOf(interpreter *inventory.Entry) string {
	name := path.Base(interpreter.Path)
	lib := path.Dir(path.Dir(interpreter.Path)) + "/lib/"
	family := lib + strings.TrimRight(name, "0123456789.t")
	var found string
	for _, entry := range s.view.Entries {
		rest, related := strings.CutPrefix(entry.Path, family)
		isVersion := related && entry.Kind == artifact.Directory &&
			strings.Trim(strings.TrimPrefix(rest, "/"), "0123456789.t") == ""
		if isVersion && found != lib+name && (len(entry.Path) > len(found) || entry.Path == lib+name) {
			found = entry.Path
		}
	}
	return found
}

func checkInPlace(s *installed) {
	reported := map[string]bool{}
	if old := s.previous; old != nil {
		upgrade := s.upgradeFrom(old)
		for _, d := range old.daemons {
			if runtime, exposed := old.exposedRuntime(d, upgrade); exposed && !s.keepsRuntime(runtime) {
				reported[d.Name] = true
				s.flag(Finding{
					Severity: Error, Paths: []string{runtime.home()},
					Fix: inPlaceFix + " Set `bundle.migrate_from` for the first upgrade to it.",
					Message: fmt.Sprintf(
						"Upgrading from %s deletes these files while the service's interpreter still runs from "+
							"them. Its next import fails, and so does any job that started the upgrade.", old.Version),
					Evidence: []string{fmt.Sprintf("%s runs %s", d.Name, runtime.program.Shipped)},
				})
			}
		}
	}
	for _, d := range s.daemons {
		if runtime, exposed := s.exposedRuntime(d, s.commands(system.Upgrade)); exposed && !reported[d.Name] {
			s.flag(Finding{
				Severity: Warning, Paths: []string{runtime.program.Shipped}, Fix: inPlaceFix,
				Message: "A service runs this interpreter from files that an upgrade replaces or deletes under it. " +
					"Until it restarts, it loads modules of the wrong version or finds none.",
				Evidence: []string{fmt.Sprintf("%s runs %s", d.Name, runtime.program.Shipped)},
			})
		}
	}
}

const inPlaceFix = "Ship the tree as a `bundle`, which keeps each version on disk for as long as it runs."

// home is what must stay for the interpreter to go on working.
func (r bundledRuntime) home() string {
	if r.library == "" {
		return r.program.Path
	}
	return r.library
}

// exposedRuntime is runtimeOf for a service that still runs from the package's own files while they are replaced.
func (s *installed) exposedRuntime(d *daemon, upgrade []site) (bundledRuntime, bool) {
	runtime, found := s.runtimeOf(d)
	if !found || !d.Resident {
		return runtime, false
	}
	// A staged bundle runs from a clone that no package owns, unless the service goes round the launcher.
	if bundle, staged := s.view.Bundle(runtime.program.Path); staged &&
		!artifact.Within(bundle.Dist(), d.start.Commands[0].Path.Prefix()) {
		return runtime, false
	}
	return runtime, !slices.ContainsFunc(upgrade, func(at site) bool {
		return at.run.Phase == system.BeforeUnpack && d.namedBy(at, scriptlet.Stop)
	})
}

// keepsRuntime reports whether the old interpreter's modules outlast the upgrade:
// the new release ships them too, or one of its packages copies them aside before they go.
func (s *installed) keepsRuntime(old bundledRuntime) bool {
	var upgrade []site
	for _, peer := range s.peers {
		if peer.previous != nil {
			upgrade = append(upgrade, peer.upgradeFrom(peer.previous)...)
		} else {
			upgrade = append(upgrade, peer.commands(system.Install)...)
		}
	}
	return s.view.Find(old.home()) != nil || slices.ContainsFunc(upgrade, func(at site) bool {
		return at.run.Phase == system.BeforeUnpack && slices.ContainsFunc(at.changes, func(change scriptlet.Change) bool {
			// Names that are read from a list are relative to where the script stands.
			if change.Source != "" && change.Source.Prefix() == "" && at.Dir != "/" {
				change.Source = at.Dir
			}
			return change.Kind == scriptlet.Fills && scriptlet.Covers(change.Source, old.home())
		})
	})
}
