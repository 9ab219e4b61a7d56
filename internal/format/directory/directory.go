// Package directory reads what is not packed at all: a directory, or one binary.
package directory

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/hostfile"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

type reader struct {
	in     *unpack.Reader
	pkg    *artifact.Package
	result *artifact.Artifact
	// linkSets numbers the inodes that have several names.
	linkSets map[hostfile.Inode]int
}

func newReader(ctx context.Context, format artifact.Format, options artifact.ReadOptions) *reader {
	pkg := &artifact.Package{Files: artifact.NewTree()}
	result := &artifact.Artifact{Format: format, Packages: []*artifact.Package{pkg}}
	return &reader{
		in: unpack.New(ctx, result, -1, options.Visit), pkg: pkg, result: result, linkSets: map[hostfile.Inode]int{},
	}
}

// ReadDir reads a directory as a payload rooted at "/". It follows no link
// inside it. The files are root's, since who owns them here says nothing of the target.
func ReadDir(ctx context.Context, dir string, options artifact.ReadOptions) (*artifact.Artifact, error) {
	r := newReader(ctx, artifact.Dir, options)
	if err := r.addChildren(dir, ""); err != nil {
		return nil, err
	}
	return r.result, nil
}

// ReadBinary reads one file as a payload that holds only it, at "/" and its name.
func ReadBinary(ctx context.Context, path string, options artifact.ReadOptions) (*artifact.Artifact, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	r := newReader(ctx, artifact.Binary, options)
	if err := r.add(path, "/"+filepath.Base(path), info); err != nil {
		return nil, err
	}
	return r.result, nil
}

func (r *reader) addChildren(dir, name string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if err := r.add(dir+string(filepath.Separator)+entry.Name(), name+"/"+entry.Name(), info); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) add(path, name string, info fs.FileInfo) (err error) {
	file := &artifact.File{
		Kind: artifact.Special, Mode: hostfile.ModeOf(info), Owner: "root", Group: "root", ModTime: info.ModTime(),
	}
	visited := false
	switch info.Mode().Type() {
	case 0:
		file.Kind, file.Size = artifact.Regular, info.Size()
		if id, shared := hostfile.InodeOf(info); shared {
			if _, visited = r.linkSets[id]; !visited {
				r.linkSets[id] = len(r.linkSets) + 1
			}
			file.LinkSet = r.linkSets[id]
		}
	case fs.ModeDir:
		file.Kind = artifact.Directory
	case fs.ModeSymlink:
		file.Kind = artifact.Symlink
		if file.LinkTarget, err = os.Readlink(path); err != nil {
			return err
		}
	}
	if added, err := r.in.Add(r.pkg, name, file); !added {
		return err
	}
	switch {
	case file.Kind == artifact.Directory:
		return r.addChildren(path, name)
	case file.Kind == artifact.Regular && !visited:
		return r.visit(path, file)
	}
	return nil
}

func (r *reader) visit(path string, file *artifact.File) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	return r.in.Visit(r.pkg, file, io.NewSectionReader(content, 0, file.Size))
}
