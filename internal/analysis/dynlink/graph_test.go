package dynlink_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

// template is a linked file with room for any dynamic tags.
type template struct {
	data []byte
	// tags is the file offset of the spare tags, and names that of a spare
	// string, which starts nameBase into the string table.
	tags, names, nameBase int
}

type templates struct{ program, library template }

// linkTemplates links once, since linking every generated file would take minutes.
func linkTemplates(t *testing.T) templates {
	t.Helper()
	link := func(source string, flags ...string) template {
		output, spare := filepath.Join(t.TempDir(), "out"), strings.Repeat("x", 4096)
		fixtures.Output(t, "gcc",
			append(flags, "-fPIC", "-o", output, source, "-Wl,--spare-dynamic-tags=16,-soname,"+spare)...)
		data, err := os.ReadFile(output)
		if err != nil {
			t.Fatal(err)
		}
		file, err := elf.NewFile(bytes.NewReader(data))
		if err != nil || file.Class != elf.ELFCLASS64 || file.Data != elf.ELFDATA2LSB {
			fixtures.Missing(t, "a gcc for 64-bit little-endian ELF")
		}
		made := template{data: data, tags: int(file.Section(".dynamic").Offset), names: bytes.Index(data, []byte(spare))}
		made.nameBase = made.names - int(file.Section(".dynstr").Offset)
		for ; binary.LittleEndian.Uint64(data[made.tags:]) != uint64(elf.DT_NULL); made.tags += 16 {
			if binary.LittleEndian.Uint64(data[made.tags:]) == uint64(elf.DT_SONAME) {
				// ld.so ignores DT_CHECKSUM.
				binary.LittleEndian.PutUint64(data[made.tags:], uint64(elf.DT_CHECKSUM))
			}
		}
		return made
	}
	return templates{link("testdata/program.c", "-pie", "-ldl"), link("testdata/library.c", "-shared", "-ldl")}
}

type tag struct {
	kind  elf.DynTag
	value string
}

func (t template) with(tags []tag) []byte {
	data, used := slices.Clone(t.data), 0
	for i, tag := range tags {
		binary.LittleEndian.PutUint64(data[t.tags+16*i:], uint64(tag.kind))
		binary.LittleEndian.PutUint64(data[t.tags+16*i+8:], uint64(t.nameBase+used))
		used += copy(data[t.names+used:], tag.value+"\x00")
	}
	return data
}

// graph is one generated tree of libraries, and one way to start its program.
type graph struct {
	*testing.T
	*rand.Rand
	templates
	root        string
	description strings.Builder

	command     string
	libraryPath []string
	// caller picks the loaded image that opens a further library.
	caller int
	opened string
}

var (
	graphDirs  = []string{"bin", "lib", "lib/sub", "other"}
	graphNames = []string{"libga.so", "libgb.so", "libgc.so", "libgd.so", "libge.so"}
)

func newGraph(t *testing.T, templates templates, root string, seed uint64) *graph {
	g := &graph{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), templates: templates, root: root, command: root + "/bin/app"}
	for _, dir := range graphDirs {
		g.must(os.MkdirAll(filepath.Join(root, dir), 0o755))
	}
	g.symlink("alias", "lib/sub")
	g.write("bin/app", g.program, g.tags(1+g.IntN(2)))
	for _, name := range graphNames {
		for _, dir := range graphDirs {
			g.place(dir+"/"+name, name)
		}
	}
	if g.chance(30) {
		g.symlink("lib/sub/app", "../../bin/app")
		g.command = root + "/alias/app"
	}
	if g.chance(25) {
		g.libraryPath = g.searchPath()
	}
	if g.chance(15) && os.Geteuid() == 0 {
		g.must(os.Chown(root+"/bin/app", 0, 65534))
		g.must(os.Chmod(root+"/bin/app", fs.ModeSetgid|0o755))
	}
	g.caller, g.opened = g.IntN(8), g.needed()
	fmt.Fprintln(&g.description, "run", g.command, "with", g.libraryPath, "and open", g.opened, "from", g.caller)
	return g
}

func (g *graph) must(err error) {
	if err != nil {
		g.Fatal(err)
	}
}

func (g *graph) chance(percent int) bool { return g.IntN(100) < percent }

func (g *graph) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *graph) symlink(name, target string) {
	fmt.Fprintln(&g.description, name, "->", target)
	g.must(os.Symlink(target, filepath.Join(g.root, name)))
}

func (g *graph) write(name string, from template, tags []tag) {
	fmt.Fprintln(&g.description, name, tags)
	g.must(os.WriteFile(filepath.Join(g.root, name), from.with(tags), 0o755))
}

func (g *graph) place(name, soname string) {
	switch roll := g.IntN(100); {
	case roll < 55:
		tags := g.tags(g.IntN(3))
		if g.chance(80) {
			tags = append(tags, tag{elf.DT_SONAME, g.pick(soname, soname, soname, g.pick(graphNames...))})
		}
		g.write(name, g.library, tags)
	case roll < 75:
		if target := g.pick(graphDirs...) + "/" + g.pick(soname, g.pick(graphNames...)); g.isRegular(target) {
			g.symlink(name, g.pick(g.root+"/", strings.Repeat("../", strings.Count(name, "/")))+target)
		}
	case roll < 80:
		foreign := template{data: slices.Clone(g.library.data)}
		binary.LittleEndian.PutUint16(foreign.data[18:], uint16(elf.EM_RISCV))
		g.write(name, foreign, nil)
	case roll < 82:
		g.write(name, template{data: []byte(strings.Repeat("/* a linker script */\n", 10))}, nil)
	}
}

func (g *graph) isRegular(name string) bool {
	info, err := os.Lstat(filepath.Join(g.root, name))
	return err == nil && info.Mode().IsRegular()
}

func (g *graph) needed() string {
	if name := g.pick(graphNames...); g.chance(92) {
		return name
	}
	return g.pick("$ORIGIN/", "$ORIGIN/../lib/", g.root+"/other/") + g.pick(graphNames...)
}

func (g *graph) tags(needed int) (tags []tag) {
	for range needed {
		tags = append(tags, tag{elf.DT_NEEDED, g.needed()})
	}
	for _, kind := range []elf.DynTag{elf.DT_RPATH, elf.DT_RUNPATH} {
		if g.chance(map[elf.DynTag]int{elf.DT_RPATH: 70, elf.DT_RUNPATH: 40}[kind]) {
			tags = append(tags, tag{kind, strings.Join(g.searchPath(), ":")})
		}
	}
	return tags
}

func (g *graph) searchPath() (dirs []string) {
	for range 1 + g.IntN(4) {
		dirs = append(dirs, g.pick(
			"$ORIGIN", "${ORIGIN}", "$ORIGIN/..", "$ORIGIN/sub", "$ORIGIN/../lib", "$ORIGIN/../other/",
			"${ORIGIN}/../alias", "$ORIGIN/../alias/..",
			"$ORIGIN/absent/..", "$ORIGINAL", "", "lib", g.root+"/lib", g.root+"/alias", g.root+"/other", g.root+"/bin",
		))
	}
	return dirs
}
