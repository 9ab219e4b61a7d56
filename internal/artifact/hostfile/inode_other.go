//go:build !unix

package hostfile

import "io/fs"

// InodeOf finds no hard links where a listing does not show them.
func InodeOf(fs.FileInfo) (Inode, bool) { return Inode{}, false }
