package model

import (
	"embed"
	"fmt"
	"strings"
	"time"
)

// The product's settings are short, so that a sequence has few seconds to simulate.
const (
	StableFor     = 10 * time.Second
	HealthTimeout = 5 * time.Second
	BusyTimeout   = 20 * time.Second
	// StartDelay is how long a slow start takes.
	StartDelay = 2 * time.Second
)

// The services. A release's fault is in its main one, under either name.
const (
	Main    = "acme"
	Renamed = "agent"
	Second  = "beta"
)

// Start is how the services start.
type Start string

// The kinds of Start, besides the plain one.
const (
	Prepared Start = "prepared"
	Forking  Start = "forking"
)

// Setup is what all the releases of a sequence share.
type Setup struct {
	// Format is one of those that the machine installs.
	Format string
	// Split gives each service a package of its own.
	Split bool
	// Probe gives each service a health command.
	Probe bool
	Start Start
	// Restart and Keep are the recipe's, or zero for its default.
	Restart    string
	Keep       int
	NoRollback bool
	// NoRespawn has the service manager leave a service down after a crash.
	NoRespawn bool
}

// Fault is what is wrong with a release.
type Fault string

// The faults. Only a probe can see Sick.
const (
	Dead    Fault = "dead"
	Late    Fault = "late-crashing"
	Later   Fault = "later-crashing"
	Sick    Fault = "never-healthy"
	BadHook Fault = "failing-hook"
)

// Release is one version of the product.
type Release struct {
	// Version is the major number, from 1 to 9.
	Version int
	Fault   Fault
	// Flag is in its command, and Key in its default config. A release without one rejects it.
	Flag, Key bool
	// Renamed gives the main service its other name.
	Renamed bool
	// Second and Plugin say whether it has the second service, and ships PluginPath.
	Second, Plugin bool
}

// PluginPath is in the bundle of some releases, and is added to others.
const PluginPath = "plugins/extra"

// Services lists the release's services, the main one first.
func (r Release) Services() []string {
	services := []string{Main}
	if r.Renamed {
		services[0] = Renamed
	}
	if r.Second {
		services = append(services, Second)
	}
	return services
}

func (r Release) crashes() bool { return r.Fault == Dead || r.Fault == Late || r.Fault == Later }

//go:embed testdata/agent.sh
var testdata embed.FS

// Stamp gives the text that stands for each placeholder in Sources. A machine
// may build those once and stamp the packages, since no placeholder decides
// what is generated.
func (r Release) Stamp() *strings.Replacer {
	level := map[bool]string{false: "old", true: "new"}
	return strings.NewReplacer("987.0.0", fmt.Sprint(r.Version, ".0.0"),
		"_FAULT_", string(r.Fault), "_FLAG_", level[r.Flag], "_KEY_", level[r.Key])
}

// Shape is the release without what Stamp fills in.
func (r Release) Shape() Release {
	return Release{Renamed: r.Renamed, Second: r.Second, Plugin: r.Plugin}
}

// Sources gives the recipe, pkgtool.yaml, and the files that it names. Without
// trial it is for a pkgtool that does not know stable_for.
func Sources(setup Setup, r Release, trial bool) map[string]string {
	agent, _ := testdata.ReadFile("testdata/agent.sh") // It is embedded.
	files := map[string]string{
		"pkgtool.yaml":         recipe(setup, r, trial),
		"acme.conf":            "_KEY_\n",
		"after_upgrade":        `"$BUNDLE/bin/agent" migrate` + "\n",
		"tree/bin/agent":       string(agent),
		"tree/plugins/builtin": "shipped\n",
	}
	if r.Plugin {
		files["tree/"+PluginPath] = "shipped\n"
	}
	return files
}

func recipe(setup Setup, r Release, trial bool) string {
	text := `name: acme
version: 987.0.0
maintainer: Acme <releases@example.com>
description: Fleet agent
contents: [{src: acme.conf, dst: /etc/acme/acme.conf, type: config|keep}]
deb: {compression: none}
rpm: {compression: zstd}
hooks: {after_upgrade: after_upgrade}
bundle:
  src: tree
  commands: {acme: bin/agent}
`
	if setup.Keep != 0 {
		text += fmt.Sprintf("  keep: %d\n", setup.Keep)
	}
	text += map[bool]string{false: "services:\n", true: "packages:\n"}[setup.Split]
	for i, name := range r.Services() {
		entry := service(setup, name, trial)
		if setup.Split {
			entry = fmt.Sprintf("{name: acme-%s, services: [%s]}", []string{"main", "second"}[i], entry)
		}
		text += "  - " + entry + "\n"
	}
	return text
}

func service(setup Setup, name string, trial bool) string {
	verb := "serve"
	if setup.Start == Forking {
		verb = "fork"
	}
	keys := words{"name: " + name, fmt.Sprintf("command: [acme, %s, %s, _FLAG_]", verb, name)}
	var unit words
	unit.add(setup.Start == Prepared, "ExecStartPre: /bin/sleep %.0f", StartDelay.Seconds())
	unit.add(setup.Start == Forking, "Type: forking")
	unit.add(setup.NoRespawn, `Restart: "no"`)
	keys.add(unit != nil, "systemd: {%s}", strings.Join(unit, ", "))
	var health words
	health.add(setup.Probe, "command: [acme, health, %s], timeout: %s", name, HealthTimeout)
	health.add(trial, "stable_for: %s", StableFor)
	keys.add(health != nil, "health: {%s}", strings.Join(health, ", "))
	keys.add(name != Second, "busy: {command: [acme, busy], timeout: %s}", BusyTimeout)
	keys.add(setup.Restart != "", "restart: %s", setup.Restart)
	keys.add(setup.NoRollback, "rollback: false")
	return "{" + strings.Join(keys, ", ") + "}"
}
