package verify

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

var rootRunsWritable = Rule{ID: "root-runs-writable", Severity: Error, check: func(p *pass) {
	if !p.System.Installs() {
		return
	}
	checked := map[*inventory.Entry]bool{}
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

func checkWriters(p *pass, point entryPoint, entry *inventory.Entry) {
	who, evidence := otherWriter(entry), fmt.Sprintf("%s is %s", entry.Shipped, ownership(entry.File))
	if who != "" && isAdjusted(p, entry) {
		who = ""
	}
	if writer, how := scriptedWriter(p, entry); writer != "" {
		who, evidence = writer, how
	}
	if who != "" {
		p.reportFile(entry, Finding{
			Message:  fmt.Sprintf("%s runs as root, and %s can replace code that it runs, and so become root.", point.via, who),
			Evidence: []string{evidence},
			Fix: "Give the code and every directory above it to root, with no write for group or others; " +
				"or run the service as that user.",
		})
	}
}

// adjustments lists each package's changes of a user or a mode, in order.
var adjustments = shared(func(p *pass) map[*inventory.Package][]scriptlet.Change {
	changes := map[*inventory.Package][]scriptlet.Change{}
	for _, pkg := range p.Packages {
		for _, change := range p.Made(pkg).Changes {
			if change.Kind == scriptlet.Adjusts && (change.Mode != "" || change.Source != "" && change.Source[0] != ':') {
				changes[pkg] = append(changes[pkg], change)
			}
		}
	}
	return changes
})

// lastAdjustments finds the last chown and the last chmod of an entry. Either may be zero.
func lastAdjustments(p *pass, entry *inventory.Entry) (chown, chmod scriptlet.Change) {
	for _, change := range adjustments(p)[entry.Package] {
		switch {
		case entry.Kind == artifact.Symlink:
		case string(change.Path) != entry.Shipped && (!change.Recursive || !scriptlet.Covers(change.Path, entry.Shipped)):
		case change.Mode != "":
			chmod = change
		default:
			chown = change
		}
	}
	return chown, chmod
}

// scriptedWriter names who but root the install scripts let change an entry, or returns "".
func scriptedWriter(p *pass, entry *inventory.Entry) (who, evidence string) {
	chown, chmod := lastAdjustments(p, entry)
	user, _, _ := strings.Cut(string(chown.Source), ":")
	switch user, _, _ = strings.Cut(user, "."); {
	case opensToAll.MatchString(string(chmod.Mode)):
		return "every user", fmt.Sprintf("an install script runs chmod %s on %s", chmod.Mode, chmod.Path)
	case user != "" && user != "root" && user != "0" && shelleval.Word(user).Known():
		return "user " + user, fmt.Sprintf("an install script gives %s to %s", chown.Path, user)
	}
	return "", ""
}

// opensToAll matches the modes that end by letting others write, with no sticky bit.
var opensToAll = regexp.MustCompile(`^(0*[246]?[0-7]{2}[2367]|(.*,)?[ug]*[ao][ugoa]*[+=][rxX]*w[rxX]*)$`)

// codeOf lists the shipped files that decide what an entry point executes. What
// the program itself loads is the same wherever it is run, so is listed on request.
func codeOf(p *pass, point entryPoint, withLibraries bool) []*inventory.Entry {
	code := slices.DeleteFunc(slices.Clone(point.inputs), func(input *inventory.Entry) bool {
		return input.Shebang == "" &&
			!slices.Contains(strings.Fields(".py .pyz .rb .pl .js .mjs .php .sh .jar"), path.Ext(input.Path))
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
func otherWriter(entry *inventory.Entry) string {
	// The system's own directories keep their modes, or fall to system-dir-claimed.
	if entry.Kind == artifact.Symlink || entry.Implicit ||
		entry.Kind == artifact.Directory && scriptlet.Shared(entry.Path) {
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
