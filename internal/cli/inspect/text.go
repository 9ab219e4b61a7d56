package inspect

import (
	"fmt"
	"strings"

	"github.com/pkgtool/pkgtool/internal/text/human"
)

// field is one line of metadata.
type field struct{ name, value string }

func (a Artifact) fields() []field {
	return []field{
		{"format", string(a.Format)}, {"compression", join(a.Compression, ", ")}, {"signature", a.Signature},
		{"admits", join(a.HostArchitectures, ", ")}, {"has code for", join(a.Code, ", ")},
		{"installer floor", a.Floor.Installer}, {"needs macOS", a.Floor.MacOS.String()},
		{"needs glibc", a.Floor.Glibc.String()},
		{"damage", strings.Join(a.Damage, "\n")},
	}
}

func (p Package) fields() []field {
	return []field{
		{"name", p.Name}, {"version", p.Version}, {"arch", string(p.Arch)}, {"identifier", p.Identifier},
		{"maintainer", p.Maintainer}, {"vendor", p.Vendor}, {"homepage", p.Homepage}, {"license", p.License},
		{"section", p.Section}, {"priority", p.Priority}, {"description", p.Description},
		{"installed size", human.Size(p.Size)},
	}
}

// page collects indented lines.
type page []string

func (p *page) add(depth int, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		*p = append(*p, strings.Repeat("  ", depth)+line)
	}
}

func (p *page) section(title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	*p = append(*p, "", title)
	for _, line := range lines {
		*p = append(*p, "  "+line)
	}
}

func fieldLines(fields []field) []string {
	var lines []string
	for _, f := range fields {
		for line := range strings.Lines(f.value) {
			lines = append(lines, fmt.Sprintf("%-16s %s", f.name, strings.TrimSuffix(line, "\n")))
			f.name = ""
		}
	}
	return lines
}

// Lines renders the inspection for people. They hold the packages' own words.
func (i *Inspection) Lines() []string {
	var out page
	for _, a := range i.Artifacts {
		out.section(a.Path, fieldLines(a.fields()))
		for _, pkg := range a.Packages {
			out.section("Package", fieldLines(pkg.fields()))
			out.section("Relations", pkg.Relations)
			out.section("Scripts (--scripts shows their text)", each(pkg.Scripts, Script.summary))
			out.section("Files", each(pkg.Files, File.line))
			var code []string
			for _, file := range pkg.Files {
				if len(file.Slices) > 0 {
					code = append(code, file.Path+": "+join(file.Slices, "; "))
				}
			}
			out.section("Native code", code)
		}
	}
	var libraries page
	for _, tree := range i.Libraries {
		libraries = append(libraries, fmt.Sprintf("%s (%s, %s)", tree.Path, tree.Format, tree.Arch))
		libraries.addLibraries(1, tree.Needs)
	}
	out.section("Libraries", libraries)
	return out[1:]
}

func (p *page) addLibraries(depth int, needs []Library) {
	for _, library := range needs {
		where := map[string]string{
			"payload": library.Path, "system": "the system", "outside": "not in the payload",
		}[library.Source]
		if library.Weak {
			where += " (weak)"
		}
		*p = append(*p, strings.Repeat("  ", depth)+library.Name+" => "+where)
		p.addLibraries(depth+1, library.Needs)
	}
}

// Scripts is an inspection that renders only its scripts, in full, for an audit.
type Scripts struct{ *Inspection }

// Lines renders each script under a heading.
func (s Scripts) Lines() []string {
	var out page
	for _, a := range s.Artifacts {
		for _, pkg := range a.Packages {
			for _, script := range pkg.Scripts {
				out = append(out, fmt.Sprintf("==> %s: %s <==", pkg.Name, script.summary()))
				out.add(0, script.Text)
			}
		}
	}
	if out == nil {
		return []string{"There are no scripts."}
	}
	return out
}

func (s Script) summary() string {
	lines := strings.Count(strings.TrimSuffix(s.Text, "\n"), "\n") + 1
	if s.Interpreter != "" {
		return fmt.Sprintf("%s (%s, %s)", s.Name, human.Count(lines, "line", "lines"), s.Interpreter)
	}
	return fmt.Sprintf("%s (%s)", s.Name, human.Count(lines, "line", "lines"))
}

func (f File) line() string {
	text := fmt.Sprintf("%s %s %10d  %s", f.Mode, f.Owner, f.Size, f.Path)
	if f.isDirectory() {
		text += "/"
	}
	if f.Target != "" {
		text += " -> " + f.Target
	}
	if marks := strings.TrimSpace(f.Role + " " + f.Capabilities); marks != "" {
		text += "  [" + marks + "]"
	}
	return text
}

func each[T any](values []T, line func(T) string) []string {
	lines := make([]string, len(values))
	for i, value := range values {
		lines[i] = line(value)
	}
	return lines
}
