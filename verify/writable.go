package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/facts"
	"github.com/pkgtool/pkgtool/internal/scriptlet"
	"github.com/pkgtool/pkgtool/internal/shell"
)

var rootRunsWritable = Rule{ID: "root-runs-writable", Severity: Error, check: func(p *pass) {
	if !p.Format.Installable() {
		return
	}
	checked := map[*facts.Entry]bool{}
	for _, point := range entryPoints(p) {
		if !point.asRoot {
			continue
		}
		for _, entry := range codeOf(p, point, !checked[point.Entry]) {
			for _, step := range append(ancestors(p, entry.Path), entry) {
				if !checked[step] {
					checked[step] = true
					checkWriters(p, point, step)
				}
			}
		}
	}
}}

func checkWriters(p *pass, point entryPoint, entry *facts.Entry) {
	who, evidence := otherWriter(entry), fmt.Sprintf("%s is %s", entry.Shipped, ownership(entry.File))
	if who != "" && isAdjusted(p, entry) {
		who = ""
	}
	if owner, name := scriptedOwner(p, entry); owner != "" {
		who, evidence = "user "+owner, fmt.Sprintf("an install script gives %s to %s", name, owner)
	}
	if who != "" {
		p.reportFile(entry, Finding{
			Message:  fmt.Sprintf("%s runs as root, and %s can replace code that it runs, and so become root.", point.via, who),
			Evidence: []string{evidence},
			Fix:      "Give the code and every directory above it to root, with no write for group or others; or run the service as that user.",
		})
	}
}

// chowns lists each package's changes of a user, in order.
var chowns = shared(func(p *pass) map[*facts.Package][]scriptlet.Change {
	changes := map[*facts.Package][]scriptlet.Change{}
	for _, pkg := range p.Packages {
		for _, change := range p.Made(pkg).Changes {
			if change.Kind == scriptlet.Adjusts && change.Source != "" && change.Source[0] != ':' {
				changes[pkg] = append(changes[pkg], change)
			}
		}
	}
	return changes
})

// scriptedOwner finds the last chown of an entry, and returns its user, unless that is root, and its operand.
func scriptedOwner(p *pass, entry *facts.Entry) (owner string, operand shell.Word) {
	for _, change := range slices.Backward(chowns(p)[entry.Package]) {
		user, _, _ := strings.Cut(string(change.Source), ":")
		if string(change.Path) != entry.Shipped && (!change.Recursive || !scriptlet.Covers(change.Path, entry.Shipped)) || entry.Kind == artifact.Symlink {
			continue
		}
		if user, _, _ = strings.Cut(user, "."); user == "root" || user == "0" || !shell.Word(user).Known() {
			break
		}
		return user, change.Path
	}
	return "", ""
}

// codeOf lists the shipped files that decide what an entry point executes. What
// the program itself loads is the same wherever it is run, so is listed on request.
func codeOf(p *pass, point entryPoint, withLibraries bool) []*facts.Entry {
	code := slices.DeleteFunc(slices.Clone(point.inputs), func(input *facts.Entry) bool {
		return input.Shebang == "" && !slices.Contains(strings.Fields(".py .pyz .rb .pl .js .mjs .php .sh .jar"), path.Ext(input.Path))
	})
	if point.Entry == nil {
		return code
	}
	// Whoever can write to a link's directory can point the link elsewhere.
	artifact.Resolve(func(name string) *artifact.File {
		file := p.Files().Get(name)
		if file != nil && file.Kind == artifact.Symlink && p.Get(name).Package != nil {
			code = append(code, p.Get(name))
		}
		return file
	}, point.name)
	if withLibraries {
		code = slices.Concat(code, linkedLibraries(p)[point.Entry], importableCode(p, point.Entry))
	}
	return append(code, point.Entry)
}

// otherWriter names who but root may change a file or a directory's list of files, or returns "".
func otherWriter(entry *facts.Entry) string {
	// The system's own directories keep their modes, or fall to system-dir-claimed.
	if entry.Kind == artifact.Symlink || entry.Implicit || entry.Kind == artifact.Directory && scriptlet.Shared(entry.Path) {
		return ""
	}
	// A Mac's admins, group 80, can become root anyway.
	group := account(entry.Group, entry.GID)
	trustedGroup := slices.Contains([]string{"root", "wheel", "admin", "80"}, group)
	switch owner := account(entry.Owner, entry.UID); {
	case owner != "root":
		return "user " + owner
	case entry.Kind == artifact.Directory && entry.Mode&artifact.Sticky != 0:
		return ""
	case entry.Mode&mayWrite != 0:
		return "every user"
	case entry.Mode>>3&mayWrite != 0 && !trustedGroup:
		return "group " + group
	}
	return ""
}
