package rpm

import (
	"cmp"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"hash"
	"io"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/sassoftware/go-rpmutils"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/cpio"
	"github.com/pkgtool/pkgtool/internal/format/nfpmmeta"
	"github.com/pkgtool/pkgtool/internal/format/payload"
)

// fileList is what a package owns, in the header's order.
type fileList struct {
	files []*artifact.File
	// links gives the positions of the names that share each hard-linked file's inode.
	links map[int][]int
	// contents is set for each file whose content is in the archive.
	contents  []*content
	large     bool
	buildTime time.Time
}

func newFileList(pkg *artifact.Package) (*fileList, error) {
	files := slices.DeleteFunc(pkg.Files.Sorted(), func(file *artifact.File) bool { return file.Implicit })
	// rpm finds a payload's names in the header by bisection, in this slightly different order.
	slices.SortFunc(files, func(a, b *artifact.File) int { return strings.Compare(a.Path, b.Path) })
	list := &fileList{
		files: files, links: map[int][]int{}, contents: make([]*content, len(files)), buildTime: nfpmmeta.BuildTime(pkg),
	}
	links, positions := payload.HardLinks(files), map[*artifact.File][]int{}
	for i, file := range files {
		if err := payload.Check(file); err != nil {
			return nil, err
		}
		list.large = list.large || file.Size >= math.MaxUint32
		if set := links[file]; set != nil {
			positions[set[0]] = append(positions[set[0]], i)
		}
	}
	for _, set := range positions {
		for _, i := range set {
			list.links[i] = set
		}
	}
	return list, nil
}

// holder is the position of the name that carries a file's content: the last of its links.
func (l *fileList) holder(i int) int {
	if set := l.links[i]; set != nil {
		return set[len(set)-1]
	}
	return i
}

func (l *fileList) writeArchive(w *payload.Writer) error {
	archive := cpio.NewWriter(w, cpio.Newc)
	if l.large {
		archive = cpio.NewWriter(w, cpio.Stripped)
	}
	// rpm unpacks one set of links at a time, so each stays together, after the other files.
	var order, linked []int
	for i, file := range l.files {
		if set := l.links[i]; set == nil && file.Role != artifact.Ghost {
			order = append(order, i)
		} else if set != nil && set[0] == i {
			linked = append(linked, set...)
		}
	}
	for _, i := range append(order, linked...) {
		if err := l.writeEntry(w, archive, i); err != nil {
			return err
		}
	}
	return archive.Close()
}

func (l *fileList) writeEntry(w *payload.Writer, archive *cpio.Writer, i int) error {
	file, holder := l.files[i], l.holder(i)
	header := cpio.Header{
		Name: "." + file.Path, Index: i, Mode: cpio.ModeOf(file), Inode: int64(holder + 1),
		Links:   int64(max(len(l.links[i]), 1)),
		ModTime: payload.Seconds(l.files[holder], l.buildTime),
	}
	if holder == i && file.Kind != artifact.Directory {
		header.Size = sizeOf(file)
	}
	err := archive.WriteHeader(header)
	switch {
	case err != nil:
	case file.Kind == artifact.Symlink:
		_, err = io.WriteString(w, file.LinkTarget)
	case file.Kind == artifact.Regular && holder == i:
		l.contents[i] = &content{digest: sha256.New()}
		err = w.Copy(file, l.contents[i])
	}
	return err
}

// sizeOf is the size that the header records, and that rpm finds room for.
func sizeOf(file *artifact.File) int64 {
	switch file.Kind {
	case artifact.Directory:
		return 4096
	case artifact.Symlink:
		return int64(len(file.LinkTarget))
	default:
		return file.Size
	}
}

