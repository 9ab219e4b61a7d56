package xar

import (
	"bytes"
	"crypto"
	"encoding/base64"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/zlib"

	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

const (
	// maxTOCSize holds some 20,000 members. A pkg has four for each component.
	maxTOCSize = 16 << 20
	// maxMembers and maxNesting bound the work that a small TOC can ask for.
	maxMembers = 20_000
	maxNesting = 32
	maxName    = 255
	// maxSignatureSize is a hundred times what Apple sets aside.
	maxSignatureSize = 1 << 20
)

// Archive is an opened archive.
type Archive struct {
	// Members lists the files, and the extended attributes as "path:attribute".
	Members []*Member
	// Hash is zero, and Digest empty, if the archive records no digest of its TOC.
	Hash crypto.Hash
	// Digest is computed from the TOC as it is, and DigestMatches compares it
	// with the recorded one.
	Digest        []byte
	DigestMatches bool
	// RSA and CMS are nil when absent.
	RSA, CMS *Signature

	heap *io.SectionReader
}

// Signature is one signature over an Archive's Digest.
type Signature struct {
	// Data includes any zeros that fill the room set aside for it.
	Data []byte
	// Certificates are in DER form, the signer's first.
	Certificates [][]byte
}

// Open reads an archive's TOC and signatures, and none of its members.
func Open(r io.ReaderAt, size int64) (*Archive, error) {
	var head header
	if err := binary.Read(io.NewSectionReader(r, 0, size), binary.BigEndian, &head); err != nil {
		return nil, errors.New("it ends within the xar header")
	}
	switch {
	case string(head.Magic[:]) != Magic || head.Version != 1 || head.Size < headerSize:
		return nil, errors.New("its xar header is not valid")
	case max(head.StoredTOC, head.InflatedTOC) > maxTOCSize:
		return nil, fmt.Errorf("its table of contents is larger than the limit of %d MiB", maxTOCSize>>20)
	}
	stored, err := readRange(io.NewSectionReader(r, 0, size), "the table of contents", int64(head.Size),
		int64(head.StoredTOC))
	if err != nil {
		return nil, err
	}
	contents, err := decodeTOC(stored, int64(head.InflatedTOC))
	if err != nil {
		return nil, fmt.Errorf("its table of contents is damaged: %w", err)
	}
	heapStart := int64(head.Size) + int64(head.StoredTOC)
	archive := &Archive{heap: io.NewSectionReader(r, heapStart, size-heapStart)}
	if err := archive.checkTOC(head.DigestCode, stored, contents.Checksum); err != nil {
		return nil, err
	}
	if archive.RSA, err = archive.signature(contents.RSA); err != nil {
		return nil, err
	}
	if archive.CMS, err = archive.signature(contents.CMS); err != nil {
		return nil, err
	}
	return archive, archive.list("", contents.Files)
}

func readRange(from *io.SectionReader, what string, offset, length int64) ([]byte, error) {
	if err := checkRange(from, what, offset, length); err != nil {
		return nil, err
	}
	data := make([]byte, length)
	_, err := io.ReadFull(io.NewSectionReader(from, offset, length), data)
	return data, err
}

func checkRange(from *io.SectionReader, what string, offset, length int64) error {
	if offset < 0 || length < 0 || offset > from.Size() || length > from.Size()-offset {
		return fmt.Errorf("it is cut short: the file ends before %s does", what)
	}
	return nil
}

func decodeTOC(stored []byte, size int64) (*toc, error) {
	inflater, err := zlib.NewReader(bytes.NewReader(stored))
	if err != nil {
		return nil, err
	}
	text, err := unpack.ReadAll(inflater, "its text", size)
	if err != nil {
		return nil, err
	}
	if int64(len(text)) != size {
		return nil, fmt.Errorf("it has %d bytes, not the stated %d", len(text), size)
	}
	// Counting first keeps a run of empty elements from filling memory.
	if bytes.Count(text, []byte("<")) > maxMembers*64 {
		return nil, errors.New("it has too many elements")
	}
	var parsed document
	return &parsed.TOC, xml.Unmarshal(text, &parsed)
}

// digestCodes maps the header's code to a digest. One fork of xar uses 3 for
// any digest that the TOC names.
var digestCodes = map[uint32]crypto.Hash{0: 0, sha1Code: crypto.SHA1, 2: crypto.MD5, 3: crypto.SHA256, 4: crypto.SHA512}

func (a *Archive) checkTOC(code uint32, stored []byte, recorded *tocRange) (err error) {
	if recorded != nil {
		if a.Hash, err = hashNamed(recorded.Style); err != nil {
			return err
		}
	}
	if stated, known := digestCodes[code]; !known || stated != a.Hash && (code != 3 || a.Hash != crypto.SHA512) {
		return errors.New("its header and its table of contents name different digests")
	}
	if a.Hash == 0 {
		a.DigestMatches = true
		return nil
	}
	digest := a.Hash.New()
	digest.Write(stored)
	a.Digest = digest.Sum(nil)
	want, err := readRange(a.heap, "the digest of the table of contents", recorded.Offset, int64(len(a.Digest)))
	a.DigestMatches = bytes.Equal(a.Digest, want)
	return err
}

func (a *Archive) signature(element *tocSignature) (*Signature, error) {
	if element == nil {
		return nil, nil
	}
	if element.Size > maxSignatureSize {
		return nil, fmt.Errorf("a signature is larger than the limit of %d bytes", maxSignatureSize)
	}
	data, err := readRange(a.heap, "a signature", element.Offset, element.Size)
	if err != nil {
		return nil, err
	}
	signature := &Signature{Data: data}
	for _, text := range element.KeyInfo.Certificates {
		certificate, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return nil, fmt.Errorf("a signature's certificate is damaged: %w", err)
		}
		signature.Certificates = append(signature.Certificates, certificate)
	}
	return signature, nil
}

func (a *Archive) list(directory string, files []*tocFile) error {
	if strings.Count(directory, "/") > maxNesting {
		return fmt.Errorf("its members are nested deeper than the limit of %d", maxNesting)
	}
	for _, file := range files {
		name, err := file.name()
		if err != nil {
			return err
		}
		if file.Type != "directory" {
			a.Members = append(a.Members, &Member{Path: directory + name, data: file.Data, heap: a.heap})
		}
		for _, attribute := range file.Attributes {
			a.Members = append(a.Members,
				&Member{Path: directory + name + ":attribute", Attribute: true, data: attribute, heap: a.heap})
		}
		if len(a.Members) > maxMembers {
			return fmt.Errorf("it has more than the limit of %d members", maxMembers)
		}
		if err := a.list(directory+name+"/", file.Files); err != nil {
			return err
		}
	}
	return nil
}

// name refuses names that disagree, of which two readers might each take another.
func (f *tocFile) name() (string, error) {
	if len(f.Names) == 0 {
		return "", errors.New("a member has no name")
	}
	for _, name := range f.Names {
		if name != f.Names[0] || name == "" || name == "." || name == ".." || len(name) > maxName ||
			strings.Contains(name, "/") {
			return "", fmt.Errorf("a member has the unusable name %.60q", name)
		}
	}
	return f.Names[0], nil
}
