package relocate

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// codeBundle is a directory that macOS signs as one: an app, a plug-in, or one
// version of a framework.
type codeBundle struct {
	// dir is the directory with the extension, such as Acme.app.
	dir string
	// root is the directory that the seal covers.
	root string
	// info is the path of its Info.plist, and programs is where its main executable lies.
	info, programs string
}

const sealDir = "_CodeSignature"

func (b codeBundle) seal() string { return b.root + "/" + sealDir + "/CodeResources" }

// isSignature covers the seal, and the ticket that notarization staples beside it.
func (b codeBundle) isSignature(name string) bool {
	return artifact.Within(b.root+"/"+sealDir, name) || name == b.root+"/CodeResources"
}

// findBundles lists bundles with the innermost first, which is the order of signing.
func findBundles(files []*artifact.File) []codeBundle {
	var bundles []codeBundle
	for _, file := range files {
		if !strings.HasSuffix(file.Path, "/Info.plist") || !hasContent(file) {
			continue
		}
		parent := path.Dir(file.Path)
		above := path.Dir(parent)
		framework, versioned := strings.CutSuffix(path.Dir(above), "/Versions")
		switch {
		case path.Base(parent) == "Contents" && path.Ext(above) != "" && path.Ext(above) != ".dSYM":
			bundles = append(bundles, codeBundle{dir: above, root: parent, info: file.Path, programs: parent + "/MacOS"})
		case path.Base(parent) == "Resources" && versioned && path.Ext(framework) == ".framework":
			bundles = append(bundles, codeBundle{dir: framework, root: above, info: file.Path, programs: above})
		}
	}
	slices.SortStableFunc(bundles, func(a, b codeBundle) int { return len(b.root) - len(a.root) })
	return bundles
}

// beneath returns what a directory holds, out of files that are sorted.
func beneath(files []*artifact.File, dir string) []*artifact.File {
	start, _ := slices.BinarySearchFunc(files, dir+"/", func(file *artifact.File, name string) int {
		return artifact.ComparePaths(file.Path, name)
	})
	end := start
	for end < len(files) && artifact.Within(dir, files[end].Path) {
		end++
	}
	return files[start:end]
}
