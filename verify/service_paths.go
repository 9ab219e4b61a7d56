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
)

// runtimeDirs are in /run on every machine that has booted.
var runtimeDirs = strings.Fields(`/run/lock /run/systemd /run/user /run/log /run/udev /run/dbus /run/shm
	/run/credentials`)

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
		slices.ContainsFunc(u.view.Activators,
			func(a *unitfile.Activator) bool { return slices.ContainsFunc(a.Sockets, related) })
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
		if strings.Contains(entry.Path, "/tmpfiles.d/") {
			if target := s.view.Find(entry.Path); target != nil {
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

// isFatal reports whether the failure of a step fails the command that the manager runs.
func (u startup) isFatal(at step) bool {
	return at.Fatal || at.File == "" || at.Errexit && u.real(at.File) == u.real(at.of.Program)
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
	case !u.isVolatile(name) && u.locate(name) != absent, u.madeAtBoot(name), u.othersCreate(name):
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
	if dir := u.view.Find(u.d.WorkingDir); dir != nil && dir.Mode&0o011 == 0 && !u.d.RunsAsRoot() && u.fallsToRoot(dir) &&
		!u.Made().Adjusts(dir.Shipped) {
		u.fail(true, fmt.Sprintf("cannot enter %s, which is unpacked before its owner exists and so goes to root",
			dir.Shipped),
			"Create the user before the files are unpacked, in preinst or %pre.")
	}
	u.checkAccess(steps)
	u.checkInherited(steps)
	for i, at := range steps {
		for _, change := range scriptlet.Changes(at.Command, u.files) {
			name := string(change.Path)
			writes := change.Kind == scriptlet.Fills && change.Source == "" || change.Kind == scriptlet.MakesDir
			if writes && !at.of.Optional && at.Certain && !at.Handled && u.isFatal(at) &&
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
