package verify

import (
	"iter"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/facts"
	"github.com/pkgtool/pkgtool/internal/linkage"
	"github.com/pkgtool/pkgtool/internal/loader"
	"github.com/pkgtool/pkgtool/internal/object"
)

var nativeRules = []Rule{archMissing, dlopenMissing, symbolMissing}

var machoRules = []Rule{
	dylibMissing, dylibHost, dylibArch, dylibTrap, rpathShadow, installNameClash, loadDuplicate, machoRejected,
	machoPlatform, macOSTooOld, signatureInvalid, libraryValidation, hostArchitectures, bundleRelocatable, notaryReady,
}

var elfRules = []Rule{
	elfInterpreter, soMissing, runpathNotInherited, originPrivileged, rpathUnsafe, symbolVersion, execStack, pageSize,
	isaLevel, libcBundled, runtimeShadow, dependsTooWeak, providesLeak,
}

var nativeCode = shared(func(p *pass) *linkage.Analysis { return linkage.Analyse(p.View) })

// use is one image within one process.
type use struct {
	run   *linkage.Run
	image *loader.Image
	entry *facts.Entry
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
func (p *pass) links() iter.Seq2[use, *loader.Link] {
	return func(yield func(use, *loader.Link) bool) {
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
func (p *pass) loadedCode() iter.Seq2[*facts.Entry, *object.Image] {
	return func(yield func(*facts.Entry, *object.Image) bool) {
		seen := map[*facts.Entry]bool{}
		for u := range p.uses() {
			if !seen[u.entry] && !yield(u.entry, u.image.Code) {
				return
			}
			seen[u.entry] = true
		}
	}
}

// reportCode is reportFile, naming the slice if the file is Mach-O.
func (p *pass) reportCode(entry *facts.Entry, finding Finding) {
	if p.OS == artifact.Darwin {
		finding.Arch = p.Arch
	}
	p.reportFile(entry, finding)
}

// searchEvidence says who asked for a library, and where the loader looked
// other than in the system's directories.
func searchEvidence(u use, link *loader.Link) []string {
	const maxShown = 6
	request := u.entry.Shipped + " needs it"
	if u.run.Main != nil && u.run.Main != u.image {
		request += ", in " + u.run.Main.File.Path
	}
	evidence := []string{request}
	for _, attempt := range link.Tried {
		if path.IsAbs(attempt.Path) {
			attempt.Path = path.Clean(attempt.Path)
		}
		routine := u.run.Format == object.FormatELF && attempt.Owner == nil && attempt.Entry != "" && attempt.File == nil
		if !routine && len(evidence) <= maxShown {
			evidence = append(evidence, "tried "+attempt.String())
		}
	}
	return evidence
}

// loadedEarlier reports whether something else in the payload links one of the
// libraries, and so may have brought it into a plugin's process.
func loadedEarlier(p *pass, libraries []*facts.Entry) bool {
	return slices.ContainsFunc(libraries, func(library *facts.Entry) bool {
		run := nativeCode(p).LoadedBy(library)
		return run != nil && run.Plugin && run.Root != library
	})
}

// looksBeyondInput reports whether a search leads to the surroundings of a tree
// or of a binary, which were not given.
func looksBeyondInput(p *pass, link *loader.Link) bool {
	anchored := strings.HasPrefix(link.Name, "@") || slices.ContainsFunc(link.Tried, func(a loader.Attempt) bool { return loader.Anchored(a.Entry) })
	return p.Format == artifact.Binary && anchored || link.Attempt(loader.Outside) != nil && link.From.Code.Kind != object.Executable
}

func beyondInput(p *pass, u use, link *loader.Link) Finding {
	finding := Finding{
		Severity: Warning,
		Message:  "This needs libraries from around its own location, beyond what was given, so they were not checked.",
		Evidence: []string{u.entry.Shipped + " needs " + link.Name},
		Fix:      "Verify a directory that holds them too.",
	}
	if p.Format == artifact.Binary {
		finding.Severity = Note
	}
	return finding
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
