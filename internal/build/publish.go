package build

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/system"
)

// output is a file on its way into the output directory.
type output struct {
	name string
	save func(path string) error
}

func textOutput(name string, text []byte) output {
	return output{name, func(path string) error { return os.WriteFile(path, text, 0o666) }}
}

// publish puts every output in dir, in order, or none. Whatever can run out of
// space happens before the first rename.
func publish(ctx context.Context, dir string, outputs []output) (err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	lock, err := lockDirectory(ctx, dir)
	if err != nil {
		return fmt.Errorf("locking %s: %w", dir, err)
	}
	defer lock.Close()

	// Under the lock the names can be fixed, so the next build clears what a killed one left.
	pending := func(o output) string { return filepath.Join(dir, ".pkgtool-"+o.name) }
	discardPending := func() {
		for _, o := range outputs {
			_ = os.Remove(pending(o)) // Most do not exist.
		}
	}
	discardPending()
	defer discardPending()
	for _, o := range outputs {
		if err := o.save(pending(o)); err != nil {
			return fmt.Errorf("writing %s: %w", filepath.Join(dir, o.name), err)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	for _, o := range outputs {
		if err := os.Rename(pending(o), filepath.Join(dir, o.name)); err != nil {
			return err
		}
	}
	return nil
}

// checkOwnership refuses a directory in which publishing these packages would
// destroy something that pkgtool did not write.
func checkOwnership(dir string, packages []string) error {
	const advice = "move it away or choose another directory with -o"
	for _, name := range append([]string{ChecksumsName, ManifestName}, packages...) {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is in the way, and is not a regular file: %s", filepath.Join(dir, name), advice)
		}
	}
	_, err := ReadManifest(filepath.Join(dir, ManifestName))
	if err == nil {
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%w: %s", err, advice)
	}
	path := filepath.Join(dir, ChecksumsName)
	checksums, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for line := range strings.Lines(string(checksums)) {
		if _, name, _ := strings.Cut(strings.TrimSpace(line), "  "); !slices.Contains(packages, name) {
			return fmt.Errorf("%s was not written by pkgtool: %s", path, advice)
		}
	}
	return nil
}

// otherPackages lists the packages in dir that this build did not make.
func otherPackages(dir string, packages []string) []string {
	entries, _ := os.ReadDir(dir) // The list only feeds a note.
	var others []string
	for _, entry := range entries {
		if system.OfFile(entry.Name()).Installs() && !slices.Contains(packages, entry.Name()) {
			others = append(others, entry.Name())
		}
	}
	return others
}

// ScratchDir is the nearest existing directory on the file system that dir is,
// or will be, on. Work done there can be published without a copy.
func ScratchDir(dir string) (string, error) {
	if dir == "" {
		return "", errors.New("the output directory's name is empty")
	}
	for at := filepath.Clean(dir); ; at = filepath.Dir(at) {
		info, err := os.Stat(at)
		switch {
		case err == nil && info.IsDir():
			return at, nil
		case err == nil:
			return "", fmt.Errorf("cannot write to %s: %s is not a directory", dir, at)
		case !errors.Is(err, fs.ErrNotExist) || at == filepath.Dir(at):
			return "", fmt.Errorf("cannot write to %s: %w", dir, err)
		}
	}
}
