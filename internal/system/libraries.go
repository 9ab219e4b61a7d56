package system

import (
	"regexp"
	"slices"
	"strings"
)

// LibraryRole says how a library's absence is met.
type LibraryRole int

// The roles.
const (
	Ordinary LibraryRole = iota
	// Optional libraries serve desktops, GPUs or one database. What needs them
	// is usually run only where they are.
	Optional
	// Driver libraries are Optional, and load the host's own C++ code.
	Driver
	// Runtime libraries are loaded by the program that opens their plugins.
	Runtime
)

// libraryRoles lists libraries by their stems.
var libraryRoles = map[LibraryRole]string{
	Optional: `
		x11 x11xcb xext xrender xi xtst xft xss xrandr xfixes xcursor xdamage xcomposite xinerama xt
		xau sm ice xcb xkbcommon waylandclient gtk gdk gdkpixbuf cairo pango pangocairo atk
		atkbridge atspi cups asound pulse drm secret notify tk tcl pq
		mysqlclient mariadb odbc clntsh cuda cudart nvidiaml nvcuvid ibverbs rdmacm`,
	Driver: `
		gl egl glx opengl glesv2 vulkan
		gbm va opencl`,
	Runtime: `jvm jawt`,
}

var (
	librarySuffix = regexp.MustCompile(`\.(so|dylib)(\..*)?$`)
	seriesSuffix  = regexp.MustCompile(`(-x11)?-[0-9.]+$|[0-9]\.[0-9.]+$`)
	punctuation   = strings.NewReplacer("-", "", "_", "", ".", "")
)

// RoleOf goes by a library's name without its version or release series: libgtk-3.so.0 is gtk.
func RoleOf(soname string) LibraryRole {
	name := seriesSuffix.ReplaceAllString(librarySuffix.ReplaceAllString(soname, ""), "")
	stem := punctuation.Replace(strings.TrimPrefix(strings.ToLower(name), "lib"))
	for role, stems := range libraryRoles {
		if slices.Contains(strings.Fields(stems), stem) {
			return role
		}
	}
	return Ordinary
}
