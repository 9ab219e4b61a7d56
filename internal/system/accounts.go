package system

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// baseAccounts are the users and groups of Debian's base-passwd, of the setup
// package of rpm systems, and of macOS, with those that systemd adds.
var baseAccounts = map[artifact.Format][]string{
	artifact.Deb: strings.Fields(`
		root daemon bin sys sync games man lp mail news uucp proxy www-data backup list irc _apt nobody nogroup
		adm tty disk kmem dialout fax voice cdrom floppy tape sudo audio dip operator src shadow utmp video sasl plugdev
		staff users input kvm render systemd-journal systemd-network
	`),
	artifact.RPM: strings.Fields(`
		root bin daemon adm lp sync shutdown halt mail operator games ftp nobody sys tty disk mem kmem wheel cdrom man
		dialout floppy tape video lock audio users utmp input kvm render systemd-journal
	`),
	artifact.Pkg: strings.Fields(`
		root daemon nobody nogroup wheel admin staff everyone kmem sys tty operator mail bin
		_www _lp _mysql _postfix _sshd _spotlight _unknown _uucp _developer _windowserver
	`),
}

// BaseAccount reports whether every system that installs a format has a user or group of this name.
func BaseAccount(format artifact.Format, name string) bool {
	return slices.Contains(baseAccounts[format], name)
}
