package macpkg

import (
	"fmt"
	"io"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/cpio"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

const (
	// maxScript bounds a script that Installer runs. A larger helper, such as a
	// whole installer that a script starts, is listed without its content.
	maxScript = 16 << 20
	// maxRegistered allows for one pair of scripts for each bundle of a component.
	maxRegistered = 100
)

// readScripts lists the scripts that PackageInfo registers, then their helpers.
func (c *componentReader) readScripts(member string) error {
	// The archive is read as a payload of its own, so the same limits and path checks apply.
	folder := &artifact.Package{Files: artifact.NewTree()}
	err := c.eachEntry(member, func(header cpio.Header, content io.Reader) error {
		file, err := fileOf(header, content)
		if err != nil {
			return err
		}
		if added, err := c.in.Add(folder, header.Name, file); err != nil || !added || file.Kind != artifact.Regular ||
			file.Size > maxScript {
			return err
		}
		body, err := c.hold(content, header.Name, file.Size, maxScript)
		file.Source = artifact.Bytes(body)
		return err
	})
	if err != nil {
		return err
	}
	registered := map[string]bool{}
	if list := c.info.Scripts; list != nil {
		if len(list.PreInstall)+len(list.PostInstall) > maxRegistered {
			return fmt.Errorf("a component has more than the limit of %d scripts", maxRegistered)
		}
		c.register(folder.Files, artifact.PreInstall, list.PreInstall, registered)
		c.register(folder.Files, artifact.PostInstall, list.PostInstall, registered)
	}
	for _, file := range folder.Files.Sorted() {
		if file.Kind == artifact.Regular && !registered[file.Path] {
			c.addScript(artifact.PkgHelper, file.Path, file)
		}
	}
	return nil
}

func (c *componentReader) register(
	folder *artifact.Tree, kind artifact.ScriptKind, refs []scriptRef, registered map[string]bool,
) {
	for _, ref := range refs {
		name := unpack.Clean(ref.File)
		switch file := folder.Resolve(name).File; {
		case file == nil || file.Kind != artifact.Regular:
			c.in.Corrupt(ref.File, "PackageInfo names this "+string(kind)+" script, but the package lacks it")
		case file.Source == nil:
			c.in.Corrupt(ref.File, "the script is larger than the limit of 16 MiB, and was not read")
		default:
			c.addScript(kind, name, file)
		}
		registered[name] = true
	}
}

func (c *componentReader) addScript(kind artifact.ScriptKind, name string, file *artifact.File) {
	body, _ := file.Source.(artifact.Bytes)
	c.pkg.Scripts = append(c.pkg.Scripts, artifact.Script{Kind: kind, Name: name[1:], Mode: file.Mode, Body: body})
}
