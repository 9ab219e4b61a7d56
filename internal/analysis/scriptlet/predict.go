package scriptlet

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// reliable lists the programs that a script runs for their effect and expects to succeed.
var reliable = []string{
	"chgrp", "chmod", "chown", "cp", "install", "ldconfig", "ln", "logger", "mkdir", "mv", "rm", "sleep", "sync", "touch",
}

func (h *host) predict(command *shelleval.Command) (shelleval.Truth, shelleval.Word) {
	for _, change := range Changes(command, h.files) {
		if change.Kind != Adjusts && change.Kind != MakesDir && len(h.touched) <= maxTouched &&
			len(change.Path.Prefix()) > 1 && !slices.Contains(h.touched, change.Path) {
			h.touched = append(h.touched, change.Path)
		}
	}
	name, args := command.Name(), shelleval.Flags(command.Args[1:])
	if name == "systemctl" {
		return h.systemctl(command)
	}
	switch operands := args.Operands(); {
	case len(Actions(command)) > 0:
		h.note(Actions(command))
		return shelleval.Likely, shelleval.Anything
	case name == "mkdir" && !args.Has('p', "parents"), name == "ln" && !args.Has('f', "force"):
	case slices.Contains(reliable, name):
		return shelleval.Likely, ""
	case name == "uname" && (len(args) == 0 || args[0] == "-s"):
		return shelleval.Yes, shelleval.Word(h.system.OS.Kernel + "\n")
	case h.Init == Running && h.usesSystemd() && askedOfInit(name, args) != "":
		return shelleval.Yes, askedOfInit(name, args)
	case name == "tty":
		return shelleval.No, "not a tty\n"
	case name == "whoami":
		return shelleval.Yes, "root\n"
	case name == "id" && len(args) == 1 && args[0] == "-u":
		return shelleval.Yes, "0\n"
	case name == "dpkg" && len(args) == 4 && args[0] == "--compare-versions":
		return compareVersions(args[1], args[2], args[3]), ""
	case (name == "getent" || name == "id") && len(operands) > 0 && h.Event != system.Install:
		if account := operands[len(operands)-1]; account.Known() && h.Made().Names(string(account)) {
			return shelleval.Likely, shelleval.Something
		}
	}
	return shelleval.Unknown, shelleval.Anything
}

// askedOfInit answers the usual ways of asking what process 1 is, where it is systemd.
func askedOfInit(program string, args shelleval.Flags) shelleval.Word {
	switch {
	case len(args) == 0:
	case program == "readlink" && args[len(args)-1] == "/proc/1/exe":
		return "/usr/lib/systemd/systemd\n"
	case program == "cat" && args[0] == "/proc/1/comm",
		program == "ps" && slices.Contains(args, "1") &&
			(slices.Contains(args, "comm=") || args.Long("no-headers") && slices.Contains(args, "comm")):
		return "systemd\n"
	case program == "pidof" && args[0] == "systemd":
		return "1\n"
	}
	return ""
}

// offlineVerbs only read or change files, so they work while systemd is not running.
var offlineVerbs = []shelleval.Word{
	"enable", "disable", "reenable", "preset", "preset-all", "mask", "unmask", "link", "revert", "is-enabled",
	"list-unit-files", "get-default", "set-default", "add-wants", "add-requires", "cat", "",
}

func (h *host) systemctl(command *shelleval.Command) (shelleval.Truth, shelleval.Word) {
	verb, units := systemctlVerb(command.Args[1:])
	offline := slices.Contains(offlineVerbs, verb) && !shelleval.Flags(command.Args).Long("now")
	switch {
	case h.Init == Absent:
		return shelleval.No, ""
	case h.Init == Idle && verb == "is-system-running":
		return shelleval.No, "offline\n"
	case h.Init == Idle && !offline && verb.Known():
		return shelleval.No, ""
	case verb == "is-system-running":
		return shelleval.Likely, "running\n"
	case verb == "is-active":
		return h.unitState(units, "active\n", "inactive\n")
	case verb == "is-enabled":
		return h.unitState(units, "enabled\n", "disabled\n")
	case verb == "":
		return shelleval.Likely, shelleval.Anything
	}
	actions := Actions(command)
	if len(actions) == 0 {
		return shelleval.Unknown, shelleval.Anything
	}
	h.note(actions)
	return shelleval.Likely, ""
}

func (h *host) note(actions []Action) {
	contrary := []Verb{Stop, Disable}
	if h.Stopped {
		contrary = []Verb{Start, Restart, Enable}
	}
	h.managed = h.managed ||
		slices.ContainsFunc(actions, func(action Action) bool { return slices.Contains(contrary, action.Verb) })
}

// unitState knows only of the package's own units, and only until a script has acted on one.
func (h *host) unitState(units []shelleval.Word, on, off shelleval.Word) (shelleval.Truth, shelleval.Word) {
	if h.Event == system.Install || h.managed || len(units) != 1 || !h.ships(unitName(units[0])) {
		return shelleval.Unknown, shelleval.Something
	}
	if h.Stopped {
		return shelleval.No, off
	}
	return shelleval.Likely, on
}

func (h *host) ships(unit shelleval.Word) bool {
	return slices.ContainsFunc([]string{"/usr/lib", "/lib", "/etc"}, func(root string) bool {
		return h.pkg.Files.Get(root+"/systemd/system/"+string(unit)) != nil
	})
}

// compareVersions is dpkg's, for which an empty version is the earliest, or with "-nl" the latest.
func compareVersions(a, relation, b shelleval.Word) shelleval.Truth {
	name, emptyIsLatest := strings.CutSuffix(string(relation), "-nl")
	if !a.Known() || !b.Known() {
		return shelleval.Unknown
	}
	order := version.Dpkg.Compare(version.Split(string(a)), version.Split(string(b)))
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
		return shelleval.Unknown
	}
	return shelleval.TruthOf(holds)
}
