package shelleval

import (
	"slices"
	"strings"
)

// pattern is a shell pattern. It matches words with gaps, which no library's does.
type pattern []token

type token struct {
	kind tokenKind
	// set holds the byte of a literal, or the inside of a bracket expression.
	set string
}

type tokenKind int

const (
	literalToken tokenKind = iota
	anyByteToken
	classToken
	starToken
	gapToken
)

// maxMatchWork bounds the product of a pattern's length and a word's.
const maxMatchWork = 1 << 16

// compile reads a pattern in which a backslash quotes the next byte.
func compile(text Word) pattern {
	if len(text) > 1<<10 {
		return pattern{{kind: gapToken}}
	}
	tokens := make(pattern, 0, len(text))
	for i := 0; i < len(text); i++ {
		next := token{set: string(text[i : i+1])}
		switch c := text[i]; {
		case isGap(c):
			next.kind = gapToken
		case c == '*':
			next.kind = starToken
		case c == '?':
			next.kind = anyByteToken
		case c == '\\' && i+1 < len(text) && !isGap(text[i+1]):
			i++
			next.set = string(text[i : i+1])
		case c == '[':
			if length := classLength(string(text[i:])); length > 0 {
				next = token{classToken, string(text[i+1 : i+length-1])}
				i += length - 1
			}
		}
		tokens = append(tokens, next)
	}
	return tokens
}

// classLength measures the bracket expression that text starts with, if it is closed.
func classLength(text string) int {
	i := 1
	if i < len(text) && (text[i] == '!' || text[i] == '^') {
		i++
	}
	for first := i; i < len(text); i++ {
		switch {
		case text[i] == ']' && i > first:
			return i + 1
		case text[i] == '\\':
			i++
		case strings.HasPrefix(text[i:], "[:"):
			i += max(strings.Index(text[i:], ":]")+1, 0)
		}
	}
	return 0
}

var namedClasses = strings.NewReplacer(
	"[:alnum:]", "a-zA-Z0-9", "[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:xdigit:]", "0-9a-fA-F",
	"[:lower:]", "a-z", "[:upper:]", "A-Z", "[:space:]", " \t-\r", "[:blank:]", " \t",
	"[:punct:]", ":-@!-/[-`{-~", "[:cntrl:]", "\x00-\x1f\x7f", "[:print:]", " -~", "[:graph:]", "\"-~!",
)

func (t token) accepts(c byte) bool {
	if t.kind != classToken {
		return t.kind == anyByteToken || t.set[0] == c
	}
	set, negated := t.set, t.set[0] == '!' || t.set[0] == '^'
	if negated {
		set = set[1:]
	}
	set = namedClasses.Replace(set)
	for i := 0; i < len(set); i++ {
		if set[i] == '\\' && i+1 < len(set) {
			i++
		}
		low, high := set[i], set[i]
		if i+2 < len(set) && set[i+1] == '-' {
			high, i = set[i+2], i+2
		}
		if low <= c && c <= high {
			return !negated
		}
	}
	return negated
}

// prefixes lists the lengths of the text's prefixes that match: those that may
// if hopeful, and otherwise those that must, whatever the gaps hold.
func (p pattern) prefixes(text Word, hopeful bool) []int {
	repeats := func(i int) bool {
		return i < len(p) && (p[i].kind == starToken || hopeful && p[i].kind == gapToken)
	}
	var lengths []int
	active, next := make([]bool, len(p)+1), make([]bool, len(p)+1)
	active[0] = true
	for at := 0; ; at++ {
		for i := range p {
			active[i+1] = active[i+1] || active[i] && repeats(i)
		}
		if active[len(p)] {
			lengths = append(lengths, at)
		}
		first := slices.Index(active, true)
		if at == len(text) || first < 0 {
			return lengths
		}
		clear(next)
		for i := first; i <= len(p); i++ {
			switch {
			case hopeful && isGap(text[at]), active[i] && repeats(i):
				next[i] = true
			case active[i] && i < len(p) && p[i].kind != gapToken && !isGap(text[at]) && p[i].accepts(text[at]):
				next[i+1] = true
			}
		}
		active, next = next, active
	}
}

func (p pattern) match(text Word) Truth {
	switch {
	case len(p) == 0:
		return text.empty()
	case len(p)*len(text) > maxMatchWork:
		return Unknown
	case !slices.Contains(p.prefixes(text, true), len(text)):
		return No
	case slices.Contains(p.prefixes(text, false), len(text)):
		return Yes
	}
	return Unknown
}

// trimPrefix is ${text#p}, or ${text##p} if longest.
func (p pattern) trimPrefix(text Word, longest bool) Word {
	if len(p)*len(text) > maxMatchWork {
		return Anything
	}
	may, must := p.prefixes(text, true), p.prefixes(text, false)
	if longest {
		slices.Reverse(may)
		slices.Reverse(must)
	}
	switch {
	case len(may) == 0:
		return text
	case len(must) > 0 && may[0] == must[0]:
		return text[must[0]:]
	}
	return Anything
}

// trimSuffix is ${text%p}, or ${text%%p} if longest.
func (p pattern) trimSuffix(text Word, longest bool) Word {
	backwards := slices.Clone(p)
	slices.Reverse(backwards)
	return reversed(backwards.trimPrefix(reversed(text), longest))
}

func reversed(text Word) Word {
	letters := []byte(text)
	slices.Reverse(letters)
	return Word(letters)
}

// wildcards turns what a pattern leaves open into gaps, and removes its quoting.
func (p pattern) wildcards() Word {
	var text strings.Builder
	for _, t := range p {
		switch {
		case t.kind == literalToken, t.kind == gapToken && t.set != "":
			text.WriteString(t.set)
		case !strings.HasSuffix(text.String(), string(wildcard)):
			text.WriteString(string(wildcard))
		}
	}
	return Word(text.String())
}

// Match reports whether a pattern, such as one that systemctl takes, may match a name.
func Match(glob Word, name string) bool {
	return compile(glob).match(Word(name)) != No
}
