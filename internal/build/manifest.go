package build

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/verify"
)

// The files that describe a build, beside its packages.
const (
	ManifestName  = "manifest.json"
	ChecksumsName = "SHA256SUMS"
)

const (
	generator      = "pkgtool"
	manifestFormat = 1
)

// Manifest records one build.
type Manifest struct {
	Generator string `json:"generator"`
	Format    int    `json:"format"`
	// Verified is false after --no-verify.
	Verified  bool          `json:"verified"`
	Policy    verify.Policy `json:"policy"`
	Artifacts []Entry       `json:"artifacts"`
}

// Entry describes one package file.
type Entry struct {
	File    string          `json:"file"`
	Format  artifact.Format `json:"format"`
	Name    string          `json:"name"`
	Version string          `json:"version"`
	Arch    artifact.Arch   `json:"arch"`
	Files   int             `json:"files"`
	Size    int64           `json:"size"`
	SHA256  string          `json:"sha256"`
}

// ReadManifest opens a manifest that a build wrote.
func ReadManifest(path string) (*Manifest, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var manifest Manifest
	if err := json.Unmarshal(text, &manifest); err != nil {
		return nil, fmt.Errorf("%s is not a manifest of pkgtool's: %w", path, err)
	}
	if manifest.Generator != generator {
		return nil, fmt.Errorf("%s is not a manifest of pkgtool's", path)
	}
	if manifest.Format > manifestFormat {
		return nil, fmt.Errorf("%s has format %d, which needs a newer pkgtool", path, manifest.Format)
	}
	return &manifest, nil
}

func (m *Manifest) encode() ([]byte, error) {
	text, err := json.MarshalIndent(m, "", "  ")
	return append(text, '\n'), err
}

// checksums is in the form that `sha256sum -c` reads.
func (m *Manifest) checksums() []byte {
	var text strings.Builder
	for _, entry := range m.Artifacts {
		fmt.Fprintf(&text, "%s  %s\n", entry.SHA256, entry.File)
	}
	return []byte(text.String())
}
