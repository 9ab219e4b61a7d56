package loader_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/loader"
)

// TestModelAgreesWithTheRealLdso starts generated programs, and compares the
// files that ld.so loads, their order and their spelling, or else the name
// that it fails on.
func TestModelAgreesWithTheRealLdso(t *testing.T) {
	if runtime.GOOS != "linux" {
		fixtures.Missing(t, "glibc's ld.so")
	}
	const graphs = 1700
	templates, base := linkTemplates(t), t.TempDir()
	tally := map[string]int{}
	for seed := range uint64(graphs) {
		g := newGraph(t, templates, filepath.Join(base, strconv.FormatUint(seed, 10)), seed)
		real := g.run()
		if model := g.predict(real.secure, tally); !slices.Equal(model, real.lines) {
			t.Fatalf("seed %d:\n%s\nld.so: %q\nmodel: %q", seed, g.description.String(), real.lines, model)
		}
		g.must(os.RemoveAll(g.root))
	}
	t.Log(tally)
	// The generator must keep reaching what the model has to get right.
	for _, feature := range []string{
		"started", "failed", "opened", "open failed", "RPATH inherited", "RUNPATH not inherited", "LD_LIBRARY_PATH", "through a symlink",
		"reused", string(loader.WrongArch), string(loader.NotLibrary),
	} {
		if tally[feature] < 20 {
			t.Errorf("only %d cases of %q", tally[feature], feature)
		}
	}
}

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
		fixtures.Output(t, "gcc", append(flags, "-fPIC", "-o", output, source, "-Wl,--spare-dynamic-tags=16,-soname,"+spare)...)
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
			"$ORIGIN", "${ORIGIN}", "$ORIGIN/..", "$ORIGIN/sub", "$ORIGIN/../lib", "$ORIGIN/../other/", "${ORIGIN}/../alias", "$ORIGIN/../alias/..",
			"$ORIGIN/absent/..", "$ORIGINAL", "", "lib", g.root+"/lib", g.root+"/alias", g.root+"/other", g.root+"/bin",
		))
	}
	return dirs
}

type observed struct {
	lines  []string
	secure bool
}

var startFailure = regexp.MustCompile(`error while loading shared libraries: ([^:]*):`)

func (g *graph) run() observed {
	command := exec.CommandContext(g.Context(), g.command, strconv.Itoa(g.caller), g.opened)
	command.Dir, command.Env = g.root+"/..", []string{}
	if joined := strings.Join(g.libraryPath, ":"); joined != "" {
		command.Env = []string{"LD_LIBRARY_PATH=" + joined}
	}
	output, _ := command.CombinedOutput()
	info, err := os.Stat(g.command)
	g.must(err)
	result := observed{secure: info.Mode()&fs.ModeSetgid != 0 && honoursSetgid(g)}
	if failure := startFailure.FindSubmatch(output); failure != nil {
		result.lines = []string{"failed on " + filepath.Base(string(failure[1]))}
		return result
	}
	for line := range strings.Lines(string(output)) {
		if !strings.HasPrefix(line, "/") || strings.HasPrefix(line, g.root) {
			result.lines = append(result.lines, tidy(strings.TrimSpace(line)))
		}
	}
	return result
}

// honoursSetgid asks the kernel, which ignores the bit on a nosuid mount.
func honoursSetgid(g *graph) bool {
	probe := g.root + "/probe"
	g.must(os.WriteFile(probe, g.program.data, 0o755))
	g.must(os.Chown(probe, 0, 65534))
	g.must(os.Chmod(probe, fs.ModeSetgid|0o755))
	return fixtures.Output(g.T, probe) == "secure\n"
}

// tidy drops the doubled slash that a trailing one in a search path leaves.
func tidy(name string) string { return strings.ReplaceAll(name, "//", "/") }

func (g *graph) predict(secure bool, tally map[string]int) []string {
	payload := payloadOf(g.T, g.root)
	program := artifact.Resolve(payload.Get, g.command).File
	process := payload.Start(program, payload.Code(program).Archs()[0], loader.Launch{LibraryPath: g.libraryPath, Secure: secure})
	if secure {
		tally["secure"]++
	}
	if failed := firstFailure(process, tally); failed != nil {
		tally["failed"]++
		return []string{"failed on " + filepath.Base(failed.Name)}
	}
	tally["started"]++
	link, opened := process.Open(process.Images[g.caller%len(process.Images)], g.opened)
	var lines []string
	if link.Missing() || firstFailure(opened, tally) != nil {
		tally["open failed"]++
		lines, opened = []string{"open failed"}, process
	} else {
		tally["opened"]++
	}
	for _, image := range opened.Loaded()[1:] {
		lines = append(lines, tidy(image.Path))
	}
	return lines
}

// firstFailure also counts the features that the links up to it used.
func firstFailure(process *loader.Process, tally map[string]int) *loader.Link {
	for _, image := range process.Images {
		for _, link := range image.Links {
			if !slices.Contains(graphNames, filepath.Base(link.Name)) {
				continue
			}
			for _, attempt := range link.Tried {
				tally[string(attempt.Outcome)]++
			}
			found := link.Attempt(loader.Found)
			for feature, used := range map[string]bool{
				"reused":                link.Reused,
				"RUNPATH not inherited": link.Overlooked != nil,
				"RPATH inherited":       found != nil && found.Owner != nil && found.Owner != image,
				"LD_LIBRARY_PATH":       found != nil && found.Owner == nil && found.Entry != "",
				"through a symlink":     found != nil && filepath.Clean(found.Path) != found.File.Path,
			} {
				if used {
					tally[feature]++
				}
			}
			if link.Missing() {
				return link
			}
		}
	}
	return nil
}
