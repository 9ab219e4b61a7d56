package xar

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"time"

	"github.com/klauspost/compress/zlib"
)

// Writer gathers members in a heap, since the TOC that precedes them in the
// archive needs their sizes and digests. Every digest is SHA-1, the one kind
// that all releases of macOS read.
type Writer struct {
	heap  io.ReadWriteSeeker
	used  int64
	root  tocFile
	files int
	data  []*tocData
}

// NewWriter starts an archive on an empty scratch file.
func NewWriter(heap io.ReadWriteSeeker) *Writer {
	return &Writer{heap: heap}
}

// Add stores a small member, compressed.
func (w *Writer) Add(name string, content []byte) error {
	data, err := w.store(name, func(out io.Writer) error { return deflate(out, content) })
	if err != nil {
		return err
	}
	sum := sha1.Sum(content)
	data.Encoding.Style, data.Size, data.Extracted = zlibEncoding, int64(len(content)), sha1Field(sum[:])
	return nil
}

// AddRaw stores what produce writes, as it is.
func (w *Writer) AddRaw(name string, produce func(io.Writer) error) error {
	_, err := w.store(name, produce)
	return err
}

func (w *Writer) store(name string, produce func(io.Writer) error) (*tocData, error) {
	digest := sha1.New()
	out := bufio.NewWriterSize(io.MultiWriter(w.heap, digest), 64<<10)
	if err := produce(out); err != nil {
		return nil, err
	}
	if err := out.Flush(); err != nil {
		return nil, err
	}
	end, err := w.heap.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	sum, length := sha1Field(digest.Sum(nil)), end-w.used
	data := &tocData{
		Offset: w.used, Length: length, Size: length, Encoding: styled{Style: rawEncoding}, Archived: sum, Extracted: sum,
	}
	w.used, w.data = end, append(w.data, data)
	w.insert(name, &tocFile{Type: "file", Mode: "0644", Data: data})
	return data, nil
}

func (w *Writer) insert(name string, file *tocFile) *tocFile {
	parent := w.directory(path.Dir(name))
	w.files++
	file.ID, file.Names = strconv.Itoa(w.files), []string{path.Base(name)}
	parent.Files = append(parent.Files, file)
	return file
}

func (w *Writer) directory(name string) *tocFile {
	if name == "." {
		return &w.root
	}
	for _, child := range w.directory(path.Dir(name)).Files {
		if child.Names[0] == path.Base(name) {
			return child
		}
	}
	return w.insert(name, &tocFile{Type: "directory", Mode: "0755"})
}

// Signer signs the digest of a TOC twice, as Installer expects.
type Signer struct {
	// Certificates are in DER form, the signer's first.
	Certificates [][]byte
	// The TOC states the room for each signature before either is made.
	RSASize, CMSSize int
	Sign             func(digest []byte) (rsa, cms []byte, err error)
}

// Finish writes the archive, which a nil signer leaves unsigned.
func (w *Writer) Finish(out io.Writer, created time.Time, signer *Signer) error {
	contents := toc{
		Created:  created.UTC().Format("2006-01-02T15:04:05"),
		Checksum: &tocRange{Style: "sha1", Size: sha1.Size},
		Files:    w.root.Files,
	}
	reserved := int64(sha1.Size)
	if signer != nil {
		contents.RSA = signer.element("RSA", reserved, signer.RSASize)
		contents.CMS = signer.element("CMS", reserved+contents.RSA.Size, signer.CMSSize)
		reserved += contents.RSA.Size + contents.CMS.Size
	}
	for _, data := range w.data {
		data.Offset += reserved
	}
	head, err := encodeTOC(contents)
	if err != nil {
		return err
	}
	digest := sha1.Sum(head[headerSize:])
	head = append(head, digest[:]...)
	if signer != nil {
		signatures, err := signer.signatures(digest[:])
		if err != nil {
			return err
		}
		head = append(head, signatures...)
	}
	if _, err := out.Write(head); err != nil {
		return err
	}
	if _, err := w.heap.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(out, w.heap)
	return err
}

// encodeTOC returns the header followed by the compressed TOC.
func encodeTOC(contents toc) ([]byte, error) {
	text, err := xml.MarshalIndent(document{TOC: contents}, "", " ")
	if err != nil {
		return nil, err
	}
	text = slices.Concat([]byte(xml.Header), text, []byte("\n"))
	var stored bytes.Buffer
	if err := deflate(&stored, text); err != nil {
		return nil, err
	}
	head, err := binary.Append(nil, binary.BigEndian, header{
		Magic: [4]byte([]byte(Magic)), Size: headerSize, Version: 1,
		StoredTOC: uint64(stored.Len()), InflatedTOC: uint64(len(text)), DigestCode: sha1Code,
	})
	return append(head, stored.Bytes()...), err
}

func (s *Signer) element(style string, offset int64, size int) *tocSignature {
	element := &tocSignature{
		tocRange: tocRange{Style: style, Offset: offset, Size: int64(size)},
		KeyInfo:  keyInfo{Namespace: "http://www.w3.org/2000/09/xmldsig#"},
	}
	for _, certificate := range s.Certificates {
		element.KeyInfo.Certificates = append(element.KeyInfo.Certificates, base64.StdEncoding.EncodeToString(certificate))
	}
	return element
}

func (s *Signer) signatures(digest []byte) ([]byte, error) {
	rsa, cms, err := s.Sign(digest)
	if err != nil {
		return nil, err
	}
	if len(rsa) != s.RSASize || len(cms) > s.CMSSize {
		return nil, fmt.Errorf("signatures of %d and %d bytes do not fit the %d and %d set aside", len(rsa), len(cms),
			s.RSASize, s.CMSSize)
	}
	return slices.Concat(rsa, cms, make([]byte, s.CMSSize-len(cms))), nil
}

func sha1Field(sum []byte) styled {
	return styled{Style: "sha1", Text: hex.EncodeToString(sum)}
}

func deflate(out io.Writer, content []byte) error {
	compressor, err := zlib.NewWriterLevel(out, zlib.BestSpeed)
	if err != nil {
		return err
	}
	if _, err := compressor.Write(content); err != nil {
		return err
	}
	return compressor.Close()
}
