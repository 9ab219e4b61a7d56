// Package xar reads and writes the archive format that holds a macOS package:
// a header, a compressed XML table of contents (TOC), and a heap of bytes that
// the TOC points into. The TOC holds every member's digest, so signing its
// digest signs the whole archive.
package xar

import (
	"crypto"
	_ "crypto/md5" // Any of these may be an archive's digest.
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/xml"
	"fmt"
	"strings"
)

// Magic starts every archive.
const Magic = "xar!"

type header struct {
	Magic         [4]byte
	Size, Version uint16
	StoredTOC     uint64
	InflatedTOC   uint64
	DigestCode    uint32
}

const (
	headerSize = 28
	sha1Code   = 1

	rawEncoding = "application/octet-stream"
	// Despite its name, this encoding is zlib.
	zlibEncoding = "application/x-gzip"
)

type document struct {
	XMLName xml.Name `xml:"xar"`
	TOC     toc      `xml:"toc"`
}

type toc struct {
	Created  string        `xml:"creation-time"`
	Checksum *tocRange     `xml:"checksum"`
	RSA      *tocSignature `xml:"signature"`
	CMS      *tocSignature `xml:"x-signature"`
	Files    []*tocFile    `xml:"file"`
}

type tocRange struct {
	Style  string `xml:"style,attr"`
	Offset int64  `xml:"offset"`
	Size   int64  `xml:"size"`
}

type tocSignature struct {
	tocRange
	KeyInfo keyInfo `xml:"KeyInfo"`
}

type keyInfo struct {
	Namespace    string   `xml:"xmlns,attr"`
	Certificates []string `xml:"X509Data>X509Certificate"`
}

type tocFile struct {
	ID string `xml:"id,attr"`
	// Apple's tools repeat the name.
	Names      []string   `xml:"name"`
	Type       string     `xml:"type"`
	Mode       string     `xml:"mode"`
	Data       *tocData   `xml:"data"`
	Attributes []*tocData `xml:"ea"`
	Files      []*tocFile `xml:"file"`
}

type tocData struct {
	Length    int64  `xml:"length"`
	Offset    int64  `xml:"offset"`
	Size      int64  `xml:"size"`
	Encoding  styled `xml:"encoding"`
	Extracted styled `xml:"extracted-checksum"`
	Archived  styled `xml:"archived-checksum"`
}

type styled struct {
	Style string `xml:"style,attr"`
	Text  string `xml:",chardata"`
}

// hashNamed returns zero for a style that stands for no digest.
func hashNamed(style string) (crypto.Hash, error) {
	switch strings.ToLower(style) {
	case "", "none":
		return 0, nil
	case "md5":
		return crypto.MD5, nil
	case "sha1":
		return crypto.SHA1, nil
	case "sha256":
		return crypto.SHA256, nil
	case "sha512":
		return crypto.SHA512, nil
	}
	return 0, fmt.Errorf("unknown digest %.40q", style)
}
