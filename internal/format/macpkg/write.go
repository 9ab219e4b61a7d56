// Package macpkg writes macOS product archives, and reads anyone's product and
// component packages.
package macpkg

import (
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/macpkg/bom"
	"github.com/pkgtool/pkgtool/internal/format/macpkg/xar"
	"github.com/pkgtool/pkgtool/internal/scratch"
)

// The members of a package.
const (
	distributionMember = "Distribution"
	infoMember         = "PackageInfo"
	bomMember          = "Bom"
	payloadMember      = "Payload"
	scriptsMember      = "Scripts"
)

// FileName is the conventional name, such as acme-2.0-arm64.pkg.
func FileName(planned *artifact.Artifact) string {
	first := planned.Packages[0]
	version := first.Version
	version.Epoch = ""
	name := first.Name + "-" + versionText(version)
	switch hosts := planned.Product.HostArchitectures; len(hosts) {
	case 0:
		return name + ".pkg"
	case 1:
		return name + "-" + appleName(hosts[0]) + ".pkg"
	}
	return name + "-" + string(artifact.Universal) + ".pkg"
}

// versionText leaves out a first release, as Mac software has no such number.
func versionText(version artifact.Version) string {
	if version.Release == "1" && !strings.Contains(version.Upstream, "-") {
		version.Release = ""
	}
	return version.String()
}

// Write writes a product archive with one component for each package.
func Write(ctx context.Context, out *os.File, planned *artifact.Artifact, options artifact.WriteOptions) error {
	if planned.Product == nil || len(planned.Packages) == 0 {
		return errors.New("a pkg needs a product and at least one component")
	}
	heap, err := scratch.New(options.ScratchDir)
	if err != nil {
		return err
	}
	defer heap.Close()
	w := &writer{archive: xar.NewWriter(heap.File), product: newDistribution(planned), progress: options.Progress}
	for _, pkg := range planned.Packages {
		if err := w.addComponent(ctx, pkg); err != nil {
			return err
		}
	}
	if err := w.addPages(planned.Product); err != nil {
		return err
	}
	if err := addXML(w.archive, distributionMember, w.product); err != nil {
		return err
	}
	return w.archive.Finish(out, planned.Packages[0].BuildTime, newSigner(ctx, planned.Keys.Installer))
}

type writer struct {
	archive  *xar.Writer
	product  *distribution
	progress func(int64)
}

func (w *writer) addComponent(ctx context.Context, pkg *artifact.Package) error {
	id := pkg.Component.Identifier
	if id == "" || slices.ContainsFunc(w.product.Choices, func(c choice) bool { return c.ID == id }) {
		return fmt.Errorf("the component %s needs an identifier of its own, not %q", pkg.Name, id)
	}
	directory, files := pkg.Name+".pkg", pkg.Files.Sorted()
	info, err := newPackageInfo(pkg, files)
	if err != nil {
		return err
	}
	entries, err := w.addFiles(ctx, directory+"/"+payloadMember, files, pkg.BuildTime, w.progress)
	if err != nil {
		return err
	}
	listing, err := bom.Marshal(entries)
	if err != nil {
		return err
	}
	if err := w.archive.Add(directory+"/"+bomMember, listing); err != nil {
		return err
	}
	if err := w.addScripts(ctx, directory+"/"+scriptsMember, pkg); err != nil {
		return err
	}
	info.Payload.Files, info.Payload.Kilobytes = strconv.Itoa(len(entries)),
		strconv.FormatInt(installKilobytes(entries), 10)
	w.product.addComponent(directory, info)
	return addXML(w.archive, directory+"/"+infoMember, info)
}

// installKilobytes counts as pkgbuild does: in blocks of 512 bytes, without the root.
func installKilobytes(entries []bom.Entry) int64 {
	var blocks int64
	for _, entry := range entries[1:] {
		blocks += (int64(entry.Size) + 511) / 512
	}
	return (blocks + 1) / 2
}

func (w *writer) addFiles(
	ctx context.Context, member string, files []*artifact.File, built time.Time, progress func(int64),
) ([]bom.Entry, error) {
	list, err := newListing(files, built)
	if err != nil {
		return nil, err
	}
	return list.entries, w.archive.AddRaw(member, func(out io.Writer) error { return list.pack(ctx, out, progress) })
}

func (w *writer) addScripts(ctx context.Context, member string, pkg *artifact.Package) error {
	if len(pkg.Scripts) == 0 {
		return nil
	}
	files := artifact.NewTree()
	for _, script := range pkg.Scripts {
		name := string(script.Kind)
		switch script.Kind {
		case artifact.PreInstall, artifact.PostInstall:
		case artifact.PkgHelper:
			name = script.Name
		default:
			return fmt.Errorf("a pkg cannot have a %s script: Installer runs only preinstall and postinstall", script.Kind)
		}
		if err := files.Add(artifact.NewFile(path.Clean("/"+name), 0o755, script.Body)); err != nil {
			return fmt.Errorf("among the scripts: %w", err)
		}
	}
	_, err := w.addFiles(ctx, member, files.Sorted(), pkg.BuildTime, nil)
	return err
}

func (w *writer) addPages(facts *artifact.Product) error {
	texts := []*artifact.Resource{facts.Welcome, facts.License, facts.Conclusion}
	for i, shown := range w.product.pages() {
		if shown == nil {
			continue
		}
		if err := w.archive.Add(resourceDir+"/"+shown.File, texts[i].Data); err != nil {
			return err
		}
	}
	return nil
}

func addXML[T any](archive *xar.Writer, member string, document *T) error {
	text, err := xml.MarshalIndent(document, "", "    ")
	if err != nil {
		return err
	}
	return archive.Add(member, slices.Concat([]byte(xml.Header), text, []byte("\n")))
}
