//go:build unix

package build

import (
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// tryLock locks the directory itself, which needs no file that could be left behind.
func tryLock(dir string) (io.Closer, error) {
	handle, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err = unix.Flock(int(handle.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		err = errLocked
	}
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return handle, nil
}
