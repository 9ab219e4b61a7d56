package sh

import (
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

func bracket(s *shell, args []string) int {
	if len(args) == 0 || args[len(args)-1] != "]" {
		s.complain("[: missing ]")
		return 2
	}
	return test(s, args[:len(args)-1])
}

func test(s *shell, args []string) int {
	switch {
	case len(args) < 2:
		return statusOf(len(args) == 1 && args[0] != "")
	case args[0] == "!" && (len(args) != 3 || args[1] != "=" && args[1] != "!="):
		return [...]int{1, 0, 2}[test(s, args[1:])]
	case len(args) == 2:
		return statusOf(s.unary(args[0], args[1]))
	case len(args) == 3:
		return s.binary(args[0], args[1], args[2])
	}
	s.complain("[: unexpected operator in %q", args)
	return 2
}

func (s *shell) unary(op, operand string) bool {
	switch op {
	case "-n":
		return operand != ""
	case "-z":
		return operand == ""
	case "-L", "-h":
		node := s.p.Lstat(operand)
		return node != nil && node.Kind == kernel.Symlink
	}
	switch node := s.p.Stat(operand); op {
	case "-e", "-r", "-w":
		return node != nil
	case "-f":
		return node != nil && node.Kind == kernel.Regular
	case "-d":
		return node != nil && node.Kind == kernel.Directory
	case "-s":
		return node != nil && (node.Data != "" || node.Kind == kernel.Directory)
	case "-x":
		return node != nil && node.Mode&0o111 != 0
	case "-S", "-p":
		return false
	}
	kernel.Refuse("the shell lacks test %s", op)
	return false
}

func (s *shell) binary(left, op, right string) int {
	switch op {
	case "=":
		return statusOf(left == right)
	case "!=":
		return statusOf(left != right)
	case "-ef":
		node := s.p.Stat(left)
		return statusOf(node != nil && node == s.p.Stat(right))
	case "-nt":
		x, y := s.p.Stat(left), s.p.Stat(right)
		return statusOf(x != nil && y != nil && x.Modified > y.Modified)
	}
	x, errX := strconv.Atoi(strings.TrimSpace(left))
	y, errY := strconv.Atoi(strings.TrimSpace(right))
	if errX != nil || errY != nil {
		s.complain("[: Illegal number: %q %s %q", left, op, right)
		return 2
	}
	switch op {
	case "-eq", "-ne":
		return statusOf((x == y) == (op == "-eq"))
	case "-lt", "-ge":
		return statusOf((x < y) == (op == "-lt"))
	case "-gt", "-le":
		return statusOf((x > y) == (op == "-gt"))
	}
	kernel.Refuse("the shell lacks test %s", op)
	return 2
}
