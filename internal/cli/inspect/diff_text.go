package inspect

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/text/human"
)

// Lines renders the difference for people. They hold the packages' own words.
func (d *Difference) Lines() []string {
	var out page
	for _, a := range d.Artifacts {
		switch {
		case a.Old == "":
			out = append(out, "", "added: "+a.New)
		case a.New == "":
			out = append(out, "", "removed: "+a.Old)
		case len(a.Fields)+len(a.Packages) == 0:
			out = append(out, "", a.Old+" -> "+a.New+": no differences")
		default:
			out = append(out, "", a.Old+" -> "+a.New)
			for _, f := range a.Fields {
				out.add(1, f.String())
			}
		}
		for _, pkg := range a.Packages {
			out.addPackageChange(pkg)
		}
	}
	return out[1:]
}

func (p *page) addPackageChange(change PackageChange) {
	p.section(strings.TrimSpace("Package "+change.Name), each(change.Fields, FieldChange.String))
	p.section("Relations", append(
		each(change.RelationsRemoved, func(relation string) string { return "- " + relation }),
		each(change.RelationsAdded, func(relation string) string { return "+ " + relation })...))
	for _, script := range change.Scripts {
		p.section(fmt.Sprintf("Script %s (%s)", script.Name, script.Change), strings.Split(script.Diff, "\n"))
	}
	p.section("Files", fileChangeLines(change.Files))
}

func (f FieldChange) String() string {
	return fmt.Sprintf("%s: %s -> %s", f.Name, cmp.Or(f.Old, "(none)"), cmp.Or(f.New, "(none)"))
}

// fileChangeLines gives a directory that comes or goes one line, with all that it holds.
func fileChangeLines(changes []FileChange) []string {
	var lines []string
	for len(changes) > 0 {
		first := changes[0]
		changes = changes[1:]
		if first.Change == Modified {
			details := each(first.Fields, FieldChange.String)
			if first.ContentChanged {
				details = append([]string{"content"}, details...)
			}
			lines = append(lines, "~ "+first.Path+"  ("+strings.Join(details, ", ")+")")
			continue
		}
		sign := map[Change]string{Added: "+ ", Removed: "- "}[first.Change]
		if first.Type != artifact.Directory.String() {
			lines = append(lines, sign+first.Path+"  ("+human.Size(first.Size)+")")
			continue
		}
		var inside int
		var size int64
		for inside < len(changes) && changes[inside].Change == first.Change &&
			artifact.Within(first.Path, changes[inside].Path) {
			size += changes[inside].Size
			inside++
		}
		if inside <= listedInFull {
			lines = append(lines, sign+first.Path+"/")
			continue
		}
		lines = append(lines, fmt.Sprintf("%s%s/  (%d entries, %s)", sign, first.Path, inside, human.Size(size)))
		changes = changes[inside:]
	}
	return lines
}

// listedInFull is the most entries that a new or removed directory shows one by one.
const listedInFull = 10
