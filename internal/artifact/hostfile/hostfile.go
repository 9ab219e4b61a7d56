// Package hostfile translates what this machine says of a file into the model's terms.
package hostfile

import (
	"io/fs"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Inode identifies a file. It is zero where the system does not say.
type Inode struct{ device, number uint64 }

// ModeOf gives a file's permissions, with its setuid, setgid and sticky bits.
func ModeOf(info fs.FileInfo) artifact.Mode {
	mode := artifact.Mode(info.Mode().Perm())
	for i, bit := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if info.Mode()&bit != 0 {
			mode |= artifact.Sticky << i
		}
	}
	return mode
}
