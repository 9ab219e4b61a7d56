package system

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// bootedPrograms are on every Linux machine that boots with systemd, beyond the base.
var bootedPrograms = strings.Fields(`
	agetty cmp diff find flock fstrim groupadd gzip journalctl kill logger modprobe mount runuser setpriv setsid su swapoff swapon
	sysctl systemctl systemd-inhibit systemd-notify systemd-run systemd-sysusers systemd-tmpfiles udevadm umount useradd xargs
`)

// HostProgram is BaseProgram for a whole machine rather than the smallest container.
func HostProgram(format artifact.Format, name string) bool {
	return BaseProgram(format, name) || format != artifact.Pkg && slices.Contains(bootedPrograms, name) ||
		format == artifact.RPM && (name == "curl" || name == "gpg")
}

// providers names the packages of the tools that scripts often assume and minimal systems lack.
var providers = map[string][]string{
	"adduser": {"adduser", "shadow-utils"}, "addgroup": {"adduser"},
	"brew": {"brew"}, "chkconfig": {"chkconfig"}, "crontab": {"cron", "cronie"}, "curl": {"curl"},
	"flock": {"util-linux"}, "gcc": {"gcc", "build-essential"}, "getent": {"glibc"}, "git": {"git"}, "gpg": {"gpg", "gnupg"},
	"hostname": {"hostname"}, "java": {"jre", "jdk", "java"}, "jq": {"jq"}, "killall": {"psmisc"},
	"lsb_release": {"lsb"}, "lsof": {"lsof"}, "make": {"make", "build-essential", "dkms"}, "netstat": {"net-tools"},
	"node": {"nodejs"}, "npm": {"npm", "nodejs"}, "openssl": {"openssl", "ssl-cert", "ca-certificates"}, "perl": {"perl"},
	"pgrep": {"procps"}, "pkill": {"procps"}, "ps": {"procps"},
	"pip": {"pip"}, "pip3": {"pip"}, "python": {"python"}, "python2": {"python2"}, "python3": {"python3"},
	"rsync": {"rsync"}, "ruby": {"ruby"}, "semanage": {"policycoreutils"}, "setcap": {"libcap2-bin", "libcap"},
	"sudo": {"sudo"}, "systemctl": {"systemd"}, "timeout": {"coreutils"}, "ucf": {"ucf"}, "unzip": {"unzip"},
	"update-ca-certificates": {"ca-certificates"}, "useradd": {"shadow-utils"}, "wget": {"wget"},
}

// Providers lists parts of the names of packages that bring a program with
// them. It is empty for a base program, and for one that is not known here.
func Providers(format artifact.Format, program string) []string {
	if HostProgram(format, program) {
		return nil
	}
	return providers[program]
}
