package payload

import (
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// HardLinks maps each file that shares an inode to all that share it, in the
// order given. An inode has one mode, owner and set of capabilities, so links
// that differ in those stay apart. So do configuration files, which are edited
// and replaced one at a time, and files that may be on different file systems,
// where the link would fail the install.
func HardLinks(files []*artifact.File) map[*artifact.File][]*artifact.File {
	type inode struct {
		set                        int
		size                       int64
		mode                       artifact.Mode
		owner, group, capabilities string
		volume                     string
		uid, gid                   int
	}
	sets := map[inode][]*artifact.File{}
	for _, file := range files {
		if file.LinkSet != 0 && file.Kind == artifact.Regular && file.Role != artifact.Ghost && !file.Role.IsConfig() {
			key := inode{
				file.LinkSet, file.Size, file.Mode, file.Owner, file.Group, file.Capabilities, volumeOf(file.Path),
				file.UID, file.GID,
			}
			sets[key] = append(sets[key], file)
		}
	}
	links := map[*artifact.File][]*artifact.File{}
	for _, set := range sets {
		if len(set) > 1 {
			for _, file := range set {
				links[file] = set
			}
		}
	}
	return links
}

// volumeOf is the deepest directory above a path that servers often mount by itself.
func volumeOf(path string) string {
	for _, dir := range [...]string{"/usr/local", "/var/log", "/var/tmp", "/var/lib", "/boot/efi"} {
		if artifact.Within(dir, path) {
			return dir
		}
	}
	if end := strings.IndexByte(path[1:], '/'); end >= 0 {
		return path[:end+1]
	}
	return "/"
}
