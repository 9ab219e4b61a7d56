package scripts

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/recipes"
)

// daemon is a service as its manager sees it, with nothing left to resolve at launch.
type daemon struct {
	*recipes.Service
	// unit is the unit's name or the job's label.
	unit, user string
	argv       []string
	env        []recipes.Variable
	workingDir string
	// needs lists the stubs without which the unit cannot start.
	needs []string
}

func (m *member) addServices() {
	for i := range m.spec.Services {
		d := &daemon{Service: &m.spec.Services[i]}
		d.unit, d.user = d.Name+".service", m.account(d.User)
		own, file := d.Systemd.File, "/usr/lib/systemd/system/"+d.unit
		if m.darwin() {
			d.unit = m.recipe.MacOS.Identifier + "." + d.Name
			own, file = d.Launchd.File, plistPath(d.unit)
		}
		text := own.Data
		switch {
		case own.Given():
			file = m.adoptDefinition(d, file, own.Data)
		case m.darwin():
			m.planLaunch(d)
			text = m.plist(d)
		default:
			m.planLaunch(d)
			text = m.unit(d)
		}
		m.add(artifact.NewFile(file, 0o644, text))
		m.addProbes(d)
		m.services = append(m.services, d)
	}
}

// adoptDefinition learns what ctl must know from the recipe's own unit or
// plist, and returns where the file belongs.
func (m *member) adoptDefinition(d *daemon, file string, text []byte) string {
	for _, defined := range unitfile.Load([]string{file}, func(string) ([]byte, bool) { return text, true }) {
		if d.user == "root" && isName(defined.User) && !defined.DynamicUser {
			d.user = defined.User
		}
		if m.darwin() && isName(defined.Name) {
			d.unit, file = defined.Name, plistPath(defined.Name)
		}
		for _, command := range defined.Commands {
			name := path.Base(command.Program)
			_, found := m.launcherFor(recipes.Command{{{Text: name}}})
			if dir := path.Dir(command.Program); found && (dir == m.bundle.Prefix+"/bin" || dir == m.system().commands) {
				d.needs = append(d.needs, name)
			}
		}
	}
	return file
}

func isName(text string) bool {
	return isPlainWord(text) && !strings.ContainsAny(text, "%/")
}

// planLaunch decides what the unit starts. Whatever the manager cannot express,
// such as ${BUNDLE}, goes into a launcher and stub of the service's own.
func (m *member) planLaunch(d *daemon) {
	var wrapped stub
	for _, variable := range d.Env {
		if isPlain(variable.Value) && !m.bundleSets(variable.Name) {
			d.env = append(d.env, variable)
		} else {
			wrapped.env = append(wrapped.env, variable)
		}
	}
	// A unit has no way to quote a directory.
	if dir := d.WorkingDir.String(); isPlain(d.WorkingDir) && !strings.Contains(dir, `\`) && dir == strings.TrimSpace(dir) {
		d.workingDir = dir
	} else {
		wrapped.workingDir = d.WorkingDir
	}
	if m.darwin() {
		wrapped.envFile = d.EnvFile
	}
	direct := !slices.ContainsFunc(d.Command, func(word recipes.Template) bool { return !isPlain(word) }) &&
		!strings.ContainsAny(d.Command[0].String(), `"'\`)
	if !direct || len(wrapped.env) > 0 || len(wrapped.workingDir) > 0 || wrapped.envFile != "" {
		name := d.Name + ".run"
		wrapped.command = m.resolve(d.Command)
		m.addLauncher(name)
		m.addStub(name, wrapped)
		d.argv, d.needs = []string{m.bundle.Launcher(name)}, []string{name}
		return
	}
	for _, word := range d.Command {
		d.argv = append(d.argv, word.String())
	}
	if launcher, found := m.launcherFor(d.Command); found {
		d.argv[0], d.needs = m.bundle.Launcher(launcher.Name), []string{launcher.Name}
	}
}

// isPlain reports whether a unit or plist can hold the text as it is.
func isPlain(template recipes.Template) bool {
	text, literal := template.Literal()
	return literal && !strings.ContainsFunc(text, unicode.IsControl)
}

func (p *product) bundleSets(name string) bool {
	return p.recipe.Bundle != nil &&
		slices.ContainsFunc(p.recipe.Bundle.Env, func(variable recipes.Variable) bool { return variable.Name == name })
}

// addProbes ships health and busy as stubs, with the service's environment.
func (m *member) addProbes(d *daemon) {
	add := func(suffix string, command recipes.Command) {
		m.addStub(d.Name+suffix, stub{command: m.resolve(command), env: d.Env, envFile: d.EnvFile, workingDir: d.WorkingDir})
	}
	if d.Health != nil {
		add(".health", d.Health.Command)
	}
	if d.Busy != nil {
		add(".busy", d.Busy.Command)
	}
	if d.EnvFile != "" && (d.Health != nil || d.Busy != nil) {
		m.top().add(artifact.NewFile(m.meta()+"/env-files/"+d.Name, 0o644, []byte(d.EnvFile+"\n")))
	}
}

// settings gives the fields that ctl's read_settings expects.
func (d *daemon) settings() string {
	// An earlier version's probes may be run under these settings.
	health, busy := 30*time.Second, 15*time.Minute
	if d.Health != nil {
		health = d.Health.Timeout
	}
	if d.Busy != nil {
		busy = d.Busy.Timeout
	}
	return fmt.Sprintln(d.Name, d.unit, d.user, yesNo(d.Start), d.Restart, yesNo(d.Rollback),
		seconds(health), seconds(busy), seconds(d.StopTimeout))
}

// seconds rounds up, because zero means no limit to most programs.
func seconds(duration time.Duration) int64 {
	return max(1, int64(math.Ceil(duration.Seconds())))
}
