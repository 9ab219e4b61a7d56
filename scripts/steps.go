package scripts

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/recipes"
)

// steps lists what the package's scripts do. Within a phase, the order here is
// the order on the target.
func (m *member) steps() (phases, []function) {
	steps := phases{}
	// The package manager may unpack any member first.
	if bundle := m.recipe.Bundle; bundle != nil {
		if m.system.Base.MayBeOSTree {
			steps.add("before_change", "refuse_ostree")
		}
		steps.add("before_unpack", "claim_prefix")
		if bundle.MigrateFrom != "" {
			steps.add("before_unpack", call("save_old_tree", bundle.MigrateFrom))
		}
	}
	m.userSteps(steps)
	if len(m.system.Base.CapabilityTools) > 0 {
		m.capabilitySteps(steps)
	}
	if m.system.Unpacking.NumericOwners {
		m.ownerSteps(steps)
	}
	m.configSteps(steps)
	if m.controlled {
		m.controlSteps(steps)
	}
	return steps, m.hookSteps(steps)
}

func (m *member) userSteps(steps phases) {
	for _, user := range m.spec.Users {
		steps.add("before_unpack", call("create_user", m.account(user.Name), cmp.Or(user.Home, m.system.OS.NoHome)))
	}
	// A home's group may be another user's.
	for _, user := range m.spec.Users {
		if user.Home != "" {
			steps.add("before_unpack", m.homeStep(user))
		}
	}
	if len(m.spec.Users) > 0 {
		m.require(artifact.PreDepends, m.system.Base.AccountTools...)
	}
}

// homeStep creates a home once. If the payload lists it too, that entry only says
// how, because rpm would reset its owner and mode on every upgrade.
func (m *member) homeStep(user recipes.User) string {
	home := &artifact.File{Mode: 0o750, Owner: user.Name, Group: user.Name}
	listed := m.pkg.Files.Get(m.system.OS.PayloadPath(user.Home))
	if listed != nil && listed.Kind == artifact.Directory && listed.Owner == user.Name {
		home = listed
		parent := artifact.NewDirectory(listed.Path, 0o755)
		parent.Implicit = true
		m.pkg.Files.Replace(parent)
	}
	return call("create_home", user.Home, home.Mode.String(), m.account(home.Owner), m.group(home.Group))
}

// capabilitySteps sets what a deb cannot carry.
func (m *member) capabilitySteps(steps phases) {
	for _, file := range m.filesWhere(func(file *artifact.File) bool { return file.Capabilities != "" }) {
		m.require(artifact.Depends, m.system.Base.CapabilityTools...)
		steps.add("after_unpack", call("grant_capabilities", file.Capabilities, file.Path))
	}
}

// ownerSteps gives a pkg's files to the users that have no number until they
// are created. A setuid program must never be root's, even briefly, so it is
// left for the writer to refuse.
func (m *member) ownerSteps(steps phases) {
	owned := map[string][]string{}
	for _, file := range m.filesWhere(func(file *artifact.File) bool {
		return (m.createsUser(file.Owner) || m.createsUser(file.Group)) && !isSetID(file)
	}) {
		command := call("assign_owner", m.account(file.Owner), m.group(file.Group), path.Dir(file.Path))
		owned[command] = append(owned[command], "./"+path.Base(file.Path))
		shipped := *file
		shipped.Owner, shipped.Group = "root", "root"
		m.pkg.Files.Replace(&shipped)
	}
	for _, command := range slices.Sorted(maps.Keys(owned)) {
		steps.add("after_unpack", call(command, owned[command]...))
	}
}

func (p *product) group(name string) string {
	if name == "root" {
		return p.system.OS.RootGroup
	}
	return p.account(name)
}

func (m *member) configSteps(steps phases) {
	for _, file := range m.configs {
		steps.add("before_unpack", call("adopt_config", file.Path))
		if m.recipe.Bundle != nil {
			steps.add("after_unpack", call("note_new_config", file.Path))
		}
		steps.add("after_unpack",
			call("place_config", file.Path, file.Mode.String(), m.account(file.Owner), m.group(file.Group)))
		steps.add("replaced", call("hand_over_config", file.Path))
	}
	if len(m.configs) == 0 {
		return
	}
	steps.add("after_cleanup", "drop_saved_configs")
	steps.add("after_purge", "delete_configs all")
	switch {
	case m.uninstallsItself():
		steps.add("after_remove", `[ "$1" = --purge ] || delete_configs unedited`)
	case !m.system.Unpacking.ConffilesOutliveRemoval:
		steps.add("after_remove", "delete_configs unedited")
	}
}

