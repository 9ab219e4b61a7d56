package artifact

import "strings"

// DebFields holds what only a deb has.
type DebFields struct {
	// Arch, if set, is written in place of dpkg's name for the package's Arch.
	Arch        string
	ArchVariant string
	// Fields are the control fields that the model has no other place for.
	Fields   []ControlField
	Triggers []Trigger
	// Shlibs names the libraries that a read package says it provides, each as "NAME VERSION".
	Shlibs []string
	// UnlistedDirs are the directories that a read payload puts something into without listing them first.
	UnlistedDirs []string
	// AbsentConffiles are listed as conffiles, but are not in the payload.
	AbsentConffiles []string
}

// ControlField is one field of a deb's control file.
type ControlField struct {
	Name  string
	Value string
}

// Trigger is one line of a deb's triggers file.
type Trigger struct {
	// Directive is spelled as dpkg does: "interest", "activate-noawait".
	Directive string
	Name      string
}

// IsInterest reports whether the line has the package's postinst run when the trigger fires.
func (t Trigger) IsInterest() bool { return strings.HasPrefix(t.Directive, "interest") }

// RPMFields holds what only an rpm has.
type RPMFields struct {
	// Arch, if set, is written in place of rpm's name for the package's Arch.
	Arch      string
	BuildHost string
	Group     string
	Summary   string
	Packager  string
	Prefixes  []string
	// SignedWithEdDSA is set by a reader. rpm 4.14 and older cannot check such a signature.
	SignedWithEdDSA bool
	// Features are what a read package requires of rpm itself, such as "LargeFiles".
	Features []string
	// Digests holds the start of each regular file's digest, by which rpm tells whether two packages can share it.
	Digests map[string]uint64
}
