package inventory

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/system"
)

// Unknown stands in an edited text for what only the target knows. systemd reads it as a specifier.
const Unknown = "%i"

// maxEdits bounds the edits that are followed in one view.
const maxEdits = 200

// edit is a change that an install script makes to a file in place.
type edit struct {
	file shelleval.Word
	// pattern is nil if the change is not a plain substitution.
	pattern     *regexp.Regexp
	replacement string
}

// Edited gives a file's text as the install scripts leave it, and whether every edit could be followed.
func (v *View) Edited(name string, text []byte) (edited []byte, followed bool) {
	followed = true
	for _, e := range v.edits {
		switch {
		case !e.file.Could(name) && (!e.file.Known() || v.Resolve(string(e.file)).Path != v.Resolve(name).Path) &&
			!slices.ContainsFunc(system.Spellings(name), e.file.Could):
		case e.pattern == nil || len(text)*(len(e.replacement)+1) > 16*MaxText:
			followed = false
		default:
			text = e.pattern.ReplaceAllLiteral(bytes.Clone(text), []byte(e.replacement))
		}
	}
	return text, followed
}

func (v *View) addEdits(pkg *Package) {
	seen := map[*shelleval.Command]bool{}
	for _, run := range v.simulators[pkg].Simulate(scriptlet.Scenario{Event: system.Install}) {
		for _, command := range run.Commands {
			if name := command.Name(); (name == "sed" || name == "perl") && !seen[command] && len(v.edits) < maxEdits {
				seen[command] = true
				v.edits = append(v.edits, editsOf(command)...)
			}
		}
	}
}

func editsOf(command *shelleval.Command) (edits []edit) {
	args := shelleval.Flags(command.Args[1:])
	if !args.Has('i', "in-place") {
		return nil
	}
	var scripts []shelleval.Word
	for i, arg := range args[:len(args)-1] {
		if arg == "--expression" || len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && arg[len(arg)-1] == 'e' {
			scripts = append(scripts, args[i+1])
		}
	}
	// BSD's sed takes the suffix for backups as a word of its own.
	files := slices.DeleteFunc(args.Operands("-e", "--expression"), func(word shelleval.Word) bool { return word == "" })
	if scripts == nil && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	extended := command.Name() == "perl" || args.Has('E', "regexp-extended") || args.Has('r')
	for _, file := range files {
		// A name of which nothing is known would cover every file.
		if file = command.Abs(file); len(file.String()) <= len("/*") {
			continue
		}
		for _, script := range scripts {
			pattern, replacement := substitution(script, extended)
			edits = append(edits, edit{file, pattern, replacement})
		}
	}
	return edits
}

// basicOperators are plain characters in a basic regular expression.
var basicOperators = strings.NewReplacer("(", `\(`, ")", `\)`, "{", `\{`, "}", `\}`, "+", `\+`, "?", `\?`, "|", `\|`)

// substitution reads one "s/pattern/replacement/g" that has no address, group or escape.
func substitution(script shelleval.Word, extended bool) (pattern *regexp.Regexp, replacement string) {
	if len(script) < 4 || script[0] != 's' {
		return nil, ""
	}
	parts := strings.Split(string(script[2:]), string(script[1:2]))
	if len(parts) != 3 || strings.Trim(parts[2], "g") != "" || parts[0] == "" || !shelleval.Word(parts[0]).Known() ||
		strings.Contains(parts[0], `\`) || strings.ContainsAny(parts[1], `\&$`) ||
		strings.Contains(strings.TrimSuffix(parts[0], "$"), "$") {
		return nil, ""
	}
	if !extended {
		parts[0] = basicOperators.Replace(parts[0])
	}
	pattern, _ = regexp.Compile("(?m)" + parts[0])
	if word := shelleval.Word(parts[1]); !word.Known() {
		return pattern, word.Prefix() + Unknown
	}
	return pattern, parts[1]
}
