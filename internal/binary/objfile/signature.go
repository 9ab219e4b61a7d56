package objfile

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"

	cstypes "github.com/blacktop/go-macho/pkg/codesign/types"

	"github.com/pkgtool/pkgtool/internal/binary/plist"
)

// Signature is a slice's code signature. The hashes are checked; the signer's
// certificate and the CMS signature over the hashes are not.
type Signature struct {
	// Fault says why the signature does not fit the code. It is empty if it does.
	Fault      string
	Identifier string
	Team       string
	AdHoc      bool
	// Hardened is the hardened runtime, which implies LibraryValidation unless
	// an entitlement lifts it.
	Hardened          bool
	LibraryValidation bool
	// DeveloperID is set when a Developer ID Application certificate is attached.
	DeveloperID bool
	Timestamped bool
	// Entitlements lists those that are set to true.
	Entitlements []string
}

// Entitled reports whether the signature grants an entitlement.
func (s *Signature) Entitled(key string) bool { return slices.Contains(s.Entitlements, key) }

const (
	// maxBlobs bounds a signature's index; Apple defines about 20 slots.
	maxBlobs = 64
	// maxDirectories is the main code directory and its five alternates.
	maxDirectories = 6
	blobHeaderLen  = 8
)

// readSignature decodes the blobs itself, because go-macho's parser allocates
// what a count claims and prints to standard output.
func readSignature(slice region, offset, length uint64) (*Signature, error) {
	data, err := slice.read("the code signature", offset, length, maxTableBytes)
	if err != nil {
		return nil, err
	}
	blobs := splitBlobs(data)
	if blobs[cstypes.CSSLOT_CODEDIRECTORY] == nil {
		return &Signature{Fault: "the signature is malformed: it has no code directory"}, nil
	}
	signature := &Signature{}
	// The kernel enforces only the directory with the strongest hash.
	var best *codeDirectory
	for i := range cstypes.SlotType(maxDirectories) {
		slot := cstypes.CSSLOT_CODEDIRECTORY
		if i > 0 {
			slot = cstypes.CSSLOT_ALTERNATE_CODEDIRECTORIES + i - 1
		}
		if blobs[slot] == nil {
			continue
		}
		directory := parseDirectory(blobs[slot])
		if directory == nil {
			return &Signature{Fault: "the signature is malformed: a code directory cannot be read"}, nil
		}
		if best == nil || directory.HashSize > best.HashSize {
			best = directory
		}
	}
	best.describe(signature)
	cms := blobs[cstypes.CSSLOT_CMS_SIGNATURE]
	signature.DeveloperID = bytes.Contains(cms, oidDeveloperIDApplication)
	signature.Timestamped = bytes.Contains(cms, oidTimestampToken)
	if blob := blobs[cstypes.CSSLOT_ENTITLEMENTS]; blob != nil {
		signature.Entitlements = grantedEntitlements(blob[blobHeaderLen:])
	}
	if signature.Fault = best.checkBlobs(blobs); signature.Fault == "" {
		signature.Fault, err = best.checkPages(slice, offset)
	}
	return signature, err
}

// The DER forms of 1.2.840.113635.100.6.1.13 and 1.2.840.113549.1.9.16.2.14.
var (
	oidDeveloperIDApplication = []byte("\x06\x0a\x2a\x86\x48\x86\xf7\x63\x64\x06\x01\x0d")
	oidTimestampToken         = []byte("\x06\x0b\x2a\x86\x48\x86\xf7\x0d\x01\x09\x10\x02\x0e")
)

// splitBlobs returns nil for a malformed index.
func splitBlobs(data []byte) map[cstypes.SlotType][]byte {
	var header cstypes.SbHeader
	n, err := binary.Decode(data, binary.BigEndian, &header)
	if err != nil || header.Magic != cstypes.MAGIC_EMBEDDED_SIGNATURE || header.Count > maxBlobs {
		return nil
	}
	index := make([]cstypes.BlobIndex, header.Count)
	if _, err := binary.Decode(data[n:], binary.BigEndian, index); err != nil {
		return nil
	}
	blobs := map[cstypes.SlotType][]byte{}
	for _, entry := range index {
		if uint64(entry.Offset)+blobHeaderLen > uint64(len(data)) {
			return nil
		}
		blob := data[entry.Offset:]
		length := uint64(binary.BigEndian.Uint32(blob[4:]))
		if length < blobHeaderLen || length > uint64(len(blob)) {
			return nil
		}
		blobs[entry.Type] = blob[:length]
	}
	return blobs
}

