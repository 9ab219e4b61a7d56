// Package dynlink resolves library dependencies as dyld and glibc's ld.so do.
// It sees only a payload, touches no disk, and records every path that it tries.
package dynlink

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// Payload is the installed files that a process can see.
type Payload struct {
	// Get looks up an exact path and follows no link.
	Get func(path string) *artifact.File
	// GetFolded, which may be nil, is Get as a volume that ignores case does it.
	GetFolded func(path string) *artifact.File
	// Code returns nil for a file that is not readable native code.
	Code func(file *artifact.File) *objfile.File
	// System decides which directories the loader searches. Unless it installs
	// the payload, nothing is known to lie above the payload's root.
	System *system.PackageSystem
	// Cached lists the directories that the payload adds to ld.so.cache.
	Cached []string

	steps int
}

// MaxSteps bounds the links and paths that all of a payload's processes
// consider. Their number is a product of programs, libraries and search paths,
// so a small package could otherwise ask for any amount of time and memory.
// The 4,000 binaries of 800 Debian packages take a quarter of it.
const MaxSteps = 2_000_000

// Exhausted reports that MaxSteps was reached, which leaves processes incomplete.
func (p *Payload) Exhausted() bool { return p.steps > MaxSteps }

// spend charges one step, and more for long text.
func (p *Process) spend(texts ...string) bool {
	p.payload.steps++
	for _, text := range texts {
		p.payload.steps += len(text) / 128
	}
	return !p.payload.Exhausted()
}

// Launch is how a program is started. dyld ignores it.
type Launch struct {
	// LibraryPath is LD_LIBRARY_PATH.
	LibraryPath []string
	// Secure is set for a setuid, setgid or capability program.
	Secure bool
}

// Process is the images that one program, or one dlopen within it, loads.
type Process struct {
	Arch   artifact.Arch
	Format objfile.Format
	// Main is the program. It is nil for a library opened by an unknown host.
	Main *Image
	// Images are in load order. After Open they are only the new ones.
	Images []*Image
	// Host is the process that Open was called on, or nil.
	Host *Process

	payload *Payload
	launch  Launch
	// byName holds the names that need no search. A nil image is the system's.
	byName map[string]*Image
	byCode map[*objfile.Image]*Image
}

// Image is one loaded file.
type Image struct {
	// Path is where the loader believes it is: dyld follows symlinks, and ld.so
	// does so only for the program.
	Path string
	File *artifact.File
	Code *objfile.Image
	// Parent is the image whose search paths it inherits, or nil.
	Parent *Image
	Links  []*Link
}

// Start loads a program or, as an unknown host would open it, a library. It
// returns nil if the file has no loadable code for the architecture.
func (p *Payload) Start(file *artifact.File, arch artifact.Arch, launch Launch) *Process {
	code := p.Code(file)
	if code == nil || code.Image(arch) == nil {
		return nil
	}
	process := newProcess(p, code.Format, arch, launch)
	root := process.add(&Image{Path: file.Path, File: file, Code: code.Image(arch)})
	if root.Code.Kind == objfile.Executable {
		process.Main = root
	}
	process.loadDependencies()
	return process
}

// Open is dlopen, called from a loaded image. It leaves p as it was, and
// returns the request together with what that adds to the process.
func (p *Process) Open(caller *Image, name string) (*Link, *Process) {
	opened := newProcess(p.payload, p.Format, p.Arch, p.launch)
	opened.Main, opened.Host = p.Main, p
	link := &Link{Name: name, From: caller}
	if p.Format == objfile.FormatELF {
		opened.ldsoLink(link)
	} else {
		opened.dyldOpen(link)
	}
	// ld.so forgets the caller once the name is found; dyld keeps its rpaths.
	if len(opened.Images) > 0 && p.Format == objfile.FormatELF {
		opened.Images[0].Parent = nil
	}
	opened.loadDependencies()
	return link, opened
}

