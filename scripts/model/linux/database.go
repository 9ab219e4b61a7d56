package linux

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// manager is a package manager. Its methods report whether every script passed.
type manager interface {
	// install also removes the members that are not among packs, which have the top one first.
	install(p *kernel.Process, packs []*pack, membersFirst bool) bool
	remove(p *kernel.Process, purge bool) bool
}

// database is what dpkg and rpm have in common. It is on a disk of its own, and never loses a write.
type database struct {
	// installed has each package's versions, the newest last. Only rpm has more than one.
	installed map[string][]*pack
	// owned has each package's paths, with those of an unfinished unpacking.
	owned map[string]map[string]bool
}

func newDatabase() *database {
	return &database{map[string][]*pack{}, map[string]map[string]bool{}}
}

// leaving lists the installed packages that are not among packs, the top one last.
func (d *database) leaving(packs []*pack) []string {
	names := slices.Sorted(maps.Keys(d.installed))
	slices.Reverse(names)
	return slices.DeleteFunc(names, func(name string) bool {
		return slices.ContainsFunc(packs, func(p *pack) bool { return p.name == name })
	})
}

// lock takes the lock by which others know that a package manager is running.
func lock(p *kernel.Process, file string) {
	p.Files[3], _ = p.Open(file, kernel.Append) // Its directory is made at boot.
	p.Await(100*time.Millisecond, nil)
}

// script runs one of a package's scripts, if it has that one.
func script(p *kernel.Process, pkg *pack, kind artifact.ScriptKind, args ...string) bool {
	text, found := pkg.scripts[kind]
	if !found {
		return true
	}
	file := "/run/" + pkg.name + "." + string(kind)
	p.Put(p.Find(file, false), &kernel.Node{Mode: 0o755, Data: text})
	child := p.Fork()
	child.Files[3] = nil
	status := child.Exec(append([]string{file}, args...)...)
	child.Exit()
	return status == 0
}

func (d *database) unpack(p *kernel.Process, pkg *pack) {
	if d.owned[pkg.name] == nil {
		d.owned[pkg.name] = map[string]bool{}
	}
	for i, file := range pkg.files {
		if i%4 == 0 {
			p.Await(time.Millisecond, nil)
			p.Step()
		}
		if !file.implicit {
			d.owned[pkg.name][file.path] = true
		}
		node := &kernel.Node{Mode: file.mode, Data: file.data, Modified: p.Now}
		switch file.kind {
		case artifact.Directory:
			must(p.MkdirAll(file.path))
			continue
		case artifact.Symlink:
			node.Kind = kernel.Symlink
		}
		must(p.MkdirAll(path.Dir(file.path)))
		p.Put(p.Find(file.path, false), node)
	}
	p.Sync(p.Root)
}

// erase deletes a package's files, but for those of the version that stays, which may be nil.
func (d *database) erase(p *kernel.Process, name string, stays *pack) {
	for i, file := range slices.Backward(slices.Sorted(maps.Keys(d.owned[name]))) {
		if stays != nil && slices.ContainsFunc(stays.files, func(e entry) bool { return e.path == file }) {
			continue
		} else if i%4 == 0 {
			p.Step()
		}
		delete(d.owned[name], file)
		if at := p.Find(file, false); at.Node != nil && len(at.Node.Names()) == 0 && !d.owns(file) {
			p.Put(at, nil)
		}
	}
	p.Sync(p.Root)
}

func (d *database) owns(file string) bool {
	for _, paths := range d.owned {
		if paths[file] {
			return true
		}
	}
	return slices.Contains(baseDirectories, file)
}

// query is dpkg-query and rpm, for the questions that the scripts ask.
func (d *database) query(p *kernel.Process) int {
	question, versions := strings.Join(p.Args[1:], " "), d.installed[p.Args[len(p.Args)-1]]
	switch {
	case strings.Contains(question, "${Version}"), strings.Contains(question, "%{EVR}"):
		for _, pkg := range versions {
			p.Write(1, pkg.version+"\n")
		}
		return status(len(versions) > 0)
	case strings.Contains(question, "${Conffiles}"), strings.HasSuffix(question, " md5sums"),
		strings.Contains(question, "%{FILEDIGESTS}"):
		// This asks whether an earlier version shipped the config in its payload, and none does.
		return 0
	}
	kernel.Refuse("%q", p.Args)
	return 1
}

func must(err error) {
	if err != nil {
		kernel.Refuse("the machine itself failed: %v", err)
	}
}
