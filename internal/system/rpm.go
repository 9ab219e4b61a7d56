package system

import (
	"cmp"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// RPM is the package system of Enterprise Linux, Amazon Linux and SUSE.
var RPM = &PackageSystem{
	Format: artifact.RPM, Manager: "rpm", OS: Linux,
	ArchNames: map[string]artifact.Arch{
		"noarch": artifact.All, "x86_64": artifact.AMD64, "aarch64": artifact.ARM64, "i386": "386", "i686": "386",
		"armv5tel": "arm5", "armv6hl": "arm6", "armv7hl": "arm7",
		"loongarch64": "loong64", "mipsel": "mipsle", "mips64el": "mips64le",
	},
	ArchVariants: map[string]artifact.Arch{
		"x86_64_v2": artifact.AMD64, "x86_64_v3": artifact.AMD64, "x86_64_v4": artifact.AMD64,
		"i486": "386", "i586": "386", "armv6l": "arm", "armv7l": "arm",
	},
	Versions: version.RPM,

	Relations: RelationSyntax{
		ReleaseOptional: true,
		Supported:       true, RefusedSuffixes: []string{":any", ":native"}, ProvidesSonames: true,
	},

	// The calls follow rpm-scriptlets(7). The count that the transaction
	// scripts get on an upgrade differs between releases of rpm.
	Scripts: ScriptProtocol{
		Names: map[artifact.ScriptKind]string{
			artifact.PreInstall: "%pre", artifact.PostInstall: "%post",
			artifact.PreRemove: "%preun", artifact.PostRemove: "%postun",
			artifact.RPMPreTrans: "%pretrans", artifact.RPMPostTrans: "%posttrans",
			artifact.RPMVerify: "%verify", artifact.RPMTrigger: "%trigger",
		},
		Calls: map[Event][]Call{
			Install: {
				call(artifact.RPMPreTrans, BeforeUnpack, "1"),
				call(artifact.PreInstall, BeforeUnpack, "1"),
				call(artifact.PostInstall, Unpacked, "1"),
				call(artifact.RPMPostTrans, Unpacked, "1"),
			},
			Upgrade: {
				call(artifact.RPMPreTrans, BeforeUnpack, Something),
				call(artifact.PreInstall, BeforeUnpack, "2"),
				call(artifact.PostInstall, Unpacked, "2"),
				call(artifact.PreRemove, Unpacked, "1"),
				call(artifact.PostRemove, Unpacked, "1"),
				call(artifact.RPMPostTrans, Unpacked, Something),
			},
			Remove: {call(artifact.PreRemove, Unpacked, "0"), call(artifact.PostRemove, Removed, "0")},
		},
		FirstArgument: InstallCount,
		Env:           map[string]string{"PWD": "/", "PATH": "/sbin:/bin:/usr/sbin:/usr/bin"},
		Launch:        NamedInterpreter,
		Changers: map[string]string{
			"rpm": "-i -ivh -U -Uvh -e --install --upgrade --erase --import", "zypper": "install in",
			"yum": "install remove erase", "dnf": "install remove upgrade",
		},
		Sysusers: artifact.PreInstall,
	},

	Unpacking: Unpacking{
		RefusedCodecs:   []artifact.Codec{artifact.PBZX},
		FirstStreamOnly: []artifact.Codec{artifact.XZ},
		Directories:     RefusesMismatch,
		Conffiles:       MovesEditsAside,
		TypeChange: TypeChange{
			Outcome: "rpm refuses the upgrade as a file conflict, or writes through the old link.",
			Remedy:  "Move the old one aside in %pretrans, or use a new path.",
			Certain: true, ToFile: true,
			// rpm looks for conflicts before any other script has run.
			OnlyScript: artifact.RPMPreTrans,
		},
		Ghosts: true, SharesEqualFiles: true,
		// glibc's own file triggers do it.
		RunsLdconfig: true,
	},

	// The programs are what rpm itself depends on, and the accounts are those of setup and systemd.
	Base: Base{
		Shell: "bash", LibcPackage: "glibc", Lib64: true, Counterparts: counterparts(rpmCounterparts),
		CXXPackage: "libstdc++",
		ForeignNames: strings.Fields(`libc6 libc-bin libc6-dev zlib1g zlib1g-dev libssl-dev libcap2-bin adduser lsb-base
			init-system-helpers debianutils xz-utils openssh-client build-essential default-jre default-jre-headless`),
		Programs:       strings.Fields(posixPrograms + gnuPrograms + `rpm gawk alternatives update-alternatives`),
		BootedPrograms: strings.Fields(bootedLinuxPrograms + `curl gpg`),
		Accounts: strings.Fields(`
			root bin daemon adm lp sync shutdown halt mail operator games ftp nobody sys tty disk mem kmem wheel
			cdrom man dialout floppy tape video lock audio users utmp input kvm render systemd-journal`),
		TextTools:    []string{"coreutils", "findutils", "grep", "sed"},
		AccountTools: []string{"/usr/sbin/useradd", "/usr/sbin/groupadd"},
		MayBeOSTree:  true,
		InitHelpers:  []string{"systemd-update-helper"},
		Markers:      map[string]bool{"/etc/debian_version": false, "/etc/lsb-release": false},
	},
}

// rpmCounterparts stands in for a table, as no rpm distribution's index is built in. Each word is a
// package that products often require, then after "=" Debian's for the same files, if it is named otherwise.
// Where Debian has no such package, its programs are given.
const rpmCounterparts = `
	bash coreutils findutils grep sed gawk tar gzip bzip2 unzip zip diffutils hostname curl wget rsync sudo jq
	logrotate psmisc lsof net-tools openssl ca-certificates tzdata make kmod acl
	glibc=libc6,libc-bin glibc-common=libc-bin libgcc=libgcc-s1 libstdc++=libstdc++6 zlib=zlib1g
	filesystem=base-files setup=base-passwd which=debianutils xz=xz-utils util-linux=util-linux,mount,bsdutils
	shadow-utils=passwd,adduser procps-ng=procps iproute=iproute2 cronie=cron libcap=libcap2,libcap2-bin
	systemd=systemd,systemd-sysv systemd-units=systemd systemd-libs=libsystemd0,libudev1
	openssh-clients=openssh-client gnupg2=gnupg shadow=passwd,adduser systemd-sysv chkconfig=/usr/sbin/chkconfig`

func counterparts(words string) map[string][]string {
	names := map[string][]string{}
	for word := range strings.FieldsSeq(words) {
		name, debian, _ := strings.Cut(word, "=")
		names[name] = strings.Split(cmp.Or(debian, name), ",")
	}
	return names
}
