package dynlink

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// dyldLoad resolves all of an image's dependencies before it descends into
// any. An image inherits rpaths from the first chain that descends into it,
// which need not be the one that found it.
func (p *Process) dyldLoad(image *Image, entered map[*Image]bool) {
	entered[image] = true
	for _, dylib := range image.Code.MachO.Dylibs {
		if !p.spend(dylib.Name) {
			return
		}
		link := &Link{Name: dylib.Name, From: image, Weak: dylib.Weak}
		image.Links = append(image.Links, link)
		p.dyldLink(link, p.dyldCandidates(link.Name, image), objfile.Library)
	}
	for _, link := range image.Links {
		if link.To != nil && !entered[link.To] && p.byCode[link.To.Code] != nil {
			link.To.Parent = image
			p.dyldLoad(link.To, entered)
		}
	}
}

// dyldOpen finds what dlopen names. Only the caller's and the program's rpaths
// count, not those of the images between them.
func (p *Process) dyldOpen(link *Link) {
	caller := link.From
	if caller != p.Main {
		caller = &Image{Path: caller.Path, File: caller.File, Code: caller.Code}
	}
	candidates := p.dyldCandidates(link.Name, caller)
	if !path.IsAbs(link.Name) && !strings.HasPrefix(link.Name, "@") {
		candidates = slices.Concat(p.dyldCandidates("@rpath/"+link.Name, caller),
			[]Attempt{{Path: "/usr/lib/" + link.Name, Entry: "/usr/lib"}}, candidates)
	}
	p.dyldLink(link, candidates, objfile.Library, objfile.Plugin)
	if len(p.Images) > 0 {
		p.Images[0].Parent = caller
	}
}

func (p *Process) dyldLink(link *Link, candidates []Attempt, kinds ...objfile.Kind) {
	loaded, reused := p.named(link.Name)
	// These two mean something else to each image, so dyld never matches them.
	if isAnchored(link.Name) {
		reused = false
	}
	var last Attempt
	for _, candidate := range candidates {
		last = p.dyldTry(candidate, link.From, kinds)
		link.Tried = append(link.Tried, last)
		if last.Outcome == Found || last.Outcome == InSystem {
			break
		}
	}
	switch {
	case reused:
		link.To, link.Reused, link.Tried = loaded, true, nil
		if last.Outcome == Found && last.code != loaded.Code {
			link.Overlooked = &last
		}
	case last.Outcome == Found:
		p.load(link, last, last.File.Path)
	case last.Outcome == InSystem:
		link.System = true
	}
}

// dyldCandidates lists the paths to try, with their @ prefixes still in place.
func (p *Process) dyldCandidates(name string, requester *Image) []Attempt {
	candidates := []Attempt{{Path: name}}
	if rest, searched := strings.CutPrefix(name, "@rpath/"); searched {
		candidates = nil
		for _, image := range p.chain(requester) {
			for _, entry := range image.Code.MachO.RPaths {
				if !p.spend(entry, name) {
					return nil
				}
				candidates = append(candidates,
					Attempt{Path: strings.TrimSuffix(entry, "/") + "/" + rest, Entry: entry, Owner: image})
			}
		}
		if p.Main == nil {
			candidates = append(candidates, Attempt{Path: name})
		}
	}
	// Code from older SDKs also gets /usr/local/lib, but what a Mac has there is
	// chance, so only the system's fallback counts.
	fallback := "/usr/lib/" + path.Base(name)
	if requester.Code.MachO.SDK < system.V(13, 0) && !path.IsAbs(name) && system.MacOSLibrary(fallback) == system.Present {
		candidates = append(candidates, Attempt{Path: fallback, Entry: "/usr/lib"})
	}
	return candidates
}

func isAnchored(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return first == "@loader_path" || first == "@executable_path"
}

// Anchored reports whether a search path entry or library name of either
// format is relative to an image's own location.
func Anchored(name string) bool { return isAnchored(name) || leadingOrigin.MatchString(name) }

func (p *Process) dyldTry(attempt Attempt, requester *Image, kinds []objfile.Kind) Attempt {
	anchor := attempt.Owner
	if anchor == nil {
		anchor = requester
	}
	first, rest, _ := strings.Cut(attempt.Path, "/")
	if first == "@executable_path" || first == "@rpath" && attempt.Owner == nil {
		if anchor = p.Main; anchor == nil {
			attempt.Outcome = NeedsHost
			return attempt
		}
	}
	anchored := isAnchored(attempt.Path)
	if anchored {
		attempt.Path = strings.TrimSuffix(path.Dir(anchor.Path), "/") + "/" + rest
	}
	attempt = p.probe(attempt, anchored)
	switch {
	case attempt.Outcome == Absent && !anchored:
		// A name under a system directory was linked against the SDK. A search
		// that merely passes through one proves nothing.
		if status := system.MacOSLibrary(attempt.Path); status == system.Present ||
			status == system.Plausible && attempt.Entry == "" {
			attempt.Outcome = InSystem
		}
	case attempt.Outcome != Found:
	case !slices.Contains(kinds, attempt.code.Kind):
		attempt.Outcome = NotLibrary
	case !attempt.code.MachO.RunsOnMac():
		attempt.Outcome = WrongPlatform
	}
	return attempt
}
