package scripts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/sysdirs"
)

// stage ships ctl, and the lists from which it clones the staged version.
func (p *product) stage() {
	top := p.top()
	for _, m := range p.members {
		if m.pkg.Files.Get(p.bundle.Prefix+"/.state") != nil {
			p.refuse(m.spec.Position, "ctl keeps its state in "+p.bundle.Prefix+"/.state, so no package can ship that",
				"choose another dst")
		}
	}
	top.add(artifact.NewFile(p.bundle.Control(), 0o755, top.render("ctl/ctl", nil, libraries["ctl"]())))

	if !p.usesLaunchd() && slices.ContainsFunc(p.members, func(m *member) bool { return len(m.services) > 0 }) {
		top.add(artifact.NewFile(unitDirectory+p.controlUnit(), 0o644, p.controlUnitText()))
	}

	var privileged []byte
	for _, file := range top.filesWhere(func(file *artifact.File) bool {
		return (isSetID(file) || file.Capabilities != "") && artifact.Within(p.staging, file.Path)
	}) {
		privileged = fmt.Appendf(privileged, "%s\n%s %s\n", p.clonedPath(file.Path), file.Mode, file.Capabilities)
	}
	if privileged != nil {
		top.add(artifact.NewFile(p.meta()+"/privileged", 0o644, privileged))
	}

	// The manifest lists itself, and the directories that adding it makes.
	manifest := p.meta() + "/manifest"
	top.add(artifact.NewFile(manifest, 0o644, nil))
	var paths []string
	for file := range top.pkg.Files.All() {
		if artifact.Within(p.staging, file.Path) {
			paths = append(paths, file.Path[len(p.staging):])
		}
	}
	// In the order of "find . | LC_ALL=C sort", for comm.
	slices.Sort(paths)
	top.pkg.Files.Replace(artifact.NewFile(manifest, 0o644, []byte("."+strings.Join(paths, "\n.")+"\n")))
}

// clonedPath says where in a clone a staged file is.
func (p *product) clonedPath(staged string) string {
	for _, dir := range []string{p.bundle.Side(artifact.AMD64), p.bundle.Side(artifact.ARM64)} {
		if rest, found := strings.CutPrefix(staged, dir+"/"); found {
			return rest
		}
	}
	return strings.TrimPrefix(staged, p.staging+"/")
}

// describe ships what ctl needs to know of a package. A reader passes over the
// kinds of line, and the further fields, that it does not know.
func (m *member) describe() {
	text := "id " + m.bundle.ID + "\nversion " + m.storedVersion() + "\n"
	if m.system.HasComponents {
		text += "receipt " + m.identifier() + "\n"
	}
	for _, d := range m.services {
		text += "service " + d.settings()
		for _, file := range d.files {
			text += "unit " + file + "\n"
		}
	}
	for _, name := range m.launchers {
		text += "launcher " + name + "\n"
	}
	for _, file := range m.configs {
		// The colon keeps a final space.
		text += fmt.Sprintf("config %s %s %s %s:\n", file.Mode, m.account(file.Owner), m.group(file.Group), file.Path)
	}
	for _, name := range m.predecessors() {
		text += "replaces " + name + "\n"
	}
	m.add(artifact.NewFile(m.directory()+"/description", 0o644, []byte(text)))
}

// predecessors lists the packages that this one takes the place of, whose services a rollback brings back.
func (m *member) predecessors() []string {
	var names []string
	for _, relation := range m.pkg.Relations {
		name := relation.AnyOf[0].Name
		sibling := slices.ContainsFunc(m.members, func(other *member) bool { return other.spec.Name == name })
		if relation.Kind == artifact.Replaces && !sibling {
			names = append(names, name)
		}
	}
	return names
}

// listPayload ships what ctl uninstall deletes besides the staged version and
// the package's own directory: files first, then directories from the deepest.
func (m *member) listPayload() {
	var files, directories []string
	for _, file := range m.filesWhere(func(file *artifact.File) bool {
		return !artifact.Within(m.staging, file.Path) && !artifact.Within(m.directory(), file.Path)
	}) {
		switch {
		case file.Kind != artifact.Directory:
			files = append(files, file.Path+"\n")
		case !file.Implicit || !sysdirs.Shared(file.Path):
			directories = append(directories, file.Path+"/\n")
		}
	}
	slices.Reverse(directories)
	m.add(artifact.NewFile(m.directory()+"/files", 0o644, []byte(strings.Join(append(files, directories...), ""))))
}

// defaults holds the package's config|keep files, each under its own path.
func (m *member) defaults() string { return m.directory() + "/defaults" }

// takeConfigs moves the files that the scripts manage out of the package manager's way.
func (m *member) takeConfigs() {
	for _, file := range m.filesWhere(func(file *artifact.File) bool {
		return file.Role == artifact.ConfigKeep || m.system.Unpacking.Conffiles == system.NoConffiles && file.Role.IsConfig()
	}) {
		if file.Kind != artifact.Regular {
			plain := *file
			plain.Role = artifact.Plain
			m.pkg.Files.Replace(&plain)
			continue
		}
		m.configs = append(m.configs, file)
		m.pkg.Files.Remove(file.Path)
		// Root alone may change a default, and only those who may read the file may read it.
		shipped := *file
		shipped.Path, shipped.Role, shipped.LinkSet = m.defaults()+file.Path, artifact.Plain, 0
		shipped.Owner, shipped.Group, shipped.Mode = "root", "root", 0o600
		if file.Mode&0o004 != 0 {
			shipped.Mode = 0o644
		}
		m.add(&shipped)
	}
}
