package verify

import (
	"cmp"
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

// runtimeDirs are in /run on every machine that has booted.
var runtimeDirs = strings.Fields("/run/lock /run/systemd /run/user /run/log /run/udev /run/dbus /run/shm /run/credentials")

// real is a path with its links followed, so that /var/run/x and /run/x compare equal.
func (u startup) real(name string) string { return u.view.Resolve(name).Path }

// isVolatile reports whether a reboot deletes a path.
func (u startup) isVolatile(name string) bool {
	name = u.real(name)
	return u.d.Manager == unitfile.Systemd && strings.HasPrefix(name, "/run/") && !withinAny(name, runtimeDirs...)
}

// madeAtBoot reports whether systemd creates a path by itself: for some unit, or as tmpfiles.d says.
func (u startup) madeAtBoot(name string) bool {
	name = u.real(name)
	related := func(made string) bool { return artifact.Within(name, u.real(made)) }
	for _, d := range append(u.allDaemons(), u.d) {
		if slices.ContainsFunc(d.Makes, related) || d.Name != u.d.Name && withinAny(name, d.Makes...) {
			return true
		}
	}
	return slices.ContainsFunc(u.tmpfiles(), related) ||
		slices.ContainsFunc(u.view.Activators, func(a *unitfile.Activator) bool { return slices.ContainsFunc(a.Sockets, related) })
}

// tmpfiles lists the paths that tmpfiles.d lines create.
func (s *installed) tmpfiles() (paths []string) {
	roots := strings.NewReplacer("%t", "/run", "%S", "/var/lib", "%C", "/var/cache", "%L", "/var/log", `"`, "")
	add := func(name string, text func() []byte) {
		if !strings.HasSuffix(path.Dir(name), "/tmpfiles.d") || path.Ext(name) != ".conf" {
			return
		}
		for line := range strings.Lines(string(text())) {
			if fields := strings.Fields(line); len(fields) > 1 && strings.Contains("fFdDvqQpLcbC", fields[0][:1]) {
				paths = append(paths, path.Clean(roots.Replace(fields[1])))
			}
		}
	}
	for _, entry := range s.view.Entries {
		if target := entry; strings.Contains(entry.Path, "/tmpfiles.d/") {
			if target = s.view.Find(entry.Path); target != nil {
				add(entry.Path, target.Text)
			}
		}
	}
	for _, peer := range s.peers {
		for name, text := range peer.Made().Written {
			add(name, func() []byte { return text })
		}
	}
	return paths
}

// step is a program that starting a service runs.
type step struct {
	*shelleval.Command
	of unitfile.Command
}

// steps lists what the manager runs to start a service, in order.
func (u startup) steps(d *daemon) (steps []step) {
	for _, directive := range []string{"ExecCondition", "ExecStartPre", "ExecStart"} {
		for _, line := range u.view.CommandLines() {
			if line.Service == d.Service && (line.Step.Directive == directive || directive == "ExecStart" && line.Step.Main()) {
				for _, command := range line.Trace.Commands {
					steps = append(steps, step{command, line.Step})
				}
			}
		}
	}
	return steps
}

// creates reports whether one of the steps that pass a test may create a path.
func (u startup) creates(steps []step, name string, counts func(step) bool) bool {
	return slices.ContainsFunc(steps, func(at step) bool {
		return counts(at) && (!at.of.Main() && u.isOwnProgram(at.Command) && u.isRoot(at) ||
			slices.ContainsFunc(scriptlet.Changes(at.Command, u.files), func(change scriptlet.Change) bool {
				if !change.Path.Known() || strings.ContainsAny(string(change.Path), "$%") {
					return change.Kind == scriptlet.MakesDir
				}
				return change.Kind != scriptlet.Removes && change.Kind != scriptlet.Adjusts &&
					(u.real(string(change.Path)) == u.real(name) ||
						change.Kind == scriptlet.MakesDir && artifact.Within(u.real(name), u.real(string(change.Path))))
			}))
	})
}

func (u startup) isRoot(at step) bool { return at.of.Privileged || u.d.RunsAsRoot() }

// prepares reports whether the service's own steps, or another service, may create a path.
func (u startup) prepares(name string) bool {
	return u.creates(u.steps(u.d), name, func(step) bool { return true }) || u.othersCreate(name)
}

func (u startup) othersCreate(name string) bool {
	return slices.ContainsFunc(u.allDaemons(), func(other *daemon) bool {
		steps := u.steps(other)
		// A job that this one waits for is there to set things up.
		return other != u.d && (u.creates(steps, name, func(step) bool { return true }) ||
			!other.Resident && slices.Contains(u.d.Requires, other.Name))
	})
}

// whyGone says why a path is not there when the service starts, or returns "".
func (u startup) whyGone(name string) (why, fix string) {
	switch {
	case u.madeAtBoot(name) || u.othersCreate(name):
	case u.isVolatile(name) && (u.supplied(name) || u.locate(name) == absent):
		why = "is not made at boot, when /run is empty"
		return why, "Have systemd make the directory, with `RuntimeDirectory=` in the unit or a line in tmpfiles.d."
	case u.locate(name) == absent:
		return "neither the package nor a dependency has, and no script makes", "Ship it, or correct the path."
	}
	return "", ""
}

func (u startup) checkPaths() {
	steps := u.steps(u.d)
	for _, need := range u.d.Needs {
		why, fix := u.whyGone(need.Path)
		if why == "" || need.Sandboxed && u.creates(steps, need.Path, func(at step) bool { return at.of.Privileged }) {
			continue
		}
		if need.Directive == "EnvironmentFile" || need.Sandboxed {
			fix += " If it is optional, put `-` before the path."
		}
		// The administrator fills in the files of a template's instances.
		u.fail(!u.mayBeSetUp(need.Path) && !strings.Contains(u.d.Name, "@"),
			fmt.Sprintf("needs %s for its %s, which %s", need.Path, need.Directive, why), fix)
	}
	for i, at := range steps {
		for _, change := range scriptlet.Changes(at.Command, u.files) {
			name := string(change.Path)
			writes := change.Kind == scriptlet.Fills && change.Source == "" || change.Kind == scriptlet.MakesDir
			if writes && !at.of.Optional && at.Certain && !at.Handled && (at.Fatal || at.File == "") &&
				change.Operand.Known() && path.IsAbs(string(change.Operand)) && !strings.ContainsAny(name, "$%") {
				u.checkWrite(steps[:i], name, at, change.Kind == scriptlet.MakesDir)
			}
		}
	}
	if u.d.PIDFile != "" {
		u.checkWrite(steps, u.d.PIDFile, step{}, false)
	}
	u.checkVolatileArguments(steps)
}

// mayBeSetUp reports whether an install runs a program of the product that could create a path.
func (u startup) mayBeSetUp(name string) bool { return !u.isVolatile(name) && u.runsOwnProgram() }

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
	}
}

