package verify

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pkgtool/pkgtool/internal/analysis/interpreted"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/system"
)

var dlopenHost = Rule{ID: "dlopen-host", Severity: Error, check: func(p *pass) {
	if p.Loader() == system.LdSo {
		return
	}
	for _, entry := range p.Entries {
		if entry.Modules == nil {
			continue
		}
		for _, search := range entry.Modules.Searches {
			if !isSample(entry.Path) && !isSample(search.Member) {
				reportHostSearch(p, entry, search)
			}
		}
	}
}}

func reportHostSearch(p *pass, entry *inventory.Entry, search interpreted.Search) {
	place := entry.Shipped
	if search.Member != "" {
		place += " > " + search.Member
	}
	clues := fmt.Sprintf("%s uses %s, and names %s", place, search.API, strings.Join(search.Markers, ", "))
	for _, names := range soughtLibraries(search) {
		finding := judgeHostSearch(p, entry, names)
		if misplaced, found := judgeSearchedPaths(p, search, names); found && finding.Severity == Note {
			finding = misplaced
		}
		required := slices.ContainsFunc(requiredLibraries(p), func(name string) bool {
			return slices.Contains(names, path.Base(name))
		})
		// A requirement is all that the note asks for.
		if finding.Severity != Note || !required {
			finding.Evidence = append([]string{clues}, finding.Evidence...)
			p.reportFile(entry, finding)
		}
	}
}

// soughtLibraries groups the names that a module tries for each library. Where it
// gives an exact name its patterns are dropped, since they are for other places.
func soughtLibraries(search interpreted.Search) [][]string {
	byStem := map[string][]string{}
	for _, name := range search.Libraries {
		byStem[interpreted.Stem(name)] = append(byStem[interpreted.Stem(name)], name)
	}
	var groups [][]string
	for _, stem := range slices.Sorted(maps.Keys(byStem)) {
		names := byStem[stem]
		if exact := slices.DeleteFunc(slices.Clone(names),
			func(name string) bool { return strings.Contains(name, "*") }); len(exact) > 0 {
			names = exact
		}
		if !slices.ContainsFunc(names,
			func(name string) bool { return system.MacOSLibrary("/usr/lib/"+name) == system.Present }) {
			groups = append(groups, names)
		}
	}
	return groups
}

// shippedDylibs holds the files and links whose names end in ".dylib", by their stems.
var shippedDylibs = shared(func(p *pass) map[string][]*inventory.Entry {
	dylibs := map[string][]*inventory.Entry{}
	for _, entry := range p.Entries {
		if strings.HasSuffix(entry.Path, ".dylib") {
			stem := interpreted.Stem(path.Base(entry.Path))
			dylibs[stem] = append(dylibs[stem], entry)
		}
	}
	return dylibs
})

// judgeSearchedPaths holds a library that is shipped to the places where the code looks for it.
func judgeSearchedPaths(p *pass, search interpreted.Search, names []string) (Finding, bool) {
	stem := interpreted.Stem(names[0])
	isOther := func(name string) bool { return interpreted.Stem(path.Base(name)) != stem }
	// A tree's place is not known, and /usr/local is where Homebrew links its own.
	paths := slices.DeleteFunc(slices.Clone(search.Paths), func(name string) bool {
		return isOther(name) || !p.System.Installs() || scriptlet.Shared(path.Dir(name))
	})
	copies := slices.DeleteFunc(slices.Clone(shippedDylibs(p)[stem]), func(dylib *inventory.Entry) bool {
		return !matchesAny(names, path.Base(dylib.Path)) || p.Find(dylib.Path) == nil
	})
	if len(paths) == 0 || len(copies) == 0 {
		return Finding{}, false
	}
	for _, dylib := range copies {
		for _, name := range search.Paths {
			if matched, _ := path.Match(p.Resolve(name).Path, dylib.Path); matched || isLinkedByScript(p, name) ||
				!isOther(name) && p.Find(name) != nil {
				return Finding{}, false
			}
		}
		for _, tail := range search.Tails {
			if matched, _ := doublestar.Match("/**/"+strings.TrimLeft(tail, "./"), dylib.Path); matched {
				return Finding{}, false
			}
		}
	}
	return Finding{
		Severity: Error,
		Message: fmt.Sprintf("This code looks for %s, where nothing is installed, and then among Homebrew's or "+
			"MacPorts' files. It never finds the package's own copy.", listed(paths)),
		Evidence: []string{"the library is at " + stablePath(p, copies[0].Path)},
		Fix:      linkFix(paths[0], stablePath(p, copies[0].Path)),
	}, true
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched
	})
}

func judgeHostSearch(p *pass, searcher *inventory.Entry, names []string) Finding {
	wanted := strings.Join(names, " or ")
	matches := func(name string) bool { return matchesAny(names, name) }
	harmless := Finding{
		Severity: Note,
		Message: fmt.Sprintf("This code can fall back to Homebrew's or MacPorts' %s. The package ships its own, "+
			"which the code must look for first.", wanted),
		Fix: "To hold every release to shipping it, list it under `verify.require`.",
	}
	if slices.ContainsFunc(searcher.Modules.Packed, matches) {
		return harmless
	}
	finding := Finding{
		Message: fmt.Sprintf("This code looks for %s among Homebrew's or MacPorts' files, "+
			"and the package has no loadable library of that name. "+
			"It fails on a Mac without that software, and where that copy is for the other architecture.", wanted),
		Fix: fmt.Sprintf("Ship %s, or a link of that name, where the code looks first, "+
			"and list it under `verify.require`.", names[0]),
	}
	for _, dylib := range shippedDylibs(p)[interpreted.Stem(names[0])] {
		name, target := path.Base(dylib.Path), p.Find(dylib.Path)
		switch {
		case !matches(name):
			finding.Evidence = append(finding.Evidence, dylib.Shipped+" is shipped, but has another name")
		case target == nil || target.Object == nil || len(target.Object.Archs()) == 0 ||
			target.Object.Image(target.Object.Archs()[0]).MachO == nil:
			finding.Evidence = append(finding.Evidence, dylib.Shipped+" leads to no Mach-O library")
		// Where no program runs natively either, that is the fault, and arch-missing's.
		case target.Object.Image(p.Arch) == nil && slices.ContainsFunc(nativeCode(p).Native, (*inventory.Entry).IsProgram):
			finding.Arch = p.Arch
			finding.Evidence = append(finding.Evidence, fmt.Sprintf("%s has no %s code", dylib.Shipped, p.Arch))
		default:
			return harmless
		}
	}
	// A tree with no native code may never be meant for a Mac.
	promisesMacOS := slices.ContainsFunc(p.options.Policy.Supports, func(name string) bool {
		return strings.HasPrefix(strings.ToLower(name), "macos")
	})
	if p.OS == "" && !promisesMacOS {
		finding.Severity = Warning
	}
	return finding
}
