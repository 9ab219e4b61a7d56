package inventory

import (
	"cmp"
	"path"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/internal/system"
)

// Package is a package together with the artifact that holds it.
type Package struct {
	*artifact.Package
	Artifact *Artifact
	// Sorted is Files.Sorted, computed once. Callers must not change it.
	Sorted []*artifact.File
	// Bundles are those that the package stages files in.
	Bundles []layout.Bundle
}

// Entry is one file of a View.
type Entry struct {
	// File has the installed path, in which no directory is a link.
	*artifact.File
	// Content is never nil.
	*Content
	// Shipped is the path as the package lists it. A universal bundle's side,
	// merged /usr and macOS's /private make it differ from Path.
	Shipped string
	// Package is nil for the links that the system itself has, such as /bin.
	Package *Package
	// Scripted marks what no payload holds: a link that an install script
	// makes, such as a bundle's "current".
	Scripted bool
}

// View is the file system that a set of packages makes on one kind of machine.
// Reads are safe from several goroutines.
type View struct {
	// Format is that of every artifact in the view.
	Format artifact.Format
	// System is the package system of Format, or system.Unpackaged.
	System *system.PackageSystem
	// OS is empty for a tree without native code.
	OS artifact.OS
	// Arch is the machine's. It is All when nothing in the view names one.
	Arch artifact.Arch
	// Promised is set when the packages or the caller claim Arch. It is clear
	// when Arch was only inferred from the code that is there.
	Promised bool

	Artifacts []*Artifact
	Packages  []*Package
	// Bundles are those that pkgtool staged.
	Bundles []layout.Bundle
	// Entries lists what the payloads install, package by package and depth
	// first. Callers must not change it.
	Entries []*Entry
	// Clashes are the files left out because their own package has another at
	// the same installed path, such as /bin/x beside /usr/bin/x.
	Clashes []*Entry
	// Services are the units and launchd jobs that lie where their manager looks.
	Services []*unitfile.Service
	// Activators are the timers, sockets and path units.
	Activators []*unitfile.Activator

	edits                                          []edit
	links, scriptText, scriptCommands, scriptSteps *budget
	commandLines                                   func() []CommandLine
	unfollowed                                     error
	byPath                                         map[string]*Entry
	simulators                                     map[*Package]*scriptlet.Simulator
}

// Loader is the dynamic loader of the view's machine, if it has an OS.
func (v *View) Loader() system.Loader { return system.OSNamed(v.OS).Loader }

// Simulator evaluates the maintainer scripts of one of the view's packages. It is for one goroutine.
func (v *View) Simulator(pkg *Package) *scriptlet.Simulator { return v.simulators[pkg] }

// Made tells what the install scripts of one of the view's packages add to its payload.
func (v *View) Made(pkg *Package) *scriptlet.Made { return v.simulators[pkg].Made() }

// FilesFor is Files for a package's own scripts. They are followed only into the
// scripts of the same release: a dependency's are judged with that dependency.
func (v *View) FilesFor(pkg *Package) shelleval.Files {
	return shelleval.Files{Get: v.file, Text: func(name string) ([]byte, bool) {
		if entry := v.Find(name); entry == nil || entry.Package == nil || entry.Package.Version != pkg.Version {
			return nil, false
		}
		return v.text(name)
	}}
}

// Files is the view as a shell script meets it.
func (v *View) Files() shelleval.Files { return shelleval.Files{Get: v.file, Text: v.text} }

func (v *View) text(name string) ([]byte, bool) {
	entry := v.Find(name)
	if entry == nil || !v.scriptText.spend(entry.text.size) {
		return nil, false
	}
	text := entry.Text()
	return text, text != nil
}

// Get returns the entry at exactly this installed path, or nil. It follows no link.
func (v *View) Get(name string) *Entry { return v.byPath[name] }

// Resolve follows the links in a path.
func (v *View) Resolve(name string) artifact.Resolution { return artifact.Resolve(v.file, name) }

// Find returns the entry that a path leads to, or nil if it dangles or loops.
func (v *View) Find(name string) *Entry {
	if entry := v.byPath[name]; entry != nil && entry.Kind != artifact.Symlink {
		return entry
	}
	if resolved := v.Resolve(name); resolved.File != nil {
		return v.byPath[resolved.Path]
	}
	return nil
}

func (v *View) file(name string) *artifact.File {
	entry := v.byPath[name]
	if entry == nil || entry.Kind == artifact.Symlink && !v.links.spend(len(entry.LinkTarget)) {
		return nil
	}
	return entry.File
}

// Err names the limit, if any, that using the view has passed. From then on its
// answers are wrong, and so is whatever is concluded from them.
func (v *View) Err() error {
	return cmp.Or(v.links.err(), v.scriptText.err())
}

// Roots lists the directories that a relative path in a policy starts from:
// the bundles, or "/" if there is none.
func (v *View) Roots() []string {
	if len(v.Bundles) == 0 {
		return []string{"/"}
	}
	roots := make([]string, len(v.Bundles))
	for i, bundle := range v.Bundles {
		roots[i] = v.Resolve(bundle.Dist()).Path
	}
	return roots
}

// Bundle finds the bundle whose staged tree holds an installed path.
func (v *View) Bundle(name string) (layout.Bundle, bool) {
	for _, bundle := range v.Bundles {
		if artifact.Within(bundle.Dist(), name) {
			return bundle, true
		}
	}
	return layout.Bundle{}, false
}

// Absolute turns a policy's path into an installed one, preferring a root that has the file.
func (v *View) Absolute(name string) string {
	if strings.HasPrefix(name, "/") {
		return name
	}
	roots := v.Roots()
	for _, root := range roots {
		if v.Find(path.Join(root, name)) != nil {
			return path.Join(root, name)
		}
	}
	return path.Join(roots[0], name)
}
