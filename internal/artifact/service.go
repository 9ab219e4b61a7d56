package artifact

import (
	"strings"
	"time"
)

// Service is a program that the system's service manager runs. The planner fills it
// in for no manager in particular, and it is then rendered as a unit or a plist. A
// reader fills in none: it leaves those files in the payload, as it found them.
type Service struct {
	Name        string
	Description string
	// Command starts with a launcher's name or an absolute path. It is empty only beside a Definition.
	Command Command
	// User is spelled as in the recipe, with no prefix that the system adds.
	User       string
	Env        []Variable
	EnvFile    string
	WorkingDir Template

	// Start enables and starts it on a first install.
	Start   bool
	Restart Restart
	// Rollback goes back to the last good version if a new one fails its trial.
	Rollback    bool
	StopTimeout time.Duration
	// Health exits 0 while the service works, and Busy while it must not be restarted.
	Health, Busy Probe
	// StableFor is how long a new version must stay up and healthy to count as good.
	StableFor time.Duration

	// Definition, if set, is a whole unit or plist to ship in place of a generated one.
	Definition *Resource
	// Directives are added to a generated unit, and Properties to a generated plist.
	Directives []Directive
	Properties []Property
}

// IsTemplate reports whether the service runs as instances, as a systemd template does.
func (s *Service) IsTemplate() bool { return IsTemplateName(s.Name) }

// IsTemplateName reports whether a service of this name is a template.
func IsTemplateName(name string) bool { return strings.HasSuffix(name, "@") }

// Probe asks a running service a question.
type Probe struct {
	// Command is empty if there is nothing to ask.
	Command Command
	// Timeout is how long to wait for the wanted answer. It is set even with no
	// command, because an earlier version's probe may be run under it.
	Timeout time.Duration
}

// Given reports whether there is a command.
func (p Probe) Given() bool { return len(p.Command) > 0 }

// Restart says what an upgrade does to a running service.
type Restart string

// The kinds of Restart.
const (
	RestartAuto     Restart = "auto"
	RestartDeferred Restart = "deferred"
	RestartNever    Restart = "never"
)

// Directive is one line of a unit, in systemd's own syntax.
type Directive struct {
	// Section is "Unit", "Service" or "Install".
	Section string
	// Name repeats for each value of a list.
	Name  string
	Value string
}

// PropertyKind is the name of a plist element.
type PropertyKind string

// The kinds of Property.
const (
	PropertyString  PropertyKind = "string"
	PropertyInteger PropertyKind = "integer"
	PropertyBool    PropertyKind = "bool"
	PropertyArray   PropertyKind = "array"
	PropertyDict    PropertyKind = "dict"
)

// Property is a value in a plist. Kind says which field holds it.
type Property struct {
	// Key is empty for an element of an array.
	Key     string
	Kind    PropertyKind
	Text    string
	Integer int64
	Bool    bool
	// Children belong to an array or a dict.
	Children []Property
}
