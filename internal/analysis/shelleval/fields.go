package shelleval

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// operand is one argument, and where it came from.
type operand struct {
	value Word
	// variable is set if the argument is nothing but that variable, so that a test on it teaches its value.
	variable string
	// fixed means that the script spells it out.
	fixed bool
}

func (x *expander) fields(words []*syntax.Word) []Word {
	var fields []Word
	for _, operand := range x.operands(words) {
		fields = append(fields, operand.value)
	}
	return fields
}

func (x *expander) operands(words []*syntax.Word) []operand {
	operands := make([]operand, 0, len(words))
	for _, word := range words {
		if len(operands) > 0 && declares(operands[0].value) && isAssignment(word) {
			operands = append(operands, operand{value: x.text(word)})
			continue
		}
		if next, isPlain := x.plain(word); isPlain {
			operands = append(operands, next)
			continue
		}
		var fields []Word
		for _, variant := range x.braces(word) {
			fields = x.split(fields, x.pieces(variant))
		}
		for _, field := range fields {
			next := operand{value: field, fixed: constant(word) != ""}
			if len(fields) == 1 {
				next.variable = soleVariable(word)
			}
			operands = append(operands, next)
		}
		if !x.spend(len(fields) / 2) {
			x.state = nil
		}
		if len(operands) > maxFields {
			return append(operands[:maxFields], operand{value: AnyWords})
		}
	}
	return operands
}

// plain expands the commonest words, text and "$name", without building pieces.
func (x *expander) plain(word *syntax.Word) (operand, bool) {
	if len(word.Parts) != 1 || x.state == nil {
		return operand{}, false
	}
	switch part := word.Parts[0].(type) {
	case *syntax.Lit:
		return operand{value: Word(part.Value), fixed: true}, part.Value == "[" ||
			!strings.ContainsAny(part.Value, `\*?[{~`+gapInSource)
	case *syntax.DblQuoted:
		name := soleVariable(word)
		if name == "" || name == "@" || name == "*" {
			break
		}
		v := x.lookup(x.state, name)
		return operand{value: v.value, variable: name}, v.set && v.value != AnyWords &&
			!strings.Contains(string(v.value), separator)
	}
	return operand{}, false
}

func declares(command Word) bool {
	return command == "export" || command == "local" || command == "readonly"
}

func isAssignment(word *syntax.Word) bool {
	start, bare := word.Parts[0].(*syntax.Lit)
	if !bare {
		return false
	}
	name, _, found := strings.Cut(start.Value, "=")
	return found && syntax.ValidName(name)
}

// braces expands bash's {a,b}. A sequence such as {1..9} stays unknown.
func (x *expander) braces(word *syntax.Word) []*syntax.Word {
	opens := func(part syntax.WordPart) bool {
		text, bare := part.(*syntax.Lit)
		return bare && strings.Contains(text.Value, "{") && len(text.Value) < 1<<10
	}
	if len(word.Parts) > 64 || !slices.ContainsFunc(word.Parts, opens) {
		return []*syntax.Word{word}
	}
	split := &syntax.Word{Parts: slices.Clone(word.Parts)}
	syntax.SplitBraces(split)
	var words []*syntax.Word
	for pending := []*syntax.Word{split}; len(pending) > 0 && x.spend(1); {
		next := pending[0]
		pending = pending[1:]
		i := slices.IndexFunc(next.Parts, func(part syntax.WordPart) bool {
			braces, found := part.(*syntax.BraceExp)
			return found && !braces.Sequence
		})
		if i < 0 {
			words = append(words, next)
			continue
		}
		x.bashism(x.state, "it does not expand {a,b}")
		var variants []*syntax.Word
		for _, element := range next.Parts[i].(*syntax.BraceExp).Elems {
			variants = append(variants, &syntax.Word{Parts: slices.Concat(next.Parts[:i], element.Parts, next.Parts[i+1:])})
		}
		x.spend(len(variants) + len(pending)/8)
		pending = append(variants, pending...)
	}
	return words
}

// split cuts a word's pieces into fields at the separators in IFS.
func (x *expander) split(fields []Word, pieces []piece) []Word {
	if x.state == nil {
		return fields
	}
	separators := " \t\n"
	if ifs := x.lookup(x.state, "IFS"); ifs.set && ifs.value.Known() {
		separators = string(ifs.value)
	}
	var current []piece
	flush := func(keepEmpty bool) {
		if len(current) > 0 || keepEmpty {
			fields, current = x.field(fields, current), current[:0]
		}
	}
	for _, p := range pieces {
		if p.kind == boundary {
			flush(false)
			continue
		}
		x.spend(len(p.text) / bytesPerStep)
		for p.kind == expanded && len(fields) <= maxFields {
			i := slices.IndexFunc([]byte(p.text[:min(len(p.text), 1<<12)]), func(c byte) bool {
				return strings.IndexByte(separators, c) >= 0
			})
			if i < 0 {
				break
			}
			if i > 0 {
				current = append(current, piece{p.text[:i], expanded})
			}
			flush(!strings.Contains(" \t\n", string(p.text[i:i+1])))
			p.text = p.text[i+1:]
		}
		if p.text != "" || p.kind == quoted {
			current = append(current, p)
		}
	}
	flush(false)
	return fields
}

// field finishes one field, expanding it if it is a pattern.
func (x *expander) field(fields []Word, pieces []piece) []Word {
	if len(pieces) == 1 && (pieces[0].text == AnyWords || pieces[0].kind == expanded && pieces[0].text == Anything) {
		return append(fields, AnyWords)
	}
	isPattern := slices.ContainsFunc(pieces, func(p piece) bool {
		return p.kind != quoted && strings.ContainsAny(string(p.text), "*?[")
	})
	if !isPattern || x.state.noglob {
		return append(fields, x.join(pieces))
	}
	return append(fields, x.patternOf(pieces).wildcards())
}

// soleVariable names the variable that a word consists of, quoted or not.
func soleVariable(word *syntax.Word) string {
	parts := word.Parts
	if len(parts) == 1 {
		if inner, isQuoted := parts[0].(*syntax.DblQuoted); isQuoted {
			parts = inner.Parts
		}
	}
	if len(parts) != 1 {
		return ""
	}
	p, isParameter := parts[0].(*syntax.ParamExp)
	if !isParameter || p.Param == nil || p.Length || p.Excl || p.Index != nil || p.Slice != nil || p.Repl != nil {
		return ""
	}
	if p.Exp != nil && (p.Exp.Word != nil || p.Exp.Op != syntax.DefaultUnset && p.Exp.Op != syntax.DefaultUnsetOrNull) {
		return ""
	}
	return p.Param.Value
}
