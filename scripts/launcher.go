package scripts

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/recipes"
)

func (m *member) addLaunchers() {
	for _, launcher := range m.spec.Commands {
		m.addLauncher(launcher.Name)
		m.addStub(launcher.Name, stub{command: launcher.Command})
		m.add(artifact.NewSymlink(m.system.OS.CommandDir+"/"+launcher.Name, m.bundle.Launcher(launcher.Name)))
	}
}

// addLauncher ships the stable path of a command. Its text is the same in every version.
func (m *member) addLauncher(name string) {
	text := strings.NewReplacer("@current@", quote(m.bundle.Current()), "@command@", name).Replace(source("lib/launcher"))
	m.launchers = append(m.launchers, name)
	m.add(artifact.NewFile(m.bundle.Launcher(name), 0o755, []byte(text)))
}

// stub is what a command means in one version.
type stub struct {
	command    artifact.Command
	env        []artifact.Variable
	envFile    artifact.Template
	workingDir artifact.Template
}

func (p *product) meta() string { return p.staging + "/" + layout.MetaDir }

// addStub ships a stub in the top-level package, so that installing another
// member later needs no new clone.
func (p *product) addStub(name string, s stub) {
	var lines []string
	if p.recipe.Bundle != nil {
		s.env = slices.Concat(recipes.Environment(p.recipe.Bundle.Env), s.env)
	}
	for _, variable := range s.env {
		lines = append(lines, export(variable)...)
	}
	if len(s.envFile) > 0 {
		lines = append(lines, link("load_env_file", nil, libraries["lib"]()), "load_env_file "+expand(s.envFile))
	}
	if len(s.workingDir) > 0 {
		// To ctl, this status means that a probe gave no answer.
		lines = append(lines, "cd "+expand(s.workingDir)+" || exit 126")
	}
	words := []string{"exec", expand(inBundle(s.command[0]))}
	for _, argument := range s.command[1:] {
		words = append(words, expand(argument))
	}
	lines = append(lines, strings.Join(words, " ")+` "$@"`)
	text := "#!/bin/sh\n# shellcheck disable=SC2016,SC2034,SC3043\nBUNDLE=${0%/" + layout.MetaDir + "/*}\n" +
		strings.Join(lines, "\n") + "\n"
	p.top().add(artifact.NewFile(p.meta()+"/commands/"+name, 0o755, []byte(text)))
}

// export gives the lines that set a variable.
func export(variable artifact.Variable) []string {
	word := expand(withoutEmptyElement(variable))
	if slices.ContainsFunc(variable.Value, func(s artifact.Segment) bool { return s.Variable != "" && s.Text != "" }) {
		// A default is expanded outside quotes. Some shells would split that in export's argument.
		return []string{variable.Name + "=" + word, "export " + variable.Name}
	}
	return []string{"export " + variable.Name + "=" + word}
}

// withoutEmptyElement turns "x:${V}" into "x${V:+:$V}", because an empty element
// of a search path means the working directory.
func withoutEmptyElement(variable artifact.Variable) artifact.Template {
	value, name := slices.Clone(variable.Value), variable.Name
	own := slices.Index(value, artifact.Segment{Variable: name})
	switch {
	case own < 0 || name == artifact.BundleVariable:
	case own > 0 && value[own-1].Variable == "" && strings.HasSuffix(value[own-1].Text, ":"):
		value[own-1].Text = strings.TrimSuffix(value[own-1].Text, ":")
		value[own].Variable = name + ":+:$" + name
	case own+1 < len(value) && value[own+1].Variable == "" && strings.HasPrefix(value[own+1].Text, ":"):
		value[own+1].Text = value[own+1].Text[1:]
		value[own].Variable = name + ":+$" + name + ":"
	}
	return value
}

// inBundle anchors a relative program in the bundle.
func inBundle(program artifact.Template) artifact.Template {
	if len(program) > 0 && (program[0].Variable != "" || strings.HasPrefix(program[0].Text, "/")) {
		return program
	}
	return slices.Concat(artifact.Template{{Variable: artifact.BundleVariable}, {Text: "/"}}, program)
}

// launcherFor finds the launcher that a service's command starts with, if it does.
func (p *product) launcherFor(command artifact.Command) (recipes.Launcher, bool) {
	for _, spec := range p.recipe.All() {
		for _, launcher := range spec.Commands {
			if launcher.Name == command[0].String() {
				return launcher, true
			}
		}
	}
	return recipes.Launcher{}, false
}

// resolve puts what a launcher runs in place of its name.
func (p *product) resolve(command artifact.Command) artifact.Command {
	if launcher, found := p.launcherFor(command); found {
		return slices.Concat(launcher.Command, command[1:])
	}
	return command
}
