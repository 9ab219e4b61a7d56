package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

var (
	// readOnlyDirs have mode 0555 in the filesystem package of EL, Fedora and Amazon Linux.
	readOnlyDirs = strings.Fields(`/boot /usr/bin /usr/sbin /usr/lib /usr/lib64`)
	mergedDirs   = strings.Fields(`/bin /sbin /lib /lib64`)
)

var systemDirClaimed = Rule{ID: "system-dir-claimed", Severity: Error, check: func(p *pass) {
	if !p.System.Installs() {
		return
	}
	if p.System.OS.WritableRoots != nil {
		reportSealed(p)
	}
	for _, pkg := range p.Packages {
		for _, name := range p.System.OS.Dirs {
			file := pkg.Files.Get(name)
			if file == nil || file.Implicit || file.Role == artifact.Ghost {
				continue
			}
			if finding := judgeSystemDir(p, pkg, file); finding.Message != "" {
				finding.Paths, finding.Evidence = []string{name}, []string{
					fmt.Sprintf("%s is a %s, %s", name, file.Kind, ownership(file)),
				}
				p.report(pkg.Artifact, finding)
			}
		}
	}
}}

func judgeSystemDir(p *pass, pkg *inventory.Package, file *artifact.File) Finding {
	const disown = "Leave the directory itself out of the package, and list only what goes into it."
	const restore = "Give it to root, with mode 0755."
	usual := artifact.Mode(0o755)
	if path.Base(file.Path) == "tmp" {
		usual = 0o1777
	}
	merged := slices.Contains(mergedDirs, file.Path)
	harmful := account(file.Owner, file.UID) != "root" || file.Mode&0o1007 != usual&0o1007
	switch policy := p.System.Unpacking.Directories; {
	case file.Kind == artifact.Symlink && merged && path.Join("/", file.LinkTarget) == "/usr"+file.Path:
	case file.Kind != artifact.Directory:
		return Finding{
			Message: "The package would replace one of the system's directories with a link or a file. " +
				"The install fails, or its files land elsewhere.",
			Fix: "Put the product's files inside the directory instead.",
		}
	case policy == system.RefusesMismatch && rpmDisagrees(p, file, usual):
		return Finding{
			Message: "The rpm owns a system directory, and describes it otherwise than the filesystem package does. " +
				"rpm refuses that as a conflict.",
			Fix: disown,
		}
	case harmful && policy == system.OverwritesIfAsked && pkg.Component.OverwritePermissions:
		return Finding{
			Message: "The pkg has Installer overwrite the owner and mode of a system directory, " +
				"which locks other software out of it or opens it to anyone.",
			Fix: restore,
		}
	case harmful && policy == system.KeepsDirectory:
		return Finding{
			Severity: Warning,
			Message: "The package gives a system directory an unsafe owner or mode. dpkg keeps the existing one, " +
				"but a tool that unpacks the package over a root, as image builders do, applies it.",
			Fix: restore,
		}
	}
	return Finding{}
}

// rpmDisagrees reports whether a directory differs from the system's own on some system that may be meant.
func rpmDisagrees(p *pass, dir *artifact.File, usual artifact.Mode) bool {
	promised := p.promisedSystems()
	onlySUSE := len(promised) > 0 &&
		!slices.ContainsFunc(promised, func(release system.OSRelease) bool { return release.Family != "sles" })
	if slices.Contains(readOnlyDirs, dir.Path) && !onlySUSE {
		usual = 0o555
	}
	return dir.Mode != usual || account(dir.Owner, dir.UID) != "root" || account(dir.Group, dir.GID) != "root" ||
		slices.Contains(mergedDirs, dir.Path) && !onlySUSE
}

func reportSealed(p *pass) {
	for _, entry := range p.Entries {
		if entry.Kind != artifact.Directory && !withinAny(entry.Path, p.System.OS.WritableRoots...) {
			p.reportFile(entry, Finding{
				Message: "These would go on the system volume, which is read-only from macOS 10.15 on, " +
					"so Installer refuses the package.",
				Fix: "Install under /usr/local, /opt, /Library or /Applications.",
			})
		}
	}
}

// hookDirs hold a package's own fragments for other software, which admins override elsewhere.
var hookDirs = strings.Fields(`
	/etc/systemd /etc/init.d /etc/rc.d /etc/bash_completion.d /etc/profile.d /etc/ld.so.conf.d /etc/paths.d
	/etc/manpaths.d /etc/apt/trusted.gpg.d /etc/apt/keyrings /etc/pki/rpm-gpg /etc/tmpfiles.d /etc/sysusers.d
	/etc/xdg/autostart`)

var configOverwritten = Rule{ID: "config-overwritten", Severity: Warning, check: func(p *pass) {
	if !p.System.Installs() {
		return
	}
	for _, entry := range p.Entries {
		finding := Finding{
			Fix: "Give it the type `config|noreplace`: `%config(noreplace)` in a spec file, a line in a deb's conffiles.",
		}
		switch {
		case entry.Role == artifact.Config || entry.Role == artifact.ConfigMissingOK:
			if p.System.Unpacking.Conffiles != system.MovesEditsAside {
				continue
			}
			finding.Message = "This is %config without noreplace: when its default changes, " +
				"rpm moves the admin's edits aside to a .rpmsave file."
		case entry.Role != artifact.Plain || !looksEditable(entry):
			continue
		case p.System.Unpacking.Conffiles == system.NoConffiles:
			finding.Message = p.System.Manager +
				" overwrites this configuration at every upgrade, so the admin's edits are lost."
			finding.Fix = "Ship a default elsewhere and copy it here only if it is absent. " +
				"In a pkgtool recipe, the type `config|keep` does that."
		default:
			finding.Message = "This is not marked as configuration, so every upgrade overwrites the admin's edits."
		}
		p.reportFile(entry, finding)
	}
}}

func looksEditable(entry *inventory.Entry) bool {
	name := scriptlet.Public(entry.Path)
	return artifact.Within("/etc", name) && entry.Kind == artifact.Regular && entry.Mode&0o200 != 0 &&
		entry.Object == nil && entry.Shebang == "" && !withinAny(name, hookDirs...) && !isSample(name) &&
		!strings.HasPrefix(strings.ToUpper(path.Base(name)), "README") &&
		!slices.Contains(strings.Fields(".example .sample .dist .default .template .md .placeholder .keep .gitkeep"),
			path.Ext(name))
}
