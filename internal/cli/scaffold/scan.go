// Package scaffold looks at a tree and writes a first recipe for it.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
)

// treeInfo is what a tree shows of itself. Its paths are relative to the tree.
type treeInfo struct {
	// programs lie at the top or in a directory for programs.
	programs []string
	// interpreter is one of the programs, or empty.
	interpreter string
	target      artifact.Target
	// relocate is set when something may name the place where the tree was made.
	relocate bool
	// clutter is what belongs to the making of the tree, not to the product.
	clutter []string
	// strip is 1 for an archive that wraps the tree in a directory.
	strip int
}

var (
	programDirs     = []string{"/", "/bin", "/sbin", "/usr/bin", "/usr/local/bin"}
	interpreterName = regexp.MustCompile(`^(python|pypy|ruby|node|java|perl|php|lua)[0-9.]*$`)
	clutterNames    = []string{".git", ".hg", ".svn", ".env", "conda-meta"}
)

func scanTree(ctx context.Context, dir string) (*treeInfo, error) {
	release := inventory.ReadAll(ctx, []inventory.Source{{Path: dir}}, inventory.Options{})
	var found *treeInfo
	err := release.Err()
	if err == nil {
		found, err = scanPayload(release[0].Artifact)
	}
	return found, errors.Join(err, release.Close())
}

func scanPayload(tree *inventory.Artifact) (*treeInfo, error) {
	if tree.Format != artifact.Dir && tree.Format != artifact.Tar {
		return nil, fmt.Errorf("%s is a %s: name the directory or tar archive that holds the program", tree.Path, tree.Format)
	}
	files := tree.Packages[0].Files
	if files.Len() == 0 {
		return nil, fmt.Errorf("%s is empty: name the directory that holds the program", tree.Path)
	}
	s, top := &treeInfo{}, ""
	if tree.Format == artifact.Tar && files.Wrappers() > 0 {
		top = wrapperOf(files)
		s.strip = strings.Count(top, "/")
	}
	var programCode, allCode []*objfile.File
	for _, file := range files.Sorted() {
		name, content := strings.TrimPrefix(file.Path, top+"/"), tree.Content(file)
		if slices.Contains(clutterNames, name) {
			s.clutter = append(s.clutter, name)
		}
		if content.Object != nil {
			allCode = append(allCode, content.Object)
		}
		s.relocate = s.relocate || content.Object != nil && content.Object.Format == objfile.FormatMachO
		target := files.Resolve(file.Path).File
		if target == nil || !slices.Contains(programDirs, path.Dir("/"+name)) || !isProgram(target, tree.Content(target)) {
			continue
		}
		s.programs = append(s.programs, name)
		if code := tree.Content(target).Object; code != nil {
			programCode = append(programCode, code)
			s.noteInterpreter(name)
		}
	}
	// Foreign libraries beside native programs are usually test data or prebuilds.
	targets := targetsOf(programCode)
	if targets == nil {
		targets = targetsOf(allCode)
	}
	if len(targets) > 1 {
		return nil, fmt.Errorf("%s mixes code for %s and %s: name a tree that is for one of them", tree.Path,
			targets[0], targets[1])
	}
	s.target = append(targets, artifact.Target{OS: artifact.Linux, Arch: artifact.All})[0]
	return s, nil
}

// wrapperOf gives the directory around an archive's files, unless that is part of the product's layout.
func wrapperOf(files *artifact.Tree) string {
	for file := range files.All() {
		if path.Dir(file.Path) == "/" && file.Kind == artifact.Directory &&
			!slices.Contains([]string{"/bin", "/sbin", "/lib", "/usr"}, file.Path) {
			return file.Path
		}
	}
	return ""
}

func isProgram(file *artifact.File, content *inventory.Content) bool {
	if file.Kind != artifact.Regular || !file.Mode.Executable() {
		return false
	}
	return content.Shebang != "" || content.Object != nil && content.Object.Images[0].Kind == objfile.Executable
}

// noteInterpreter prefers "python3" to "python3.11", since it outlasts an upgrade.
func (s *treeInfo) noteInterpreter(program string) {
	if !interpreterName.MatchString(path.Base(program)) {
		return
	}
	if s.interpreter == "" || !strings.Contains(path.Base(program), ".") && strings.HasPrefix(program, s.interpreter) {
		s.interpreter = program
	}
	s.relocate = true
}

func targetsOf(code []*objfile.File) []artifact.Target {
	var targets []artifact.Target
	for _, file := range code {
		archs := file.Archs()
		if len(archs) == 0 {
			continue
		}
		target := artifact.Target{OS: file.Format.OS(), Arch: archs[0]}
		if slices.Contains(archs, artifact.AMD64) && slices.Contains(archs, artifact.ARM64) {
			target.Arch = artifact.Universal
		}
		if !slices.Contains(targets, target) {
			targets = append(targets, target)
		}
	}
	// Fat files serve a thin tree too.
	if universal := slices.Index(targets,
		artifact.Target{OS: artifact.Darwin, Arch: artifact.Universal}); universal >= 0 && len(targets) > 1 {
		targets = slices.Delete(targets, universal, universal+1)
	}
	return targets
}
