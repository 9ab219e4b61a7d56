package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/loadgraph"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

var symbolMissing = Rule{ID: "symbol-missing", Severity: Error, check: func(p *pass) {
	// An image whose own dependencies define all that it imports is sound in any process.
	type binding struct{ from, to *objfile.Image }
	sound := map[binding]bool{}
	for u := range p.uses() {
		for _, link := range u.image.Links {
			if link.To == nil || sound[binding{u.image.Code, link.To.Code}] {
				continue
			}
			absent := absentFrom(u.image, link)
			sound[binding{u.image.Code, link.To.Code}] = len(absent) == 0
			if u.run.Format == objfile.FormatELF {
				absent = undefinedInProcess(u, link, absent)
			}
			reportSymbols(p, u, absent, "The shipped "+link.Name+" lacks symbols that this was linked against")
		}
		if u.run.Format == objfile.FormatELF {
			reportSymbols(p, u, unversionedAbsent(u), "No library in the process defines symbols that this needs")
		}
	}
}}

func reportSymbols(p *pass, u use, names []string, cause string) {
	const maxShown = 5
	if len(names) == 0 {
		return
	}
	shown := slices.Clone(names[:min(len(names), maxShown)])
	if more := len(names) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("%d more", more))
	}
	p.reportCode(u.entry, Finding{
		Message:  cause + ", so the program stops when it loads this file or first calls one of them.",
		Evidence: []string{u.entry.Shipped + " imports " + listed(shown)},
		Fix:      "Ship the build of the library that this was linked against, or link it again against the one that ships.",
	})
}

// absentFrom lists what an image imports from a library that neither it nor
// what it re-exports defines. It is empty if any of those is not in the payload.
func absentFrom(image *dynlink.Image, link *dynlink.Link) (names []string) {
	providers := []*dynlink.Image{link.To}
	for i := 0; i < len(providers) && link.To.Code.MachO != nil; i++ {
		for n, dylib := range providers[i].Code.MachO.Dylibs {
			switch next := providers[i].Links[n].To; {
			case !dylib.Reexport, slices.Contains(providers, next):
			case next == nil:
				return nil
			default:
				providers = append(providers, next)
			}
		}
	}
	for _, symbol := range image.Code.Imports {
		if symbol.Library == link.Name && !loadgraph.Defines(providers, symbol.Name) {
			names = append(names, symbol.Name)
		}
	}
	return names
}

// undefinedInProcess narrows a list to what ld.so finds nowhere: it takes a
// versioned symbol from any library, as glibc relies on when it moves one.
func undefinedInProcess(u use, link *dynlink.Link, names []string) []string {
	if len(names) == 0 || system.InGlibc(link.Name) || len(lackedVersions(link)) > 0 ||
		hasUnknownLibrary([]*dynlink.Image{link.To}) {
		return nil
	}
	loaded := u.run.Loaded()
	return slices.DeleteFunc(names, func(name string) bool { return loadgraph.Defines(loaded, name) })
}

// hasUnknownLibrary reports whether the system must supply a library, beyond
// its base, whose symbols are therefore not known.
func hasUnknownLibrary(images []*dynlink.Image) bool {
	return slices.ContainsFunc(images, func(image *dynlink.Image) bool {
		return slices.ContainsFunc(image.Links, func(link *dynlink.Link) bool {
			return link.To == nil && !system.BaseLibrary(link.Name)
		})
	})
}

// unversionedAbsent checks a program's imports that name no library. The linker
// found each of them, and would have versioned any that glibc defines. It
// demands no such thing of a library, whose undefined symbols may be glibc's or unused.
func unversionedAbsent(u use) (names []string) {
	usesGlibc := slices.ContainsFunc(u.image.Code.ELF.VersionNeeds, func(need objfile.VersionNeed) bool {
		return strings.HasPrefix(need.Version, "GLIBC_")
	})
	if u.image != u.run.Main || !usesGlibc || hasUnknownLibrary(u.run.Images) {
		return nil
	}
	for _, symbol := range u.image.Code.Imports {
		if symbol.Library == "" && !loadgraph.Defines(u.run.Images, symbol.Name) {
			names = append(names, symbol.Name)
		}
	}
	return names
}
