package objfile

import (
	"debug/elf"
	"strings"
)

// From the x86-64 psABI.
const (
	noteGNUProperty   = 5
	propertyISANeeded = 0xc0008002
)

var foreignNotes = map[string]string{
	"Android": "Android", "FreeBSD": "FreeBSD", "NetBSD": "NetBSD", "OpenBSD": "OpenBSD",
}

var foreignABIs = map[elf.OSABI]string{
	elf.ELFOSABI_FREEBSD: "FreeBSD", elf.ELFOSABI_NETBSD: "NetBSD", elf.ELFOSABI_OPENBSD: "OpenBSD",
	elf.ELFOSABI_SOLARIS: "Solaris", elf.ELFOSABI_HPUX: "HP-UX",
}

func (r *elfReader) readNotes(segment elf.Prog64, facts *ELF) error {
	notes, err := r.read("a note", segment.Off, segment.Filesz, maxHeaderBytes)
	align := uint64(4)
	if segment.Align == 8 {
		align = 8
	}
	for len(notes) >= 12 {
		nameEnd := 12 + uint64(r.order.Uint32(notes))
		start := roundUp(nameEnd, align)
		end := start + uint64(r.order.Uint32(notes[4:]))
		if end > uint64(len(notes)) {
			break
		}
		owner := strings.TrimRight(string(notes[12:nameEnd]), "\x00")
		if system, foreign := foreignNotes[owner]; foreign {
			facts.System = system
		}
		if owner == "GNU" && r.order.Uint32(notes[8:]) == noteGNUProperty && elf.Machine(r.header.Machine) == elf.EM_X86_64 {
			facts.ISALevel = max(facts.ISALevel, r.isaLevel(notes[start:end]))
		}
		notes = notes[min(roundUp(end, align), uint64(len(notes))):]
	}
	return err
}

func (r *elfReader) isaLevel(properties []byte) int {
	for len(properties) >= 12 {
		if r.order.Uint32(properties) == propertyISANeeded {
			level := 0
			for needed := r.order.Uint32(properties[8:]) & 0xf; needed != 0; needed >>= 1 {
				level++
			}
			return level
		}
		next := 8 + roundUp(uint64(r.order.Uint32(properties[4:])), r.sized(4, 8))
		properties = properties[min(next, uint64(len(properties))):]
	}
	return 0
}

func roundUp(n, multiple uint64) uint64 { return (n + multiple - 1) / multiple * multiple }
