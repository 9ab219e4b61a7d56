package scriptlet

import (
	"path"
	"slices"
	"strings"
)

// sharedDirs are the directories that hold the files of many packages, or of users.
var sharedDirs = strings.Fields(`
	/ /bin /boot /dev /etc /home /lib /lib64 /media /mnt /opt /proc /root /run /sbin /srv /sys /tmp /usr /var
	/etc/apt /etc/apt/sources.list.d /etc/cron.d /etc/default /etc/init.d /etc/ld.so.conf.d /etc/logrotate.d /etc/opt
	/etc/pam.d /etc/pki /etc/profile.d /etc/ssl /etc/sudoers.d /etc/sysconfig /etc/systemd /etc/systemd/system /etc/yum.repos.d
	/lib/systemd /lib/systemd/system /usr/lib/systemd /usr/lib/systemd/system
	/usr/bin /usr/include /usr/lib /usr/lib64 /usr/libexec /usr/sbin /usr/share /usr/share/applications /usr/share/doc
	/usr/share/icons /usr/share/man /usr/src
	/usr/local /usr/local/bin /usr/local/etc /usr/local/include /usr/local/lib /usr/local/libexec /usr/local/opt
	/usr/local/sbin /usr/local/share /usr/local/var /opt/homebrew /opt/local
	/var/cache /var/db /var/lib /var/lock /var/log /var/mail /var/opt /var/run /var/spool /var/tmp /var/www
	/Applications /Applications/Utilities /Library /Library/Caches /Library/Extensions /Library/Frameworks /Library/LaunchAgents
	/Library/LaunchDaemons /Library/Logs /Library/Preferences /Library/PrivilegedHelperTools /System /Users /Users/Shared /Volumes
`)

// Shared reports whether a directory belongs to the system rather than to one product.
func Shared(dir string) bool {
	dir = Public(path.Clean(dir))
	return slices.Contains(sharedDirs, dir) || dir == "/Library/Application Support"
}

// Public drops the "/private" that macOS keeps /etc, /var and /tmp under.
func Public(name string) string {
	if rest, found := strings.CutPrefix(name, "/private/"); found {
		return "/" + rest
	}
	return name
}
