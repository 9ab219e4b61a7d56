package plan

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/internal/scratch"
	"github.com/pkgtool/pkgtool/internal/text/human"
)

// unpack lists a tar archive. Its content goes end to end into one scratch file,
// so nothing is ever written under a name that the archive chose.
func (p *planner) unpack(key listingKey) ([]item, error) {
	if kind, err := format.Detect(key.Path); err != nil || kind != artifact.Tar {
		return nil, fmt.Errorf("%q is neither a directory nor a tar archive", key.Path)
	}
	spool, err := scratch.New(p.options.ScratchDir)
	if err != nil {
		return nil, err
	}
	p.plan.scratch = append(p.plan.scratch, spool)
	out, offset := bufio.NewWriterSize(struct{ io.Writer }{spool}, 1<<20), int64(0)
	contents := map[*artifact.File]artifact.Source{}
	archive, err := format.Read(p.ctx, key.Path,
		artifact.ReadOptions{Visit: func(_ *artifact.Package, file *artifact.File, content io.Reader) error {
			size, err := io.Copy(out, content)
			contents[file] = artifact.Section{From: spool, Offset: offset, Size: size}
			offset += size
			return err
		}})
	if err != nil {
		return nil, err
	}
	if len(archive.Defects) > 0 {
		defect := archive.Defects[0]
		return nil, fmt.Errorf("%s has a bad entry %q: %s", key.Path, defect.Path, defect.Detail)
	}
	files := archive.Packages[0].Files
	if wrappers := files.Wrappers(); key.strip > wrappers {
		return nil, fmt.Errorf("strip_components: %d would drop or mix files of %s, "+
			"which has %s around all of them (a leading ./ does not count)",
			key.strip, key.Path, human.Count(wrappers, "directory", "directories"))
	}
	return archiveItems(key, files, contents), out.Flush()
}

func archiveItems(key listingKey, files *artifact.Tree, contents map[*artifact.File]artifact.Source) []item {
	linked := map[int]artifact.Source{}
	for file, content := range contents {
		linked[file.LinkSet] = content
	}
	var items []item
	excluded := "/"
	for _, file := range files.Sorted() {
		parts := strings.SplitN(file.Path[1:], "/", key.strip+1)
		name := parts[len(parts)-1]
		if len(parts) <= key.strip || artifact.Within(excluded, name) {
			continue
		}
		if key.excludes(name) {
			excluded = name
			continue
		}
		i := item{
			root: &key.Path, name: name, kind: file.Kind, mode: file.Mode, size: file.Size, modified: file.ModTime.UnixNano(),
			extra: &extra{linkTarget: file.LinkTarget, spooled: contents[file]},
		}
		if file.LinkSet != 0 {
			i.linked, i.extra.linkSet, i.extra.spooled = true, file.LinkSet, linked[file.LinkSet]
		}
		items = append(items, i)
	}
	return items
}
