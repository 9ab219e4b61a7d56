package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/internal/scratch"
)

// Manager spells the commands of a container's package manager. Each runs
// unattended and uses no repository.
type Manager struct {
	// Name is the program's.
	Name string
	// LeavesDependents means that a downgrade does not remove the packages that need the newer version.
	LeavesDependents bool
	*Database

	install, remove []string
}

// Database is what the managers of one format share.
type Database struct {
	// Resume, if set, finishes an installation that was interrupted.
	Resume []string

	query []string
	ready func(*Container, context.Context) error
}

// Install installs, upgrades or downgrades to these package files.
func (m Manager) Install(files ...string) []string { return slices.Concat(m.install, files) }

// Remove removes packages by name.
func (m Manager) Remove(names ...string) []string { return slices.Concat(m.remove, names) }

// Query prints "STATE VERSION" for each version of a package that the database holds.
func (d *Database) Query(name string) []string { return slices.Concat(d.query, []string{"--", name}) }

var (
	dpkgDatabase = &Database{
		query:  []string{"dpkg-query", "--show", "--showformat=${db:Status-Status} ${Version}\n"},
		Resume: []string{"dpkg", "--configure", "--pending"},
		ready:  (*Container).readyDpkg,
	}
	// rpm needs no Resume: its next transaction takes both half-installed versions away.
	rpmDatabase = &Database{
		query: []string{"rpm", "--query", "--queryformat=installed %|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}\n"},
		ready: (*Container).readyRPM,
	}
)

const dnfOptions = "--assumeyes --releasever=1 --disablerepo=* --nogpgcheck"

// managers lists each format's package managers, the preferred one first.
var managers = map[artifact.Format][]Manager{
	artifact.Deb: {
		dpkgDatabase.manager("apt-get", "--yes --quiet -o Dpkg::Use-Pty=0", "install --allow-downgrades"),
	},
	artifact.RPM: {
		rpmDatabase.manager("dnf", dnfOptions, "install --allowerasing"),
		rpmDatabase.manager("dnf5", dnfOptions, "install --allowerasing"),
		rpmDatabase.manager("zypper", "--non-interactive --no-gpg-checks",
			"install --oldpackage --force-resolution"),
		{
			Name: "rpm", LeavesDependents: true, Database: rpmDatabase,
			install: strings.Fields("rpm --upgrade --oldpackage --verbose"), remove: strings.Fields("rpm --erase"),
		},
	},
}

func (d *Database) manager(program, options, install string) Manager {
	start := program + " " + options + " "
	return Manager{
		Name: program, Database: d, install: strings.Fields(start + install), remove: strings.Fields(start + "remove"),
	}
}

// Formats lists those that a container can install.
func Formats() []artifact.Format { return slices.Sorted(maps.Keys(managers)) }

// ManagerNames lists the package managers of these formats, as people call them.
func ManagerNames(formats ...artifact.Format) []string {
	var list []string
	for _, packages := range formats {
		for _, manager := range managers[packages] {
			list = append(list, strings.TrimSuffix(manager.Name, "-get"))
		}
	}
	return list
}

// FindManager looks up a package manager of a format by its name. "apt" means apt-get.
func FindManager(packages artifact.Format, name string) (Manager, error) {
	for _, manager := range managers[packages] {
		if name == manager.Name || name+"-get" == manager.Name {
			return manager, nil
		}
	}
	return Manager{}, fmt.Errorf("%q is no package manager for %s files: choose from %s",
		name, packages, strings.Join(ManagerNames(packages), ", "))
}

// Manager readies the first package manager for a format that the root has.
func (c *Container) Manager(ctx context.Context, packages artifact.Format) (Manager, error) {
	for _, manager := range managers[packages] {
		if c.has(ctx, manager.Name) {
			return c.NamedManager(ctx, packages, manager.Name)
		}
	}
	return Manager{}, cmp.Or(ctx.Err(), fmt.Errorf("the root has no package manager for %s files: install one of %s",
		packages, strings.Join(ManagerNames(packages), ", ")))
}

