package shelleval

import (
	"regexp"
	"strings"
)

// subscript matches those of ${m[key]}, m[key]=value and m=([key]=value).
var subscript = regexp.MustCompile(`\$\{[#!]?\w+\[([^\[\]\n]+)\]|[\w\s(]\[([^\[\]\n]+)\]\+?=`)

// maskSubscripts replaces each subscript with a name of the same length. The parser takes
// them all for arithmetic, but the key of an associative array may be any text.
func maskSubscripts(text string) string {
	masked := []byte(text)
	for _, match := range subscript.FindAllStringSubmatchIndex(text, -1) {
		from, to := max(match[2], match[4]), max(match[3], match[5])
		if key := text[from:to]; key != "@" && key != "*" {
			copy(masked[from:to], strings.Repeat("_", to-from))
		}
	}
	return string(masked)
}
