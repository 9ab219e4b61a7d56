package unitfile

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// unitRoots is in rising order of precedence.
var unitRoots = []string{"/lib/systemd", "/usr/lib/systemd", "/usr/local/lib/systemd", "/etc/systemd"}

func unitDirRank(dir string) int {
	if scope := path.Base(dir); scope != "system" && scope != "user" {
		return -1
	}
	return slices.Index(unitRoots, path.Dir(dir))
}

func isDropIn(name string) bool {
	dir := path.Dir(name)
	return strings.HasSuffix(name, ".conf") && strings.HasSuffix(dir, "service.d") && unitDirRank(path.Dir(dir)) >= 0
}

// dropInsOf picks a unit's drop-ins in the order that systemd applies them: by
// file name, with one in /etc hiding one of the same name in /usr.
func dropInsOf(unit string, dropIns []string) []string {
	rank := func(dropIn string) int { return unitDirRank(path.Dir(path.Dir(dropIn))) }
	chosen := map[string]string{}
	for _, dropIn := range dropIns {
		dir, name := path.Dir(dropIn), path.Base(dropIn)
		sameScope := path.Base(path.Dir(dir)) == path.Base(path.Dir(unit))
		if !sameScope || !covers(strings.TrimSuffix(path.Base(dir), ".d"), path.Base(unit)) {
			continue
		}
		if rival, taken := chosen[name]; !taken || rank(dropIn) > rank(rival) {
			chosen[name] = dropIn
		}
	}
	var ordered []string
	for _, name := range slices.Sorted(maps.Keys(chosen)) {
		ordered = append(ordered, chosen[name])
	}
	return ordered
}

// covers reports whether the drop-ins for one name apply to a unit. Those of
// "a-.service" and "a@.service" apply to every unit that starts so.
func covers(name, unit string) bool {
	stem := strings.TrimSuffix(name, ".service")
	family := strings.HasSuffix(stem, "-") || strings.HasSuffix(stem, "@")
	return name == unit || name == "service" || family && strings.HasPrefix(unit, stem)
}

// unit is a service while its files are being read.
type unit struct {
	Service
	kind      string
	hasAction bool
	// searchPath is set by ExecSearchPath=, which bare program names then follow.
	searchPath bool
	// last holds the last assignment of each key in [Service], and lists all that an empty one has not reset.
	last  map[string]located
	lists map[string][]string
}

// located is a setting together with its file.
type located struct {
	setting
	file string
}

func (l located) String() string { return fmt.Sprintf("%s:%d: %s=%s", l.file, l.line, l.key, l.value) }

func newUnit(name string) *unit {
	return &unit{Service: Service{
		Manager: Systemd, Name: path.Base(name), Path: name,
		PerUser: path.Base(path.Dir(name)) == "user", Env: map[string]string{},
	}, last: map[string]located{}, lists: map[string][]string{}}
}

func (u *unit) apply(file string, data []byte) {
	for _, s := range parseSettings(string(data)) {
		switch s.section {
		case badHeader:
			u.Defects = append(u.Defects, fmt.Sprintf("%s:%d: %s is not a section header", file, s.line, s.value))
		case "Unit":
			u.applyUnit(s)
		case "Service":
			u.last[s.key] = located{s, file}
			u.applyService(file, s)
		case "Install":
			u.Install.apply(s)
			u.Enableable = len(u.Install.WantedBy) > 0
			if s.key == "Alias" {
				u.Aliases = extend(u.Aliases, s.value)
			}
		}
	}
}

func (i *Install) apply(s setting) {
	switch s.key {
	case "WantedBy", "RequiredBy", "UpheldBy":
		i.WantedBy = extend(i.WantedBy, s.value)
		i.Present = i.Present || s.value != ""
	case "Alias", "Also":
		i.Present = i.Present || s.value != ""
	}
}

func (u *unit) applyUnit(s setting) {
	for _, prefix := range []string{"Condition", "Assert"} {
		if test, found := strings.CutPrefix(s.key, prefix); found && s.value == "" {
			u.Conditions = nil
		} else if found {
			value, negated := strings.CutPrefix(strings.TrimLeft(s.value, "| "), "!")
			u.Conditions = append(u.Conditions, Condition{test, strings.TrimSpace(value), negated})
		}
	}
	if s.key == "Requires" || s.key == "Requisite" || s.key == "BindsTo" {
		u.Requires = append(u.Requires, strings.Fields(s.value)...)
	}
	switch s.key {
	case "Description":
		u.Description = s.value
	case "PartOf", "BindsTo", "Requires":
		u.PartOf = append(u.PartOf, strings.Fields(s.value)...)
	case "SuccessAction":
		u.hasAction = s.value != "none"
	}
}

