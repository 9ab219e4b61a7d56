package system

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Presence says whether macOS has a library. From macOS 11 its libraries live
// in a shared cache, not in files.
type Presence int

// The answers.
const (
	// Foreign is outside the system's directories.
	Foreign Presence = iota
	// Plausible is inside them, under a name that is not listed here.
	Plausible
	Present
	// Lacking is inside them, but was removed or never there.
	Lacking
	// Trap is there only to abort the program that loads it.
	Trap
)

// MacOSLibrary classifies a library's absolute path.
func MacOSLibrary(name string) Presence {
	name = path.Clean(name)
	for _, overlay := range []string{
		"/System/Volumes/Preboot/Cryptexes/OS", "/System/Cryptexes/OS", "/System/iOSSupport",
	} {
		name = strings.TrimPrefix(name, overlay)
	}
	dir, leaf := path.Split(name)
	stem, _, _ := strings.Cut(leaf, ".")
	switch {
	case name == "/usr/lib/libcrypto.dylib", name == "/usr/lib/libssl.dylib":
		return Trap
	case WhyLacking(name) != "":
		return Lacking
	case dir == "/usr/lib/swift/" && strings.HasPrefix(leaf, "libswift"),
		dir == "/usr/lib/" && slices.Contains(macOSLibraries, leaf),
		artifact.Within("/System/Library/Frameworks", name) && strings.Contains(name, "/"+stem+".framework/") &&
			slices.Contains(macOSFrameworks, stem):
		return Present
	case artifact.Within("/usr/lib", name), artifact.Within("/System/Library", name),
		artifact.Within("/System/DriverKit", name):
		return Plausible
	}
	return Foreign
}

// WhyLacking explains a library that is Lacking, and is otherwise empty.
func WhyLacking(name string) string {
	for _, gone := range macOSLacks {
		if strings.HasPrefix(name, gone.prefix) {
			return gone.reason
		}
	}
	return ""
}

const neverShipped = "macOS has never had it"

var macOSLacks = []struct{ prefix, reason string }{
	{"/System/Library/Frameworks/Python.framework/", "macOS 12.3 removed it"},
	{"/usr/lib/libpython2", "macOS 12.3 removed it"},
	{"/System/Library/Frameworks/QuickTime.framework/", "macOS 10.15 removed it"},
	{"/usr/lib/libpython3", neverShipped},
	{"/usr/lib/libssl.1.", neverShipped}, {"/usr/lib/libcrypto.1.", neverShipped},
	{"/usr/lib/libssl.3.", neverShipped}, {"/usr/lib/libcrypto.3.", neverShipped},
	{"/usr/lib/libintl.", neverShipped}, {"/usr/lib/libomp.", neverShipped}, {"/usr/lib/libgfortran.", neverShipped},
}

var macOSLibraries = strings.Fields(`
	libSystem.B.dylib libSystem.dylib libc.dylib libm.dylib libdl.dylib libpthread.dylib libobjc.A.dylib libobjc.dylib
	libc++.1.dylib libc++.dylib libc++abi.dylib libstdc++.6.dylib libz.1.dylib libz.dylib libbz2.1.0.dylib libbz2.dylib
	liblzma.5.dylib libcompression.dylib libiconv.2.dylib libiconv.dylib libcharset.1.dylib libicucore.A.dylib
	libxml2.2.dylib libxslt.1.dylib libexpat.1.dylib libsqlite3.dylib libcurl.4.dylib libedit.3.dylib libffi.dylib
	libncurses.5.4.dylib libncurses.dylib libpanel.5.4.dylib libresolv.9.dylib libpam.2.dylib libsasl2.2.dylib
	libarchive.2.dylib libbsm.0.dylib libcups.2.dylib libpcap.A.dylib libsandbox.1.dylib libutil.dylib`)

var macOSFrameworks = strings.Fields(`
	Accelerate AppKit ApplicationServices AudioToolbox AVFoundation Carbon CFNetwork Cocoa CoreAudio CoreFoundation
	CoreGraphics CoreServices CoreText DiskArbitration Foundation IOKit Metal OpenGL QuartzCore Security
	SystemConfiguration WebKit`)

// The owners of MacDirOwner that callers tell apart.
const (
	Xcode        = "Xcode or its command line tools"
	BuildMachine = "the build machine's files"
)

var macHostDirs = []struct{ dir, owner string }{
	{"/opt/homebrew", "Homebrew"}, {"/usr/local/opt", "Homebrew"}, {"/usr/local/Cellar", "Homebrew"},
	{"/usr/local", "Homebrew or a local build"}, {"/opt/local", "MacPorts"}, {"/sw", "Fink"}, {"/opt/sw", "Fink"},
	{"/opt/pkg", "pkgsrc"}, {"/nix", "Nix"}, {"/opt/X11", "XQuartz"}, {"/usr/X11", "XQuartz"},
	{"/Library/Developer", Xcode},
	{"/Users", BuildMachine}, {"/home", BuildMachine}, {"/root", BuildMachine}, {"/Volumes", BuildMachine},
	{"/tmp", BuildMachine}, {"/private/tmp", BuildMachine}, {"/var/tmp", BuildMachine}, {"/private/var/tmp", BuildMachine},
	{"/var/folders", BuildMachine}, {"/private/var/folders", BuildMachine}, {"/build", BuildMachine},
	{"/builds", BuildMachine},
}

// MacDirOwner names the add-on software that an absolute path belongs to on
// the Macs that have it, or returns "".
func MacDirOwner(name string) string {
	name = path.Clean(name)
	if strings.HasPrefix(name, "/Applications/Xcode") {
		return Xcode
	}
	for _, host := range macHostDirs {
		if artifact.Within(host.dir, name) {
			return host.owner
		}
	}
	return ""
}
