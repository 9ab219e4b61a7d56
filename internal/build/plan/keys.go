package plan

import (
	"bytes"
	"io"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/recipes"
)

// keysOf gathers a release's signing keys, whether they came from files or variables.
func keysOf(document *recipes.Document) (keys [][]byte) {
	add := func(secret artifact.Secret) {
		if key := bytes.TrimSpace(secret); len(key) > 0 {
			keys = append(keys, key)
		}
	}
	for _, r := range document.Recipes {
		add(r.MacOS.Sign.Application.Secret)
		add(r.MacOS.Sign.Installer.Secret)
		for _, described := range r.All() {
			add(described.Deb.Signature.Secret)
			add(described.RPM.Signature.Secret)
		}
	}
	return keys
}

// isKey reports a key file, or a copy of a key such as CI jobs leave in their workspace.
func (p *planner) isKey(from *item) bool {
	// A shell adds and drops final line breaks.
	const padding = 4
	fits := func(key []byte) bool { return from.size >= int64(len(key)) && from.size <= int64(len(key))+padding }
	if from.kind != artifact.Regular || !slices.ContainsFunc(p.keys, fits) {
		return p.keyFiles[from.inode]
	}
	content, err := from.source().Open()
	if err != nil {
		return false // Writing the package reports it.
	}
	defer content.Close()
	data, _ := io.ReadAll(content)
	return p.keyFiles[from.inode] ||
		slices.ContainsFunc(p.keys, func(key []byte) bool { return bytes.Equal(bytes.TrimSpace(data), key) })
}
