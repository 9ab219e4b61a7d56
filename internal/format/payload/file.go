package payload

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Check refuses an entry that a package manager's database could not record.
func Check(file *artifact.File) error {
	switch {
	case file.Kind == artifact.Special:
		return fmt.Errorf("%q: a %s cannot be packaged", file.Path, file.Kind)
	case strings.ContainsAny(file.Path, "\n\x00"):
		return fmt.Errorf("%q: a path cannot hold a newline or NUL", file.Path)
	case file.Kind == artifact.Symlink && file.LinkTarget == "":
		return fmt.Errorf("%q: the symlink has no target", file.Path)
	}
	for _, text := range [...]string{file.LinkTarget, file.Owner, file.Group, file.Capabilities, file.Lang} {
		if strings.IndexByte(text, 0) >= 0 {
			return fmt.Errorf("%q: %q holds a NUL", file.Path, text)
		}
	}
	return nil
}

// Seconds is a file's time, or the build's if it has none, brought within the
// 32 bits that every format can hold.
func Seconds(file *artifact.File, buildTime time.Time) int64 {
	when := file.ModTime
	if when.IsZero() {
		when = buildTime
	}
	return min(max(when.Unix(), 0), math.MaxUint32)
}
