package format

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const injected = "x\nEssential: yes"

func TestTextCannotAddAControlField(t *testing.T) {
	field := func(name, value string) func(*artifact.Package) {
		return func(p *artifact.Package) { p.Deb.Fields = []artifact.ControlField{{Name: name, Value: value}} }
	}
	depend := func(requirement artifact.Requirement) func(*artifact.Package) {
		return func(p *artifact.Package) { p.Relations = []artifact.Relation{requires(artifact.Depends, requirement)} }
	}
	for want, change := range map[string]func(*artifact.Package){
		"the name":            func(p *artifact.Package) { p.Name = injected },
		"the release":         func(p *artifact.Package) { p.Version.Release = injected },
		"the maintainer":      func(p *artifact.Package) { p.Maintainer = injected },
		"the homepage":        func(p *artifact.Package) { p.Homepage = "x\x1aEssential: yes" },
		"the section":         func(p *artifact.Package) { p.Section = injected },
		"the priority":        func(p *artifact.Package) { p.Priority = injected },
		"the architecture":    func(p *artifact.Package) { p.Deb.Arch = injected },
		"variant":             func(p *artifact.Package) { p.Deb.ArchVariant = injected },
		"the description has": func(p *artifact.Package) { p.Description = "x\rEssential: yes" },
		"longer than":         func(p *artifact.Package) { p.Description = strings.Repeat("x", 70_000) },
		"the trigger": func(p *artifact.Package) {
			p.Deb.Triggers = []artifact.Trigger{{Directive: "interest", Name: injected}}
		},
		"the package name":     depend(artifact.Requirement{Name: injected}),
		`must not contain ')'`: depend(artifact.Requirement{Name: "a", Operator: "=", Version: "1),b(=1"}),
		"control field name":   field("Essential: yes\nX", "x"),
		"given twice":          field("version", "9"),
	} {
		pkg := packageOf(t)
		change(pkg)
		_, err := tryWrite(t, planned(artifact.Deb, pkg))
		wantError(t, err, want)
	}

	pkg := packageOf(t)
	pkg.Description = injected + "\r\n\r\nInstalled-Size: 9\r\n"
	field("X-Note", injected+"\n\nPre-Depends: z")(pkg)
	path := write(t, planned(artifact.Deb, pkg))
	if control := fixtures.Output(t, "dpkg-deb", "--info", path, "control"); strings.Contains(control, "Section") {
		t.Errorf("an empty section is in\n%s", control)
	}
	if got := fixtures.Output(t, "dpkg-deb", "--show",
		"--showformat=${Essential}|${Pre-Depends}|${Installed-Size}|${X-Note}",
		path); got != "no||0|x\n Essential: yes\n .\n Pre-Depends: z" {
		t.Errorf("dpkg reads %q", got)
	}
}

func TestWritersRefuseWhatTheFormatCannotHold(t *testing.T) {
	add := func(f *artifact.File) func(*artifact.Package) {
		return func(p *artifact.Package) { _ = p.Files.Add(f) }
	}
	either := []artifact.Relation{
		requires(artifact.Provides, artifact.Requirement{Name: "a"}, artifact.Requirement{Name: "b"}),
	}
	for _, c := range []struct {
		format artifact.Format
		want   string
		change func(*artifact.Package)
	}{
		{"", "newline", add(file("/a\nb", ""))},
		{"", "special file", add(&artifact.File{Path: "/fifo", Kind: artifact.Special})},
		{"", "/grown: its source changed", add(file("/grown", "12345", func(f *artifact.File) { f.Size = 4 }))},
		{"", "does not accept", func(p *artifact.Package) { p.Relations = either }},
		{
			"", "no place for this helper script",
			func(p *artifact.Package) { p.Scripts = []artifact.Script{{Kind: artifact.PkgHelper}} },
		},
		{"", "bzip2 compression cannot be written", func(p *artifact.Package) { p.Compression.Codec = artifact.Bzip2 }},
		{"", "gzip has no level 12", func(p *artifact.Package) { p.Compression.Level = new(12) }},
		{"", "no such file", func(p *artifact.Package) { p.Changelog = "/no/changelog" }},
		{
			"", "entry 1 needs a date",
			func(p *artifact.Package) { p.Changelog = save(t, "changelog", []byte("- semver: 1.0.0\n")) },
		},
		{artifact.Deb, "ends in a space", add(file("/etc/a ", "", role(artifact.Config)))},
		{artifact.RPM, "NUL", func(p *artifact.Package) {
			p.Scripts = []artifact.Script{{Kind: artifact.PreInstall, Body: []byte("a\x00b")}}
		}},
		{artifact.RPM, "must not contain '-'", func(p *artifact.Package) { p.Version.Upstream = "1-2" }},
	} {
		for _, format := range linuxFormats {
			if c.format == "" || c.format == format {
				pkg := packageOf(t)
				c.change(pkg)
				_, err := tryWrite(t, planned(format, pkg))
				wantError(t, err, c.want)
			}
		}
	}
}

func TestCancellingStopsWritersAndReaders(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, format := range linuxFormats {
		plan := planned(format, variedPackage(t))
		path := write(t, plan)
		_, err := Read(ctx, path, artifact.ReadOptions{})
		wantError(t, err, "context canceled")

		out, _ := os.Create(path)
		wantError(t, Write(ctx, out, plan, artifact.WriteOptions{}), "context canceled")
		out.Close()
	}
}
