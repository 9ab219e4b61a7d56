package objfile

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/blacktop/go-macho"
	"github.com/blacktop/go-macho/types"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// MachO is what dyld takes from one slice.
type MachO struct {
	// InstallName is LC_ID_DYLIB.
	InstallName string
	Dylibs      []Dylib
	RPaths      []string

	// Platform is "macOS" if the slice is built for macOS among others,
	// and empty if it does not say.
	Platform   string
	MinOS, SDK system.Version
	// UUID is zero if the slice has none.
	UUID [16]byte
	// Dynamic is false for a static program, which dyld never sees.
	Dynamic bool
	// Signature is nil for unsigned code.
	Signature *Signature
}

const platformMacOS, platformCatalyst, platformDriverKit = "macOS", "Mac Catalyst", "DriverKit"

// RunsOnMac is false for code built for iOS, a simulator and the like.
func (m *MachO) RunsOnMac() bool {
	return m.ForMacOS() || m.Platform == platformCatalyst || m.Platform == platformDriverKit
}

// ForMacOS reports whether MinOS and SDK count macOS releases.
func (m *MachO) ForMacOS() bool { return m.Platform == platformMacOS || m.Platform == "" }

// Dylib is one dependency of a slice.
type Dylib struct {
	Name string
	// Weak may be absent at run time. It is never set together with Reexport.
	Weak     bool
	Reexport bool
	Upward   bool
}

// thinByteOrder returns nil unless head starts a thin Mach-O file.
func thinByteOrder(head []byte) binary.ByteOrder {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(head) >= 4 && order.Uint32(head)|1 == uint32(types.Magic64) {
			return order
		}
	}
	return nil
}

var machOKinds = map[types.HeaderFileType]Kind{
	types.MH_EXECUTE: Executable, types.MH_DYLIB: Library, types.MH_BUNDLE: Plugin,
}

// sliceReader reads one thin Mach-O image.
type sliceReader struct {
	region
	header types.FileHeader
	// commands holds the header and the load commands, which start at firstCommand.
	commands     []byte
	firstCommand uint64
	// exportTrie is the offset and length of the trie, if there is one.
	exportTrie [2]uint32
}

func readSlice(slice region) (*Image, error) {
	head, err := slice.read("the Mach-O header", 0, 8, 8)
	if err != nil {
		return nil, err
	}
	image := &Image{Kind: Inert, Size: slice.size}
	if slice.order = thinByteOrder(head); slice.order == nil {
		// Fat files also carry static archives and LLVM bitcode.
		for _, magic := range []string{"!<arch>\n", "\xde\xc0\x17\x0b", "BC\xc0\xde", "MTLB"} {
			if bytes.HasPrefix(head, []byte(magic)) {
				return image, nil
			}
		}
		return nil, corrupt("the content is neither Mach-O code nor an archive")
	}
	r := &sliceReader{region: slice, firstCommand: types.FileHeaderSize32}
	if err := decode(slice, "the Mach-O header", 0, &r.header); err != nil {
		return nil, err
	}
	image.Arch = machOArch(uint32(r.header.CPU), uint32(r.header.SubCPU))
	kind, loadable := machOKinds[r.header.Type]
	if !loadable {
		return image, nil
	}
	image.Kind, image.MachO = kind, &MachO{Dynamic: kind != Executable || r.header.Flags&types.DyldLink != 0}
	if err := r.readCommands(image); err != nil {
		return nil, err
	}
	if err := r.readSymbols(image); err != nil {
		return nil, err
	}
	if command := r.rawCommand(types.LC_CODE_SIGNATURE, 2); command != nil {
		if image.MachO.Signature, err = readSignature(slice, uint64(command[0]), uint64(command[1])); err != nil {
			return nil, err
		}
	}
	return image, nil
}

// parsedCommands are those that go-macho decodes without reading further.
var parsedCommands = []types.LoadCmd{
	types.LC_SEGMENT, types.LC_SEGMENT_64, types.LC_UUID, types.LC_RPATH, types.LC_ID_DYLIB,
	types.LC_LOAD_DYLIB, types.LC_LOAD_WEAK_DYLIB, types.LC_REEXPORT_DYLIB, types.LC_LOAD_UPWARD_DYLIB,
	types.LC_LAZY_LOAD_DYLIB,
	types.LC_BUILD_VERSION, types.LC_VERSION_MIN_MACOSX, types.LC_VERSION_MIN_IPHONEOS, types.LC_VERSION_MIN_TVOS,
	types.LC_VERSION_MIN_WATCHOS, types.LC_DYLD_INFO, types.LC_DYLD_INFO_ONLY, types.LC_DYLD_EXPORTS_TRIE,
}