func (m *member) controlSteps(steps phases) {
	steps.add("before_unpack", "remember_released_versions")
	if m == m.top() {
		steps.add("before_unpack", "expect_new_files")
		steps.add("replaced", "hand_back")
	} else {
		steps.add("before_unpack", "expect_new_member")
	}
	for _, d := range m.services {
		steps.add("before_unpack", call("adopt_service", d.Name, d.unit))
		if m.usesLaunchd() {
			steps.add("after_unpack", call("create_log", m.logPath(d), d.user))
		}
	}
	steps.add("after_unpack", `"$prefix/ctl" add-package "$package"`)
	if m.mayEditUnits() {
		steps.add("finally", `"$prefix/ctl" settle "$package"`)
	} else {
		steps.add("finally", `"$prefix/ctl" settle`)
	}
	steps.add("reprieved", `"$prefix/ctl" add-package "$package" || true`, `"$prefix/ctl" settle || true`)
	steps.add("stop", "run_saved_ctl stop-package")
	steps.add("after_remove", "run_saved_ctl drop-package")
	if !m.uninstallsItself() {
		// A reboot may have ended the waiter that was left to sweep.
		steps.add("after_purge", "run_saved_ctl drop-package")
	}
}

// mayEditUnits reports whether the recipe's own code runs after ctl has copied the package's units.
func (m *member) mayEditUnits() bool {
	hooks := m.spec.Hooks
	return m.spec.Scripts.PostInstall.Given() || m.spec.RPM.Scripts.PostTrans.Given() ||
		hooks.AfterInstall.Given() || hooks.AfterUpgrade.Given()
}

// hookSteps returns the functions that hold the hooks.
func (m *member) hookSteps(steps phases) []function {
	var functions []function
	hook := func(name string, script recipes.Script) string {
		if !script.Given() {
			return "true"
		}
		functions = append(functions, embedded("hook_"+name, script))
		return "hook_" + name
	}
	hooks := m.spec.Hooks
	after := hooks.AfterInstall.Given() || hooks.AfterUpgrade.Given()
	if after || hooks.BeforeInstall.Given() || hooks.BeforeUpgrade.Given() {
		steps.add("before_change", "begin_event")
	}
	if hooks.BeforeInstall.Given() {
		steps.add("before_change", "on_install "+hook("before_install", hooks.BeforeInstall))
	}
	if hooks.BeforeUpgrade.Given() {
		steps.add("before_change", "on_upgrade "+hook("before_upgrade", hooks.BeforeUpgrade))
	}
	if after {
		phase := "after_cleanup"
		if m.controlled {
			phase = "after_activation"
		}
		steps.add("before_unpack", "record_event")
		steps.add(phase, "finish_event "+hook("after_install", hooks.AfterInstall)+" "+hook("after_upgrade",
			hooks.AfterUpgrade))
		steps.add("after_remove", "forget_event")
		steps.add("abandoned", "forget_event")
	}
	if hooks.AfterRollback.Given() {
		steps.add("after_rollback", "on_rollback "+hook("after_rollback", hooks.AfterRollback)+` "$@"`)
		if after {
			steps.add("after_rollback", `record_rollback "$2"`)
		}
	}
	removal := func(phase string, script recipes.Script, onFailure string) {
		if script.Given() {
			steps.add(phase, "run_hook "+hook(phase, script)+` "$version" ""`+onFailure)
		}
	}
	removal("before_remove", hooks.BeforeRemove, "")
	// The files are gone, so there is nothing left to abort.
	removal("after_remove", hooks.AfterRemove, " || true")
	removal("after_purge", hooks.AfterPurge, " || true")
	return functions
}

// require adds relations for the tools that the scripts run.
func (m *member) require(kind artifact.RelationKind, names ...string) {
	for _, name := range names {
		declared := slices.ContainsFunc(m.pkg.Relations, func(relation artifact.Relation) bool {
			return relation.Kind == kind && len(relation.AnyOf) == 1 && relation.AnyOf[0].Name == name
		})
		if !declared {
			// The list may be shared with another format's package.
			m.pkg.Relations = append(slices.Clip(m.pkg.Relations),
				artifact.Relation{Kind: kind, AnyOf: []artifact.Requirement{{Name: name}}})
		}
	}
}