// describe adds the file tags, once the archive has been written.
func (l *fileList) describe(h mainHeader) {
	if len(l.files) == 0 {
		return
	}
	h.requireFeature("CompressedFileNames", "3.0.4-1")
	h.requireFeature("FileDigests", "4.6.0-1")
	h.requireFeature("PayloadFilesHavePrefix", "4.0-1")
	l.describeNames(h)
	l.describeSizes(h)
	l.describeContents(h)

	numbers := func(tag int, kind int32, value func(i int, file *artifact.File) int64) {
		to := h.set(tag, kind)
		for i, file := range l.files {
			to.addNumber(value(i, file))
		}
	}
	const short, long = rpmutils.RPM_INT16_TYPE, rpmutils.RPM_INT32_TYPE
	numbers(rpmutils.FILEMODES, short, func(_ int, file *artifact.File) int64 { return int64(cpio.ModeOf(file)) })
	numbers(rpmutils.FILERDEVS, short, func(int, *artifact.File) int64 { return 0 })
	numbers(rpmutils.FILEMTIMES, long, func(i int, _ *artifact.File) int64 {
		return payload.Seconds(l.files[l.holder(i)], l.buildTime)
	})
	numbers(rpmutils.FILEFLAGS, long, func(_ int, file *artifact.File) int64 { return int64(flagsOf(file.Role)) })
	numbers(rpmutils.FILEVERIFYFLAGS, long, func(int, *artifact.File) int64 { return math.MaxUint32 })
	numbers(rpmutils.FILEDEVICES, long, func(int, *artifact.File) int64 { return 1 })
	numbers(rpmutils.FILEINODES, long, func(i int, _ *artifact.File) int64 { return int64(l.holder(i) + 1) })

	texts := func(tag int, value func(*artifact.File) string) {
		to := h.set(tag, rpmutils.RPM_STRING_ARRAY_TYPE)
		for _, file := range l.files {
			to.addString(value(file))
		}
	}
	texts(rpmutils.FILELINKTOS, func(file *artifact.File) string { return file.LinkTarget })
	texts(rpmutils.FILEUSERNAME, func(file *artifact.File) string { return cmp.Or(file.Owner, "root") })
	texts(rpmutils.FILEGROUPNAME, func(file *artifact.File) string { return cmp.Or(file.Group, "root") })
	texts(tagFileLangs, func(file *artifact.File) string { return file.Lang })
	if slices.ContainsFunc(l.files, func(file *artifact.File) bool { return file.Capabilities != "" }) {
		texts(rpmutils.FILECAPS, func(file *artifact.File) string { return file.Capabilities })
		h.requireFeature("FileCaps", "4.6.1-1")
	}
}

func (l *fileList) describeNames(h mainHeader) {
	dirs, bases := h.set(rpmutils.DIRNAMES, rpmutils.RPM_STRING_ARRAY_TYPE),
		h.set(rpmutils.BASENAMES, rpmutils.RPM_STRING_ARRAY_TYPE)
	indexes, known := h.set(rpmutils.DIRINDEXES, rpmutils.RPM_INT32_TYPE), map[string]int32{}
	for _, file := range l.files {
		dir, base := path.Split(file.Path)
		if _, seen := known[dir]; !seen {
			known[dir] = dirs.count
			dirs.addString(dir)
		}
		indexes.addNumber(int64(known[dir]))
		bases.addString(base)
	}
}

func (l *fileList) describeSizes(h mainHeader) {
	sizes, total := h.set(rpmutils.FILESIZES, rpmutils.RPM_INT32_TYPE), int64(0)
	if l.large {
		sizes = h.set(rpmutils.LONGFILESIZES, rpmutils.RPM_INT64_TYPE)
		h.requireFeature("LargeFiles", "4.12.0-1")
	}
	for i, file := range l.files {
		sizes.addNumber(sizeOf(file))
		if l.holder(i) == i {
			total += sizeOf(file)
		}
	}
	h.setSize(rpmutils.SIZE, rpmutils.LONGSIZE, total)
}

func (l *fileList) describeContents(h mainHeader) {
	h.set(rpmutils.FILEDIGESTALGO, rpmutils.RPM_INT32_TYPE).addNumber(rpmutils.HASH_SHA256)
	digests, colors := h.set(rpmutils.FILEDIGESTS, rpmutils.RPM_STRING_ARRAY_TYPE),
		h.set(rpmutils.FILECOLORS, rpmutils.RPM_INT32_TYPE)
	digests.data = make([]byte, 0, len(l.files)*(2*sha256.Size+1))
	sum, colored := make([]byte, 0, sha256.Size), false
	for i, file := range l.files {
		var color int64
		if written := l.contents[l.holder(i)]; written != nil {
			digests.data = hex.AppendEncode(digests.data, written.digest.Sum(sum))
			if file.Mode.Executable() {
				color = written.color()
			}
		}
		digests.addString("")
		colors.addNumber(color)
		colored = colored || color != 0
	}
	if !colored {
		delete(h.builder, rpmutils.FILECOLORS)
	}
}

// content is what the header needs to know of a file's bytes.
type content struct {
	digest hash.Hash
	// start reaches to the end of an ELF header's e_machine.
	start [20]byte
	seen  int
}

func (c *content) Write(data []byte) (int, error) {
	c.seen += copy(c.start[c.seen:], data)
	return c.digest.Write(data)
}

// color is 1 for 32-bit ELF and 2 for 64-bit. It lets rpm install both builds
// of a package, and pick the program of the machine's own class.
func (c *content) color() int64 {
	order := binary.ByteOrder(binary.LittleEndian)
	if elf.Data(c.start[elf.EI_DATA]) == elf.ELFDATA2MSB {
		order = binary.BigEndian
	}
	class, machine := elf.Class(c.start[elf.EI_CLASS]), elf.Machine(order.Uint16(c.start[18:]))
	if c.seen < len(c.start) || string(c.start[:4]) != elf.ELFMAG || class > elf.ELFCLASS64 || machine == elf.EM_BPF {
		return 0
	}
	return int64(class)
}
