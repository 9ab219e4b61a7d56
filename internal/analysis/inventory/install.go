package inventory

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
)

// install fills the view from its Packages. Where two claim one path the first
// wins, and the packages that lost a file are returned.
func (v *View) install() (shadowed []*Package) {
	size := 0
	for _, pkg := range v.Packages {
		size += pkg.Files.Len()
		if !slices.Contains(v.Artifacts, pkg.Artifact) {
			v.Artifacts = append(v.Artifacts, pkg.Artifact)
		}
		for _, bundle := range pkg.Bundles {
			if !slices.Contains(v.Bundles, bundle) {
				v.Bundles = append(v.Bundles, bundle)
			}
		}
	}
	v.setBudgets(size)
	v.byPath = make(map[string]*Entry, size)
	v.Entries = make([]*Entry, 0, size)
	for name, target := range v.System.OS.Links {
		v.byPath[name] = &Entry{File: artifact.NewSymlink(name, target), Content: nothing, Shipped: name}
	}
	for _, pkg := range v.Packages {
		if !v.unpack(pkg) {
			shadowed = append(shadowed, pkg)
		}
	}
	v.simulators = map[*Package]*scriptlet.Simulator{}
	for _, pkg := range v.Packages {
		v.runScripts(pkg)
	}
	var definitions []string
	for _, entry := range v.Entries {
		if entry.Kind != artifact.Directory && unitfile.Wanted(entry.Path) {
			definitions = append(definitions, entry.Path)
		}
	}
	read := func(name string) ([]byte, bool) {
		text, found := v.text(name)
		text, _ = v.Edited(name, text)
		return text, found
	}
	v.Services, v.Activators = unitfile.Load(definitions, read), unitfile.LoadActivators(definitions, read)
	v.commandLines = sync.OnceValue(v.findCommandLines)
	return shadowed
}

// unpack adds a package's files, and reports whether all of them found room.
func (v *View) unpack(pkg *Package) (complete bool) {
	complete = true
	realDirs := map[string]string{}
	universal := slices.DeleteFunc(slices.Clone(pkg.Bundles), func(bundle layout.Bundle) bool {
		return pkg.Files.Get(path.Dir(bundle.Side(artifact.ARM64))) == nil
	})
	for _, file := range pkg.Sorted {
		name, wanted := v.forThisMachine(pkg, universal, file)
		if !wanted {
			continue
		}
		dir, base := path.Split(name)
		realDir, known := realDirs[dir]
		if !known {
			realDir = strings.TrimSuffix(v.Resolve(dir).Path, "/") + "/"
			realDirs[dir] = realDir
		}
		entry := &Entry{File: file, Content: pkg.Artifact.Content(file), Shipped: file.Path, Package: pkg}
		if realDir != dir || name != file.Path {
			moved := *file
			moved.Path = realDir + base
			entry.File = &moved
		}
		complete = v.place(entry) && complete
	}
	return complete
}

// forThisMachine lays the machine's side of a universal bundle over the rest,
// and drops the other sides.
func (v *View) forThisMachine(pkg *Package, universal []layout.Bundle, file *artifact.File) (name string, wanted bool) {
	for _, bundle := range universal {
		side := bundle.Side(v.Arch)
		if rest, found := strings.CutPrefix(file.Path, side+"/"); found {
			return bundle.Dist() + "/" + rest, true
		}
		if strings.HasPrefix(file.Path, path.Dir(side)+"/") {
			return "", false
		}
		if rest, found := strings.CutPrefix(file.Path, bundle.Dist()); found &&
			pkg.Files.Get(side+rest) != nil && rest != "" {
			return "", false
		}
	}
	return file.Path, true
}

// place reports false if another package's file is in the way.
func (v *View) place(entry *Entry) bool {
	existing := v.byPath[entry.Path]
	switch {
	case existing == nil:
		v.addParents(entry)
		v.byPath[entry.Path] = entry
		v.Entries = append(v.Entries, entry)
	case entry.Kind == artifact.Directory:
		// Package managers keep a directory, or a link to one, that is already there.
		if existing.Implicit && !entry.Implicit {
			*existing = *entry
		}
	case existing.Role == artifact.Ghost:
		*existing = *entry
	case existing.Package == entry.Package && entry.Role != artifact.Ghost:
		// Keep the real file, so that the clash is the only fault.
		if existing.Kind == artifact.Symlink {
			*existing, *entry = *entry, *existing
		}
		v.Clashes = append(v.Clashes, entry)
	default:
		return existing.Package == nil || entry.Role == artifact.Ghost
	}
	return true
}

// addParents makes the directories that a path reached through a link still lacks.
func (v *View) addParents(entry *Entry) {
	dir := path.Dir(entry.Path)
	if dir == "/" || dir == "." || v.byPath[dir] != nil {
		return
	}
	implied := artifact.NewDirectory(dir, 0o755)
	implied.Implicit = true
	parent := &Entry{File: implied, Content: nothing, Shipped: dir, Package: entry.Package, Scripted: entry.Scripted}
	v.addParents(parent)
	v.byPath[dir] = parent
	if !entry.Scripted {
		v.Entries = append(v.Entries, parent)
	}
}

// runScripts adds the links that installing the package makes.
func (v *View) runScripts(pkg *Package) {
	for _, bundle := range pkg.Bundles {
		v.link(pkg, bundle.Current(), bundle.Dist())
	}
	v.simulators[pkg] = scriptlet.NewSimulator(v.System, pkg.Package, v.FilesFor(pkg))
	v.addEdits(pkg)
	for _, link := range v.Made(pkg).Links {
		v.link(pkg, link.Path, link.Target)
	}
}

func (v *View) link(pkg *Package, name, target string) {
	installed := path.Join(v.Resolve(path.Dir(name)).Path, path.Base(name))
	if existing := v.byPath[installed]; installed == "/" || existing != nil && existing.Role != artifact.Ghost {
		return
	}
	entry := &Entry{
		File: artifact.NewSymlink(installed, target), Content: nothing, Shipped: name, Package: pkg, Scripted: true,
	}
	v.addParents(entry)
	v.byPath[installed] = entry
}
