// Package scripts adds to planned packages everything that runs on the target:
// maintainer scripts, ctl, launchers, units and plists. The shell is in sh/.
package scripts

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/recipes"
)

// Attach completes packages, which are parallel to recipe.All() and already hold
// their payloads and services. A package that needs no generated script gets none.
func Attach(recipe *recipes.Recipe, packages []*artifact.Package) error {
	p := newProduct(recipe, packages)
	for i, spec := range recipe.All() {
		p.members = append(p.members, &member{product: p, spec: spec, pkg: packages[i]})
	}
	for _, m := range p.members {
		m.addLaunchers()
		m.addServices()
		m.takeConfigs()
	}
	if p.controlled {
		p.stage()
	}
	for _, m := range p.members {
		m.addScripts()
	}
	return p.mistakes.Err()
}

// product is the packages of one recipe, which share a prefix and a version.
type product struct {
	recipe *recipes.Recipe
	system *system.PackageSystem
	bundle layout.Bundle
	// staging is what activation clones. Without a bundle it holds only stubs.
	staging string
	// controlled products ship ctl.
	controlled bool
	members    []*member
	mistakes   recipes.Mistakes
}

// member is one package of a product.
type member struct {
	*product
	spec      *recipes.Package
	pkg       *artifact.Package
	services  []*daemon
	configs   []*artifact.File
	launchers []string
}

func newProduct(recipe *recipes.Recipe, packages []*artifact.Package) *product {
	p := &product{recipe: recipe, system: recipe.System()}
	if recipe.Bundle != nil {
		p.bundle = layout.New(recipe.Bundle.Prefix, recipe.Version)
		p.staging, p.controlled = p.bundle.Dist(), true
		return p
	}
	p.bundle = layout.New(p.supportDir()+"/"+recipe.Name, recipe.Version)
	p.staging = p.bundle.Prefix + "/" + p.bundle.ID
	for i, spec := range recipe.All() {
		removal := spec.Hooks.BeforeRemove.Given() || spec.Hooks.AfterRemove.Given() || spec.Hooks.AfterPurge.Given()
		p.controlled = p.controlled || len(packages[i].Services) > 0 || p.uninstallsItself() && removal
	}
	return p
}

// supportDir stands in for the prefix of a product that has no bundle.
func (p *product) supportDir() string { return p.system.OS.SupportDir + "/pkgtool" }

// recordsDir holds what must outlive a removal.
func (p *product) recordsDir() string { return p.system.OS.StateDir + "/pkgtool" }

func (p *product) usesLaunchd() bool { return p.system.OS.Init == system.Launchd }

// uninstallsItself reports whether removal is left to "ctl uninstall", as the manager has none.
func (p *product) uninstallsItself() bool { return p.system.Scripts.NoRemoval }

// top is the package that carries the bundle and ctl.
func (p *product) top() *member { return p.members[0] }

// account spells a user or group of the recipe as the target names it.
func (p *product) account(name string) string {
	if prefix := p.system.OS.AccountPrefix; p.createsUser(name) && !strings.HasPrefix(name, prefix) {
		return prefix + name
	}
	return name
}

func (p *product) createsUser(name string) bool {
	return slices.ContainsFunc(p.members, func(m *member) bool {
		return slices.ContainsFunc(m.spec.Users, func(user recipes.User) bool { return user.Name == name })
	})
}

// directory holds the member's own unversioned files.
func (m *member) directory() string { return m.bundle.Prefix + "/.packages/" + m.spec.Name }

// add puts a generated file in the payload. The directories that lead to it
// within the prefix become the package's, so that rpm removes them.
func (m *member) add(file *artifact.File) {
	if err := m.pkg.Files.Add(file); err != nil {
		cause := fmt.Sprintf("pkgtool generates %s, but %v", file.Path, err)
		m.refuse(m.spec.Position, cause, "rename or remove what the recipe puts there")
		return
	}
	owned := m.bundle.Prefix
	if m.recipe.Bundle == nil {
		owned = m.supportDir()
	}
	for dir := path.Dir(file.Path); artifact.Within(owned, dir); dir = path.Dir(dir) {
		if m.pkg.Files.Get(dir).Implicit {
			m.pkg.Files.Replace(artifact.NewDirectory(dir, 0o755))
		}
	}
}

// filesWhere lists in order the few files that match, which is cheaper than sorting all.
func (m *member) filesWhere(match func(*artifact.File) bool) []*artifact.File {
	var files []*artifact.File
	for file := range m.pkg.Files.All() {
		if match(file) {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b *artifact.File) int { return artifact.ComparePaths(a.Path, b.Path) })
	return files
}

func isSetID(file *artifact.File) bool {
	return file.Kind == artifact.Regular && file.Mode&(artifact.Setuid|artifact.Setgid) != 0
}

func (p *product) refuse(position recipes.Position, cause, fix string) {
	p.mistakes = append(p.mistakes, recipes.Mistake{Position: position, Cause: cause, Fix: fix})
}
