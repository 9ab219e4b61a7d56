package plan

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/internal/build/relocate"
	"github.com/pkgtool/pkgtool/internal/system/sysdirs"
	"github.com/pkgtool/pkgtool/internal/text/human"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
	"github.com/pkgtool/pkgtool/recipes"
)

func (l *layer) addBundle(bundle layout.Bundle) error {
	described := l.recipe.Bundle
	s := &sourceCopy{position: described.Src.Position, mtime: l.recipe.MTime}
	items, ok, err := l.list(s.position, listingKey{
		Location: described.Src.For(l.arch), exclude: strings.Join(described.Exclude, "\n"), unpack: true,
		strip: described.Strip,
	})
	if !ok {
		return err
	}
	l.noteExclusions(s.position, items)
	dist := bundle.Dist()
	for dir := dist; !sysdirs.Shared(dir); dir = path.Dir(dir) {
		if artifact.Within(bundle.Prefix, dir) || l.ownsParent(dir) {
			l.add(s.position, artifact.NewDirectory(dir, 0o755))
		}
	}
	shipped, private := 0, madeInPrivate(items)
	if private {
		l.note(fmt.Sprintf("%s: no file of the bundle was open to other users, as after umask 077, "+
			"so all are made readable", s.position))
	}
	for i := range items {
		from := &items[i]
		if from.name == layout.MetaDir {
			l.fail(s.position, fmt.Sprintf("%q has a name that pkgtool keeps for its own files", from.path()), "exclude it")
		}
		if from.name == "" || l.isFinderMetadata(from.name) {
			continue
		}
		if file := l.file(s, from, dist+"/"+from.name); file != nil {
			file.Mode = bundleMode(file, private)
			l.add(s.position, file)
		}
		if from.kind != artifact.Directory {
			shipped++
		}
	}
	if shipped == 0 {
		l.fail(s.position, fmt.Sprintf("%q gives the bundle no files", described.Src.For(l.arch).Path),
			"build it first, and check exclude")
		return nil
	}
	for _, p := range l.recipe.All() {
		for _, launcher := range p.Commands {
			l.checkProgram(dist, launcher)
		}
	}
	return nil
}

// madeInPrivate reports a tree whose modes tell of a strict umask rather than of
// secrets, because not one of its files is open to others.
func madeInPrivate(items []item) bool {
	return !slices.ContainsFunc(items, func(i item) bool { return i.kind == artifact.Regular && i.mode&0o007 != 0 })
}

// bundleMode lets only root write. A directory's setgid bit is dropped, since it
// comes from the workspace that the tree was built in.
func bundleMode(file *artifact.File, open bool) artifact.Mode {
	mode := file.Mode
	switch {
	case file.Kind == artifact.Symlink:
		return mode
	case file.Kind == artifact.Directory:
		mode = mode&0o755 | 0o700
	case mode&0o6000 != 0:
		// Who may run a setuid or setgid program is never a guess.
		open = false
	}
	if own := mode & 0o500; open {
		mode |= own>>3 | own>>6
	}
	return mode &^ 0o022
}

// noteExclusions points out the patterns that leave in what they seem meant to keep out.
func (l *layer) noteExclusions(position recipes.Position, items []item) {
	top := filepath.Base(l.recipe.Bundle.Src.For(l.arch).Path)
	for _, pattern := range l.recipe.Bundle.Exclude {
		_, meant, throughSrc := strings.Cut("/"+pattern, "/"+top+"/")
		if strings.HasPrefix(pattern, "*.") {
			meant = "**/" + pattern
		} else if !throughSrc {
			continue
		}
		if i := slices.IndexFunc(items,
			func(i item) bool { return listingKey{exclude: meant}.excludes(i.name) }); i >= 0 && items[i].name != "" {
			l.note(fmt.Sprintf("%s: exclude's %q starts from the top of src, so %q still ships; to drop it, write %q",
				position, pattern, items[i].name, meant))
		}
	}
}

// checkProgram holds a launcher to a program that the bundle ships.
func (l *layer) checkProgram(dist string, launcher recipes.Launcher) {
	word := launcher.Command[0]
	written, program := word.String(), strings.TrimPrefix(word.String(), "${"+artifact.BundleVariable+"}/")
	if path.IsAbs(program) {
		return
	}
	found := l.tree.Resolve(dist + "/" + program)
	source := l.recipe.Bundle.Src.For(l.arch).Path
	switch {
	case found.File == nil && !artifact.Within(dist, found.Path) && l.tree.Get(path.Join(dist, program)) != nil:
		// A link out of the bundle is for the verifier to judge.
	case found.File == nil:
		l.fail(launcher.Position, fmt.Sprintf("the bundle %q has no %q", source, written), l.findProgram(dist, program))
	case found.File.Kind != artifact.Regular || !found.File.Mode.Executable():
		l.fail(launcher.Position, fmt.Sprintf("%q in the bundle %q is not an executable file", written, source),
			"run chmod +x on it, or start the command with its interpreter")
	}
}

func (l *layer) findProgram(dist, program string) string {
	if words := strings.Fields(program); len(words) > 1 {
		return "no shell splits it into words, so write [" + strings.Join(words, ", ") + "]"
	}
	var programs []string
	for _, file := range l.tree.Sorted() {
		if name, inside := strings.CutPrefix(file.Path, dist+"/"); inside && file.Kind != artifact.Directory {
			programs = append(programs, name)
		}
	}
	if near := suggest.Nearest(program, programs); near != "" {
		return fmt.Sprintf("did you mean %q?", near)
	}
	if i := slices.IndexFunc(programs, func(name string) bool { return strings.HasSuffix(name, "/"+program) }); i >= 0 {
		return fmt.Sprintf("did you mean %q?", programs[i])
	}
	return "write the program's path within the bundle"
}

func (l *layer) relocate(bundle layout.Bundle) error {
	source := l.recipe.Bundle.Src.For(l.arch).Path
	var roots []string
	if info, err := os.Stat(source); err == nil && info.IsDir() {
		given, err := filepath.Abs(source)
		if err != nil {
			return err
		}
		resolved, err := filepath.EvalSymlinks(given)
		if err != nil {
			return err
		}
		roots = slices.Compact([]string{filepath.ToSlash(given), filepath.ToSlash(resolved)})
	}
	target := artifact.Target{OS: l.recipe.Target.OS, Arch: l.arch}
	if count := l.relocateLinks(bundle.Dist(), roots); count > 0 {
		l.noteFor(target, []string{"made " + human.Count(count, "symlink", "symlinks") + " into the build tree relative"})
	}
	notes, err := l.workspace.Relocate(l.ctx, l.tree,
		relocate.Relocation{Bundle: bundle, OS: l.recipe.Target.OS, BuildRoots: roots})
	l.noteFor(target, notes)
	return err
}

// relocateLinks makes relative the symlinks that name the build tree, and counts them.
func (l *layer) relocateLinks(dist string, roots []string) (count int) {
	for file := range l.tree.All() {
		if !path.IsAbs(file.LinkTarget) || !artifact.Within(dist, file.Path) {
			continue
		}
		target := path.Clean(file.LinkTarget)
		if i := slices.IndexFunc(roots, func(root string) bool { return artifact.Within(root, target) }); i >= 0 {
			// Both paths are absolute, so there is always a way between them.
			relative, _ := filepath.Rel(path.Dir(file.Path), dist+target[len(roots[i]):])
			file.LinkTarget = filepath.ToSlash(relative)
			count++
		}
	}
	return count
}
