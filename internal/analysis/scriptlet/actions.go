package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
)

// Verb is what a command does to a service.
type Verb int

// The verbs. Restart also starts a service that is stopped, which TryRestart does not.
const (
	Start Verb = iota + 1
	Stop
	Restart
	TryRestart
	// Reload asks the service to reload, upon which some execute their new program.
	Reload
	Enable
	Disable
	// ReloadManager makes systemd read the unit files again.
	ReloadManager
)

// Action is one thing that a command asks of the service manager.
type Action struct {
	Verb Verb
	// Targets are unit names or patterns, launchd labels, or the paths of definitions.
	Targets []shelleval.Word
	// ByPolicy means that a distribution's helper does it, which leaves alone
	// what the administrator has turned off.
	ByPolicy bool
	// Queued means that it happens only when the transaction is over.
	Queued bool
}

// Names reports whether the action surely concerns a service.
func (a Action) Names(s *unitfile.Service) bool {
	a.Targets = slices.DeleteFunc(slices.Clone(a.Targets), func(target shelleval.Word) bool {
		return shelleval.Word(path.Base(string(target))).Prefix() == ""
	})
	return a.MayName(s)
}

// MayName is Names, but also true of a target that is not known.
func (a Action) MayName(s *unitfile.Service) bool {
	return slices.ContainsFunc(a.Targets, func(target shelleval.Word) bool {
		if s.Manager == unitfile.Launchd {
			label := shelleval.Word(path.Base(string(target)))
			return label.Could(s.Name) || label.Could(path.Base(s.Path))
		}
		unit := unitName(target)
		if template, _, isInstance := strings.Cut(string(unit), "@"); isInstance {
			unit = shelleval.Word(template) + "@.service"
		}
		return slices.ContainsFunc(append([]string{s.Name}, s.Aliases...), func(name string) bool {
			return shelleval.Match(unit, name)
		})
	})
}

var unitTypes = []string{
	".service", ".socket", ".timer", ".target", ".path", ".mount", ".automount", ".slice", ".scope",
}

// unitName completes a name as systemctl does.
func unitName(target shelleval.Word) shelleval.Word {
	name := path.Base(string(target))
	if slices.Contains(unitTypes, path.Ext(name)) || !target.Known() || strings.HasSuffix(name, "*") {
		return shelleval.Word(name)
	}
	return shelleval.Word(name) + ".service"
}

var verbs = map[shelleval.Word]Verb{
	"start": Start, "stop": Stop, "restart": Restart, "reload-or-restart": Restart,
	"try-restart": TryRestart, "condrestart": TryRestart, "try-reload-or-restart": TryRestart,
	"reload-or-try-restart": TryRestart,
	"reload":                Reload, "force-reload": Reload, "kill": Reload, "upgrade": Reload,
	"enable": Enable, "reenable": Enable, "preset": Enable, "link": Enable, "unmask": Enable,
	"disable": Disable, "mask": Disable, "purge": Disable,
	"daemon-reload": ReloadManager, "daemon-reexec": ReloadManager,
}

func systemctlVerb(args shelleval.Flags) (verb shelleval.Word, units []shelleval.Word) {
	operands := args.Operands("-p", "--property", "-t", "--type", "-s", "--signal", "--root", "-M", "--state",
		"--job-mode", "--kill-who")
	for len(operands) > 1 && operands[0] == shelleval.AnyWords {
		operands = operands[1:]
	}
	if len(operands) == 0 {
		return "", nil
	}
	return operands[0], operands[1:]
}

