package main

import (
	"os"
	"syscall"
)

// peakMemory is the greatest resident size of the process or any one of its children.
func peakMemory(process *os.ProcessState) int64 {
	return int64(process.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // It is 32 bits on some machines.
}
