package sh

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// lookup gives a parameter's value, and whether it is set.
type lookup func(*shell) (string, bool)

func compileLookup(name string) lookup {
	number := func(of func(*shell) int) lookup {
		return func(s *shell) (string, bool) { return strconv.Itoa(of(s)), true }
	}
	switch name {
	case "@", "*":
		return func(s *shell) (string, bool) { return strings.Join(s.args, " "), true }
	case "0":
		return func(s *shell) (string, bool) { return s.script, true }
	case "#":
		return number(func(s *shell) int { return len(s.args) })
	case "?":
		return number(func(s *shell) int { return s.status })
	case "$":
		return number(func(s *shell) int { return s.pid })
	case "!":
		return number(func(s *shell) int { return s.background[len(s.background)-1].Leader.PID })
	}
	if position, err := strconv.Atoi(name); err == nil {
		return func(s *shell) (string, bool) {
			if position > len(s.args) {
				return "", false
			}
			return s.args[position-1], true
		}
	}
	n := slotOf(name)
	return func(s *shell) (string, bool) {
		v := s.get(n)
		return v.value, v.set
	}
}

func compileParameter(node *syntax.ParamExp, within quoting) piece {
	name := node.Param.Value
	find := compileLookup(name)
	value := func(s *shell) string {
		value, set := find(s)
		if !set && s.nounset {
			s.fatal("%s: parameter not set", name)
		}
		return value
	}
	p := piece{text: value, quoted: within != bare}
	switch {
	case node.Length:
		p.text = func(s *shell) string { return strconv.Itoa(len(value(s))) }
	case node.Exp == nil:
		p.all = name == "@"
	case strings.ContainsAny(node.Exp.Op.String(), "#%"):
		op, pattern := node.Exp.Op.String(), compilePattern(node.Exp.Word)
		p.text = func(s *shell) string { return trim(value(s), pattern(s), op[0] == '#', len(op) == 2) }
	default:
		return compileDefault(node, find, within)
	}
	return p
}

// compileDefault compiles ${x-word}, ${x+word}, ${x=word} and ${x?word}, with or without a colon.
func compileDefault(node *syntax.ParamExp, find lookup, within quoting) piece {
	op, colon := strings.CutPrefix(node.Exp.Op.String(), ":")
	var pieces []piece
	if node.Exp.Word != nil {
		pieces = compilePieces(node.Exp.Word.Parts, within)
	}
	word := join(pieces)
	usesWord := func(s *shell) bool {
		value, set := find(s)
		return (set && (!colon || value != "")) == (op == "+")
	}
	p := piece{quoted: within != bare, text: func(s *shell) string {
		value, _ := find(s)
		if !usesWord(s) {
			return value
		}
		switch value = word(s); op {
		case "=":
			s.assign(slotOf(node.Param.Value), value)
		case "?":
			s.fatal("%s: parameter not set or null", node.Param.Value)
		}
		return value
	}}
	if plain := []piece{p}; within == bare && (op == "+" || op == "-") {
		p.choose = func(s *shell) []piece {
			if usesWord(s) {
				return pieces
			}
			return plain
		}
	}
	return p
}
