package macpkg

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/cpio"
	"github.com/pkgtool/pkgtool/internal/format/macpkg/bom"
	"github.com/pkgtool/pkgtool/internal/format/payload"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// componentReader reads one component.
type componentReader struct {
	*reader
	pkg  *artifact.Package
	info *packageInfo
	// awaited holds the Bom's entries that the payload has yet to deliver.
	awaited map[string]*bom.Entry
}

// readComponent takes the empty directory for a package that is one component.
func (r *reader) readComponent(directory string) error {
	info, err := readXML[packageInfo](r, path.Join(directory, infoMember))
	if err != nil {
		return err
	}
	if r.unread[path.Join(directory, "LargeSegmentedPayload")] != nil {
		return errors.New("it was built with pkgbuild --large-payload, whose payload cannot be read")
	}
	c := &componentReader{reader: r, info: info, pkg: &artifact.Package{
		Name:    cmp.Or(strings.TrimSuffix(directory, ".pkg"), info.Identifier),
		Version: version.Split(info.Version), Component: info.component(), Files: artifact.NewTree(),
	}}
	r.result.Packages = append(r.result.Packages, c.pkg)
	if err := c.readBom(path.Join(directory, bomMember)); err != nil {
		return err
	}
	if err := c.eachEntry(path.Join(directory, payloadMember), c.addFile); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(c.awaited)) {
		if name != "/" && !isAppleDouble(name) {
			c.in.Corrupt(c.awaited[name].Path, "the Bom lists it, but the payload lacks it")
		}
	}
	return c.readScripts(path.Join(directory, scriptsMember))
}

func (c *componentReader) readBom(name string) error {
	if c.unread[name] == nil {
		return nil
	}
	data, err := c.readWhole(c.unread[name], unpack.MaxMetadata)
	if err != nil {
		return err
	}
	entries, err := bom.Unmarshal(data)
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", name, err)
	}
	c.awaited = make(map[string]*bom.Entry, len(entries))
	for i, entry := range entries {
		c.awaited[unpack.Clean(entry.Path)] = &entries[i]
	}
	return nil
}

// eachEntry walks a cpio member, if the component has it. AppleDouble entries
// become attributes of other files, so they are passed over.
func (c *componentReader) eachEntry(name string, visit func(cpio.Header, io.Reader) error) error {
	if c.unread[name] == nil {
		return nil
	}
	walk := func(plain io.Reader) error {
		for archive := cpio.NewReader(plain); ; {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			kind, _ := cpio.SplitMode(header.Mode)
			if err == nil && (kind != artifact.Regular || !isAppleDouble(header.Name) || strings.Contains(header.Name, "../")) {
				err = visit(header, archive)
			}
			if err != nil {
				return err
			}
		}
	}
	return c.check(c.unread[name], func(packed io.Reader) error { return c.in.Unpack(name, packed, "", walk) })
}

// fileOf describes an entry, and reads its content only if it is a symlink.
func fileOf(header cpio.Header, content io.Reader) (*artifact.File, error) {
	file := &artifact.File{UID: int(header.UID), GID: int(header.GID), ModTime: time.Unix(header.ModTime, 0).UTC()}
	file.Kind, file.Mode = cpio.SplitMode(header.Mode)
	switch file.Kind {
	case artifact.Regular:
		file.Size = header.Size
	case artifact.Symlink:
		target, err := unpack.ReadAll(content, "the target of "+header.Name, unpack.MaxPath)
		file.LinkTarget = string(target)
		return file, err
	}
	return file, nil
}

func (c *componentReader) addFile(header cpio.Header, content io.Reader) error {
	file, err := fileOf(header, content)
	if err != nil {
		return err
	}
	key := unpack.Clean(header.Name)
	listed := c.awaited[key]
	delete(c.awaited, key)
	// The root of a package built from a bundle says nothing about the install location.
	file.Implicit = key == "/" && file.Kind == artifact.Directory && (listed == nil || listed.Stub)

	name := header.Name
	if location := c.pkg.Component.InstallLocation; location != "/" {
		name = location + "/" + name
	}
	added, err := c.in.Add(c.pkg, name, file)
	if err != nil || !added || key == "/" {
		return err
	}
	var sum payload.Cksum
	if file.Kind == artifact.Regular {
		err = c.in.Content(c.pkg, file, content, &sum)
	} else {
		_, err = io.WriteString(&sum, file.LinkTarget)
	}
	if err != nil {
		return err
	}
	if difference := compare(listed, header, sum.Sum32()); difference != "" {
		c.in.Corrupt(header.Name, difference)
	}
	return nil
}

// compare says how a payload entry differs from its Bom record. Owners, times
// and directory modes are left out, as tools that build the two apart let them differ.
func compare(listed *bom.Entry, header cpio.Header, checksum uint32) string {
	if listed == nil {
		return "the payload has it, but the Bom does not list it"
	}
	kind, mode := cpio.SplitMode(header.Mode)
	listedKind, listedMode := cpio.SplitMode(uint32(listed.Mode))
	switch {
	case listed.Stub:
	case kind != listedKind:
		return fmt.Sprintf("it is a %s, but the Bom lists a %s", kind, listedKind)
	case kind != artifact.Regular && kind != artifact.Symlink:
	case uint32(header.Size) != listed.Size:
		return fmt.Sprintf("it has %d bytes, but the Bom says %d", header.Size, listed.Size)
	case checksum != listed.Checksum:
		return "its content does not match the Bom's checksum"
	case kind == artifact.Regular && mode != listedMode:
		return fmt.Sprintf("its mode is %s, but the Bom says %s", mode, listedMode)
	}
	return ""
}