// Actions reads a call of systemctl, launchctl or one of their relatives.
func Actions(command *shelleval.Command) []Action {
	args := shelleval.Flags(command.Args[1:])
	if len(args) == 0 || !command.IsProgram() {
		return nil
	}
	var action Action
	switch name, operands := command.Name(), args.Operands(); {
	case name == "systemctl", name == "deb-systemd-invoke", name == "deb-systemd-helper":
		return systemctlActions(args, name != "systemctl")
	case name == "launchctl":
		return launchctlActions(args)
	case len(operands) == 0:
	case strings.HasSuffix(path.Dir(string(command.Path)), "/init.d"):
		action = Action{Verb: verbs[operands[0]], Targets: []shelleval.Word{shelleval.Word(name)}}
	case name == "chkconfig" && args.Long("del"):
		action = Action{Verb: Disable, Targets: operands}
	case name == "chkconfig" && args.Long("add"):
		action = Action{Verb: Enable, Targets: operands}
	case len(operands) < 2:
	case name == "service", name == "invoke-rc.d":
		action = Action{Verb: verbOrAny(operands[1]), Targets: operands[:1], ByPolicy: name != "service"}
	case name == "chkconfig", name == "update-rc.d":
		changes := map[shelleval.Word]Verb{
			"on": Enable, "defaults": Enable, "enable": Enable, "off": Disable, "remove": Disable, "disable": Disable,
		}
		action = Action{Verb: changes[operands[1]], Targets: operands[:1]}
	case name == "systemd-update-helper":
		return helperActions(operands[0], operands[1:])
	}
	if action.Verb == 0 {
		return nil
	}
	return []Action{action}
}

// verbOrAny takes an unknown verb for the mildest one that may restart.
func verbOrAny(word shelleval.Word) Verb {
	if !word.Known() {
		return Reload
	}
	return verbs[word]
}

func systemctlActions(args shelleval.Flags, byPolicy bool) []Action {
	verb, units := systemctlVerb(args)
	action := Action{Verb: verbOrAny(verb), Targets: units, ByPolicy: byPolicy}
	switch {
	case args.Long("user", "global"):
	case verb == "set-property" && slices.Contains(units, "Markers=+needs-restart"):
		return []Action{{Verb: TryRestart, Targets: units[:1], ByPolicy: true, Queued: true}}
	case args.Long("now") && action.Verb == Enable:
		return []Action{action, {Verb: Start, Targets: units}}
	case args.Long("now") && action.Verb == Disable:
		return []Action{action, {Verb: Stop, Targets: units}}
	case action.Verb != 0:
		return []Action{action}
	}
	return nil
}

// helperActions reads what systemd's rpm macros expand to.
func helperActions(verb shelleval.Word, units []shelleval.Word) []Action {
	switch verb {
	case "install-system-units":
		return []Action{{Verb: Enable, Targets: units, ByPolicy: true}}
	case "remove-system-units":
		return []Action{{Verb: Disable, Targets: units}, {Verb: Stop, Targets: units}}
	case "mark-restart-system-units", "mark-reload-system-units":
		return []Action{{Verb: TryRestart, Targets: units, ByPolicy: true, Queued: true}}
	}
	return nil
}

func launchctlActions(args shelleval.Flags) []Action {
	flags := args[1:]
	action := Action{Targets: flags.Operands("-S", "-D")}
	if (args[0] == "bootstrap" || args[0] == "bootout") && len(action.Targets) > 1 {
		action.Targets = action.Targets[1:]
	}
	switch args[0] {
	case "load", "bootstrap", "start":
		action.Verb = Start
	case "unload", "bootout", "remove":
		action.Verb = Stop
	case "kickstart":
		if action.Verb = Start; flags.Has('k') {
			action.Verb = Restart
		}
	case "stop", "kill":
		// launchd starts a job that is kept alive again at once.
		action.Verb = TryRestart
	case "enable":
		action.Verb = Enable
	case "disable":
		action.Verb = Disable
	default:
		return nil
	}
	switch {
	case flags.Has('w') && args[0] == "load":
		return []Action{{Verb: Enable, Targets: action.Targets}, action}
	case flags.Has('w') && args[0] == "unload":
		return []Action{{Verb: Disable, Targets: action.Targets}, action}
	}
	return []Action{action}
}

// NamesAny reports whether the action names one of the units.
func (a Action) NamesAny(units []string) bool {
	return slices.ContainsFunc(a.Targets, func(target shelleval.Word) bool {
		return slices.Contains(units, string(unitName(target)))
	})
}
