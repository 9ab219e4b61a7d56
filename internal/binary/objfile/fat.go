package objfile

import (
	"encoding/binary"
	"fmt"
	"io"

	"github.com/blacktop/go-macho/types"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

const (
	magicFat   = 0xcafebabe
	magicFat64 = 0xcafebabf
	// maxSlices tells a fat file from a Java class, which has the same magic
	// number followed by a version of 45 or more.
	maxSlices = 20
)

func isFat(head []byte) bool {
	if len(head) < 8 {
		return false
	}
	magic, count := binary.BigEndian.Uint32(head), binary.BigEndian.Uint32(head[4:])
	return (magic == magicFat || magic == magicFat64) && count >= 1 && count <= maxSlices
}

// fatEntry is one record of a fat header, in its 64-bit form.
type fatEntry struct {
	CPU, SubCPU  uint32
	Offset, Size uint64
	Align, _     uint32
}

func readMachO(whole region) (*File, error) {
	head, err := whole.read("the Mach-O header", 0, 8, 8)
	if err != nil {
		return nil, err
	}
	if !isFat(head) {
		image, err := readSlice(whole)
		if err != nil {
			return nil, err
		}
		return &File{Format: FormatMachO, Images: []*Image{image}}, nil
	}
	entries, err := readFatEntries(whole, head)
	if err != nil {
		return nil, err
	}
	file := &File{Format: FormatMachO, Fat: true}
	for _, entry := range entries {
		listed := machOArch(entry.CPU, entry.SubCPU)
		offset, size := int64(entry.Offset), int64(entry.Size)
		image, err := readSlice(region{from: io.NewSectionReader(whole.from, offset, size), size: size})
		if err != nil {
			return nil, fmt.Errorf("in the %s slice: %w", listed, err)
		}
		image.Offset = offset
		if image.Kind == Inert {
			image.Arch = listed
		} else if fault := sliceFault(file, image, listed); fault != "" {
			file.LayoutFault = fault
		}
		file.Images = append(file.Images, image)
	}
	return file, nil
}

func readFatEntries(whole region, head []byte) ([]fatEntry, error) {
	entries := make([]fatEntry, binary.BigEndian.Uint32(head[4:]))
	if binary.BigEndian.Uint32(head) == magicFat64 {
		if err := decode(whole, "the fat header", 8, entries); err != nil {
			return nil, err
		}
	} else {
		narrow := make([]struct{ CPU, SubCPU, Offset, Size, Align uint32 }, len(entries))
		if err := decode(whole, "the fat header", 8, narrow); err != nil {
			return nil, err
		}
		for i, e := range narrow {
			entries[i] = fatEntry{CPU: e.CPU, SubCPU: e.SubCPU, Offset: uint64(e.Offset), Size: uint64(e.Size), Align: e.Align}
		}
	}
	for i, entry := range entries {
		arch := machOArch(entry.CPU, entry.SubCPU)
		if err := whole.check("the "+string(arch)+" slice", entry.Offset, entry.Size); err != nil {
			return nil, err
		}
		for _, earlier := range entries[:i] {
			if entry.Offset < earlier.Offset+earlier.Size && earlier.Offset < entry.Offset+entry.Size {
				return nil, corrupt("the %s slice overlaps another", arch)
			}
		}
	}
	return entries, nil
}

// sliceFault applies dyld's tests of a fat file to its next slice.
func sliceFault(file *File, image *Image, listed artifact.Arch) string {
	page := int64(4 << 10)
	if image.Arch == artifact.ARM64 {
		page = 16 << 10
	}
	switch {
	case image.Arch != listed:
		return fmt.Sprintf("the slice listed as %s holds %s code", listed, image.Arch)
	case image.Offset%page != 0:
		return fmt.Sprintf("the %s slice starts at byte %d, which is not a multiple of its page size, %d", listed,
			image.Offset, page)
	case (listed == artifact.AMD64 || listed == artifact.ARM64) && file.Image(listed) != nil:
		return fmt.Sprintf("there are two %s slices", listed)
	}
	return ""
}

func machOArch(cpu, subCPU uint32) artifact.Arch {
	const capabilityBits, haswell, pointerAuth = 0xff000000, 8, 2
	switch cpu, subCPU := types.CPU(cpu), subCPU&^capabilityBits; {
	case cpu == types.CPUAmd64 && subCPU == haswell:
		return "x86_64h"
	case cpu == types.CPUArm64 && subCPU == pointerAuth:
		return "arm64e"
	}
	if arch, known := machOArchs[types.CPU(cpu)]; known {
		return arch
	}
	return artifact.Arch(fmt.Sprintf("cpu%#x", cpu))
}

var machOArchs = map[types.CPU]artifact.Arch{
	types.CPUAmd64: artifact.AMD64, types.CPUArm64: artifact.ARM64, types.CPUI386: "386",
	types.CPUArm: "arm", types.CPUArm6432: "arm64_32", types.CPUPpc: "ppc", types.CPUPpc64: "ppc64",
}
