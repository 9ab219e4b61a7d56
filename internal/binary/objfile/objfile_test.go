package objfile_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

func parse(data []byte) (*objfile.File, error) {
	return objfile.Read(bytes.NewReader(data), int64(len(data)))
}

func mustParse(t *testing.T, data []byte) *objfile.File {
	t.Helper()
	file, err := parse(data)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestSniff(t *testing.T) {
	for head, want := range map[string]objfile.Format{
		"\x7fELF\x02\x01\x01\x00": objfile.FormatELF, "\xcf\xfa\xed\xfe\x0c\x00\x00\x01": objfile.FormatMachO,
		"\xfe\xed\xfa\xce\x00\x00\x00\x12": objfile.FormatMachO, "\xca\xfe\xba\xbe\x00\x00\x00\x02": objfile.FormatMachO,
		"\xca\xfe\xba\xbe\x00\x03\x00\x2d": "", "\xca\xfe\xba\xbe\x00\x00\x00\x34": "", "\xca\xfe\xba\xbe": "",
		"#!/bin/sh": "", "": "",
	} {
		if got := objfile.Sniff([]byte(head)); got != want {
			t.Errorf("Sniff(%q) = %q, want %q", head, got, want)
		}
	}
}

func TestKinds(t *testing.T) {
	for name, want := range map[string]objfile.Kind{
		"elf/app-amd64": objfile.Executable, "elf/static-arm64": objfile.Executable, "elf/static-pie": objfile.Executable,
		"elf/plugin-amd64": objfile.Library, "elf/debug-info": objfile.Inert, "elf/object-arm64": objfile.Inert,
		"macho/app-arm64": objfile.Executable, "macho/libgreet-arm64": objfile.Library, "macho/plugin-arm64": objfile.Plugin,
	} {
		if got := mustParse(t, fixtures.Binary(name)).Images[0].Kind; got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
}

func TestELFNeedsNoSectionHeaders(t *testing.T) {
	for _, name := range []string{"elf/libgreet-chained", "elf/host", "elf/app-arm64"} {
		data := fixtures.Binary(name)
		whole := mustParse(t, data)
		clear(data[40:48])
		clear(data[58:64])
		if stripped := mustParse(t, data); !reflect.DeepEqual(whole.Images[0].ELF, stripped.Images[0].ELF) ||
			!reflect.DeepEqual(whole.Images[0].Exports, stripped.Images[0].Exports) {
			t.Errorf("%s: %+v became %+v", name, whole.Images[0], stripped.Images[0])
		}
	}
}

func TestEverySliceOfAFatFile(t *testing.T) {
	file := mustParse(t, fixtures.Binary("macho/app-fat"))
	if !file.Fat || !slices.Equal(file.Archs(), []artifact.Arch{artifact.AMD64, artifact.ARM64}) ||
		file.LayoutFault != "" {
		t.Fatalf("%+v", file)
	}
	for _, image := range file.Images {
		slice := image.MachO
		if !slices.Equal(slice.Dylibs,
			[]objfile.Dylib{{Name: "@rpath/libgreet.dylib"}, {Name: "/usr/lib/libSystem.B.dylib"}}) ||
			!slices.Equal(slice.RPaths, []string{"@executable_path/../lib"}) || slice.MinOS != system.V(11, 0) ||
			!slices.Contains(image.Imports, objfile.Import{Name: "_greet", Library: "@rpath/libgreet.dylib"}) ||
			(slice.Signature != nil) != (image.Arch == artifact.ARM64) {
			t.Errorf("%s: %+v", image.Arch, slice)
		}
	}
}

// eachCode visits the native code of a tree.
func eachCode(t *testing.T, root string, visit func(name string, image *objfile.Image)) {
	t.Helper()
	visited := 0
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || strings.Contains(name, ".py") {
			return err
		}
		data, err := os.ReadFile(name)
		if objfile.Sniff(data) != "" {
			if image := mustParse(t, data).Images[0]; image.Kind != objfile.Inert {
				visit(name, image)
				visited++
			}
		}
		return err
	})
	if err != nil || visited < 20 {
		t.Fatalf("read %d files: %v", visited, err)
	}
}

