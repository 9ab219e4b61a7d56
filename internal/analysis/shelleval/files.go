package shelleval

import (
	"path"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Files is the part of a machine's file system that is known. Its zero value knows nothing.
type Files struct {
	// Get finds the entry at exactly this path, or nil.
	Get func(path string) *artifact.File
	// Text gives the content of a script, or of a file that one may source, by its real path.
	Text func(path string) ([]byte, bool)
}

// Resolve follows the links in a path.
func (f Files) Resolve(name string) artifact.Resolution {
	if f.Get == nil || !path.IsAbs(name) {
		return artifact.Resolution{Path: name}
	}
	return artifact.Resolve(f.Get, name)
}

// Entry finds the file at a path, following every link but the last.
func (f Files) Entry(name string) *artifact.File {
	if f.Get == nil {
		return nil
	}
	return f.Get(path.Join(f.Resolve(path.Dir(name)).Path, path.Base(name)))
}

// Test answers a file test for a known file. Any other may exist on the target.
func (f Files) Test(operator, name string) Truth {
	if operator == "-L" || operator == "-h" {
		// A directory may be a link on the target, as /bin often is.
		if file := f.Entry(name); file != nil && file.Kind != artifact.Directory {
			return TruthOf(file.Kind == artifact.Symlink)
		}
		return Unknown
	}
	file := f.Resolve(name).File
	if file == nil || file.Role == artifact.Ghost {
		return Unknown
	}
	switch operator {
	case "-e", "-r":
		return Yes
	case "-f":
		return TruthOf(file.Kind == artifact.Regular)
	case "-d":
		return TruthOf(file.Kind == artifact.Directory)
	case "-x":
		return TruthOf(file.Mode.Executable())
	}
	return Unknown
}

func (f Files) script(name Word) (file string, text []byte, found bool) {
	target := f.Resolve(string(name))
	if !name.Known() || target.File == nil || f.Text == nil {
		return "", nil, false
	}
	text, found = f.Text(target.Path)
	return target.Path, text, found
}

// real is realpath(1). Where the known files end, any directory may be a link.
func (f Files) real(name Word) Word {
	if target := f.Resolve(string(name)); name.Known() && target.File != nil {
		return Word(clean(target.Path))
	}
	return "/" + Something
}

var caseChanges = map[[2]Word]func(string) string{
	{"[:upper:]", "[:lower:]"}: strings.ToLower, {"A-Z", "a-z"}: strings.ToLower,
	{"[:lower:]", "[:upper:]"}: strings.ToUpper, {"a-z", "A-Z"}: strings.ToUpper,
}

// utility predicts the programs whose output scripts build their paths from.
func (m *machine) utility(command *Command, otherwise Word) (Truth, Word) {
	flags := Flags(command.Args[1:])
	operands := flags.Operands()
	switch name := command.Name(); {
	case name == "true" || name == "false":
		return TruthOf(name == "true"), ""
	case name == "mktemp":
		// The number keeps two temporary files apart.
		return Likely, "/" + Something + Word("/tmp."+strconv.Itoa(command.index)) + Something + "\n"
	case name == "cat" && len(operands) == 0 && m.input != "":
		return Yes, m.input
	case name == "tr" && len(operands) == 2 && m.input != "" && m.input.Known():
		if change, found := caseChanges[[2]Word(operands)]; found && len(flags) == 2 {
			return Yes, Word(change(string(m.input)))
		}
	case len(operands) == 0:
	case name == "dirname":
		return Yes, dirname(operands[0]) + "\n"
	case name == "basename":
		base := path.Base(string(operands[0]))
		if len(operands) > 1 {
			base = strings.TrimSuffix(base, string(operands[1]))
		}
		return Yes, Word(base) + "\n"
	case name == "realpath", name == "readlink" && (flags.Has('f', "canonicalize") || flags.Has('e') || flags.Has('m')):
		return Likely, m.Files.real(command.Abs(operands[0])) + "\n"
	case name == "readlink":
		switch link := string(command.Abs(operands[0])); m.Test("-L", link) {
		case No:
			return No, ""
		case Yes:
			if file := m.Files.Entry(link); file != nil {
				return Yes, Word(clean(file.LinkTarget)) + "\n"
			}
		}
	case name == "cat" && len(operands) == 1:
		if file, text, found := m.Files.script(command.Abs(operands[0])); found && len(text) < maxWord &&
			m.Test("-f", file) == Yes {
			return Yes, Word(clean(string(text)))
		}
	}
	return Unknown, otherwise
}

func dirname(name Word) Word {
	trimmed := strings.TrimRight(string(name), "/")
	switch i := strings.LastIndexByte(trimmed, '/'); {
	case !Word(trimmed[i+1:]).Known():
		return Something
	case i > 0:
		return name[:i]
	case strings.HasPrefix(string(name), "/"):
		return "/"
	}
	return "."
}
