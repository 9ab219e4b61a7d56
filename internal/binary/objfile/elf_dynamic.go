package objfile

import (
	"debug/elf"
	"slices"
	"strings"
)

// dynamicSection is an image's dynamic tags, with the names that they point at.
type dynamicSection struct {
	*elfReader
	tags   map[elf.DynTag]uint64
	needed []uint64
	names  nameTable
	// versioned gives the library that each needed version's index belongs to.
	versioned map[uint16]string
}

func (r *elfReader) readDynamic(image *Image) error {
	d := dynamicSection{elfReader: r, tags: map[elf.DynTag]uint64{}, versioned: map[uint16]string{}}
	if err := d.readTags(); err != nil || len(d.tags) == 0 {
		return err
	}
	facts := image.ELF
	flags := elf.DynFlag1(d.tags[elf.DT_FLAGS_1])
	facts.NoDefaultLibs = flags&elf.DF_1_NODEFLIB != 0
	// A library may have an interpreter, as libc does, but only programs get DT_DEBUG.
	if _, debuggable := d.tags[elf.DT_DEBUG]; flags&elf.DF_1_PIE != 0 || debuggable && facts.Interpreter != "" {
		image.Kind = Executable
	}
	var err error
	if d.names.data, err = r.readMapped("the dynamic string table", d.tags[elf.DT_STRTAB],
		d.tags[elf.DT_STRSZ]); err != nil {
		return err
	}
	for _, offset := range d.needed {
		facts.Needed = append(facts.Needed, d.names.path(offset))
	}
	if offset, present := d.tags[elf.DT_SONAME]; present {
		facts.SOName = d.names.path(offset)
	}
	facts.RPath, facts.RunPath = d.searchList(elf.DT_RPATH), d.searchList(elf.DT_RUNPATH)
	if facts.VersionNeeds, err = d.versionNeeds(); err != nil {
		return err
	}
	if facts.Versions, err = d.versionDefinitions(); err != nil {
		return err
	}
	if err := d.readSymbols(image); err != nil {
		return err
	}
	return d.names.err
}

func (d *dynamicSection) readTags() error {
	index := slices.IndexFunc(d.segments, func(s elf.Prog64) bool { return elf.ProgType(s.Type) == elf.PT_DYNAMIC })
	if index < 0 {
		return nil
	}
	size := d.sized(8, 16)
	segment := d.segments[index]
	table, err := d.read("the dynamic section", segment.Off, segment.Filesz/size*size, maxHeaderBytes)
	for record := range slices.Chunk(table, int(size)) {
		switch tag, value := elf.DynTag(d.word(record, 0)), d.word(record, 1); tag {
		case elf.DT_NULL:
			return nil
		case elf.DT_NEEDED:
			if d.needed = append(d.needed, value); len(d.needed) > maxListLen {
				return corrupt("the file needs more than %d libraries", maxListLen)
			}
		default:
			d.tags[tag] = value
		}
	}
	return err
}

func (d *dynamicSection) searchList(tag elf.DynTag) []string {
	offset, present := d.tags[tag]
	if !present {
		return nil
	}
	// ld.so drops a list that is wholly empty, where an empty element of a
	// longer one means the working directory.
	if list := d.names.path(offset); list != "" {
		return strings.Split(list, ":")
	}
	return []string{}
}

// offsetOf finds a mapped address in the file.
func (r *elfReader) offsetOf(what string, address uint64) (uint64, error) {
	for _, segment := range r.segments {
		if elf.ProgType(segment.Type) == elf.PT_LOAD && address >= segment.Vaddr && address-segment.Vaddr < segment.Filesz {
			return segment.Off + address - segment.Vaddr, nil
		}
	}
	return 0, corrupt("no segment maps %s, at address %#x", what, address)
}

func (r *elfReader) readMapped(what string, address, length uint64) ([]byte, error) {
	if length == 0 {
		return nil, nil
	}
	offset, err := r.offsetOf(what, address)
	if err != nil {
		return nil, err
	}
	return r.read(what, offset, length, maxTableBytes)
}

// versionIndexMask drops the bit that hides a version.
const versionIndexMask = 0x7fff

// The records of the version tables, which are the same in both classes.
type (
	verneed struct {
		Version, Count  uint16
		File, Aux, Next uint32
	}
	vernaux struct {
		Hash         uint32
		Flags, Index uint16
		Name, Next   uint32
	}
	verdef struct {
		Version, Flags, Index, Count uint16
		Hash, Aux, Next              uint32
	}
)

