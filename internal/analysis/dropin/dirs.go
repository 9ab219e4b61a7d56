package dropin

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

var dirs = sync.OnceValue(func() []*Dir { return slices.Concat(schedulers(), launchers(), settings()) })

func mention(kind Kind, pattern string) Mention {
	return Mention{Kind: kind, Pattern: regexp.MustCompile(pattern)}
}

func (m Mention) unless(pattern string) Mention {
	m.Unless = regexp.MustCompile("(?m)" + pattern)
	return m
}

func (m Mention) in(dirs ...string) Mention {
	m.SearchPath = dirs
	return m
}

// bothRoots gives a directory in the vendor's place and in the administrator's.
func bothRoots(names string) (paths []string) {
	for name := range strings.FieldsSeq(names) {
		paths = append(paths, "/etc/"+name, "/usr/lib/"+name)
	}
	return paths
}

// schedule matches the start of a line of a system crontab, up to the user.
const schedule = `^(?:@[a-z]+|[*0-9]\S*(?:\s+\S+){4})\s+`

func schedulers() []*Dir {
	periodic := strings.Fields("/etc/cron.hourly /etc/cron.daily /etc/cron.weekly /etc/cron.monthly")
	return []*Dir{
		{
			Paths: []string{"/etc/cron.d"}, Tool: "cron", Forbidden: 0o022, RootOwned: true, FinalNewline: true,
			Refuses: regexp.MustCompile(`(?m)` + strings.ReplaceAll(schedule, `\s`, `[ \t]`) + `(/\S*|\S+[ \t]*$)`),
			Because: "a line has no user between its schedule and its command",
			Mentions: []Mention{
				mention(User, schedule+`([^/\s]+)\s+\S`),
				mention(Shell, schedule+`[^/\s]+\s+([^%]+)`).unless(`^\s*PATH\s*=`),
				mention(Program, schedule+`[^/\s]+\s+(/[^\s;|&<>]+)`),
			},
		},
		{Paths: []string{"/etc/cron.d"}, Tool: "cron", Only: artifact.Deb, PlainNames: true},
		{Paths: []string{"/etc/cron.d"}, Tool: "cronie", Only: artifact.RPM, Forbidden: 0o111},
		{Paths: periodic, Tool: "run-parts", Required: 0o100},
		{
			Paths: append(strings.Fields(`/etc/network/if-*.d /etc/kernel/postinst.d /etc/kernel/postrm.d`), periodic...),
			Tool:  "run-parts", Only: artifact.Deb, PlainNames: true,
		},
		{
			Paths: strings.Fields("/etc/network/if-*.d /etc/kernel/postinst.d /etc/kernel/postrm.d /etc/update-motd.d"),
			Tool:  "run-parts", Required: 0o100,
		},
		{
			Paths: []string{"/etc/logrotate.d"}, Tool: "logrotate", Forbidden: 0o022, RootOwned: true,
			Mentions: []Mention{
				mention(User, `^(?:su|create\s+[0-7]+)\s+([\w-]+)(?:\s+[\w-]+)?$`),
				mention(Group, `^(?:su|create\s+[0-7]+)\s+[\w-]+\s+([\w-]+)$`),
			},
		},
		{
			Paths: bothRoots("NetworkManager/dispatcher.d"), Tool: "NetworkManager",
			Required: 0o100, Forbidden: 0o022, RootOwned: true,
		},
	}
}

func launchers() []*Dir {
	return []*Dir{
		{
			Paths: strings.Fields("/usr/share/applications /usr/local/share/applications /etc/xdg/autostart"),
			Tool:  "the desktop", Suffixes: []string{".desktop", ".list", ".cache"}, Required: 0o004,
			Mentions: []Mention{
				// TryExec hides the entry until another package brings the program.
				mention(Program, `^Exec\s*=\s*(.+)`).
					unless(`^(TryExec\s*=\s*(/usr/s?bin/)?[^/]+$|Hidden\s*=\s*true|DBusActivatable\s*=\s*true)`),
				mention(File, `^Path\s*=\s*(/.+)`),
			},
		},
		{
			Paths: strings.Fields("/usr/share/dbus-1/services /usr/share/dbus-1/system-services"),
			Tool:  "D-Bus", Suffixes: []string{".service"},
			Mentions: []Mention{mention(Program, `^Exec\s*=\s*(.+)`).unless(`^SystemdService\s*=`)},
		},
		{
			Paths: []string{"/usr/share/dbus-1/system-services"}, Tool: "D-Bus",
			Mentions: []Mention{
				// A unit whose name starts with "dbus-" is an alias, which exists only while the service is enabled.
				mention(Unit, `^SystemdService\s*=\s*(\S+)`).unless(`^SystemdService\s*=\s*dbus-`),
				mention(User, `^User\s*=\s*(\S+)`).unless(`^SystemdService\s*=`),
			},
		},
		{
			Paths: bothRoots("udev/rules.d"), Tool: "udev", Suffixes: []string{".rules"},
			Mentions: []Mention{
				mention(Program, `\b(?:RUN(?:\{program\})?\s*[+:]?=|PROGRAM\s*==?|IMPORT\{program\}\s*=)\s*"([^"]+)"`).
					unless(`\bTEST\s*[=!]=\s*"/`).in("/usr/lib/udev"),
			},
		},
		{
			Paths: strings.Fields(`/etc/opt/chrome/native-messaging-hosts /etc/chromium/native-messaging-hosts
				/usr/lib*/mozilla/native-messaging-hosts /Library/Google/Chrome/NativeMessagingHosts`),
			Tool: "the browser", Mentions: []Mention{mention(File, `"path"\s*:\s*"(/[^"\\]+)"`)},
		},
	}
}

