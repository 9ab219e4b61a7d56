package shelleval

import (
	"path"
	"strings"
)

// Word is text of which parts may be unknown. Each such gap is one byte that
// UTF-8 never uses.
type Word string

// The kinds of gap.
const (
	// Anything is any text, or none.
	Anything Word = "\xff"
	// Something is any text but the empty one.
	Something Word = "\xfe"
	// AnyWords, as a whole argument, is any number of arguments.
	AnyWords Word = "\xfd"
	// guessable is a number that others can predict, such as $$.
	guessable Word = "\xfc"
	// wildcard is what a pattern matches on the target.
	wildcard Word = "\xfb"
	// nonzero is the status of a command that failed.
	nonzero Word = "\xfa"
	// separator parts the elements of an array.
	separator = "\xf9"
	// Distribution is one of System.Distributions.
	Distribution Word = "\xf8"
)

const (
	// maxWord bounds a value, which a loop could double for ever.
	maxWord = 256 << 10
	// maxPath is PATH_MAX on macOS.
	maxPath = 1024
)

func isGap(c byte) bool { return c >= Distribution[0] }

// Words converts known texts.
func Words(texts []string) []Word {
	words := make([]Word, len(texts))
	for i, text := range texts {
		words[i] = Word(clean(text))
	}
	return words
}

// Known reports whether the word has no gap.
func (w Word) Known() bool { return len(w.Prefix()) == len(w) }

// Prefix is the text before the first gap.
func (w Word) Prefix() string {
	for i := range len(w) {
		if isGap(w[i]) {
			return string(w[:i])
		}
	}
	return string(w)
}

func (w Word) suffix() string {
	for i := len(w) - 1; i >= 0; i-- {
		if isGap(w[i]) {
			return string(w[i+1:])
		}
	}
	return string(w)
}

// String shows each gap as "*".
func (w Word) String() string { return w.fill(func(Word) string { return "*" }) }

func (w Word) fill(with func(gap Word) string) string {
	if w.Known() {
		return string(w)
	}
	var text strings.Builder
	for i := range len(w) {
		if isGap(w[i]) {
			text.WriteString(with(w[i : i+1]))
		} else {
			text.WriteByte(w[i])
		}
	}
	return text.String()
}

// Least is the word when every gap that can be empty is.
func (w Word) Least() Word {
	return Word(w.fill(func(gap Word) string {
		if gap == Anything || gap == AnyWords {
			return ""
		}
		return string(gap)
	}))
}

// Guessable reports whether another user can tell the word in advance.
func (w Word) Guessable() bool {
	return Word(strings.ReplaceAll(string(w), string(guessable), "")).Known()
}

// AllOf returns dir if the word is the pattern "dir/*".
func (w Word) AllOf() (dir Word, found bool) {
	text, found := strings.CutSuffix(string(w), "/"+string(wildcard))
	return Word(text + "/"), found
}

// Could reports whether the word may turn out to be the text.
func (w Word) Could(text string) bool {
	if w.Known() {
		return string(w) == text
	}
	head, tail := w.Prefix(), w.suffix()
	if len(head)+len(tail) > len(text) || !strings.HasPrefix(text, head) || !strings.HasSuffix(text, tail) {
		return false
	}
	text, found := text[len(head):len(text)-len(tail)], true
	for middle := w[len(head)+1 : len(w)-len(tail)]; middle != "" && found; {
		part := middle.Prefix()
		_, text, found = strings.Cut(text, part)
		middle = middle[len(part)+1:]
	}
	return found
}

// empty says whether the word is the empty text.
func (w Word) empty() Truth {
	switch {
	case w == "":
		return Yes
	case w.Least() != "":
		return No
	}
	return Unknown
}

func equal(a, b Word) Truth {
	switch {
	case a.Known() && b.Known():
		return TruthOf(a == b)
	case a == nonzero && b == "0", a == "0" && b == nonzero:
		return No
	case a == "":
		return b.empty()
	case b == "":
		return a.empty()
	}
	heads := strings.HasPrefix(a.Prefix(), b.Prefix()) || strings.HasPrefix(b.Prefix(), a.Prefix())
	tails := strings.HasSuffix(a.suffix(), b.suffix()) || strings.HasSuffix(b.suffix(), a.suffix())
	if heads && tails {
		return Unknown
	}
	return No
}

// merge gives a word that covers both, keeping the directories and lines that they
// start with and the file name that they end in.
func merge(a, b Word) Word {
	if a == b {
		return a
	}
	head := 0
	for i := 0; i < min(len(a), len(b)) && a[i] == b[i]; i++ {
		if a[i] == '/' || a[i] == '\n' {
			head = i + 1
		}
	}
	start, a, b := a[:head], a[head:], b[head:]
	tail := 0
	for i := 1; i <= min(len(a), len(b)) && a[len(a)-i] == b[len(b)-i]; i++ {
		if a[len(a)-i] == '/' {
			tail = i
		}
	}
	end, a, b := a[len(a)-tail:], a[:len(a)-tail], b[:len(b)-tail]
	if a.empty() == No && b.empty() == No {
		return start + Something + end
	}
	return start + Anything + end
}

func joinWords(words []Word, between string) Word {
	var text strings.Builder
	for i, word := range words {
		if i > 0 {
			text.WriteString(between)
		}
		if text.WriteString(string(word)); text.Len() > maxWord {
			return Something
		}
	}
	return Word(text.String())
}

// absolute leaves alone a word that starts with a gap, which may be absolute already.
func absolute(dir, name Word) Word {
	if name == "" {
		return ""
	}
	if len(dir)+len(name) > maxPath {
		return "/" + Something
	}
	if name[0] != '/' && (!isGap(name[0]) || name[:1] == wildcard) {
		name = dir + "/" + name
	}
	if !name.Known() && strings.Contains(string(name), "/..") {
		return Something + "/" + Word(path.Base(string(name)))
	}
	return Word(path.Clean(string(name)))
}
