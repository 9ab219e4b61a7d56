// Package unitfile reads systemd units and launchd plists into the same plain
// facts: what runs, as whom, and in which environment.
package unitfile

import (
	"path"
	"slices"
	"strings"
)

// Manager is the system that runs a service.
type Manager string

// The managers.
const (
	Systemd Manager = "systemd"
	Launchd Manager = "launchd"
)

// Service is one unit with its drop-ins applied, or one launchd job.
type Service struct {
	Manager Manager
	// Name is the unit's name, such as "acme.service", or the job's label.
	Name        string
	Path        string
	Description string
	// PerUser marks a user unit or a LaunchAgent, which runs as whoever logs in.
	PerUser bool

	// User is empty for root.
	User, Group         string
	SupplementaryGroups []string
	// DynamicUser has systemd make up the user for as long as the service runs.
	DynamicUser bool

	Commands   []Command
	Env        map[string]string
	WorkingDir string
	// Remapped means that the service sees other files than the host does.
	Remapped bool
	// Conditions are the tests whose failure has the service skipped, or keeps it from being started.
	Conditions []Condition
	// Needs are the paths without which the manager cannot set up its commands.
	Needs []Need
	// Makes lists the directories that the manager creates for it, and gives to its user.
	Makes []string
	// PIDFile is set if the manager waits for the service to write that file.
	PIDFile string
	// ReadOnly lists the directories that its sandbox makes so, apart from what is in Writable or Makes.
	ReadOnly, Writable []string
	// Requires lists the units without which it does not start.
	Requires []string
	Install  Install

	// Resident is false for a job that does its work and exits.
	Resident bool
	// Periodic marks a launchd job that only a schedule starts.
	Periodic bool
	// Enableable means that it can be set to start at boot.
	Enableable bool
	// SparesChildren means that stopping it leaves what it started running.
	SparesChildren bool
	// Aliases are the unit's other names, and PartOf the units whose restart it follows.
	Aliases, PartOf []string

	// Defects make the manager refuse the definition.
	Defects []string
	// Novelties make an older systemd refuse it, and Ignored lists the values that none understands.
	Novelties []Novelty
	Ignored   []string
	// WorkingDirMaker is the setting, such as StateDirectory=, by which systemd 235 and later make WorkingDir.
	WorkingDirMaker string
	// OverridesModes means that it may have a capability which lets it past owners and modes.
	OverridesModes bool
}

// Condition is one of a unit's Condition or Assert settings, or its ExecCondition.
type Condition struct {
	// Test is the rest of the setting's name, such as "PathExists".
	Test, Value string
	Negated     bool
}

// Need is a path that a setting names.
type Need struct {
	Directive, Path string
	// Sandboxed means that a privileged command does not need it, and so may create it.
	Sandboxed bool
}

// Install is what a unit's [Install] section asks for.
type Install struct {
	// Present is set if enabling the unit has any effect.
	Present bool
	// WantedBy lists the units that start it once it is enabled.
	WantedBy []string
}

// Command is one program that the manager runs for a service.
type Command struct {
	// Directive is "ExecStart", "ExecStartPre" and so on, or the plist's key.
	Directive string
	// Program is absolute, or a bare name that the manager looks up in SearchPath.
	Program string
	// Args follow the program.
	Args []string
	// Dynamic means that Program holds a specifier or variable, and names no one file.
	Dynamic bool
	// Optional commands may fail or be absent.
	Optional bool
	// Privileged commands run as root whatever the service's user is.
	Privileged bool
	// Path and Line say where it is written. A plist has no lines.
	Path string
	Line int
}

// Main reports whether the command is the service itself rather than a step around it.
func (c Command) Main() bool {
	return c.Directive == "ExecStart" || strings.HasPrefix(c.Directive, "Program")
}

// RunsAsRoot reports whether the service's own process has root's rights.
func (s *Service) RunsAsRoot() bool {
	return !s.PerUser && !s.DynamicUser && (s.User == "" || s.User == "root" || s.User == "0")
}

// SearchPath lists where the manager looks for a program given by bare name.
func (m Manager) SearchPath() []string {
	if m == Launchd {
		return []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin"}
	}
	return []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}
}

// Wanted reports whether Load may ask for the content at a path. That includes
// definitions outside the managers' directories, to which a link may lead.
func Wanted(name string) bool {
	return strings.HasSuffix(name, ".service") || isDropIn(name) || isActivator(name) ||
		strings.HasSuffix(name, ".plist") && path.Base(name) != "Info.plist"
}

// Load reads the services that lie where their manager looks. The paths are
// those of files and links for which Wanted holds; read follows links.
func Load(paths []string, read func(path string) ([]byte, bool)) []*Service {
	paths = slices.Sorted(slices.Values(paths))
	dropIns := slices.DeleteFunc(slices.Clone(paths), func(name string) bool { return !isDropIn(name) })
	var services []*Service
	for _, name := range paths {
		if !Installed(name) {
			continue
		}
		data, found := read(name)
		switch {
		// An empty unit is a mask.
		case !found, len(data) == 0 && path.Ext(name) == ".service":
		case path.Ext(name) == ".plist":
			services = append(services, parsePlist(name, data))
		default:
			unit := newUnit(name)
			unit.apply(name, data)
			for _, dropIn := range dropInsOf(name, dropIns) {
				text, _ := read(dropIn)
				unit.apply(dropIn, text)
			}
			services = append(services, unit.finish())
		}
	}
	return services
}

// Installed reports whether a manager would load a service from the path.
func Installed(name string) bool {
	switch dir := path.Dir(name); path.Ext(name) {
	case ".service":
		return unitDirRank(dir) >= 0
	case ".plist":
		return dir == "/Library/LaunchDaemons" || dir == "/Library/LaunchAgents"
	}
	return false
}
