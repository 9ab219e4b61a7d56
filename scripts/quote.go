package scripts

import (
	"regexp"
	"strings"

	"github.com/pkgtool/pkgtool/internal/shell"
	"github.com/pkgtool/pkgtool/recipes"
)

var plainWord = regexp.MustCompile(`^[A-Za-z0-9_@%+:,./-][A-Za-z0-9_@%+=:,./-]*$`)

// quote makes text one shell word that nothing expands.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return shell.Quote(text)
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
func expand(template recipes.Template) string {
	if text, literal := template.Literal(); literal {
		return quote(text)
	}
	var word strings.Builder
	for _, segment := range template {
		text := inDoubleQuotes.Replace(segment.Text)
		switch {
		case segment.Variable == "":
			word.WriteString(text)
		case text == "" || segment.Variable == recipes.BundleVariable:
			word.WriteString("${" + segment.Variable + "}")
		default:
			// Shells agree on quotes within braces only outside other quotes.
			word.WriteString(`"${` + segment.Variable + `:-"` + text + `"}"`)
		}
	}
	return `"` + word.String() + `"`
}
