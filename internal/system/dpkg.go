package system

import (
	"regexp"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// Dpkg is the package system of Debian and Ubuntu.
var Dpkg = &PackageSystem{
	Format: artifact.Deb, Manager: "dpkg", OS: Linux,
	Names: regexp.MustCompile(`^[a-z0-9][a-z0-9_+.-]*$`),
	ArchNames: map[string]artifact.Arch{
		"i386": "386", "armel": "arm5", "armhf": "arm7",
		"mipsel": "mipsle", "mips64el": "mips64le", "ppc64el": "ppc64le",
	},
	ArchVariants: map[string]artifact.Arch{"powerpc": "ppc"},
	Versions:     version.Dpkg,

	Relations: RelationSyntax{
		Supported:        true,
		Names:            regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9+._-]*(:[a-z0-9-]+)?$`),
		BracketsVersions: true,
		NoBooleans:       true,
		NoAlternatives:   []artifact.RelationKind{artifact.Conflicts},
		ExactProvides:    true,
	},

	// The calls follow chapter 6 of Debian Policy.
	Scripts: ScriptProtocol{
		Names: map[artifact.ScriptKind]string{
			artifact.PreInstall: "preinst", artifact.PostInstall: "postinst",
			artifact.PreRemove: "prerm", artifact.PostRemove: "postrm",
		},
		Calls: map[Event][]Call{
			Install: {
				call(artifact.PreInstall, BeforeUnpack, "install"),
				call(artifact.PostInstall, Unpacked, "configure", ""),
			},
			Upgrade: {
				call(artifact.PreRemove, BeforeUnpack, "upgrade", OtherVersion),
				call(artifact.PreInstall, BeforeUnpack, "upgrade", OtherVersion, OwnVersion),
				call(artifact.PostRemove, Unpacked, "upgrade", OtherVersion),
				call(artifact.PostInstall, Unpacked, "configure", OtherVersion),
			},
			Remove: {call(artifact.PreRemove, Unpacked, "remove"), call(artifact.PostRemove, Removed, "remove")},
			Purge:  {call(artifact.PostRemove, Removed, "purge")},
			Reinstall: {
				call(artifact.PreInstall, BeforeUnpack, "install", OwnVersion, OwnVersion),
				call(artifact.PostInstall, Unpacked, "configure", OwnVersion),
			},
			Triggered: {call(artifact.PostInstall, Unpacked, "triggered", Something)},
			Abort: {
				call(artifact.PostRemove, BeforeUnpack, "abort-upgrade", OtherVersion, OwnVersion),
				call(artifact.PostInstall, Unpacked, "abort-upgrade", OtherVersion),
			},
		},
		FirstArgument: ActionWord,
		RareActions:   []string{"triggered", "failed-upgrade", "abort-*"},
		Env: map[string]string{
			"PWD": "/", "DEBIAN_FRONTEND": "noninteractive",
			"DPKG_ROOT": "", "DPKG_ADMINDIR": "/var/lib/dpkg", "DPKG_RUNNING_VERSION": Something,
			"DPKG_MAINTSCRIPT_PACKAGE": PackageName, "DPKG_MAINTSCRIPT_PACKAGE_REFCOUNT": "1",
			"DPKG_MAINTSCRIPT_NAME": ScriptName, "DPKG_MAINTSCRIPT_ARCH": Something,
		},
		Launch: ExecOrShell,
		Retry:  "failed-upgrade", UnpacksEarly: true, OwnAdduser: true,
		Changers: map[string]string{
			"apt": "install remove purge upgrade", "apt-get": "install remove purge upgrade autoremove",
			"dpkg": "-i --install -r --remove -P --purge --configure",
		},
		RootVariable: "DPKG_ROOT",
		Debconf:      true,
		Sysusers:     artifact.PostInstall,
	},

	Unpacking: Unpacking{
		RefusedCodecs:           []artifact.Codec{artifact.PBZX},
		RefusedControlCodecs:    []artifact.Codec{artifact.Bzip2, artifact.LZMA},
		FirstStreamOnly:         []artifact.Codec{artifact.Zstd, artifact.XZ},
		Directories:             KeepsDirectory,
		Conffiles:               KeepsEdits,
		ConffilesOutliveRemoval: true,
		TypeChange: TypeChange{
			Outcome: "dpkg keeps the old kind, so upgraded machines end up with other files than new ones.",
			Remedy: "Call `dpkg-maintscript-helper dir_to_symlink` or `symlink_to_dir` " +
				"from preinst, postinst and postrm, or use a new path.",
			Certain: true,
		},
	},

	// The programs are Debian's Essential set, and the accounts are those of base-passwd and systemd.
	Base: Base{
		Shell: "dash", LibcPackage: "libc6", Multiarch: true, Indexed: true, CXXPackage: "libstdc++6",
		ForeignNames: strings.Fields(`glibc glibc-common libgcc libstdc++ zlib shadow-utils procps-ng iproute cronie
			openssl-libs systemd-libs systemd-units xz-libs bzip2-libs ncurses-libs krb5-libs sqlite-libs libcurl
			libcap libuuid libffi libselinux libxcrypt-compat openssh-clients initscripts-service chkconfig
			policycoreutils-python alsa-lib gtk3 nss glib2 openssl-devel zlib-devel glibc-devel kernel-devel gcc-c++`),
		Programs: strings.Fields(posixPrograms + gnuPrograms + `
			dash perl find xargs cmp diff diff3 sdiff tar gzip gunzip zcat zgrep hostname which run-parts
			savelog ischroot add-shell remove-shell tput clear reset tset su runuser login nologin flock getopt
			logger mountpoint setsid setpriv ionice chrt taskset prlimit nsenter unshare findmnt lsblk lscpu
			blkid dmesg more rev start-stop-daemon update-alternatives update-rc.d invoke-rc.d service
			deb-systemd-helper deb-systemd-invoke pidof killall5 dpkg dpkg-deb dpkg-divert
			dpkg-maintscript-helper dpkg-query dpkg-realpath dpkg-split dpkg-statoverride dpkg-trigger`),
		BootedPrograms: strings.Fields(bootedLinuxPrograms),
		Accounts: strings.Fields(`
			root daemon bin sys sync games man lp mail news uucp proxy www-data backup list irc _apt nobody
			nogroup adm tty disk kmem dialout fax voice cdrom floppy tape sudo audio dip operator src shadow
			utmp video sasl plugdev staff users input kvm render systemd-journal systemd-network`),
		Ungrouped:       []string{"nobody", "sync", "_apt"},
		AccountTools:    []string{"passwd"},
		CapabilityTools: []string{"libcap2-bin"},
		ServiceHelpers:  []string{"deb-systemd-helper", "deb-systemd-invoke", "invoke-rc.d", "update-rc.d"},
		Markers:         map[string]bool{"/etc/debian_version": true, "/etc/redhat-release": false},
	},
}
