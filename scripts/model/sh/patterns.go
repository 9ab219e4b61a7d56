package sh

import (
	"strings"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

func isWild(c byte) bool { return c == '*' || c == '?' || c == '[' || c == '\\' }

func isPlain(pattern string) bool {
	for i := range len(pattern) {
		if isWild(pattern[i]) {
			return false
		}
	}
	return true
}

var escaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

func escape(value string) string {
	if isPlain(value) {
		return value
	}
	return escaper.Replace(value)
}

// Match reports whether the whole of value fits a shell pattern.
func Match(pattern, value string) bool {
	for pattern != "" {
		if pattern[0] == '*' {
			return matchAnywhere(pattern[1:], value)
		} else if value == "" {
			return false
		}
		length, fits := matchOne(pattern, value[0])
		if !fits {
			return false
		}
		pattern, value = pattern[length:], value[1:]
	}
	return value == ""
}

func matchAnywhere(pattern, value string) bool {
	if pattern == "" {
		return true
	}
	for i := range len(value) {
		if (isWild(pattern[0]) || pattern[0] == value[i]) && Match(pattern, value[i:]) {
			return true
		}
	}
	return Match(pattern, "")
}

// matchOne tries a pattern's first element, and returns its length.
func matchOne(pattern string, c byte) (int, bool) {
	switch {
	case pattern[0] == '?':
		return 1, true
	case pattern[0] == '\\' && len(pattern) > 1:
		return 2, pattern[1] == c
	case pattern[0] != '[' || len(pattern) < 3:
		return 1, pattern[0] == c
	case strings.HasPrefix(strings.TrimPrefix(pattern[1:], "!"), "[:"):
		kernel.Refuse("the shell lacks the class in %s", pattern)
	}
	first, found := 1, false
	if pattern[1] == '!' {
		first++
	}
	for i := first; i < len(pattern); i++ {
		if pattern[i] == ']' && i > first {
			return i + 1, found == (first == 1)
		} else if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		low := pattern[i]
		if i+2 < len(pattern) && pattern[i+1] == '-' && pattern[i+2] != ']' {
			i += 2
		}
		found = found || low <= c && c <= pattern[i]
	}
	return 1, c == '['
}

// trim removes a prefix or suffix.
func trim(value, pattern string, prefix, longest bool) string {
	index := strings.Index
	if prefix == longest {
		index = strings.LastIndex
	}
	// The usual patterns need no search.
	if rest, starred := strings.CutPrefix(pattern, "*"); prefix && starred && isPlain(rest) {
		if i := index(value, rest); i >= 0 {
			return value[i+len(rest):]
		}
		return value
	}
	if rest, starred := strings.CutSuffix(pattern, "*"); !prefix && starred && isPlain(rest) {
		if i := index(value, rest); i >= 0 {
			return value[:i]
		}
		return value
	}
	for i := range len(value) + 1 {
		if prefix == longest {
			i = len(value) - i
		}
		if prefix && Match(pattern, value[:i]) {
			return value[i:]
		} else if !prefix && Match(pattern, value[i:]) {
			return value[:i]
		}
	}
	return value
}

// glob appends the paths that begin with base and go on as the pattern does.
func (s *shell) glob(base, pattern string, to []string) []string {
	step, rest, more := strings.Cut(pattern, "/")
	names := []string{step}
	if !isPlain(step) {
		dir := s.p.Stat(base + ".")
		if dir == nil {
			return to
		}
		names = names[:0]
		for _, name := range append([]string{".", ".."}, dir.Names()...) {
			if (name[0] != '.' || step[0] == '.') && Match(step, name) {
				names = append(names, name)
			}
		}
	}
	for _, name := range names {
		if more {
			to = s.glob(base+name+"/", rest, to)
		} else if s.p.Lstat(base+name) != nil {
			to = append(to, base+name)
		}
	}
	return to
}
