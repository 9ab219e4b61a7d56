package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Presence is what is known of one path.
type Presence struct {
	Exists shelleval.Truth
	// File is nil if its kind is not known.
	File *artifact.File
}

var absent = Presence{Exists: shelleval.No}

func (p Presence) is(kind artifact.Kind) bool { return p.File != nil && p.File.Kind == kind }

// or covers both.
func (p Presence) or(other Presence) Presence {
	switch {
	case p.Exists != other.Exists:
		return Presence{}
	case p.File == nil || !other.is(p.File.Kind) || p.File.LinkTarget != other.File.LinkTarget:
		p.File = nil
	}
	return p
}

type effectKind int

const (
	// puts leaves a file at the path. Below one of unknown kind there may be anything.
	puts effectKind = iota
	removes
	// mayMake allows for new files at and below the path, or anywhere if it is empty.
	mayMake
	// serves allows for the files that a running service writes.
	serves
	adjusts
	unpacks
	erases
)

// effect is one step in the history of a disk.
type effect struct {
	kind effectKind
	path shelleval.Word
	file *artifact.File
	// payload finds the entries that are unpacked or erased.
	payload func(name string) *artifact.File
	sure    bool
}

// disk is a machine's files, as the history of what has happened to them.
type disk struct {
	initial func(name string) Presence
	log     []effect
	// known holds the answers of at since the log last changed.
	known map[string]Presence
}

func (d *disk) add(e effect) {
	clear(d.known)
	if len(d.log) > maxTouched {
		return
	}
	if last := len(d.log) - 1; last < 0 || e.kind > serves || e.kind < mayMake || d.log[last].kind != e.kind ||
		d.log[last].path != e.path {
		d.log = append(d.log, e)
	}
}

// staticDirs are those that no service writes in.
var staticDirs = []string{"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/share", "/etc/systemd", "/etc/init.d"}

// touches reports whether an effect may put something at a path, above it or below it.
func (e effect) touches(name string) bool {
	switch e.kind {
	case serves:
		return !slices.ContainsFunc(staticDirs, func(dir string) bool { return artifact.Within(dir, name) })
	case puts, mayMake:
		return e.path == "" || Covers(e.path, name) || strings.HasPrefix(e.path.Prefix(), name+"/")
	}
	return false
}

// says gives what an effect leaves at a real path, if it settles that.
func (e effect) says(name string) (left Presence, applies bool) {
	switch e.kind {
	case puts:
		if string(e.path) == name {
			return Presence{shelleval.Yes, e.file}, true
		}
	case removes:
		return absent, Covers(e.path, name)
	case unpacks:
		if file := e.payload(name); file != nil {
			return Presence{shelleval.Yes, file}, true
		}
	case erases:
		return absent, e.payload(name) != nil
	}
	return Presence{}, false
}

// at looks up a path in which no directory is a link.
func (d *disk) at(name string) Presence {
	found, asked := d.known[name]
	if !asked {
		if d.known == nil {
			d.known = map[string]Presence{}
		}
		found = d.replay(name)
		d.known[name] = found
	}
	return found
}

func (d *disk) replay(name string) Presence {
	if len(d.log) > maxTouched {
		return Presence{}
	}
	var maybe []Presence
	made, result, settled := false, Presence{}, false
	for i := len(d.log) - 1; i >= 0 && !settled; i-- {
		e := d.log[i]
		left, applies := e.says(name)
		switch {
		case !applies:
			below := e.kind == puts && e.file != nil && artifact.Within(string(e.path), name)
			made = made || !below && e.touches(name)
		case e.kind == erases && e.payload(name).Kind == artifact.Directory && d.mayHold(name, i):
			settled = true
		case e.sure && (e.path.Known() || e.kind != removes):
			result, settled = left, true
		default:
			maybe = append(maybe, left)
		}
	}
	if !settled {
		result = d.initial(name)
	}
	for _, other := range maybe {
		result = result.or(other)
	}
	if made && result.Exists == shelleval.No {
		return Presence{}
	}
	return result
}

