package loadgraph

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

const libraryPathVariable = "LD_LIBRARY_PATH"

// setsLibraryPath matches a line that gives the variable a value, in a shell or another language, outside a comment.
var setsLibraryPath = regexp.MustCompile(
	`(?m)^[^#\n]*` + libraryPathVariable + `(["'\]}]*\s*\+?=[^=\s]|["'\]}]+\s*[=,:]| +["$/])`)

// maxLaunches bounds the different LD_LIBRARY_PATH values tried for one program.
const maxLaunches = 8

// starts is how a view's programs come to be run.
type starts struct {
	// certain holds the programs that PATH, a service or a wrapper surely runs.
	certain map[*inventory.Entry]bool
	// direct holds those that PATH leads to, with no script between.
	direct map[*inventory.Entry]bool
	// paths holds each LD_LIBRARY_PATH, nil included, that a wrapper or service
	// starts a program with.
	paths        map[*inventory.Entry][][]string
	packagePaths map[*inventory.Package][][]string
	// mentionsPath and hasProgram hold the packages with a script that sets the
	// variable, and with a certain program, which might set it for its helpers.
	mentionsPath, hasProgram map[*inventory.Package]bool
}

func findStarts(view *inventory.View) starts {
	s := starts{
		certain: map[*inventory.Entry]bool{}, paths: map[*inventory.Entry][][]string{},
		packagePaths: map[*inventory.Package][][]string{}, direct: map[*inventory.Entry]bool{},
		mentionsPath: map[*inventory.Package]bool{}, hasProgram: map[*inventory.Package]bool{},
	}
	followed := map[*inventory.Entry]bool{}
	for _, line := range view.CommandLines() {
		program := view.Find(line.Argv[0])
		followed[program] = true
		// Being on PATH says nothing against a wrapper that is there too.
		if line.Command != nil && program != nil && program.Object != nil {
			s.certain[program], s.hasProgram[program.Package] = true, true
			s.direct[program] = true
		} else {
			s.follow(view, line.Trace)
		}
	}
	for _, entry := range view.Entries {
		if view.Format == artifact.Binary {
			s.certain[entry] = true
		}
		isScript := entry.Shebang != ""
		if view.Loader() == system.LdSo && (isScript || artifact.Within("/etc", entry.Path)) &&
			bytes.Contains(entry.Text(), []byte(libraryPathVariable)) && setsLibraryPath.Match(entry.Text()) {
			s.mentionsPath[entry.Package] = true
			if isScript && !followed[entry] {
				s.follow(view, shelleval.Follow(view.Format, view.Files(), []string{entry.Path}, nil))
			}
		}
	}
	return s
}

// follow records the shipped programs that a command line runs.
func (s *starts) follow(view *inventory.View, trace *shelleval.Trace) {
	for _, command := range trace.Commands {
		if !command.IsProgram() || !command.Path.Known() || !path.IsAbs(string(command.Path)) {
			continue
		}
		program := view.Find(string(command.Path))
		if program == nil || program.Object == nil {
			continue
		}
		if command.Certain {
			s.certain[program], s.hasProgram[program.Package] = true, true
		}
		var libraryPath []string
		for dir := range strings.SplitSeq(string(command.Env()[libraryPathVariable]), ":") {
			if dir != "" && shelleval.Word(dir).Known() {
				libraryPath = append(libraryPath, dir)
			}
		}
		if libraryPath != nil {
			s.packagePaths[program.Package] = withPath(s.packagePaths[program.Package], libraryPath)
		}
		if command.Certain || libraryPath != nil {
			s.paths[program] = withPath(s.paths[program], libraryPath)
		}
	}
}

func withPath(known [][]string, libraryPath []string) [][]string {
	if len(known) == maxLaunches ||
		slices.ContainsFunc(known, func(other []string) bool { return slices.Equal(other, libraryPath) }) {
		return known
	}
	return append(known, libraryPath)
}

// isCommand reports whether users or the system start a program themselves.
func (a *Analysis) isCommand(entry *inventory.Entry) bool {
	return a.starts.certain[entry] || slices.Contains([]string{"bin", "sbin", "MacOS"}, path.Base(path.Dir(entry.Path)))
}
