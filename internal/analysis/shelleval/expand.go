package shelleval

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxFields bounds the arguments of one command.
const maxFields = 4096

// expander expands the words of one command, which can change the state.
type expander struct {
	*machine
	// state becomes nil if an expansion ends the shell.
	state *state
	// substituted is how the last command substitution ended.
	substituted *outcome
	unsetVars   []string
	// perhaps is set within a word that only some runs expand.
	perhaps bool
}

func (m *machine) expander(st *state) *expander { return &expander{machine: m, state: st} }

// status is that of a command which only assigns.
func (x *expander) status() outcome {
	if x.substituted == nil {
		return succeed(x.state)
	}
	return x.substituted.each(func(end *state) *state {
		next := x.state.copy()
		next.status, next.causes, next.unlikely, next.failure = end.status, end.causes, end.unlikely, end.failure
		return next
	})
}

// piece is part of a word, on its way to becoming fields.
type piece struct {
	text Word
	kind pieceKind
}

type pieceKind int

const (
	// quoted text is neither split nor a pattern.
	quoted pieceKind = iota
	// bare text is a pattern.
	bare
	// expanded text is split, and then a pattern.
	expanded
	// boundary ends a field, as between the elements of "$@".
	boundary
)

type quoting int

const (
	unquoted quoting = iota
	inQuotes
	inDocument
	// inExpansion is the word of ${name:-word}, outside quotes.
	inExpansion
)

func (q quoting) ofValues() pieceKind {
	if q == inQuotes || q == inDocument {
		return quoted
	}
	return expanded
}

func literal(text string) Word {
	return Word(strings.ReplaceAll(text, gapInSource, string(Something)))
}

func (x *expander) parts(pieces []piece, parts []syntax.WordPart, how quoting) []piece {
	x.depth++
	defer func() { x.depth-- }()
	for _, part := range parts {
		if x.state == nil || !x.spend(1) {
			x.state = nil
			return nil
		}
		switch part := part.(type) {
		case *syntax.Lit:
			pieces = unescape(pieces, literal(part.Value), how)
		case *syntax.SglQuoted:
			pieces = append(pieces, piece{text: singleQuoted(part)})
		case *syntax.DblQuoted:
			if len(part.Parts) == 0 {
				pieces = append(pieces, piece{})
			}
			pieces = x.parts(pieces, part.Parts, inQuotes)
		case *syntax.ParamExp:
			pieces = x.parameter(pieces, part, how)
		case *syntax.CmdSubst:
			pieces = append(pieces, piece{x.substitute(part.Stmts), how.ofValues()})
		case *syntax.ArithmExp:
			pieces = append(pieces, piece{text: x.arithmetic(part.X).word()})
		case *syntax.ProcSubst:
			x.substitute(part.Stmts)
			pieces = append(pieces, piece{text: "/dev/fd/" + Something})
		default:
			pieces = append(pieces, piece{text: Something})
		}
	}
	return pieces
}

func singleQuoted(part *syntax.SglQuoted) Word {
	if !part.Dollar {
		return literal(part.Value)
	}
	if text, err := strconv.Unquote(`"` + part.Value + `"`); err == nil {
		return literal(clean(text))
	}
	return Something
}

func unescape(pieces []piece, text Word, how quoting) []piece {
	kind, escapable := quoted, "$`\\\n"
	switch how {
	case unquoted:
		kind = bare
	case inExpansion:
		kind = expanded
	case inQuotes:
		escapable += `"`
	}
	for {
		i := strings.IndexByte(string(text), '\\')
		if i < 0 || i == len(text)-1 {
			return append(pieces, piece{text, kind})
		}
		escaped := text[i+1 : i+2]
		if kind == quoted && !strings.Contains(escapable, string(escaped)) {
			escaped = text[i : i+2]
		}
		pieces, text = append(pieces, piece{text[:i], kind}, piece{text: escaped}), text[i+2:]
	}
}

func (x *expander) substitute(stmts []*syntax.Stmt) Word {
	output, result := x.capture(x.state, func(st *state) outcome {
		if x.source.dialect == Bash {
			st = st.copy()
			st.errexit = false
		}
		if len(stmts) == 1 && stmts[0].Cmd == nil {
			// $(<file) prints the file.
			st = x.print(st, Anything)
		}
		return x.list(st, stmts)
	})
	x.substituted = &result
	return Word(strings.TrimRight(string(output), "\n"))
}

func (x *expander) pieces(word *syntax.Word) []piece {
	if word == nil {
		return nil
	}
	pieces := x.parts(nil, word.Parts, unquoted)
	if len(pieces) > 0 && pieces[0].kind == bare && strings.HasPrefix(string(pieces[0].text), "~") {
		_, rest, slash := strings.Cut(string(pieces[0].text), "/")
		if pieces[0].text = Something; slash {
			pieces[0].text += Word("/" + rest)
		}
	}
	return pieces
}

func (x *expander) join(pieces []piece) Word {
	texts := make([]Word, len(pieces))
	for i, p := range pieces {
		if texts[i] = p.text; p.kind == boundary {
			texts[i] = " "
		}
	}
	text := joinWords(texts, "")
	x.spend(len(text) / bytesPerStep)
	return Word(strings.ReplaceAll(string(text), string(AnyWords), string(Anything)))
}

// text expands a word without splitting it, as an assignment does.
func (x *expander) text(word *syntax.Word) Word { return x.join(x.pieces(word)) }

var patternQuoter = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`)

func (x *expander) pattern(word *syntax.Word) pattern { return x.patternOf(x.pieces(word)) }

func (x *expander) patternOf(pieces []piece) pattern {
	pieces = slices.Clone(pieces)
	for i, p := range pieces {
		if p.kind == quoted && len(p.text) < maxWord {
			pieces[i].text = Word(patternQuoter.Replace(string(p.text)))
		}
	}
	return compile(x.join(pieces))
}

// constant is the text of a word that expands nothing, and otherwise empty.
func constant(word *syntax.Word) string {
	if len(word.Parts) == 1 {
		switch part := word.Parts[0].(type) {
		case *syntax.SglQuoted:
			return part.Value
		case *syntax.DblQuoted:
			return (&syntax.Word{Parts: part.Parts}).Lit()
		}
	}
	return word.Lit()
}