func (d *dynamicSection) versionNeeds() ([]VersionNeed, error) {
	const what = "the version needs"
	address, present := d.tags[elf.DT_VERNEED]
	if !present {
		return nil, nil
	}
	offset, err := d.offsetOf(what, address)
	if err != nil {
		return nil, err
	}
	var needs []VersionNeed
	for library := (verneed{Next: 1}); library.Next != 0; offset += uint64(library.Next) {
		if err := decode(d.region, what, offset, &library); err != nil {
			return nil, err
		}
		name := d.names.path(uint64(library.File))
		for at, aux := offset+uint64(library.Aux), (vernaux{Next: 1}); aux.Next != 0; at += uint64(aux.Next) {
			if err := decode(d.region, what, at, &aux); err != nil {
				return nil, err
			}
			d.versioned[aux.Index&versionIndexMask] = name
			weak := elf.DynamicVersionFlag(aux.Flags)&elf.VER_FLG_WEAK != 0
			if needs = append(needs, VersionNeed{name, d.names.path(uint64(aux.Name)), weak}); len(needs) > maxListLen {
				return nil, corrupt("the file needs more than %d symbol versions", maxListLen)
			}
		}
	}
	return needs, nil
}

func (d *dynamicSection) versionDefinitions() ([]string, error) {
	const what = "the version definitions"
	address, present := d.tags[elf.DT_VERDEF]
	if !present {
		return nil, nil
	}
	offset, err := d.offsetOf(what, address)
	if err != nil {
		return nil, err
	}
	var versions []string
	for definition := (verdef{Next: 1}); definition.Next != 0; offset += uint64(definition.Next) {
		var name uint32
		if err := decode(d.region, what, offset, &definition); err != nil {
			return nil, err
		}
		if err := decode(d.region, what, offset+uint64(definition.Aux), &name); err != nil {
			return nil, err
		}
		if versions = append(versions, d.names.path(uint64(name))); len(versions) > maxListLen {
			return nil, corrupt("the file defines more than %d symbol versions", maxListLen)
		}
	}
	return versions, nil
}

func (d *dynamicSection) readSymbols(image *Image) error {
	address, present := d.tags[elf.DT_SYMTAB]
	if !present {
		return nil
	}
	count, err := d.symbolCount(address)
	if err != nil {
		return err
	}
	size := d.sized(16, 24)
	table, err := d.readMapped("the dynamic symbols", address, min(count, maxTableBytes)*size)
	if err != nil {
		return err
	}
	versions := make([]byte, 2*count)
	if address, present := d.tags[elf.DT_VERSYM]; present {
		if versions, err = d.readMapped("the symbol versions", address, 2*count); err != nil {
			return err
		}
	}
	for i := range count {
		record := table[i*size:]
		info := record[d.sized(12, 4):]
		binding, defined := elf.ST_BIND(info[0]), elf.SectionIndex(d.order.Uint16(info[2:])) != elf.SHN_UNDEF
		switch name := uint64(d.order.Uint32(record)); {
		case binding == elf.STB_LOCAL, name == 0:
		case defined:
			image.Exports.add(d.names.at(name))
		case binding != elf.STB_WEAK:
			library := d.versioned[d.order.Uint16(versions[2*i:])&versionIndexMask]
			image.Imports = append(image.Imports, Import{Name: string(d.names.at(name)), Library: library})
		}
	}
	image.Exports.seal()
	return nil
}

// symbolCount sizes the symbol table, whose length no dynamic tag gives.
func (d *dynamicSection) symbolCount(address uint64) (uint64, error) {
	for _, section := range d.sections {
		if elf.SectionType(section.Type) == elf.SHT_DYNSYM && section.Addr == address {
			return section.Size / d.sized(16, 24), nil
		}
	}
	if table, present := d.tags[elf.DT_GNU_HASH]; present {
		return d.gnuHashCount(table)
	}
	if table, present := d.tags[elf.DT_HASH]; present {
		header, err := d.readMapped("the symbol hash table", table, 8)
		if err != nil {
			return 0, err
		}
		return uint64(d.order.Uint32(header[4:])), nil
	}
	return 0, nil
}

// gnuHashCount follows the last bucket's chain to the last symbol.
func (d *dynamicSection) gnuHashCount(address uint64) (uint64, error) {
	const what = "the symbol hash table"
	// maxChainBytes is far past any real chain, which holds a few symbols.
	const maxChainBytes = 64 << 10
	offset, err := d.offsetOf(what, address)
	if err != nil {
		return 0, err
	}
	var header struct{ Buckets, FirstHashed, BloomWords, _ uint32 }
	if err := decode(d.region, what, offset, &header); err != nil {
		return 0, err
	}
	offset += 16 + uint64(header.BloomWords)*d.sized(4, 8)
	buckets, err := d.read(what, offset, 4*uint64(header.Buckets), maxTableBytes)
	if err != nil {
		return 0, err
	}
	last := uint32(0)
	for bucket := range slices.Chunk(buckets, 4) {
		last = max(last, d.order.Uint32(bucket))
	}
	if last == 0 || last < header.FirstHashed {
		return uint64(header.FirstHashed), nil
	}
	offset += uint64(len(buckets)) + 4*uint64(last-header.FirstHashed)
	chain, err := d.read(what, offset, min(maxChainBytes, uint64(d.size)-offset), maxChainBytes)
	if err != nil {
		return 0, err
	}
	for i := 0; i+4 <= len(chain); i += 4 {
		if d.order.Uint32(chain[i:])&1 != 0 {
			return uint64(last) + uint64(i/4) + 1, nil
		}
	}
	return 0, corrupt("a chain of %s has no end", what)
}
