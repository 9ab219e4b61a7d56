package scripts

import (
	"bytes"
	"slices"
	"strings"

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

// slots lists the scripts that the package's manager runs. Each has its source
// in sh/FORMAT, under the manager's name for it.
func (m *member) slots() []slot {
	raw, protocol := m.spec.Scripts, m.system.Scripts
	var slots []slot
	for _, s := range []slot{
		{kind: artifact.RPMPreTrans, raw: m.spec.RPM.Scripts.PreTrans},
		{kind: artifact.PreInstall, raw: raw.PreInstall},
		{kind: artifact.PostInstall, raw: raw.PostInstall},
		{kind: artifact.PreRemove, raw: raw.PreRemove},
		{kind: artifact.PostRemove, raw: raw.PostRemove},
		{kind: artifact.RPMPostTrans, raw: m.spec.RPM.Scripts.PostTrans},
	} {
		if !protocol.Runs(s.kind) {
			continue
		}
		// No shell need be installed when the transaction starts, so nothing is generated for it.
		if s.kind != artifact.RPMPreTrans {
			s.file = m.sourceOf(s.kind)
		}
		slots = append(slots, s)
	}
	return slots
}

func (m *member) sourceOf(kind artifact.ScriptKind) string {
	return string(m.system.Format) + "/" + strings.TrimPrefix(m.system.Scripts.Name(artifact.Script{Kind: kind}), "%")
}

func (m *member) addScripts() {
	steps, hooks := m.steps()
	for _, slot := range m.slots() {
		body := slot.raw.Data
		if slot.file != "" && steps.generates(slot.file) {
			body = m.merge(slot, steps, hooks)
			m.require(artifact.PreDepends, m.system.Base.TextTools...)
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
	m.require(artifact.Depends, m.system.Base.TextTools...)
	if m.uninstallsItself() {
		ship("preremove", m.sourceOf(artifact.PreRemove))
		ship("postremove", m.sourceOf(artifact.PostRemove))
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
	if m.system.Scripts.Debconf && bytes.Contains(slot.raw.Data, []byte(confmodule)) {
		// debconf runs again whichever script first loads it, and finds the templates by its name.
		load := "set -e\nif [ -f " + confmodule + " ]; then\n\t# shellcheck source=/dev/null\n\t. " + confmodule + "\nfi\n"
		body = bytes.Replace(body, []byte("set -e\n"), []byte(load), 1)
	}
	return body
}