func (u *unit) applyService(file string, s setting) {
	switch s.key {
	case "Type":
		u.kind = s.value
	case "User":
		u.User = s.value
	case "Group":
		u.Group = s.value
	case "SupplementaryGroups":
		u.SupplementaryGroups = extend(u.SupplementaryGroups, s.value)
	case "DynamicUser":
		u.DynamicUser = isTrue(s.value)
	case "KillMode":
		u.SparesChildren = s.value == "process" || s.value == "none"
	case "WorkingDirectory":
		u.WorkingDir = literalPath(strings.TrimPrefix(s.value, "-"))
	case "RootDirectory", "RootImage", "BindPaths", "BindReadOnlyPaths", "ExtensionImages", "MountImages":
		u.Remapped = u.Remapped || s.value != ""
	case "ExecSearchPath":
		u.searchPath = s.value != ""
	case "Environment":
		u.setEnv(s.value)
	case "ExecCondition", "ExecStartPre", "ExecStart", "ExecStartPost", "ExecReload", "ExecStop", "ExecStopPost":
		u.addCommands(file, s)
	case "EnvironmentFile":
		if u.lists[s.key] = append(u.lists[s.key], s.value); s.value == "" {
			u.lists[s.key] = nil
		}
	default:
		if groups, _ := splitCommands(s.value); s.value != "" {
			u.lists[s.key] = append(u.lists[s.key], slices.Concat(groups...)...)
		} else {
			u.lists[s.key] = nil
		}
	}
}

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "yes", "y", "true", "t", "on"}, strings.ToLower(value))
}

// extend adds to a list setting, which an empty value resets.
func extend(list []string, value string) []string {
	if value == "" {
		return nil
	}
	return append(list, strings.Fields(value)...)
}

// literalPath is empty unless the value names one absolute path.
func literalPath(value string) string {
	if name, literal := unescapeSpecifiers(value); literal && path.IsAbs(name) {
		return name
	}
	return ""
}

func (u *unit) setEnv(value string) {
	if value == "" {
		clear(u.Env)
	}
	groups, _ := splitCommands(value)
	for _, word := range slices.Concat(groups...) {
		if name, text, found := strings.Cut(word, "="); found {
			u.Env[name], _ = unescapeSpecifiers(text)
		}
	}
}

func (u *unit) addCommands(file string, s setting) {
	if s.value == "" {
		u.Commands = slices.DeleteFunc(u.Commands, func(c Command) bool { return c.Directive == s.key })
		if s.key == "ExecStart" {
			u.Novelties = nil
		}
		return
	}
	commands, closed := splitCommands(s.value)
	for _, words := range commands {
		if len(words) > 0 {
			u.addCommand(file, s, words, closed)
		}
	}
}

func (u *unit) addCommand(file string, s setting, words []string, closed bool) {
	program := strings.TrimLeft(words[0], "@-:+!|")
	flags := strings.TrimSuffix(words[0], program)
	args := words[1:]
	if strings.Contains(flags, "@") && len(args) > 0 {
		args = args[1:]
	}
	program, literal := unescapeSpecifiers(program)
	command := Command{
		Directive: s.key, Program: program, Path: file, Line: s.line,
		Dynamic:  !literal || strings.Contains(flags, "|"),
		Optional: strings.Contains(flags, "-"), Privileged: strings.ContainsAny(flags, "+!"),
	}
	for _, arg := range args {
		arg, _ = unescapeSpecifiers(strings.ReplaceAll(arg, "$$", "$"))
		command.Args = append(command.Args, arg)
	}
	u.noteCommand(located{s, file}, flags, program)
	where := fmt.Sprintf("%s:%d: %s=", file, s.line, s.key)
	switch relative := !command.Dynamic && !path.IsAbs(program) && strings.Contains(program, "/"); {
	case command.Optional:
	case !closed:
		u.Defects = append(u.Defects, where+" has a quote that is never closed")
	case unknownSpecifier(s.value) != "":
		u.Defects = append(u.Defects, fmt.Sprintf("%s holds %s, which is no specifier; a percent sign is written %%%%",
			where, unknownSpecifier(s.value)))
	case relative:
		u.Defects = append(u.Defects,
			fmt.Sprintf("%s names %s, which is neither an absolute path nor a bare name", where, program))
		command.Dynamic = true
	}
	u.Commands = append(u.Commands, command)
}

func (u *unit) finish() *Service {
	starts, stops := 0, 0
	for i, command := range u.Commands {
		switch command.Directive {
		case "ExecStart":
			starts++
		case "ExecStop":
			stops++
		}
		if u.searchPath && !path.IsAbs(command.Program) {
			u.Commands[i].Dynamic = true
		}
	}
	u.Resident = u.kind != "oneshot" && starts > 0
	switch {
	case starts+stops == 0 && !u.hasAction:
		u.Defects = append(u.Defects, "it has no ExecStart= in a [Service] section")
	case starts > 1 && u.Resident:
		u.Defects = append(u.Defects, "it has more than one ExecStart=, which only Type=oneshot allows")
	}
	u.OverridesModes = slices.ContainsFunc(u.lists["AmbientCapabilities"], func(name string) bool {
		return strings.HasPrefix(strings.ToUpper(name), "CAP_DAC_") || strings.HasPrefix(name, "~")
	})
	u.findRefusals()
	u.findDoubts()
	u.findPaths()
	return &u.Service
}