// Loaded lists the host's images, then the process's own.
func (p *Process) Loaded() []*Image {
	if p.Host == nil {
		return p.Images
	}
	return slices.Concat(p.Host.Loaded(), p.Images)
}

func newProcess(payload *Payload, format objfile.Format, arch artifact.Arch, launch Launch) *Process {
	return &Process{
		Arch: arch, Format: format, payload: payload, launch: launch,
		byName: map[string]*Image{}, byCode: map[*objfile.Image]*Image{},
	}
}

func (p *Process) loadDependencies() {
	switch {
	case p.Format == objfile.FormatELF:
		p.ldsoLoad()
	case len(p.Images) > 0:
		p.dyldLoad(p.Images[0], map[*Image]bool{})
	}
}

func (p *Process) add(image *Image) *Image {
	p.Images, p.byCode[image.Code] = append(p.Images, image), image
	if image.Code.ELF != nil {
		p.name(image.Code.ELF.SOName, image)
	} else {
		p.name(image.Code.MachO.InstallName, image)
	}
	return image
}

// name records a name for an image, unless an earlier one has it.
func (p *Process) name(name string, image *Image) {
	if _, taken := p.named(name); !taken && name != "" {
		p.byName[name] = image
	}
}

func (p *Process) named(name string) (*Image, bool) {
	for ; p != nil; p = p.Host {
		if image, found := p.byName[name]; found {
			return image, true
		}
	}
	return nil, false
}

// load satisfies a link with a found file. One inode is loaded once.
func (p *Process) load(link *Link, found Attempt, believedPath string) {
	for process := p; process != nil; process = process.Host {
		if link.To = process.byCode[found.code]; link.To != nil {
			return
		}
	}
	link.To = p.add(&Image{Path: believedPath, File: found.File, Code: found.code, Parent: link.From})
}

// probe fills in what the payload has at an attempt's path. An anchored path
// is one that was built from an image's own location.
func (p *Process) probe(attempt Attempt, anchored bool) Attempt {
	attempt.Outcome = Absent
	switch {
	case !path.IsAbs(attempt.Path):
		attempt.Outcome = Relative
		return attempt
	case anchored && !p.payload.System.Installs() && strings.HasPrefix(path.Clean(attempt.Path[1:]), "../"):
		attempt.Outcome = Outside
		return attempt
	}
	attempt.File = p.payload.resolve(p.payload.Get, attempt.Path)
	if attempt.File == nil && p.Format == objfile.FormatMachO && p.payload.GetFolded != nil {
		attempt.File = p.payload.resolve(p.payload.GetFolded, attempt.Path)
		attempt.Folded = attempt.File != nil
	}
	if attempt.File == nil {
		return attempt
	}
	code := p.payload.Code(attempt.File)
	if code == nil || code.Format != p.Format || len(code.Archs()) == 0 {
		attempt.Outcome = NotLibrary
	} else if attempt.code = code.Image(p.Arch); attempt.code == nil {
		attempt.Outcome = WrongArch
	} else {
		attempt.Outcome = Found
	}
	return attempt
}

// resolve differs from artifact.Resolve in that ".." fails after a directory
// that does not exist, as it does in the kernel. Only the system's own
// directories are taken to exist without being in the payload.
func (p *Payload) resolve(get func(string) *artifact.File, name string) *artifact.File {
	passesMissingDir := false
	resolved := artifact.Resolve(func(step string) *artifact.File {
		file := get(step)
		passesMissingDir = passesMissingDir || file == nil && (!p.System.Installs() || !isSystemDir(step))
		return file
	}, name)
	if passesMissingDir {
		return nil
	}
	return resolved.File
}

// isSystemDir reports whether the OS or another package may well own a directory.
func isSystemDir(dir string) bool {
	return strings.Count(dir, "/") == 1 || artifact.Within("/usr", dir) || artifact.Within("/lib", dir)
}
