package objfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// ELF is what the kernel and ld.so take from an ELF file. It comes from the
// program headers, since a file runs without its section headers.
type ELF struct {
	// System names the OS that the file is marked for, if that is not Linux.
	System      string
	Interpreter string
	SOName      string
	Needed      []string
	// RPath and RunPath are nil when the tag is absent. An element may be empty.
	RPath, RunPath []string
	// NoDefaultLibs is DF_1_NODEFLIB.
	NoDefaultLibs bool

	VersionNeeds []VersionNeed
	// Versions lists the symbol versions that the file defines.
	Versions []string

	// ExecStack is set when the file asks for an executable stack, outright or
	// by its architecture's default.
	ExecStack bool
	// MaxPageSize is the largest page size with which the segments can be mapped.
	MaxPageSize uint64
	// ISALevel is the x86-64 level, 1 to 4, that a note demands, or 0.
	ISALevel int
	// GoLevel is the GOAMD64 or GOARM that a Go program was built with, as in "GOARM=7".
	GoLevel string
}

// VersionNeed is one symbol version that a library must define.
type VersionNeed struct {
	Library, Version string
	Weak             bool
}

// elfReader reads both classes and byte orders. debug/elf's own reader is not
// used: it needs sound section headers and does not bound its allocations.
type elfReader struct {
	region
	wide     bool
	header   elf.Header64
	segments []elf.Prog64
	sections []elf.Section64
}

func readELF(whole region) (*Image, error) {
	r := &elfReader{region: whole}
	if err := r.readHeader(); err != nil {
		return nil, err
	}
	arch, runsLinux := r.arch()
	image := &Image{Arch: arch, Kind: Inert, Size: whole.size}
	fileType := elf.Type(r.header.Type)
	if !runsLinux || fileType != elf.ET_EXEC && fileType != elf.ET_DYN {
		return image, nil
	}
	if err := r.readTables(); err != nil {
		return nil, err
	}
	if r.isDebugInfo() {
		return image, nil
	}
	image.Kind, image.ELF = Library, &ELF{System: foreignABIs[elf.OSABI(r.header.Ident[elf.EI_OSABI])]}
	if fileType == elf.ET_EXEC {
		image.Kind = Executable
	}
	if err := r.readSegments(image.ELF); err != nil {
		return nil, err
	}
	image.ELF.GoLevel = r.goLevel()
	if err := r.readDynamic(image); err != nil {
		return nil, err
	}
	return image, nil
}

func (r *elfReader) readHeader() error {
	ident, err := r.read("the ELF header", 0, elf.EI_NIDENT, elf.EI_NIDENT)
	if err != nil {
		return err
	}
	switch elf.Data(ident[elf.EI_DATA]) {
	case elf.ELFDATA2LSB:
		r.order = binary.LittleEndian
	case elf.ELFDATA2MSB:
		r.order = binary.BigEndian
	default:
		return corrupt("the ELF header has the unknown byte order %d", ident[elf.EI_DATA])
	}
	switch elf.Class(ident[elf.EI_CLASS]) {
	case elf.ELFCLASS64:
		r.wide = true
		return decode(r.region, "the ELF header", 0, &r.header)
	case elf.ELFCLASS32:
		var h elf.Header32
		err := decode(r.region, "the ELF header", 0, &h)
		r.header = elf.Header64{
			Ident: h.Ident, Type: h.Type, Machine: h.Machine, Phoff: uint64(h.Phoff), Shoff: uint64(h.Shoff),
			Phentsize: h.Phentsize, Phnum: h.Phnum, Shentsize: h.Shentsize, Shnum: h.Shnum,
		}
		return err
	}
	return corrupt("the ELF header has the unknown class %d", ident[elf.EI_CLASS])
}

// sized picks a record's size by the file's class.
func (r *elfReader) sized(narrow, wide uint64) uint64 {
	if r.wide {
		return wide
	}
	return narrow
}

// word reads the nth address-sized field of a record.
func (r *elfReader) word(record []byte, n uint64) uint64 {
	if r.wide {
		return r.order.Uint64(record[8*n:])
	}
	return uint64(r.order.Uint32(record[4*n:]))
}

