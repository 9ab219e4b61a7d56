//go:build unix

package loose

import (
	"io/fs"
	"syscall"
)

// sharedInode identifies a file that has more than one name.
func sharedInode(info fs.FileInfo) (inode, bool) {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Nlink < 2 {
		return inode{}, false
	}
	return inode{uint64(stat.Dev), stat.Ino}, true //nolint:unconvert // Dev is signed on macOS.
}
