package recipes

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// modelledFields are the control fields that a recipe sets by a key of their own.
var modelledFields = map[string]string{
	"package": "name", "version": "version", "architecture": "deb.arch", "architecture-variant": "deb.arch_variant",
	"maintainer": "maintainer", "description": "description", "section": "section", "priority": "priority",
	"homepage": "homepage",
}

var (
	fieldName   = regexp.MustCompile(`^[A-Za-z0-9][!-9;-~]*$`)
	triggerName = regexp.MustCompile(`^[!-~]+$`)
	identifier  = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*(\.[A-Za-z0-9][A-Za-z0-9_-]*)+$`)
	archVariant = regexp.MustCompile(`^v[1-4]$`)
)

func (deb *Deb) check(d *decoder) {
	if archVariant.MatchString(deb.ArchVariant) {
		deb.ArchVariant = "amd64" + deb.ArchVariant
	}
	for _, arch := range []*string{&deb.Arch, &deb.ArchVariant} {
		if *arch != "" && !system.Dpkg.Names.MatchString(*arch) {
			d.reject(arch, "write dpkg's name, such as armhf", "%q is not an architecture", *arch)
		}
	}
	if deb.Compression.Codec == artifact.LZMA {
		d.reject(&deb.Compression, "use gzip, zstd, xz or none", "dpkg has dropped lzma")
	}
	seen := map[string]bool{"installed-size": true}
	for i := range deb.Fields {
		field := &deb.Fields[i]
		name := strings.ToLower(field.Name)
		switch {
		case !fieldName.MatchString(field.Name):
			d.reject(&field.Name, "use letters, digits and hyphens", "%q is not the name of a control field", field.Name)
		case modelledFields[name] != "":
			d.reject(&field.Name, "set "+modelledFields[name]+" instead", "the field %s has a key of its own", field.Name)
		case seen[name]:
			d.reject(&field.Name, "remove it", "the field %s would be written twice", field.Name)
		}
		seen[name] = true
	}
	t := &deb.Triggers
	for _, names := range [][]string{
		t.Interest, t.InterestAwait, t.InterestNoAwait, t.Activate, t.ActivateAwait, t.ActivateNoAwait,
	} {
		for i, name := range names {
			if !triggerName.MatchString(name) {
				d.reject(&names[i], "write a name or an absolute path, in ASCII with no spaces", "%q is not a trigger", name)
			}
		}
	}
}

func (rpm *RPM) check(d *decoder) {
	if rpm.Arch != "" && !plainName.MatchString(rpm.Arch) {
		d.reject(&rpm.Arch, "write rpm's name, such as armv7hl", "%q is not an architecture", rpm.Arch)
	}
	if rpm.Compression.Codec == artifact.Uncompressed {
		d.reject(&rpm.Compression, "use gzip:0", "an rpm's payload must have a compressor")
	}
	for i := range rpm.Prefixes {
		d.absolute(&rpm.Prefixes[i], "a prefix")
	}
}

func (m *MacOS) check(d *decoder) {
	if !identifier.MatchString(m.Identifier) {
		d.reject(&m.Identifier, "write a reverse domain name, as in com.example.acme",
			"identifier cannot be %q", m.Identifier)
	}
}

// adoptRelationFields reads a relation that is written as a control field, so
// that it joins the package's others rather than repeating their field.
func (p *Package) adoptRelationFields(d *decoder) {
	fields := map[string]*Relations{
		"depends": &p.Depends, "pre-depends": &p.Deb.Predepends, "recommends": &p.Recommends, "suggests": &p.Suggests,
		"provides": &p.Provides, "conflicts": &p.Conflicts, "breaks": &p.Deb.Breaks, "replaces": &p.Replaces,
	}
	for i, field := range p.Deb.Fields {
		if name := strings.ToLower(field.Name); fields[name] != nil {
			fields[name].decode(d, &node{kind: list, items: []*node{d.nodes[&p.Deb.Fields[i].Value]}}, key{name: name})
		}
	}
	p.Deb.Fields = slices.DeleteFunc(p.Deb.Fields, func(field Field) bool {
		return fields[strings.ToLower(field.Name)] != nil
	})
}
