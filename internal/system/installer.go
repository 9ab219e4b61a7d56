package system

import (
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system/version"
)

// installerArgs are the package, the install location, the volume and the root.
var installerArgs = []string{installerPackage, InstallLocation, "/", "/"}

const installerPackage = "/" + Something + ".pkg"

// installerCalls follow pkgbuild(1). An upgrade is only another install.
var installerCalls = []Call{
	call(artifact.PreInstall, BeforeUnpack, installerArgs...),
	call(artifact.PostInstall, Unpacked, installerArgs...),
}

// Installer is the package system of macOS.
var Installer = &PackageSystem{
	Format: artifact.Pkg, Manager: "Installer", OS: MacOS,
	HasComponents: true,
	ArchNames:     map[string]artifact.Arch{"x86_64": artifact.AMD64},
	DefaultArch:   artifact.ARM64,
	// Apple documents no order, so one release sorts alike in a pkg and a deb.
	Versions:          version.Dpkg,
	OmitsFirstRelease: true,

	Scripts: ScriptProtocol{
		Calls: map[Event][]Call{
			Install: installerCalls,
			Upgrade: installerCalls,
			Remove:  {call(artifact.PreRemove, Unpacked, ""), call(artifact.PostRemove, Removed, "")},
			Purge:   {call(artifact.PostRemove, Removed, "--purge")},
		},
		FirstArgument: PackagePath,
		Env: map[string]string{
			"PWD": ScriptsDir, "DSTVOLUME": "/", "DSTROOT": InstallLocation, "PACKAGE_PATH": installerPackage,
			"INSTALLER_TEMP": "/" + Something, "TMPDIR": "/" + Something,
			"INSTALL_PKG_SESSION_ID": Something, "COMMAND_LINE_INSTALL": Anything,
		},
		Launch:     ExecOnly,
		Changers:   map[string]string{"installer": "-pkg -package"},
		HasHelpers: true,
		NoRemoval:  true,
		Sysusers:   artifact.PostInstall,
		// The generated scripts set it, from the volume in $3.
		RootVariable: "PKGTOOL_VOLUME",
	},

	Unpacking: Unpacking{
		RefusedCodecs:   []artifact.Codec{artifact.XZ, artifact.LZMA},
		FirstStreamOnly: []artifact.Codec{artifact.Gzip},
		Directories:     OverwritesIfAsked,
		Conffiles:       NoConffiles,
		TypeChange: TypeChange{
			Outcome: "Installer may keep the old kind, or write through the old link.",
			Remedy:  "Remove the old one in preinstall, or use a new path.",
		},
		NumericOwners: true,
		AppleDouble:   true,
	},

	Base: Base{
		Shell: "bash",
		Programs: strings.Fields(posixPrograms + `
			zsh ksh csh tcsh dash perl ruby tclsh expect osascript find xargs cmp diff tar gzip gunzip bzip2 zip
			unzip cpio pax ditto rsync curl openssl file hostname which kill killall pkill pgrep ps lsof su sudo
			logger getconf iconv locale tput clear arch md5 shasum uuidgen launchctl pkgutil installer defaults
			plutil dscl dseditgroup dscacheutil sysadminctl sysctl sw_vers system_profiler scutil security
			codesign spctl xattr chflags open diskutil hdiutil mount umount networksetup ifconfig ioreg kextload
			kextunload kextstat mdfind mdimport softwareupdate sqlite3 syslog log caffeinate pmset profiles
			systemextensionsctl ssh nc bc more less lockf shlock /usr/libexec/PlistBuddy`),
		InterpretersInBin: strings.Fields(`sh dash bash zsh ksh csh tcsh cat`),
		Accounts: strings.Fields(`
			root daemon nobody nogroup wheel admin staff everyone kmem sys tty operator mail bin _www _lp _mysql
			_postfix _sshd _spotlight _unknown _uucp _developer _windowserver`),
		Markers: map[string]bool{"/etc/debian_version": false, "/etc/lsb-release": false, "/etc/redhat-release": false},
	},
}
