package verify

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// bundledPython is a CPython that the view ships, as a program or as a library.
type bundledPython struct {
	file *inventory.Entry
	// tag is how file names spell its version: "311", or "313t" if it is free-threaded.
	tag string
	// home is the directory beneath which its modules lie.
	home string
}

var (
	pythonFile = regexp.MustCompile(`^(?:lib)?python(\d)\.(\d+)(t?)[dm]*(?:\.so[.\d]*|\.dylib)?$`)
	// pythonDir matches a standard library's directory, or a version of Apple's kind of framework.
	pythonDir    = regexp.MustCompile(`/(?:python|Python[3T]?\.framework/Versions/)(\d)\.(\d+)(t?)/`)
	extensionTag = regexp.MustCompile(`^(.*)\.cpython-(\d+t?)[dm]*-[\w-]+\.so$`)
)

// maxPythons bounds the interpreters that every module is held against.
const maxPythons = 64

var bundledPythons = shared(func(p *pass) (pythons []bundledPython) {
	for _, entry := range p.Entries {
		if entry.Object == nil && entry.Kind != artifact.Symlink {
			continue
		}
		dir, name := path.Split(entry.Path)
		if !strings.Contains(name, "ython") {
			continue
		}
		match, home := pythonFile.FindStringSubmatch(name), path.Clean(dir)
		if name == "Python" {
			match = pythonDir.FindStringSubmatch(dir)
		}
		file := p.Find(entry.Path)
		if match == nil || file == nil || file.Object == nil {
			continue
		}
		if base := path.Base(home); base == "bin" || base == "lib" || base == "lib64" {
			home = path.Dir(home)
		}
		if python := (bundledPython{file, strings.Join(match[1:], ""), home}); len(pythons) < maxPythons &&
			!slices.Contains(pythons, python) {
			pythons = append(pythons, python)
		}
	}
	return pythons
})

// serves reports whether a module lies where this Python imports from.
func (b bundledPython) serves(name string) bool {
	if b.home == "/usr" || b.home == "/usr/local" {
		return strings.HasPrefix(name, b.home+"/lib/python") || strings.HasPrefix(name, b.home+"/lib64/python")
	}
	return artifact.Within(b.home, name)
}

// tagsServing lists the bundled Pythons that would import a module.
func tagsServing(p *pass, name string) (tags []string) {
	for _, python := range bundledPythons(p) {
		if python.serves(name) && !slices.Contains(tags, python.tag) {
			tags = append(tags, python.tag)
		}
	}
	return tags
}

// isForeignCode reports whether code is for another machine, which is arch-missing's to judge.
func isForeignCode(p *pass, entry *inventory.Entry) bool {
	return entry.Object != nil && entry.Object.Image(p.Arch) == nil
}

func pythonVersion(tag string) string { return tag[:1] + "." + tag[1:] }

var pythonABI = Rule{ID: "python-abi", Severity: Error, check: func(p *pass) {
	var extensions []*inventory.Entry
	built := map[string][]string{}
	for _, entry := range p.Entries {
		if !strings.HasSuffix(entry.Path, ".so") {
			continue
		}
		if match := extensionTag.FindStringSubmatch(entry.Path); match != nil && !isSample(entry.Path) &&
			!isForeignCode(p, entry) {
			extensions, built[match[1]] = append(extensions, entry), append(built[match[1]], match[2])
		}
	}
	for _, entry := range extensions {
		match := extensionTag.FindStringSubmatch(entry.Path)
		stem, tags := match[1], tagsServing(p, entry.Path)
		if dir := pythonDir.FindStringSubmatch(entry.Path); dir != nil {
			// One version's directory is of no use to another, which the machine may have of its own.
			tags = slices.DeleteFunc(tags, func(tag string) bool { return tag != strings.Join(dir[1:], "") })
			if len(tags) == 0 && !withinAny(entry.Path, "/usr") {
				tags = tagsServing(p, entry.Path)
			}
		}
		fits := slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(built[stem], tag) })
		if len(tags) == 0 || fits || p.Find(stem+".abi3.so") != nil || p.Find(stem+".so") != nil {
			continue
		}
		versions := make([]string, len(tags))
		for i, tag := range tags {
			versions[i] = pythonVersion(tag)
		}
		finding := Finding{
			Message: fmt.Sprintf("This extension is for Python %s, but the bundled Python is %s, "+
				"so importing it fails.", pythonVersion(match[2]), listed(versions)),
			Fix: "Install the package with the bundled interpreter's own pip.",
		}
		if p.Find(stem+".py") != nil {
			finding.Severity = Warning
			finding.Message = strings.Replace(finding.Message, "importing it fails",
				"the slower module in plain Python is used instead", 1)
		}
		p.reportFile(entry, finding)
	}
}}

var pycStale = Rule{ID: "pyc-stale", Severity: Warning, check: func(p *pass) {
	for _, entry := range p.Entries {
		if entry.Stamp == nil {
			continue
		}
		sourceName, tag := sourceOf(entry)
		source := p.Find(sourceName)
		if source == nil || int64(entry.Stamp.Time) == source.ModTime.Unix()&0xffffffff &&
			(entry.Stamp.Size < 0 || entry.Stamp.Size == source.Size&0xffffffff) {
			continue
		}
		// Bytecode for a version that is not there is never looked at.
		if tags := tagsServing(p, entry.Path); tag != "" && len(tags) > 0 && !slices.Contains(tags, tag) &&
			!slices.Contains(tags, tag+"t") {
			continue
		}
		name, compiled := path.Base(source.Path), time.Unix(int64(entry.Stamp.Time), 0)
		evidence := fmt.Sprintf("%s is packaged with the time %s, and was compiled with %s",
			name, source.ModTime.UTC().Format(time.DateTime), compiled.UTC().Format(time.DateTime))
		if int64(entry.Stamp.Time) == source.ModTime.Unix() {
			evidence = fmt.Sprintf("%s is packaged with %d bytes, and was compiled with %d bytes", name, source.Size,
				entry.Stamp.Size)
		}
		p.reportFile(entry, Finding{
			Message: "This bytecode does not match its source as packaged, so Python ignores it. " +
				"It compiles the module again at every start or, as root, overwrites the packaged file.",
			Evidence: []string{evidence},
			Fix: "Compile last, with `python -m compileall -f --invalidation-mode unchecked-hash`, " +
				"or keep the sources' times when you copy the tree.",
		})
	}
}}

// sourceOf names the file that Python compares a .pyc with, if any, and the version that does.
func sourceOf(pyc *inventory.Entry) (source, tag string) {
	dir, name := path.Split(pyc.Path)
	if parent, cached := strings.CutSuffix(dir, "/__pycache__/"); cached {
		stem, rest, _ := strings.Cut(name, ".cpython-")
		tag, _, _ = strings.Cut(rest, ".")
		return parent + "/" + stem + ".py", tag
	}
	// Only Python 2 reads bytecode that lies beside its source.
	if pyc.Stamp.Size < 0 {
		return strings.TrimSuffix(pyc.Path, "c"), ""
	}
	return "", ""
}
