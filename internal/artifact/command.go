package artifact

import "strings"

// Variable is one entry of an environment.
type Variable struct {
	Name  string
	Value Template
}

// Command is a program and its arguments. No shell splits or expands them.
type Command []Template

// BundleVariable is resolved at launch to the running version's real directory.
const BundleVariable = "BUNDLE"

// Template is text with variables that are resolved at launch: ${BUNDLE} and,
// in a bundle's environment, the name of the variable being set.
type Template []Segment

// Segment is literal text, or one variable.
type Segment struct {
	// Variable is empty for literal text.
	Variable string
	// Text is the literal text, or the default of an unset or empty variable.
	Text string
}

// Literal returns the text of a template that has no variables.
func (t Template) Literal() (string, bool) {
	for _, segment := range t {
		if segment.Variable != "" {
			return "", false
		}
	}
	return t.String(), true
}

// String shows the template to people.
func (t Template) String() string {
	var text strings.Builder
	for _, segment := range t {
		if segment.Variable == "" {
			text.WriteString(segment.Text)
		} else {
			text.WriteString("${" + segment.Variable + "}")
		}
	}
	return text.String()
}
