package objfile

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/blacktop/go-macho"
	"github.com/blacktop/go-macho/pkg/codesign"
	cstypes "github.com/blacktop/go-macho/pkg/codesign/types"
	"github.com/blacktop/go-macho/types"

	"github.com/pkgtool/pkgtool/internal/binary/plist"
)

// Signing says how to sign a slice. With no Signer, the signature is ad hoc.
type Signing struct {
	// Identifier gives way to that of an Info.plist which the slice embeds.
	Identifier string
	// Entitlements go to programs only. Without any, a program keeps those it has.
	Entitlements *plist.Entitlements
	// Info and Resources are the Info.plist and the seal of the bundle whose
	// main executable this is.
	Info, Resources []byte
	// Provisioned says that this bundle holds a provisioning profile.
	Provisioned bool
	Signer      *Signer
}

// Signer is a certificate's holder. Its signatures turn on the hardened runtime.
type Signer struct {
	Team string
	// Chain starts with the leaf.
	Chain []*x509.Certificate
	// Sign returns a detached CMS signature over a code directory.
	Sign func(directory []byte) ([]byte, error)
}

// Rewrite prepares a signed copy of a slice, with new links unless they are nil.
// from must stay open until the Slice has been written.
func Rewrite(from io.ReaderAt, image *Image, links *Links, signing Signing) (*Slice, error) {
	e, err := newEditor(from, image)
	if err != nil {
		return nil, err
	}
	linkEdit, codeEnd, err := e.findEnd()
	if err != nil {
		return nil, err
	}
	config, err := e.configure(image, signing)
	if err != nil {
		return nil, err
	}
	config.CodeSize = alignUp(codeEnd, 16)
	room := alignUp(codesign.EstimateCodeSignatureSize(config), 16)
	if config.CodeSize+room > math.MaxUint32 {
		return nil, errors.New("code of 4 GiB or more cannot be signed")
	}
	if links != nil {
		e.relink(links)
	}
	e.remove(types.LC_CODE_SIGNATURE)
	e.loads = append(e.loads, e.encode(uint32(types.LC_CODE_SIGNATURE), 16, uint32(config.CodeSize), uint32(room)))
	e.resizeLinkEdit(linkEdit, config.CodeSize+room)
	head, err := e.head(codeEnd)
	if err != nil {
		return nil, err
	}
	slice := &Slice{cpu: uint32(e.header.CPU), subCPU: uint32(e.header.SubCPU), size: int64(config.CodeSize + room)}
	slice.write = func(out io.Writer) error {
		body := io.NewSectionReader(e.from, int64(len(head)), int64(codeEnd)-int64(len(head)))
		code := io.MultiReader(bytes.NewReader(head), body, bytes.NewReader(make([]byte, config.CodeSize-codeEnd)))
		signature, err := codesign.Sign(bufio.NewReaderSize(io.TeeReader(code, out), copyBufferSize), config)
		if err != nil {
			return err
		}
		if uint64(len(signature)) > room {
			return fmt.Errorf("a signature of %d bytes does not fit the %d set aside", len(signature), room)
		}
		sum := sha256.Sum256(splitBlobs(signature)[cstypes.CSSLOT_CODEDIRECTORY])
		slice.Hash = sum[:20]
		_, err = out.Write(append(signature, make([]byte, int(room)-len(signature))...))
		return err
	}
	return slice, nil
}

