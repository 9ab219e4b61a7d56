package recipes

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
)

// maxFileSize bounds the scripts, texts and keys that are read into memory.
const maxFileSize = 16 << 20

// maxSuggestions bounds the directories that are searched for near names.
const maxSuggestions = 100

// resolve places a path that the recipe wrote.
func (l *loader) resolve(written string) string {
	if filepath.IsAbs(written) {
		return filepath.Clean(written)
	}
	return filepath.Join(l.base, written)
}

// readLimited reads a whole file, which may be a pipe, unless it is too large.
func readLimited(name string, limit int64) ([]byte, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, limit>>20)
	}
	return data, err
}

// readFile reads a named file once for all targets, since a pipe gives no second reading.
func (d *decoder) readFile(n *node, written string) ([]byte, bool) {
	name := d.resolve(written)
	if data, known := d.files[name]; known {
		return data, true
	}
	data, err := readLimited(name, maxFileSize)
	if err != nil {
		d.unreadable(n, written, err)
		return nil, false
	}
	d.files[name] = data
	return data, true
}

// unreadable reports a path. Those that are missing for several targets share one mistake.
func (d *decoder) unreadable(n *node, written string, err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		d.fail(n, "name a file that this user can read", "%v", err)
		return
	}
	d.failed[n] = true
	if !slices.Contains(d.missing[n.position], written) {
		d.missing[n.position] = append(d.missing[n.position], written)
	}
}

func (l *loader) missingMistakes() Mistakes {
	var mistakes Mistakes
	for position, paths := range l.missing {
		cause := fmt.Sprintf("%q does not exist", paths[0])
		if isPattern(paths[0]) {
			cause = fmt.Sprintf("%q matches no file", paths[0])
		}
		for _, other := range paths[1:] {
			cause += fmt.Sprintf(", nor does %q", other)
		}
		mistakes = append(mistakes, Mistake{position, cause, withBraces(paths[0], l.findMissing(paths[0]))})
	}
	return mistakes
}

// findMissing suggests a path that exists, or else says where it looked.
func (l *loader) findMissing(written string) string {
	if _, err := os.Lstat(written); err == nil {
		return "paths start from the recipe's directory; pass --base . to start from here"
	}
	if _, err := os.Lstat(l.resolve(strings.ReplaceAll(written, `\`, "/"))); err == nil {
		return "write it with forward slashes"
	}
	if exported, _ := l.lookupEnv("ARCH"); string(archNamed(exported)) != exported {
		if _, err := os.Lstat(l.resolve(strings.ReplaceAll(written, string(archNamed(exported)), exported))); err == nil {
			return fmt.Sprintf("${ARCH} is built in and gives %s, so pass %s in a variable of another name",
				archNamed(exported), exported)
		}
	}
	for dir, rest := filepath.Clean(written), ""; dir != filepath.Dir(dir) && len(l.missing) <= maxSuggestions; {
		name := filepath.Base(dir)
		dir = filepath.Dir(dir)
		entries, _ := os.ReadDir(l.resolve(dir))
		names := make([]string, len(entries))
		for i, entry := range entries {
			names[i] = entry.Name()
		}
		if near := suggest.Nearest(name, names); near != "" && near != name {
			return fmt.Sprintf("did you mean %q?", filepath.Join(dir, near, rest))
		} else if len(entries) > 0 {
			break
		}
		rest = filepath.Join(name, rest)
	}
	where, _ := filepath.Abs(l.resolve(written))
	return "create it, or correct the path, which leads to " + where
}

func (f *File) decode(d *decoder, n *node, k key) {
	written, ok := d.text(n, k)
	if ok && written == "" && n.text != "" && !strings.Contains(n.text, ":-") {
		d.fail(n, "give it a value, or write ${NAME:-} if there may be no file",
			"%s is empty, which leaves %s without a file", n.text, k.name)
	}
	if !ok || written == "" || d.keysOnly {
		return
	}
	if data, ok := d.readFile(n, written); ok {
		*f = File{Path: d.resolve(written), Data: data, Position: n.position}
	}
}

// decode only checks the text. Whether it is a path depends on its neighbours.
func (s *Source) decode(d *decoder, n *node, k key) {
	s.Position = n.position
	s.Path, _ = d.text(n, k)
	// An empty variable must not turn "${ROOT}/etc" into the build machine's /etc.
	if lead, _, _ := strings.Cut(n.text, "/"); strings.HasPrefix(lead, "${") && strings.HasSuffix(lead, "}") &&
		!strings.Contains(lead, ":-") {
		if value, ok := d.text(&node{text: lead, position: n.position}, k); ok && value == "" {
			d.fail(n, "give it a value", "%s is empty, which leaves the path %q", lead, s.Path)
		}
	}
}

// locate finds a source on disk. For darwin/universal it falls back on the two thin ones.
func (d *decoder) locate(s *Source, globs bool) {
	n, written := d.nodes[s], s.Path
	if !d.usable(s) {
		return
	}
	var err error
	if s.Location, err = d.find(written, globs); err == nil {
		return
	}
	if d.target.Arch != artifact.Universal || !errors.Is(err, fs.ErrNotExist) {
		d.unreadable(n, written, err)
		return
	}
	s.Location, s.Sides = Location{}, map[artifact.Arch]Location{}
	for _, arch := range []artifact.Arch{artifact.AMD64, artifact.ARM64} {
		side := *d
		side.target.Arch = arch
		written, _ := side.text(n, key{name: "src"})
		if s.Sides[arch], err = d.find(written, globs); err != nil {
			d.unreadable(n, written, err)
		}
	}
}

func isPattern(written string) bool { return strings.ContainsAny(written, "*?[{") }

// find takes a name that exists as it is, even if it looks like a pattern.
func (l *loader) find(written string, globs bool) (Location, error) {
	if written == "" {
		return Location{}, fs.ErrNotExist
	}
	_, err := os.Lstat(l.resolve(written))
	if err == nil || !globs || !isPattern(written) {
		return Location{Path: l.resolve(written)}, err
	}
	dir, pattern := doublestar.SplitPattern(path.Clean(filepath.ToSlash(written)))
	found := Location{Path: l.resolve(dir), Pattern: pattern}
	err = doublestar.GlobWalk(os.DirFS(found.Path), pattern, func(name string, _ fs.DirEntry) error {
		if name == "." {
			return nil
		}
		return fs.ErrExist
	}, doublestar.WithNoFollow())
	switch {
	case errors.Is(err, fs.ErrExist):
		return found, nil
	case err != nil:
		return found, fmt.Errorf("%q: %w", written, err)
	}
	return found, fs.ErrNotExist
}
