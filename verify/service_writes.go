package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// checkWrite finds a file or directory that the service cannot create. The zero step is its main program.
func (u startup) checkWrite(earlier []step, name string, at step, isDir bool) {
	dir, asRoot := path.Dir(name), u.isRoot(at)
	prepared := func(name string) bool {
		return u.creates(earlier, name, func(before step) bool { return u.isRoot(before) || !u.isVolatile(name) })
	}
	if isDir {
		if u.madeAtBoot(name) || prepared(name) || u.locate(name) != absent && !u.isVolatile(name) {
			return
		}
		for dir != "/" && u.locate(dir) == absent && !u.madeAtBoot(dir) && !prepared(dir) {
			dir = path.Dir(dir)
		}
	}
	if u.madeAtBoot(dir) && u.real(dir) != "/run" && !scriptlet.Shared(dir) || prepared(dir) && !scriptlet.Shared(dir) {
		return
	}
	var evidence []string
	if at.Command != nil {
		evidence = []string{strings.TrimPrefix(fmt.Sprintf("%s: %s", at.Place, at.Text), ":0: ")}
	}
	why, fix := u.whyGone(dir)
	switch {
	// A program that runs as root may make the directory itself, unless the package took that job on.
	case why != "" && (at.Command != nil || !asRoot && u.isVolatile(dir) || u.supplied(dir)):
		u.fail(!u.mayBeSetUp(dir) && (at.Command != nil || !asRoot || u.view.Find(dir) != nil),
			fmt.Sprintf("writes %s, in a directory which %s", name, why), fix, evidence...)
	case !at.of.Privileged && withinAny(u.real(name), u.d.ReadOnly...) &&
		!slices.ContainsFunc(slices.Concat(u.d.Writable, u.d.Makes), func(open string) bool {
			return artifact.Within(u.real(open), u.real(name))
		}) && !withinAny(name, "/var/tmp"):
		u.fail(true, fmt.Sprintf("writes %s, which its ProtectSystem makes read-only", name),
			fmt.Sprintf("Add `ReadWritePaths=%s`, or use RuntimeDirectory=, StateDirectory= or LogsDirectory=.", dir),
			evidence...)
	case !asRoot && u.isRootsAlone(dir) && (isDir || !u.supplied(name) && !u.madeAtBoot(name)) && !prepared(name) &&
		!u.adjusts(earlier, dir):
		u.fail(!u.mayBeSetUp(name), fmt.Sprintf("runs as %s and creates %s, in a directory that only root can write",
			cmp.Or(u.d.User, "a dynamic user"), name),
			"Use a directory that systemd gives to the user: RuntimeDirectory=, StateDirectory= or LogsDirectory=.",
			evidence...)
	case asRoot || prepared(name):
	case !u.supplied(name) && !u.madeAtBoot(name):
		u.demand(earlier, dir, mayWrite|mayExecute, "write in")
	case !isDir && at.Command != nil:
		u.demand(earlier, name, mayWrite, "write")
	}
}

// adjusts reports whether one of the steps may change an owner or mode at or above a path.
func (u startup) adjusts(steps []step, name string) bool {
	return slices.ContainsFunc(steps, func(at step) bool {
		return u.isRoot(at) && slices.ContainsFunc(scriptlet.Changes(at.Command, u.files),
			func(change scriptlet.Change) bool {
				return change.Kind == scriptlet.Adjusts && (!change.Path.Known() || scriptlet.Covers(change.Path, name))
			})
	})
}

// fallsToRoot reports whether a file's owner is created by its package, but only after the files are unpacked.
func (u startup) fallsToRoot(entry *inventory.Entry) bool {
	late := false
	for _, peer := range u.peers {
		for _, user := range peer.Made().Users {
			if user.Name.Could(entry.Owner) {
				if late = peer.Package == entry.Package && user.Script == artifact.PostInstall; !late {
					return false
				}
			}
		}
	}
	return late && entry.UID == 0 && entry.Owner != "" && !u.view.System.Base.HasAccount(entry.Owner)
}

// rootsDirs are the system's, and no other user can write in them on any distribution.
var rootsDirs = strings.Fields("/run /etc /opt /srv /var /var/lib /var/log /var/cache /var/spool")

// isRootsAlone reports whether a directory is sure to be closed to the writes of other users.
func (u startup) isRootsAlone(dir string) bool {
	if slices.Contains(rootsDirs, u.real(dir)) {
		return u.d.Manager == unitfile.Systemd
	}
	entry := u.view.Find(dir)
	closed := entry != nil && (account(entry.Owner, entry.UID) == "root" || u.fallsToRoot(entry)) &&
		entry.Mode&0o022 == 0 && !scriptlet.Shared(dir)
	for _, peer := range u.peers {
		if peer.Made().Adjusts(dir) || peer.Made().Adjusts(u.real(dir)) {
			return false
		}
		closed = closed || entry == nil && slices.ContainsFunc(peer.commands(system.Install), func(at site) bool {
			return at.Name() == "mkdir" && !shelleval.Flags(at.Args[1:]).Has('m', "mode") &&
				slices.Contains(at.Args, shelleval.Word(dir))
		})
	}
	return closed
}