func (r *elfReader) readTables() error {
	size := r.sized(32, 56)
	if r.header.Phnum > 0 && uint64(r.header.Phentsize) != size {
		return corrupt("a program header is %d bytes long, not %d", r.header.Phentsize, size)
	}
	table, err := r.read("the program headers", r.header.Phoff, size*uint64(r.header.Phnum), maxHeaderBytes)
	if err != nil {
		return err
	}
	for record := range slices.Chunk(table, int(size)) {
		r.segments = append(r.segments, elf.Prog64{
			Type: r.order.Uint32(record), Flags: r.order.Uint32(record[r.sized(24, 4):]),
			Off: r.word(record, 1), Vaddr: r.word(record, 2), Filesz: r.word(record, 4),
			Memsz: r.word(record, 5), Align: r.word(record, r.sized(7, 6)),
		})
	}
	size = r.sized(40, 64)
	length := size * uint64(r.header.Shnum)
	if uint64(r.header.Shentsize) != size || !r.holds(r.header.Shoff, length) {
		return nil
	}
	table, err = r.read("the section headers", r.header.Shoff, length, maxHeaderBytes)
	for record := range slices.Chunk(table, int(size)) {
		r.sections = append(r.sections, elf.Section64{
			Type: r.order.Uint32(record[4:]), Flags: r.word(record[8:], 0),
			Addr: r.word(record[8:], 1), Off: r.word(record[8:], 2), Size: r.word(record[8:], 3),
		})
	}
	return err
}

// isDebugInfo recognises a split debug file: it keeps the program headers of
// its original, but of the sections that they map only the notes have content.
func (r *elfReader) isDebugInfo() bool {
	emptied := false
	for _, section := range r.sections {
		switch kind := elf.SectionType(section.Type); {
		case elf.SectionFlag(section.Flags)&elf.SHF_ALLOC == 0, kind == elf.SHT_NOTE:
		case kind == elf.SHT_NOBITS:
			emptied = true
		default:
			return false
		}
	}
	return emptied
}

func (r *elfReader) readSegments(facts *ELF) error {
	machine := elf.Machine(r.header.Machine)
	facts.ExecStack = machine == elf.EM_X86_64 || machine == elf.EM_386
	notes := uint64(0)
	for _, segment := range r.segments {
		switch elf.ProgType(segment.Type) {
		case elf.PT_LOAD:
			if err := r.check("a loadable segment", segment.Off, segment.Filesz); err != nil && segment.Filesz > 0 {
				return err
			}
			if fit := pageFit(segment); facts.MaxPageSize == 0 || fit < facts.MaxPageSize {
				facts.MaxPageSize = fit
			}
		case elf.PT_INTERP:
			if facts.Interpreter != "" {
				continue
			}
			name, err := r.read("the interpreter's name", segment.Off, segment.Filesz, maxPathLen)
			if err != nil {
				return err
			}
			name, _, _ = bytes.Cut(name, []byte{0})
			facts.Interpreter = string(name)
		case elf.PT_GNU_STACK:
			facts.ExecStack = elf.ProgFlag(segment.Flags)&elf.PF_X != 0
		case elf.PT_NOTE:
			// Loaders pass over notes that they cannot read.
			if !r.holds(segment.Off, segment.Filesz) || notes+segment.Filesz > maxHeaderBytes {
				continue
			}
			notes += segment.Filesz
			if err := r.readNotes(segment, facts); err != nil {
				return err
			}
		}
	}
	if facts.MaxPageSize == 0 {
		return corrupt("the file has no loadable segment")
	}
	return nil
}

// pageFit is the largest page size at which a segment's address and offset
// agree. glibc before 2.35 also wants p_align to be a multiple of the page size.
func pageFit(segment elf.Prog64) uint64 {
	const largest = 1 << 30
	bits := (segment.Vaddr - segment.Off) | segment.Align | largest
	return bits & -bits
}

// elfTarget is a machine with the class and byte order that Linux uses on it.
type elfTarget struct {
	machine         elf.Machine
	wide, bigEndian bool
}

var elfArchs = map[elfTarget]artifact.Arch{
	{elf.EM_X86_64, true, false}: artifact.AMD64, {elf.EM_X86_64, false, false}: "x32", {elf.EM_386, false, false}: "386",
	{elf.EM_AARCH64, true, false}: artifact.ARM64, {elf.EM_ARM, false, false}: "arm",
	{elf.EM_PPC64, true, false}: "ppc64le", {elf.EM_PPC64, true, true}: "ppc64", {elf.EM_PPC, false, true}: "ppc",
	{elf.EM_S390, true, true}: "s390x", {elf.EM_S390, false, true}: "s390",
	{elf.EM_RISCV, true, false}: "riscv64", {elf.EM_LOONGARCH, true, false}: "loong64",
	{elf.EM_MIPS, false, true}: "mips", {elf.EM_MIPS, false, false}: "mipsle",
	{elf.EM_MIPS, true, true}: "mips64", {elf.EM_MIPS, true, false}: "mips64le",
	{elf.EM_SPARCV9, true, true}: "sparc64",
}

// arch also reports whether the machine is one that Linux packages are made for.
func (r *elfReader) arch() (artifact.Arch, bool) {
	machine := elf.Machine(r.header.Machine)
	if arch, known := elfArchs[elfTarget{machine, r.wide, r.order == binary.BigEndian}]; known {
		return arch, true
	}
	return artifact.Arch(strings.ToLower(strings.TrimPrefix(machine.String(), "EM_"))), false
}
