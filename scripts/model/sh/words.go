package sh

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
	"mvdan.cc/sh/v3/syntax"
)

// text expands to one string.
type text func(*shell) string

// fields expands a word, and appends the result.
type fields func(s *shell, to []string) []string

func constant(value string) text { return func(*shell) string { return value } }

// quoting is what surrounds a part of a word.
type quoting uint8

const (
	bare quoting = iota
	double
	document
)

// piece is a part of a word.
type piece struct {
	text text
	// literal is its value, if that is fixed.
	literal       string
	fixed, quoted bool
	// all is for $@.
	all bool
	// choose is for ${x:+word} and ${x:-word} outside quotes, whose word has quoting of its own.
	choose func(*shell) []piece
}

func fixed(value string, quoted bool) piece {
	return piece{text: constant(value), literal: value, fixed: true, quoted: quoted}
}

func compilePieces(parts []syntax.WordPart, within quoting) []piece {
	var pieces []piece
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			pieces = append(pieces, unescape(part.Value, within)...)
		case *syntax.SglQuoted:
			pieces = append(pieces, fixed(part.Value, true))
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				pieces = append(pieces, fixed("", true))
			}
			pieces = append(pieces, compilePieces(part.Parts, double)...)
		case *syntax.ParamExp:
			pieces = append(pieces, compileParameter(part, within))
		case *syntax.CmdSubst:
			pieces = append(pieces, piece{text: compileSubstitution(part), quoted: within != bare})
		case *syntax.ArithmExp:
			pieces = append(pieces, piece{text: compileArithmeticText(part.X), quoted: true})
		default:
			refuse(part)
		}
	}
	return pieces
}

func unescape(value string, within quoting) []piece {
	var pieces []piece
	special := [...]string{double: "$`\"\\\n", document: "$`\\\n"}[within]
	for i := 0; i+1 < len(value); i++ {
		if value[i] == '\\' && (within == bare || strings.Contains(special, value[i+1:i+2])) {
			pieces = append(pieces, fixed(value[:i], within != bare), fixed(strings.Trim(value[i+1:i+2], "\n"), true))
			value, i = value[i+2:], -1
		}
	}
	return append(pieces, fixed(value, within != bare))
}

func compileSubstitution(node *syntax.CmdSubst) text {
	body := compileList(node.Stmts)
	return func(s *shell) string {
		if s.flow != onward {
			return ""
		}
		status, tested, out := s.status, s.tested, kernel.Pipe("")
		s.tested = 0
		s.subshell(body, nil, out)
		s.substituted, s.status, s.tested = s.status, status, tested
		return strings.TrimRight(out.Node.Data, "\n")
	}
}

func join(pieces []piece) text {
	switch {
	case !slices.ContainsFunc(pieces, func(p piece) bool { return !p.fixed }):
		return constant(strings.Join(each(pieces, func(p piece) string { return p.literal }), ""))
	case len(pieces) == 1:
		return pieces[0].text
	}
	return func(s *shell) string {
		values := make([]string, 0, 8)
		for i := range pieces {
			values = append(values, pieces[i].text(s))
		}
		return strings.Join(values, "")
	}
}

func compileText(word *syntax.Word, within quoting) text {
	if word == nil {
		return constant("")
	}
	return join(compilePieces(word.Parts, within))
}

// compilePattern gives a pattern in which what was quoted has backslashes.
func compilePattern(word *syntax.Word) text {
	if word == nil {
		return constant("")
	}
	return join(each(compilePieces(word.Parts, bare), func(p piece) piece {
		switch {
		case !p.quoted:
			return p
		case p.fixed:
			return fixed(escape(p.literal), true)
		}
		return piece{text: func(s *shell) string { return escape(p.text(s)) }}
	}))
}

func compileFields(word *syntax.Word) fields {
	pieces := compilePieces(word.Parts, bare)
	if word.Lit() != "[" && slices.ContainsFunc(pieces, func(p piece) bool {
		return p.all || !p.quoted && (!p.fixed || strings.ContainsAny(p.literal, "*?["))
	}) {
		return func(s *shell, to []string) []string {
			b := splitter{shell: s, fields: to}
			b.addPieces(pieces, false)
			b.end()
			return b.fields
		}
	}
	one := join(pieces)
	return func(s *shell, to []string) []string { return append(to, one(s)) }
}

// expand keeps its result on the shell's stack, until the caller lowers that again.
func (s *shell) expand(words []fields) []string {
	from := s.top
	if s.top += len(words) + 2; s.top > len(s.stack) {
		s.stack = make([]string, 2*s.top+256)
	}
	result := s.stack[from:from:s.top]
	for _, word := range words {
		result = word(s, result)
	}
	return result
}

// splitter splits a word into fields, and expands those that are patterns.
type splitter struct {
	*shell
	fields []string
	// pattern is the field with backslashes, if it needs any.
	field, pattern string
	begun, wild    bool
}

func (b *splitter) addPieces(pieces []piece, nested bool) {
	for i := range pieces {
		switch p := &pieces[i]; {
		case p.choose != nil:
			b.addPieces(p.choose(b.shell), true)
		case p.all && p.quoted:
			for i, arg := range b.args {
				if i > 0 {
					b.end()
				}
				b.add(arg, true)
			}
		case p.quoted || p.fixed && !nested:
			b.add(p.text(b.shell), p.quoted)
		default:
			b.split(p.text(b.shell))
		}
	}
}

func (b *splitter) add(value string, quoted bool) {
	b.begun = b.begun || quoted || value != ""
	plain := isPlain(value)
	b.wild = b.wild || !quoted && !plain
	if quoted && !plain {
		b.pattern = cmp.Or(b.pattern, b.field) + escape(value)
	} else if b.pattern != "" {
		b.pattern += value
	}
	b.field += value
}

func (b *splitter) split(value string) {
	separators := b.separators()
	for {
		i := strings.IndexAny(value, separators)
		if i < 0 {
			b.add(value, false)
			return
		}
		b.add(value[:i], false)
		b.begun = b.begun || !isBlank(value[i])
		b.end()
		value = value[i+1:]
	}
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' || c == '\n' }

func (b *splitter) end() {
	before := len(b.fields)
	if b.wild && !b.noglob {
		b.fields = b.glob("", cmp.Or(b.pattern, b.field), b.fields)
	}
	if b.begun && len(b.fields) == before {
		b.fields = append(b.fields, b.field)
	}
	b.field, b.pattern, b.begun, b.wild = "", "", false, false
}
