package deb

import (
	"archive/tar"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// This file records what "dpkg --install" refuses. A test holds each case to the real dpkg.

var (
	// fieldValues lists the values of the fields that have few.
	fieldValues = map[string][]string{
		"essential": {"yes", "no"}, "protected": {"yes", "no"}, "multi-arch": {"no", "same", "foreign", "allowed"},
	}
	// databaseFields belong to dpkg's own records.
	databaseFields = []string{"status", "config-version", "triggers-pending", "triggers-awaited"}

	triggerLine = regexp.MustCompile(
		`^(activate(-await|-noawait)?\s+[!-~]+|interest(-await|-noawait)?\s+((/[!-.0-~]+)+|[A-Za-z0-9][A-Za-z0-9+.-]*))$`)
)

func checkVersion(text string) error {
	if epoch, rest, found := strings.Cut(text, ":"); found {
		if version.CheckEpoch(epoch) != nil {
			return errors.New("what stands before the colon is not a whole number")
		}
		text = rest
	}
	if i := strings.LastIndexByte(text, '-'); i >= 0 {
		if i == len(text)-1 {
			return errors.New("it ends with a hyphen")
		}
		if err := version.Dpkg.CheckRelease(text[i+1:]); err != nil {
			return err
		}
		text = text[:i]
	}
	// After an epoch, further colons are allowed.
	return version.Dpkg.CheckUpstream(strings.ReplaceAll(text, ":", "."))
}

func (r *reader) checkField(field artifact.ControlField) {
	name, value := strings.ToLower(field.Name), strings.ToLower(field.Value)
	refuse := func(why, remedy string) {
		r.in.Refused("control", fmt.Sprintf("%.60s is %.100q: %s", field.Name, field.Value, why), remedy)
	}
	switch allowed := fieldValues[name]; {
	case len(name) < 2 || name[0] == '-' || slices.Contains(databaseFields, name):
		refuse("a package may not have a field of that name", "Remove the field.")
	case value == "":
	case allowed != nil && !slices.Contains(allowed, value):
		refuse("dpkg does not know that value", "Write one of "+strings.Join(allowed, ", ")+".")
	case name == "package" && !system.Dpkg.Names.MatchString(value):
		refuse("that is not a valid name", "Use lower-case letters, digits and any of +.-, and start with a letter or digit.")
	case name == "version":
		if err := checkVersion(field.Value); err != nil {
			refuse(err.Error(), "Write the version like `1.2.3`, `1.2.3~rc1` or `1.2.3-1`.")
		}
	}
}

// checkParagraph looks at the control file as a whole.
func (r *reader) checkParagraph(text string, fields []artifact.ControlField) {
	if arch := r.pkg.Deb.Arch; !system.Dpkg.TakesArch(arch) {
		r.in.Refused("control", fmt.Sprintf("no machine has the Architecture %.40q", arch), system.Dpkg.ArchRemedy(arch))
	}
	if r.pkg.Deb.Arch == "all" && slices.ContainsFunc(fields, func(field artifact.ControlField) bool {
		return strings.EqualFold(field.Name, "multi-arch") && strings.EqualFold(field.Value, "same")
	}) {
		r.in.Refused("control", "Multi-Arch is same, but Architecture is all", "Write `Multi-Arch: foreign`, or none.")
	}
	switch last := fields[len(fields)-1]; {
	case !strings.HasSuffix(text, "\n"):
		r.in.Refused("control", "its last line has no line end", "End the file with a newline.")
	case last.Value == "" && !strings.HasSuffix(text, "\n\n"):
		r.in.Refused("control", fmt.Sprintf("its last field, %.60s, is empty", last.Name), "Give it a value, or remove it.")
	}
	for line := range strings.Lines(text) {
		if (line[0] == ' ' || line[0] == '\t') && strings.TrimSpace(line) == "" {
			r.in.Refused("control", "a line within a field holds only spaces", "Write an empty line as ` .`, or remove it.")
			return
		}
	}
}

// lines gives a control file's lines, less the blank ones and any space at their ends.
func (r *reader) lines(name string) (lines []string) {
	file, _ := r.controlFile(name)
	for line := range strings.Lines(string(file.body)) {
		if !strings.HasSuffix(line, "\n") {
			r.in.Refused(name, "its last line has no line end", "End the file with a newline.")
		}
		if line = strings.TrimRight(line, " \t\r\n"); line != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

func (r *reader) checkTriggers() {
	for _, line := range r.lines("triggers") {
		if line = strings.TrimSpace(line); !strings.HasPrefix(line, "#") && !triggerLine.MatchString(line) {
			r.in.Refused("triggers", fmt.Sprintf("dpkg cannot read the line %.100q", line),
				"Write a directive and one name, as in `activate-noawait ldconfig` or `interest-noawait /usr/lib/name`.")
		}
	}
}

// readConffiles gives the paths to keep edits of, and those marked remove-on-upgrade.
func (r *reader) readConffiles() (kept, dropped []string) {
	for _, line := range r.lines("conffiles") {
		switch name, flagged := strings.CutPrefix(line, "remove-on-upgrade "); {
		case !path.IsAbs(name):
			r.in.Refused("conffiles", fmt.Sprintf("the line %.100q is not an absolute path", line),
				"Start each line with the file's installed path, as in `/etc/name.conf`.")
		case flagged:
			dropped = append(dropped, unpack.Clean(name))
		default:
			kept = append(kept, unpack.Clean(name))
		}
	}
	return kept, dropped
}

func (r *reader) checkConffiles(kept, dropped []string) {
	if len(kept)+len(dropped) == 0 {
		return
	}
	filled := map[string]bool{}
	for file := range r.pkg.Files.All() {
		if dir := r.pkg.Files.Get(path.Dir(file.Path)); dir != nil && dir.Role.IsConfig() {
			filled[dir.Path] = true
		}
	}
	for _, name := range kept {
		if r.pkg.Files.Get(name) == nil {
			r.pkg.Deb.AbsentConffiles = append(r.pkg.Deb.AbsentConffiles, name)
		} else if filled[name] {
			r.in.Refused("conffiles", fmt.Sprintf("%.200s is a directory", name), "List the files in it instead.")
		}
	}
	for _, name := range dropped {
		if r.pkg.Files.Get(name) != nil {
			r.in.Refused("conffiles", fmt.Sprintf("%.200s is shipped, but marked remove-on-upgrade", name),
				"Leave out the file or the mark.")
		}
	}
}

func (r *reader) checkEntry(header *tar.Header) {
	if !r.extended && (len(header.PAXRecords) > 0 || header.Typeflag == tar.TypeGNUSparse) {
		r.extended = true
		r.in.Refused("data.tar", fmt.Sprintf("%.200q has a PAX or sparse header", header.Name),
			"Make the archive with `tar --format=gnu`, without --sparse.")
	}
	if strings.Contains(header.Name, "\n") {
		r.in.Refused("data.tar", fmt.Sprintf("the name %.200q holds a line end", header.Name), "Rename the file.")
	}
	if dir := path.Dir(unpack.Clean(header.Name)); dir != "/" && header.Typeflag != tar.TypeXGlobalHeader {
		if parent := r.pkg.Files.Get(dir); parent == nil || parent.Implicit {
			r.unlisted[dir] = true
		}
	}
}