func settings() []*Dir {
	conf := []string{".conf"}
	return []*Dir{
		{Paths: []string{"/etc/sudoers.d"}, Tool: "sudo", NoDots: true, Forbidden: 0o002, RootOwned: true},
		{Paths: []string{"/etc/profile.d"}, Tool: "a login shell", Suffixes: strings.Fields(".sh .csh .zsh .fish .local")},
		{Paths: []string{"/etc/ld.so.conf.d"}, Tool: "ldconfig", Suffixes: conf},
		{Paths: bothRoots("modprobe.d"), Tool: "modprobe", Suffixes: conf},
		{Paths: []string{"/etc/security/limits.d"}, Tool: "pam_limits", Suffixes: conf},
		{Paths: []string{"/etc/rsyslog.d"}, Tool: "rsyslog", Suffixes: conf},
		{Paths: strings.Fields("/etc/ssh/ssh_config.d /etc/ssh/sshd_config.d"), Tool: "OpenSSH", Suffixes: conf},
		{Paths: strings.Fields("/etc/dbus-1/system.d /usr/share/dbus-1/system.d"), Tool: "D-Bus", Suffixes: conf},
		{
			Paths: strings.Fields("/etc/polkit-1/rules.d /usr/share/polkit-1/rules.d"),
			Tool:  "polkit", Suffixes: []string{".rules"},
		},
		{Paths: []string{"/usr/share/polkit-1/actions"}, Tool: "polkit", Suffixes: []string{".policy", ".choice"}},
		{Paths: []string{"/usr/local/share/ca-certificates"}, Tool: "update-ca-certificates", Suffixes: []string{".crt"}},
		{
			Paths: bothRoots("sysctl.d modules-load.d sysusers.d tmpfiles.d binfmt.d systemd/system/*.d systemd/*.conf.d"),
			Tool:  "systemd", Suffixes: conf,
		},
		{
			Paths: bothRoots("tmpfiles.d"), Tool: "systemd-tmpfiles",
			Mentions: []Mention{
				mention(User, `^[dDfF]\+?\s+\S+\s+\S+\s+(\w[\w-]*)`),
				mention(Group, `^[dDfF]\+?\s+\S+\s+\S+\s+\S+\s+(\w[\w-]*)`),
			},
		},
		{
			Paths: bothRoots("systemd/system"), Tool: "systemd",
			Suffixes: strings.Fields(".service .socket .timer .path .target .mount .automount .swap .slice .device .scope"),
		},
		{
			Paths: strings.Fields(`/etc/systemd /usr/lib/systemd /usr/lib64/systemd/system
				/usr/lib/*-linux-gnu*/systemd/system`),
			Tool: "systemd", Refuses: regexp.MustCompile(`(?m)^\[(Service|Timer|Socket)\]`),
			Because: "units belong in /usr/lib/systemd/system",
		},
		{
			Paths: []string{"/etc/apt/sources.list.d"}, Tool: "apt", Suffixes: []string{".list", ".sources"},
			Mentions: []Mention{mention(File, `(?i)signed-by[=:]\s*(/[^\s\],]+)`).unless(`^Enabled:\s*no`)},
		},
		{Paths: []string{"/etc/apt/trusted.gpg.d"}, Tool: "apt", Suffixes: []string{".gpg", ".asc"}, Required: 0o004},
		{
			Paths: []string{"/etc/yum.repos.d"}, Tool: "dnf", Suffixes: []string{".repo"},
			Mentions: []Mention{mention(File, `^gpgkey\s*=\s*file://(/[^\s$]+)$`).unless(`^(enabled|gpgcheck)\s*=\s*0`)},
		},
		{
			Paths: strings.Fields("/Library/LaunchDaemons /Library/LaunchAgents"),
			Tool:  "launchd", Suffixes: []string{".plist"},
		},
	}
}