// adjusts reports whether one of the steps may change an owner or mode at or above a path.
func (u startup) adjusts(steps []step, name string) bool {
	return slices.ContainsFunc(steps, func(at step) bool {
		return u.isRoot(at) && slices.ContainsFunc(scriptlet.Changes(at.Command, u.files), func(change scriptlet.Change) bool {
			return change.Kind == scriptlet.Adjusts && (!change.Path.Known() || scriptlet.Covers(change.Path, name))
		})
	})
}

// rootsDirs are the system's, and no other user can write in them on any distribution.
var rootsDirs = strings.Fields("/run /etc /opt /srv /var /var/lib /var/log /var/cache /var/spool")

// isRootsAlone reports whether a directory is sure to be closed to the writes of other users.
func (u startup) isRootsAlone(dir string) bool {
	if slices.Contains(rootsDirs, u.real(dir)) {
		return u.d.Manager == unitfile.Systemd
	}
	entry := u.view.Find(dir)
	closed := entry != nil && account(entry.Owner, entry.UID) == "root" && entry.Mode&0o022 == 0 && !scriptlet.Shared(dir)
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

// checkVolatileArguments finds a path for the program in a directory that only installing makes.
func (u startup) checkVolatileArguments(steps []step) {
	for _, at := range steps {
		if !at.of.Main() || !u.isOwnProgram(at.Command) {
			continue
		}
		for _, arg := range at.Args[1:] {
			name := string(arg[max(strings.IndexByte(string(arg), '/'), 0):])
			if !arg.Known() || !path.IsAbs(name) || !u.isVolatile(name) || u.real(name) == u.real(u.d.PIDFile) {
				continue
			}
			dir := path.Clean(name)
			if !u.supplied(dir) {
				dir = path.Dir(dir)
			}
			if why, fix := u.whyGone(dir); why != "" && u.supplied(dir) && !u.creates(steps, dir, u.isRoot) {
				// Only root can make a directory in /run.
				u.fail(!u.isRoot(at), fmt.Sprintf("uses %s, which %s", dir, why), fix)
			}
		}
	}
}
