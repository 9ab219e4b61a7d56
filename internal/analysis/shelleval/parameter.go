package shelleval

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (x *expander) parameter(pieces []piece, p *syntax.ParamExp, how quoting) []piece {
	if p.Param == nil || p.Excl {
		return append(pieces, piece{Anything, how.ofValues()})
	}
	name := p.Param.Value
	if list, apart, isList := x.elements(p); isList {
		switch {
		case p.Length:
			return append(pieces, piece{text: count(list)})
		case p.Slice != nil || p.Repl != nil:
			list = []Word{AnyWords}
		case p.Exp != nil:
			return x.operator(pieces, p, variable{value: joinWords(list, " "), set: len(list) > 0}, how,
				func(pieces []piece) []piece {
					return spread(pieces, list, apart, how)
				})
		}
		return spread(pieces, list, apart, how)
	}

	v := x.lookup(x.state, name)
	v.value = x.element(v.value, p.Index)
	switch {
	case x.state == nil:
		return nil
	case p.Exp != nil:
		return x.operator(pieces, p, v, how, func(pieces []piece) []piece {
			return append(pieces, piece{v.value, how.ofValues()})
		})
	case !v.set && x.state.nounset:
		// The shell stops here unless the environment supplies a value.
		if v.value = Something; p.Index == nil {
			x.abort("$" + name + " is not set, which `set -u` makes an error")
		}
	case !v.set && !p.Length:
		x.unsetVars = append(x.unsetVars, name)
	case p.Length && v.value.Known():
		v.value = Word(strconv.Itoa(len(v.value)))
	case p.Length:
		v.value = Something
	case p.Repl != nil:
		v.value = x.replaced(v.value, p.Repl)
	case p.Slice != nil:
		v.value = x.sliced(v.value, p.Slice)
	}
	return append(pieces, piece{v.value, how.ofValues()})
}

// elements gives the words of $@, $* or a whole array, and whether quotes keep them apart.
func (x *expander) elements(p *syntax.ParamExp) (list []Word, apart, isList bool) {
	if name := p.Param.Value; name == "@" || name == "*" {
		return x.state.args, name == "@", true
	}
	index, isWord := p.Index.(*syntax.Word)
	if !isWord || index.Lit() != "@" && index.Lit() != "*" {
		return nil, false, false
	}
	if value := x.lookup(x.state, p.Param.Value).value; value == Anything || value == Something {
		list = []Word{AnyWords}
	} else if value != "" {
		for element := range strings.SplitSeq(string(value), separator) {
			list = append(list, Word(element))
		}
	}
	return list, index.Lit() == "@", true
}

func (x *expander) element(array Word, index syntax.ArithmExpr) Word {
	at := number{known: true}
	if index != nil {
		at = x.arithmetic(index)
	}
	if at.known && at.value == 0 {
		first, _, _ := strings.Cut(string(array), separator)
		return Word(first)
	}
	elements := strings.Split(string(array), separator)
	if !at.known || at.value < 0 || at.value >= int64(len(elements)) {
		return Anything
	}
	return Word(elements[at.value])
}

func count(list []Word) Word {
	if slices.Contains(list, AnyWords) {
		return Something
	}
	return Word(strconv.Itoa(len(list)))
}

func spread(pieces []piece, list []Word, apart bool, how quoting) []piece {
	if !apart && how.ofValues() == quoted {
		return append(pieces, piece{text: joinWords(list, " ")})
	}
	for i, word := range list {
		if i > 0 {
			pieces = append(pieces, piece{kind: boundary})
		}
		pieces = append(pieces, piece{word, how.ofValues()})
	}
	return pieces
}

// operator applies the likes of ${name:-word}. plain expands the parameter without it.
func (x *expander) operator(
	pieces []piece, p *syntax.ParamExp, v variable, how quoting, plain func([]piece) []piece,
) []piece {
	value := func(text Word) []piece { return append(pieces, piece{text, how.ofValues()}) }
	switch op := p.Exp.Op; op {
	case syntax.RemSmallPrefix, syntax.RemLargePrefix:
		return value(x.trimmer(p.Exp.Word, v.value).trimPrefix(v.value, op == syntax.RemLargePrefix))
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix:
		return value(x.trimmer(p.Exp.Word, v.value).trimSuffix(v.value, op == syntax.RemLargeSuffix))
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		switch v.missing(op == syntax.AlternateUnsetOrNull) {
		case Yes:
			return value("")
		case No:
			return x.alternative(pieces, p.Exp.Word, how)
		}
		return value(Anything)
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if v.missing(op == syntax.ErrorUnsetOrNull) == Yes {
			x.abort("$" + p.Param.Value + " has no value")
		}
		if op == syntax.ErrorUnset || v.value.empty() == No {
			return plain(pieces)
		}
		x.state = x.update(x.state, p.Param.Value, Something)
		return value(Something)
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		orEmpty := op == syntax.DefaultUnsetOrNull || op == syntax.AssignUnsetOrNull
		missing := v.missing(orEmpty)
		if missing == No {
			return plain(pieces)
		}
		perhaps := x.perhaps
		x.perhaps = perhaps || missing == Unknown
		fallback := x.alternative(nil, p.Exp.Word, how)
		x.perhaps = perhaps
		if missing == Unknown {
			if orEmpty {
				v.value = Something
			}
			fallback = []piece{{merge(v.value, x.join(fallback)), how.ofValues()}}
		}
		if x.state != nil && (op == syntax.AssignUnset || op == syntax.AssignUnsetOrNull) {
			x.state = x.machine.assign(x.state, p.Param.Value, x.join(fallback))
		}
		return append(pieces, fallback...)
	}
	return value(Anything)
}

func (x *expander) trimmer(word *syntax.Word, text Word) pattern {
	glob := x.pattern(word)
	x.spend(min(len(glob)*len(text), maxMatchWork) / bytesPerStep)
	return glob
}

func (x *expander) alternative(pieces []piece, word *syntax.Word, how quoting) []piece {
	if word == nil {
		return append(pieces, piece{kind: how.ofValues()})
	}
	if how == unquoted {
		how = inExpansion
	}
	return x.parts(pieces, word.Parts, how)
}

// missing says whether the variable is unset or, with orEmpty, has no text.
func (v variable) missing(orEmpty bool) Truth {
	switch {
	case orEmpty:
		return v.value.empty()
	case v.doubtful:
		return Unknown
	}
	return TruthOf(!v.set)
}

func (x *expander) replaced(value Word, replace *syntax.Replace) Word {
	old, with := x.pattern(replace.Orig).wildcards(), x.text(replace.With)
	anchored := strings.HasPrefix(string(old), "#") || strings.HasPrefix(string(old), "%")
	if !value.Known() || !old.Known() || old == "" || anchored || len(value)*len(with) > maxWord {
		return Anything
	}
	times := 1
	if replace.All {
		times = -1
	}
	return Word(strings.Replace(string(value), string(old), string(with), times))
}

func (x *expander) sliced(value Word, slice *syntax.Slice) Word {
	from, length := x.arithmetic(slice.Offset), number{int64(len(value)), true}
	if slice.Length != nil {
		length = x.arithmetic(slice.Length)
	}
	if !value.Known() || !from.known || !length.known || from.value < 0 || length.value < 0 {
		return Anything
	}
	value = value[min(from.value, int64(len(value))):]
	return value[:min(length.value, int64(len(value)))]
}
