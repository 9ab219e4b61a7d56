package inventory

import (
	"fmt"
	"sync/atomic"

	"github.com/pkgtool/pkgtool/internal/binary/objfile"
)

// The readers bound a payload. These bound what is learned from it, which a
// small package could otherwise make cost hours or gigabytes.
const (
	// maxRemembered bounds the symbols, search paths and other facts of one artifact.
	maxRemembered = 256 << 20
	// maxKeptText bounds its scripts and units together.
	maxKeptText = 256 << 20
	// maxBundles is per package. pkgtool stages one.
	maxBundles = 16
	// maxMachines bounds the architectures inferred for a tree.
	maxMachines = 16

	// A view may follow linkAllowance bytes of link targets, and linkBytesPerEntry more for each entry.
	linkAllowance     = 32 << 20
	linkBytesPerEntry = 512
	// These bound the evaluation of scripts, for each artifact in a view.
	maxScriptText     = 64 << 20
	maxScriptCommands = 250_000
	maxScriptSteps    = 2_000_000
)

// weight estimates the bytes that the facts about one file keep in memory.
func (c *Content) weight() int64 {
	total := len(c.Shebang) + len(c.OpenSSLDir)
	add := func(texts ...string) {
		const header = 32
		for _, text := range texts {
			total += header + len(text)
		}
	}
	add(c.PrefixPaths...)
	if c.Modules != nil {
		add(c.Modules.Packed...)
		add(c.Modules.Skipped...)
		add(c.Modules.Traps...)
		for _, search := range c.Modules.Searches {
			add(search.Member)
			add(search.Markers...)
			add(search.Libraries...)
			add(search.Paths...)
			add(search.Tails...)
		}
	}
	if c.Object != nil {
		for _, image := range c.Object.Images {
			total += 8 * image.Exports.Len()
			for _, symbol := range image.Imports {
				add(symbol.Name)
			}
			addLoadCommands(image, add)
		}
	}
	return int64(total)
}

func addLoadCommands(image *objfile.Image, add func(...string)) {
	if image.ELF != nil {
		add(image.ELF.Needed...)
		add(image.ELF.RPath...)
		add(image.ELF.RunPath...)
	}
	if image.MachO != nil {
		add(image.MachO.RPaths...)
		for _, dylib := range image.MachO.Dylibs {
			add(dylib.Name)
		}
	}
}

// budget is work that a view may still do. Past those of View.Err, the view is abandoned.
type budget struct {
	left atomic.Int64
	// what completes "it takes more than the limit of ...".
	what string
}

func newBudget(amount int, what string) *budget {
	b := &budget{what: what}
	b.left.Store(int64(amount))
	return b
}

// spend reports whether the budget covers the amount.
func (b *budget) spend(amount int) bool { return b.left.Add(-int64(amount)) >= 0 }

func (b *budget) err() error {
	if b.left.Load() >= 0 {
		return nil
	}
	return fmt.Errorf("checking it takes more than the limit of %s", b.what)
}

func (v *View) setBudgets(entries int) {
	v.links = newBudget(linkAllowance+linkBytesPerEntry*entries,
		fmt.Sprintf("%d MiB of link targets, plus %d bytes an entry", linkAllowance>>20, linkBytesPerEntry))
	v.scriptText = newBudget(maxScriptText*len(v.Artifacts), fmt.Sprintf("%d MiB of scripts read", maxScriptText>>20))
	v.scriptCommands = newBudget(maxScriptCommands*len(v.Artifacts),
		fmt.Sprintf("%d commands in scripts", maxScriptCommands))
	v.scriptSteps = newBudget(maxScriptSteps*len(v.Artifacts), fmt.Sprintf("%d steps in scripts", maxScriptSteps))
}
