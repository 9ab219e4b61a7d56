//go:build unix

package plan

import (
	"io/fs"
	"syscall"
)

// inodeOf also reports whether the file has other names.
func inodeOf(info fs.FileInfo) (inode, bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return inode{}, false
	}
	return inode{uint64(stat.Dev), stat.Ino}, stat.Nlink > 1 //nolint:unconvert // Dev is signed on macOS.
}
