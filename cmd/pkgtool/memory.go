package main

import (
	"os"
	"runtime/debug"
)

const (
	// softMemoryLimit makes the collector work harder near the readers' limits, where
	// about 400 MB is live and the default would let the heap pass 1 GiB.
	softMemoryLimit = 640 << 20
	// heapGrowthPercent is half Go's default, which keeps large builds small.
	heapGrowthPercent = 50
)

// tuneCollector leaves alone whatever the environment sets.
func tuneCollector() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(heapGrowthPercent)
	}
}
