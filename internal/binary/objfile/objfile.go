// Package objfile reads ELF and Mach-O files into the plain facts that their
// loaders act on. Damaged input gives an error, and every length has a cap.
package objfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Format is a kind of native code file. The zero value is anything else.
type Format string

// The formats.
const (
	FormatELF   Format = "ELF"
	FormatMachO Format = "Mach-O"
)

// OS is the system whose loader reads the format.
func (f Format) OS() artifact.OS {
	if f == FormatMachO {
		return artifact.Darwin
	}
	return artifact.Linux
}

// Kind is what a loader can do with an image.
type Kind string

// The kinds of Image.
const (
	// Executable includes static and position-independent programs.
	Executable Kind = "executable"
	// Library is a dylib or any ELF shared object.
	Library Kind = "library"
	// Plugin is a Mach-O bundle, which can be opened but not linked against.
	Plugin Kind = "plugin"
	// Inert is never loaded by ld.so or dyld: an object file, an archive slice,
	// debug information, a kernel module, firmware, GPU or BPF code.
	Inert Kind = "inert"
)

// File is one ELF or Mach-O file.
type File struct {
	Format Format
	// Images has one element per slice of a fat file, and otherwise one.
	Images []*Image
	Fat    bool
	// LayoutFault says why dyld refuses a fat file whose slices can all be read.
	LayoutFault string
}

// Image is the code for one architecture. An Inert image has only its first
// four fields; any other also has either ELF or MachO.
type Image struct {
	// Arch keeps Apple's names for x86_64h and arm64e, which cannot stand in for
	// amd64 and arm64.
	Arch         artifact.Arch
	Kind         Kind
	Offset, Size int64

	// Imports leaves out weak references, which may stay unresolved.
	Imports []Import
	Exports SymbolSet

	ELF   *ELF
	MachO *MachO
}

// Image returns the loadable image for an architecture, or nil.
func (f *File) Image(arch artifact.Arch) *Image {
	for _, image := range f.Images {
		if image.Arch == arch && image.Kind != Inert {
			return image
		}
	}
	return nil
}

// Archs lists the architectures of the loadable images.
func (f *File) Archs() []artifact.Arch {
	var archs []artifact.Arch
	for _, image := range f.Images {
		if image.Kind != Inert {
			archs = append(archs, image.Arch)
		}
	}
	return archs
}

// SniffLen is how many leading bytes Sniff looks at.
const SniffLen = 8

// Sniff names the format that a file's first bytes announce, or returns "".
func Sniff(head []byte) Format {
	switch {
	case bytes.HasPrefix(head, []byte("\x7fELF")):
		return FormatELF
	case isFat(head), thinByteOrder(head) != nil:
		return FormatMachO
	}
	return ""
}

// ErrNotCode is Read's error for a file that Sniff does not recognise.
var ErrNotCode = errors.New("neither an ELF nor a Mach-O file")

// Read gathers a file's facts, none of which refer to r afterwards.
func Read(r io.ReaderAt, size int64) (*File, error) {
	whole := region{from: r, size: size, order: binary.BigEndian}
	head, err := whole.read("the magic number", 0, uint64(min(size, SniffLen)), SniffLen)
	if err != nil {
		return nil, err
	}
	switch Sniff(head) {
	case FormatELF:
		image, err := readELF(whole)
		if err != nil {
			return nil, err
		}
		return &File{Format: FormatELF, Images: []*Image{image}}, nil
	case FormatMachO:
		return readMachO(whole)
	}
	return nil, ErrNotCode
}
