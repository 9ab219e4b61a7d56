package verify

import (
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// mergeSlices makes one finding of two that say the same of both sides of a universal binary.
func (l *collector) mergeSlices() {
	sortedPaths := func(finding *Finding) []string { return slices.Compact(slices.Sorted(slices.Values(finding.Paths))) }
	for key, intel := range l.findings {
		twin := key
		twin.arch = artifact.ARM64
		arm := l.findings[twin]
		if key.arch != artifact.AMD64 || arm == nil || !slices.Equal(sortedPaths(intel), sortedPaths(arm)) {
			continue
		}
		delete(l.findings, key)
		delete(l.findings, twin)
		for _, side := range []Finding{*intel, *arm} {
			side.Arch = ""
			l.merge(side, key.reason, side.Paths)
		}
	}
}
