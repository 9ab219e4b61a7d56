package loadgraph

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
)

// These bound the search for a plugin's host, which would otherwise cost
// plugins times programs times symbols.
const (
	maxHosts       = 64
	maxHostSymbols = 32
)

// openPlugin loads a library under the program that most plausibly opens it.
func (a *Analysis) openPlugin(entry *inventory.Entry, programs []*Run) *Run {
	best := &Run{Process: a.payload.Start(entry.File, a.view.Arch, a.frozenLaunch(entry)), Root: entry, Plugin: true}
	unbound, unreached := unboundImports(best.Process), a.unreached(best.Process)
	if len(unbound) == 0 && unreached == 0 || a.payload.Exhausted() {
		return best
	}
	under := func(host *Run) *Run {
		_, opened := host.Open(host.Main, entry.Path)
		return &Run{Process: opened, Root: entry, Plugin: true, PathInDoubt: host.PathInDoubt}
	}
	hosts := nearest(entry, programs)
	if host := hostDefining(hosts, unbound); host != nil {
		if run := under(host); len(run.Images) > 0 {
			run.HostKnown = true
			return run
		}
	}
	for _, host := range hosts {
		if unreached == 0 {
			break
		}
		if run := under(host); len(run.Images) > 0 && a.unreached(run.Process) < unreached {
			best, unreached = run, a.unreached(run.Process)
		}
	}
	return best
}

// frozenLaunch covers a frozen Python directory, which its base_library.zip
// marks: the program puts that directory in LD_LIBRARY_PATH and starts again.
func (a *Analysis) frozenLaunch(entry *inventory.Entry) dynlink.Launch {
	for dir := entry.Path; dir != "/"; {
		if dir = path.Dir(dir); a.view.Get(path.Join(dir, "base_library.zip")) != nil {
			return dynlink.Launch{LibraryPath: []string{dir}}
		}
	}
	return dynlink.Launch{}
}

// unboundImports samples the symbols that a plugin leaves to its host.
func unboundImports(process *dynlink.Process) []string {
	var names []string
	for _, symbol := range process.Images[0].Code.Imports {
		if symbol.Library == "" && !Defines(process.Images, symbol.Name) {
			if names = append(names, symbol.Name); len(names) == maxHostSymbols {
				break
			}
		}
	}
	return names
}

// Defines reports whether any of the images exports a symbol.
func Defines(images []*dynlink.Image, symbol string) bool {
	return slices.ContainsFunc(images, func(image *dynlink.Image) bool { return image.Code.Exports.Has(symbol) })
}

// hostDefining picks the first of the hosts that define the most of the symbols.
// Half will do: the rest may come from a library of the system.
func hostDefining(hosts []*Run, symbols []string) (best *Run) {
	most := (len(symbols) - 1) / 2
	for _, host := range hosts {
		defined := 0
		for _, symbol := range symbols {
			if Defines(host.Images, symbol) {
				defined++
			}
		}
		if defined > most {
			best, most = host, defined
		}
	}
	return best
}

// nearest lists the programs by how much of the plugin's path they share.
func nearest(plugin *inventory.Entry, programs []*Run) []*Run {
	closeness := make(map[*Run]int, len(programs))
	for _, run := range programs {
		closeness[run] = 2 * SharedDepth(run.Root.Path, plugin.Path)
		if run.Root.Package == plugin.Package {
			closeness[run]++
		}
	}
	programs = slices.Clone(programs)
	// Among equals, a host is told from a tool by how much it exports.
	slices.SortStableFunc(programs, func(x, y *Run) int {
		return cmp.Or(cmp.Compare(closeness[y], closeness[x]),
			cmp.Compare(y.Main.Code.Exports.Len(), x.Main.Code.Exports.Len()))
	})
	return programs[:min(len(programs), maxHosts)]
}

// SharedDepth counts the leading directories that two absolute paths share.
func SharedDepth(a, b string) int {
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	return strings.Count(a[:common], "/") - 1
}
