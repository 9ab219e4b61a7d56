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

// checkOverwrites reports an upgrade that puts fixed content in place of the administrator's settings.
func checkOverwrites(s *installed) {
	for _, in := range s.life() {
		if len(in.Runs) == 0 || in.Runs[0].Event != system.Upgrade {
			continue
		}
		upgrade := s.sitesOf(in.Runs)
		for i, at := range upgrade {
			if !at.Certain || at.Status == shelleval.No || at.run.Outgoing() {
				continue
			}
			for _, change := range at.changes {
				for _, name := range s.reset(at, change) {
					if severity := s.settingsAt(name, change); severity != "" && !restores(name, upgrade[i+1:]) {
						s.flag(Finding{
							Severity: severity, Paths: []string{name}, Evidence: []string{in.cite(at)},
							Message: fmt.Sprintf("On every upgrade, %s puts the default in place of this file, "+
								"and the administrator's edits are lost.", at.File),
							Fix: "Write it only if it is absent (`[ -e FILE ] || cp ...`), or ship it as a configuration file.",
						})
					}
				}
			}
		}
	}
}

// reset lists the files to which a command gives content that is the same on every machine.
func (s *installed) reset(at site, change scriptlet.Change) (names []string) {
	args := shelleval.Flags(at.Args[1:])
	switch name := at.Name(); {
	case change.Kind != scriptlet.Fills:
	case name == shelleval.Writes && at.Literal,
		name == "tee" && at.Input != "" && at.Input.Known() && !appends(at.Command):
		if change.Path.Known() {
			return []string{string(change.Path)}
		}
	case !slices.Contains([]string{"cp", "install", "mv"}, name), args.Has('n', "no-clobber"), args.Has('u', "update"):
	default:
		// Both may be patterns, or directories.
		from, to := change.Source, change.Path
		if !from.Known() {
			from = shelleval.Word(path.Dir(string(from)))
		}
		if !to.Known() {
			to = shelleval.Word(path.Dir(string(to)))
		}
		source := s.view.Find(string(from))
		// A source that is itself configuration holds the administrator's edits, unless it is a pattern for the other.
		if source == nil || source.Package == nil || !to.Known() ||
			source.Role.IsConfig() && !strings.HasPrefix(string(from), string(to)) {
			return nil
		}
		for _, file := range source.Package.Sorted {
			if rest, within := strings.CutPrefix(file.Path, source.Shipped); within && file.Kind == artifact.Regular &&
				(rest == "" || rest[0] == '/') && (change.Source.Known() || change.Source.Could(file.Path)) {
				names = append(names, string(to)+rest)
			}
		}
	}
	return names
}

// settingsAt says how sure it is that administrators edit a file, or gives "" if nothing suggests it.
func (s *installed) settingsAt(name string, change scriptlet.Change) Severity {
	if entry := s.view.Find(name); entry != nil && !entry.Scripted && entry.Role != artifact.Ghost {
		if entry.Role.IsConfig() {
			return Error
		}
		return ""
	}
	name = strings.TrimPrefix(scriptlet.Public(name), "/usr/local")
	dir := path.Dir(name)
	source := s.view.Find(string(change.Source))
	switch {
	case source != nil && (source.Mode.Executable() && source.Kind == artifact.Regular || source.Object != nil):
		return ""
	case dir == "/etc" || dir == "/etc/default" || dir == "/etc/sysconfig":
		return Error
	case artifact.Within("/etc", name):
		// A file in another program's drop-in directory is the package's to keep up to date.
		if part := productPart(name); part != name && !strings.HasSuffix(part, ".d") &&
			!withinAny(name, "/etc/systemd", "/etc/apt", "/etc/pki", "/etc/ssl") {
			return Error
		}
	case strings.HasPrefix(string(change.Source), name+"."):
		// The package ships only a pattern for it, under a longer name.
		return Error
	}
	return ""
}

// restores reports whether a later command writes the file from something else, such as a saved copy.
func restores(name string, later []site) bool {
	return slices.ContainsFunc(later, func(at site) bool {
		return slices.ContainsFunc(at.changes, func(change scriptlet.Change) bool {
			return change.Kind == scriptlet.Fills && scriptlet.Covers(change.Path, name) && !at.Literal &&
				at.Name() != "touch" && !appends(at.Command)
		})
	})
}
