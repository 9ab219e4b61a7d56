// Package recipes reads a recipe into checked, fully resolved values. The struct
// tags are the language: the decoder and the JSON schema both work from them.
package recipes

import (
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// Recipe is what a recipe says for one target and format, with its variables
// expanded, its overrides merged and its defaults filled in.
type Recipe struct {
	Target artifact.Target
	Format artifact.Format
	// Version is what the version keys add up to, spelled as Format stores it.
	Version artifact.Version

	// DisableGlobbing is decoded ahead of the contents, which depend on it.
	DisableGlobbing bool `key:"disable_globbing" doc:"Read each src as a plain path."`

	// Package is the top-level package, which carries the bundle.
	Package
	VersionKeys

	Maintainer string `key:"maintainer" doc:"Who answers for the package, as Name <address>."`
	Vendor     string `key:"vendor" doc:"The organisation that ships the package."`
	Homepage   string `key:"homepage" doc:"The product's web page."`
	License    string `key:"license" doc:"The licence's name, such as Apache-2.0."`
	Changelog  File   `key:"changelog,only=linux" doc:"A changelog in chglog's YAML form, for deb and rpm."`

	MTime time.Time `key:"mtime" doc:"The time recorded for the build and for every file that has no mtime of its own."`
	Umask Mode      `key:"umask" default:"002" doc:"Bits cleared from the modes that contents take from their sources."`

	Bundle   *Bundle   `key:"bundle" doc:"A self-contained tree, installed under a versioned prefix."`
	Packages []Package `key:"packages" doc:"Further packages, each of which depends on this exact version of the top-level one."`
	MacOS    MacOS     `key:"macos,only=darwin" doc:"What only a macOS package has."`
}

// All lists the top-level package, and then the split ones.
func (r *Recipe) All() []*Package {
	all := []*Package{&r.Package}
	for i := range r.Packages {
		all = append(all, &r.Packages[i])
	}
	return all
}

// Package holds what each package of a recipe has for itself.
type Package struct {
	Name        string `key:"name,required" doc:"The package's name."`
	Description string `key:"description,multiline" doc:"A one-line summary, and then any further lines."`
	Section     string `key:"section" doc:"A deb's section, such as admin."`
	Priority    string `key:"priority" doc:"A deb's priority. The default is optional."`

	Depends    Relations `key:"depends,only=linux" doc:"Packages that this one needs."`
	Recommends Relations `key:"recommends,only=linux" doc:"Packages that are installed with this one by default."`
	Suggests   Relations `key:"suggests,only=linux" doc:"Packages that go well with this one."`
	Provides   Relations `key:"provides,only=linux" doc:"Other names that this package answers to."`
	Conflicts  Relations `key:"conflicts,only=linux" doc:"Packages that cannot be installed beside this one."`
	Replaces   Relations `key:"replaces,only=linux" doc:"Packages that this one takes over from (rpm's Obsoletes)."`

	Contents []Content `key:"contents" doc:"Files outside the bundle."`
	// Commands includes bundle.commands, for the top-level package.
	Commands []Launcher `key:"commands,named" doc:"Launchers for programs of the bundle, by name."`
	Users    []User     `key:"users" doc:"System users, created before the files arrive."`
	Services []Service  `key:"services" doc:"Systemd units on Linux, launchd daemons on macOS."`
	Hooks    Hooks      `key:"hooks" doc:"Scripts for lifecycle events, with one meaning in every format."`
	Scripts  Scripts    `key:"scripts" doc:"Raw maintainer scripts, run with the package manager's own arguments."`

	Deb Deb `key:"deb,only=deb" doc:"What only a deb has."`
	RPM RPM `key:"rpm,only=rpm" doc:"What only an rpm has."`

	Overrides Overrides `key:"overrides" doc:"Keys that differ for one format: deb, rpm or pkg."`

	Position Position
}

// Overrides marks the place of a key that is merged away before decoding.
type Overrides struct{}

// Relations holds the entries of one relation key. Their Kind is not set.
type Relations []artifact.Relation

// VersionKeys are the parts of a version, as written.
type VersionKeys struct {
	VersionText string `key:"version,required" doc:"The version, read as text."`
	Schema      string `key:"version_schema" enum:"semver,none" default:"semver" doc:"With none, the version is stored exactly as written."`
	Epoch       string `key:"epoch" doc:"A number that outranks the version."`
	Release     string `key:"release" doc:"The packaging revision. The default is 1."`
	Prerelease  string `key:"prerelease" doc:"A suffix, such as rc1, that sorts before the plain version."`
	Metadata    string `key:"version_metadata" doc:"A suffix, such as git5, that follows a plus sign."`
}

// Hooks are run as root, once for each event.
type Hooks struct {
	BeforeInstall Script `key:"before_install" doc:"Runs before a first install. A failure aborts it."`
	AfterInstall  Script `key:"after_install" doc:"Runs after a first install."`
	BeforeUpgrade Script `key:"before_upgrade" doc:"Runs before an upgrade. A failure aborts it."`
	AfterUpgrade  Script `key:"after_upgrade" doc:"Runs between the swap and the restart. A failure undoes the swap."`
	AfterRollback Script `key:"after_rollback" doc:"Runs between a rollback and the restart. A failure warns."`
	BeforeRemove  Script `key:"before_remove" doc:"Runs before removal. A failure aborts it."`
	AfterRemove   Script `key:"after_remove" doc:"Runs after removal."`
	AfterPurge    Script `key:"after_purge" doc:"Runs on dpkg's purge and ctl uninstall --purge."`
}

// Scripts are raw maintainer scripts.
type Scripts struct {
	PreInstall  Script `key:"preinstall" doc:"dpkg's preinst, rpm's %pre, Installer's preinstall."`
	PostInstall Script `key:"postinstall" doc:"dpkg's postinst, rpm's %post, Installer's postinstall."`
	PreRemove   Script `key:"preremove" doc:"dpkg's prerm, rpm's %preun."`
	PostRemove  Script `key:"postremove" doc:"dpkg's postrm, rpm's %postun."`
}

// File is a small file that the recipe names, already read.
type File struct {
	// Path is empty if the key was not given.
	Path     string
	Data     []byte
	Position Position
}

// Given reports whether the recipe names a file.
func (f File) Given() bool { return f.Path != "" }

// Script is a File that is run on the target. One without "#!" is for /bin/sh.
type Script struct{ File }

// System describes the package system that the recipe is resolved for.
func (r *Recipe) System() *system.PackageSystem { return system.Of(r.Format) }
