package dynlink

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// ldsoLoad works breadth first: Images grows as it goes.
func (p *Process) ldsoLoad() {
	for i := 0; i < len(p.Images); i++ {
		image := p.Images[i]
		for _, name := range image.Code.ELF.Needed {
			if !p.spend(name) {
				return
			}
			link := &Link{Name: name, From: image}
			image.Links = append(image.Links, link)
			if !p.launch.Secure || !ldsoToken.MatchString(name) {
				p.ldsoLink(link)
				continue
			}
			// Secure mode allows no token at all in a DT_NEEDED entry.
			link.Tried = []Attempt{p.ldsoTry(Attempt{Entry: path.Dir(name)}, link)}
			link.Tried[0].Outcome = Refused
		}
	}
}

func (p *Process) ldsoLink(link *Link) {
	name, _ := p.expand(link.Name, link.From)
	if link.To, link.Reused = p.named(name); link.Reused {
		return
	}
	for _, candidate := range p.ldsoCandidates(link) {
		if !candidate.system && !p.spend(name) {
			return
		}
		attempt := p.ldsoTry(candidate, link)
		link.Tried = append(link.Tried, attempt)
		if attempt.Outcome == Found {
			p.load(link, attempt, attempt.Path)
		}
		// Another machine's code is passed over, but a bad header ends the search.
		if attempt.Outcome == Found || attempt.Outcome == NotLibrary {
			break
		}
	}
	if link.To != nil || system.BaseLibrary(name) {
		link.Tried = slices.Clone(slices.DeleteFunc(link.Tried, func(a Attempt) bool {
			return a.system && a.Outcome == Absent
		}))
	}
	// If the payload has no such library, the program either stops here or goes
	// on with the system's, which then serves every later request too.
	p.name(name, link.To)
	if link.To == nil && !strings.Contains(name, "/") {
		link.Overlooked = p.uninherited(link)
	}
}

// ldsoCandidates gives the search order, with only Entry and Owner set.
func (p *Process) ldsoCandidates(link *Link) []Attempt {
	if strings.Contains(link.Name, "/") {
		return []Attempt{{}}
	}
	requester := link.From.Code.ELF
	var candidates []Attempt
	if p.usesMusl() {
		candidates = p.entries(nil, p.launch.LibraryPath)
		for _, image := range p.chain(link.From) {
			candidates = append(candidates, p.entries(image, SearchPath(image.Code))...)
		}
		return append(candidates, p.systemEntries()...)
	}
	for _, image := range p.chain(link.From) {
		if requester.RunPath == nil && image.Code.ELF.RunPath == nil {
			candidates = append(candidates, p.entries(image, image.Code.ELF.RPath)...)
		}
	}
	if !p.launch.Secure {
		candidates = append(candidates, p.entries(nil, p.launch.LibraryPath)...)
	}
	candidates = append(candidates, p.entries(link.From, requester.RunPath)...)
	candidates = append(candidates, p.entries(nil, p.payload.Cached)...)
	if !requester.NoDefaultLibs {
		candidates = append(candidates, p.systemEntries()...)
	}
	return candidates
}

// SearchPath is an image's own list of directories. An ELF file's RUNPATH
// voids its RPATH.
func SearchPath(code *objfile.Image) []string {
	switch {
	case code.MachO != nil:
		return code.MachO.RPaths
	case code.ELF.RunPath != nil:
		return code.ELF.RunPath
	}
	return code.ELF.RPath
}

// chain lists an image, those that loaded it, and last the program.
func (p *Process) chain(image *Image) []*Image {
	var chain []*Image
	for ; image != nil && image != p.Main && p.spend(); image = image.Parent {
		chain = append(chain, image)
	}
	if p.Main != nil {
		chain = append(chain, p.Main)
	}
	return chain
}

func (p *Process) entries(owner *Image, dirs []string) (attempts []Attempt) {
	for _, dir := range dirs {
		if !p.spend(dir) {
			break
		}
		attempts = append(attempts, Attempt{Entry: dir, Owner: owner})
	}
	return attempts
}

