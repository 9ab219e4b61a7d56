package system

import (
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

	Relations: RelationSyntax{Supported: true, RefusedSuffixes: []string{":any", ":native"}, ProvidesSonames: true},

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
		Sysusers:      artifact.PreInstall,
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
		Shell: "bash", LibcPackage: "glibc", Lib64: true,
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
