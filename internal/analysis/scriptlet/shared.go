package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/sysdirs"
)

// Shared is sysdirs.Shared for a path from a script, which may be a file, unclean or relative.
func Shared(name string) bool {
	name = path.Clean(name)
	extension := path.Ext(name)
	isFile := extension != "" && extension != ".d" && extension != ".wants" &&
		!strings.HasPrefix(path.Base(name), "python")
	return path.IsAbs(name) && !isFile && sysdirs.Shared(name)
}

// Public drops the "/private" that macOS keeps /etc, /var and /tmp under.
func Public(name string) string {
	if rest, found := strings.CutPrefix(name, "/private/"); found {
		return "/" + rest
	}
	return name
}

// IsState reports whether programs or administrators write files at a path.
func IsState(name string) bool {
	return slices.ContainsFunc([]string{"/var", "/run", "/etc"}, func(dir string) bool {
		return artifact.Within(dir, Public(name))
	})
}