// mayHold reports whether a directory may hold more than the payload by some point, so that it outlives the package.
func (d *disk) mayHold(dir string, end int) bool {
	return d.initial(dir).Exists != shelleval.No ||
		slices.ContainsFunc(d.log[:end], func(e effect) bool { return e.touches(dir) })
}

// find follows the links in a path, the last one only if asked to.
func (d *disk) find(name string, follow bool) (actual string, found Presence) {
	doubtful := false
	get := func(step string) *artifact.File {
		there := d.at(step)
		// What is there and of no known kind may be a link.
		doubtful = doubtful || there.File == nil && there.Exists != shelleval.No && d.mayLink(step)
		if there.File == nil || there.File.Path == step {
			return there.File
		}
		moved := *there.File
		moved.Path = step
		return &moved
	}
	if actual = path.Join(artifact.Resolve(get, path.Dir(name)).Path, path.Base(name)); follow {
		actual = artifact.Resolve(get, actual).Path
	}
	if found = d.at(actual); doubtful && found.Exists == shelleval.No || follow && found.is(artifact.Symlink) {
		return actual, Presence{}
	}
	return actual, found
}

// mayLink reports whether a script may have made a link at a path.
func (d *disk) mayLink(name string) bool {
	return slices.ContainsFunc(d.log, func(e effect) bool {
		return e.kind == puts && string(e.path) == name && (e.file == nil || e.file.Kind == artifact.Symlink)
	})
}

// lookup is find for a word, which names nothing if the directory that it starts with is absent.
func (d *disk) lookup(name shelleval.Word, follow bool) Presence {
	known := name.Prefix()
	switch {
	case name == "":
		return absent
	case !path.IsAbs(known):
		return Presence{}
	case !name.Known():
		if _, dir := d.find(path.Dir(known+"x"), true); dir.Exists == shelleval.No {
			return absent
		}
		return Presence{}
	}
	_, found := d.find(known, follow)
	return found
}

// real resolves the known directories of a path.
func (d *disk) real(name shelleval.Word) shelleval.Word {
	known := name.Prefix()
	end := strings.LastIndexByte(known, '/')
	if end <= 0 || known[0] != '/' {
		return name
	}
	dir, _ := d.find(known[:end], true)
	return shelleval.Word(strings.TrimSuffix(dir, "/")) + name[end:]
}

// get is the disk as far as it is sure.
func (d *disk) get(name string) *artifact.File {
	if file := d.at(name).File; file != nil && (file.Path == name || file.Kind != artifact.Symlink) {
		return file
	}
	return nil
}

// changed reports whether a script may have replaced or adjusted a file since it was unpacked.
func (d *disk) changed(name string, kinds ...effectKind) bool {
	for _, e := range slices.Backward(d.log) {
		switch {
		case e.kind == unpacks && e.payload(name) != nil && !e.payload(name).Role.IsConfig():
			return false
		case slices.Contains(kinds, e.kind) && (e.path == "" || Covers(e.path, name)) &&
			(e.file == nil || e.file.Kind != artifact.Directory):
			return true
		}
	}
	return false
}

// test answers a file test.
func (d *disk) test(operator, name string) shelleval.Truth {
	isLinkTest := operator == "-L" || operator == "-h"
	actual, found := d.find(name, !isLinkTest)
	switch {
	case found.Exists != shelleval.Yes:
		return found.Exists
	case operator == "-e" || operator == "-r" || operator == "-w":
		return shelleval.Yes
	case found.File == nil, isLinkTest && Shared(name):
	case isLinkTest:
		return shelleval.TruthOf(found.is(artifact.Symlink))
	case operator == "-d":
		return shelleval.TruthOf(found.is(artifact.Directory))
	case operator == "-f":
		return shelleval.TruthOf(found.is(artifact.Regular))
	case operator == "-x" && (found.File.Mode.Executable() || !d.changed(actual, puts, mayMake, adjusts)):
		return shelleval.TruthOf(found.File.Mode.Executable())
	}
	return shelleval.Unknown
}
