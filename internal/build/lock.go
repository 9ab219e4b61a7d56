package build

import (
	"context"
	"errors"
	"io"
	"time"
)

var errLocked = errors.New("another build holds the lock")

// lockDirectory waits for other builds to finish publishing. It polls, because
// a blocking lock would not notice Ctrl-C.
func lockDirectory(ctx context.Context, dir string) (io.Closer, error) {
	for {
		lock, err := tryLock(dir)
		if !errors.Is(err, errLocked) {
			return lock, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
}
