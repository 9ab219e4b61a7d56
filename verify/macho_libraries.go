package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// dylibFault is why a link fails. Each cause belongs to one rule.
type dylibFault int

const (
	dylibFine dylibFault = iota
	dylibAbsent
	dylibOnHost
	dylibOtherArch
	dylibOtherPlatform
	dylibIsTrap
)

func diagnoseDylib(p *pass, link *dynlink.Link) dylibFault {
	damaged := link.Attempt(dynlink.NotLibrary)
	switch {
	case !link.Missing(), damaged != nil && nativeCode(p).Entry(damaged.File).Err != nil:
		return dylibFine
	case link.Attempt(dynlink.WrongArch) != nil:
		return dylibOtherArch
	case link.Attempt(dynlink.WrongPlatform) != nil:
		return dylibOtherPlatform
	case system.MacOSLibrary(link.Name) == system.Trap:
		return dylibIsTrap
	case hostAttempt(link) != nil:
		return dylibOnHost
	}
	return dylibAbsent
}

// hostAttempt finds where a link expects add-on software to supply it. A
// build directory among other rpaths is only a leftover.
func hostAttempt(link *dynlink.Link) *dynlink.Attempt {
	ownSearch := slices.ContainsFunc(link.Tried, func(a dynlink.Attempt) bool { return dynlink.Anchored(a.Entry) })
	for i, attempt := range link.Tried {
		if dynlink.Anchored(attempt.Entry) || dynlink.Anchored(link.Name) || !path.IsAbs(attempt.Path) {
			continue
		}
		owner := system.MacDirOwner(attempt.Path)
		if leftover := owner == system.BuildMachine || owner == system.Xcode; owner != "" && (!leftover || !ownSearch) {
			return &link.Tried[i]
		}
	}
	return nil
}

var dylibHost = Rule{ID: "dylib-host", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	for u, link := range p.links() {
		if diagnoseDylib(p, link) != dylibOnHost {
			continue
		}
		host := hostAttempt(link).Path
		finding := Finding{
			Message: fmt.Sprintf("This loads %s, which exists only on Macs with %s. On any other it fails to load.",
				host, system.MacDirOwner(host)),
			Evidence: searchEvidence(u, link),
			Fix: fmt.Sprintf("Ship %s in the bundle and set `bundle.relocate: true`, or link it statically.",
				path.Base(host)),
		}
		if link.Weak {
			finding.Severity = Warning
			finding.Message = fmt.Sprintf("This loads %s if the Mac has it, from %s, "+
				"so it behaves differently from one Mac to the next.", host, system.MacDirOwner(host))
		}
		p.reportCode(u.entry, finding)
	}
}}

var dylibArch = Rule{ID: "dylib-arch", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	for u, link := range p.links() {
		if diagnoseDylib(p, link) != dylibOtherArch {
			continue
		}
		library := nativeCode(p).Entry(link.Attempt(dynlink.WrongArch).File)
		finding := Finding{
			Message: fmt.Sprintf("This library has only %s code, so the %s code that needs it fails to load: "+
				"one process cannot mix architectures.",
				listed(library.Object.Archs()), p.Arch),
			Evidence: []string{fmt.Sprintf("%s needs %s", u.entry.Shipped, link.Name)},
			Fix:      fmt.Sprintf("Ship the library with a slice for %s too.", p.Arch),
		}
		if link.Weak {
			finding.Severity = Warning
			finding.Message = fmt.Sprintf("This library has only %s code, "+
				"so the %s code that links it weakly runs without it.", listed(library.Object.Archs()), p.Arch)
		}
		p.reportCode(library, finding)
	}
}}

var dylibTrap = Rule{ID: "dylib-trap", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	for u, link := range p.links() {
		if diagnoseDylib(p, link) == dylibIsTrap {
			p.reportCode(u.entry, Finding{
				Message: fmt.Sprintf("This links %s, "+
					"which since macOS 10.15 does nothing but abort the program that loads it.", link.Name),
				Evidence: []string{u.entry.Shipped + " has a load command for it"},
				Fix:      "Ship your own OpenSSL, and link against that.",
			})
		}
	}
	for _, entry := range p.Entries {
		if entry.Modules == nil {
			continue
		}
		for _, member := range entry.Modules.Traps {
			if isSample(entry.Path) || isSample(member) {
				continue
			}
			p.reportFile(entry, Finding{
				Severity: Warning,
				Message: "This asks ctypes' find_library for OpenSSL. " +
					"On macOS the answer is the system's unversioned library, which aborts the program that loads it.",
				Evidence: []string{strings.TrimSuffix(entry.Shipped+": "+member, ": ")},
				Fix:      "Ship your own OpenSSL, and load it by its full path.",
			})
		}
	}
}}

var dylibMissing = Rule{ID: "dylib-missing", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	for u, link := range p.links() {
		if found := link.Attempt(dynlink.Found); found != nil && found.Folded {
			p.reportCode(u.entry, Finding{
				Severity: Warning,
				Message: fmt.Sprintf("%s is found only by ignoring case, "+
					"so this fails to load from a case-sensitive volume.", link.Name),
				Evidence: []string{found.Path + " ships as " + found.File.Path},
				Fix:      "Spell the file's name as the load command does.",
			})
		}
		if link.Weak || diagnoseDylib(p, link) != dylibAbsent {
			continue
		}
		if finding, faulty := absentDylib(p, u, link); faulty {
			p.reportCode(u.entry, finding)
		}
	}
}}

func absentDylib(p *pass, u use, link *dynlink.Link) (Finding, bool) {
	leaf := path.Base(link.Name)
	finding := Finding{
		Message:  fmt.Sprintf("dyld cannot find %s, so this fails to load.", link.Name),
		Evidence: searchEvidence(u, link),
		Fix:      fmt.Sprintf("Ship %s at one of the paths tried, or correct the load command or rpath.", leaf),
	}
	elsewhere := nativeCode(p).Named(leaf)
	if len(elsewhere) > 0 {
		finding.Evidence = append(finding.Evidence, "it ships as "+elsewhere[0].Shipped)
		finding.Fix = "Make the load command or an rpath lead to the shipped file; `bundle.relocate: true` does that."
	}
	ownSearch := slices.ContainsFunc(link.Tried, func(a dynlink.Attempt) bool {
		return a.Outcome == dynlink.Absent && dynlink.Anchored(a.Entry)
	})
	chainDependent := u.run.Plugin && !path.IsAbs(link.Name) && !strings.HasPrefix(link.Name, "@loader_path")
	role := system.RoleOf(leaf)
	switch reason := system.WhyLacking(link.Name); {
	case reason != "":
		finding.Message = fmt.Sprintf("This needs %s from the system, but %s, so this fails to load.", link.Name, reason)
		finding.Fix = "Ship your own copy, and link against that."
	case assumedPrefix(p, link, elsewhere) != "":
		return onlyAtPrefix(assumedPrefix(p, link, elsewhere), u, link), true
	case looksBeyondInput(p, link) && len(elsewhere) == 0:
		return beyondInput(p, u, link), true
	case chainDependent && role == system.Runtime:
		return finding, false
	case chainDependent && (loadedEarlier(p, elsewhere) || !u.run.HostKnown && (len(elsewhere) > 0 || !ownSearch)):
		finding.Severity = Warning
		finding.Message = fmt.Sprintf(
			"This loads only if the program that opens it has already loaded %s, or has an rpath to it.", link.Name)
	}
	return finding, true
}
