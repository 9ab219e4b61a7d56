//go:build !linux

package main

import "os"

// peakMemory is not measured where the peers do not run.
func peakMemory(*os.ProcessState) int64 { return 0 }
