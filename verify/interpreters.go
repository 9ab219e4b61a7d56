package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

var interpreterMissing = Rule{ID: "interpreter-missing", Severity: Error, check: func(p *pass) {
	points := map[*inventory.Entry]entryPoint{}
	for _, point := range entryPoints(p) {
		if point.Entry != nil && point.Shebang != "" && !points[point.Entry].certain {
			points[point.Entry] = point
		}
	}
	for _, entry := range p.Entries {
		point := points[entry]
		if entry.Shebang == "" || !entry.Mode.Executable() || isSample(entry.Path) && !point.certain {
			continue
		}
		finding, faulty := judgeShebang(p, entry, point)
		if !faulty {
			continue
		}
		// Modules often have the bit and the line, and are only ever imported.
		if dir := path.Base(path.Dir(entry.Path)); !point.certain && dir != "bin" && dir != "sbin" && dir != "libexec" {
			finding.Severity = Warning
		}
		finding.Evidence = []string{entry.Shipped + " starts with " + entry.Shebang}
		p.reportFile(entry, finding)
	}
}}

func judgeShebang(p *pass, script *inventory.Entry, point entryPoint) (finding Finding, faulty bool) {
	words := shelleval.Shebang([]byte(strings.TrimSuffix(script.Shebang, "\r")))
	if len(words) == 0 || strings.HasPrefix(words[0], "[") {
		return finding, false
	}
	program := words[0]
	switch {
	// Perl's options, unlike an interpreter's name, may end in a carriage return.
	case strings.HasSuffix(script.Shebang, "\r") && (len(words) == 1 || path.Base(program) != "perl"):
		return Finding{
			Message: "The script has Windows line endings, " +
				"so the carriage return becomes part of its \"#!\" line and it does not start.",
			Fix: "Save it with Unix line endings.",
		}, true
	case path.IsAbs(program) && (p.Find(program) != nil || isMade(p, program)):
		return finding, false
	case isBuildPath(program) || shippedTail(p, script, program) != nil:
		finding.Message = fmt.Sprintf(
			"The script's interpreter is %s, a path from the build machine, so it starts nowhere else.", program)
		finding.Fix = "Name the installed interpreter. In a bundle, `bundle.relocate: true` does that."
		// A tree may yet be installed at that path, or be relocated as it is packaged.
		if !p.System.Installs() && shippedTail(p, script, program) != nil {
			finding.Severity = Warning
		}
		return finding, true
	case !p.System.Installs(), point.Entry == nil && !isOwnPath(p, script.Package, program),
		p.System.Base.HasInterpreter(program):
		return finding, false
	case !path.IsAbs(program) && p.LookPath(slices.Concat(point.searchPath, inventory.CommandDirs), program) != "":
		return finding, false
	}
	return absentInterpreter(p, script, program, point.service != nil)
}

func absentInterpreter(p *pass, script *inventory.Entry, program string, sureToRun bool) (Finding, bool) {
	var finding Finding
	name, answer := path.Base(program), needsFor(p, script.Package, sureToRun).program(program)
	fromSystem := !path.IsAbs(program) || system.IsProgramDir(path.Dir(program))
	_, inBundle := p.Bundle(program)
	// Without a table, a named dependency is the only way to declare an interpreter.
	if !inBundle && p.System.Relations.Supported &&
		(answer.there() || fromSystem && answer.ByRule && len(answer.Unseen) > 0) {
		return finding, false
	}
	finding.Message = fmt.Sprintf("The script's interpreter, %s, is not shipped, not declared as a dependency and "+
		"not part of the base system, so it does not start on a minimal machine.", program)
	finding.Fix = "Depend on the interpreter's package, or name one that you ship."
	if answer.Package != "" {
		finding.Fix = fmt.Sprintf("Depend on `%s`, or name an interpreter that you ship.", answer.Package)
	}
	switch {
	case p.OS == artifact.Darwin && name == "python3" && fromSystem:
		finding.Severity = Warning
		finding.Message = "On a Mac without the developer tools, " +
			"python3 is only a stub that offers to install them, so the script does not start."
		finding.Fix = "Ship a Python, and name it."
	case !p.System.Relations.Supported:
		finding.Fix = "Name an interpreter that you ship."
	// An unseen dependency may bring it, and a script that could not be followed may link it.
	case !inBundle && len(answer.Unseen) > 0, p.Made(script.Package).Opaque:
		finding.Severity = Warning
	}
	return finding, true
}

// shippedTail finds what a path of another machine means here: the file that its
// last parts lead to, from the top of the tree or bundle that holds the referrer.
func shippedTail(p *pass, referrer *inventory.Entry, name string) *inventory.Entry {
	if !path.IsAbs(name) || withinAny(name, "/bin", "/sbin", "/usr", "/lib", "/System", "/Library") {
		return nil
	}
	root := "/"
	if bundle, inBundle := p.Bundle(referrer.Path); inBundle {
		root = bundle.Dist()
	} else if p.System.Installs() {
		return nil
	}
	dir, file := path.Split(name)
	return p.Find(path.Join(root, path.Base(dir), file))
}
