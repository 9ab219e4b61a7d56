package deb

import (
	"archive/tar"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/compress"
	"github.com/pkgtool/pkgtool/internal/format/tarball"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

const (
	maxControlFiles = 1000
	// maxControlText bounds each control file but md5sums, which grows with the payload.
	maxControlText = 8 << 20
)

// controlFile is one file of the control archive.
type controlFile struct {
	name string
	mode artifact.Mode
	body []byte
}

// controlArchive is nfpm's, with the payload's size, digests and conffiles put in.
func (b *metadataPackage) controlArchive(data *dataArchive) ([]byte, error) {
	var files []controlFile
	for _, file := range b.control {
		switch file.name {
		case "control":
			file.body = amendControl(string(file.body), data.installedSize())
		case "md5sums":
			file.body = data.md5sums()
		}
		files = append(files, file)
	}
	if list := data.conffiles(); list != nil {
		files = append(files, controlFile{"conffiles", 0o644, list})
	}

	var packed bytes.Buffer
	compressor, err := compress.NewWriter(&packed, artifact.Compression{Codec: artifact.Gzip})
	if err != nil {
		return nil, err
	}
	archive := tar.NewWriter(compressor)
	for _, file := range files {
		// A tar.Writer's errors stick until Close.
		_ = archive.WriteHeader(&tar.Header{
			Format: tar.FormatGNU, Name: "./" + file.name, Mode: int64(file.mode), Size: int64(len(file.body)),
			ModTime: data.buildTime, Uname: "root", Gname: "root",
		})
		_, _ = archive.Write(file.body)
	}
	err = cmp.Or(archive.Close(), compressor.Close())
	return packed.Bytes(), err
}

// amendControl also drops the Section that nfpm writes even when there is none.
func amendControl(text string, installedSize int64) (amended []byte) {
	for line := range strings.Lines(text) {
		if strings.HasPrefix(line, "Installed-Size:") {
			amended = fmt.Appendf(amended, "Installed-Size: %d\n", installedSize)
		} else if line != "Section: \n" {
			amended = append(amended, line...)
		}
	}
	return amended
}

// readControlFiles keeps the control archive's files in memory.
func (r *reader) readControlFiles(plain io.Reader) error {
	archive, room := tarball.NewReader(plain), int64(unpack.MaxMetadata)
	for range maxControlFiles {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		name, limit := unpack.Clean(header.Name)[1:], room
		if name != "md5sums" {
			limit = min(limit, maxControlText)
		}
		if header.Size > limit || len(name) > unpack.MaxPath {
			return fmt.Errorf("%.60q is larger than the limit of %d bytes", name, limit)
		}
		room -= header.Size
		file := controlFile{name, artifact.Mode(header.Mode & 0o7777), make([]byte, max(header.Size, 0))}
		switch _, repeated := r.controlFile(name); {
		case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader:
			continue
		case repeated || unpack.Climbs(header.Name):
			r.in.Unsafe(header.Name, "the control archive has it twice, or outside itself")
			continue
		case header.Typeflag == tar.TypeLink || header.Typeflag == tar.TypeSymlink:
			// Scripts that are alike are sometimes links to one.
			target, found := r.controlFile(unpack.Clean(header.Linkname)[1:])
			if !found {
				r.in.Unsafe(header.Name, fmt.Sprintf("the control archive has it as a link to %.200q", header.Linkname))
			}
			file.mode, file.body = target.mode, target.body
		default:
			if _, err := io.ReadFull(archive, file.body); err != nil {
				return err
			}
		}
		if bytes.Count(file.body, []byte("\n")) > unpack.MaxEntries {
			return fmt.Errorf("%.60q has more than the limit of %d lines", name, unpack.MaxEntries)
		}
		r.control = append(r.control, file)
	}
	return fmt.Errorf("it has more than the limit of %d files", maxControlFiles)
}

func (r *reader) controlFile(name string) (controlFile, bool) {
	for _, file := range r.control {
		if file.name == name {
			return file, true
		}
	}
	return controlFile{}, false
}
