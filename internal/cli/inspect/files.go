package inspect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
)

// File describes one entry of a payload.
type File struct {
	Path string `json:"path"`
	Type string `json:"type"`
	Mode string `json:"mode"`
	// Owner is "user:group", by name where the format has names.
	Owner        string  `json:"owner"`
	Size         int64   `json:"size"`
	Target       string  `json:"target,omitempty"`
	Role         string  `json:"role,omitempty"`
	Capabilities string  `json:"capabilities,omitempty"`
	Slices       []Slice `json:"slices,omitempty"`

	// stablePath is Path with the bundle's version left out, to match files across releases.
	stablePath string
	content    *inventory.Content
}

func (p *Package) addFiles(read *inventory.Artifact, pkg *artifact.Package) {
	bundles := layout.Find(pkg.Files)
	counted := map[int]bool{}
	for _, file := range pkg.Files.Sorted() {
		if file.Implicit {
			continue
		}
		content := read.Content(file)
		p.Files = append(p.Files, File{
			Path: file.Path, Type: file.Kind.String(), Mode: file.Mode.String(),
			Owner: cmp.Or(file.Owner, strconv.Itoa(file.UID)) + ":" + cmp.Or(file.Group, strconv.Itoa(file.GID)),
			Size:  file.Size, Target: file.LinkTarget, Role: file.Role.String(), Capabilities: file.Capabilities,
			Slices: slicesOf(content.Object), stablePath: withoutVersion(bundles, file.Path), content: content,
		})
		if file.LinkSet == 0 || !counted[file.LinkSet] {
			p.Size, counted[file.LinkSet] = p.Size+file.Size, true
		}
		if unitfile.Installed(file.Path) || content.Shebang != "" && generated(bundles, file.Path) {
			if text := content.Text(); text != nil {
				p.Scripts = append(p.Scripts, Script{Name: withoutVersion(bundles, file.Path), Text: string(text)})
			}
		}
	}
}

func generated(bundles []layout.Bundle, name string) bool {
	return slices.ContainsFunc(bundles, func(bundle layout.Bundle) bool {
		ours := !artifact.Within(bundle.Dist(), name) || artifact.Within(bundle.Meta(), name)
		theirs := artifact.Within(bundle.Side(artifact.AMD64), name) || artifact.Within(bundle.Side(artifact.ARM64), name)
		return artifact.Within(bundle.Prefix, name) && ours && !theirs
	})
}

func withoutVersion(bundles []layout.Bundle, name string) string {
	for _, bundle := range bundles {
		if artifact.Within(bundle.Dist(), name) {
			return layout.Bundle{Prefix: bundle.Prefix, ID: "<version>"}.Dist() + strings.TrimPrefix(name, bundle.Dist())
		}
	}
	return name
}

func (f File) isDirectory() bool { return f.Type == artifact.Directory.String() }
