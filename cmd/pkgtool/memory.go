package main

import (
	"os"
	"runtime"
	"runtime/debug"
)

// softMemoryLimit makes the collector work harder near the readers' limits, where
// about 400 MB is live and the default would let the heap pass 1 GiB.
const softMemoryLimit = 640 << 20

// tuneCollector leaves alone whatever the environment sets.
func tuneCollector() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	if os.Getenv("GOGC") == "" {
		// Collections took a third of a small build, so the first waits until 32 MB.
		// From then on they cost little, and a quick pace keeps large builds small.
		debug.SetGCPercent(800)
		runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, 50)
	}
}
