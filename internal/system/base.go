package system

import (
	"path"
	"slices"
	"strings"
)

// Base is what every machine of a package system has, and so what a package may use without declaring it.
type Base struct {
	// Shell is what /bin/sh is: "dash" or "bash".
	Shell string
	// LibcPackage names the package of the C library, if it is in one.
	LibcPackage string
	// CXXPackage is that of libstdc++, whose version is GCC's.
	CXXPackage string
	// ForeignNames are common names of the other family's packages, which nothing here has or provides.
	ForeignNames []string
	// Multiarch and Lib64 say where libraries lie: in /usr/lib/TRIPLET, or in /usr/lib64.
	Multiarch, Lib64 bool

	// Indexed is set if its packages have the names of those in package index.
	Indexed bool
	// Counterparts, otherwise, gives Debian's names for those of its packages that hold much the same.
	Counterparts map[string][]string

	// Programs are in even the smallest container: on PATH, unless given by a path.
	Programs []string
	// BootedPrograms are on every machine that boots, beyond those.
	BootedPrograms []string
	// InterpretersInBin, where /bin is not /usr/bin, lists the interpreters in the first.
	InterpretersInBin []string
	// Accounts are the names of users and groups.
	Accounts []string
	// Ungrouped are the users among those that have no group of their name.
	Ungrouped []string

	// These are what a package must depend on for find, grep, sed and the like; to
	// create accounts; and to set file capabilities that it cannot record.
	// Each is empty where nothing is needed.
	TextTools, AccountTools, CapabilityTools []string
	// MayBeOSTree is set if some of the machines are images that rpm-ostree or bootc manages.
	MayBeOSTree bool

	// ServiceHelpers are always there, and InitHelpers wherever the service manager is installed.
	ServiceHelpers, InitHelpers []string
	// Markers are the files by which scripts tell systems apart, and whether each exists.
	Markers map[string]bool
}

// posixPrograms are on all three kinds of system.
const posixPrograms = `
	sh bash [ awk basename cat chgrp chmod chown chroot cksum comm cp csplit cut date dd df dirname du echo
	egrep env expand expr false fgrep fmt fold grep groups head id install join link ln logname ls mkdir mkfifo
	mknod mktemp mv nice nl nohup od paste pathchk pr printenv printf pwd readlink rm rmdir sed seq sleep sort
	split stat stty sum sync tail tee test touch tr true tsort tty uname unexpand uniq unlink users wc who
	whoami yes base64 `

// gnuPrograms come with GNU's coreutils and libc.
const gnuPrograms = `
	arch b2sum base32 dir dircolors factor hostid md5sum nproc numfmt realpath sha1sum sha224sum sha256sum
	sha384sum sha512sum shred shuf stdbuf tac timeout truncate getconf getent iconv ldconfig ldd locale
	localedef `

// bootedLinuxPrograms are on every Linux machine that boots with systemd.
const bootedLinuxPrograms = `
	agetty cmp diff find flock fstrim groupadd gzip journalctl kill logger modprobe mount runuser setpriv setsid
	su swapoff swapon sysctl systemctl systemd-inhibit systemd-notify systemd-run systemd-sysusers
	systemd-tmpfiles udevadm umount useradd userdel usermod groupdel xargs `

var programDirs = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}

// IsProgramDir reports whether distributions put commands in a directory.
func IsProgramDir(dir string) bool { return slices.Contains(programDirs, dir) }

// HasProgram reports whether every machine has a program, given by bare name or absolute path.
func (b Base) HasProgram(program string) bool {
	if strings.Contains(program, "/") && slices.Contains(programDirs, path.Dir(program)) {
		program = path.Base(program)
	}
	return slices.Contains(b.Programs, program)
}

// HasInterpreter is HasProgram for a "#!" line, whose path must be exact.
func (b Base) HasInterpreter(program string) bool {
	dir, name := path.Split(program)
	misplaced := b.InterpretersInBin != nil && dir != "" && (dir == "/bin/") != slices.Contains(b.InterpretersInBin, name)
	return !misplaced && b.HasProgram(program)
}

// HasWhenBooted is HasProgram for a whole machine rather than the smallest container.
func (b Base) HasWhenBooted(name string) bool {
	return b.HasProgram(name) || slices.Contains(b.BootedPrograms, name)
}

// HasAccount reports whether every machine has a user or group of this name.
func (b Base) HasAccount(name string) bool { return slices.Contains(b.Accounts, name) }
