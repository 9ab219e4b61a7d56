package system

import (
	"fmt"
	"strconv"
	"strings"
)

// Version is a dotted number of up to three parts, packed as Mach-O files pack
// it, so that versions compare as integers. Zero means unknown.
type Version uint32

// V makes the version major.minor.
func V(major, minor uint32) Version { return Version(major<<16 | minor<<8) }

// ParseVersion reads "12", "2.28" or "3.4.30".
func ParseVersion(text string) (Version, bool) {
	parts := strings.Split(text, ".")
	if len(parts) > 3 {
		return 0, false
	}
	var version Version
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, [...]int{16, 8, 8}[i])
		if err != nil {
			return 0, false
		}
		version |= Version(n) << (16 - 8*i)
	}
	return version, true
}

// String gives two parts, or three if the last is not zero.
func (v Version) String() string {
	text := fmt.Sprintf("%d.%d", v>>16, v>>8&0xff)
	if patch := v & 0xff; patch != 0 {
		text += fmt.Sprintf(".%d", patch)
	}
	return text
}

// Release drops the updates from a macOS version: 12.3 gives 12, and 10.15.7 gives 10.15.
func (v Version) Release() Version {
	if v < V(11, 0) {
		return v &^ 0xff
	}
	return v &^ 0xffff
}
