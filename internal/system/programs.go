package system

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// everywhere holds the POSIX tools that all three kinds of system have.
const everywhere = `sh bash [ awk basename cat chgrp chmod chown chroot cksum comm cp csplit cut date dd df dirname du echo
	egrep env expand expr false fgrep fmt fold grep groups head id install join link ln logname ls mkdir mkfifo mknod mktemp mv nice
	nl nohup od paste pathchk pr printenv printf pwd readlink rm rmdir sed seq sleep sort split stat stty sum sync tail tee test
	touch tr true tsort tty uname unexpand uniq unlink users wc who whoami yes base64 `

const gnuCoreutils = `arch b2sum base32 dir dircolors factor hostid md5sum nproc numfmt realpath sha1sum sha224sum sha256sum
	sha384sum sha512sum shred shuf stdbuf tac timeout truncate getconf getent iconv ldconfig ldd locale localedef `

// basePrograms are those that a package may use without declaring them: Debian's
// Essential set, what rpm itself depends on, and what macOS comes with.
var basePrograms = map[artifact.Format][]string{
	artifact.Deb: strings.Fields(everywhere + gnuCoreutils + `dash perl find xargs cmp diff diff3 sdiff tar gzip gunzip zcat zgrep
		hostname which run-parts savelog ischroot add-shell remove-shell tput clear reset tset su runuser login nologin flock getopt
		logger mountpoint setsid setpriv ionice chrt taskset prlimit nsenter unshare findmnt lsblk lscpu blkid dmesg more rev
		start-stop-daemon update-alternatives update-rc.d invoke-rc.d service deb-systemd-helper deb-systemd-invoke pidof killall5
		dpkg dpkg-deb dpkg-divert dpkg-maintscript-helper dpkg-query dpkg-realpath dpkg-split dpkg-statoverride dpkg-trigger`),
	artifact.RPM: strings.Fields(everywhere + gnuCoreutils + `rpm gawk alternatives update-alternatives`),
	artifact.Pkg: strings.Fields(everywhere + `zsh ksh csh tcsh dash perl ruby tclsh expect osascript find xargs cmp diff tar gzip gunzip
		bzip2 zip unzip cpio pax ditto rsync curl openssl file hostname which kill killall pkill pgrep ps lsof su sudo logger getconf
		iconv locale tput clear arch md5 shasum uuidgen launchctl pkgutil installer defaults plutil dscl dseditgroup dscacheutil
		sysadminctl sysctl sw_vers system_profiler scutil security codesign spctl xattr chflags open diskutil hdiutil mount umount
		networksetup ifconfig ioreg kextload kextunload kextstat mdfind mdimport softwareupdate sqlite3 syslog log caffeinate pmset
		profiles systemextensionsctl ssh nc bc more less lockf shlock`),
}

var programDirs = []string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}

// BaseProgram reports whether every system that installs a format has a
// program, given by bare name or absolute path. For a tree, any system will do.
func BaseProgram(format artifact.Format, program string) bool {
	if !format.Installable() {
		return BaseProgram(artifact.Deb, program) || BaseProgram(artifact.RPM, program) || BaseProgram(artifact.Pkg, program)
	}
	if format == artifact.Pkg && program == "/usr/libexec/PlistBuddy" {
		return true
	}
	onPath := !strings.Contains(program, "/") || slices.Contains(programDirs, path.Dir(program))
	return onPath && slices.Contains(basePrograms[format], path.Base(program))
}
