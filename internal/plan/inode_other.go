//go:build !unix

package plan

import "io/fs"

func inodeOf(fs.FileInfo) (inode, bool) { return inode{}, false }
