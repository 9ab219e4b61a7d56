// Package inspect describes packages, and what differs between two releases.
package inspect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Inspection describes what a path holds.
type Inspection struct {
	Artifacts []Artifact `json:"artifacts"`
	// Libraries has a tree for each program and plugin, on each architecture.
	Libraries []LibraryTree `json:"libraries"`
}

// Artifact describes one package file, tree or binary.
type Artifact struct {
	Path        string           `json:"path"`
	Format      artifact.Format  `json:"format"`
	Compression []artifact.Codec `json:"compression,omitempty"`
	Signature   string           `json:"signature,omitempty"`
	// HostArchitectures is what a macOS product admits, and Code what the payload has.
	HostArchitectures []artifact.Arch `json:"host_architectures,omitempty"`
	Code              []artifact.Arch `json:"code_architectures,omitempty"`
	Floor             Floor           `json:"floor"`
	// Damage lists what the reader could read past.
	Damage   []string  `json:"damage,omitempty"`
	Packages []Package `json:"packages"`
}

// Package describes one installable unit.
type Package struct {
	Name        string        `json:"name,omitempty"`
	Version     string        `json:"version,omitempty"`
	Arch        artifact.Arch `json:"arch,omitempty"`
	Identifier  string        `json:"identifier,omitempty"`
	Maintainer  string        `json:"maintainer,omitempty"`
	Vendor      string        `json:"vendor,omitempty"`
	Homepage    string        `json:"homepage,omitempty"`
	License     string        `json:"license,omitempty"`
	Section     string        `json:"section,omitempty"`
	Priority    string        `json:"priority,omitempty"`
	Description string        `json:"description,omitempty"`
	// Relations are written as "depends: a >= 1 | b". A deb's triggers are among them.
	Relations []string `json:"relations"`
	Scripts   []Script `json:"scripts"`
	// Size is the sum of the files' sizes, with hard links counted once.
	Size  int64  `json:"size"`
	Files []File `json:"files"`
}

// Script is a maintainer script, or a shipped file that steers installation or
// start-up: a unit, a plist, or a script that pkgtool generated.
type Script struct {
	// Name is the format's own, such as "postinst", or a shipped file's path.
	Name        string `json:"name"`
	Interpreter string `json:"interpreter,omitempty"`
	Text        string `json:"text"`
}

// Read describes a package, a binary, a tree, or a directory of packages.
func Read(ctx context.Context, path string) (*Inspection, error) {
	release := inventory.ReadAll(ctx, inventory.Paths([]string{path}), inventory.Options{})
	inspection := &Inspection{Libraries: []LibraryTree{}}
	if release.Err() == nil {
		inspection.Artifacts = describeAll(release)
		for _, view := range inventory.Views(release.Artifacts(), nil) {
			inspection.Libraries = append(inspection.Libraries, libraryTrees(view)...)
		}
	}
	return inspection, errors.Join(release.Err(), release.Close())
}

func describeAll(release inventory.Release) []Artifact {
	var described []Artifact
	for _, read := range release.Artifacts() {
		described = append(described, describe(read))
	}
	return described
}

func describe(read *inventory.Artifact) Artifact {
	a := Artifact{Path: read.Path, Format: read.Format}
	for _, stream := range read.Streams {
		a.Compression = appendNew(a.Compression, stream.Codec)
	}
	if !read.Format.IsBare() {
		a.Signature = describeSignature(read.Signature)
	}
	if read.Product != nil {
		a.HostArchitectures, a.Floor.Installer = read.Product.HostArchitectures, read.Product.MinimumOS
	}
	for _, defect := range read.Defects {
		a.Damage = append(a.Damage, defect.Path+": "+defect.Detail)
	}
	for _, pkg := range read.Packages {
		described := describePackage(pkg)
		described.addFiles(read, pkg)
		a.Packages = append(a.Packages, described)
		for _, file := range described.Files {
			for _, slice := range file.Slices {
				a.Code = appendNew(a.Code, slice.Arch)
				a.Floor.raise(slice)
			}
		}
	}
	slices.Sort(a.Code)
	return a
}

func describePackage(pkg *artifact.Package) Package {
	p := Package{
		Name: pkg.Name, Version: pkg.Version.String(), Arch: pkg.Arch, Identifier: pkg.Component.Identifier,
		Maintainer: pkg.Maintainer, Vendor: pkg.Vendor, Homepage: pkg.Homepage, License: pkg.License,
		Section: pkg.Section, Priority: pkg.Priority, Description: pkg.Description,
		Relations: []string{}, Scripts: []Script{}, Files: make([]File, 0, pkg.Files.Len()),
	}
	for _, relation := range pkg.Relations {
		p.Relations = append(p.Relations, string(relation.Kind)+": "+join(relation.AnyOf, " | "))
	}
	for _, trigger := range pkg.Deb.Triggers {
		p.Relations = append(p.Relations, trigger.Directive+": "+trigger.Name)
	}
	for _, script := range pkg.Scripts {
		p.Scripts = append(p.Scripts, Script{script.Name, strings.Join(script.Interpreter, " "), string(script.Body)})
	}
	return p
}

func describeSignature(signature artifact.Signature) string {
	switch signature.Status {
	case artifact.Unsigned:
		return "none"
	case artifact.Broken:
		return "broken: " + signature.Detail
	}
	return "by " + signature.Signer + " (trust not checked)"
}

func appendNew[T comparable](list []T, value T) []T {
	if slices.Contains(list, value) {
		return list
	}
	return append(list, value)
}

func join[T any](values []T, separator string) string {
	words := make([]string, len(values))
	for i, value := range values {
		words[i] = fmt.Sprint(value)
	}
	return strings.Join(words, separator)
}
