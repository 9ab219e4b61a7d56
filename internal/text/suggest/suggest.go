// Package suggest finds the word that someone meant to type.
package suggest

import "strings"

// Nearest returns the candidate that word most likely misspells, or "".
func Nearest(word string, candidates []string) string {
	typed := fold(word)
	best, limit := "", min(len(typed)/3, 3)+1
	for _, candidate := range candidates {
		wanted := fold(candidate)
		if max(len(typed)-len(wanted), len(wanted)-len(typed)) >= limit {
			continue
		}
		if edits := distance(typed, wanted); edits < limit {
			best, limit = candidate, edits
		}
	}
	return best
}

// Choice asks "did you mean" if a candidate is near, and otherwise lists them all.
func Choice(word string, candidates []string) string {
	if near := Nearest(word, candidates); near != "" {
		return `did you mean "` + near + `"?`
	}
	return "use one of: " + strings.Join(candidates, ", ")
}

// fold hides the difference between stop_timeout, stop-timeout and StopTimeout.
func fold(word string) []rune {
	return []rune(strings.NewReplacer("_", "", "-", "").Replace(strings.ToLower(word)))
}

// distance counts insertions, deletions, substitutions and swaps of neighbours.
func distance(a, b []rune) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			if i == 0 || j == 0 {
				rows[i][j] = i + j
				continue
			}
			edits := rows[i-1][j-1]
			if a[i-1] != b[j-1] {
				edits++
			}
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				edits = min(edits, rows[i-2][j-2]+1)
			}
			rows[i][j] = min(edits, rows[i-1][j]+1, rows[i][j-1]+1)
		}
	}
	return rows[len(a)][len(b)]
}
