package system

import (
	"regexp"
	"strings"
	"sync"
)

// Library is what distributions do with a common shared library.
type Library struct {
	// Packages holds the stems of the deb and rpm names that supply it, where
	// those are not simply the library's own.
	Packages []string
	Role     LibraryRole
}

// LibraryRole says how a library's absence is met.
type LibraryRole int

// The roles.
const (
	Ordinary LibraryRole = iota
	// Ubiquitous libraries are needed by the package manager itself.
	Ubiquitous
	// Optional libraries serve desktops, GPUs or one database. What needs them
	// is usually run only where they are.
	Optional
	// Driver libraries are Optional, and load the host's own C++ code.
	Driver
	// Runtime libraries are loaded by the program that opens their plugins.
	Runtime
)

// Each word is a library's stem, then after "=" the stems of its packages.
var commonLibraries = map[LibraryRole]string{
	Ubiquitous: `z=zlib,zlibngcompat stdc++`,
	Ordinary: `
		ssl=openssl crypto=ssl,openssl crypt=xcrypt,xcryptcompat nsl tirpc ffi bz2=bzip2 lzma=xz zstd lz4 expat
		xml2 xslt exslt=xslt sqlite3=sqlite readline history=readline edit tinfo=ncurses ncurses ncursesw=ncurses
		panel=ncurses panelw=ncursesw,ncurses form=ncurses formw=ncursesw,ncurses menu=ncurses
		menuw=ncursesw,ncurses uuid blkid mount systemd udev=systemd dbus pam pammisc=pam selinux audit cap capng
		acl attr seccomp apparmor pcre pcre2 curl curlgnutls=curl gnutls gcrypt gpgerror krb5 k5crypto=krb5
		gssapikrb5=krb5 comerr sasl2=cyrussasl ldap=openldap lber=ldap,openldap pcap elf=elfutilslibelf gmp gdbm
		db yaml icuuc=icu icui18n=icu icudata=icu gomp atomic gfortran usb uv event nghttp2 ssh2 perl glib
		gobject=glib gio=glib gmodule=glib gthread=glib nss3=nss nssutil3=nss smime3=nss ssl3=nss nspr4=nspr
		plc4=nspr plds4=nspr blas=openblas lapack=openblas jpeg=jpegturbo png16=png gif lcms2 harfbuzz fontconfig
		freetype pcsclite`,
	Optional: `
		x11 x11xcb xext xrender xi xtst xft xss=xscrnsaver xrandr xfixes xcursor xdamage xcomposite xinerama xt
		xau sm ice xcb xkbcommon waylandclient=wayland gtk gdk=gtk gdkpixbuf cairo pango pangocairo=pango atk
		atkbridge=atspi2atk atspi cups asound=alsa pulse=pulseaudio drm secret notify tk tcl pq=postgresql
		mysqlclient=mysql mariadb odbc=unixodbc clntsh cuda cudart nvidiaml nvcuvid ibverbs rdmacm`,
	Driver: `
		gl=mesalibgl,glvndglx egl=mesalibegl,glvndegl glx=glvndglx opengl glesv2=gles vulkan=vulkanloader
		gbm=mesalibgbm va opencl=oclicd`,
	Runtime: `jvm jawt`,
}

var libraries = sync.OnceValue(func() map[string]Library {
	byStem := map[string]Library{}
	for role, words := range commonLibraries {
		for _, word := range strings.Fields(words) {
			stem, packages, _ := strings.Cut(word, "=")
			byStem[stem] = Library{Packages: strings.FieldsFunc(packages, func(r rune) bool { return r == ',' }), Role: role}
		}
	}
	return byStem
})

var (
	librarySuffix = regexp.MustCompile(`\.(so|dylib)(\..*)?$`)
	seriesSuffix  = regexp.MustCompile(`(-x11)?-[0-9.]+$|[0-9]\.[0-9.]+$`)
	punctuation   = strings.NewReplacer("-", "", "_", "", ".", "")
)

// Stem reduces the name of a library or package to what the two share:
// libgssapi_krb5.so.2 gives gssapikrb5, and libgssapi-krb5-2 gives gssapikrb52.
func Stem(name string) string {
	return punctuation.Replace(strings.TrimPrefix(strings.ToLower(librarySuffix.ReplaceAllString(name, "")), "lib"))
}

// SeriesStem is Stem without a library's release series: libgtk-3.so.0 gives gtk.
func SeriesStem(soname string) string {
	return Stem(seriesSuffix.ReplaceAllString(librarySuffix.ReplaceAllString(soname, ""), ""))
}

// CommonLibrary looks up a library that distributions package.
func CommonLibrary(soname string) (Library, bool) {
	library, common := libraries()[SeriesStem(soname)]
	return library, common
}

// CommonPackage reports whether a deb is named for a common library, as libssl3 is.
func CommonPackage(name string) bool {
	stem := Stem(name)
	if digit := strings.IndexAny(stem, "0123456789"); digit > 0 {
		stem = stem[:digit]
	}
	_, common := libraries()[stem]
	return common
}
