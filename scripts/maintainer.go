package scripts

import (
	"bytes"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/recipes"
)

// slot is one maintainer script of a format.
type slot struct {
	kind artifact.ScriptKind
	// file is the generated script's source in sh/, if there is one.
	file string
	raw  recipes.Script
}

func (m *member) slots() []slot {
	raw := m.spec.Scripts
	switch m.recipe.Format {
	case artifact.Deb:
		return []slot{
			{artifact.PreInstall, "deb/preinst", raw.PreInstall}, {artifact.PostInstall, "deb/postinst", raw.PostInstall},
			{artifact.PreRemove, "deb/prerm", raw.PreRemove}, {artifact.PostRemove, "deb/postrm", raw.PostRemove},
		}
	case artifact.RPM:
		return []slot{
			{artifact.RPMPreTrans, "", m.spec.RPM.Scripts.PreTrans},
			{artifact.PreInstall, "rpm/pre", raw.PreInstall}, {artifact.PostInstall, "rpm/post", raw.PostInstall},
			{artifact.PreRemove, "rpm/preun", raw.PreRemove}, {artifact.PostRemove, "rpm/postun", raw.PostRemove},
			{artifact.RPMPostTrans, "rpm/posttrans", m.spec.RPM.Scripts.PostTrans},
		}
	default:
		return []slot{{artifact.PreInstall, "pkg/preinstall", raw.PreInstall}, {artifact.PostInstall, "pkg/postinstall", raw.PostInstall}}
	}
}

// scriptTools are the packages that the generated scripts need. A deb may take them for granted.
var scriptTools = []string{"coreutils", "findutils", "grep", "sed"}

func (m *member) addScripts() {
	steps, hooks := m.steps()
	for _, slot := range m.slots() {
		body := slot.raw.Data
		if slot.file != "" && steps.generates(slot.file) {
			body = m.merge(slot, steps, hooks)
			m.require(artifact.RPM, artifact.PreDepends, scriptTools...)
		} else if !slot.raw.Given() {
			continue
		}
		m.pkg.Scripts = append(m.pkg.Scripts, artifact.Script{Kind: slot.kind, Body: body})
	}
	if !m.controlled {
		return
	}
	ship := func(name, file string) {
		m.add(artifact.NewFile(m.directory()+"/"+name, 0o755, m.render(file, steps, hooks)))
	}
	m.describe()
	if steps.generates("ctl/activated") {
		ship("activated", "ctl/activated")
	}
	if steps.generates("ctl/rolled-back") {
		ship("rolled-back", "ctl/rolled-back")
	}
	// ctl runs them long after the package's scripts have.
	m.require(artifact.RPM, artifact.Depends, scriptTools...)
	if m.darwin() {
		ship("preremove", "pkg/preremove")
		ship("postremove", "pkg/postremove")
		m.listPayload()
	}
}

// merge renders a generated script that also runs the recipe's raw one.
func (m *member) merge(slot slot, steps phases, hooks []function) []byte {
	if !slot.raw.Given() {
		return m.render(slot.file, steps, hooks)
	}
	steps["raw"] = []string{`raw_script "$@"`}
	defer delete(steps, "raw")
	body := m.render(slot.file, steps, append(slices.Clip(hooks), embedded("raw_script", slot.raw)))
	const confmodule = "/usr/share/debconf/confmodule"
	if m.recipe.Format == artifact.Deb && bytes.Contains(slot.raw.Data, []byte(confmodule)) {
		// debconf runs again whichever script first loads it, and finds the templates by its name.
		load := "set -e\nif [ -f " + confmodule + " ]; then\n\t# shellcheck source=/dev/null\n\t. " + confmodule + "\nfi\n"
		body = bytes.Replace(body, []byte("set -e\n"), []byte(load), 1)
	}
	return body
}
