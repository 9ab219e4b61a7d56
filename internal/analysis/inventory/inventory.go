// Package inventory reads an artifact once, keeps what is worth knowing about each
// file, and lays packages out as they would be installed.
package inventory

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/pkgtool/pkgtool/internal/analysis/interpreted"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/binary/pyc"
)

// Options say what to learn beyond the defaults.
type Options struct {
	// Keyring is passed to the format's reader.
	Keyring []byte
	// Digests fills Content.Digest, which costs a hash of the whole payload.
	Digests bool
	// ScratchDir takes what is too large for memory. Empty means the system's default.
	ScratchDir string
}

// Content is what reading one regular file showed. Hard links share one.
type Content struct {
	// Object is set for an ELF or Mach-O file that parses.
	Object *objfile.File
	// Shebang is the first line of a file that starts with "#!", without its
	// "\n" but with any "\r".
	Shebang string
	// Stamp is set for a .pyc that goes by its source's time.
	Stamp *pyc.Stamp
	// Modules is what the search for host libraries found in interpreted code,
	// or nil. A deb or rpm is not searched.
	Modules *interpreted.Result
	// PrefixPaths are the paths under its bundle's prefix that a staged file of code or configuration names.
	PrefixPaths []string
	// OpenSSLDir is the directory compiled into a libcrypto.
	OpenSSLDir string
	// Err says why content that looks like code or an archive could not be parsed.
	Err error
	// Digest is zero unless Options.Digests was set.
	Digest [sha256.Size]byte

	text keptText
}

// Text returns the content of a script, unit, plist or loader configuration
// (see keepsText), and nil for any other file.
func (c *Content) Text() []byte { return c.text.bytes() }

// nothing is the Content of directories, links, ghosts and plain data.
var nothing = &Content{}

// Artifact is an artifact together with the facts about its files.
type Artifact struct {
	*artifact.Artifact
	contents map[*artifact.File]*Content
	packages []*Package
	texts    *textStore
}

// Reader is format.Read with its path already given.
type Reader func(context.Context, artifact.ReadOptions) (*artifact.Artifact, error)

// Collect gathers facts during a reader's single pass. The caller closes the result.
func Collect(ctx context.Context, read Reader, options Options) (*Artifact, error) {
	collector := newCollector(ctx, options)
	found, err := read(ctx, artifact.ReadOptions{Visit: collector.visit, Keyring: options.Keyring})
	if err := cmp.Or(err, collector.workers.Wait()); err != nil {
		return nil, errors.Join(err, collector.texts.close())
	}
	result := &Artifact{Artifact: found, contents: collector.contents, texts: collector.texts}
	for _, pkg := range found.Packages {
		sorted, bundles := pkg.Files.Sorted(), layout.Find(pkg.Files)
		if len(bundles) > maxBundles {
			return nil, errors.Join(fmt.Errorf("it stages more than the limit of %d bundles", maxBundles), result.Close())
		}
		result.shareAmongLinks(sorted)
		result.packages = append(result.packages, &Package{Package: pkg, Artifact: result, Sorted: sorted, Bundles: bundles})
	}
	return result, nil
}

// shareAmongLinks gives every hard link the facts of the one that was visited.
func (a *Artifact) shareAmongLinks(files []*artifact.File) {
	visited := map[int]*Content{}
	for _, file := range files {
		if file.LinkSet != 0 && a.contents[file] != nil {
			visited[file.LinkSet] = a.contents[file]
		}
	}
	for _, file := range files {
		if content := visited[file.LinkSet]; content != nil {
			a.contents[file] = content
		}
	}
}

// Content returns the facts about one of the artifact's files. It is never nil.
func (a *Artifact) Content(file *artifact.File) *Content {
	if content, found := a.contents[file]; found {
		return content
	}
	return nothing
}

// Close discards the scratch space. It fails if a Text call could not read it,
// in which case nothing concluded from the facts can be trusted.
func (a *Artifact) Close() error { return a.texts.close() }

// Count returns how many entries are not directories, and how many of those are native code.
func (a *Artifact) Count() (files, binaries int) {
	for _, pkg := range a.packages {
		for _, file := range pkg.Sorted {
			if file.Kind != artifact.Directory {
				files++
			}
			if a.Content(file).Object != nil {
				binaries++
			}
		}
	}
	return files, binaries
}
