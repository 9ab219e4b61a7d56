// Package shquote quotes text for POSIX sh.
package shquote

import "strings"

// Word makes any text one word of POSIX sh, with nothing in it expanded.
func Word(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
