package linux

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/scripts/model"
)

// Builder builds the product's packages, once for each shape.
type Builder struct {
	// Build builds the recipe in dir, for Linux, and leaves the packages in dir/dist.
	Build func(dir, format string) error
	// NoTrial is for a pkgtool that does not know stable_for.
	NoTrial bool

	built sync.Map
	// texts keeps one copy of each stamped script.
	texts sync.Map
}

// pack is one package, as it was read back.
type pack struct {
	name, version string
	files         []entry
	scripts       map[artifact.ScriptKind]string
}

type entry struct {
	path, data string
	kind       artifact.Kind
	mode       int
	// implicit is for a directory that the package does not own.
	implicit bool
}

type shape struct {
	model.Setup
	model.Release
}

// packages gives a release's packages, the top one first.
func (b *Builder) packages(setup model.Setup, release model.Release) ([]*pack, error) {
	build, _ := b.built.LoadOrStore(shape{setup, release.Shape()}, sync.OnceValues(func() ([]*pack, error) {
		return b.read(setup, model.Sources(setup, release, !b.NoTrial))
	}))
	blanks, err := build.(func() ([]*pack, error))()
	stamp := release.Stamp()
	var packs []*pack
	for _, blank := range blanks {
		p := &pack{blank.name, stamp.Replace(blank.version), slices.Clone(blank.files), maps.Clone(blank.scripts)}
		for i := range p.files {
			p.files[i].path, p.files[i].data = stamp.Replace(p.files[i].path), b.stamped(p.files[i].data, release)
		}
		for kind, text := range blank.scripts {
			p.scripts[kind] = b.stamped(text, release)
		}
		packs = append(packs, p)
	}
	return packs, err
}

func (b *Builder) stamped(text string, release model.Release) string {
	type key struct {
		text    string
		release model.Release
	}
	release.Renamed, release.Second, release.Plugin = false, false, false
	known, found := b.texts.Load(key{text, release})
	if !found {
		stamped := release.Stamp().Replace(text)
		known, _ = b.texts.LoadOrStore(stamped, stamped)
		b.texts.Store(key{text, release}, known)
	}
	return known.(string)
}

// Make builds sources in dir, and returns the packages' paths.
func (b *Builder) Make(dir, format string, sources map[string]string) ([]string, error) {
	for name, content := range sources {
		file, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(content, "#!") {
			mode = 0o755
		}
		if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
			return nil, err
		} else if err := os.WriteFile(file, []byte(content), mode); err != nil {
			return nil, err
		}
	}
	if err := b.Build(dir, format); err != nil {
		return nil, err
	}
	return filepath.Glob(filepath.Join(dir, "dist", "*."+format))
}

func (b *Builder) read(setup model.Setup, sources map[string]string) ([]*pack, error) {
	dir, err := os.MkdirTemp("", "model")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	paths, err := b.Make(dir, setup.Format, sources)
	packs := make([]*pack, len(paths))
	for i, path := range paths {
		if packs[i], err = readPackage(path); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(packs, func(a, b *pack) int { return strings.Compare(a.name, b.name) })
	return packs, err
}

func readPackage(path string) (*pack, error) {
	contents := map[string]string{}
	read, err := format.Read(context.Background(), path, artifact.ReadOptions{
		Visit: func(_ *artifact.Package, file *artifact.File, content io.Reader) error {
			data, err := io.ReadAll(content)
			contents[file.Path] = string(data)
			return err
		},
	})
	if err != nil {
		return nil, err
	}
	pkg := read.Packages[0]
	p := &pack{name: pkg.Name, version: pkg.Version.String(), scripts: map[artifact.ScriptKind]string{}}
	for file := range pkg.Files.All() {
		data := contents[file.Path] + file.LinkTarget
		p.files = append(p.files, entry{file.Path, data, file.Kind, int(file.Mode), file.Implicit})
	}
	slices.SortFunc(p.files, func(a, b entry) int { return strings.Compare(a.path, b.path) })
	for _, script := range pkg.Scripts {
		p.scripts[script.Kind] = string(script.Body)
	}
	return p, nil
}
