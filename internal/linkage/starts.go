package linkage

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/facts"
	"github.com/pkgtool/pkgtool/internal/shell"
)

const libraryPathVariable = "LD_LIBRARY_PATH"

// maxLaunches bounds the different LD_LIBRARY_PATH values tried for one program.
const maxLaunches = 8

// starts is how a view's programs come to be run.
type starts struct {
	// certain holds the programs that PATH, a service or a wrapper surely runs.
	certain map[*facts.Entry]bool
	// paths holds each LD_LIBRARY_PATH, nil included, that a wrapper or service
	// starts a program with.
	paths        map[*facts.Entry][][]string
	packagePaths map[*facts.Package][][]string
	// mentionsPath and hasProgram hold the packages with a script that names the
	// variable, and with a certain program, which might set it for its helpers.
	mentionsPath, hasProgram map[*facts.Package]bool
}

var commandDirs = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/games", "/usr/local/bin", "/usr/local/sbin"}

func findStarts(view *facts.View) starts {
	s := starts{
		certain: map[*facts.Entry]bool{}, paths: map[*facts.Entry][][]string{}, packagePaths: map[*facts.Package][][]string{},
		mentionsPath: map[*facts.Package]bool{}, hasProgram: map[*facts.Package]bool{},
	}
	dirs := slices.Clone(commandDirs)
	for _, bundle := range view.Bundles {
		dirs = append(dirs, bundle.Stubs())
	}
	for _, entry := range view.Entries {
		isScript := entry.Shebang != ""
		setsPath := (isScript || strings.HasPrefix(entry.Path, "/etc/")) && bytes.Contains(entry.Text(), []byte(libraryPathVariable))
		s.mentionsPath[entry.Package] = s.mentionsPath[entry.Package] || setsPath
		if slices.Contains(dirs, path.Dir(entry.Path)) || setsPath && isScript {
			s.command(view, entry)
		}
	}
	for _, unit := range view.Services {
		for _, command := range unit.Commands {
			if !command.Dynamic {
				s.follow(view, append([]string{command.Program}, command.Args...), unit.Env)
			}
		}
	}
	return s
}

func (s *starts) command(view *facts.View, entry *facts.Entry) {
	switch target := view.Find(entry.Path); {
	case target == nil:
	case target.Object != nil:
		s.certain[target], s.hasProgram[target.Package] = true, true
	case target.Shebang != "":
		s.follow(view, []string{entry.Path}, nil)
	}
}

func (s *starts) follow(view *facts.View, argv []string, env map[string]string) {
	for _, launch := range shell.Launches(view.Format, view.Files(), argv, env) {
		program := view.Find(launch.Program)
		if !path.IsAbs(launch.Program) || program == nil || program.Object == nil {
			continue
		}
		if launch.Certain {
			s.certain[program], s.hasProgram[program.Package] = true, true
		}
		var libraryPath []string
		if value := launch.Env[libraryPathVariable]; value != "" {
			libraryPath = strings.Split(value, ":")
			s.packagePaths[program.Package] = withPath(s.packagePaths[program.Package], libraryPath)
		}
		if launch.Certain || libraryPath != nil {
			s.paths[program] = withPath(s.paths[program], libraryPath)
		}
	}
}

func withPath(known [][]string, libraryPath []string) [][]string {
	if len(known) == maxLaunches || slices.ContainsFunc(known, func(other []string) bool { return slices.Equal(other, libraryPath) }) {
		return known
	}
	return append(known, libraryPath)
}

// isCommand reports whether users or the system start a program themselves.
func (a *Analysis) isCommand(entry *facts.Entry) bool {
	return a.starts.certain[entry] || slices.Contains([]string{"bin", "sbin", "MacOS"}, path.Base(path.Dir(entry.Path)))
}