func (r *sliceReader) readCommands(image *Image) (err error) {
	if r.header.Magic == types.Magic64 {
		r.firstCommand = types.FileHeaderSize64
	}
	if r.header.NCommands > maxListLen {
		return corrupt("the header claims %d load commands; the limit is %d", r.header.NCommands, maxListLen)
	}
	if r.commands, err = r.read("the load commands", 0, r.firstCommand+uint64(r.header.SizeCommands),
		maxHeaderBytes); err != nil {
		return err
	}
	// go-macho trusts lengths, so it is shown nothing beyond the commands.
	parsed, err := macho.NewFile(bytes.NewReader(r.commands), macho.FileConfig{LoadIncluding: parsedCommands})
	if err != nil {
		return corrupt("the load commands are malformed: %v", err)
	}
	for _, load := range parsed.Loads {
		if segment, is := load.(*macho.Segment); is && segment.Filesz > 0 {
			if err := r.check(fmt.Sprintf("the segment %q", segment.Name), segment.Offset, segment.Filesz); err != nil {
				return err
			}
		}
		r.record(image, load)
	}
	return nil
}

func (r *sliceReader) record(image *Image, load macho.Load) {
	facts := image.MachO
	switch load := load.(type) {
	case *macho.UUID:
		facts.UUID = load.UUID
	case *macho.Rpath:
		facts.RPaths = append(facts.RPaths, load.Path)
	case *macho.IDDylib:
		facts.InstallName = load.Name
	case *macho.LoadDylib:
		facts.addDylib(load.Name, load.Flags)
	case *macho.WeakDylib:
		facts.addDylib(load.Name, load.Flags|types.DYLIB_USE_WEAK_LINK)
	case *macho.LazyLoadDylib:
		facts.addDylib(load.Name, types.DYLIB_USE_WEAK_LINK)
	case *macho.ReExportDylib:
		facts.addDylib(load.Name, types.DYLIB_USE_REEXPORT)
	case *macho.UpwardDylib:
		facts.addDylib(load.Name, types.DYLIB_USE_UPWARD)
	case *macho.BuildVersion:
		facts.setPlatform(load.Platform, load.Minos, load.Sdk)
	case *macho.VersionMinMacOSX:
		facts.setPlatform(types.Platform_macOS, load.Version, load.Sdk)
	case *macho.VersionMiniPhoneOS:
		// Before LC_BUILD_VERSION, only the processor told the simulator apart.
		if image.Arch == artifact.AMD64 {
			facts.setPlatform(types.Platform_iOsSimulator, load.Version, load.Sdk)
		} else {
			facts.setPlatform(types.Platform_iOS, load.Version, load.Sdk)
		}
	case *macho.VersionMinTvOS:
		facts.setPlatform(types.Platform_tvOS, load.Version, load.Sdk)
	case *macho.VersionMinWatchOS:
		facts.setPlatform(types.Platform_watchOS, load.Version, load.Sdk)
	case *macho.DyldInfo:
		r.exportTrie = [2]uint32{load.ExportOff, load.ExportSize}
	case *macho.DyldInfoOnly:
		r.exportTrie = [2]uint32{load.ExportOff, load.ExportSize}
	case *macho.DyldExportsTrie:
		r.exportTrie = [2]uint32{load.Offset, load.Size}
	}
}

func (m *MachO) addDylib(name string, flags types.DylibUseFlags) {
	reexport := flags&types.DYLIB_USE_REEXPORT != 0
	m.Dylibs = append(m.Dylibs, Dylib{
		Name: name, Reexport: reexport,
		Weak: flags&types.DYLIB_USE_WEAK_LINK != 0 && !reexport, Upward: flags&types.DYLIB_USE_UPWARD != 0,
	})
}

var platformNames = map[types.Platform]string{
	types.Platform_macOS: platformMacOS, types.Platform_macCatalyst: platformCatalyst,
	types.Platform_Driverkit:    platformDriverKit,
	types.Platform_iOsSimulator: "the iOS simulator", types.Platform_tvOsSimulator: "the tvOS simulator",
	types.Platform_watchOsSimulator: "the watchOS simulator", types.Platform_visionOsSimulator: "the visionOS simulator",
}

func (m *MachO) setPlatform(id types.Platform, minOS, sdk types.Version) {
	if m.Platform == platformMacOS {
		return
	}
	m.MinOS, m.SDK = system.Version(minOS), system.Version(sdk)
	if m.Platform = platformNames[id]; m.Platform == "" {
		m.Platform = id.String()
	}
}

// rawCommand returns the leading fields of a command that go-macho cannot
// decode without also loading, uncapped, all that it points to. It relies on
// readCommands having checked the commands' lengths.
func (r *sliceReader) rawCommand(kind types.LoadCmd, fields int) []uint32 {
	rest := r.commands[r.firstCommand:]
	for range r.header.NCommands {
		size := r.order.Uint32(rest[4:])
		if types.LoadCmd(r.order.Uint32(rest)) == kind {
			values := make([]uint32, fields)
			if _, err := binary.Decode(rest[8:size], r.order, values); err == nil {
				return values
			}
		}
		rest = rest[size:]
	}
	return nil
}
