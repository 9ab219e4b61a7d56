package plist

import (
	"fmt"
	"io"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// maxInfoSize is ten times the largest Info.plist of well-known apps.
const maxInfoSize = 4 << 20

// Info is what a bundle's Info.plist says of it.
type Info struct {
	Identifier   string `plist:"CFBundleIdentifier"`
	Executable   string `plist:"CFBundleExecutable"`
	Version      string `plist:"CFBundleVersion"`
	ShortVersion string `plist:"CFBundleShortVersionString"`
	// Text is the file itself.
	Text []byte `plist:"-"`
}

// ReadInfo reads a planned Info.plist.
func ReadInfo(file *artifact.File) (Info, error) {
	if file.Size > maxInfoSize {
		return Info{}, fmt.Errorf("%s is larger than the limit of %d MiB", file.Path, maxInfoSize>>20)
	}
	content, err := file.Source.Open()
	if err != nil {
		return Info{}, err
	}
	defer content.Close()
	text, err := io.ReadAll(io.NewSectionReader(content, 0, file.Size))
	if err != nil {
		return Info{}, err
	}
	info, err := Decode[Info](text)
	if err != nil {
		return Info{}, fmt.Errorf("%s: %w", file.Path, err)
	}
	info.Text = text
	return info, nil
}
