package relocate

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/pyc"
)

// maxPreamble is room for three lines, one of which may hold a path of PATH_MAX bytes.
const maxPreamble = 8 << 10

// shebang is how a script asks for its interpreter.
type shebang struct {
	program   string
	arguments []string
	// length is the count of bytes that say so, with the last newline.
	length int
}

// pipPreamble is what pip writes when the interpreter's path is long or has a space.
var pipPreamble = regexp.MustCompile(
	`^#!/bin/sh\n'''exec' (?:"([^"\n]+)"|'([^'\n]+)'|(\S+))([^\n]*?) "\$0" "\$@"\n' '''[^\n]*\n`)

func (r *relocator) parseShebang(start string) (shebang, bool) {
	if match := pipPreamble.FindStringSubmatch(start); match != nil {
		return shebang{match[1] + match[2] + match[3], strings.Fields(match[4]), len(match[0])}, true
	}
	line, _, complete := strings.Cut(start, "\n")
	command, found := strings.CutPrefix(line, "#!")
	words := strings.Fields(command)
	if !found || !complete || len(words) == 0 {
		return shebang{}, false
	}
	command = strings.TrimSpace(command)
	parsed := shebang{program: words[0], arguments: words[1:], length: len(line) + 1}
	if path.Base(words[0]) == "env" && len(words) > 2 && words[1] == "-S" && !strings.ContainsAny(command, `"'\$#`) {
		// With no quotes or escapes, -S only splits the words.
		words = slices.Delete(slices.Clone(words), 1, 2)
	}
	if path.Base(words[0]) == "env" && len(words) > 1 && path.IsAbs(words[1]) {
		parsed.program, parsed.arguments = words[1], words[2:]
	} else if r.OS != artifact.Darwin && len(words) > 1 {
		// Linux passes the rest of the line as one argument, and macOS as several.
		parsed.arguments = []string{strings.TrimSpace(command[len(words[0]):])}
	}
	return parsed, true
}

// hostProgramDirs hold interpreters that a script may well mean to take from the target.
var hostProgramDirs = []string{
	"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin", "/opt/local/bin",
}

// interpreter finds the bundle's program that a shebang names.
func (r *relocator) interpreter(program string) (staged string, found bool) {
	runs := func(found artifact.Resolution) bool {
		// A virtual environment's interpreter is a link that leaves the bundle.
		return hasContent(found.File) && found.File.Mode.Executable() || !artifact.Within(r.dist, found.Path)
	}
	if staged, found := r.underRoot(program); found {
		return staged, runs(r.files.Resolve(staged))
	}
	if !path.IsAbs(program) || slices.Contains(hostProgramDirs, path.Dir(program)) || r.shippedElsewhere(program) {
		return "", false
	}
	// A name alone, without its directory, could be any program's.
	return r.byEnding(program, 2, runs)
}

func (r *relocator) relocateScripts(ctx context.Context) error {
	programs := slices.DeleteFunc(slices.Clone(r.members), func(file *artifact.File) bool {
		return !hasContent(file) || !file.Mode.Executable()
	})
	repaired, err := each(ctx, cores(), programs, r.relocateScript)
	if err != nil {
		return err
	}
	for _, files := range repaired {
		if files == nil {
			continue
		}
		r.log.add("pointed the shebang at the bundle's own interpreter in", files[0].Path)
		r.dropCaches(files[0].Path)
		r.replace(files[0])
		for _, added := range files[1:] {
			if err := r.files.Add(added); err != nil {
				return err
			}
		}
	}
	return nil
}

// dropCaches removes the bytecode of an edited module, which Python would find stale.
func (r *relocator) dropCaches(source string) {
	for _, cache := range beneath(r.members, path.Dir(source)+"/"+pyc.CacheDir) {
		if cache.Kind == artifact.Regular && pyc.SourceOf(cache.Path) == source {
			r.files.Remove(cache.Path)
		}
	}
}

// relocateScript returns the file's replacement and any new file that it
// needs, or nil if there is nothing to repair.
func (r *relocator) relocateScript(file *artifact.File) ([]*artifact.File, error) {
	start, err := startOf(file, maxPreamble)
	if err != nil {
		return nil, err
	}
	asked, isScript := r.parseShebang(string(start))
	if !isScript {
		return nil, nil
	}
	interpreter, bundled := r.interpreter(asked.program)
	if !bundled {
		return nil, nil
	}
	launch := trampoline{interpreter: relative(path.Dir(file.Path), interpreter), arguments: asked.arguments}
	if preamble, replaced, fits := launch.inPlace(string(start[asked.length:])); fits {
		edited, err := r.workspace.withNewStart(file, preamble, int64(asked.length+replaced))
		return []*artifact.File{edited}, err
	}
	body, err := r.workspace.withNewStart(file, "#!"+path.Base(interpreter)+"\n", int64(asked.length))
	if err != nil {
		return nil, err
	}
	name := "." + path.Base(file.Path) + "-script"
	body.Path, body.Mode = path.Join(path.Dir(file.Path), name), file.Mode&0o666
	wrapper, err := r.workspace.withNewStart(file, launch.beside(name), file.Size)
	return []*artifact.File{wrapper, body}, err
}
