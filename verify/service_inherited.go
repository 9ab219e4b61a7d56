package verify

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// writtenFiles lists the files that starting the service is sure to open for writing, with the step that does.
func (u startup) writtenFiles() map[string]step {
	files := map[string]step{}
	for _, at := range u.steps(u.d) {
		for _, change := range scriptlet.Changes(at.Command, u.files) {
			if change.Kind == scriptlet.Removes && change.Path.Known() {
				files[u.real(string(change.Path))] = step{}
			}
			name := u.real(string(change.Path))
			if _, seen := files[name]; !seen && change.Kind == scriptlet.Fills && change.Source == "" && at.Certain &&
				change.Path.Known() && artifact.Within("/var", name) {
				files[name] = at
			}
		}
	}
	maps.DeleteFunc(files, func(_ string, at step) bool { return at.Command == nil })
	return files
}

// checkInherited finds a file that the previous release's service wrote as root, and this one's user must write.
func (u startup) checkInherited(steps []step) {
	if u.previous == nil || u.d.RunsAsRoot() || u.d.OverridesModes {
		return
	}
	i := slices.IndexFunc(u.previous.daemons, func(d *daemon) bool { return d.Name == u.d.Name && d.RunsAsRoot() })
	if i < 0 {
		return
	}
	before, now := startup{u.previous, u.previous.daemons[i], true}.writtenFiles(), u.writtenFiles()
	upgrade := u.upgradeFrom(u.previous)
	for _, name := range slices.Sorted(maps.Keys(now)) {
		at := now[name]
		handled := slices.ContainsFunc(upgrade, func(script site) bool {
			return script.Name() == "find" || slices.ContainsFunc(script.changes, func(change scriptlet.Change) bool {
				return change.Kind != scriptlet.MakesDir &&
					(change.Path.Could(name) || change.Recursive && scriptlet.Covers(change.Path, name))
			})
		})
		if before[name].Command == nil || handled || at.of.Privileged || at.of.Optional || at.Handled ||
			u.view.Find(name) != nil || u.madeAtBoot(name) || u.adjusts(steps, name) {
			continue
		}
		u.fail(u.isFatal(at) && !u.runsOwnProgram(), fmt.Sprintf("now runs as %s and writes %s, which %s left as root's",
			cmp.Or(u.d.User, "a dynamic user"), name, u.previous.Version),
			fmt.Sprintf("On an upgrade, give the old files to the user: `chown -R %s %s`.", u.d.User, path.Dir(name)),
			fmt.Sprintf("%s: %s", at.Place, at.Text))
	}
}
