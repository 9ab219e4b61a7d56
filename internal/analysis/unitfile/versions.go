package unitfile

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Novelty is a setting for which an older systemd refuses the unit.
type Novelty struct {
	// Since is the first version that takes it.
	Since        int
	Setting, Fix string
}

// noteCommand records what an older systemd would take for a path that is not absolute.
// It drops such a line, which is sure to be fatal only for the one command that starts the service.
func (u *unit) noteCommand(at located, flags, program string) {
	if at.key != "ExecStart" {
		return
	}
	if !strings.ContainsAny(program, "/%") {
		u.Novelties = append(u.Novelties, Novelty{239, at.String(), "Give the program's absolute path."})
	}
	for _, prefix := range []struct {
		flag  string
		since int
	}{{"+", 231}, {"!", 235}, {":", 242}} {
		if strings.Contains(flags, prefix.flag) {
			u.Novelties = append(u.Novelties,
				Novelty{prefix.since, at.String(), fmt.Sprintf("Do without the `%s` before the program.", prefix.flag)})
		}
	}
}

// choices lists the values of the settings that decide how a service is run.
var choices = []struct{ key, values string }{
	{"Type", "simple exec forking oneshot dbus notify notify-reload idle"},
	{"Restart", "no always on-success on-failure on-abnormal on-abort on-watchdog"},
	{"KillMode", "control-group mixed process none"},
}

// findDoubts adds the settings that some or all versions of systemd do not understand.
func (u *unit) findDoubts() {
	for _, choice := range choices {
		if at, values := u.last[choice.key], strings.Fields(choice.values); at.value != "" &&
			!slices.Contains(values, at.value) {
			u.Ignored = append(u.Ignored, fmt.Sprintf("%s is none of %s", at, strings.Join(values, ", ")))
		}
	}
	if at := u.last["Restart"]; u.kind == "oneshot" && strings.HasPrefix(at.value, "on-") && at.value != "on-success" {
		u.Novelties = append(u.Novelties, Novelty{244, at.String(), "Take Restart= out of a unit of Type=oneshot."})
	}
	for _, dir := range managedDirs {
		for _, name := range u.lists[dir.key] {
			if dir.root != "/run" && !path.IsAbs(name) && path.Join(dir.root, name) == path.Clean(u.WorkingDir) {
				u.WorkingDirMaker = u.last[dir.key].String()
			}
		}
	}
}
