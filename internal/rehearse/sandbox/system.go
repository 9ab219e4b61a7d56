package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// system is one boot of the container. It holds the namespaces open, because a
// process ID could be reused by the host and send a command there.
type system struct {
	pid        string
	root       *os.File
	namespaces []namespace
}

type namespace struct {
	flag string
	file *os.File
}

// awaitSystem waits until systemd-nspawn's child has become systemd. Before
// that, its root is still the host's.
func awaitSystem(ctx context.Context, nspawn int) (*system, error) {
	var pid string
	err := Poll(ctx, func() (bool, error) {
		if !running(fmt.Sprint(nspawn)) {
			return false, errors.New("systemd-nspawn exited")
		}
		children, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", nspawn))
		for child := range strings.FieldsSeq(string(children)) {
			// A child that has just exited has no name, and is not the one.
			if name, _ := os.ReadFile("/proc/" + child + "/comm"); string(name) == "systemd\n" {
				pid = child
			}
		}
		return pid != "", err
	})
	if err != nil {
		return nil, err
	}
	return openSystem(pid)
}

func openSystem(pid string) (_ *system, err error) {
	s := &system{pid: pid}
	if s.root, err = os.Open("/proc/" + pid + "/root"); err != nil {
		return nil, err
	}
	for _, kind := range []struct{ flag, name string }{
		{"--mount", "mnt"}, {"--uts", "uts"}, {"--ipc", "ipc"}, {"--net", "net"}, {"--pid", "pid"}, {"--cgroup", "cgroup"},
	} {
		file, err := os.Open("/proc/" + pid + "/ns/" + kind.name)
		if err != nil {
			s.close()
			return nil, err
		}
		s.namespaces = append(s.namespaces, namespace{kind.flag, file})
	}
	return s, nil
}

func (s *system) alive() bool { return running(s.pid) }

// running is false for a zombie too, which has no program.
func running(pid string) bool {
	_, err := os.Readlink("/proc/" + pid + "/exe")
	return err == nil
}

// enter gives nsenter's flags, and the files that they name, for exec.Cmd.ExtraFiles.
func (s *system) enter() (flags []string, files []*os.File) {
	for i, space := range s.namespaces {
		flags = append(flags, fmt.Sprintf("%s=/proc/self/fd/%d", space.flag, 3+i))
		files = append(files, space.file)
	}
	return flags, files
}

// close leaves the namespaces listed, so that a later command fails on their
// closed files and cannot run on the host.
func (s *system) close() {
	if s == nil {
		return
	}
	_ = s.root.Close()
	for _, space := range s.namespaces {
		_ = space.file.Close()
	}
}
