package verify

import (
	"path"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// entryPoint is a file that the system or a user executes: a command, a
// service's program, or what one of those runs through shell scripts.
type entryPoint struct {
	// Entry is nil for a program of the system that is given shipped inputs.
	*inventory.Entry
	// name is the path by which it is run, with no link followed.
	name string
	// via says who runs it, as in "acme.service runs it".
	via string
	// inputs are the shipped files that its arguments name.
	inputs []*inventory.Entry
	// searchPath is the PATH that it is given, if that is known.
	searchPath []string
	// service is nil for a command.
	service *unitfile.Service
	asRoot  bool
	// certain is false if it is run only behind a condition, or may fail unnoticed.
	certain bool
}

var entryPoints = shared(func(p *pass) (points []entryPoint) {
	add := func(point entryPoint, args []shelleval.Word, searchPath string) {
		if !path.IsAbs(point.name) {
			point.Entry = nil
		} else if point.Entry = p.Find(point.name); point.Entry != nil &&
			(point.Kind != artifact.Regular || point.Role == artifact.Ghost) {
			return
		}
		point.inputs, point.searchPath = shippedInputs(p, args), strings.Split(searchPath, ":")
		if point.Entry != nil || point.inputs != nil {
			points = append(points, point)
		}
	}
	for _, line := range p.CommandLines() {
		start := entryPoint{name: line.Argv[0], service: line.Service, certain: !line.Step.Optional}
		if unit := line.Service; unit != nil {
			start.via, start.asRoot = unit.Name, unit.RunsAsRoot() || line.Step.Privileged && !unit.PerUser
		} else {
			start.via = "the command " + line.Command.Shipped
		}
		add(start, shelleval.Words(line.Argv[1:]), line.Env["PATH"])
		for _, command := range line.Trace.Commands {
			point := start
			if point.name = string(command.Path); command.IsProgram() && point.name != start.name {
				point.certain = start.certain && isRelied(command)
				add(point, command.Args[1:], string(command.Env()["PATH"]))
			}
		}
	}
	return points
})

// shippedInputs finds the files that arguments name, alone or as in "--config=FILE".
func shippedInputs(p *pass, args []shelleval.Word) (inputs []*inventory.Entry) {
	for _, arg := range args {
		name := string(arg[strings.IndexByte(string(arg), '=')+1:])
		if !path.IsAbs(name) {
			continue
		}
		if input := p.Find(name); input != nil && input.Kind == artifact.Regular {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// isRelied reports whether a script always runs a command, and counts on it being there.
func isRelied(command *shelleval.Command) bool {
	return command.Certain && !command.Handled && !command.Checked(string(command.Path))
}
