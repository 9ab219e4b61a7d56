package sandbox

import (
	"context"
	"fmt"
	"io"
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

	install, remove []string
}

// Install installs, upgrades or downgrades to these package files.
func (m Manager) Install(files ...string) []string { return slices.Concat(m.install, files) }

// Remove removes packages by name.
func (m Manager) Remove(names ...string) []string { return slices.Concat(m.remove, names) }

// Manager readies the package manager for a format: apt-get, or dnf where the
// root has it and rpm where it does not.
func (c *Container) Manager(ctx context.Context, packages artifact.Format) (Manager, error) {
	switch {
	case packages == artifact.Deb && c.succeeds(ctx, "apt-get", "--version"):
		// Without the root's lists apt starts in a tenth of the time, and cannot want the network.
		// Its dpkg settings may answer the config prompts that a user would meet.
		_, err := c.Output(ctx, "sh", "-ec", `rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /etc/apt/apt.conf.d/*
			find /etc/dpkg -type f -path '*dpkg.cfg*' -exec sed -i /^force-conf/d {} +`)
		apt := []string{"apt-get", "--yes", "--quiet", "-o", "Dpkg::Use-Pty=0"}
		return Manager{"apt-get", slices.Concat(apt, []string{"install", "--allow-downgrades"}), append(apt, "remove")}, err
	case packages == artifact.RPM && c.succeeds(ctx, "rpm", "--version"):
		manager := Manager{"rpm", []string{"rpm", "--upgrade", "--oldpackage", "--verbose"}, []string{"rpm", "--erase"}}
		if c.succeeds(ctx, "sh", "-c", "command -v dnf") {
			dnf := []string{"dnf", "--assumeyes", "--releasever=1", "--disablerepo=*", "--nogpgcheck"}
			manager = Manager{"dnf", slices.Concat(dnf, []string{"install", "--allowerasing"}), append(dnf, "remove")}
		}
		if c.succeeds(ctx, "rpm", "--query", "--whatprovides", "/bin/sh") {
			return manager, nil
		}
		// Debian's rpm keeps its database under $HOME, which a service does not have.
		if err := c.WriteFile(ctx, "/etc/rpm/macros.sandbox", 0o644, strings.NewReader("%_dbpath /var/lib/sandbox-rpm\n")); err != nil {
			return Manager{}, err
		}
		return manager, c.Provide(ctx, "sandbox-base", baseCapabilities...)
	}
	if err := ctx.Err(); err != nil {
		return Manager{}, err
	}
	return Manager{}, fmt.Errorf("the root has no package manager for %s files", packages)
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