func (p *Process) systemEntries() (attempts []Attempt) {
	for _, dir := range p.systemDirs() {
		attempts = append(attempts, Attempt{Entry: dir, system: true})
	}
	return attempts
}

func (p *Process) usesMusl() bool {
	return p.Main != nil && system.IsMusl(p.Main.Code.ELF.Interpreter)
}

// systemDirs includes the directory of an ld.so that the payload brings along,
// since that one was built to search there.
func (p *Process) systemDirs() []string {
	// A tree without /usr is some prefix, so its lib is not the system's.
	if !p.payload.System.Installs() && p.payload.Get("/usr") == nil {
		return nil
	}
	dirs := p.payload.System.Base.LibraryDirs(p.Arch)
	if p.Main == nil || p.Main.Code.ELF.Interpreter == "" {
		return dirs
	}
	if own := artifact.Resolve(p.payload.Get, p.Main.Code.ELF.Interpreter); own.File != nil &&
		!slices.Contains(dirs, path.Dir(own.Path)) {
		return append([]string{path.Dir(own.Path)}, dirs...)
	}
	return dirs
}

func (p *Process) ldsoTry(attempt Attempt, link *Link) Attempt {
	spelled, owner := attempt.Entry+"/"+link.Name, attempt.Owner
	switch {
	case strings.Contains(link.Name, "/"):
		spelled, owner = link.Name, link.From
	case attempt.Entry == "":
		spelled = "./" + link.Name
	case owner == nil:
		owner = p.Main
	}
	var anchored bool
	attempt.Path, anchored = p.expand(spelled, owner)
	attempt = p.probe(attempt, anchored)
	switch {
	case anchored && p.launch.Secure && !p.trusts(spelled, attempt.Path, owner):
		attempt.Outcome = Refused
	case attempt.Outcome == Found && attempt.code.Kind == objfile.Executable:
		attempt.Outcome = NotLibrary
	}
	return attempt
}

var (
	ldsoToken     = regexp.MustCompile(`\$(?:(?:ORIGIN|LIB|PLATFORM)\b|\{(?:ORIGIN|LIB|PLATFORM)\})`)
	leadingOrigin = regexp.MustCompile(`^\$(?:ORIGIN|\{ORIGIN\})(?:/|$)`)
)

// expand replaces ld.so's tokens, and reports whether $ORIGIN was among them.
func (p *Process) expand(text string, owner *Image) (expanded string, anchored bool) {
	if !strings.Contains(text, "$") || owner == nil {
		return text, false
	}
	expanded = ldsoToken.ReplaceAllStringFunc(text, func(token string) string {
		switch strings.Trim(token, "${}") {
		case "LIB":
			return p.payload.System.Base.LibraryDirs(p.Arch)[0][1:]
		case "PLATFORM":
			return system.Machine(p.Arch)
		}
		anchored = true
		// path.Dir would clean away a ".." that follows a symlink.
		return owner.Path[:strings.LastIndexByte(owner.Path, '/')]
	})
	return expanded, anchored
}

// trusts applies secure mode's limits on $ORIGIN: it must lead the entry and,
// for the program, end up in a system directory.
func (p *Process) trusts(spelled, expanded string, owner *Image) bool {
	if !leadingOrigin.MatchString(spelled) {
		return false
	}
	return owner != p.Main || slices.ContainsFunc(p.payload.System.Base.LibraryDirs(p.Arch), func(dir string) bool {
		return artifact.Within(dir, path.Clean(expanded)) && !artifact.Within("/usr/local", dir)
	})
}

// uninherited looks where the link's author may have expected ld.so to look.
func (p *Process) uninherited(link *Link) *Attempt {
	for _, image := range p.chain(link.From) {
		for _, candidate := range p.entries(image, SearchPath(image.Code)) {
			if image == link.From {
				break
			}
			if attempt := p.ldsoTry(candidate, link); attempt.Outcome == Found {
				return &attempt
			}
		}
	}
	return nil
}