// findEnd returns the segment that takes the signature, and where the signed bytes end.
func (e *editor) findEnd() (linkEdit *macho.Segment, codeEnd uint64, err error) {
	linkEdit = e.parsed.Segment("__LINKEDIT")
	if linkEdit == nil || e.parsed.Segment("__TEXT") == nil || !e.holds(linkEdit.Offset, linkEdit.Filesz) {
		return nil, 0, errors.New("it cannot be signed without __TEXT and __LINKEDIT segments")
	}
	for _, segment := range e.parsed.Segments() {
		if segment != linkEdit && segment.Filesz > 0 && segment.Offset+segment.Filesz > linkEdit.Offset {
			return nil, 0, errors.New("it cannot be signed, because __LINKEDIT is not its last segment")
		}
	}
	codeEnd = linkEdit.Offset + linkEdit.Filesz
	used := codeEnd
	if old := e.rawCommand(types.LC_CODE_SIGNATURE, 2); old != nil {
		codeEnd, used = uint64(old[0]), uint64(old[0])+uint64(old[1])
	}
	if codeEnd < linkEdit.Offset || used > uint64(e.size) {
		return nil, 0, corrupt("its signature lies outside __LINKEDIT")
	}
	// Self-extracting programs keep their archive there. A linker leaves at most some zeros.
	tail, err := e.read("its end", used, min(uint64(e.size)-used, maxHeaderBytes), maxHeaderBytes)
	if err != nil {
		return nil, 0, err
	}
	if len(tail) == maxHeaderBytes || len(bytes.Trim(tail, "\x00")) > 0 {
		return nil, 0, fmt.Errorf("it cannot be signed, because %d bytes were appended to it after linking",
			uint64(e.size)-used)
	}
	return linkEdit, codeEnd, nil
}

func (e *editor) configure(image *Image, signing Signing) (*codesign.Config, error) {
	text := e.parsed.Segment("__TEXT")
	config := &codesign.Config{
		ID: signing.Identifier, IsMain: image.Kind == Executable, Flags: cstypes.ADHOC,
		TextOffset: text.Offset, TextSize: text.Filesz, InfoPlist: signing.Info,
		NSpecialSlots: uint32(cstypes.CSSLOT_ENTITLEMENTS_DER),
	}
	config.InitSlotHashes()
	if signing.Resources != nil {
		sum := sha256.Sum256(signing.Resources)
		config.SlotHashes.ResourceDir = sum[:]
	} else if err := e.bindEmbeddedInfo(config); err != nil {
		return nil, err
	}
	if signer := signing.Signer; signer != nil {
		config.Flags, config.TeamID, config.SignerFunction = cstypes.RUNTIME, signer.Team, signer.Sign
		config.RuntimeVersion = types.Version(cmp.Or(image.MachO.SDK, image.MachO.MinOS))
		// go-macho wants the root first.
		config.CertChain = slices.Clone(signer.Chain)
		slices.Reverse(config.CertChain)
	}
	if config.IsMain {
		return config, e.entitle(config, signing)
	}
	return config, nil
}

func (e *editor) entitle(config *codesign.Config, signing Signing) (err error) {
	granted := signing.Entitlements
	if granted == nil {
		if granted, err = e.entitlements(); granted == nil {
			return err
		}
	}
	if granted.Restricted != "" && (signing.Signer == nil || !signing.Provisioned) {
		return fmt.Errorf("macOS would refuse to start it: the entitlement %s is only for the main executable "+
			"of a bundle that has a Developer ID signature and an embedded.provisionprofile", granted.Restricted)
	}
	config.Entitlements, config.EntitlementsDER = granted.XML, granted.DER
	return nil
}

func (e *editor) bindEmbeddedInfo(config *codesign.Config) (err error) {
	section := e.parsed.Section("__TEXT", "__info_plist")
	if section == nil {
		return nil
	}
	if config.InfoPlist, err = e.read("the embedded Info.plist", uint64(section.Offset), section.Size,
		maxHeaderBytes); err != nil {
		return err
	}
	if info, err := plist.Decode[plist.Info](bytes.TrimRight(config.InfoPlist, "\x00")); err == nil {
		config.ID = cmp.Or(info.Identifier, config.ID)
	}
	return nil
}

// entitlements returns those of the slice's present signature, or nil.
func (e *editor) entitlements() (*plist.Entitlements, error) {
	old := e.rawCommand(types.LC_CODE_SIGNATURE, 2)
	if old == nil {
		return nil, nil
	}
	data, err := e.read("the code signature", uint64(old[0]), uint64(old[1]), maxTableBytes)
	if err != nil {
		return nil, err
	}
	blob := splitBlobs(data)[cstypes.CSSLOT_ENTITLEMENTS]
	if len(blob) <= blobHeaderLen {
		return nil, nil
	}
	return plist.ParseEntitlements(blob[blobHeaderLen:])
}
