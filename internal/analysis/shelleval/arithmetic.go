package shelleval

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type number struct {
	value int64
	known bool
}

func (n number) word() Word {
	if !n.known {
		return Something
	}
	return Word(strconv.FormatInt(n.value, 10))
}

func boolean(holds bool) number {
	if holds {
		return number{1, true}
	}
	return number{0, true}
}

func (m *machine) arithmeticCommand(st *state, expressions ...syntax.ArithmExpr) outcome {
	x := m.expander(st)
	var last number
	for _, expression := range expressions {
		last = x.arithmetic(expression)
	}
	if !last.known {
		return decide(x.state, Unknown)
	}
	return decide(x.state, TruthOf(last.value != 0))
}

func (x *expander) arithmetic(expression syntax.ArithmExpr) number {
	x.depth++
	defer func() { x.depth-- }()
	if x.state == nil || !x.spend(1) {
		return number{}
	}
	switch e := expression.(type) {
	case *syntax.Word:
		text := strings.TrimSpace(string(x.text(e)))
		if syntax.ValidName(text) && x.state != nil {
			text = strings.TrimSpace(string(x.lookup(x.state, text).value))
		}
		value, err := strconv.ParseInt(text, 0, 64)
		return number{value, err == nil || text == ""}
	case *syntax.ParenArithm:
		return x.arithmetic(e.X)
	case *syntax.UnaryArithm:
		return x.unary(e)
	case *syntax.BinaryArithm:
		left, right := x.arithmetic(e.X), x.arithmetic(e.Y)
		operator := e.Op.String()
		if e.Op == syntax.Assgn {
			return x.store(e.X, right)
		}
		if base, assigns := strings.CutSuffix(operator, "="); assigns && !strings.Contains("=!<>", base) {
			return x.store(e.X, apply(base, left, right))
		}
		return apply(operator, left, right)
	}
	return number{}
}

func (x *expander) unary(e *syntax.UnaryArithm) number {
	operand := x.arithmetic(e.X)
	switch e.Op {
	case syntax.Not:
		return apply("==", operand, boolean(false))
	case syntax.Minus, syntax.Plus:
		return apply(e.Op.String(), boolean(false), operand)
	case syntax.Inc, syntax.Dec:
		changed := x.store(e.X, apply(e.Op.String()[:1], operand, boolean(true)))
		if e.Post {
			return operand
		}
		return changed
	}
	return number{}
}

func (x *expander) store(target syntax.ArithmExpr, value number) number {
	if name, isWord := target.(*syntax.Word); isWord && x.state != nil {
		x.state = x.machine.assign(x.state, name.Lit(), value.word())
	}
	return value
}

func apply(operator string, left, right number) number {
	a, b := left.value, right.value
	if !left.known || !right.known || b == 0 && (operator == "/" || operator == "%") {
		return number{}
	}
	switch operator {
	case "+":
		return number{a + b, true}
	case "-":
		return number{a - b, true}
	case "*":
		return number{a * b, true}
	case "/":
		return number{a / b, true}
	case "%":
		return number{a % b, true}
	case "==", "-eq":
		return boolean(a == b)
	case "!=", "-ne":
		return boolean(a != b)
	case "<", "-lt":
		return boolean(a < b)
	case "<=", "-le":
		return boolean(a <= b)
	case ">", "-gt":
		return boolean(a > b)
	case ">=", "-ge":
		return boolean(a >= b)
	case "&&":
		return boolean(a != 0 && b != 0)
	case "||":
		return boolean(a != 0 || b != 0)
	}
	return number{}
}
