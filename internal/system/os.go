package system

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// OS describes what all the releases of an operating system have in common.
type OS struct {
	Name artifact.OS
	// Kernel is what uname prints.
	Kernel string
	Loader Loader
	Init   Init
	// Archs lists the architectures that a recipe may build for.
	Archs []artifact.Arch

	// Links are the symlinks that it has before any package arrives.
	Links map[string]string
	// ReplacesLinks means that a payload which names one of them as a directory replaces it.
	ReplacesLinks bool
	// Dirs are the directories that it has before any package arrives.
	Dirs []string
	// WritableRoots, if set, are the only places that a package can install into.
	WritableRoots []string
	// IgnoresCase is set if its usual file system does.
	IgnoresCase bool
	// FirstDynamicID is the first number that it gives to a person, or hands out as accounts are made.
	FirstDynamicID int
	// AccountPrefix starts the name of a daemon's account, and NoHome is the home of one that has none.
	AccountPrefix, NoHome string
	// RootGroup is the name of group 0.
	RootGroup string

	// CommandDir is where a package puts a program on PATH.
	CommandDir string
	// SupportDir holds programs' private files, and StateDir what they record.
	SupportDir, StateDir string
}

// Loader is a dynamic loader.
type Loader string

// The loaders.
const (
	LdSo Loader = "ld.so"
	Dyld Loader = "dyld"
)

// Init is a service manager.
type Init string

// The service managers.
const (
	Systemd Init = "systemd"
	Launchd Init = "launchd"
)

// Linux is a current distribution, with glibc and a merged /usr.
var Linux = OS{
	Name: artifact.Linux, Kernel: "Linux", Loader: LdSo, Init: Systemd,
	Archs: []artifact.Arch{
		"386", artifact.All, artifact.AMD64, "arm", "arm5", "arm6", artifact.ARM64, "arm7", "loong64",
		"mips", "mips64", "mips64le", "mipsle", "ppc64", "ppc64le", "riscv64", "s390x", "sparc64",
	},
	Links: map[string]string{
		"/bin": "usr/bin", "/sbin": "usr/sbin", "/lib": "usr/lib", "/lib32": "usr/lib32",
		"/lib64": "usr/lib64", "/libx32": "usr/libx32", "/var/run": "/run", "/var/lock": "/run/lock",
	},
	Dirs: strings.Fields(`/bin /sbin /lib /lib64 /boot /etc /home /opt /srv /tmp /usr /usr/bin /usr/sbin /usr/lib
		/usr/lib64 /usr/libexec /usr/include /usr/share /usr/local /usr/local/bin /usr/local/lib
		/var /var/cache /var/lib /var/log /var/tmp`),
	FirstDynamicID: 100, NoHome: "/nonexistent", RootGroup: "root",
	CommandDir: "/usr/bin", SupportDir: "/usr/lib", StateDir: "/var/lib",
}

// MacOS is macOS. From 10.15 on, all that is not on its data volume is sealed.
var MacOS = OS{
	Name: artifact.Darwin, Kernel: "Darwin", Loader: Dyld, Init: Launchd,
	Archs:         []artifact.Arch{artifact.AMD64, artifact.ARM64, artifact.Universal},
	Links:         map[string]string{"/etc": "private/etc", "/var": "private/var", "/tmp": "private/tmp"},
	ReplacesLinks: true,
	Dirs: strings.Fields(`/Applications /Library /Library/LaunchDaemons /Library/LaunchAgents /Library/Frameworks
		/Library/PrivilegedHelperTools /Users /opt /usr/local /etc /var /private /private/etc /private/var`),
	WritableRoots: strings.Fields(`/Applications /Library /Users /Volumes /cores /opt /private /usr/local
		/usr/libexec/cups /usr/share/snmp /System/Volumes/Data /System/Library/Caches /System/Library/Speech`),
	IgnoresCase:    true,
	FirstDynamicID: 500, AccountPrefix: "_", NoHome: "/var/empty", RootGroup: "wheel",
	CommandDir: "/usr/local/bin", SupportDir: "/Library", StateDir: "/private/var/db",
}

// OSNamed finds the operating system of some package system. It is zero for any other name.
func OSNamed(name artifact.OS) OS {
	for _, s := range All {
		if s.OS.Name == name {
			return s.OS
		}
	}
	return OS{}
}

// OSNames lists the operating systems that have a package system.
func OSNames() []string {
	var names []string
	for _, s := range All {
		if name := string(s.OS.Name); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// PayloadPath gives the name under which a payload must list a clean, absolute
// path, so that it replaces none of the system's links.
func (os OS) PayloadPath(name string) string {
	first, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/")
	if target, linked := os.Links["/"+first]; linked && os.ReplacesLinks {
		return "/" + target + strings.TrimPrefix(name, "/"+first)
	}
	return name
}
