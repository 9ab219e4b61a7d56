package verify

import (
	"bytes"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dropin"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

var (
	fileIgnored = Rule{ID: "file-ignored", Severity: Error, check: eachDropIn(checkIgnored)}
	pathMissing = Rule{ID: "path-missing", Severity: Error, check: eachDropIn(checkMentions)}
)

// dropIn is a file that a package leaves for one of the system's tools.
type dropIn struct {
	*dropin.Dir
	// entry is what lies in the directory, and file what that leads to.
	entry, file *inventory.Entry
}

// setAside matches the names that are given to files so that tools pass over them.
var setAside = regexp.MustCompile(`(?i)^\.|readme|\.(example|sample|dist|default|template|disabled|off|in|md|txt)$`)

var dropIns = shared(func(p *pass) map[*inventory.Package][]dropIn {
	found := map[*inventory.Package][]dropIn{}
	for _, entry := range p.Entries {
		if entry.Kind == artifact.Directory {
			continue
		}
		for _, dir := range dropin.For(entry.Path) {
			if file := p.Find(entry.Path); file != nil && file.Kind == artifact.Regular && file.Role != artifact.Ghost &&
				(dir.Only == "" || dir.Only == p.Format) && !setAside.MatchString(path.Base(entry.Path)) {
				found[entry.Package] = append(found[entry.Package], dropIn{dir, entry, file})
			}
		}
	}
	return found
})

func eachDropIn(check func(*installed, dropIn)) func(*pass) {
	return func(p *pass) {
		eachPackage(func(s *installed) {
			for _, in := range dropIns(p)[s.Package] {
				check(s, in)
			}
		})(p)
	}
}

func checkIgnored(s *installed, in dropIn) {
	ignored := func(why, fix string) {
		s.flag(Finding{
			Severity: errorIf(!s.Made().Opaque && !s.isLeftover(in)), Paths: []string{in.entry.Shipped}, Fix: fix,
			Message:  fmt.Sprintf("This file has no effect: %s ignores it, because %s.", in.Tool, why),
			Evidence: []string{fmt.Sprintf("%s is %s", in.file.Shipped, ownership(in.file.File))},
		})
	}
	text, followed := s.view.Edited(in.file.Path, in.file.Text())
	switch readable := in.ReadsName(path.Base(in.entry.Path)); {
	case !readable && s.isUsedOtherwise(in):
	case !readable && in.Suffixes != nil:
		ignored("its name does not end in "+in.Suffixes[0], "Rename it.")
	case !readable:
		ignored("of its name", "Use only letters, digits, `_` and `-` in the name: no dot.")
	case in.Refuses != nil && followed && in.Refuses.Match(text) && !s.isUsedOtherwise(in):
		ignored(in.Because, "Correct that.")
	case in.FinalNewline && followed && len(text) > 0 && !endsItsLastEntry(text):
		ignored("its last line has no line end", "End the file with a newline.")
	case s.Made().Adjusts(in.file.Shipped):
	case in.RootOwned && account(in.file.Owner, in.file.UID) != "root":
		ignored("root does not own it", "Ship it as root's.")
	// mode-unusable reports a command that cannot be run.
	case in.file.Shebang != "" && slices.Contains(inventory.CommandDirs, path.Dir(in.entry.Path)):
	case in.file.Mode&in.Forbidden != 0 || in.file.Mode&in.Required != in.Required:
		mode := in.file.Mode&^in.Forbidden | in.Required
		if mode&0o100 != 0 {
			mode |= 0o055
		}
		ignored("of its mode", fmt.Sprintf("Give it mode %s.", mode))
	}
}

// isLeftover reports whether a misnamed fragment lies beside one of the package's that is read, and may do its job.
func (s *installed) isLeftover(in dropIn) bool {
	return slices.Equal(in.Suffixes, []string{".conf"}) && !in.ReadsName(path.Base(in.entry.Path)) &&
		slices.ContainsFunc(s.view.Entries, func(other *inventory.Entry) bool {
			return other.Package == s.Package && path.Dir(other.Path) == path.Dir(in.entry.Path) &&
				in.ReadsName(path.Base(other.Path))
		})
}

func endsItsLastEntry(text []byte) bool {
	last := bytes.TrimSpace(text[bytes.LastIndexByte(text, '\n')+1:])
	return len(last) == 0 || last[0] == '#'
}

// isUsedOtherwise reports whether a script, or another file for the system's tools, names the file.
func (s *installed) isUsedOtherwise(in dropIn) bool {
	base := path.Base(in.entry.Path)
	return slices.ContainsFunc(s.commands(system.Install), func(at site) bool {
		copies := slices.Contains([]string{"cp", "mv", "ln", "install", "cat", "sed", "systemctl"}, at.Name())
		return copies && slices.ContainsFunc(at.Args[1:],
			func(arg shelleval.Word) bool { return arg.Could(in.entry.Shipped) })
	}) || slices.ContainsFunc(s.view.Entries, func(other *inventory.Entry) bool {
		return other != in.entry && (other.Kind == artifact.Symlink && path.Base(other.LinkTarget) == base ||
			bytes.Contains(other.Text(), []byte(in.entry.Shipped)))
	})
}

func checkMentions(s *installed, in dropIn) {
	text, followed := s.view.Edited(in.file.Path, in.file.Text())
	if !followed || !in.ReadsName(path.Base(in.entry.Path)) {
		return
	}
	for _, mention := range in.Mentions {
		values, lines := mention.Values(text)
		for i, value := range values[:min(len(values), maxScriptFindings)] {
			missing, fix := s.missingFrom(mention, value)
			if missing == "" || strings.ContainsAny(missing, "%$*") {
				continue
			}
			s.flag(Finding{
				Severity: errorIf(!s.Made().Opaque && !s.runsOwnProgram()), Paths: []string{in.entry.Shipped}, Fix: fix,
				Message: fmt.Sprintf("This file sends %s to %s, which neither the package nor a dependency has, "+
					"and no script makes.", in.Tool, missing),
				Evidence: []string{fmt.Sprintf("%s: %s", in.entry.Shipped, lines[i])},
			})
		}
	}
}

var usualPath = []string{"/usr/bin", "/usr/sbin", "/usr/local/bin", "/usr/local/sbin", "/usr/games"}

// missingFrom names what a setting's value needs and is sure not to find, or returns "".
func (s *installed) missingFrom(mention dropin.Mention, value string) (missing, fix string) {
	const ship = "Ship it, depend on the package that has it, or correct the path."
	switch mention.Kind {
	case dropin.Program:
		return s.missingProgram(commandWords(value), mention.SearchPath), ship
	case dropin.Shell:
		for _, command := range shelleval.Follow(s.view.Format, s.files, []string{"/bin/sh", "-c", value}, nil).Commands {
			// What a shipped script goes on to run is not this file's doing.
			if lacked := s.lackedBy(command); len(lacked) > 0 && command.File == "" {
				return lacked[0], ship
			}
		}
	case dropin.File:
		if s.lacks(path.Clean(value)) {
			return value, ship
		}
	case dropin.Unit:
		if s.locateUnit(value) == absent {
			return "the unit " + value, ship
		}
	case dropin.User, dropin.Group:
		kind := map[dropin.Kind]string{dropin.User: "user", dropin.Group: "group"}[mention.Kind]
		if s.locateAccount(kind, value) == absent {
			return "the " + kind + " " + value, "Create it, or correct the name."
		}
	}
	return "", ""
}

var commandWord = regexp.MustCompile(`"[^"]*"|'[^']*'|(?:\\ |\S)+`)

// commandWords splits a command line that no shell reads.
func commandWords(line string) []string {
	words := commandWord.FindAllString(line, -1)
	for i, word := range words {
		words[i] = strings.NewReplacer(`\\ `, " ", `\ `, " ", `\s`, " ").Replace(strings.Trim(word, `"'`))
	}
	return words
}

func (s *installed) missingProgram(words, searchPath []string) string {
	for len(words) > 1 && (path.Base(words[0]) == "env" || strings.Contains(words[0], "=")) {
		words = words[1:]
	}
	if len(words) == 0 || strings.HasPrefix(words[0], "-") {
		return ""
	}
	if searchPath == nil {
		searchPath = usualPath
	}
	// A relative path starts from a directory that another setting gives.
	if program := words[0]; (path.IsAbs(program) || !strings.Contains(program, "/")) &&
		s.locateProgram(program, searchPath) == absent {
		return program
	}
	script := string(scriptlet.ScriptOperand(path.Base(words[0]), shelleval.Words(words[1:])))
	if path.IsAbs(script) && s.lacks(script) {
		return script
	}
	return ""
}
