package rpm

import (
	"crypto"
	"errors"
	"fmt"
	"time"

	"github.com/sassoftware/go-rpmutils"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/cpio"
)

// fileColumns are the header's arrays, with one value for each file.
type fileColumns struct {
	dirs, bases, digests, targets, owners, groups, capabilities, langs []string
	dirIndexes, modes, times, flags, devices, inodes                   []uint32
	sizes                                                              []uint64
	algorithm                                                          crypto.Hash
}

func readColumns(h *headers) (*fileColumns, error) {
	c := &fileColumns{
		dirs: h.strings(rpmutils.DIRNAMES), bases: h.strings(rpmutils.BASENAMES), dirIndexes: h.ints(rpmutils.DIRINDEXES),
		digests: h.strings(rpmutils.FILEDIGESTS), targets: h.strings(rpmutils.FILELINKTOS),
		owners: h.strings(rpmutils.FILEUSERNAME), groups: h.strings(rpmutils.FILEGROUPNAME),
		capabilities: h.strings(rpmutils.FILECAPS), langs: h.strings(tagFileLangs),
		modes: h.ints(rpmutils.FILEMODES), times: h.ints(rpmutils.FILEMTIMES), flags: h.ints(rpmutils.FILEFLAGS),
		devices: h.ints(rpmutils.FILEDEVICES), inodes: h.ints(rpmutils.FILEINODES), sizes: h.longs(rpmutils.LONGFILESIZES),
	}
	if c.sizes == nil {
		c.sizes = h.longs(rpmutils.FILESIZES)
	}
	if c.bases == nil {
		c.bases = h.strings(rpmutils.OLDFILENAMES)
		c.dirs, c.dirIndexes = []string{""}, make([]uint32, len(c.bases))
	}
	for _, length := range []int{len(c.dirIndexes), len(c.digests), len(c.targets), len(c.modes), len(c.sizes)} {
		if length != len(c.bases) {
			return nil, errors.New("the header is damaged: its lists of files differ in length")
		}
	}
	for _, dir := range c.dirIndexes {
		if int64(dir) >= int64(len(c.dirs)) {
			return nil, errors.New("the header is damaged: a file is in a directory that it does not list")
		}
	}
	algorithm, stated := h.number(rpmutils.FILEDIGESTALGO)
	if !stated {
		algorithm = rpmutils.HASH_MD5
	}
	if c.algorithm = digestAlgorithms[algorithm]; c.algorithm == 0 {
		return nil, fmt.Errorf("its files have digests of the unknown algorithm %d", algorithm)
	}
	return c, h.err
}

func (c *fileColumns) file(i int) *artifact.File {
	file := &artifact.File{
		Role: roleOf(at(c.flags, i)), Owner: at(c.owners, i), Group: at(c.groups, i),
		ModTime:      time.Unix(int64(at(c.times, i)), 0),
		Capabilities: at(c.capabilities, i), Lang: at(c.langs, i),
	}
	switch file.Kind, file.Mode = cpio.SplitMode(c.modes[i]); file.Kind {
	case artifact.Regular:
		file.Size = int64(c.sizes[i])
	case artifact.Symlink:
		file.LinkTarget = c.targets[i]
	}
	return file
}
