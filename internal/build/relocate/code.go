package relocate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
)

// readCode returns nil for a file that is not Mach-O. It drops the symbols,
// which are large and which no step needs.
func readCode(content io.ReaderAt, size int64) (*objfile.File, error) {
	var head [objfile.SniffLen]byte
	if size < objfile.SniffLen {
		return nil, nil
	}
	if n, err := content.ReadAt(head[:], 0); n < len(head) {
		return nil, err
	}
	if objfile.Sniff(head[:]) != objfile.FormatMachO {
		return nil, nil
	}
	code, err := objfile.Read(content, size)
	if err != nil {
		return nil, err
	}
	for _, image := range code.Images {
		image.Imports, image.Exports = nil, objfile.SymbolSet{}
	}
	return code, nil
}

// machO is a file with code that dyld can load.
type machO struct {
	*artifact.File
	code *objfile.File
}

// findCode lists the loadable Mach-O files. Damaged ones, which may be test
// data, are left as they are for verify to judge.
func findCode(ctx context.Context, files []*artifact.File) ([]machO, error) {
	found, err := each(ctx, cores(), files, func(file *artifact.File) (machO, error) {
		if !hasContent(file) {
			return machO{}, nil
		}
		code, err := reading(file, func(content io.ReaderAt) (*objfile.File, error) { return readCode(content, file.Size) })
		if isCorrupt(err) {
			return machO{}, nil
		}
		return machO{file, code}, err
	})
	return slices.DeleteFunc(found, func(m machO) bool { return m.code == nil || len(m.code.Archs()) == 0 }), err
}

func isCorrupt(err error) bool {
	_, corrupt := errors.AsType[*objfile.CorruptError](err)
	return corrupt
}

// byTeam reports whether a signature is a developer's own. The ad-hoc flag
// cannot tell, as ldid leaves it unset.
func byTeam(signature *objfile.Signature) bool {
	return signature != nil && !signature.AdHoc && (signature.Team != "" || signature.DeveloperID)
}

// sliceEdit is what to do to one slice. A nil edit leaves the slice alone.
type sliceEdit struct {
	links   *objfile.Links
	signing objfile.Signing
}

// signedCode is a rewritten file, with the cdhash of each slice that was signed.
type signedCode struct {
	*artifact.File
	hashes [][]byte
}

// rewriteCode asks edit about each loadable slice.
func (w *Workspace) rewriteCode(file machO, edit func(*objfile.Image) *sliceEdit) (signedCode, error) {
	return reading(file.File, func(content io.ReaderAt) (result signedCode, err error) {
		parts := make([]*objfile.Slice, len(file.code.Images))
		for i, image := range file.code.Images {
			var change *sliceEdit
			if image.MachO != nil {
				change = edit(image)
			}
			if change == nil {
				parts[i], err = objfile.Extract(content, file.Size, image)
			} else {
				parts[i], err = objfile.Rewrite(content, image, change.links, change.signing)
			}
			if err != nil {
				return result, fmt.Errorf("the %s code: %w", image.Arch, err)
			}
		}
		if result.File, err = w.join(file.File, parts, file.code.Fat); err != nil {
			return result, err
		}
		for _, part := range parts {
			if part.Hash != nil {
				result.hashes = append(result.hashes, part.Hash)
			}
		}
		return result, nil
	})
}

func (w *Workspace) join(file *artifact.File, parts []*objfile.Slice, fat bool) (*artifact.File, error) {
	joined, err := objfile.Join(parts, fat)
	if err != nil {
		return nil, err
	}
	return w.rewritten(file, joined.Size, joined.Write)
}
