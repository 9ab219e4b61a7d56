package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/shell"
	"github.com/pkgtool/pkgtool/internal/version"
)

// maxTouched bounds the changes that a host remembers. Past it, no file test has an answer.
const maxTouched = 512

// host answers a script's questions about the machine of a scenario.
type host struct {
	*Player
	Scenario
	step Step
	// touched lists the paths that the scripts may have changed so far.
	touched []shell.Word
	// managed is set once they may have turned a service from what the scenario says.
	managed bool
}

func (h *host) system(step Step) shell.System {
	h.step = step
	return shell.System{
		Dialect: shell.SystemDialect(h.format), Files: shell.Files{Get: h.get, Text: h.text},
		Test: h.test, Has: h.has, Predict: h.predict, Glob: h.glob, Runs: h.runsHook, Cache: &h.cache,
	}
}

func (h *host) get(name string) *artifact.File {
	if script, found := h.helper(name); found {
		return artifact.NewFile(name, script.Mode, script.Body)
	}
	if name == PkgScripts {
		return artifact.NewDirectory(name, 0o755)
	}
	return h.files.Get(name)
}

func (h *host) text(name string) ([]byte, bool) {
	if script, found := h.helper(name); found {
		return script.Body, len(script.Body) <= shell.MaxSize && !slices.Contains(script.Body, 0)
	}
	if h.step.Phase != Unpacked || h.files.Text == nil {
		return nil, false
	}
	return h.files.Text(name)
}

// helper finds a file of a pkg's Scripts archive.
func (h *host) helper(name string) (artifact.Script, bool) {
	if rest, found := strings.CutPrefix(name, PkgScripts+"/"); found {
		for _, script := range h.pkg.Scripts {
			if path.Clean(Name(h.format, script)) == rest {
				return script, true
			}
		}
	}
	return artifact.Script{}, false
}

func (h *host) test(operator, name string) shell.Truth {
	if artifact.Within(PkgScripts, name) {
		return shell.Files{Get: h.get}.Test(operator, name)
	}
	if exists := h.systemHas(name); exists != shell.Unknown && strings.Contains("-d -e -f -r -x", operator) {
		return exists
	}
	// A link that no payload holds is one that the scripts make, and make again.
	if link := h.files.Entry(name); link != nil && link.Kind == artifact.Symlink && h.pkg.Files.Get(name) == nil && !Shared(name) {
		if h.step.Phase == Unpacked && h.files.Test(operator, name) == shell.Yes {
			return shell.Likely
		}
		return shell.Unknown
	}
	changed := func(touched shell.Word) bool { return Covers(touched, name) }
	if len(h.touched) > maxTouched || slices.ContainsFunc(h.touched, changed) || h.step.Phase == Removed && h.pkg.Files.Get(name) != nil {
		return shell.Unknown
	}
	if h.Event != Install && h.Made().Leaves(operator, name) {
		return shell.Likely
	}
	if h.step.Phase != Unpacked {
		return shell.Unknown
	}
	return h.files.Test(operator, name)
}

// glob lists a directory that only this product puts files in.
func (h *host) glob(dir string) []string {
	if h.step.Phase != Unpacked || h.pkg.Files.Get(dir) == nil || Shared(dir) {
		return nil
	}
	names, listed := h.children[dir]
	if !listed {
		for file := range h.pkg.Files.All() {
			if name, below := strings.CutPrefix(file.Path, dir+"/"); below && name[0] != '.' && !strings.Contains(name, "/") {
				names = append(names, file.Path)
			}
		}
		slices.Sort(names)
		h.children[dir] = names
	}
	return names
}

// runsHook recognises a recipe's hook by the two versions that it is given. The
// script around it goes by records on disk, which no evaluation can see, but the
// versions say which event the hook is for.
func (h *host) runsHook(command *shell.Command) shell.Truth {
	env := command.Env()
	before, hasOld := env["OLD_VERSION"]
	after, hasNew := env["NEW_VERSION"]
	switch {
	case !hasOld || !hasNew:
		return shell.Unknown
	case after == "":
		return shell.TruthOf(h.Event == Remove || h.Event == Purge)
	case before == "":
		return shell.TruthOf(h.Event == Install)
	}
	return shell.TruthOf(h.Event == Upgrade)
}

func (h *host) systemHas(name string) shell.Truth {
	switch dir := path.Dir(name); {
	case name == "/run/systemd/system" || name == "/run/systemd/private" || name == "/run/systemd":
		return shell.TruthOf(h.Init == Running && h.format != artifact.Pkg)
	case name == "/etc/debian_version":
		return shell.TruthOf(h.format == artifact.Deb)
	case name == "/etc/redhat-release" && h.format != artifact.RPM:
		return shell.No
	case slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib/systemd", "/lib/systemd"}, dir):
		return h.has(path.Base(name))
	}
	return shell.Unknown
}

func (h *host) has(program string) shell.Truth {
	switch program {
	case "systemctl", "systemd", "systemd-run", "systemd-sysusers", "systemd-tmpfiles":
		return shell.TruthOf(h.Init != Absent && h.format != artifact.Pkg)
	case "systemd-update-helper":
		return shell.TruthOf(h.Init != Absent && h.format == artifact.RPM)
	case "deb-systemd-helper", "deb-systemd-invoke", "invoke-rc.d", "update-rc.d":
		if h.format == artifact.Deb {
			return shell.Yes
		}
	case "launchctl":
		return shell.TruthOf(h.format == artifact.Pkg)
	case "userdel", "deluser", "groupdel":
		return shell.Likely
	}
	return shell.Unknown
}