// NamedManager readies one package manager for a format.
func (c *Container) NamedManager(ctx context.Context, packages artifact.Format, name string) (Manager, error) {
	manager, err := FindManager(packages, name)
	switch {
	case err != nil:
		return Manager{}, err
	case !c.has(ctx, manager.Name):
		return Manager{}, cmp.Or(ctx.Err(), fmt.Errorf("the root has no %s", manager.Name))
	}
	return manager, manager.ready(c, ctx)
}

func (c *Container) readyDpkg(ctx context.Context) error {
	// Without the root's lists apt starts in a tenth of the time, and cannot want the network.
	// Its dpkg settings may answer the config prompts that a user would meet.
	_, err := c.Output(ctx, "sh", "-ec", `rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/*
		find /etc/dpkg -type f -path '*dpkg.cfg*' -exec sed -i /^force-conf/d {} +`)
	return err
}

func (c *Container) readyRPM(ctx context.Context) error {
	// dnf5 refuses --disablerepo=* unless it matches something. Its "local" plugin, which Debian turns on,
	// makes a repository of whatever is installed, and fails the command where createrepo_c is missing.
	// rpm 6 refuses unsigned packages, and a release is often rehearsed before it is signed.
	// With logind masked, rpm's inhibitor would warn at every transaction.
	_, err := c.Output(ctx, "sh", "-ec", `
		rm -rf /etc/zypp/repos.d/* /etc/zypp/services.d/* /etc/dnf/libdnf5-plugins/local.conf
		mkdir -p /etc/yum.repos.d /etc/rpm
		printf '%s\n' '[sandbox]' name=sandbox baseurl=file:///nonexistent enabled=0 >/etc/yum.repos.d/sandbox.repo
		printf '%s\n' '%_pkgverify_level digest' '%__transaction_systemd_inhibit %{nil}' >/etc/rpm/macros.sandbox`)
	if err != nil || c.succeeds(ctx, "rpm", "--query", "--whatprovides", "/bin/sh") {
		return err
	}
	// Debian's rpm keeps its database under $HOME, which a service does not have. zypper looks here.
	if _, err := c.Output(ctx, "sh", "-c", "echo '%_dbpath /var/lib/rpm' >>/etc/rpm/macros.sandbox"); err != nil {
		return err
	}
	return c.Provide(ctx, "sandbox-base", baseCapabilities...)
}

func (c *Container) has(ctx context.Context, program string) bool {
	return c.succeeds(ctx, "sh", "-c", `command -v "$0"`, program)
}

func (c *Container) succeeds(ctx context.Context, argv ...string) bool {
	_, err := c.Output(ctx, argv...)
	return err == nil
}

// baseCapabilities are what an rpm takes for granted. On a system that rpm did
// not install, such as Debian, its database knows none of them.
var baseCapabilities = []string{
	"/bin/sh", "/bin/bash", "/usr/bin/sh", "/usr/bin/bash", "/usr/bin/env", "/usr/sbin/useradd", "/usr/sbin/groupadd",
	"bash", "coreutils", "findutils", "glibc", "grep", "sed", "shadow-utils", "systemd", "util-linux",
}

// Provide tells rpm's database that the root has these capabilities, in every
// version, by installing an empty package.
func (c *Container) Provide(ctx context.Context, name string, capabilities ...string) error {
	standIn := &artifact.Package{
		Name: name, Version: artifact.Version{Upstream: "1", Release: "1"}, Arch: artifact.All,
		Description: "Stands in for the root's own software", Files: artifact.NewTree(), BuildTime: time.Unix(1, 0),
	}
	for _, capability := range capabilities {
		standIn.Relations = append(standIn.Relations,
			artifact.Relation{Kind: artifact.Provides, AnyOf: []artifact.Requirement{{Name: capability}}})
	}
	file, err := scratch.New("")
	if err != nil {
		return err
	}
	defer file.Close()
	rpm := &artifact.Artifact{Format: artifact.RPM, Packages: []*artifact.Package{standIn}}
	if err := format.Write(ctx, file.File, rpm, artifact.WriteOptions{}); err != nil {
		return err
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	path := "/run/" + name + ".rpm"
	if err := c.WriteFile(ctx, path, 0o644, file); err != nil {
		return err
	}
	_, err = c.Output(ctx, "rpm", "--install", "--nodeps", path)
	return err
}
