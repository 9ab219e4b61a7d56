package inventory

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Fold gives the same text for paths that a Mac's default file system takes for
// one: it ignores case, and how an accent is encoded.
func Fold(name string) string {
	if strings.ContainsFunc(name, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return norm.NFD.String(cases.Fold().String(norm.NFD.String(name)))
	}
	return strings.ToLower(name)
}