// reliable lists the programs that a script runs for their effect and expects to succeed.
var reliable = []string{
	"chgrp", "chmod", "chown", "cp", "install", "ldconfig", "ln", "logger", "mkdir", "mv", "rm", "sleep", "sync", "touch",
}

func (h *host) predict(command *shell.Command) (shell.Truth, shell.Word) {
	for _, change := range Changes(command, h.files) {
		if change.Kind != Adjusts && change.Kind != MakesDir && len(h.touched) <= maxTouched && !slices.Contains(h.touched, change.Path) {
			h.touched = append(h.touched, change.Path)
		}
	}
	name, args := command.Name(), shell.Flags(command.Args[1:])
	if name == "systemctl" {
		return h.systemctl(command)
	}
	switch operands := args.Operands(); {
	case len(Actions(command)) > 0:
		h.note(Actions(command))
		return shell.Likely, shell.Anything
	case name == "mkdir" && !args.Has('p', "parents"), name == "ln" && !args.Has('f', "force"):
	case slices.Contains(reliable, name):
		return shell.Likely, ""
	case name == "uname" && (len(args) == 0 || args[0] == "-s"):
		if h.format == artifact.Pkg {
			return shell.Yes, "Darwin\n"
		}
		return shell.Yes, "Linux\n"
	case name == "tty":
		return shell.No, "not a tty\n"
	case name == "whoami":
		return shell.Yes, "root\n"
	case name == "id" && len(args) == 1 && args[0] == "-u":
		return shell.Yes, "0\n"
	case name == "dpkg" && len(args) == 4 && args[0] == "--compare-versions":
		return compareVersions(args[1], args[2], args[3]), ""
	case (name == "getent" || name == "id") && len(operands) > 0 && h.Event != Install:
		if account := operands[len(operands)-1]; account.Known() && h.Made().Names(string(account)) {
			return shell.Likely, shell.Something
		}
	}
	return shell.Unknown, shell.Anything
}

// offlineVerbs only read or change files, so they work while systemd is not running.
var offlineVerbs = []shell.Word{
	"enable", "disable", "reenable", "preset", "preset-all", "mask", "unmask", "link", "revert", "is-enabled",
	"list-unit-files", "get-default", "set-default", "add-wants", "add-requires", "cat", "",
}

func (h *host) systemctl(command *shell.Command) (shell.Truth, shell.Word) {
	verb, units := systemctlVerb(command.Args[1:])
	offline := slices.Contains(offlineVerbs, verb) && !shell.Flags(command.Args).Long("now")
	switch {
	case h.Init == Absent:
		return shell.No, ""
	case h.Init == Idle && verb == "is-system-running":
		return shell.No, "offline\n"
	case h.Init == Idle && !offline && verb.Known():
		return shell.No, ""
	case verb == "is-system-running":
		return shell.Likely, "running\n"
	case verb == "is-active":
		return h.unitState(units, "active\n", "inactive\n")
	case verb == "is-enabled":
		return h.unitState(units, "enabled\n", "disabled\n")
	case verb == "":
		return shell.Likely, shell.Anything
	}
	actions := Actions(command)
	if len(actions) == 0 {
		return shell.Unknown, shell.Anything
	}
	h.note(actions)
	return shell.Likely, ""
}

func (h *host) note(actions []Action) {
	contrary := []Verb{Stop, Disable}
	if h.Stopped {
		contrary = []Verb{Start, Restart, Enable}
	}
	h.managed = h.managed || slices.ContainsFunc(actions, func(action Action) bool { return slices.Contains(contrary, action.Verb) })
}

// unitState knows only of the package's own units, and only until a script has acted on one.
func (h *host) unitState(units []shell.Word, on, off shell.Word) (shell.Truth, shell.Word) {
	if h.Event == Install || h.managed || len(units) != 1 || !h.ships(unitName(units[0])) {
		return shell.Unknown, shell.Something
	}
	if h.Stopped {
		return shell.No, off
	}
	return shell.Likely, on
}

func (h *host) ships(unit shell.Word) bool {
	return slices.ContainsFunc([]string{"/usr/lib", "/lib", "/etc"}, func(root string) bool {
		return h.pkg.Files.Get(root+"/systemd/system/"+string(unit)) != nil
	})
}

// compareVersions is dpkg's, for which an empty version is the earliest, or with "-nl" the latest.
func compareVersions(a, relation, b shell.Word) shell.Truth {
	name, emptyIsLatest := strings.CutSuffix(string(relation), "-nl")
	if !a.Known() || !b.Known() {
		return shell.Unknown
	}
	order := version.Compare(artifact.Deb, version.Split(string(a)), version.Split(string(b)))
	if a == "" || b == "" {
		if order = len(a) - len(b); emptyIsLatest {
			order = -order
		}
	}
	holds, known := map[string]bool{
		"lt": order < 0, "<<": order < 0, "le": order <= 0, "<=": order <= 0, "eq": order == 0, "=": order == 0,
		"ne": order != 0, "ge": order >= 0, ">=": order >= 0, "gt": order > 0, ">>": order > 0,
	}[name]
	if !known {
		return shell.Unknown
	}
	return shell.TruthOf(holds)
}
