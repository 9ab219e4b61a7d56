package unitfile

import (
	"fmt"
	"path"
	"strings"

	"github.com/pkgtool/pkgtool/internal/binary/plist"
)

// job holds the keys of launchd.plist(5) that say what runs.
type job struct {
	Label                 string
	Program               string
	BundleProgram         string
	ProgramArguments      []string
	UserName              string
	GroupName             string
	WorkingDirectory      string
	RootDirectory         string
	EnvironmentVariables  map[string]text
	KeepAlive             present
	RunAtLoad             present
	StartInterval         present
	StartCalendarInterval present
	AbandonProcessGroup   present
}

// present is a key that may be a boolean or a table of conditions.
type present bool

func (p *present) UnmarshalPlist(decode func(any) error) error {
	on := true
	*p = decode(&on) != nil || present(on)
	return nil
}

// text is a string. launchd passes over a value of another type.
type text string

func (t *text) UnmarshalPlist(decode func(any) error) error {
	var value string
	if decode(&value) == nil {
		*t = text(value)
	}
	return nil
}

func parsePlist(name string, data []byte) *Service {
	service := &Service{
		Manager: Launchd, Path: name, Name: strings.TrimSuffix(path.Base(name), ".plist"),
		PerUser: path.Base(path.Dir(name)) == "LaunchAgents", Env: map[string]string{}, Enableable: true,
	}
	job, err := plist.Decode[job](data)
	if err != nil {
		service.Defects = []string{fmt.Sprintf("it is not a valid job description: %v", err)}
		return service
	}
	if job.Label == "" {
		service.Defects = append(service.Defects, "it has no Label")
	} else {
		service.Name = job.Label
	}
	service.User, service.Group = job.UserName, job.GroupName
	service.WorkingDir, service.Remapped = job.WorkingDirectory, job.RootDirectory != ""
	if path.IsAbs(job.WorkingDirectory) {
		service.Needs = []Need{{Directive: "WorkingDirectory", Path: path.Clean(job.WorkingDirectory)}}
	}
	service.Resident = bool(job.KeepAlive || job.RunAtLoad && !job.StartInterval && !job.StartCalendarInterval)
	service.Periodic = bool(!job.KeepAlive && (job.StartInterval || job.StartCalendarInterval))
	service.SparesChildren = bool(job.AbandonProcessGroup)
	for key, value := range job.EnvironmentVariables {
		service.Env[key] = string(value)
	}

	command := Command{Directive: "Program", Program: job.Program, Path: name}
	if len(job.ProgramArguments) > 0 {
		command.Args = job.ProgramArguments[1:]
		if job.Program == "" {
			command.Directive, command.Program = "ProgramArguments", job.ProgramArguments[0]
		}
	}
	switch {
	case job.BundleProgram != "":
	case command.Program == "":
		service.Defects = append(service.Defects, "it has neither Program nor ProgramArguments")
	default:
		command.Dynamic = !path.IsAbs(command.Program) && strings.Contains(command.Program, "/")
		service.Commands = []Command{command}
	}
	return service
}
