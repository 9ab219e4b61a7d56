package sh

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

type arithmetic func(*shell) int64

func truth(holds bool) int64 { return int64(1 - statusOf(holds)) }

var operators = map[syntax.BinAritOperator]func(x, y int64) int64{
	syntax.Add:     func(x, y int64) int64 { return x + y },
	syntax.Sub:     func(x, y int64) int64 { return x - y },
	syntax.Mul:     func(x, y int64) int64 { return x * y },
	syntax.Quo:     func(x, y int64) int64 { return x / y },
	syntax.Rem:     func(x, y int64) int64 { return x % y },
	syntax.Lss:     func(x, y int64) int64 { return truth(x < y) },
	syntax.Leq:     func(x, y int64) int64 { return truth(x <= y) },
	syntax.Gtr:     func(x, y int64) int64 { return truth(x > y) },
	syntax.Geq:     func(x, y int64) int64 { return truth(x >= y) },
	syntax.Eql:     func(x, y int64) int64 { return truth(x == y) },
	syntax.Neq:     func(x, y int64) int64 { return truth(x != y) },
	syntax.AndArit: func(x, y int64) int64 { return truth(x != 0 && y != 0) },
	syntax.OrArit:  func(x, y int64) int64 { return truth(x != 0 || y != 0) },
}

func compileArithmeticText(node syntax.ArithmExpr) text {
	value := compileArithmetic(node)
	return func(s *shell) string { return strconv.FormatInt(value(s), 10) }
}

func compileArithmetic(node syntax.ArithmExpr) arithmetic {
	switch node := node.(type) {
	case *syntax.Word:
		return compileOperand(node)
	case *syntax.ParenArithm:
		return compileArithmetic(node.X)
	case *syntax.UnaryArithm:
		if x := compileArithmetic(node.X); node.Op == syntax.Minus {
			return func(s *shell) int64 { return -x(s) }
		}
	case *syntax.BinaryArithm:
		x := compileArithmetic(node.X)
		if node.Op == syntax.TernQuest {
			arms := node.Y.(*syntax.BinaryArithm)
			choices := [...]arithmetic{compileArithmetic(arms.Y), compileArithmetic(arms.X)}
			return func(s *shell) int64 { return choices[truth(x(s) != 0)](s) }
		}
		if y, apply := compileArithmetic(node.Y), operators[node.Op]; apply != nil {
			return func(s *shell) int64 { return apply(x(s), y(s)) }
		}
	}
	refuse(node)
	return nil
}

func compileOperand(word *syntax.Word) arithmetic {
	value := compileText(word, bare)
	if name := word.Lit(); syntax.ValidName(name) {
		n := slotOf(name)
		value = func(s *shell) string {
			if value := s.get(n).value; value != "" {
				return value
			}
			return "0"
		}
	}
	return func(s *shell) int64 {
		digits := value(s)
		number, err := strconv.ParseInt(strings.TrimSpace(digits), 0, 64)
		if err != nil {
			s.fatal("Illegal number: %s", digits)
			return 1
		}
		return number
	}
}
