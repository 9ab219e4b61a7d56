package relocate

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// linkPlan is the new load commands of one slice. With no actions, nothing changes.
type linkPlan struct {
	*linker
	file    string
	image   *objfile.Image
	links   objfile.Links
	actions []string
}

func (p *linkPlan) make() error {
	p.renameSelf()
	if err := p.renameDependencies(); err != nil {
		return err
	}
	if lost := p.cleanSearchPath(); lost {
		return p.restoreSearchPath()
	}
	return nil
}

func (p *linkPlan) fromLoader(staged string) string {
	return strings.TrimSuffix(loaderPath+"/"+relative(path.Dir(p.file), staged), "/")
}

// renameSelf takes the build tree out of a library's own name.
func (p *linkPlan) renameSelf() {
	name := p.image.MachO.InstallName
	_, built := p.underRoot(name)
	if !built && (!path.IsAbs(name) || p.onTarget(name) || !strings.HasSuffix(name, p.file[len(p.dist):])) {
		return
	}
	// dyld takes a loaded library for any request that equals its name, so a name must be unique.
	short := path.Base(p.file)
	if len(p.byName[short]) > 1 {
		short = relative(p.dist, p.file)
	}
	p.links.InstallName = searchPath + short
	p.actions = append(p.actions, "took the build path out of the install name of")
}

func (p *linkPlan) renameDependencies() error {
	p.links.Dylibs = map[string]string{}
	for _, dylib := range p.image.MachO.Dylibs {
		if strings.HasPrefix(dylib.Name, "@") || p.onTarget(dylib.Name) {
			continue
		}
		shipped, err := p.library(dylib.Name)
		if err != nil {
			return err
		}
		// A wrapper may share the name of the host library that it loads.
		if shipped != "" && p.files.Resolve(shipped).Path != p.file {
			p.links.Dylibs[dylib.Name] = p.fromLoader(shipped)
			p.actions = append(p.actions, "pointed load commands at the bundle's own libraries in")
		}
	}
	return nil
}

// cleanSearchPath reports whether it dropped a directory that was not a repeat.
func (p *linkPlan) cleanSearchPath() (lost bool) {
	seen := map[string]bool{}
	for _, dir := range p.image.MachO.RPaths {
		kept := p.searchDir(dir)
		// path.Clean would take "@loader_path/.." for the current directory.
		anchor, rest, _ := strings.Cut(kept, "/")
		same := anchor + "/" + path.Clean("./"+rest)
		switch {
		case kept == "":
			lost, p.actions = true, append(p.actions, "removed rpaths that lead out of the bundle from")
			continue
		case seen[same]:
			p.actions = append(p.actions, "removed repeated rpaths from")
			continue
		case kept != dir:
			p.actions = append(p.actions, "made rpaths into the build tree relative in")
		}
		seen[same], p.links.RPaths = true, append(p.links.RPaths, kept)
	}
	return lost
}

// searchDir returns what an rpath becomes, or nothing if it must go.
func (p *linkPlan) searchDir(dir string) string {
	if staged, built := p.underRoot(dir); built && p.files.Resolve(staged).File != nil {
		return p.fromLoader(staged)
	}
	if strings.HasPrefix(dir, "@") || p.onTarget(dir) {
		return dir
	}
	if owner := system.MacDirOwner(dir); !path.IsAbs(dir) || owner != "" && owner != system.BuildMachine {
		return ""
	}
	if staged, found := p.byEnding(dir, 1,
		func(found artifact.Resolution) bool { return p.libraryDirs[found.Path] }); found {
		return p.fromLoader(staged)
	}
	return ""
}

// restoreSearchPath adds the directory of each shipped library that only a
// dropped rpath could have found.
func (p *linkPlan) restoreSearchPath() error {
	for _, dylib := range p.image.MachO.Dylibs {
		name, searched := strings.CutPrefix(dylib.Name, searchPath)
		if !searched || slices.ContainsFunc(p.links.RPaths, func(dir string) bool { return p.finds(dir, name) }) {
			continue
		}
		shipped, err := p.library(dylib.Name)
		if err != nil {
			return err
		}
		if dir, found := strings.CutSuffix(shipped, "/"+name); found {
			p.links.RPaths = append(p.links.RPaths, p.fromLoader(dir))
			p.actions = append(p.actions, "added an rpath to the bundle's own libraries to")
		}
	}
	return nil
}

func (p *linkPlan) finds(dir, name string) bool {
	anchor, rest, _ := strings.Cut(dir, "/")
	if anchor == loaderPath || anchor == "@executable_path" && p.image.Kind == objfile.Executable {
		dir = path.Dir(p.file) + "/" + rest
	}
	return hasContent(p.files.Resolve(dir + "/" + name).File)
}
