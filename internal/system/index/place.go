package index

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Place is how the tables record a file: a letter for a directory that many packages
// share, then the first name beneath it. /usr/share/acme/x and /usr/share/acme/y are one Place.
type Place string

// The letters that callers name.
const (
	UsrBin  = "b"
	UsrSbin = "s"
	// Libraries stands for the multiarch directory, and UsrLib for the one above it.
	Libraries = "l"
	UsrLib    = "u"
	UsrLocal  = "c"
	Opt       = "o"
	// PrivateBin is any other directory named bin. Install scripts link such programs onto PATH.
	PrivateBin = "p"
)

// IsProgram reports whether the place is on root's PATH.
func (p Place) IsProgram() bool { return p[:1] == UsrBin || p[:1] == UsrSbin }

// IsService reports whether the place is a unit or an init script.
func (p Place) IsService() bool { return p[0] == 'y' || p[0] == 'i' }

// IsState reports whether the place is a unit, or lies in /etc, /srv or /var/lib.
func (p Place) IsState() bool { return strings.Contains("yievw", string(p[:1])) }

// sharedDirs has each directory before its parent.
var sharedDirs = []struct{ dir, letter string }{
	{"/usr/bin/", UsrBin}, {"/usr/sbin/", UsrSbin}, {"/usr/games/", "g"},
	{"/usr/lib/systemd/system/", "y"}, {"/usr/lib/x86_64-linux-gnu/", Libraries}, {"/usr/lib/", UsrLib},
	{"/usr/libexec/", "x"}, {"/usr/share/", "h"}, {"/usr/local/", UsrLocal}, {"/usr/", "r"},
	{"/etc/init.d/", "i"}, {"/etc/", "e"}, {"/var/lib/", "v"}, {"/opt/", Opt}, {"/srv/", "w"},
}

// unrecorded directories hold files of most packages, which would double the tables.
var unrecorded = strings.Fields(`hdoc hman hinfo hlocale hlintian hdoc-base hbug hicons hpixmaps happlications
	hmetainfo hmenu hhelp hbash-completion udebug lpkgconfig hpkgconfig lcmake rinclude`)

var multiarchDir = regexp.MustCompile(`^/usr/lib/[a-z0-9_]+-linux-gnu[a-z0-9]*/`)

// PlaceOf takes a clean, absolute path. It returns "" for one that the tables say
// nothing about. The result is exact if it stands for that path and no deeper one.
func PlaceOf(name string) (place Place, exact bool) {
	switch first, _, _ := strings.Cut(strings.TrimPrefix(name, "/"), "/"); first {
	case "bin", "sbin", "lib", "lib32", "lib64", "libx32":
		name = "/usr" + name
	}
	if strings.Contains(name, "-linux-gnu") {
		name = multiarchDir.ReplaceAllLiteralString(name, "/usr/lib/x86_64-linux-gnu/")
	}
	for _, shared := range sharedDirs {
		if rest, found := strings.CutPrefix(name, shared.dir); found {
			first, _, deeper := strings.Cut(rest, "/")
			place := shared.letter + first
			if slices.Contains(unrecorded, place) || first == "" ||
				strings.ContainsAny(first, " \t\n") || path.Ext(first) == ".a" || path.Ext(first) == ".la" {
				return "", false
			}
			return Place(place), !deeper
		}
	}
	return "", false
}
