package inventory

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/internal/system"
)

// maxReaders bounds the artifacts read at once, and so the memory.
const maxReaders = 4

// Source names something to read.
type Source struct {
	Path string
	// File, if set, is an open package that is read instead; Path then only names it.
	File *os.File
}

// Paths makes a Source of each path. A directory with packages at its top
// stands for those packages.
func Paths(paths []string) []Source {
	var sources []Source
	seen := map[string]bool{}
	for _, given := range paths {
		names := packagesIn(given)
		if names == nil {
			names = []string{given}
		}
		for _, name := range names {
			if !seen[filepath.Clean(name)] {
				seen[filepath.Clean(name)] = true
				sources = append(sources, Source{Path: name})
			}
		}
	}
	return sources
}

// packagesIn returns nil for what is no directory, or cannot be listed.
func packagesIn(dir string) []string {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		// The name counts too, so that a package too damaged to recognise is not passed over.
		found, _ := format.Detect(name)
		if found != "" && !found.IsBare() || found != artifact.Dir && NamedAsPackage(name) {
			names = append(names, name)
		}
	}
	return names
}

// NamedAsPackage reports whether a path ends as some package system's files do.
func NamedAsPackage(name string) bool {
	return system.OfFile(strings.ToLower(name)).Installs()
}

// Input is the outcome of reading one Source.
type Input struct {
	Path string
	// Either Artifact or Err is set.
	Artifact *Artifact
	Err      error
}

// Release is a set of artifacts that are published together.
type Release []Input

// ReadAll reads every source, whichever of them fail. The caller closes the result.
func ReadAll(ctx context.Context, sources []Source, options Options) Release {
	release := make(Release, len(sources))
	var readers errgroup.Group
	readers.SetLimit(min(runtime.GOMAXPROCS(0), maxReaders))
	for i, source := range sources {
		readers.Go(func() error {
			read, err := Collect(ctx, source.read, options)
			release[i] = Input{Path: source.Path, Artifact: read, Err: err}
			return nil
		})
	}
	_ = readers.Wait() // Each failure is in its Input.
	return release
}

func (s Source) read(ctx context.Context, options artifact.ReadOptions) (*artifact.Artifact, error) {
	if s.File != nil {
		return format.ReadFile(ctx, s.File, s.Path, options)
	}
	read, err := format.Read(ctx, s.Path, options)
	switch {
	case err != nil:
		return nil, err
	case !read.Format.IsBare():
	case read.Format != artifact.Dir && NamedAsPackage(s.Path):
		return nil, fmt.Errorf("%s: it is named as a package, but is a %s", s.Path, read.Format)
	case read.Packages[0].Files.Len() == 0:
		return nil, fmt.Errorf("%s: it is empty", s.Path)
	}
	return read, nil
}

// Artifacts lists what could be read.
func (r Release) Artifacts() []*Artifact {
	artifacts := make([]*Artifact, len(r))
	for i, input := range r {
		artifacts[i] = input.Artifact
	}
	return slices.DeleteFunc(artifacts, func(a *Artifact) bool { return a == nil })
}

// Err joins the errors of what could not be read.
func (r Release) Err() error {
	var failures []error
	for _, input := range r {
		failures = append(failures, input.Err)
	}
	return errors.Join(failures...)
}

// Close closes every artifact.
func (r Release) Close() error {
	var failures []error
	for _, a := range r.Artifacts() {
		failures = append(failures, a.Close())
	}
	return errors.Join(failures...)
}
