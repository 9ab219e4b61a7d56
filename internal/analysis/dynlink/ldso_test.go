package dynlink_test

import (
	"io/fs"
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
	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/artifact"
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
		actual := g.run()
		if model := g.predict(actual.secure, tally); !slices.Equal(model, actual.lines) {
			t.Fatalf("seed %d:\n%s\nld.so: %q\nmodel: %q", seed, g.description.String(), actual.lines, model)
		}
		g.must(os.RemoveAll(g.root))
	}
	t.Log(tally)
	// The generator must keep reaching what the model has to get right.
	for _, feature := range []string{
		"started", "failed", "opened", "open failed", "RPATH inherited", "RUNPATH not inherited", "LD_LIBRARY_PATH",
		"through a symlink",
		"reused", string(dynlink.WrongArch), string(dynlink.NotLibrary),
	} {
		if tally[feature] < 20 {
			t.Errorf("only %d cases of %q", tally[feature], feature)
		}
	}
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
	process := payload.Start(program, payload.Code(program).Archs()[0],
		dynlink.Launch{LibraryPath: g.libraryPath, Secure: secure})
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
func firstFailure(process *dynlink.Process, tally map[string]int) *dynlink.Link {
	for _, image := range process.Images {
		for _, link := range image.Links {
			if !slices.Contains(graphNames, filepath.Base(link.Name)) {
				continue
			}
			for _, attempt := range link.Tried {
				tally[string(attempt.Outcome)]++
			}
			found := link.Attempt(dynlink.Found)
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
