package loadgraph

import (
	"cmp"
	"path"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
)

// newPayload shows a view to the loaders.
func newPayload(view *inventory.View) *dynlink.Payload {
	get := view.Files().Get
	payload := &dynlink.Payload{
		Get: get, System: view.System,
		Code: func(file *artifact.File) *objfile.File {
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
				folded[inventory.Fold(entry.Path)] = entry.File
			}
		}
		return cmp.Or(get(name), folded[inventory.Fold(name)])
	}
	for _, entry := range view.Entries {
		if strings.HasPrefix(entry.Path, "/etc/ld.so.conf.d/") && path.Ext(entry.Path) == ".conf" {
			payload.Cached = append(payload.Cached, configuredDirs(view.Find(entry.Path))...)
		}
	}
	return payload
}

func configuredDirs(conf *inventory.Entry) (dirs []string) {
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
