package scripts

import (
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/text/shquote"
)

// isPlainWord reports whether neither a shell nor systemd would split or expand text.
func isPlainWord(text string) bool {
	return text != "" && text[0] != '=' && !strings.ContainsFunc(text, func(r rune) bool {
		return wordLength(string(r)) == 0 && !strings.ContainsRune("@%+=:,./-", r)
	})
}

// quote makes text one shell word that nothing expands.
func quote(text string) string {
	if isPlainWord(text) {
		return text
	}
	return shquote.Word(text)
}

// call gives a command whose arguments are taken as typed.
func call(command string, arguments ...string) string {
	for _, argument := range arguments {
		command += " " + quote(argument)
	}
	return command
}

var inDoubleQuotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`")

// expand makes a template one shell word, in which only its variables expand.
func expand(template artifact.Template) string {
	if text, literal := template.Literal(); literal {
		return quote(text)
	}
	var word strings.Builder
	for _, segment := range template {
		text := inDoubleQuotes.Replace(segment.Text)
		switch {
		case segment.Variable == "":
			word.WriteString(text)
		case text == "" || segment.Variable == artifact.BundleVariable:
			word.WriteString("${" + segment.Variable + "}")
		default:
			// Shells agree on quotes within braces only outside other quotes.
			word.WriteString(`"${` + segment.Variable + `:-"` + text + `"}"`)
		}
	}
	return `"` + word.String() + `"`
}
