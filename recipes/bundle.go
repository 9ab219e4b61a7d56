package recipes

import "strings"

// Bundle is a self-contained tree, installed under a versioned prefix.
type Bundle struct {
	Src         Source     `key:"src,required" doc:"A directory or a tar archive."`
	Strip       int        `key:"strip_components" doc:"How many leading directories of src to drop, as tar does."`
	Prefix      string     `key:"prefix" doc:"Where the versions are kept. The default is /opt/<name>."`
	Exclude     []string   `key:"exclude" doc:"Patterns, relative to src, of what to leave out."`
	Keep        int        `key:"keep" default:"2" doc:"How many versions stay on disk, besides any still in use."`
	Relocate    bool       `key:"relocate" doc:"Repair build-machine paths in shebangs and Mach-O load commands."`
	MigrateFrom string     `key:"migrate_from" doc:"Where an earlier, ordinary package kept the tree."`
	Env         []Variable `key:"env,named" doc:"Variables that every launcher sets."`
	// Commands is empty once loaded: they move to the top-level Package.
	Commands []Launcher `key:"commands,named" doc:"Launchers on PATH, by name."`
}

// Launcher is a command on PATH that starts a program of the bundle.
type Launcher struct {
	Name string
	// Command's first word is relative to the bundle, unless it starts with "/" or ${BUNDLE}.
	Command  Command
	Position Position
}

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
// in bundle.env, the name of the variable being set.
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
