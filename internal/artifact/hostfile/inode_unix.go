//go:build unix

package hostfile

import (
	"io/fs"
	"syscall"
)

// InodeOf also reports whether the file has other names.
func InodeOf(info fs.FileInfo) (Inode, bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return Inode{}, false
	}
	return Inode{uint64(stat.Dev), stat.Ino}, stat.Nlink > 1 //nolint:unconvert // Dev is signed on macOS.
}
