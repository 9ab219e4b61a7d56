package recipes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

var (
	plainName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_+.-]*$`)
	notInName = regexp.MustCompile(`[^a-z0-9+.-]+`)
)

// maxNameLength leaves room in a file name for the version and a suffix.
const maxNameLength = 128

func (r *Recipe) check(d *decoder) {
	r.Package.check(d)
	r.resolveVersion(d)
	if r.System().HasComponents && !d.given(&r.MacOS.Identifier) {
		d.lacks(cmp.Or(d.nodes[&r.MacOS], d.nodes[r]),
			"darwin targets need one, as in macos: {identifier: com.example."+cmp.Or(r.Name, "acme")+"}", "macos.identifier")
	}
	r.MacOS.Title = cmp.Or(r.MacOS.Title, r.Name)
	r.checkUnique(d)
	r.checkBundle(d)
	r.checkServices(d)
	for i := range r.Packages {
		r.Packages[i].inherit(d, &r.Package)
	}
	if r.Bundle != nil {
		r.Commands, r.Bundle.Commands = slices.Concat(r.Bundle.Commands, r.Commands), nil
	}
}

func (p *Package) check(d *decoder) {
	valid := plainName.MatchString(p.Name) && len(p.Name) <= maxNameLength
	if names := system.Of(d.format).Names; !valid || names != nil && !names.MatchString(p.Name) {
		fix := "use lower-case letters, digits and + . -"
		if near := strings.Trim(notInName.ReplaceAllString(strings.ToLower(p.Name), "-"), "+.-"); near != "" &&
			len(near) <= maxNameLength {
			fix += ", as in " + near
		}
		d.reject(&p.Name, withBraces(p.Name, fix), "%.80q is not a valid package name", p.Name)
	}
	p.Contents = slices.DeleteFunc(p.Contents, func(c Content) bool { return c.Dst == "" })
	p.adoptRelationFields(d)
}

// inherit gives a split package what it shares with the top-level one.
func (p *Package) inherit(d *decoder, top *Package) {
	for _, pair := range [][2]*string{
		{&p.Description, &top.Description}, {&p.Section, &top.Section}, {&p.Priority, &top.Priority},
		{&p.Deb.Arch, &top.Deb.Arch}, {&p.Deb.ArchVariant, &top.Deb.ArchVariant},
		{&p.RPM.Arch, &top.RPM.Arch}, {&p.RPM.BuildHost, &top.RPM.BuildHost},
		{&p.RPM.Group, &top.RPM.Group}, {&p.RPM.Packager, &top.RPM.Packager},
	} {
		*pair[0] = cmp.Or(*pair[0], *pair[1])
	}
	p.Deb.Compression = cmp.Or(p.Deb.Compression, top.Deb.Compression)
	p.RPM.Compression = cmp.Or(p.RPM.Compression, top.RPM.Compression)
	if !d.given(&p.Deb.Fields) {
		p.Deb.Fields = top.Deb.Fields
	}
	if !d.given(&p.Deb.Signature) {
		p.Deb.Signature = top.Deb.Signature
	}
	if !d.given(&p.RPM.Signature) {
		p.RPM.Signature = top.RPM.Signature
	}
}

// checkUnique gives each name of a package, command, service or user one meaning.
func (r *Recipe) checkUnique(d *decoder) {
	seen := map[[2]string]*node{}
	claim := func(what string, name *string) {
		if first := seen[[2]string{what, *name}]; first != nil {
			d.reject(name, fmt.Sprintf("rename this one or the one on line %d", first.position.Line),
				"two %s are named %q", what, *name)
		} else if d.usable(name) {
			seen[[2]string{what, *name}] = d.nodes[name]
		}
	}
	for _, launcher := range r.launchers() {
		claim("commands", &launcher.Name)
	}
	homes := map[string]string{}
	for _, p := range r.All() {
		claim("packages", &p.Name)
		// Packages that are installed apart may each need the same user.
		for i, user := range p.Users {
			if home, known := homes[user.Name]; known && home != user.Home {
				d.reject(&p.Users[i].Name, "give it one home", "the user %q is described twice, with different homes", user.Name)
			}
			homes[user.Name] = user.Home
		}
		for i := range p.Services {
			claim("services", &p.Services[i].Name)
		}
	}
}

// launchers lists the commands of the bundle and of every package.
func (r *Recipe) launchers() []*Launcher {
	var lists [][]Launcher
	if r.Bundle != nil {
		lists = append(lists, r.Bundle.Commands)
	}
	for _, p := range r.All() {
		lists = append(lists, p.Commands)
	}
	var all []*Launcher
	for _, launchers := range lists {
		for i := range launchers {
			all = append(all, &launchers[i])
		}
	}
	return all
}

func (r *Recipe) resolveVersion(d *decoder) {
	invalid := func(field *string, name string, err error) {
		if err != nil {
			d.reject(field, withBraces(*field, err.Error()), "%s cannot be %.80q", name, *field)
		}
	}
	parts, err := version.Parse(r.VersionText)
	if r.Schema == "none" {
		parts, err = version.Verbatim(r.VersionText, r.Release != ""), nil
	}
	if err == nil && len(r.VersionText) > maxNameLength {
		err = fmt.Errorf("keep it within %d characters", maxNameLength)
	}
	invalid(&r.VersionText, "version", cmp.Or(err, r.System().Versions.CheckUpstream(parts.Base),
		r.System().Versions.CheckRelease(parts.Release), version.CheckEpoch(cmp.Or(parts.Epoch, "0"))))
	if r.Prerelease != "" {
		parts.Prerelease, err = version.Suffix(r.Prerelease)
		invalid(&r.Prerelease, "prerelease", err)
	}
	if r.Metadata != "" {
		parts.Metadata, err = version.Suffix(r.Metadata)
		invalid(&r.Metadata, "version_metadata", err)
	}
	invalid(&r.Epoch, "epoch", version.CheckEpoch(cmp.Or(r.Epoch, "0")))
	invalid(&r.Release, "release", r.System().Versions.CheckRelease(r.Release))
	if r.Epoch != "" && parts.Epoch != "" && r.Epoch != parts.Epoch {
		d.reject(&r.Epoch, "keep one of them", "version %q has another epoch", r.VersionText)
	}
	if r.Release != "" && parts.Release != "" && r.Release != parts.Release {
		d.reject(&r.Release, "keep one of them", "version %q already ends with a release", r.VersionText)
	}
	parts.Epoch, parts.Release = cmp.Or(r.Epoch, parts.Epoch), cmp.Or(r.Release, parts.Release, "1")
	r.Version = parts.Version()
}
