// Package loadgraph works out what an installed view's native code does at run
// time: which programs start, which plugins they open, and what each loads.
package loadgraph

import (
	"cmp"
	"path"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
)

// Analysis is the native code of one view.
type Analysis struct {
	// Runs holds the programs, then the libraries that no program loads at its
	// start. A library that something loads is not a run of its own.
	Runs []*Run
	// Foreign cannot run on the view's machine.
	Foreign []ForeignCode
	// Native can, and is not test data.
	Native []*inventory.Entry
	// TooComplex means that the loaders reached loader.MaxSteps. Runs is then empty.
	TooComplex bool

	view    *inventory.View
	code    []*inventory.Entry
	payload *dynlink.Payload
	starts  starts
	byLeaf  map[string][]*inventory.Entry
	loaders map[*objfile.Image]*Run
}

// Run is a program's process, or what opening one plugin adds to its host's.
type Run struct {
	*dynlink.Process
	Root *inventory.Entry
	// EntryPoint means that PATH, a service or a wrapper surely starts the program.
	EntryPoint bool
	// Plugin is set when Root is a library. Main is then a host that fits it, or nil.
	Plugin bool
	// HostKnown means that the plugin takes symbols from Main, so it has no other.
	HostKnown bool
	// PathInDoubt means that something which was not understood may start the
	// program with an LD_LIBRARY_PATH.
	PathInDoubt bool
}

// Analyse simulates every process of a view.
func Analyse(view *inventory.View) *Analysis {
	a := &Analysis{view: view, payload: newPayload(view), loaders: map[*objfile.Image]*Run{}}
	for _, entry := range view.Entries {
		if entry.Object != nil && len(entry.Object.Archs()) > 0 {
			a.code = append(a.code, entry)
		}
	}
	if len(a.code) == 0 {
		return a
	}
	a.starts = findStarts(view)
	a.classify()
	var libraries []*inventory.Entry
	for _, entry := range a.Native {
		if entry.Object.Image(view.Arch).Kind == objfile.Executable {
			a.startProgram(entry)
		} else {
			libraries = append(libraries, entry)
		}
	}
	programs := slices.Clone(a.Runs)
	for _, entry := range a.rootsFirst(libraries) {
		if a.LoadedBy(entry) == nil {
			a.add(a.openPlugin(entry, programs))
		}
	}
	if a.TooComplex = a.payload.Exhausted(); a.TooComplex {
		a.Runs = nil
	}
	return a
}

// Entry gives the view's entry for a file that a loader found.
func (a *Analysis) Entry(file *artifact.File) *inventory.Entry { return a.view.Get(file.Path) }

// LoadedBy returns the first run that loads a file, or nil.
func (a *Analysis) LoadedBy(entry *inventory.Entry) *Run {
	return a.loaders[entry.Object.Image(a.view.Arch)]
}

// Named lists the loadable libraries that go by a file name, as their own, a
// link's or their SONAME, wherever they lie.
func (a *Analysis) Named(leaf string) []*inventory.Entry {
	if a.byLeaf != nil {
		return a.byLeaf[leaf]
	}
	a.byLeaf = map[string][]*inventory.Entry{}
	for _, entry := range a.view.Entries {
		target := entry
		if entry.Kind == artifact.Symlink {
			target = a.view.Find(entry.Path)
		}
		if target == nil || target.Object == nil {
			continue
		}
		image := target.Object.Image(a.view.Arch)
		if image == nil || image.Kind == objfile.Executable {
			continue
		}
		names := []string{path.Base(entry.Path)}
		if image.ELF != nil {
			names = append(names, image.ELF.SOName)
		}
		for _, name := range names {
			if name != "" && !slices.Contains(a.byLeaf[name], target) {
				a.byLeaf[name] = append(a.byLeaf[name], target)
			}
		}
	}
	return a.byLeaf[leaf]
}

// Cached lists the directories that the view's ld.so.conf.d files name.
func (a *Analysis) Cached() []string { return a.payload.Cached }

func (a *Analysis) add(run *Run) {
	a.Runs = append(a.Runs, run)
	for _, image := range run.Images {
		if a.loaders[image.Code] == nil {
			a.loaders[image.Code] = run
		}
	}
}

func (a *Analysis) startProgram(entry *inventory.Entry) {
	start := func(libraryPath []string) *Run {
		secure := entry.Mode&(artifact.Setuid|artifact.Setgid) != 0 || entry.Capabilities != ""
		launch := dynlink.Launch{LibraryPath: libraryPath, Secure: secure}
		return &Run{
			Process: a.payload.Start(entry.File, a.view.Arch, launch), Root: entry, EntryPoint: a.starts.certain[entry],
			PathInDoubt: libraryPath == nil && a.starts.mentionsPath[entry.Package] && !a.starts.direct[entry],
		}
	}
	for _, libraryPath := range a.starts.paths[entry] {
		a.add(start(libraryPath))
	}
	if a.starts.paths[entry] != nil {
		return
	}
	// A helper inherits the environment of whichever program runs it.
	best := start(nil)
	for _, inherited := range a.starts.packagePaths[entry.Package] {
		if run := start(inherited); !a.starts.certain[entry] && a.unreached(run.Process) < a.unreached(best.Process) {
			best = run
		}
	}
	best.PathInDoubt = best.PathInDoubt || !a.isCommand(entry) && a.starts.hasProgram[entry.Package]
	a.add(best)
}

// unreached counts the links that fail although the library ships.
func (a *Analysis) unreached(process *dynlink.Process) (count int) {
	for _, image := range process.Images {
		for _, link := range image.Links {
			if link.Missing() && len(a.Named(path.Base(link.Name))) > 0 {
				count++
			}
		}
	}
	return count
}

// rootsFirst puts last the libraries that others name, so that each is met as
// a dependency, under the search paths that it inherits, if it is one.
func (a *Analysis) rootsFirst(libraries []*inventory.Entry) []*inventory.Entry {
	named := map[*inventory.Entry]int{}
	for _, entry := range libraries {
		for _, name := range Needs(entry.Object.Image(a.view.Arch)) {
			for _, library := range a.Named(path.Base(name)) {
				named[library] = 1
			}
		}
	}
	slices.SortStableFunc(libraries, func(x, y *inventory.Entry) int { return cmp.Compare(named[x], named[y]) })
	return libraries
}

// Needs lists the libraries that an image of either format names.
func Needs(image *objfile.Image) []string {
	if image.ELF != nil {
		return image.ELF.Needed
	}
	names := make([]string, len(image.MachO.Dylibs))
	for i, dylib := range image.MachO.Dylibs {
		names[i] = dylib.Name
	}
	return names
}
