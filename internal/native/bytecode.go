package native

import (
	"encoding/binary"
	"path"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

const cacheDir = "__pycache__"

// sourceOf names the module that a cache file was compiled from, or is empty for any other file.
func sourceOf(cache string) string {
	dir, name := path.Split(cache)
	parent, cached := strings.CutSuffix(dir, "/"+cacheDir+"/")
	if !cached || !strings.HasSuffix(name, ".pyc") {
		return ""
	}
	stem, _, _ := strings.Cut(name, ".")
	return parent + "/" + stem + ".py"
}

// restamped returns a cache file that matches its source under a new time, if it did under the old.
func (w *Workspace) restamped(cache *artifact.File, old, now time.Time) (*artifact.File, error) {
	// The header is a magic number, flags that are zero when a time follows, and that time.
	header, err := startOf(cache, 12)
	if err != nil || len(header) < 12 || binary.LittleEndian.Uint64(header[4:]) != uint64(uint32(old.Unix()))<<32 {
		return cache, err
	}
	binary.LittleEndian.PutUint32(header[8:], uint32(now.Unix()))
	return w.withNewStart(cache, string(header), int64(len(header)))
}
