//go:build !linux

package sandbox

import (
	"errors"
	"os"
	"syscall"
)

func ownSession() *syscall.SysProcAttr { return nil }

// Open is never reached, because Check refuses every system but Linux.
func (c *Container) Open(string) (*os.File, error) { return nil, errors.ErrUnsupported }
