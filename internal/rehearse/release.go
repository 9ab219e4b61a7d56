package rehearse

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
	"github.com/pkgtool/pkgtool/internal/text/human"
)

// release is a set of packages that are installed together.
type release struct {
	flag   string
	format artifact.Format
	// files are on the host, and copies in the container.
	files, copies []string
	packages      []*artifact.Package
	bundles       []layout.Bundle
	products      []product
	// descriptions are the files in which pkgtool's packages describe their services to ctl.
	descriptions []string
}

func readReleases(ctx context.Context, options Options) (from, to, with *release, err error) {
	from = &release{flag: "from", files: options.From}
	to = &release{flag: "to", files: options.To}
	with = &release{flag: "with", files: options.With}
	for _, each := range []*release{from, to, with} {
		each.format = cmp.Or(from.format, to.format)
		if err := each.read(ctx); err != nil {
			return nil, nil, nil, err
		}
	}
	if slices.EqualFunc(from.packages, to.packages, func(a, b *artifact.Package) bool {
		return a.Name == b.Name && a.Version == b.Version
	}) {
		return nil, nil, nil, fmt.Errorf("--from and --to are both version %s, so nothing would be upgraded", to.version())
	}
	return from, to, with, nil
}

func (r *release) read(ctx context.Context) error {
	for _, path := range r.files {
		read, err := format.Read(ctx, path, artifact.ReadOptions{})
		if err != nil {
			return fmt.Errorf("--%s %s: %w", r.flag, path, err)
		}
		if !slices.Contains(sandbox.Formats(), read.Format) {
			return fmt.Errorf("--%s %s is a %s: it must be %s to be rehearsed",
				r.flag, path, read.Format, human.Either(sandbox.Formats()))
		}
		if r.format != "" && r.format != read.Format {
			return fmt.Errorf("--%s %s: the other packages are %s files; rehearse one format at a time", r.flag, path, r.format)
		}
		r.format = read.Format
		r.add(read.Packages[0])
	}
	return nil
}

func (r *release) add(pkg *artifact.Package) {
	r.packages = append(r.packages, pkg)
	for _, bundle := range layout.Find(pkg.Files) {
		if !slices.Contains(r.bundles, bundle) {
			r.bundles = append(r.bundles, bundle)
		}
	}
	for file := range pkg.Files.All() {
		prefix, found := strings.CutSuffix(file.Path, "/.packages/"+pkg.Name+"/description")
		if !found {
			continue
		}
		r.descriptions = append(r.descriptions, file.Path)
		if !slices.Contains(r.products, product{prefix}) {
			r.products = append(r.products, product{prefix})
		}
	}
}

func (r *release) copyInto(ctx context.Context, container *sandbox.Container) error {
	for i, file := range r.files {
		// Package managers go by the extension, and treat some other characters as patterns.
		name := fmt.Sprintf("/var/tmp/rehearse/%s-%d.%s", r.flag, i, r.format)
		if err := container.CopyIn(ctx, file, name); err != nil {
			return err
		}
		r.copies = append(r.copies, name)
	}
	return nil
}

// version is empty for a release that was not given.
func (r *release) version() string {
	if len(r.packages) == 0 {
		return ""
	}
	return r.packages[0].Version.String()
}
