package linkage

import (
	"cmp"
	"path"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/facts"
	"github.com/pkgtool/pkgtool/internal/loader"
	"github.com/pkgtool/pkgtool/internal/object"
)

// newPayload shows a view to the loaders.
func newPayload(view *facts.View) *loader.Payload {
	get := view.Files().Get
	payload := &loader.Payload{
		Get: get, Format: view.Format,
		Code: func(file *artifact.File) *object.File {
			if entry := view.Get(file.Path); entry != nil {
				return entry.Object
			}
			return nil
		},
	}
	var folded map[string]*artifact.File
	payload.GetFolded = func(name string) *artifact.File {
		if folded == nil {
			folded = make(map[string]*artifact.File, len(view.Entries))
			for _, entry := range view.Entries {
				folded[facts.Fold(entry.Path)] = entry.File
			}
		}
		return cmp.Or(get(name), folded[facts.Fold(name)])
	}
	for _, entry := range view.Entries {
		if strings.HasPrefix(entry.Path, "/etc/ld.so.conf.d/") && path.Ext(entry.Path) == ".conf" {
			payload.Cached = append(payload.Cached, configuredDirs(view.Find(entry.Path))...)
		}
	}
	return payload
}

func configuredDirs(conf *facts.Entry) (dirs []string) {
	if conf == nil {
		return nil
	}
	for line := range strings.Lines(string(conf.Text())) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); path.IsAbs(line) {
			dirs = append(dirs, path.Clean(line))
		}
	}
	return dirs
}
