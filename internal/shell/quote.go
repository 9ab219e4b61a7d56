package shell

import "strings"

// Quote makes any text one word of POSIX sh, with nothing in it expanded.
func Quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
