package inventory

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pkgtool/pkgtool/internal/analysis/dropin"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
	"github.com/pkgtool/pkgtool/internal/scratch"
)

const (
	// MaxText is the size of the largest file whose text is kept.
	MaxText = 1 << 20
	// textInMemory is how much text of one artifact stays off the disk.
	textInMemory = 4 << 20
)

// configurationDirs hold files that scripts source, or that tell the system what to load or create.
var configurationDirs = []string{
	"/ld.so.conf.d/", "/sysusers.d/", "/tmpfiles.d/", "/etc/default/", "/etc/sysconfig/", "/.packages/",
	"/" + layout.MetaDir + "/",
}

// keepsText reports whether some rule reads the file.
func keepsText(file *artifact.File, head []byte) bool {
	if file.Size > MaxText {
		return false
	}
	name := file.Path
	return shelleval.IsScript(head) || isSettings(file, head) || unitfile.Wanted(name) ||
		strings.HasSuffix(name, ".sh") || strings.HasSuffix(name, ".pth") || strings.HasSuffix(name, "/pyvenv.cfg") ||
		slices.ContainsFunc(configurationDirs, func(dir string) bool { return strings.Contains(name, dir) })
}

// isSettings reports whether a file is text that may name other files: configuration, or a command in any language.
func isSettings(file *artifact.File, head []byte) bool {
	const largest = 128 << 10
	name := strings.TrimPrefix(file.Path, "/private")
	return file.Size <= largest && !bytes.Contains(head, []byte{0}) &&
		(file.Role.IsConfig() || strings.HasPrefix(name, "/etc/") || slices.Contains(CommandDirs, path.Dir(name)) ||
			dropin.For(name) != nil)
}

// textStore keeps texts in memory up to a budget, and the rest in a scratch file.
type textStore struct {
	dir string

	mutex    sync.Mutex
	inMemory int
	overflow *scratch.File
	end      int64
	failure  error
}

// keptText is one text in a store. The zero value holds nothing.
type keptText struct {
	data   []byte
	store  *textStore
	offset int64
	size   int
}

// keep copies data.
func (s *textStore) keep(data []byte) (keptText, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.inMemory+len(data) <= textInMemory {
		s.inMemory += len(data)
		return keptText{data: append([]byte{}, data...), size: len(data)}, nil
	}
	if s.end > maxKeptText {
		return keptText{}, fmt.Errorf("its scripts and units add up to more than the limit of %d MiB", maxKeptText>>20)
	}
	if s.overflow == nil {
		file, err := scratch.New(s.dir)
		if err != nil {
			return keptText{}, err
		}
		s.overflow = file
	}
	if _, err := s.overflow.WriteAt(data, s.end); err != nil {
		return keptText{}, fmt.Errorf("writing a temporary file: %w", err)
	}
	kept := keptText{store: s, offset: s.end, size: len(data)}
	s.end += int64(len(data))
	return kept, nil
}

func (t keptText) bytes() []byte {
	if t.store == nil {
		return t.data
	}
	data := make([]byte, t.size)
	if _, err := t.store.overflow.ReadAt(data, t.offset); err != nil {
		t.store.mutex.Lock()
		defer t.store.mutex.Unlock()
		t.store.failure = fmt.Errorf("reading a temporary file: %w", err)
		return nil
	}
	return data
}

func (s *textStore) close() error {
	if s.overflow == nil {
		return nil
	}
	return errors.Join(s.failure, s.overflow.Close())
}
