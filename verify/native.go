package verify

import (
	"fmt"
	"iter"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/loadgraph"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

var nativeRules = []Rule{archMissing, dlopenMissing, symbolMissing, loadLimit}

var machoRules = []Rule{
	dylibMissing, dylibHost, dylibArch, dylibTrap, rpathShadow, installNameClash, loadDuplicate, machoRejected,
	machoPlatform, macOSTooOld, signatureInvalid, libraryValidation, hostArchitectures, bundleRelocatable, notaryReady,
}

var elfRules = []Rule{
	elfInterpreter, soMissing, runpathNotInherited, originPrivileged, rpathUnsafe, symbolVersion, execStack, pageSize,
	isaLevel, libcBundled, runtimeShadow, dependsTooWeak, providesLeak,
}

var nativeCode = shared(func(p *pass) *loadgraph.Analysis { return loadgraph.Analyse(p.View) })

var loadLimit = Rule{ID: "load-limit", Severity: Error, check: func(p *pass) {
	if nativeCode(p).TooComplex {
		p.report(p.Artifacts[0], Finding{
			Message:  "The programs, libraries and search paths combine in too many ways to follow, so no library was checked.",
			Evidence: []string{fmt.Sprintf("the limit is %d steps for the packages that install together", dynlink.MaxSteps)},
			Fix:      "Verify fewer packages at a time, or shorten the search paths.",
		})
	}
}}

// use is one image within one process.
type use struct {
	run   *loadgraph.Run
	image *dynlink.Image
	entry *inventory.Entry
}

// uses yields every image of every process, so a library comes once for each
// program that loads it.
func (p *pass) uses() iter.Seq[use] {
	return func(yield func(use) bool) {
		code := nativeCode(p)
		for _, run := range code.Runs {
			for _, image := range run.Images {
				if !yield(use{run, image, code.Entry(image.File)}) {
					return
				}
			}
		}
	}
}

// links yields every dependency in every process.
func (p *pass) links() iter.Seq2[use, *dynlink.Link] {
	return func(yield func(use, *dynlink.Link) bool) {
		for u := range p.uses() {
			for _, link := range u.image.Links {
				if !yield(u, link) {
					return
				}
			}
		}
	}
}

// loadedCode yields each file that some process loads, once.
func (p *pass) loadedCode() iter.Seq2[*inventory.Entry, *objfile.Image] {
	return func(yield func(*inventory.Entry, *objfile.Image) bool) {
		seen := map[*inventory.Entry]bool{}
		for u := range p.uses() {
			if !seen[u.entry] && !yield(u.entry, u.image.Code) {
				return
			}
			seen[u.entry] = true
		}
	}
}

// reportCode is reportFile, naming the slice if the file is Mach-O.
func (p *pass) reportCode(entry *inventory.Entry, finding Finding) {
	if p.Loader() == system.Dyld {
		finding.Arch = p.Arch
	}
	p.reportFile(entry, finding)
}

// listed joins words as a sentence does.
func listed[S ~string](words []S) string {
	var text strings.Builder
	for i, word := range words {
		switch {
		case i == 0:
		case i == len(words)-1:
			text.WriteString(" and ")
		default:
			text.WriteString(", ")
		}
		text.WriteString(string(word))
	}
	return text.String()
}
