// Package tarball reads tar archives, alone or as the members of a deb.
package tarball

import (
	"archive/tar"
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

// Read reads a tar archive, compressed or not, as a payload rooted at "/".
func Read(ctx context.Context, file io.ReaderAt, size int64, options artifact.ReadOptions) (*artifact.Artifact, error) {
	pkg := &artifact.Package{Files: artifact.NewTree()}
	result := &artifact.Artifact{Format: artifact.Tar, Packages: []*artifact.Package{pkg}}
	in := unpack.New(ctx, result, size, options.Visit)
	err := in.Unpack("archive", io.NewSectionReader(file, 0, size), "", func(plain io.Reader) error {
		return Entries{Reader: in, Package: pkg}.Read(plain)
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

// Entries reads an archive's entries into a package.
type Entries struct {
	Reader  *unpack.Reader
	Package *artifact.Package
	// Roles gives the role of each path that has one.
	Roles map[string]artifact.Role
	// MD5, if not nil, receives the digest of each regular file.
	MD5 map[*artifact.File][md5.Size]byte
	// Inspect, if not nil, sees each header before its entry is added.
	Inspect func(*tar.Header)
}

// Read reads a plain tar stream to its end.
func (e Entries) Read(plain io.Reader) error {
	archive := NewReader(plain)
	for number := 1; ; number++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if e.Inspect != nil {
			e.Inspect(header)
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader:
		case tar.TypeLink:
			err = e.addLink(header, number)
		default:
			err = e.add(header, archive)
		}
		if err != nil {
			return err
		}
	}
}

func (e Entries) add(header *tar.Header, content io.Reader) error {
	file := fileOf(header)
	if added, err := e.Reader.Add(e.Package, header.Name, file); !added {
		return err
	}
	file.Role = e.Roles[file.Path]
	if file.Kind != artifact.Regular {
		return nil
	}
	if e.MD5 == nil {
		return e.Reader.Content(e.Package, file, content, nil)
	}
	digest := md5.New()
	err := e.Reader.Content(e.Package, file, content, digest)
	e.MD5[file] = [md5.Size]byte(digest.Sum(nil))
	return err
}

func (e Entries) addLink(header *tar.Header, number int) error {
	original := e.Package.Files.Get(unpack.Clean(header.Linkname))
	if original == nil || original.Kind == artifact.Directory {
		added, err := e.Reader.Add(e.Package, header.Name, fileOf(header))
		if added {
			e.Reader.Unsafe(header.Name,
				fmt.Sprintf("it is a hard link to %.200q, which is no earlier file of the archive", header.Linkname))
		}
		return err
	}
	if original.Kind == artifact.Regular && original.LinkSet == 0 {
		original.LinkSet = number
	}
	// A link takes no room, so it gets its size only once the limits have been applied.
	link := *original
	link.Size = 0
	if added, err := e.Reader.Add(e.Package, header.Name, &link); !added {
		return err
	}
	link.Size, link.Role = original.Size, e.Roles[link.Path]
	if sum, hashed := e.MD5[original]; hashed {
		e.MD5[&link] = sum
	}
	return nil
}

func fileOf(header *tar.Header) *artifact.File {
	// The strings are copied because they may be slices of a much larger extended header.
	file := &artifact.File{
		Kind: artifact.Special, Mode: artifact.Mode(header.Mode & 0o7777), ModTime: header.ModTime,
		Owner: strings.Clone(header.Uname), Group: strings.Clone(header.Gname), UID: header.Uid, GID: header.Gid,
	}
	switch header.Typeflag {
	case tar.TypeReg, tar.TypeCont, tar.TypeGNUSparse:
		file.Kind, file.Size = artifact.Regular, header.Size
	case tar.TypeDir:
		file.Kind = artifact.Directory
	case tar.TypeSymlink:
		file.Kind, file.LinkTarget = artifact.Symlink, strings.Clone(header.Linkname)
	}
	return file
}

// Reader is a tar.Reader that does not take a cut between two entries for the end.
type Reader struct {
	*tar.Reader
}

// NewReader reads a plain tar stream.
func NewReader(plain io.Reader) Reader {
	return Reader{tar.NewReader(endless{plain})}
}

// Next moves to the next entry. It gives io.EOF only at the end-of-archive marker.
func (r Reader) Next() (*tar.Header, error) {
	header, err := r.Reader.Next()
	if errors.Is(err, tar.ErrInsecurePath) {
		return header, nil
	}
	return header, err
}

// endless is a stream whose end is an error: a whole archive stops its reader first.
type endless struct{ io.Reader }

func (e endless) Read(p []byte) (int, error) {
	n, err := e.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		return n, err
	}
	if n > 0 {
		return n, nil
	}
	return 0, errors.New("the tar archive is cut short")
}