type codeDirectory struct {
	cstypes.CdEarliest
	blob    []byte
	newHash func() hash.Hash
}

var directoryHashes = map[uint8]func() hash.Hash{
	uint8(cstypes.HASHTYPE_SHA1): sha1.New, uint8(cstypes.HASHTYPE_SHA256): sha256.New,
	uint8(cstypes.HASHTYPE_SHA256_TRUNCATED): sha256.New, uint8(cstypes.HASHTYPE_SHA384): sha512.New384,
}

// parseDirectory returns nil unless every hash slot lies within the blob.
func parseDirectory(blob []byte) *codeDirectory {
	d := &codeDirectory{blob: blob}
	if _, err := binary.Decode(blob[blobHeaderLen:], binary.BigEndian, &d.CdEarliest); err != nil {
		return nil
	}
	d.newHash = directoryHashes[uint8(d.HashType)]
	size, start := uint64(d.HashSize), uint64(d.HashOffset)
	if d.newHash == nil || size < sha1.Size || int(size) > d.newHash().Size() || d.PageSize > 31 ||
		uint64(d.NSpecialSlots)*size > start || start+uint64(d.NCodeSlots)*size > uint64(len(blob)) {
		return nil
	}
	return d
}

func (d *codeDirectory) describe(signature *Signature) {
	const teamField = 48
	names := nameTable{data: d.blob}
	signature.Identifier = names.path(uint64(d.IdentOffset))
	if d.Version >= cstypes.SUPPORTS_TEAMID && len(d.blob) >= teamField+4 {
		if offset := binary.BigEndian.Uint32(d.blob[teamField:]); offset != 0 {
			signature.Team = names.path(uint64(offset))
		}
	}
	signature.AdHoc = d.Flags&cstypes.ADHOC != 0
	signature.Hardened = d.Flags&cstypes.RUNTIME != 0
	signature.LibraryValidation = d.Flags&cstypes.REQUIRE_LV != 0
}

// matches compares a sum with a slot. The special slots have negative numbers.
func (d *codeDirectory) matches(slot int64, sum []byte) bool {
	start := int64(d.HashOffset) + slot*int64(d.HashSize)
	return bytes.Equal(d.blob[start:start+int64(d.HashSize)], sum[:d.HashSize])
}

func (d *codeDirectory) checkBlobs(blobs map[cstypes.SlotType][]byte) string {
	for _, slot := range slices.Sorted(maps.Keys(blobs)) {
		if slot == cstypes.CSSLOT_CODEDIRECTORY || uint32(slot) > d.NSpecialSlots {
			continue
		}
		digest := d.newHash()
		digest.Write(blobs[slot])
		if !d.matches(-int64(slot), digest.Sum(nil)) {
			return fmt.Sprintf("the signature's own %s part was changed after signing", slot)
		}
	}
	return ""
}

func (d *codeDirectory) checkPages(slice region, signatureOffset uint64) (fault string, err error) {
	limit, page := int64(d.CodeLimit), int64(1)<<d.PageSize
	if d.PageSize == 0 {
		page = max(limit, 1)
	}
	if uint64(limit) != signatureOffset || int64(d.NCodeSlots) != (limit+page-1)/page {
		return fmt.Sprintf("the signature covers %d bytes in %d pages, but the code is %d bytes long", limit,
			d.NCodeSlots, signatureOffset), nil
	}
	code := bufio.NewReaderSize(io.NewSectionReader(slice.from, 0, limit), 64<<10)
	digest, sum, buffer := d.newHash(), make([]byte, 0, sha512.Size), make([]byte, 16<<10)
	first, changed := int64(0), 0
	for slot := range int64(d.NCodeSlots) {
		digest.Reset()
		if _, err := io.CopyBuffer(digest, io.LimitReader(code, page), buffer); err != nil {
			return "", fmt.Errorf("reading signed code: %w", err)
		}
		if !d.matches(slot, digest.Sum(sum)) {
			if changed++; changed == 1 {
				first = slot * page
			}
		}
	}
	if changed > 0 {
		fault = fmt.Sprintf("%d of %d page hashes do not match, the first at byte %d", changed, d.NCodeSlots, first)
	}
	return fault, nil
}

// grantedEntitlements lists the keys of a property list that are true. macOS
// grants nothing from one that it cannot read.
func grantedEntitlements(data []byte) (granted []string) {
	if len(data) > maxHeaderBytes {
		return nil
	}
	values, _ := plist.Decode[map[string]any](data)
	for key, value := range values {
		if value == true {
			granted = append(granted, key)
		}
	}
	slices.Sort(granted)
	return granted
}
