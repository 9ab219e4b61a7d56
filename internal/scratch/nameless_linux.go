package scratch

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// openNameless leaves the mode to the umask, since Save keeps it.
func openNameless(dir string) (*os.File, error) {
	return os.OpenFile(dir, os.O_RDWR|unix.O_TMPFILE, 0o666)
}

func linkNameless(file *os.File, name string) error {
	return unix.Linkat(unix.AT_FDCWD, fmt.Sprintf("/proc/self/fd/%d", file.Fd()), unix.AT_FDCWD, name,
		unix.AT_SYMLINK_FOLLOW)
}
