package objfile

import (
	"bytes"
	"debug/elf"
)

const (
	goBuildMagic = "\xff Go buildinf:"
	// goBuildHeader is followed, from Go 1.18 on, by the toolchain's version and the build's settings.
	goBuildHeader = 32
	maxGoBuild    = 1 << 20
	// maxGoSections is far more writable sections than a linker makes.
	maxGoSections = 32
)

// goLevel finds the setting of Go's build info that says which processors the code runs on.
func (r *elfReader) goLevel() string {
	tried := 0
	for _, section := range r.sections {
		if elf.SectionType(section.Type) != elf.SHT_PROGBITS || elf.SectionFlag(section.Flags)&elf.SHF_WRITE == 0 ||
			section.Size <= goBuildHeader || section.Size > maxGoBuild {
			continue
		}
		if tried++; tried > maxGoSections {
			break
		}
		// The file runs without its sections, so a damaged one is no fault.
		start, _ := r.read("a section", section.Off, goBuildHeader, goBuildHeader)
		if !bytes.HasPrefix(start, []byte(goBuildMagic)) {
			continue
		}
		info, _ := r.read("Go's build info", section.Off+goBuildHeader, section.Size-goBuildHeader, maxGoBuild)
		for _, key := range []string{"GOAMD64=", "GOARM="} {
			if _, rest, found := bytes.Cut(info, []byte("\nbuild\t"+key)); found {
				value, _, _ := bytes.Cut(rest[:min(len(rest), len("v4\n"))], []byte("\n"))
				value, _, _ = bytes.Cut(value, []byte(","))
				return key + string(value)
			}
		}
	}
	return ""
}
