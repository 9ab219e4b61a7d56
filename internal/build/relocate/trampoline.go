package relocate

import (
	"path"
	"regexp"
	"strings"

	"github.com/pkgtool/pkgtool/internal/text/shquote"
)

// trampoline writes the sh that starts a script's interpreter by a relative
// path, which a shebang cannot do.
type trampoline struct {
	// interpreter is relative to the script's real directory.
	interpreter string
	arguments   []string
}

// scriptDir expands to the script's directory, with every symlink resolved. So a
// script reached through "current" stays with the version that it started in.
// It runs in a subshell to leave the environment alone, and does without
// "readlink -f", which macOS lacked before 12.3.
const scriptDir = `"$(case $0 in (/*) p=$0;; (*) p=./$0;; esac; ` +
	`while [ -h "$p" ]; do t=$(command -p readlink "$p") || exit; case $t in (/*) p=$t;; (*) p=${p%/*}/$t;; esac; done; ` +
	`cd -P "${p%/*}/" && pwd -P)"/`

func (t trampoline) exec(script string) string {
	words := []string{"exec", scriptDir + shquote.Word(t.interpreter)}
	for _, argument := range t.arguments {
		words = append(words, shquote.Word(argument))
	}
	return strings.Join(append(words, script, `"$@"`), " ") + "\n"
}

var (
	knownLanguage = regexp.MustCompile(`^(python|pypy|perl|ruby|node)w?[0-9.]*[dmtu]*$`)
	// encodingLine is PEP 263's pattern. It counts only on the first two lines.
	encodingLine = regexp.MustCompile(`^[ \t\f]*(#.*?coding[:=][ \t]*[-\w.]+.*\n)`)
)

// inPlace gives lines that sh runs and the script's own language passes over,
// if that language is known. They replace the shebang, and so many bytes of the rest.
func (t trampoline) inPlace(rest string) (preamble string, replaced int, fits bool) {
	const start = "#!/bin/sh\n"
	match := knownLanguage.FindStringSubmatch(path.Base(t.interpreter))
	if match == nil {
		return "", 0, false
	}
	switch language := match[1]; language {
	case "perl", "ruby":
		// With -x, both skip to a shebang that names them.
		line := strings.Join(append([]string{"#!" + language}, t.arguments...), " ")
		return start + t.exec(`-x "$0"`) + line + "\n", 0, true
	case "node":
		// A comment to JavaScript, and to sh a directory that fails to run.
		return start + "// 2>/dev/null || " + t.exec(`"$0"`), 0, true
	}
	var encoding string
	if match := encodingLine.FindStringSubmatch(rest); match != nil {
		encoding, replaced = match[1], len(match[0])
	}
	// Python skips a form feed and sees a comment, so the docstring and any
	// "from __future__" still come first. To sh, it is a name that cannot run.
	return start + encoding + "\f#/ 2>/dev/null || " + t.exec(`"$0"`), replaced, true
}

// beside gives a whole wrapper for a script of any language, which moves to another name.
func (t trampoline) beside(name string) string {
	return "#!/bin/sh\n" + t.exec(scriptDir+shquote.Word(name))
}
