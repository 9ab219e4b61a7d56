package recipes

import "github.com/pkgtool/pkgtool/internal/artifact"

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
	Command  artifact.Command
	Position Position
}

// Variable is one entry of an environment.
type Variable struct {
	Name  string
	Value artifact.Template
}

// Environment gives variables in the model's terms.
func Environment(variables []Variable) []artifact.Variable {
	var env []artifact.Variable
	for _, variable := range variables {
		env = append(env, artifact.Variable(variable))
	}
	return env
}
