package plan

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/hostfile"
)

// item is one entry of a source, as it was when it was listed. There is one for
// each file of a tree, so it is kept small.
type item struct {
	root *string
	// name is relative to root, and empty for root itself.
	name string
	size int64
	// modified is in nanoseconds.
	modified int64
	inode    hostfile.Inode
	extra    *extra
	// lead is the length of the directories above the pattern's match in name.
	lead   uint16
	mode   artifact.Mode
	kind   artifact.Kind
	linked bool
}

// extra is what few items have.
type extra struct {
	linkTarget string
	// spooled and linkSet belong to a file from an archive.
	spooled artifact.Source
	linkSet int
}

func newItem(root *string, name string, lead int, info fs.FileInfo) (item, error) {
	i := item{
		root: root, name: name, lead: uint16(lead), size: info.Size(), modified: info.ModTime().UnixNano(),
		mode: hostfile.ModeOf(info),
	}
	i.inode, i.linked = hostfile.InodeOf(info)
	switch info.Mode().Type() {
	case 0:
	case fs.ModeDir:
		i.kind = artifact.Directory
	case fs.ModeSymlink:
		target, err := os.Readlink(i.path())
		i.kind, i.extra = artifact.Symlink, &extra{linkTarget: filepath.ToSlash(target)}
		return i, err
	default:
		i.kind = artifact.Special
	}
	return i, nil
}

func inodesOf(paths []string) map[hostfile.Inode]bool {
	inodes := map[hostfile.Inode]bool{}
	for _, name := range paths {
		if info, err := os.Stat(name); err == nil {
			found, _ := hostfile.InodeOf(info)
			inodes[found] = found != hostfile.Inode{}
		}
	}
	return inodes
}

func (i *item) path() string { return filepath.Join(*i.root, i.name) }

func (i *item) source() artifact.Source {
	if i.extra != nil {
		return i.extra.spooled
	}
	return i
}

// Open implements artifact.Source. Opening or closing fails if the file is no
// longer what was planned.
func (i *item) Open() (artifact.Content, error) {
	// Were the file swapped for a FIFO, a blocking open would never return.
	file, err := os.OpenFile(i.path(), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	opened := openItem{file, i}
	if err := opened.unchanged(); err != nil {
		_ = file.Close() // It was only opened.
		return nil, err
	}
	return opened, nil
}

type openItem struct {
	*os.File
	planned *item
}

func (o openItem) unchanged() error {
	info, err := o.Stat()
	if err != nil {
		return err
	}
	now, _ := hostfile.InodeOf(info)
	if info.Size() != o.planned.size || info.ModTime().UnixNano() != o.planned.modified || now != o.planned.inode {
		return fmt.Errorf("%s changed during the build", o.Name())
	}
	return nil
}

func (o openItem) Close() error { return cmp.Or(o.unchanged(), o.File.Close()) }
