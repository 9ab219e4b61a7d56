package linux

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// unitPath is in order of precedence.
var unitPath = []string{
	"/etc/systemd/system/", "/run/systemd/system/", "/usr/local/lib/systemd/system/", "/usr/lib/systemd/system/",
}

const wantsDirectory = "/etc/systemd/system/multi-user.target.wants/"

// directives are those that the fake obeys, or that make no difference to it.
var directives = strings.Fields(`Description Documentation After Wants StartLimitIntervalSec StartLimitInterval
	ConditionPathExists DefaultDependencies RequiresMountsFor Type ExecStartPre ExecStart Restart RestartSec
	TimeoutStartSec TimeoutStopSec WantedBy`)

// definition is a unit's file with its drop-ins. It is nil if there is no file.
type definition map[string][]string

func (d definition) last(name string) string {
	if values := d[name]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (d definition) words(name string) []string { return strings.Fields(strings.Join(d[name], " ")) }

func unitFile(p *kernel.Process, name string) string {
	for _, dir := range unitPath {
		if p.Stat(dir+name) != nil {
			return dir + name
		}
	}
	return ""
}

func readDefinition(p *kernel.Process, name string) definition {
	file := unitFile(p, name)
	if file == "" {
		return nil
	}
	text := p.ReadFile(file)
	for _, dir := range slices.Backward(unitPath) {
		if dropIns := p.Stat(dir + name + ".d"); dropIns != nil {
			for _, entry := range dropIns.Names() {
				text += "\n" + dropIns.Entry(entry).Data
			}
		}
	}
	d := definition{}
	for _, line := range lines(text) {
		key, value, found := strings.Cut(line, "=")
		switch {
		case !found || line[0] == '#':
		case !slices.Contains(directives, key) || strings.ContainsAny(value, `"%$`):
			kernel.Refuse("the fake systemd does not know %s, in %s", line, name)
		default:
			d[key] = append(d[key], value)
		}
	}
	return d
}

// fileState is what systemctl is-enabled prints.
func fileState(p *kernel.Process, name string) string {
	switch file := unitFile(p, name); {
	case file == "":
		return ""
	case p.Lstat(wantsDirectory+name) != nil:
		return "enabled"
	case strings.Contains(p.ReadFile(file), "\nWantedBy="):
		return "disabled"
	}
	return "static"
}

// presetEnables reads the preset files, which here name units in full.
func presetEnables(p *kernel.Process, name string) bool {
	if dir := p.Stat("/usr/lib/systemd/system-preset"); dir != nil {
		for _, entry := range dir.Names() {
			for _, line := range lines(dir.Entry(entry).Data) {
				if verb, unit, _ := strings.Cut(line, " "); unit == name {
					return verb == "enable"
				}
			}
		}
	}
	return true
}
