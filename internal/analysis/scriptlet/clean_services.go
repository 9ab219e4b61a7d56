package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

var unitDirs = []string{"/etc/systemd/system", "/usr/lib/systemd/system", "/usr/local/lib/systemd/system"}

// lacksUnit reports whether systemd surely finds no unit of a name.
func (c *clean) lacksUnit(target shelleval.Word) bool {
	if path.IsAbs(string(target)) {
		return c.disk.lookup(target, true).Exists == shelleval.No
	}
	name := string(unitName(target))
	if !target.Known() || strings.ContainsAny(name, "*?[") ||
		!slices.Contains([]string{".service", ".socket", ".timer", ".path"}, path.Ext(name)) {
		return false
	}
	places := []string{"/etc/init.d/" + strings.TrimSuffix(name, ".service"), "/etc/rc.d/init.d/" + string(target)}
	for _, dir := range unitDirs {
		places = append(places, dir+"/"+name)
		if template, _, isInstance := strings.Cut(name, "@"); isInstance {
			places = append(places, dir+"/"+template+"@"+path.Ext(name))
		}
	}
	if slices.ContainsFunc(places, func(place string) bool {
		return c.disk.lookup(shelleval.Word(place), true).Exists != shelleval.No
	}) {
		return false
	}
	// Enabling a unit gives it its other names.
	for file := range c.pkg.Files.All() {
		if path.Ext(file.Path) == path.Ext(name) && c.step.Phase == system.Unpacked && c.files.Text != nil {
			if text, _ := c.files.Text(file.Path); strings.Contains(string(text), "Alias="+name) {
				return false
			}
		}
	}
	return true
}

// serviceFault finds a request about a service or process that is not there.
func (c *clean) serviceFault(command *shelleval.Command) Fault {
	name, args := command.Name(), shelleval.Flags(command.Args[1:])
	operands := args.Operands()
	switch {
	case name == "systemctl" && !args.Long("user", "global", "root"):
		verb, units := systemctlVerb(args)
		if strings.HasPrefix(string(verb), "is-") && len(units) > 1 {
			return Fault{}
		}
		for _, unit := range units {
			if fault := c.unitFault(verb, unit); fault.Kind != 0 {
				return fault
			}
		}
	case name == "pkill", name == "killall", name == "pgrep", name == "pidof", name == "start-stop-daemon":
		return c.processFault(name, args)
	case len(operands) == 0:
	case name == "chkconfig" && args.Long("add"), name == "update-rc.d" && slices.Contains(operands, "defaults"):
		if c.missing(NoUnit, "/etc/rc.d/init.d/"+operands[0]).Kind != 0 {
			return c.missing(NoUnit, "/etc/init.d/"+operands[0])
		}
	case len(operands) < 2:
	case name == "service", name == "invoke-rc.d" && operands[1] != "stop":
		return c.unitFault(operands[1], operands[0])
	case name == "deb-systemd-invoke" && operands[0] == "stop":
		return c.unitFault(operands[0], operands[1])
	case name == "launchctl":
		return c.jobFault(operands[0], operands[len(operands)-1])
	}
	return Fault{}
}

func (c *clean) unitFault(verb, unit shelleval.Word) Fault {
	name := unitName(unit).String()
	lacking := func(kind FaultKind) Fault {
		why := "no package ships it and no script has installed it"
		switch shipped := c.ships(unitName(unit)); {
		case !c.lacksUnit(unit):
			return Fault{}
		case shipped && c.step.Phase == system.BeforeUnpack:
			why = "the package is not unpacked yet"
		case shipped:
			why = "its file has been removed"
		}
		return Fault{kind, name, "there is no unit " + name + ": " + why}
	}
	switch verb {
	case "start", "restart", "enable", "reenable", "reload-or-restart", "preset":
		return lacking(NoUnit)
	case "disable", "is-enabled", "cat":
		return lacking(Gone)
	case "stop":
		// A unit stays loaded for as long as it runs.
		if c.running == shelleval.No || !c.ships(unitName(unit)) {
			return lacking(Gone)
		}
	case "reset-failed", "kill":
		// systemd unloads a unit that is neither running nor wanted, and these verbs load none.
		if c.running == shelleval.No && !c.mayBeEnabled && c.isOnlyUnit(unit) {
			return Fault{Gone, name, name + " is not loaded: it is neither running nor enabled"}
		}
		if !c.ships(unitName(unit)) {
			return lacking(Gone)
		}
	case "is-active", "status", "reload":
		if c.running == shelleval.No && c.ships(unitName(unit)) && path.Ext(name) == ".service" {
			return Fault{Gone, name, name + " is not running"}
		}
		if !c.ships(unitName(unit)) {
			return lacking(Gone)
		}
	}
	return Fault{}
}

// jobFault covers launchctl's newer verbs. Its load and unload succeed whatever happens.
func (c *clean) jobFault(verb, target shelleval.Word) Fault {
	label, isLabel := strings.CutPrefix(string(target), "system/")
	switch {
	case path.IsAbs(string(target)) && verb == "bootstrap":
		return c.missing(NoUnit, target)
	case path.IsAbs(string(target)) && verb == "bootout":
		return c.missing(Gone, target)
	case isLabel && (verb == "bootout" || verb == "kickstart") && c.running == shelleval.No && c.Event == system.Install &&
		c.payload("/Library/LaunchDaemons/"+label+".plist") != nil:
		return Fault{Gone, label, "launchd has not loaded " + label}
	}
	return Fault{}
}

// isOnlyUnit reports whether the package ships a unit, and no other unit or link that could keep it loaded.
func (c *clean) isOnlyUnit(unit shelleval.Word) bool {
	for file := range c.pkg.Files.All() {
		dir, name := path.Split(file.Path)
		if strings.Contains(dir, "/systemd/system/") && file.Kind != artifact.Directory &&
			(name != string(unitName(unit)) || path.Base(dir) != "system") {
			return false
		}
	}
	return c.ships(unitName(unit))
}

func (c *clean) changeServices(command *shelleval.Command, sure bool) {
	args := shelleval.Flags(command.Args[1:])
	if command.Name() == "start-stop-daemon" && args.Has('S', "start") {
		c.running = shelleval.Unknown
	}
	for _, action := range Actions(command) {
		switch action.Verb {
		case Start, Restart, Reload:
			c.running = shelleval.Unknown
			c.disk.add(effect{kind: serves})
		case Disable:
			if verb, _ := systemctlVerb(args); sure && verb == "disable" && command.Name() == "systemctl" &&
				!args.Long("no-reload") && slices.ContainsFunc(action.Targets, c.isOnlyUnit) {
				c.mayBeEnabled = false
			}
		case Enable:
			c.mayBeEnabled = true
			// What is enabled leaves links, and starts at the next boot.
			c.disk.add(effect{kind: mayMake, path: "/etc/systemd/system/" + shelleval.Something + ".wants"})
		}
	}
}
