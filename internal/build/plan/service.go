package plan

import (
	"cmp"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/recipes"
)

// These are the recipe's defaults, for a service that has no health or busy key to carry them.
const (
	defaultHealthTimeout = 30 * time.Second
	defaultStableFor     = time.Minute
	defaultBusyTimeout   = 15 * time.Minute
)

func services(described *recipes.Package) []artifact.Service {
	var all []artifact.Service
	for _, s := range described.Services {
		service := artifact.Service{
			Name: s.Name, Description: s.Description, Command: s.Command, User: s.User,
			Env: recipes.Environment(s.Env), EnvFile: s.EnvFile, WorkingDir: s.WorkingDir,
			Start: s.Start, Restart: s.Restart, Rollback: s.Rollback, StopTimeout: s.StopTimeout,
			Health: artifact.Probe{Timeout: defaultHealthTimeout}, StableFor: defaultStableFor,
			Busy: artifact.Probe{Timeout: defaultBusyTimeout},
			// A recipe is resolved for one system, so the other's key is empty.
			Definition: cmp.Or(resource(s.Systemd.File), resource(s.Launchd.File)),
			Directives: s.Systemd.Directives, Properties: s.Launchd.Keys,
		}
		if s.Health != nil {
			service.Health = artifact.Probe{Command: s.Health.Command, Timeout: s.Health.Timeout}
			service.StableFor = s.Health.StableFor
		}
		if s.Busy != nil {
			service.Busy = artifact.Probe{Command: s.Busy.Command, Timeout: s.Busy.Timeout}
		}
		all = append(all, service)
	}
	return all
}
