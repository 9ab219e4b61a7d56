// Package layout names the paths of an installed bundle. The planner puts files
// there, the generated scripts act on them, and the verifier recognises them.
package layout

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// MetaDir holds pkgtool's own files inside a staged version.
const MetaDir = ".pkgtool"

// Bundle is one version of a product under its prefix.
type Bundle struct {
	Prefix string
	ID     string
}

// New places a version under a prefix.
func New(prefix string, version artifact.Version) Bundle {
	// A colon would split PATH and rpath lists.
	return Bundle{Prefix: prefix, ID: strings.ReplaceAll(version.String(), ":", "_")}
}

// Dist is the directory that the packages own. Activation clones it.
func (b Bundle) Dist() string { return b.Prefix + "/dist/" + b.ID }

// Meta is MetaDir within Dist.
func (b Bundle) Meta() string { return b.Dist() + "/" + MetaDir }

// Side holds the files of a universal bundle that serve one architecture.
// Activation lays the machine's own side over the rest of Dist.
func (b Bundle) Side(arch artifact.Arch) string { return b.Meta() + "/arch/" + string(arch) }

// Current is the link to the active clone. Scripts make it; no payload has it.
func (b Bundle) Current() string { return b.Prefix + "/current" }

// Versions holds the clones that programs run from. No payload has it.
func (b Bundle) Versions() string { return b.Prefix + "/versions" }

// Control is the program that activates versions and restarts services.
func (b Bundle) Control() string { return b.Prefix + "/ctl" }

// Stubs holds a shell script for each command. The launcher runs the script's
// clone, which sets that version's environment and executes the program.
func (b Bundle) Stubs() string { return b.Meta() + "/commands" }

// Launcher is the stable path that starts a command from the active clone.
func (b Bundle) Launcher(command string) string { return b.Prefix + "/bin/" + command }

// Find lists the bundles that a payload stages.
func Find(files *artifact.Tree) []Bundle {
	var bundles []Bundle
	for file := range files.All() {
		dist, found := strings.CutSuffix(file.Path, "/"+MetaDir)
		if !found || file.Kind != artifact.Directory {
			continue
		}
		if prefix, staged := strings.CutSuffix(path.Dir(dist), "/dist"); staged {
			bundles = append(bundles, Bundle{Prefix: prefix, ID: path.Base(dist)})
		}
	}
	slices.SortFunc(bundles, func(a, b Bundle) int { return artifact.ComparePaths(a.Dist(), b.Dist()) })
	return bundles
}
