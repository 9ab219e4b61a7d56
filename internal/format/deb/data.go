package deb

import (
	"archive/tar"
	"cmp"
	"crypto/md5"
	"encoding/hex"
	"fmt"
	"hash"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/nfpmmeta"
	"github.com/pkgtool/pkgtool/internal/format/payload"
)

const tarBlock = 512

var tarZeros [2 * tarBlock]byte

// dataArchive is data.tar, and what the control archive says about it.
type dataArchive struct {
	files     []*artifact.File
	links     map[*artifact.File][]*artifact.File
	digests   map[*artifact.File]hash.Hash
	buildTime time.Time
}

func newDataArchive(pkg *artifact.Package, changelog []*artifact.File) (*dataArchive, error) {
	files := slices.DeleteFunc(pkg.Files.Sorted(), func(file *artifact.File) bool { return file.Role == artifact.Ghost })
	for _, file := range changelog {
		switch existing := pkg.Files.Get(file.Path); {
		case existing == nil:
			at, _ := slices.BinarySearchFunc(files, file, func(a, b *artifact.File) int {
				return artifact.ComparePaths(a.Path, b.Path)
			})
			files = slices.Insert(files, at, file)
		case existing.Kind != artifact.Directory || file.Kind != artifact.Directory:
			return nil, fmt.Errorf("the changelog needs %s, where the package has a %s", file.Path, existing.Kind)
		}
	}
	for _, file := range files {
		if err := payload.Check(file); err != nil {
			return nil, err
		}
		if isConffile(file) && strings.TrimSpace(file.Path) != file.Path {
			return nil, fmt.Errorf("%q: dpkg cannot list a configuration file whose name ends in a space", file.Path)
		}
	}
	return &dataArchive{
		files: files, links: payload.HardLinks(files), digests: make(map[*artifact.File]hash.Hash, len(files)),
		buildTime: nfpmmeta.BuildTime(pkg),
	}, nil
}

func isConffile(file *artifact.File) bool {
	return file.Kind == artifact.Regular && file.Role.IsConfig()
}

// original is the name under which a file's content is stored.
func (d *dataArchive) original(file *artifact.File) *artifact.File {
	if set := d.links[file]; set != nil {
		return set[0]
	}
	return file
}

func (d *dataArchive) write(w *payload.Writer) error {
	var archive tar.Writer
	for _, file := range d.files {
		header := d.header(file)
		// The content goes around the tar.Writer, so it starts afresh for each header.
		archive = *tar.NewWriter(w)
		if err := archive.WriteHeader(&header); err != nil {
			return cmp.Or(w.Err(), fmt.Errorf("%s: %w", file.Path, err))
		}
		if header.Typeflag == tar.TypeReg {
			d.digests[file] = md5.New()
			_ = w.Copy(file, d.digests[file]) // The next write repeats its error.
			_, _ = w.Write(tarZeros[:-file.Size&(tarBlock-1)])
		}
	}
	_, err := w.Write(tarZeros[:])
	return err
}

func (d *dataArchive) header(file *artifact.File) tar.Header {
	// dpkg does not read PAX headers, but does GNU's long names and large sizes.
	header := tar.Header{
		Format: tar.FormatGNU, Name: "." + file.Path, Mode: int64(file.Mode),
		ModTime: time.Unix(payload.Seconds(file, d.buildTime), 0),
		Uname:   cmp.Or(file.Owner, "root"), Gname: cmp.Or(file.Group, "root"), Uid: file.UID, Gid: file.GID,
	}
	switch original := d.original(file); {
	case file.Kind == artifact.Directory:
		header.Typeflag, header.Name = tar.TypeDir, header.Name+"/"
	case file.Kind == artifact.Symlink:
		header.Typeflag, header.Linkname = tar.TypeSymlink, file.LinkTarget
	case original != file:
		header.Typeflag, header.Linkname = tar.TypeLink, "."+original.Path
		header.ModTime = time.Unix(payload.Seconds(original, d.buildTime), 0)
	default:
		header.Typeflag, header.Size = tar.TypeReg, file.Size
	}
	return header
}

// installedSize is in KiB, and counted as deb-substvars(5) says: each file and
// symlink rounded up, hard links once, and one for anything else.
func (d *dataArchive) installedSize() (total int64) {
	for _, file := range d.files {
		switch {
		case file.Kind == artifact.Directory:
			total++
		case d.original(file) == file:
			total += (file.Size + int64(len(file.LinkTarget)) + 1023) / 1024
		}
	}
	return total
}

func (d *dataArchive) md5sums() []byte {
	room := 0
	for _, file := range d.files {
		room += 2*md5.Size + len(file.Path) + 2
	}
	list, sum := make([]byte, 0, room), make([]byte, 0, md5.Size)
	for _, file := range d.files {
		if file.Kind == artifact.Regular {
			list = hex.AppendEncode(list, d.digests[d.original(file)].Sum(sum))
			list = append(append(append(list, "  "...), file.Path[1:]...), '\n')
		}
	}
	return list
}

func (d *dataArchive) conffiles() (list []byte) {
	for _, file := range d.files {
		if isConffile(file) {
			list = append(append(list, file.Path...), '\n')
		}
	}
	return list
}
