package recipes

import (
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// User is a system user, with a group of its own.
type User struct {
	// Name has no leading "_" added for macOS.
	Name string `key:"name,required" doc:"The name of the user and of its group."`
	Home string `key:"home" doc:"A directory that is created once, and then left alone."`
}

// Service is a systemd unit on Linux and a launchd daemon on macOS.
type Service struct {
	Name        string `key:"name,required" doc:"The unit's name, and the last part of the launchd label. A final @ makes it a template."`
	Description string `key:"description" doc:"What systemctl shows. The default is the package's summary."`
	// Command starts with a launcher's name or an absolute path, as do Health's and
	// Busy's. It is empty only when the target's unit or plist is the recipe's own.
	Command     artifact.Command  `key:"command" doc:"One of the commands, or an absolute path, with its arguments."`
	User        string            `key:"user" default:"root" doc:"Who the service runs as."`
	Start       bool              `key:"start" default:"true" doc:"Enable and start it on a first install."`
	Restart     artifact.Restart  `key:"restart" enum:"auto,deferred,never" default:"auto" doc:"What an upgrade does to the running service."`
	Rollback    bool              `key:"rollback" default:"true" doc:"Go back to the last good version if the new one fails its trial."`
	StopTimeout time.Duration     `key:"stop_timeout" default:"30s" doc:"How long the service may take to stop before it is killed."`
	Env         []Variable        `key:"env,named" doc:"The service's environment."`
	EnvFile     string            `key:"env_file" doc:"A file of NAME=value lines on the target."`
	WorkingDir  artifact.Template `key:"working_dir" doc:"The directory that the service starts in."`
	Health      *Health           `key:"health" doc:"How to tell that a new version works. By default it must stay up for 60 s."`
	Busy        *Busy             `key:"busy" doc:"How to tell that a restart should wait."`
	Systemd     Systemd           `key:"systemd,only=linux" doc:"Extra unit directives, or file: for a unit of your own."`
	Launchd     Launchd           `key:"launchd,only=darwin" doc:"Extra plist keys, or file: for a plist of your own."`

	Position Position
}

// Health is polled each second, from the new version, during its trial.
type Health struct {
	// Command is empty if staying up is all that is asked.
	Command   artifact.Command `key:"command" doc:"Exits 0 while the service works."`
	Timeout   time.Duration    `key:"timeout" default:"30s" doc:"How long the command may keep failing."`
	StableFor time.Duration    `key:"stable_for" default:"60s" doc:"How long a new version must stay up and healthy to count as good."`
}

// Probed reports whether the service has a health command.
func (h *Health) Probed() bool { return h != nil && len(h.Command) > 0 }

// Busy is asked of the running version before a restart.
type Busy struct {
	Command artifact.Command `key:"command,required" doc:"Exits 0 while the service must not be restarted."`
	Timeout time.Duration    `key:"timeout" default:"15m" doc:"How long to wait before leaving the restart pending."`
}

// Systemd is a whole unit, or additions to the generated one; never both.
type Systemd struct {
	File       File
	Directives []artifact.Directive
}

// Launchd is a whole plist, or additions to the generated one; never both.
type Launchd struct {
	File File
	Keys []artifact.Property
}
