package scripts

import (
	"fmt"
	"math"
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
	*artifact.Service
	// position is where the recipe describes it.
	position recipes.Position
	// unit is the unit's name or the job's label.
	unit, user string
	argv       []string
	env        []artifact.Variable
	workingDir string
	// wrapped is what the manager cannot express, which the service's own stub sets.
	wrapped stub
	// files define it to its manager.
	files []string
	// periodic marks a launchd job that is left to finish. systemd says so itself.
	periodic bool
}

func (m *member) addServices() {
	for i := range m.pkg.Services {
		d := &daemon{Service: &m.pkg.Services[i], position: m.spec.Services[i].Position}
		d.unit, d.user = d.Name+".service", m.account(d.User)
		file := unitDirectory + d.unit
		if m.usesLaunchd() {
			d.unit = m.recipe.MacOS.Identifier + "." + d.Name
			file = plistPath(d.unit)
		}
		var text []byte
		switch {
		case d.Definition != nil:
			text = d.Definition.Data
			file = m.adoptDefinition(d, file, text)
		case m.usesLaunchd():
			m.planLaunch(d)
			text = m.plist(d)
		default:
			m.planLaunch(d)
			text = m.unit(d)
		}
		m.addDefinition(d, file, text)
		if m.usesLaunchd() {
			d.periodic = definition(file, text).Periodic
		} else {
			m.addDropIn(d)
		}
		m.addProbes(d)
		m.services = append(m.services, d)
	}
	if !m.usesLaunchd() {
		m.addPreset()
	}
}

func (m *member) addDefinition(d *daemon, file string, text []byte) {
	m.add(artifact.NewFile(file, 0o644, text))
	d.files = append(d.files, file)
}

// definition reads a unit or plist. An empty unit, which masks its name, defines nothing.
func definition(file string, text []byte) *unitfile.Service {
	for _, defined := range unitfile.Load([]string{file}, func(string) ([]byte, bool) { return text, true }) {
		return defined
	}
	return &unitfile.Service{}
}

// adoptDefinition learns what ctl must know from the recipe's own unit or
// plist, and returns where the file belongs.
func (m *member) adoptDefinition(d *daemon, file string, text []byte) string {
	defined := definition(file, text)
	if d.user == "root" && isName(defined.User) && !defined.DynamicUser {
		d.user = defined.User
	}
	if m.usesLaunchd() && isName(defined.Name) {
		d.unit, file = defined.Name, plistPath(defined.Name)
	}
	return file
}

func isName(text string) bool {
	return isPlainWord(text) && !strings.ContainsAny(text, "%/")
}

// planLaunch decides what the unit starts. Whatever the manager cannot express,
// such as ${BUNDLE}, goes into a launcher and stub of the service's own.
func (m *member) planLaunch(d *daemon) {
	wrapped := &d.wrapped
	for _, variable := range d.Env {
		if isPlain(variable.Value) && !m.bundleSets(variable.Name) {
			d.env = append(d.env, variable)
		} else {
			wrapped.env = append(wrapped.env, variable)
		}
	}
	// A unit has no way to quote a directory.
	if dir := d.WorkingDir.String(); isPlain(d.WorkingDir) && !strings.Contains(dir, `\`) &&
		dir == strings.TrimSpace(dir) {
		d.workingDir = dir
	} else {
		wrapped.workingDir = d.WorkingDir
	}
	if m.usesLaunchd() {
		wrapped.envFile = literal(d.EnvFile)
	}
	direct := !slices.ContainsFunc(d.Command, func(word artifact.Template) bool { return !isPlain(word) }) &&
		!strings.ContainsAny(d.Command[0].String(), `"'\`)
	if !direct || len(wrapped.env) > 0 || len(wrapped.workingDir) > 0 || len(wrapped.envFile) > 0 {
		name, run := d.Name+".run", *wrapped
		run.command = m.resolve(d.Command)
		m.addLauncher(name)
		m.addStub(name, d.forInstances(run))
		d.argv = []string{m.bundle.Launcher(name)}
		return
	}
	for _, word := range d.Command {
		d.argv = append(d.argv, word.String())
	}
	if launcher, found := m.launcherFor(d.Command); found {
		d.argv[0] = m.bundle.Launcher(launcher.Name)
	}
}

// isPlain reports whether a unit or plist can hold the text as it is.
func isPlain(template artifact.Template) bool {
	text, literal := template.Literal()
	return literal && !strings.ContainsFunc(text, unicode.IsControl)
}

func (p *product) bundleSets(name string) bool {
	return p.recipe.Bundle != nil &&
		slices.ContainsFunc(p.recipe.Bundle.Env, func(variable recipes.Variable) bool { return variable.Name == name })
}

// addProbes ships health and busy as stubs. ctl gives them what systemd gives the
// service. They set the rest, which is all that the recipe says if the unit is its own.
func (m *member) addProbes(d *daemon) {
	setting := d.wrapped
	if d.Definition != nil || m.usesLaunchd() {
		setting = stub{env: d.Env, envFile: literal(d.EnvFile), workingDir: d.WorkingDir}
	}
	add := func(suffix string, command artifact.Command) {
		setting.command = m.resolve(command)
		m.addStub(d.Name+suffix, d.forInstances(setting))
	}
	if d.Health.Given() {
		add(".health", d.Health.Command)
	}
	if d.Busy.Given() {
		add(".busy", d.Busy.Command)
	}
	// The probe's user may not be able to read the file, so ctl does.
	if len(setting.envFile) > 0 && len(setting.command) > 0 && !d.IsTemplate() {
		m.top().add(artifact.NewFile(m.meta()+"/env-files/"+d.Name, 0o644, []byte(d.EnvFile+"\n")))
	}
}

func literal(text string) artifact.Template {
	if text == "" {
		return nil
	}
	return artifact.Template{{Text: text}}
}

// instanceVariable holds a template's instance name, for its stubs. The drop-in sets it.
const instanceVariable = "PKGTOOL_INSTANCE"

// forInstances makes each %i in a template's stub the name of the instance.
func (d *daemon) forInstances(s stub) stub {
	if !d.IsTemplate() {
		return s
	}
	named := stub{envFile: withInstance(s.envFile), workingDir: withInstance(s.workingDir)}
	for _, word := range s.command {
		named.command = append(named.command, withInstance(word))
	}
	for _, variable := range s.env {
		variable.Value = withInstance(variable.Value)
		named.env = append(named.env, variable)
	}
	return named
}

func withInstance(template artifact.Template) artifact.Template {
	var result artifact.Template
	for _, segment := range template {
		if segment.Variable != "" {
			result = append(result, segment)
			continue
		}
		for i, text := range strings.Split(segment.Text, "%i") {
			if i > 0 {
				result = append(result, artifact.Segment{Variable: instanceVariable})
			}
			result = append(result, literal(text)...)
		}
	}
	return result
}

// settings gives the fields that ctl's "setting" reads.
func (d *daemon) settings() string {
	kind := "daemon"
	if d.periodic {
		kind = "job"
	}
	return fmt.Sprintln(d.Name, d.unit, d.user, yesNo(d.Start), d.Restart, yesNo(d.Rollback),
		seconds(d.Health.Timeout), seconds(d.Busy.Timeout), seconds(d.StopTimeout), seconds(d.StableFor), kind)
}

// seconds rounds up, because zero means no limit to most programs.
func seconds(duration time.Duration) int64 {
	return max(1, int64(math.Ceil(duration.Seconds())))
}
