package plan

import (
	"math"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/pyc"
	"github.com/pkgtool/pkgtool/recipes"
)

// fallbackTime dates a package that has no file to take a time from: 1980-01-01.
const fallbackTime = 315532800

// recorded gives the time to store: the recipe's choice or else the file's own,
// in the whole seconds and the 32 bits that every format has room for.
func (p *planner) recorded(chosen, own time.Time) time.Time {
	if !chosen.IsZero() {
		own = chosen
	}
	seconds := min(own.Unix(), math.MaxUint32)
	if !p.options.SourceDateEpoch.IsZero() {
		seconds = min(seconds, p.options.SourceDateEpoch.Unix())
	}
	return time.Unix(max(seconds, 0), 0)
}

func (p *planner) buildTime(r *recipes.Recipe, trees []*artifact.Tree) time.Time {
	if !r.MTime.IsZero() || !p.options.SourceDateEpoch.IsZero() {
		return p.recorded(r.MTime, p.options.SourceDateEpoch)
	}
	var newest time.Time
	for _, tree := range trees {
		for file := range tree.All() {
			if file.ModTime.After(newest) {
				newest = file.ModTime
			}
		}
	}
	if newest.IsZero() {
		return time.Unix(fallbackTime, 0)
	}
	return newest
}

// stampGenerated gives the build's time to what has none of its own.
func stampGenerated(files *artifact.Tree, built time.Time) {
	for file := range files.All() {
		if file.ModTime.IsZero() {
			stamped := *file
			stamped.ModTime = built
			files.Replace(&stamped)
		}
	}
}

// restampBytecode keeps each .pyc matching a source whose recorded time is not its own.
func (l *layer) restampBytecode() {
	if len(l.written) == 0 {
		return
	}
	for cache := range l.tree.All() {
		source := l.tree.Get(pyc.SourceOf(cache.Path))
		if old, moved := l.written[source]; moved {
			*cache = *pyc.Restamped(cache, old, source.ModTime)
		}
	}
}
