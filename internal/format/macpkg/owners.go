package macpkg

import (
	"fmt"
	"strconv"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// The accounts whose numbers are the same on every Mac. A recipe's default
// group, root, is wheel there.
var (
	stockUsers  = map[string]int{"": 0, "root": 0, "daemon": 1, "_www": 70}
	stockGroups = map[string]int{
		"": 0, "root": 0, "wheel": 0, "daemon": 1, "everyone": 12, "staff": 20, "_www": 70, "admin": 80,
	}
)

// ownerIDs gives the numbers that a pkg stores in place of names.
func ownerIDs(file *artifact.File) (uid, gid uint32, err error) {
	if uid, err = accountID("user", file.Owner, file.UID, stockUsers); err != nil {
		return 0, 0, err
	}
	gid, err = accountID("group", file.Group, file.GID, stockGroups)
	return uid, gid, err
}

func accountID(kind, name string, given int, stock map[string]int) (uint32, error) {
	id, known := stock[name]
	if given != 0 {
		id, known = given, true
	} else if number, err := strconv.Atoi(name); err == nil {
		id, known = number, true
	}
	switch {
	case !known:
		return 0, fmt.Errorf("a pkg stores owners as numbers, and the %s %q has no fixed number on macOS; "+
			"change the owner in a hook", kind, name)
	case id < 0 || id > maxField:
		return 0, fmt.Errorf("a pkg cannot hold the %s number %d", kind, id)
	}
	return uint32(id), nil
}

// systemDirectories are the system's directories that are not 0755 root:wheel.
var systemDirectories = map[string]struct {
	mode  artifact.Mode
	group string
}{
	"/Applications":                {0o775, "admin"},
	"/Library/Application Support": {0o755, "admin"},
	"/Library/Caches":              {0o1777, "admin"},
	"/Library/Fonts":               {0o1775, "admin"},
	"/Users":                       {0o755, "admin"},
	"/Users/Shared":                {0o1777, "wheel"},
	"/private/tmp":                 {0o1777, "wheel"},
	"/private/var/root":            {0o750, "wheel"},
	"/private/var/run":             {0o775, "daemon"},
	"/private/var/tmp":             {0o1777, "wheel"},
}

// withSystemMode keeps a package from changing a system directory, whichever
// tool unpacks it. A mode that the recipe chose on purpose stays, for verify to judge.
func withSystemMode(file *artifact.File) *artifact.File {
	if file.Kind != artifact.Directory || file.Mode != 0o755 {
		return file
	}
	stock, found := systemDirectories[file.Path]
	if !found {
		return file
	}
	directory := artifact.NewDirectory(file.Path, stock.mode)
	directory.Group, directory.ModTime = stock.group, file.ModTime
	return directory
}
