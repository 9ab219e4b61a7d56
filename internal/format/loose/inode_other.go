//go:build !unix

package loose

import "io/fs"

// sharedInode finds no hard links where a listing does not show them.
func sharedInode(fs.FileInfo) (inode, bool) { return inode{}, false }
