package system

import (
	"slices"
	"strings"
)

// debianFiles lie too deep for the tables. Every release of Debian and Ubuntu has them.
var debianFiles = map[string]string{
	"bash":           "/etc/skel/.bashrc /etc/skel/.profile /etc/skel/.bash_logout",
	"base-files":     "/etc/dpkg/origins/debian",
	"dpkg":           "/etc/dpkg/dpkg.cfg /etc/cron.daily/dpkg /etc/logrotate.d/dpkg /etc/logrotate.d/alternatives",
	"apt":            "/etc/apt/apt.conf.d/01autoremove /etc/cron.daily/apt-compat /etc/logrotate.d/apt",
	"libc-bin":       "/etc/ld.so.conf.d/libc.conf",
	"libpam-runtime": "/etc/pam.d/other",
	"libpam-modules": `/etc/security/limits.conf /etc/security/access.conf /etc/security/group.conf
		/etc/security/pam_env.conf /etc/security/time.conf /etc/security/namespace.conf`,
	"passwd":     "/etc/default/useradd /etc/pam.d/passwd /etc/pam.d/chsh /etc/pam.d/chfn",
	"util-linux": "/etc/pam.d/runuser /etc/pam.d/runuser-l",
}

var redHatFiles = map[string]string{
	"bash":  "/etc/skel/.bashrc /etc/skel/.bash_profile /etc/skel/.bash_logout",
	"glibc": "/etc/ld.so.conf",
	"setup": `/etc/profile /etc/bashrc /etc/hosts /etc/passwd /etc/group /etc/shells /etc/services /etc/inputrc
		/etc/environment`,
}

func (r OSRelease) followsRedHat() bool { return r.Family == "el" || r.Family == "amazonlinux" }

// BaseSettings gives the package that owns each file of settings which every machine has and no table records.
func (r OSRelease) BaseSettings() map[string]string {
	var files map[string]string
	if r.System == Dpkg {
		files = debianFiles
	} else if r.followsRedHat() {
		files = redHatFiles
	}
	owners := map[string]string{}
	for owner, names := range files {
		for name := range strings.FieldsSeq(names) {
			owners[name] = owner
		}
	}
	return owners
}

// DirLink is a path that looks like a directory, and is a package's link to one.
type DirLink struct {
	Path, Target, Owner string
	// BroughtBy, if set, means that a machine has the link only once one of these names is installed.
	BroughtBy []string
}

// DirLinks lists those with which an rpm can conflict.
func (r OSRelease) DirLinks() []DirLink {
	if !r.followsRedHat() {
		return nil
	}
	initDir := DirLink{Path: "/etc/init.d", Target: "/etc/rc.d/init.d", Owner: "chkconfig"}
	if !slices.Contains([]string{"el-7", "el-8", "amazonlinux-2"}, r.Name) {
		initDir.BroughtBy = strings.Fields("chkconfig /sbin/chkconfig /usr/sbin/chkconfig initscripts /etc/init.d")
	}
	return []DirLink{
		initDir,
		{Path: "/var/run", Target: "/run", Owner: "filesystem"},
		{Path: "/var/mail", Target: "/var/spool/mail", Owner: "filesystem"},
	}
}