func TestELFAgreesWithTheStandardLibrary(t *testing.T) {
	eachCode(t, fixtures.Python(t, "linux-64", "3.11"), func(name string, image *objfile.Image) {
		file, err := elf.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		needed, _ := file.ImportedLibraries()
		rpath, _ := file.DynString(elf.DT_RPATH)
		if !slices.Equal(needed, image.ELF.Needed) || strings.Join(rpath, "") != strings.Join(image.ELF.RPath, ":") {
			t.Errorf("%s: %+v, want %q and %q", name, image.ELF, needed, rpath)
		}
		var imports []objfile.Import
		symbols, _ := file.DynamicSymbols()
		for _, symbol := range symbols {
			switch binding := elf.ST_BIND(symbol.Info); {
			case binding == elf.STB_LOCAL:
			case symbol.Section != elf.SHN_UNDEF && !image.Exports.Has(symbol.Name):
				t.Errorf("%s does not export %s", name, symbol.Name)
			case symbol.Section == elf.SHN_UNDEF && binding == elf.STB_GLOBAL:
				imports = append(imports, objfile.Import{Name: symbol.Name, Library: symbol.Library})
			}
		}
		if !slices.Equal(imports, image.Imports) {
			t.Errorf("%s imports %v, want %v", name, image.Imports, imports)
		}
	})
}

func TestMachOAgreesWithLLVM(t *testing.T) {
	eachCode(t, fixtures.Python(t, "osx-arm64", "3.11"), func(name string, image *objfile.Image) {
		var dylibs []string
		exports := 0
		for line := range strings.Lines(fixtures.Output(t, "llvm-objdump-14", "--macho", "--dylibs-used",
			"--exports-trie", name)) {
			switch words := strings.Fields(line); {
			case strings.HasPrefix(line, "\t") && words[0] != image.MachO.InstallName:
				dylibs = append(dylibs, words[0])
			case strings.HasPrefix(line, "0x"), strings.HasPrefix(line, "[re-export]"):
				if exports++; !image.Exports.Has(words[1]) {
					t.Errorf("%s does not export %s", name, words[1])
				}
			}
		}
		named := func(name string, dylib objfile.Dylib) bool { return name == dylib.Name }
		if !slices.EqualFunc(dylibs, image.MachO.Dylibs, named) ||
			exports > 0 && exports != image.Exports.Len() {
			t.Errorf("%s: %v and %d exports, want %q and %d", name, image.MachO.Dylibs, image.Exports.Len(), dylibs, exports)
		}
	})
}

func TestTruncatedCodeIsCorrupt(t *testing.T) {
	for name, loadedBytes := range map[string]int{
		"elf/app-amd64": 1000, "macho/app-fat": len(fixtures.Binary("macho/app-fat")),
	} {
		for length := objfile.SniffLen; length < loadedBytes; length += 1 + length/50 {
			var damage *objfile.CorruptError
			if _, err := parse(fixtures.Binary(name)[:length]); !errors.As(err, &damage) {
				t.Errorf("%s cut at %d: %v", name, length, err)
			}
		}
	}
}

func TestNoClaimedLengthIsAllocated(t *testing.T) {
	for _, name := range []string{"elf/libgreet-chained", "macho/libgreet-arm64"} {
		data := fixtures.Binary(name)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for offset := 8; offset+4 <= len(data); offset += 4 {
			if original := binary.LittleEndian.Uint32(data[offset:]); original != 0 {
				binary.LittleEndian.PutUint32(data[offset:], 0x7fffff7f)
				var damage *objfile.CorruptError
				if _, err := parse(data); err != nil && !errors.As(err, &damage) {
					t.Errorf("%s, word at %d: %v", name, offset, err)
				}
				binary.LittleEndian.PutUint32(data[offset:], original)
			}
		}
		runtime.ReadMemStats(&after)
		if spent := after.TotalAlloc - before.TotalAlloc; spent > 100<<20 {
			t.Errorf("%s: allocated %d MiB", name, spent>>20)
		}
	}
}

func fuzzReader(f *testing.F, prefix string) {
	for _, name := range fixtures.BinaryNames() {
		if strings.HasPrefix(name, prefix) {
			f.Add(squeeze(fixtures.Binary(name)))
		}
	}
	f.Fuzz(func(t *testing.T, squeezed []byte) {
		var damage *objfile.CorruptError
		file, err := parse(bytes.ReplaceAll(squeezed, gapMark, gap))
		if err != nil {
			if !errors.As(err, &damage) && !errors.Is(err, objfile.ErrNotCode) {
				t.Fatal(err)
			}
			return
		}
		for _, image := range file.Images {
			if (image.Kind == objfile.Inert) != (image.ELF == nil && image.MachO == nil) {
				t.Fatalf("%+v", image)
			}
		}
	})
}

// Mach-O files are mostly padding, on which the fuzzer would spend its mutations.
var gap, gapMark = make([]byte, 1024), []byte("\xfeGAP")

func squeeze(data []byte) []byte { return bytes.ReplaceAll(data, gap, gapMark) }

func FuzzELF(f *testing.F) { fuzzReader(f, "elf/") }

func FuzzMachO(f *testing.F) { fuzzReader(f, "macho/") }
