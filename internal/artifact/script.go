package artifact

// ScriptKind says when the package manager runs a script.
type ScriptKind string

// A pkg has only the first two kinds.
const (
	PreInstall  ScriptKind = "preinstall"
	PostInstall ScriptKind = "postinstall"
	PreRemove   ScriptKind = "preremove"
	PostRemove  ScriptKind = "postremove"

	RPMPreTrans  ScriptKind = "pretrans"
	RPMPostTrans ScriptKind = "posttrans"
	RPMVerify    ScriptKind = "verify"
	RPMTrigger   ScriptKind = "trigger"

	DebConfig    ScriptKind = "config"
	DebTemplates ScriptKind = "templates"
	DebRules     ScriptKind = "rules"

	// PkgHelper is any other file in a pkg's Scripts archive.
	PkgHelper ScriptKind = "helper"
)

// Script is a maintainer script.
type Script struct {
	Kind ScriptKind
	// Name is what the format calls it: "postinst", "%post", "postinstall".
	// A writer needs it only for a PkgHelper.
	Name string
	// Interpreter is rpm's program and arguments, such as "/bin/sh" or "<lua>".
	// The other formats go by the body's first line.
	Interpreter []string
	// Mode holds the permission bits that a reader found, in a deb or pkg.
	Mode Mode
	Body []byte
}

// Script finds the package's script of a kind.
func (p *Package) Script(kind ScriptKind) (Script, bool) {
	for _, script := range p.Scripts {
		if script.Kind == kind {
			return script, true
		}
	}
	return Script{}, false
}
